import cv2
import imageio.v3 as iio
import numpy as np
import pytest
import trimesh
import yaml
from scenes import QUAD_FACES, quad

import dynact4d
from dynact4d.dataset.importers.films import Film
from dynact4d.viewer.movie import write_movie

FRAMES, STEP = 11, np.array([0.02, -0.01, 0])
VERTICES = quad(-0.5, -0.4, 0.3, 0.4, 2) + np.arange(FRAMES)[:, None, None] * STEP
PICTURES = [np.full((48, 64, 3), (20 * i, 90, 200), np.uint8) for i in range(FRAMES + 2)]


@pytest.fixture
def run(cli, tmp_path):
    """Import a take of a sliding square, with changes to its keys and its camera's."""
    np.savez(tmp_path / "scan.npz", vertices=VERTICES, faces=QUAD_FACES)
    write_movie(tmp_path / "vidéo 1.mp4", PICTURES[:FRAMES], 25)

    def run(take=None, camera=None, code=0, rgb="mp4"):
        view = {
            "id": "front",
            "video": "vidéo 1.mp4",
            "intrinsics": [60, 64, 32, 24],
            "camera_from_world": np.eye(4).tolist(),
        }
        listing = {
            "name": "lab",
            "takes": [
                {"id": "slide", "surface": "scan.npz", "cameras": [view | (camera or {})], **(take or {})}
            ],
        }
        (tmp_path / "lab.yaml").write_text(
            yaml.safe_dump(listing, allow_unicode=True), "utf-8-sig", newline="\r\n"
        )
        result = cli(
            "import",
            "listing",
            tmp_path / "lab.yaml",
            "--out",
            tmp_path / "out",
            "--workers",
            1,
            "--rgb",
            rgb,
            code=code,
        )
        return result.output if code else dynact4d.load(tmp_path / "out")["slide/front"]

    return run


def assert_slides(seq, first_picture=0):
    assert len(seq) == FRAMES
    for i in 0, 2, FRAMES - 2:
        mask = seq.mask(i)
        assert mask.sum() == pytest.approx(24 * 25.6, rel=0.05)
        np.testing.assert_allclose(seq.flow(i)[mask] - STEP, 0, atol=1e-5)
        np.testing.assert_allclose(seq.depth(i)[mask], 2, atol=1e-5)
        assert np.abs(seq.rgb(i).astype(int) - PICTURES[first_picture + i]).max() <= 5


def test_video_and_npz(run):
    seq = run({"attributes": {"action": "slide"}})
    assert_slides(seq)
    assert (seq.fps, seq.has_joints, seq.attributes["action"]) == (25, False, "slide")


def test_images_and_textured_obj_files_as_people_save_them(tmp_path, run):
    for name in "meshes", "images":
        (tmp_path / name).mkdir()
    (tmp_path / "meshes/._frame1.obj").write_bytes(b"\0")
    for i, vertices in enumerate(VERTICES):
        lines = [f"v\t{x} {y} {z}" for x, y, z in vertices] + [f"vt {u / 6} 0" for u in range(6)]
        lines += ["# café", "usemtl a", "f 1/1 2/2 3/3", "usemtl b", "f 1/4 3/5 4/6"]
        (tmp_path / f"meshes/frame{i}.obj").write_text("\n".join(lines), "utf-8-sig", newline="\r\n")
        iio.imwrite(tmp_path / f"images/{i}.png", PICTURES[i])
    assert "needs `fps`" in run({"surface": "meshes"}, {"video": "images"}, code=1)
    seq = run({"surface": "meshes", "fps": 30}, {"video": "images"})
    assert_slides(seq)
    np.testing.assert_allclose(seq.vertices(10), VERTICES[10], atol=1e-6)


