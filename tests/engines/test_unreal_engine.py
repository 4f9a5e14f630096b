"""The plugin and the engine together, against the stand-in editor."""

import json
import subprocess
import sys

import numpy as np
import pytest
import yaml
from unreal_project import StandIn

import dynact4d
from dynact4d.base.errors import InputError
from dynact4d.engines.unreal import engine
from dynact4d.geometry.camera import look_at
from dynact4d.geometry.mesh import COVERINGS, PARTS
from dynact4d.manifest.load import load_manifest
from dynact4d.pipeline.jobs import Execution
from dynact4d.pipeline.render import render


@pytest.fixture
def standin(tmp_path, monkeypatch):
    return StandIn(tmp_path, monkeypatch)


def rendered(standin, table=None, **take):
    render(load_manifest(standin.manifest(table, **take)), standin.folder / "out", execution=Execution(1))
    return dynact4d.load(standin.folder / "out")


def test_a_take_is_rendered_read_and_scored(standin, cli):
    out, manifest = standin.folder / "out", standin.manifest(cameras={"ring": 8, "orbit": 1, "handheld": 1})
    cli("render", "--manifest", manifest, "--engine", "unreal", "--out", out, "--workers", 1)
    cli("build-flow", out, "--only", "one/cam0", "--workers", 1)
    cli("eval", out, "--method", "zero", "--workers", 1, "--json", out / "result.json")
    assert json.loads((out / "result.json").read_text())["flow"]["epe_mm"] > 5
    dataset = dynact4d.load(out)
    assert (dataset.engine, len(dataset)) == ("unreal", 10)
    assert [seq.camera_is_fixed for seq in dataset.values()] == [True] * 8 + [False] * 2
    for seq in dataset.values():
        gate = seq.notes["gate"]
        assert gate["median_mm"] < 0.01
        assert gate["moving_pixels"] > 1000
        assert gate["see_through"] < 0.002, "the face's clear film is no part of the surface"
        assert not seq.mask(3)[[0, -1]].any() and not seq.mask(3)[:, [0, -1]].any()
    assert dataset["one/cam4"].notes["gate"]["parts"]["head"]["hidden"] > 0.3, "hair hides it from behind"
    assert standin.log() == ["started", *["cloth reset"] * 4]
    assert not list(out.rglob("*FinalImage*"))

    front = dataset["one/cam0"]
    joints = front.camera(0).to_world(front.joints(0))
    np.testing.assert_allclose(joints[20] - joints[0], [0.57, -0.08, 0.12], atol=1e-5)  # the left wrist
    assert front.joints(0)[20, 0] > 0, "who faces the camera has their left hand on the image's right"
    rays = front.camera(0).unproject(np.array([0.5, 95.5]), front.depth(0)[95, 0])
    assert front.camera(0).to_world(rays)[2] == pytest.approx(0, abs=1e-4), (
        "the floor's depth is the editor's"
    )
    facing = np.sum(front.pixels(0).normals() * front.pixels(0).points(), axis=1) < 0
    assert facing.mean() > 0.9
    assert {COVERINGS[k] for k in front.pixels(0).coverings()} == {"skin", "tight_cloth", "loose_cloth"}
    assert {PARTS[k] for k in front.pixels(0).parts()} == set(PARTS[1:])
    assert front.rgb(0).std() > 20


@pytest.mark.parametrize(
    ("version", "garment"),
    [("5.5", "long_dress"), ("5.7", "long_dress"), ("5.6", "robe"), ("5.6", "sportswear")],
)
def test_each_editor_version_and_kind_of_garment(standin, version, garment):
    standin.configure(version=version)
    seq = rendered(standin, garment=garment)["one/cam0"]
    assert seq.notes["renderer"].startswith(f"Unreal Engine {version}")
    assert ("tight_cloth" if garment == "sportswear" else "loose_cloth") in seq.notes["gate"]["parts"]
    assert ("tight_cloth" in seq.notes["gate"]["parts"]) == (garment == "sportswear"), (
        "its own shirt comes off"
    )


def test_a_tilted_and_rolled_camera_comes_back_as_given_and_may_be_supersampled(standin):
    pose = look_at([2, -3, 2.5], [0, 0, 1], roll=0.4)
    camera = {"id": "odd", "intrinsics": [171.3, 171.3, 64, 48], "camera_from_world": pose.tolist()}
    seq = rendered(standin, {"supersampling": 3}, cameras=[camera])["one/odd"]
    np.testing.assert_allclose(seq.camera(0).camera_from_world, pose, atol=1e-9)
    np.testing.assert_allclose(seq.camera(0).K[0, 0], 171.3, rtol=1e-6)
    assert seq.notes["gate"]["median_mm"] < 0.01


def test_a_clip_that_travels_plays_back_and_forth_from_its_start_at_its_tempo(standin):
    action = {"name": "run", "tempo": 0.5, "start": 0.025}
    take = rendered(standin, {"gate_tolerance_mm": 2}, action=action, seconds=0.2)["one/cam0"].take
    pelvis = -take.joints[:, 0, 1] * 100
    sixths = np.array([3, 4, 5, 6, 5, 4, 3, 2, 1, 0, 1, 2]) / 6
    expected = 12 * sixths + 3 * np.sin(2 * np.pi * sixths)
    np.testing.assert_allclose(pelvis, expected - 6, atol=1e-3)


