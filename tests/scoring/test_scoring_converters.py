"""Each method's layout is written here from the truth, so a right conversion scores near zero."""

import numpy as np
import pytest
import trimesh
from scenes import camera_path, write_take
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from scoring_helpers import score

import dynact4d
from dynact4d.dataset.writer import DatasetWriter
from dynact4d.geometry.camera import look_at, pixel_centres
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.geometry.mesh import Topology
from dynact4d.submission.prediction import sample
from dynact4d.submission.skeletons import SKELETONS
from dynact4d.submission.spreading import spread

FRAMES, WIDTH, HEIGHT = 4, 160, 120
MHR = {
    "left_shoulder": 5,
    "right_elbow": 8,
    "left_hip": 9,
    "right_ankle": 14,
    "right_wrist": 41,
    "left_wrist": 62,
}


@pytest.fixture(scope="module")
def ball(tmp_path_factory):
    """A spinning ball, whose far side moves the other way, and a moving camera with WHAM's intrinsics."""
    sphere = trimesh.creation.icosphere(4, 0.6)
    turns = Rotation.from_rotvec(np.outer(np.arange(FRAMES), [0, 0.01, 0.04]))
    vertices = np.stack([turn.apply(np.array(sphere.vertices)) + 0.005 * i for i, turn in enumerate(turns)])
    poses = [look_at([0.1 * i, -3, 0.5], [0.01 * i, 0, 0], roll=0.05 * i) for i in range(FRAMES)]
    cameras = {"cam": camera_path(WIDTH, HEIGHT, (200, 200, WIDTH / 2, HEIGHT / 2), poses)}
    root = tmp_path_factory.mktemp("ball")
    dataset = DatasetWriter.open(root, name="ball", version="1", engine="native", sequences=["take/cam"])
    write_take(
        dataset,
        "take",
        vertices,
        Topology.unlabelled(np.array(sphere.faces)),
        cameras,
        joints=vertices[:, :24],
    )
    return dynact4d.load(root)


@pytest.fixture
def seq(ball):
    return ball["take/cam"]


@pytest.fixture
def saved(tmp_path, seq):
    np.save(tmp_path / "faces.npy", seq.faces)
    (tmp_path / "saved/take/cam").mkdir(parents=True)
    return tmp_path / "saved/take/cam"


@pytest.fixture
def convert(ball, cli, tmp_path):
    def run(kind, *flags, code=0):
        arguments = "--format", kind, "--out", tmp_path / "out", "--faces", tmp_path / "faces.npy"
        output = cli("convert", ball.root, tmp_path / "saved", *arguments, *flags, code=code).output
        return output if code else score(ball.root, predictions=tmp_path / "out")

    return run


def meshes(seq):
    return np.stack([seq.camera(i).to_camera(seq.vertices(i)) for i in range(FRAMES)])


def assert_close(result, nepe, mae_mm):
    assert result.figures["nepe"].value < nepe
    assert result.figures["mae_mm"].value < mae_mm
    assert not result.warnings


def test_spreading_takes_the_nearest_projected_point(seq):
    rng, camera = np.random.default_rng(0), seq.camera(0)
    rows, columns = np.divmod(rng.choice(80 * 80, 200, replace=False), 80)
    xy = pixel_centres(rows + 20, columns + 40)
    maps = spread(camera, camera.unproject(xy, rng.uniform(2, 3, 200)), np.column_stack([xy, xy[:, 0]]))
    rows, columns = np.mgrid[20:100, 40:120].reshape(2, -1)
    taken = sample(maps.flow, maps.box, rows, columns, (WIDTH, HEIGHT))[:, :2]
    centres = pixel_centres(rows, columns)
    assert np.linalg.norm(taken - centres, axis=1) == pytest.approx(KDTree(xy).query(centres)[0])


def test_zeromsf(seq, saved, convert):
    for i in range(FRAMES - 1):
        (folder := saved / f"{i:06d}").mkdir()
        np.save(
            folder / "scene_flow_original.npy", seq.flow(i, frame="camera_to_camera").transpose(2, 0, 1)[None]
        )
        np.save(folder / "points_3d_original.npy", seq.pixels(i).hits.dense(seq.pixels(i).points())[None])
    result = convert("zeromsf")
    assert_close(result, 1e-3, 1)
    assert result.method.method == "ZeroMSF"
    (folder / "scene_flow_original.npy").unlink()
    assert "000002/scene_flow_original.npy is missing" in convert("zeromsf", code=1).replace("\\", "/")


