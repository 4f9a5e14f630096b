"""What holds for every performance: on the floor, on the stage, smooth, and the same however long it is."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from clip_files import animate, salute, write_bvh
from pydantic import ValidationError

from dynact4d.geometry.joints import PARENTS
from dynact4d.motion.builtin.puppet import average_rig
from dynact4d.motion.clip import ANKLES, BALLS, ELBOWS, HANDS, HEAD, KNEES, WRISTS
from dynact4d.motion.perform import perform
from dynact4d.motion.spec import ACTIONS, ActionSpec

RIG = average_rig()


@cache
def built_in(name, frames=900, fps=60, seed=3, **keys):
    return perform(ActionSpec(name=name, **keys), RIG, frames=frames, fps=fps, seed=seed)


def unplaced(motion):
    return motion.joints - motion.joints[0, 0] * [1, 1, 0]


def speeds(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=-1)


def soles(motion, rig=RIG):
    """Heels, balls and toe tips (T, 3, 2, 3), carried as skinning carries them."""
    points = [(ANKLES, rig.heels), (BALLS, rig.joints[BALLS] * [1, 1, 0]), (BALLS, rig.toes)]
    return np.stack(
        [
            motion.joints[:, j] + np.einsum("tjab,jb->tja", motion.rotations[:, j], p - rig.joints[j])
            for j, p in points
        ],
        axis=1,
    )


def assert_sound(motion):
    assert np.hypot(*motion.joints[:, 0, :2].T).max() < 2
    assert np.linalg.norm(np.diff(motion.joints, 2, axis=0), axis=2).max() < 0.07
    feet = soles(motion)
    assert feet[..., 2].min() > -0.012
    assert motion.joints[:, HEAD, 2].min() > 0.08 and motion.joints[:, WRISTS + HANDS, 2].min() > 0.01
    touching = np.maximum(feet[1:, ..., 2], feet[:-1, ..., 2]).min(axis=1) < 0.002
    assert touching.any(axis=1).mean() > 0.4
    assert speeds(feet[..., :2]).min(axis=1)[touching].mean() < 0.001


@pytest.mark.parametrize("name", ACTIONS)
def test_built_in_actions_are_grounded_smooth_and_on_stage(name):
    assert_sound(built_in(name))


@pytest.mark.parametrize("name", ACTIONS)
def test_built_in_actions_are_under_way_seeded_and_varied(name):
    starts = [built_in(name, frames=30, seed=seed) for seed in range(3)]
    assert all(speeds(start.joints)[0].max() > 0.003 for start in starts)
    assert np.abs(speeds(starts[0].joints) - speeds(starts[1].joints)).max() > 0.001
    again = perform(ActionSpec(name=name), RIG, frames=30, fps=60, seed=0)
    np.testing.assert_array_equal(again.joints, starts[0].joints)


@pytest.mark.parametrize("name", ACTIONS)
def test_a_shorter_take_is_the_start_of_a_longer_one(name):
    np.testing.assert_allclose(
        unplaced(built_in(name, frames=100)), unplaced(built_in(name))[:100], atol=1e-6
    )


def test_poses_agree_with_the_rig():
    motion = built_in("acrobatics")
    parents = list(PARENTS[1:])
    bones = np.einsum("tjab,jb->tja", motion.rotations[:, parents], RIG.joints[1:] - RIG.joints[parents])
    np.testing.assert_allclose(motion.joints[:, 1:] - motion.joints[:, parents], bones, atol=1e-9)
    np.testing.assert_allclose(np.linalg.det(motion.rotations), 1, atol=1e-9)
    np.testing.assert_array_equal(motion.pose(7).joints, motion.joints[7])


@pytest.mark.parametrize("seed", range(4))
def test_ballet_opens_with_a_pirouette(seed):
    motion = built_in("dance_ballet", frames=180, seed=seed)
    left = motion.rotations[:, 0, :, 0]
    heading = np.unwrap(np.arctan2(left[:, 1], left[:, 0]))
    assert np.ptp(heading) > 3.5 * np.pi
    fastest = np.abs(np.diff(heading)).argmax()
    heels, balls, _ = soles(motion)[fastest, ..., 2]
    assert balls.min() < 0.01 < 0.08 < heels.min() and balls.max() > 0.2


def test_jumps_leave_the_floor_and_cartwheels_go_over():
    assert soles(built_in("jump"))[..., 2].min(axis=(1, 2)).max() > 0.15
    joints = built_in("acrobatics").joints
    top = joints[:120, ANKLES, 2].min(axis=1).argmax()
    assert joints[top, ANKLES, 2].min() > 1.3 and joints[top, WRISTS, 2].min() < 0.07


def test_the_frame_rate_does_not_change_the_motion():
    full = unplaced(built_in("run"))
    np.testing.assert_allclose(unplaced(built_in("run", frames=50, fps=30)), full[:100:2], atol=1e-6)
    np.testing.assert_allclose(unplaced(built_in("run", frames=50, fps=24))[::2], full[:125:5], atol=1e-6)


def test_mirror_swaps_the_sides():
    plain, mirrored = built_in("martial_arts", frames=200), built_in("martial_arts", frames=200, mirror=True)
    np.testing.assert_allclose(
        mirrored.joints[:, WRISTS[::-1]] * [-1, 1, 1], plain.joints[:, WRISTS], atol=1e-6
    )


def test_a_long_run_stays_on_the_stage():
    assert np.hypot(*built_in("run", frames=9000).joints[:, 0, :2].T).max() < 2


def test_arms_stay_out_of_a_wide_body():
    wide = replace(RIG, trunk=np.array([[height, 0.25, -0.2, 0.16] for height in np.linspace(0.75, 1.3, 8)]))
    motion = perform(ActionSpec(name="walk"), wide, frames=200, fps=60, seed=0)
    arms = np.einsum(
        "tba,tjb->tja", motion.rotations[:, 0], motion.joints[:, ELBOWS + WRISTS] - motion.joints[:, :1]
    )
    assert np.hypot(arms[..., 0] / 0.25, (arms[..., 1] + 0.02) / 0.18).min() > 1.05


def test_crossed_legs_are_parted(tmp_path):
    inwards = np.full(121, -5.0)
    turns = {"LeftThigh": ("Z", [inwards]), "RightThigh": ("Z", [-inwards])}
    clip = animate(turns, np.tile([0.0, 95, 0], (121, 1)), 60)
    motion = perform(
        ActionSpec(file=str(write_bvh(tmp_path / "a.bvh", clip))), RIG, frames=121, fps=60, seed=0
    )
    for (left, right), least in ((KNEES, 0.11), (ANKLES, 0.08)):
        assert np.linalg.norm(motion.joints[:, left] - motion.joints[:, right], axis=1).min() > least


def test_a_planted_foot_stays_put_in_every_frame_of_a_steered_walk(tmp_path):
    action = ActionSpec(file=str(write_bvh(tmp_path / "stride.bvh", stride(True))), tempo=1.5)
    motion = perform(action, RIG, frames=600, fps=60, seed=0)
    phases = (motion.source_seconds[1:, None] + [0, 0.5]) % 1
    planted = (phases > 0.026) & (phases <= 0.6)
    slides = speeds(motion.joints[:, [ANKLES, BALLS], :2]).min(axis=1)
    assert slides[planted].max() < 0.002


def stride(travels):
    """One second of a walk at 1 m/s, with its planted foot exactly still if it `travels`."""
    seconds = np.arange(61) / 60
    turns = {"LeftUpperArm": ("Z", [-75 + 0 * seconds]), "RightUpperArm": ("Z", [75 + 0 * seconds])}
    for side, phase in (("Left", seconds % 1), ("Right", (seconds + 0.5) % 1)):
        swing = np.clip((phase - 0.6) / 0.4, 0, 1)
        ahead, down = 30 - 100 * phase + 100 * swing**2 * (3 - 2 * swing), 76 - 9 * np.sin(np.pi * swing) ** 2
        bend, line = np.degrees([np.arccos(np.hypot(ahead, down) / 84), np.arctan2(ahead, down)])
        for name, angle in (("Thigh", -line - bend), ("Shin", 2 * bend), ("Foot", line - bend)):
            turns[side + name] = ("X", [angle])
    return animate(turns, np.column_stack([0 * seconds, 87 + 0 * seconds, 100 * seconds * travels]), 60)


@pytest.mark.parametrize("travels", [True, False], ids=["travelling", "on the spot"])
def test_one_stride_is_chained_into_a_walk_that_stays_on_the_stage(travels, tmp_path):
    action = ActionSpec(file=str(write_bvh(tmp_path / "stride.bvh", stride(travels))))
    motion = perform(action, RIG, frames=900, fps=60, seed=0)
    assert_sound(motion)
    assert speeds(motion.joints[:, 0]).sum() == pytest.approx(15, rel=0.08)
    assert (np.diff(motion.source_seconds) < 0).sum() == 14
    short = perform(action, RIG, frames=100, fps=60, seed=0)
    np.testing.assert_allclose(unplaced(short), unplaced(motion)[:100], atol=1e-6)


def test_a_clip_that_ends_far_from_its_start_is_joined_smoothly(tmp_path):
    action = ActionSpec(file=str(write_bvh(tmp_path / "half.bvh", salute())), frames=(1, 55), start=40.0)
    motion = perform(action, RIG, frames=300, fps=60, seed=0)
    assert_sound(motion)
    assert np.ptp(motion.joints[:, WRISTS[0], 2]) > 0.1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("wlak", "did you mean 'walk'"),
        ({}, "either"),
        ({"name": "walk", "file": "a.bvh"}, "either"),
        ({"name": "walk", "up": "z"}, "built in"),
        ({"file": "a.bvh", "frames": [9, 2]}, "first, last"),
        ({"file": "a.bvh", "joints": {"left_nee": "a"}}, "left_knee"),
    ],
)
def test_a_bad_action_is_refused(data, cause):
    with pytest.raises(ValidationError, match=cause):
        ActionSpec.model_validate(data)


def test_labels_and_source_clips():
    assert (ActionSpec.model_validate("run").label, ActionSpec(name="run").clip) == ("run", "built-in/run")
    action = ActionSpec(file="clips/twirl.bvh", mirror=True)
    assert (action.label, action.clip) == ("twirl", "clips/twirl.bvh")
    assert action.replace(category="dance").label == "dance"