def test_ply_files_in_millimetres_with_y_up_and_a_moving_camera(tmp_path, run):
    (tmp_path / "meshes").mkdir()
    for i in range(FRAMES):
        trimesh.Trimesh(1000 * VERTICES[i], QUAD_FACES, process=False).export(
            tmp_path / f"meshes/{i:03d}.ply"
        )
    poses = np.tile(np.eye(4), (FRAMES, 1, 1))
    poses[:, 0, 3] = -5 * np.arange(FRAMES)
    np.save(tmp_path / "poses.npy", poses)
    np.save(tmp_path / "joints.npy", 1000 * VERTICES.repeat(6, axis=1))
    take, camera = (
        {"surface": "meshes", "joints": "joints.npy", "up": "y"},
        {"camera_from_world": "poses.npy"},
    )
    assert "check its units" in run(take, camera, code=1)
    seq = run(take | {"units": "mm"}, camera)
    assert_slides(seq)
    x, y, z = VERTICES[4].T
    np.testing.assert_allclose(seq.vertices(4), np.column_stack([x, -z, y]), atol=1e-6)
    np.testing.assert_allclose(seq.joints(4)[::6], VERTICES[4] - (0.02, 0, 0), atol=1e-6)


def test_a_longer_video_needs_its_first_frame(tmp_path, run):
    write_movie(tmp_path / "vidéo 1.mp4", PICTURES, 25)
    assert "has 13 frames for 11 meshes" in run(code=1)
    assert "has 13 frames" in run(camera={"first_frame": 3}, code=1)
    assert_slides(run(camera={"first_frame": 2}), first_picture=2)


def test_distortion_is_undone_as_opencv_does_it(tmp_path, run):
    rows, columns = np.indices((48, 64))
    picture = np.dstack([128 + 100 * np.sin(columns / 4) * np.cos(rows / 5)] * 3).astype(np.uint8)
    (tmp_path / "images").mkdir()
    for i in range(FRAMES):
        iio.imwrite(tmp_path / f"images/{i}.png", picture)
    coefficients = [-0.4, 0.1, 0.02, -0.03, 0.01]
    expected = cv2.undistort(
        picture, np.array([[60, 0, 31.5], [0, 64, 23.5], [0, 0, 1]]), np.array(coefficients)
    )
    seq = run({"fps": 30}, {"video": "images", "distortion": coefficients}, rgb="png")
    assert (
        np.abs(seq.rgb(0) - expected.astype(int)).mean()
        < 1
        < 5
        < np.abs(picture - expected.astype(int)).mean()
    )


@pytest.mark.parametrize(
    ("take", "camera", "message"),
    [
        ({"id": "../up"}, {}, "cannot be an id"),
        ({"surfase": "x"}, {}, "did you mean 'surface'"),
        ({}, {"video": "gone.mp4"}, "gone.mp4: no such file"),
        ({}, {"video": "scan.npz"}, "scan.npz: cannot read this video"),
        ({}, {"distortion": [1, 2]}, "found 2"),
        ({"joints": "lab.yaml"}, {}, "(11, 24, 3)"),
        ({}, {"camera_from_world": np.diag([1, -1, -1, 1]).tolist()}, "never in view of front"),
    ],
)
def test_bad_listings_name_the_cause(run, take, camera, message):
    assert message in run(take, camera, code=1)


def test_meshes_that_are_not_tracked_are_refused(tmp_path, run):
    (tmp_path / "meshes").mkdir()
    for i in range(FRAMES):
        faces = QUAD_FACES if i != 7 else [[0, 1, 3], [1, 2, 3]]
        trimesh.Trimesh(VERTICES[i], faces, process=False).export(tmp_path / f"meshes/{i}.ply")
    assert "7.ply: its vertex count or faces differ" in run({"surface": "meshes"}, code=1)
    assert not dynact4d.load(tmp_path / "out")


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_phone_video_is_turned_as_opencv_turns_it(tmp_path, degrees):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :32] = 255
    write_movie(tmp_path / "phone.mp4", [picture] * 2, 30)
    content = bytearray((tmp_path / "phone.mp4").read_bytes())
    cos, sin = round(np.cos(np.radians(degrees))), round(np.sin(np.radians(degrees)))
    matrix = content.rindex(b"tkhd") + 44
    content[matrix : matrix + 20] = (np.array([cos, sin, 0, -sin, cos]) << 16).astype(">i4").tobytes()
    (tmp_path / "phone.mp4").write_bytes(content)
    film = Film.open(tmp_path / "phone.mp4")
    upright = np.rot90(picture, -degrees // 90)  # The track's matrix turns clockwise.
    assert (film.count, film.height, film.width) == (2, *upright.shape[:2])
    assert np.abs(next(film.frames(1, 1)) - upright.astype(int)).mean() < 2
    assert np.abs(cv2.VideoCapture(str(tmp_path / "phone.mp4")).read()[1] - upright.astype(int)).mean() < 2