def test_self_mono_sf(seq, saved, convert):
    for i in range(FRAMES - 1):
        disparity = np.nan_to_num(0.54 * 200 / seq.depth(i) / WIDTH)[None, None]
        flow = seq.flow(i, frame="camera_to_camera").transpose(2, 0, 1)[None]
        np.savez(saved / f"{i:06d}.npz", flow=flow, disparity=disparity)
    assert_close(convert("self-mono-sf", "--name", "mine", "--track", "trained"), 1e-3, 1)
    np.savez(saved / "000000.npz", flow=flow, disparity=disparity * WIDTH)
    assert "not in pixels" in convert("self-mono-sf", "--overwrite", code=1)


def test_tracks_anchored_in_the_first_frame(seq, saved, convert):
    pixels, first = seq.pixels(0), seq.camera(0)
    tracks = [pixels.hits.dense(first.to_camera(pixels.world_points(i)), np.nan) for i in range(FRAMES)]
    np.savez(saved.with_suffix(".npz"), tracks=tracks)
    assert "camera_from_world" in convert("tracks", code=1)
    poses = [seq.camera(i).camera_from_world @ np.linalg.inv(first.camera_from_world) for i in range(FRAMES)]
    np.savez(saved.with_suffix(".npz"), tracks=tracks, camera_from_world=poses)
    assert_close(convert("tracks"), 0.05, 15)


def test_sparse_tracks_in_each_camera_leave_out_hidden_points(seq, saved, convert):
    np.savez(saved.with_suffix(".npz"), tracks=meshes(seq), intrinsics=[200, 200, WIDTH / 2, HEIGHT / 2])
    assert_close(convert("camera-tracks"), 0.15, 40)


def test_meshes_with_a_gap_and_another_skeleton(seq, saved, convert):
    joints = np.zeros((3, 17, 3))
    for name, index in SKELETONS["coco17"].items():
        joints[:, index] = [seq.joints(i)[JOINT_NAMES.index(name)] for i in range(3)]
    arrays = {
        "vertices": meshes(seq)[:3],
        "joints": joints,
        "frame_ids": [0, 1, 2],
        "intrinsics": seq.camera(0).K,
    }
    np.savez(saved.with_suffix(".npz"), **arrays)
    assert "not those of the skeleton 'smpl'" in convert("mesh", code=1)
    result = convert("mesh", "--skeleton", "coco17")
    assert result.missed_share == pytest.approx(1 / 3)
    assert result.figures["mpjpe_mm"].value < 0.01
    assert len(result.method.shared_joints) == 12


def test_sam3d_body(seq, saved, convert, ball, cli, tmp_path):
    assert MHR.items() <= SKELETONS["mhr70"].items()
    for i, vertices in enumerate(meshes(seq)):
        offset, keypoints = vertices.mean(0), np.zeros((70, 3))
        for name, index in SKELETONS["mhr70"].items():
            keypoints[index] = seq.joints(i)[JOINT_NAMES.index(name)] - offset
        person = {"pred_vertices": vertices - offset, "pred_keypoints_3d": keypoints, "pred_cam_t": offset}
        np.savez(saved / f"{i:06d}.npz", **person, focal_length=np.float32(200), mask=None)
    result = convert("sam3d-body")
    assert_close(result, 0.07, 15)
    assert result.figures["mpjpe_mm"].value < 0.01
    assert "Pose on the 13 joints shared" in cli("eval", ball.root, "--predictions", tmp_path / "out").output
    np.savez(saved / "000001.npz")
    assert convert("sam3d-body").missed_share == pytest.approx(2 / 3)


def test_wham(seq, saved, convert, tmp_path):
    joblib = pytest.importorskip("joblib")
    vertices = meshes(seq)
    person = {"verts": vertices, "frame_ids": np.arange(FRAMES)}
    joblib.dump(
        {0: person, 1: {"verts": vertices[:2] + 1, "frame_ids": np.arange(2)}}, saved / "wham_output.pkl"
    )
    np.save(tmp_path / "regressor.npy", np.eye(24, vertices.shape[1]))
    assert "--allow-pickle" in convert("wham", code=1)
    result = convert("wham", "--allow-pickle", "--regressor", tmp_path / "regressor.npy")
    assert_close(result, 0.07, 15)
    assert result.figures["mpjpe_mm"].value < 0.01


def test_frames_as_a_video(ball, cli, tmp_path):
    from dynact4d.base.video import VideoReader

    cli("frames", ball.root, "--stride", 2, "--out", tmp_path, "--video")
    second = VideoReader(tmp_path / "take/cam.mp4").read(1).astype(int)
    assert np.argmin([np.abs(second - ball["take/cam"].rgb(i)).mean() for i in range(FRAMES)]) == 2
    assert "other frames" in cli("frames", ball.root, "--out", tmp_path, "--video", code=1).output
