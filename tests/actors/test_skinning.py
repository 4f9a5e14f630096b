import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from dynact4d.actors.skinning import Skinner
from dynact4d.actors.soft_tissue import MAX_SWAY, SoftTissue
from dynact4d.geometry.joints import JOINT_NAMES, Pose


@pytest.fixture(scope="module")
def skinner(heavy_body):
    return Skinner(heavy_body.vertices, heavy_body.weights, heavy_body.rig)


def test_the_rest_pose_changes_nothing(heavy_body, skinner, bend):
    assert np.abs(skinner(bend(heavy_body.rig)) - heavy_body.vertices).max() < 1e-12


@given(st.integers(0, 2**32 - 1))
def test_moving_a_pose_moves_its_surface_alike(heavy_body, skinner, bend, seed):
    rng = np.random.default_rng(seed)
    pose = bend(heavy_body.rig, **dict(zip(JOINT_NAMES, rng.normal(0, 25, (24, 3)))))
    turn, shift = Rotation.from_quat(rng.normal(size=4)).as_matrix(), rng.normal(size=3)
    moved = skinner(Pose(turn @ pose.rotations, pose.joints @ turn.T + shift))
    assert np.abs(moved - (skinner(pose) @ turn.T + shift)).max() < 1e-9


def test_a_vertex_with_one_joint_follows_it_rigidly(heavy_body, skinner, bend):
    pose = bend(heavy_body.rig, pelvis=[0, 0, 180], neck=[20, 0, 30], head=[0, 15, 0])
    head = JOINT_NAMES.index("head")
    own = heavy_body.weights[:, head] == 1
    expected = (heavy_body.vertices[own] - heavy_body.joint("head")) @ pose.rotations[head].T + pose.joints[
        head
    ]
    assert own.sum() > 1000
    assert np.abs(skinner(pose)[own] - expected).max() < 1e-12


@pytest.mark.parametrize(
    ("joint", "start", "end"), [("wrist", "elbow", "wrist"), ("shoulder", "shoulder", "elbow")]
)
def test_a_twisted_limb_keeps_its_girth(heavy_body, skinner, bend, joint, start, end):
    origin = heavy_body.joint(f"left_{start}")
    bone = heavy_body.joint(f"left_{end}") - origin
    axis = bone / np.linalg.norm(bone)
    along = (heavy_body.vertices - origin) @ bone / (bone @ bone)
    before = np.linalg.norm(np.cross(heavy_body.vertices - origin, axis), axis=1)
    limb = (along > 0.25) & (along < 1) & (before < 0.06)
    posed = skinner(bend(heavy_body.rig, **{f"left_{joint}": 130 * axis}))
    ratio = np.linalg.norm(np.cross(posed - origin, axis), axis=1)[limb] / before[limb]
    assert ratio.min() > 0.85 and ratio.max() < 1.2


def test_an_arm_swings_past_half_a_turn_without_a_jump(heavy_body, skinner, bend):
    frames = np.array([skinner(bend(heavy_body.rig, left_shoulder=[-a, 0, 0])) for a in range(170, 191, 2)])
    assert np.linalg.norm(np.diff(frames, axis=0), axis=2).max() < 0.03


def sway(body, bend, heights, fps):
    """Offsets (T, B, 3) of the flesh while the whole body moves up and down."""
    tissue, rest = SoftTissue(body, fps), bend(body.rig)
    offsets = np.zeros((len(heights), *body.vertices.shape))
    for offset, height in zip(offsets, heights):
        tissue.shake(offset, Pose(rest.rotations, rest.joints + np.array([0, 0, height])))
    return offsets


def test_flesh_is_still_in_steady_travel(heavy_body, bend):
    assert np.abs(sway(heavy_body, bend, np.arange(10) * 0.05, 60)).max() < 1e-12


def test_flesh_carries_on_at_a_landing_and_settles(heavy_body, bend):
    offsets = sway(heavy_body, bend, np.maximum(0.2 - np.arange(75) * 0.04, 0), 60)
    assert -MAX_SWAY <= offsets[6, :, 2].min() < -0.008
    assert offsets[7:, :, 2].max() > 0.002
    assert np.abs(offsets[-1]).max() < 1e-4
    carriers = {JOINT_NAMES[j] for j in heavy_body.weights[np.abs(offsets[6, :, 2]) > 0.004].argmax(axis=1)}
    assert {"spine1", "spine3", "left_hip", "right_hip"} <= carriers
    assert not carriers & {"head", "left_wrist", "left_ankle", "left_shoulder"}


def test_flesh_sways_alike_at_any_frame_rate(heavy_body, bend):
    slow, fast = (
        np.abs(sway(heavy_body, bend, 0.02 * np.cos(4 * np.pi * np.arange(fps) / fps), fps)[fps // 2 :]).max()
        for fps in (60, 120)
    )
    assert 0.002 < slow == pytest.approx(fast, rel=0.05)
