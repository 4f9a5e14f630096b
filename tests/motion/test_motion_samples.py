"""Files written by real tools. They are not ours to ship, so these tests skip without them."""

import numpy as np
import pytest

from dynact4d.base.errors import InputError
from dynact4d.motion.builtin.puppet import average_rig
from dynact4d.motion.clip import ANKLES, CHEST, ELBOWS, HEAD, HIPS, KNEES, SHOULDERS, WRISTS
from dynact4d.motion.importing import open_capture
from dynact4d.motion.perform import perform
from dynact4d.motion.spec import ActionSpec

# Each file's own name for the left wrist, and its length in seconds.
SAMPLES = {
    "importer-samples/mixamo_gangnam.bvh": ("mixamorig:LeftHand", 12.35),
    "importer-samples/bandai_kick.bvh": ("Hand_L", 11.9),
    "importer-samples/fair_dab_zup.bvh": ("LeftHand", 11.27),
    "importer-samples/rokoko_dance.bvh": ("LeftHand", 10.06),
    "importer-samples/cmu_max_jumping_jacks.bvh": ("lhand", 4.13),
    "importer-samples/pybvh_zup_mixed_orders.bvh": ("LeftHand", 0.83),
    "importer-samples/pybvh_chest4_crlf.bvh": ("LeftWrist", 0.5),
    "importer-samples/Samba Dancing.fbx": ("mixamorig:LeftHand", 19.8),
    "importer-samples/cmu_85_14_breakdance.fbx": ("Neo_LeftHand", 23.3),
    "importer-samples/Xbot.glb": ("mixamorig:LeftHand", 1.83),
    "importer-samples/CesiumMan.glb": ("node18", 2.0),
    "assets/cmu/05_02.amc": ("lhand", 9.35),
    "assets/cmu/60_07.bvh": ("lHand", 17.26),
}


def _angles(joints, top, middle, end):
    upper, lower = joints[:, middle] - joints[:, top], joints[:, end] - joints[:, middle]
    return np.degrees(
        np.arctan2(np.linalg.norm(np.cross(upper, lower), axis=-1), (upper * lower).sum(axis=-1))
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_plays_upright_at_its_speed_with_left_on_left(name, shared):
    wrist, seconds = SAMPLES[name]
    action = ActionSpec(file=str(shared / name))
    capture, calibration = open_capture(action)
    assert (capture.frames - 1) / capture.fps == pytest.approx(seconds, abs=0.02)

    motion = perform(action, average_rig(), frames=round(min(seconds, 4) * 30), fps=30, seed=0)
    frames = np.round(np.arange(len(motion)) / 30 * capture.fps).astype(int)
    source, in_file = calibration.poses(frames)[1], capture.world(frames)[1]
    np.testing.assert_allclose(
        np.linalg.norm(source[:, WRISTS[0]], axis=1),
        np.linalg.norm(in_file[:, capture.names.index(wrist)], axis=1) * calibration.metres,
    )
    for limb in ((HIPS, KNEES, ANKLES), (SHOULDERS, ELBOWS, WRISTS)):
        assert np.median(np.abs(_angles(motion.joints, *limb) - _angles(source, *limb))) < 9
    assert 1.25 < np.median(motion.joints[:, HEAD, 2]) < 1.75
    assert np.median(motion.rotations[:, [CHEST, HEAD], 2, 2], axis=0).min() > 0.7
    # Between them the feet point the way that the hips face, which they would not in a mirror image.
    feet = motion.rotations[:, ANKLES][..., 1].sum(axis=1)
    assert np.median((feet * motion.rotations[:, 0, :, 1]).sum(axis=1) / np.linalg.norm(feet, axis=1)) > 0.5


@pytest.mark.parametrize(
    ("name", "cause"), [("Fox.glb", "four legs"), ("pybvh_rotation_first_root.bvh", "two arms and two legs")]
)
def test_what_is_no_humanoid_is_refused(name, cause, shared):
    with pytest.raises(InputError, match=f"{name}: .*{cause}.*not a humanoid"):
        open_capture(ActionSpec(file=str(shared / "importer-samples" / name)))


def test_a_cut_fbx_is_refused(shared, tmp_path):
    (tmp_path / "cut.fbx").write_bytes(
        (shared / "importer-samples/cmu_85_14_breakdance.fbx").read_bytes()[:300_000]
    )
    with pytest.raises(InputError, match=r"cut\.fbx: the FBX reader"):
        open_capture(ActionSpec(file=str(tmp_path / "cut.fbx")))
