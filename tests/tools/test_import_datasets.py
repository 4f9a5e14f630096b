import json
import os
import pickle
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import real_layouts as layouts
from scipy.spatial.transform import Rotation

import dynact4d
from dynact4d import InputError
from dynact4d.dataset.importers.pickles import read_pickle, to_array
from dynact4d.geometry.mesh import PARTS


@pytest.fixture
def run(cli, tmp_path):
    def run(kind, *options, code=0):
        places = tmp_path / "data", "--body-models", tmp_path / "models", "--out", tmp_path / "out"
        return cli("import", kind, *places, "--workers", 1, *options, code=code).output

    return run


@pytest.fixture
def fit3d(tmp_path):
    layouts.write_smplx(tmp_path / "models")
    for subject in "s03", "s10", "s11":
        fit = layouts.write_fit3d(tmp_path / "data", subject, "squat")
    return fit


@pytest.fixture
def pw3d(tmp_path):
    return layouts.write_3dpw(tmp_path / "data"), layouts.write_smpl(tmp_path / "models")


@pytest.mark.parametrize("shapes", [400, 20])
def test_fit3d_meshes_are_those_of_the_smplx_package(tmp_path, run, shapes):
    smplx, torch = pytest.importorskip("smplx"), pytest.importorskip("torch")
    layouts.write_smplx(tmp_path / "models", shapes)
    fit = layouts.write_fit3d(tmp_path / "data", "s10", "squat")
    assert "lacks s11" in run("fit3d")
    layer = smplx.build_layer(str(tmp_path / "models"), "smplx", ext="npz", num_expression_coeffs=10)
    layer.vertex_joint_selector.extra_joints_idxs = torch.zeros(0, dtype=torch.long)
    posed = layer(**{key: torch.tensor(value).float() for key, value in fit.items()})
    dataset = dynact4d.load(tmp_path / "out")
    seq = dataset["s10_squat/58860488"]
    assert dataset.name == "fit3d-test-partial"
    for i in range(4):
        np.testing.assert_allclose(seq.vertices(i), posed.vertices[i], atol=1e-5)
        joints = posed.joints[i, [*range(22), 28, 43]]
        np.testing.assert_allclose(seq.camera(i).to_world(seq.joints(i)), joints, atol=1e-5)
    assert [PARTS[part] for part in seq.topology.parts[[0, 4 * 4, 4 * 22, 4 * 54]]] == [
        "torso",
        "shin",
        "head",
        "hand",
    ]


def test_fit3d_splits_and_scores(tmp_path, cli, run, fit3d):
    run("fit3d")
    dataset = dynact4d.load(tmp_path / "out")
    assert dataset.name == "fit3d-test"
    assert list(dataset) == [f"{s}_squat/{c}" for s in ("s10", "s11") for c in ("50591643", "58860488")]
    seq = dataset["s11_squat/50591643"]
    assert (len(seq), seq.fps, seq.attributes["character"], seq.attributes["action"]) == (
        4,
        50,
        "s11",
        "squat",
    )
    np.testing.assert_allclose(seq.camera(0).position, (0.5, -3, 1.5), atol=1e-9)
    cli("eval", tmp_path / "out", "--method", "zero", "--workers", 1, "--json", tmp_path / "zero.json")
    assert json.loads((tmp_path / "zero.json").read_text())["flow"]["nepe"] == pytest.approx(1)
    assert "holds fit3d-test" in run("fit3d", "--split", "train", code=1)


def test_fit3d_frames_are_undistorted_onto_the_labels(tmp_path, run, fit3d):
    run("fit3d", "--only", "s10*", "--rgb", "png")
    for seq in dynact4d.load(tmp_path / "out").values():
        weights = np.maximum(seq.rgb(1)[..., 1] - 20.0, 0)
        centre = [(weights * (axis + 0.5)).sum() / weights.sum() for axis in np.indices(weights.shape)[::-1]]
        camera = seq.camera(1)
        np.testing.assert_allclose(
            centre, camera.project(camera.to_camera(np.array([0.9, 0.2, 1.7]))), atol=0.1
        )


def test_a_bad_take_stops_no_other_and_a_second_run_finishes(tmp_path, run, fit3d):
    path = tmp_path / "data/train/s10/smplx/squat.json"
    layouts.write_json(path, fit3d | {"body_pose": fit3d["body_pose"][:, :20]})
    assert f"{path}: body_pose" in run("fit3d", code=1)
    assert {name[:3] for name in dynact4d.load(tmp_path / "out")} == {"s11"}
    video = dynact4d.load(tmp_path / "out")["s11_squat/50591643"].video
    written = video.stat().st_mtime_ns
    layouts.write_json(path, fit3d)
    run("fit3d")
    assert len(dynact4d.load(tmp_path / "out")) == 4
    assert video.stat().st_mtime_ns == written


def test_changed_files_replace_work_only_with_overwrite(tmp_path, run, fit3d):
    run("fit3d")
    before = dynact4d.load(tmp_path / "out")["s10_squat/50591643"].vertices(0)
    layouts.write_json(
        tmp_path / "data/train/s10/smplx/squat.json", fit3d | {"transl": fit3d["transl"] + 0.1}
    )
    assert "--overwrite" in run("fit3d", code=1)
    run("fit3d", "--overwrite")
    after = dynact4d.load(tmp_path / "out")["s10_squat/50591643"].vertices(0)
    np.testing.assert_allclose(after - before, 0.1, atol=1e-5)