def test_workers_take_turns_with_the_editor(standin):
    content = yaml.safe_load(standin.manifest().read_text())
    content["takes"].append({**content["takes"][0], "id": "two", "garment": "long_dress"})
    (standin.folder / "two.yaml").write_text(yaml.safe_dump(content))
    script = "from dynact4d.cli.main import main; main()"
    options = ["--manifest", standin.folder / "two.yaml", "--out", standin.folder / "out", "--workers", "2"]
    subprocess.run([sys.executable, "-c", script, "render", *options], check=True)
    assert len(dynact4d.load(standin.folder / "out")) == 2
    _, *runs = "\n".join(standin.log()).split("started")
    assert sorted(run.count("cloth reset") for run in runs) == [3, 4], "one ends before the other starts"


def test_a_crash_is_retried_and_a_finished_take_is_not_rendered_again(standin):
    standin.configure(faults=["crash_once"])
    assert len(rendered(standin)["one/cam0"]) == 6
    rendered(standin)
    assert standin.log().count("started") == 2


def test_an_interruption_after_the_editor_keeps_its_work(standin, monkeypatch):
    real, calls = engine.ingest, []

    def interrupted(*args):
        calls.append(args[1])
        if len(calls) == 2:
            raise RuntimeError("power cut")
        real(*args)

    monkeypatch.setattr(engine, "ingest", interrupted)
    with pytest.raises(Exception, match="power cut"):
        rendered(standin, cameras={"ring": 2})
    assert len(rendered(standin, cameras={"ring": 2})) == 2
    assert calls == ["cam0", "cam1", "cam1"]
    assert standin.log().count("started") == 1


def test_a_rejected_take_is_not_kept_and_is_rendered_afresh(standin):
    standin.configure(faults=["late"])
    with pytest.raises(InputError, match="one frame late"):
        rendered(standin)
    assert not list(standin.folder.glob("out/**/*.mp4"))
    standin.configure()
    assert len(rendered(standin)) == 1


TRAPS = {
    "no ops": ("retarget", "controller.add_default_ops()", "pass", "no limb moves after retargeting"),
    "root motion": ("retarget", "enabled(index, False)", "enabled(index, True)", "pelvis is locked"),
    "Interchange": ("mixamo", "FBX False", "FBX True", "no animation in it"),
    "dropped cloth": ("recorder", ", requested_lod=lod", "", "depth gate.*did not draw what was recorded"),
    "cloth a step behind": ("subject", "cloth_task=True", "cloth_task=False", "depth gate.*or a step behind"),
    "copied struct": (
        "sequence",
        'section.set_editor_property("params", params)',
        "pass",
        "section is empty",
    ),
    "half floats": ("movie", "high_precision_output=True", "high_precision_output=False", "must be 32-bit"),
    "unknown name": ("movie", "zero_pad_frame_numbers=", "zero_pad=", "Failed to find property 'zero_pad'"),
    "one camera": ("movie", "render_all_cameras=True", "render_all_cameras=False", "did not write this file"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_a_plugin_that_falls_into_a_known_trap_stores_nothing_wrong(standin, trap):
    *change, message = TRAPS[trap]
    standin.break_plugin(*change)
    with pytest.raises(InputError, match=f"(?s){message}"):
        rendered(standin, cameras={"ring": 2})


OFF_CENTRE = {"id": "odd", "intrinsics": [100, 100, 60, 48], "camera_from_world": np.eye(4).tolist()}
MISTAKES = [
    ({"garment": "tutu"}, {}, "/Game/Wardrobe/Tutu: the project has no such asset"),
    ({"garment": "suit"}, {}, "Hat: a garment must be"),
    ({"garment": "hoodie"}, {}, "unreal.garments: unknown garment 'hoodie'"),
    ({"garment": "robe"}, {"faults": ["renumbered_cache"]}, "triangles change at frame 1"),
    ({"action": "jump"}, {}, r"jump\.fbx: no such file"),
    ({"action": "idle_gesture"}, {}, "holds a single pose"),
    ({"action": {"name": "walk", "mirror": True}}, {}, "cannot apply `mirror`"),
    ({"cameras": [OFF_CENTRE]}, {}, "centred principal point"),
    ({}, {"faults": ["render_error"]}, "Movie Render Queue stopped: Out of video memory"),
    ({}, {"faults": ["ray_length"]}, "ray length"),
    ({}, {"without": ["GeometryScript_List"]}, "this editor lacks GeometryScript_List"),
]


@pytest.mark.parametrize(("take", "editor", "message"), MISTAKES)
def test_mistakes_are_named(standin, take, editor, message):
    standin.configure(**editor)
    with pytest.raises(InputError, match=message):
        rendered(standin, **take)


def test_the_menu_checks_the_editor_and_opens_the_last_take(standin):
    def click(label):
        subprocess.run(
            [standin.editor, standin.project.file, f"-Click={label}"], check=True, capture_output=True
        )
        return standin.log()[-1]

    assert click("Open the Last Take").startswith("No take has been staged")
    rendered(standin)
    assert click("Open the Last Take") == "opened /Game/DynAct4D/Scratch/Take"
    standin.configure(disabled=["IKRig"])
    assert click("Check This Editor") == "IKRig"
