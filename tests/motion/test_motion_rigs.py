"""One performance must come out the same from every tool's skeleton."""

from dataclasses import replace

import numpy as np
import pytest
from clip_files import write_bvh, write_gltf
from scipy.spatial.transform import Rotation
from tool_rigs import RIGS, rigged

from dynact4d.motion.clip import ANKLES, CHEST, ELBOWS, HEAD, HIPS, KNEES, PELVIS, SHOULDERS, WRISTS
from dynact4d.motion.importing import import_clip
from dynact4d.motion.spec import ActionSpec

Y_UP = [[1, 0, 0], [0, 0, 1], [0, -1, 0]]
COMPARED = [PELVIS, CHEST, HEAD, *HIPS, *KNEES, *ANKLES, *SHOULDERS, *ELBOWS, *WRISTS]
# Without names, hair and wings pass for arms, and nothing joins the pieces of a limb.
NEED_NAMES = {"vrm", "wings and a tail", "flat", "feet on the root", "rigify, with controls"}


def bones(path):
    """The bones' rotations, with the first frame facing -Y."""
    rotations = import_clip(ActionSpec(file=str(path))).rotations[:, COMPARED]
    x, y, _ = rotations[0, 0, :, 0]
    turned = Rotation.from_euler("z", -np.arctan2(y, x)).as_matrix() @ rotations
    return Rotation.from_matrix(turned.reshape(-1, 3, 3))


@pytest.fixture(scope="module")
def degrees_off(tmp_path_factory):
    plain = bones(write_bvh(tmp_path_factory.mktemp("rigs") / "plain.bvh", rigged("plain")))
    return lambda path: np.degrees(
        (bones(path) * plain.inv()).magnitude().reshape(-1, len(COMPARED)).mean(0).max()
    )


@pytest.mark.parametrize("tool", RIGS)
def test_a_rig_in_an_a_pose_with_axes_along_its_bones(tool, degrees_off, tmp_path):
    animation = rigged(tool, arms=45, along_bones=True).moved(Y_UP, 100)
    assert degrees_off(write_gltf(tmp_path / "a.glb", animation)) < 6


@pytest.mark.parametrize("tool", RIGS)
def test_a_rig_with_its_arms_down_in_left_handed_inches(tool, degrees_off, tmp_path):
    animation = rigged(tool, arms=0).moved(np.diag([1, -1, 1]), 39.37)
    assert degrees_off(write_bvh(tmp_path / "a.bvh", animation, positions_everywhere=True)) < 6


@pytest.mark.parametrize("tool", [tool for tool in RIGS if tool not in NEED_NAMES])
def test_a_rig_without_its_names(tool, degrees_off, tmp_path):
    animation = rigged(tool).moved(Y_UP, 100)
    unnamed = replace(animation, names=[f"bone{index}" for index in range(len(animation.names))])
    assert degrees_off(write_gltf(tmp_path / "a.glb", unnamed)) < 6