def test_missing_models_and_splits_are_named(tmp_path, run, fit3d):
    assert "did you mean 'train'" in run("fit3d", "--split", "trian", code=1)
    assert "sequenceFiles/test" in run("3dpw", code=1)
    (tmp_path / "models/smplx/SMPLX_NEUTRAL.npz").write_bytes(b"PK")
    assert "SMPLX_NEUTRAL.npz: not an SMPLX model" in run("fit3d", code=1)
    shutil.rmtree(tmp_path / "models/smplx")
    assert "holds no SMPLX_NEUTRAL.npz" in run("fit3d", code=1)
    assert not (tmp_path / "out").exists()


def test_worker_processes_import_the_same_data_and_a_full_disk_is_refused(
    tmp_path, cli, run, pw3d, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
        assert "is free" in run("3dpw", code=1)
        assert not (tmp_path / "out").exists()
    run("3dpw")
    cli(
        "import",
        "3dpw",
        tmp_path / "data",
        "--body-models",
        tmp_path / "models",
        "--out",
        tmp_path / "two",
        "--workers",
        2,
    )
    assert dynact4d.load(tmp_path / "two").content_hash() == dynact4d.load(tmp_path / "out").content_hash()
    cli("verify", tmp_path / "two", "--workers", 1)


def smpl_joints(fields, betas, pose, translation):
    """Forward kinematics with 4x4 matrices, one joint at a time."""
    rest = fields["J_regressor"] @ (fields["v_template"] + fields["shapedirs"] @ betas[:10])
    chain = []
    for joint, parent in enumerate(layouts.PARENTS):
        step = np.eye(4)
        step[:3, :3] = Rotation.from_rotvec(pose[3 * joint : 3 * joint + 3]).as_matrix()
        step[:3, 3] = rest[joint] - (rest[parent] if joint else -translation)
        chain.append(chain[parent] @ step if joint else step)
    return np.array(chain)[:, :, 3]


def test_3dpw_gives_each_aligned_run_its_pose_and_depth(tmp_path, cli, run, pw3d):
    content, models = pw3d
    assert "Left out 1 person-frames" in run("3dpw")
    dataset = dynact4d.load(tmp_path / "out")
    runs = {(0, 0): 2, (0, 3): 3, (1, 0): 6}
    assert list(dataset) == [f"downtown_walk_00_p{person}_f{first:05d}/phone" for person, first in runs]
    for ((person, first), length), seq in zip(runs.items(), dataset.values()):
        assert (len(seq), seq.fps, seq.has_flow, seq.attributes["clip"]) == (
            length,
            30,
            False,
            "downtown_walk_00",
        )
        frame = first + 1
        values = content["betas"][person], content["poses"][person][frame], content["trans"][person][frame]
        joints = smpl_joints(models["mf"[person]], *values) @ content["cam_poses"][frame].T
        np.testing.assert_allclose(seq.joints(1), joints[:, :3], atol=1e-5)
        assert np.abs(seq.rgb(1) - 40.0 * frame).max() <= 2
        assert seq.camera(0).camera_from_world[1, 2] < -0.99  # The world's Z is up.
        with pytest.raises(InputError, match="pose and depth only"):
            seq.flow(0)
    assert (
        "pose and depth only"
        in cli("export", dataset.root, "--format", "flo", "--out", tmp_path / "x", code=1).output
    )
    cli("export", dataset.root, "--format", "npz", "--out", tmp_path / "x", "--workers", 1)
    with np.load(tmp_path / "x" / seq.name / "npz/000000.npz") as arrays:
        assert set(arrays) == {"mask", "depth", "joints", "K", "camera_from_world"}
    cli("view", dataset.root, "--video", tmp_path / "view.mp4")


def test_3dpw_leaves_out_what_the_other_person_hides(tmp_path, run, pw3d):
    run("3dpw")
    behind, _, before = dynact4d.load(tmp_path / "out").values()
    assert behind.mask(0).sum() > 100
    assert before.mask(0).sum() > 100
    assert not (behind.mask(0) & before.mask(0)).any()
    centres = behind.camera(0).project(behind.joints(0)).astype(int)
    assert before.mask(0)[centres[:, 1], centres[:, 0]].any()


def test_3dpw_names_a_missing_image(tmp_path, run, pw3d):
    (tmp_path / "data/imageFiles/downtown_walk_00/image_00004.jpg").unlink()
    assert "image_00004.jpg" in run("3dpw", code=1)
    assert list(dynact4d.load(tmp_path / "out")) == ["downtown_walk_00_p0_f00000/phone"]


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def test_a_pickle_runs_no_code(tmp_path, run, pw3d):
    trap = Call(os.mkdir, (str(tmp_path / "ran"),))
    layouts.dump_as_python2(
        pw3d[0] | {"cam_poses": trap}, tmp_path / "data/sequenceFiles/test/downtown_walk_00.pkl"
    )
    assert "downtown_walk_00.pkl: cam_poses" in run("3dpw", code=1)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("value", [np.array([{}, 1]), Call(np.ndarray, ((1,), np.dtype(object), bytes(8)))])
def test_object_arrays_are_never_built(tmp_path, value):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"a": value}))
    with pytest.raises(ValueError, match=r"expected an array|OBJECT"):
        to_array(read_pickle(tmp_path / "a.pkl")["a"])


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_come_back_from_every_pickle_protocol(tmp_path, protocol):
    grid = np.arange(6.0).reshape(2, 3)
    arrays = {
        "c": grid,
        "fortran": np.asfortranarray(grid),
        "big": grid.astype(">i2"),
        "one": np.float32(2),
        "none": grid[:0],
    }
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(arrays | {"sparse": layouts.csc_matrix(grid)}, protocol))
    for key, value in read_pickle(tmp_path / "a.pkl").items():
        np.testing.assert_array_equal(to_array(value), arrays.get(key, grid))
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(arrays, protocol)[:-20])
    with pytest.raises(InputError, match="not a readable pickle"):
        read_pickle(tmp_path / "a.pkl")
