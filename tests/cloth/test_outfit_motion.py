"""Whole outfits on moving people."""

import importlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh

from dynact4d.actors.actor import build_actor
from dynact4d.actors.cloth.vector import padded
from dynact4d.actors.spec import CharacterSpec
from dynact4d.actors.wardrobe.outfit import _Wearer
from dynact4d.actors.wardrobe.rescue import pierces
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.geometry.joints import Pose
from dynact4d.motion.perform import perform
from dynact4d.motion.spec import ActionSpec


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


def take(garment, action, seconds, fps=60, character="c01"):
    actor = build_actor(CharacterSpec.named(character), GarmentSpec.model_validate(garment))
    action = ActionSpec.model_validate(action)
    return actor, perform(action, actor.rig, frames=round(seconds * fps), fps=fps, seed=0)


def cloth_of(actor, motion):
    return np.array([vertices[len(actor.figure.vertices) :] for vertices, _ in actor.animate(motion)])


def test_the_measures_find_what_they_look_for(benchmark_module):
    measures, box = benchmark_module("cloth_measures"), trimesh.creation.box()
    vertices = np.vstack([box.vertices, box.vertices + np.array([0.8, 0, 0])])
    faces = np.vstack([box.faces, box.faces + 8])
    points = np.array([[0.01, 0.02, 0.51], [0.01, 0.02, 0.496], [0.01, 0.02, 0.494], [0.41, 0.02, 0.3]])
    assert measures.buried(points, vertices, faces, 0.005).tolist() == [0, 0, 1, 2]
    for top, through in ((0.4, False), (0.6, True)):
        assert (
            measures.pierced(np.array([[[0.1, 0.2, 0], [0.1, 0.2, top]]]), padded(vertices), faces) == through
        )


@pytest.mark.parametrize(("garment", "action"), [("open_coat", "acrobatics"), ("long_dress", "martial_arts")])
def test_cloth_keeps_its_shape_and_its_place_through_hard_moves(benchmark_module, garment, action):
    inspection = benchmark_module("cloth_measures").Inspection(*take(garment, action, 3))
    assert len(list(inspection.play())) == 180
    result = inspection.result
    assert result["strained_percent"] < 1 and result["inside_percent"] < 0.5
    assert result["snag_s"] == 0 and result["pierced_s"] < 0.5 and result["slip_mm"] < 120
    assert result["rest_max_mm"] < 0.1


def test_the_long_dress_flares_in_a_pirouette(benchmark_module):
    resting, widest, departure = benchmark_module("cloth_flare").flare(
        "c01", ActionSpec(name="dance_ballet"), 130
    )
    assert widest > resting + 0.15 and departure > 0.1


def test_cloth_is_settled_and_not_merely_asleep():
    actor, motion = take("long_dress", "idle_gesture", 0.5)
    creep = np.arange(30)[:, None, None] * np.array([1e-6, 0, 0])
    barely = replace(motion, rotations=motion.rotations[[0] * 30], joints=motion.joints[0] + creep)
    steps = np.linalg.norm(np.diff(cloth_of(actor, barely), axis=0), axis=2)
    assert 0 < steps.mean(axis=1).min() <= steps.mean(axis=1).max() < 1e-4


def test_a_take_is_the_same_every_time_and_a_shorter_one_is_its_start():
    actor, motion = take("sportswear", "run", 0.3)
    short = replace(motion, rotations=motion.rotations[:7], joints=motion.joints[:7])
    np.testing.assert_array_equal(cloth_of(actor, motion)[:7], cloth_of(actor, short))


def test_frames_are_read_only_as_they_are_needed():
    actor, motion = take("sportswear", "walk", 0.1)
    skins, read = [vertices[: len(actor.body.vertices)] for vertices, _ in actor.animate(motion)], []
    frames = (read.append(i) or (motion.pose(i), skin) for i, skin in enumerate(skins))
    assert [len(read) for _ in actor.outfit.animate(frames, 60)] == [1, 2, 3, 4, 5, 6]
    assert not list(actor.outfit.animate([], 60))


def test_the_frame_rate_does_not_change_the_cloth():
    def shape(fps):
        actor, motion = take("short_skirt", "dance_ballet", 1.1, fps)
        return cloth_of(actor, motion)[fps] - motion.joints[fps, 0]

    usual = shape(60)
    for fps in (10, 240):
        assert np.linalg.norm(shape(fps) - usual, axis=1).mean() < 0.025


def test_a_makehuman_outfit_follows_the_body(shared):
    file = next((shared / "assets/makehuman/clothes/male_casualsuit03").glob("*.mhclo"))
    actor, motion = take({"file": str(file)}, "walk", 0.5, character="c04")
    assert {path.suffix for path in GarmentSpec.model_validate(str(file)).companions()} >= {".obj"}
    travel = (cloth := cloth_of(actor, motion))[-1].mean(axis=0) - cloth[0].mean(axis=0)
    np.testing.assert_allclose(travel, motion.joints[-1, 0] - motion.joints[0, 0], atol=0.08)
    assert np.linalg.norm(travel) > 0.2


def test_a_leg_that_has_left_its_trouser_leg_is_put_back():
    actor, motion = take("tshirt_jeans", "idle_gesture", 0.7)
    rig, trousers, (shin, ankle) = actor.rig, actor.outfit.layers[0], (4, 7)
    # The lower half of the left leg's cloth starts beside the leg.
    low = (trousers.cloth.vertices[:, 0] > 0) * np.clip(
        rig.joints[shin, 2] - trousers.cloth.vertices[:, 2], 0, 0.2
    )
    wearer = _Wearer(
        actor.outfit, rest := Pose(np.tile(np.eye(3), (24, 1, 1)), rig.joints), actor.body.vertices, 60
    )
    wearer._simulations[0].positions[:, 0] += 0.9 * low

    def through():
        return pierces(
            padded(rig.joints[[shin, ankle]]), padded(wearer.inspect(rest)[0]), trousers.cloth.faces
        )

    assert through()
    for _ in range(len(motion)):
        wearer.step(rest, actor.body.vertices, calm=3, recovery=0.2)
        still_through = through()
    assert not still_through and not wearer.tangled()
