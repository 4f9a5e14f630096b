"""The same dance must come out of every file, whatever the tool's habits."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from clip_files import animate, salute, write_amc, write_bvh, write_fbx, write_gltf
from scipy.spatial.transform import Rotation

from dynact4d.base.errors import InputError
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.motion.builtin.puppet import average_rig
from dynact4d.motion.perform import perform
from dynact4d.motion.readers import fbx_child
from dynact4d.motion.spec import ActionSpec

J = {name: index for index, name in enumerate(JOINT_NAMES)}
Z_UP = [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
X_UP = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]


def play(path, frames=121, **keys):
    return perform(ActionSpec(file=str(path), **keys), average_rig(), frames=frames, fps=60, seed=0)


def facing_forward(motion):
    """Joints and fingertips, turned so that the first frame faces -Y: files share no heading."""
    left = motion.rotations[0, 0, :, 0]
    thumbs = motion.joints[:, 20:22] + motion.rotations[:, 20:22] @ [0, -0.05, 0]
    points = np.concatenate([motion.joints, thumbs], axis=1) - motion.joints[0, 0] * [1, 1, 0]
    return points @ Rotation.from_euler("z", np.arctan2(left[1], left[0])).as_matrix()


def assert_same(motion, expected, metres=0.003):
    np.testing.assert_allclose(facing_forward(motion), facing_forward(expected), atol=metres)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_bvh(tmp_path_factory.mktemp("clips") / "salute.bvh", salute())


@pytest.fixture(scope="module")
def expected(clean):
    return play(clean)


def unnamed(animation):
    return replace(animation, names=[f"bone{index}" for index in range(len(animation.names))])


def test_a_clip_plays_upright_left_on_left_and_on_time(expected):
    joints = facing_forward(expected)
    assert abs(joints[:, J["left_wrist"], 2].argmax() - 60) <= 1
    assert abs(joints[:, J["right_knee"], 2].argmax() - 60) <= 1
    top = joints[60]
    assert top[J["left_wrist"], 2] > top[J["head"], 2] > 1.55
    assert top[J["left_wrist"], 0] > 0.1 and top[J["right_wrist"], 2] < 1.0
    thigh = top[J["right_knee"]] - top[J["right_hip"]]
    assert np.degrees(np.arctan2(-thigh[1], -thigh[2])) == pytest.approx(70, abs=2)
    assert joints[:, J["left_ankle"], 2] == pytest.approx(0.075, abs=0.002)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda a: a.moved(np.eye(3), 0.01), id="metres"),
        pytest.param(lambda a: a.moved(Z_UP, 1 / 2.54), id="z-up inches"),
        pytest.param(lambda a: a.moved(X_UP), id="x-up"),
        pytest.param(lambda a: a.moved(np.diag([-1, 1, -1])), id="facing away"),
        pytest.param(lambda a: a.moved(np.diag([-1, 1, 1])), id="left-handed"),
        pytest.param(unnamed, id="no names"),
        pytest.param(lambda a: unnamed(a).moved(Z_UP), id="no names, z-up"),
        pytest.param(lambda a: a.with_twist_joints(), id="twist joints"),
        pytest.param(lambda a: unnamed(a.with_twist_joints()), id="twist joints, no names"),
        pytest.param(lambda a: replace(a, names=[f"Bip01 {n}" for n in a.names]), id="spaces in names"),
        pytest.param(
            lambda a: replace(a, positions=a.positions + np.array([900, -400, 50])), id="floor not at 0"
        ),
    ],
)
def test_units_axes_and_names_are_worked_out(change, tmp_path, expected):
    assert_same(play(write_bvh(tmp_path / "clip.bvh", change(salute()))), expected)


@pytest.mark.parametrize("order", ["XYZ", "YXZ", "ZYX"])
def test_any_channel_order_with_positions_on_every_joint(order, tmp_path, expected):
    assert_same(play(write_bvh(tmp_path / "clip.bvh", salute(), order, positions_everywhere=True)), expected)


@pytest.mark.parametrize("fps", [24, 29.97, 120, 500])
def test_any_frame_rate(fps, tmp_path, expected):
    assert_same(play(write_bvh(tmp_path / "clip.bvh", salute(fps))), expected, 0.008)


def test_a_tangled_rest_pose_is_replaced_by_the_clips_own(tmp_path, expected):
    dance = salute()
    square = Rotation.create_group("O").as_matrix()[
        np.random.default_rng(0).integers(24, size=len(dance.names))
    ]
    assert_same(play(write_bvh(tmp_path / "clip.bvh", dance.with_joint_axes(square))), expected, 0.04)


def test_rest_names_a_standing_frame(tmp_path, clean):
    dance = salute()
    odd = dance.with_joint_axes(Rotation.random(len(dance.names), rng=0).as_matrix())
    assert_same(play(write_bvh(tmp_path / "clip.bvh", odd), rest=1), play(clean, rest=1))


def test_one_of_two_characters_is_played(tmp_path, expected):
    one = salute()
    count = len(one.names)
    both = replace(
        one,
        names=["Scene", *one.names, *(f"{name}2" for name in one.names)],
        parents=[-1, *(p + 1 for p in one.parents), *(p + 1 + count * (p >= 0) for p in one.parents)],
        rotations=np.concatenate([one.rotations[:, :1], one.rotations, one.rotations], axis=1),
        positions=np.concatenate(
            [0 * one.positions[:, :1], one.positions, np.add(one.positions, [70, 0, 0])], axis=1
        ),
    )
    assert_same(play(write_bvh(tmp_path / "couple.bvh", both)), expected)


def test_amc_finds_its_skeleton(tmp_path, expected):
    (tmp_path / "other.asf").write_text("")
    path = write_amc(tmp_path / "07_01.amc", salute(120), tmp_path / "07.ASF")
    assert_same(play(path), expected, 0.008)
    assert ActionSpec(file=str(path)).companions() == [tmp_path / "07.ASF"]
    moved = (tmp_path / "07.ASF").rename(tmp_path / "bones.asf")
    with pytest.raises(InputError, match=r"07_01\.amc.*07\.asf"):
        play(path)
    assert_same(play(path, skeleton=str(moved)), expected, 0.008)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clip.glb", {}),
        ("clip.gltf", {}),
        ("clip.gltf", {"data": "beside"}),
        ("clip.glb", {"one_per_node": True}),
        ("clip.glb", {"interpolation": "STEP"}),
        ("clip.glb", {"packed": True}),
        ("clip.vrma", {}),
    ],
)
def test_gltf(name, options, tmp_path, expected):
    dance = salute()
    odd = dance.with_joint_axes(Rotation.random(len(dance.names), rng=0).as_matrix())
    path = write_gltf(tmp_path / name, odd, **options)
    assert_same(play(path), expected)
    assert ActionSpec(file=str(path)).companions() == list(tmp_path.glob("*.bin"))


def test_gltf_splines_between_sparse_keys(tmp_path, expected):
    assert_same(play(write_gltf(tmp_path / "a.glb", salute(8), interpolation="CUBICSPLINE")), expected, 0.015)


def test_an_animation_is_chosen_by_name(tmp_path):
    path = write_gltf(tmp_path / "clip.glb", salute())
    assert np.ptp(play(path, animation="still").joints, axis=0).max() < 1e-6
    with pytest.raises(InputError, match="did you mean 'salute'"):
        play(path, animation="salut")


def test_fbx(tmp_path, expected):
    assert_same(play(write_fbx(tmp_path / "día 1.FBX", salute())), expected)


def test_a_crash_of_the_fbx_reader_is_a_message(tmp_path, monkeypatch):
    script = tmp_path / "crash.py"
    script.write_text("import os\nos._exit(139)\n")
    monkeypatch.setattr(fbx_child, "__file__", str(script))
    with pytest.raises(InputError, match=r"clip\.fbx: the FBX reader crashed"):
        play(write_fbx(tmp_path / "clip.fbx", salute()))


def test_a_hang_of_the_fbx_reader_is_a_message(tmp_path, monkeypatch):
    def hang(command, timeout, **_):
        raise subprocess.TimeoutExpired(command, timeout)

    monkeypatch.setattr(subprocess, "run", hang)
    with pytest.raises(InputError, match="did not finish"):
        play(write_fbx(tmp_path / "clip.fbx", salute()))


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda t: "\ufeff" + t.replace("\n", "\r\n"), id="BOM and CRLF"),
        pytest.param(lambda t: t.replace("\n", "\r"), id="CR"),
        pytest.param(lambda t: t.replace(" ", "\t"), id="tabs"),
        pytest.param(lambda t: t.replace("\n", "  \n\n"), id="blank lines"),
        pytest.param(lambda t: t.replace("\n{", " {").lower(), id="lower case, braces on the line"),
        pytest.param(lambda t: t.replace(".", ","), id="decimal commas"),
        pytest.param(lambda t: t.replace("Spine", "Épine"), id="accents"),
        pytest.param(lambda t: t.replace("0.016667", "1.6667e-002"), id="exponents"),
        pytest.param(lambda t: t.replace("Frames: 121", "Frames: 120"), id="counted from zero"),
    ],
)
def test_bvh_as_people_save_it(change, clean, tmp_path, expected):
    path = tmp_path / "my clip é.BVH"
    path.write_bytes(change(clean.read_text()).encode())
    np.testing.assert_array_equal(play(path).joints, expected.joints)


def test_overrides(clean, tmp_path, expected):
    heights = play(clean, frames=61, clip_fps=120).joints[:, J["left_wrist"], 2]
    np.testing.assert_allclose(heights, expected.joints[::2, J["left_wrist"], 2], atol=0.01)
    swapped = play(clean, joints={"left_knee": "RightShin"})
    assert_same(swapped, play(clean, mirror=True))
    assert play(clean, up="-y").joints[0, J["head"], 2] < 0.6

    dance = salute()
    drifting = write_bvh(
        tmp_path / "far.bvh",
        replace(dance, positions=dance.positions + np.outer(np.arange(121), [2.2, 0, 0])[:, None]),
    )
    assert np.ptp(play(drifting, unit=0.005).joints[:, 0], axis=0).max() == pytest.approx(1.32, abs=0.02)


def test_all_limbs_named_skips_the_search(tmp_path, expected):
    dance = salute()
    roles = {
        "hip": "Thigh",
        "knee": "Shin",
        "ankle": "Foot",
        "shoulder": "UpperArm",
        "elbow": "ForeArm",
        "wrist": "Hand",
    }
    joints = {
        f"{side.lower()}_{role}": f"bone{dance.names.index(side + name)}"
        for side in ("Left", "Right")
        for role, name in roles.items()
    }
    assert_same(play(write_bvh(tmp_path / "clip.bvh", unnamed(dance)), joints=joints), expected)


def test_frames_start_and_tempo(clean, expected):
    wrist = J["left_wrist"]
    rig = average_rig()
    for keys, peak in (({"frames": (31, 121)}, 30), ({"start": 0.25}, 45), ({"tempo": 2, "start": 0.5}, 15)):
        motion = perform(ActionSpec(file=str(clean), **keys), rig, frames=55, fps=60, seed=0)
        assert abs(motion.joints[:, wrist, 2].argmax() - peak) <= 1
        assert motion.source_seconds[peak] == pytest.approx(1.0)


def test_a_clip_that_lies_down_throughout_stays_down(tmp_path):
    lying = salute()
    turn = Rotation.from_euler("x", -90, degrees=True).as_matrix()
    positions = (lying.positions - lying.positions[0, 0]) @ turn.T + [0, 10, 0]
    motion = play(
        write_bvh(
            tmp_path / "clip.bvh", replace(lying, rotations=turn @ lying.rotations, positions=positions)
        )
    )
    assert motion.joints[:, J["head"], 2].max() < 0.4
    assert motion.joints[..., 2].min() > 0


def test_spikes_and_jitter_are_filtered(tmp_path, expected):
    dance = salute(120)
    noisy = dance.positions + np.random.default_rng(0).normal(0, 0.3, (241, 1, 3))
    noisy[100] += 8
    motion = play(write_bvh(tmp_path / "clip.bvh", replace(dance, positions=noisy)))
    assert np.abs(np.diff(motion.joints[:, 0], 2, axis=0)).max() < 0.002
    assert_same(motion, expected, 0.015)


def test_a_head_turned_over_by_lost_markers_is_put_back(tmp_path):
    flipped = np.where(np.arange(121) > 50, 175.0, 0.0)
    clip = animate({"Head": ("X", [flipped])}, np.tile([0.0, 95, 0], (121, 1)), 60)
    assert play(write_bvh(tmp_path / "clip.bvh", clip)).rotations[:, J["head"], 2, 2].min() > 0.95


def test_a_single_frame_is_held(tmp_path):
    dance = salute()
    one = replace(dance, rotations=dance.rotations[60:61], positions=dance.positions[60:61])
    assert np.ptp(play(write_bvh(tmp_path / "pose.bvh", one)).joints, axis=0).max() < 1e-6


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("a.bvh", lambda t: b"", "not a whole BVH"),
        ("a.bvh", lambda t: t[: len(t) // 2], "cut short"),
        ("a.bvh", lambda t: t.replace(b"}", b"", 1), "never closed"),
        ("a.bvh", lambda t: t.replace(b"94.200000", b"nan", 1), r"line \d+: found nan"),
        ("a.bvh", lambda t: t.replace(b"94.200000", b"1.#QNAN", 1), r"line \d+: .*1\.#QNAN"),
        ("a.bvh", lambda t: t.replace(b"0.016667", b"0"), "clip_fps"),
        ("a.bvh", lambda t: t.replace(b"Xrotation", b"Xrotaton", 1), "Xrotaton"),
        ("a.bvh", lambda t: t.decode().encode("utf-16"), "UTF-8"),
        ("a.c3d", lambda t: t, r"\.amc, \.bvh"),
        ("a.fbx", lambda t: b"version https://git-lfs.github.com/spec/v1\n", "FBX reader refused"),
        ("a.glb", lambda t: t, r"not a valid \.glb"),
        ("a.gltf", lambda t: b'{"asset": {"version": "2.0"}}', "no animation"),
        ("a.gltf", lambda t: b'{"asset": {"version": "1.0"}}', "only version 2"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(name, change, cause, clean, tmp_path):
    (tmp_path / name).write_bytes(change(clean.read_bytes()))
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        play(tmp_path / name)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"frames": (1, 500)}, "has 121 frames"),
        ({"rest": 500}, "has 121 frames"),
        ({"joints": {"head": "Haed"}}, "did you mean 'Head'"),
        ({"animation": "walk"}, "FBX and glTF"),
    ],
)
def test_a_bad_override_is_named(keys, cause, clean):
    with pytest.raises(InputError, match=cause):
        perform(ActionSpec(file=str(clean), **keys), average_rig(), frames=2, fps=60, seed=0)


def test_a_latin_1_accent_in_a_name_does_no_harm(clean, tmp_path, expected):
    (tmp_path / "a.bvh").write_bytes(clean.read_text().replace("Spine", "Épine").encode("latin-1"))
    np.testing.assert_array_equal(play(tmp_path / "a.bvh").joints, expected.joints)


def test_a_gltf_key_that_is_not_a_number_is_refused(tmp_path):
    dance = salute()
    dance.positions[77, 0] = np.nan
    with pytest.raises(InputError, match=r"a\.glb: the translation of Hips"):
        play(write_gltf(tmp_path / "a.glb", dance))


def test_a_bone_that_collapses_is_refused(tmp_path):
    dance = salute()
    dance.positions[77, dance.names.index("LeftHand")] = dance.positions[77, dance.names.index("LeftForeArm")]
    with pytest.raises(InputError, match=r"a\.bvh: a bone has no length in frame 78"):
        play(write_bvh(tmp_path / "a.bvh", dance, positions_everywhere=True))


def test_a_cut_amc_is_refused(tmp_path):
    path = write_amc(tmp_path / "a.amc", salute(), tmp_path / "a.asf")
    path.write_text(path.read_text()[:-200])
    with pytest.raises(InputError, match=r"a\.amc: .*cut short"):
        play(path)
