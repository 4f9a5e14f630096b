"""Each format is read back by a reader that shares no code with its writer."""

import io
import json
import shutil
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import one_sequence, quad

import dynact4d
from dynact4d.dataset.export import codecs, tracks

NAME = "spin/moving"


@pytest.fixture
def export(cli, toy_dataset, tmp_path):
    def export(kind, *options, root=toy_dataset, only=NAME, code=0):
        common = "--out", tmp_path / "out", "--only", only, "--workers", 1
        result = cli("export", root, "--format", kind, *common, *options, code=code)
        return result.output if code else tmp_path / "out" / only

    return export


@pytest.fixture
def seq(toy_dataset):
    return dynact4d.load(toy_dataset)[NAME]


def read_kitti_flow(content):
    """Through FFmpeg's PNG decoder, since OpenCV's wrote it."""
    with av.open(io.BytesIO(content)) as container:
        steps = next(container.decode(video=0)).to_ndarray(format="rgb48be").astype(float)
    return (steps[..., :2] - 2**15) / 64, steps[..., 2] == 1


def read_pfm(path):
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return image[..., ::-1] if image.ndim == 3 else image


def test_npz(export, seq):
    folder = export("npz", "--stride", -2, "--flow-frame", "camera_to_camera")
    with np.load(folder / "npz/000005.npz") as arrays:
        np.testing.assert_array_equal(arrays["flow"], seq.flow(5, -2, frame="camera_to_camera"))
        np.testing.assert_array_equal(arrays["optical_flow"], seq.optical_flow(5, -2))
        np.testing.assert_array_equal(arrays["visible"], seq.visible(5, -2))
        np.testing.assert_array_equal(arrays["depth"], seq.depth(5))
        np.testing.assert_array_equal(arrays["mask"], seq.mask(5))
        # The joints lie inside the cube, so by the file's own camera they project onto it.
        x, y, z = arrays["K"] @ arrays["joints"].T
        assert arrays["mask"][(y / z).astype(int), (x / z).astype(int)].all()
        world = np.linalg.inv(arrays["camera_from_world"]) @ np.append(arrays["joints"][0], 1)
        np.testing.assert_allclose(world[:3], seq.take.joints[5, 0], atol=1e-5)
    assert "flow" not in np.load(folder / "npz/000001.npz")
    np.testing.assert_array_equal(Image.open(folder / "rgb/000019.png"), seq.rgb(19))
    record = json.loads((folder / "export.json").read_text())
    np.testing.assert_array_equal(record["camera_from_world"][7], seq.camera(7).camera_from_world)


def test_flo(export, seq):
    folder = export("flo", "--no-rgb")
    flow, true = cv2.readOpticalFlow(str(folder / "flo/000003.flo")), seq.optical_flow(3)
    sky = np.isnan(true)
    assert 0 < sky.mean() < 1
    assert (flow[sky] > 1e9).all()
    np.testing.assert_array_equal(flow[~sky], true[~sky])
    np.testing.assert_array_equal(np.array(Image.open(folder / "mask/000003.png")) == 255, seq.mask(3))
    assert len(list(folder.glob("flo/*"))) == len(seq) - 1
    assert not (folder / "rgb").exists()


def test_kitti(export, seq):
    folder, true = export("kitti"), seq.optical_flow(3)
    for name, expected in {"flow_occ": np.isfinite(true[..., 0]), "flow_noc": seq.visible(3)}.items():
        flow, valid = read_kitti_flow((folder / "kitti" / name / "000003.png").read_bytes())
        np.testing.assert_array_equal(valid, expected)
        np.testing.assert_allclose(flow[valid], true[valid], atol=1 / 128, rtol=0)
    depth = np.array(Image.open(folder / "kitti/depth/000003.png")) / 256
    np.testing.assert_allclose(depth, np.nan_to_num(seq.depth(3)), atol=1 / 512, rtol=0)


def test_kitti_tells_a_valid_zero_from_an_unknown_and_u_from_v():
    true = np.array(
        [[[0, 0], [np.nan, np.nan], [3, -1]], [[-512, 511.984375], [0.25, 7], [1, 2]]], np.float32
    )
    flow, valid = read_kitti_flow(codecs.encode_kitti_flow(true))
    assert valid.tolist() == [[True, False, True], [True, True, True]]
    np.testing.assert_array_equal(flow[valid], true[valid])


def test_pfm(export, seq):
    folder = export("pfm", "--subject-only", "--flow-frame", "world")
    mask = seq.mask(3)
    optical = read_pfm(folder / "pfm/optical_flow/000003.pfm")
    assert not optical[..., 2].any()
    for found, true in [
        (read_pfm(folder / "pfm/scene_flow/000003.pfm"), seq.flow(3, frame="world")),
        (read_pfm(folder / "pfm/depth/000003.pfm"), seq.depth(3)),
        (optical[..., :2], seq.optical_flow(3)),
    ]:
        np.testing.assert_array_equal(found[mask], true[mask])
        assert np.isnan(found[~mask]).all()


def test_ply(export, toy_dataset):
    plyfile = pytest.importorskip("plyfile")
    seq = dynact4d.load(toy_dataset)["slide/moving"]
    cloud = plyfile.PlyData.read(export("ply", only="slide/moving") / "ply/000010.ply")["vertex"]
    points, flow, colours = (
        np.column_stack([cloud[name] for name in names])
        for names in ("xyz", ("flow_x", "flow_y", "flow_z"), ("red", "green", "blue"))
    )
    step = np.array([0.02, 0.01, 0.005])
    np.testing.assert_allclose(flow - step, 0, atol=2e-6)
    on_cube = np.abs(points - 10 * step - (0, 0, 0.8)) / (0.4, 0.4, 0.5)
    np.testing.assert_allclose(on_cube.max(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(colours, seq.rgb(10)[seq.mask(10)])


def test_tapvid3d(export, seq, monkeypatch):
    monkeypatch.setattr(tracks, "CLIP_FRAMES", 6)
    folder = export("tapvid3d", "--stride", 2) / "tapvid3d"
    assert sorted(path.name for path in folder.iterdir()) == ["000000.npz", "000010.npz"]
    clip = dict(np.load(folder / "000010.npz"))
    points, visibility, queries = clip["tracks_XYZ"], clip["visibility"], clip["queries_xyt"]
    assert points.shape == (5, len(queries), 3)
    assert len(queries) > 500
    at_query = queries[:, 2].astype(int), np.arange(len(queries))
    fx, fy, cx, cy = clip["fx_fy_cx_cy"]
    x, y, z = points[at_query].T
    np.testing.assert_allclose(np.column_stack([fx * x / z + cx, fy * y / z + cy]), queries[:, :2], atol=1e-3)
    assert visibility[at_query].all()
    assert not visibility.all()
    poses = clip["extrinsics_w2c"]
    world = np.einsum("tji,tnj->tni", poses[:, :3, :3], points - poses[:, None, :3, 3])
    ground = world[..., 0] + 1j * world[..., 1]
    np.testing.assert_allclose(ground[1:], ground[:-1] * np.exp(0.1j), atol=1e-5)  # The cube's spin.
    assert np.abs(Image.open(io.BytesIO(clip["images_jpeg_bytes"][4])) - seq.rgb(18).astype(int)).mean() < 2


@pytest.mark.parametrize(("depth", "step"), [(0.1, 2**-17), (100, 0.5), (2, 0)])
def test_extreme_values_survive(export, tmp_path, depth, step):
    vertices = quad(-depth, -depth, depth, depth, depth) + np.array([0, step])[:, None, None] * (1, 0, 0)
    one_sequence(tmp_path / "data", vertices)
    for kind in "pfm", "kitti", "npz":
        folder = export(kind, root=tmp_path / "data", only="take/cam")
    np.testing.assert_allclose(read_pfm(folder / "pfm/depth/000000.pfm"), depth, atol=1e-6)
    np.testing.assert_allclose(read_pfm(folder / "pfm/scene_flow/000000.pfm")[..., 0], step, rtol=1e-6)
    np.testing.assert_allclose(np.load(folder / "npz/000000.npz")["flow"][..., 0], step, rtol=1e-6)
    np.testing.assert_allclose(
        np.array(Image.open(folder / "kitti/depth/000000.png")) / 256, depth, atol=1 / 512
    )
    flow, valid = read_kitti_flow((folder / "kitti/flow_occ/000000.png").read_bytes())
    assert valid.all()
    np.testing.assert_allclose(flow[..., 0], 32 * step / depth, atol=1 / 128)


@pytest.mark.parametrize(
    ("depth", "step", "message"),
    [(300, 0, "depth from"), (0.002, 0, "depth from"), (1, 17, "one value is 544")],
)
def test_overflow_is_an_error(export, tmp_path, depth, step, message):
    vertices = quad(-depth, -depth, depth, depth, depth) + np.array([0, step])[:, None, None] * (1, 0, 0)
    one_sequence(tmp_path / "data", vertices)
    assert message in export("kitti", root=tmp_path / "data", only="take/cam", code=1)
    with pytest.raises(OverflowError):
        codecs.encode_flo(np.full((1, 1, 2), 2e9, np.float32))


def test_a_second_run_writes_only_what_is_missing(export):
    folder = export("npz")
    files = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("*/*")}
    lost = folder / "npz/000004.npz"
    lost.rename(lost.with_name(".partial-0123abcd-000004.npz"))
    export("npz")
    assert set(folder.glob("*/*")) == set(files)
    assert all(path.read_bytes() == content for path, (content, _) in files.items())
    assert [path for path, (_, time) in files.items() if path.stat().st_mtime_ns != time] == [lost]


def test_exports_that_mean_different_things_never_mix(export, tmp_path):
    export("flo")
    assert "another stride" in export("flo", "--stride", 2, code=1)
    (tmp_path / "out/spin/fixed").mkdir()
    (tmp_path / "out/spin/fixed/notes.txt").touch()
    assert "no export" in export("flo", only="spin/fixed", code=1)


def test_refusals_come_before_anything_is_written(export, tmp_path, monkeypatch):
    assert "did you mean 'kitti'" in export("kiti", code=1)
    assert "no flow at stride 20" in export("flo", "--stride", 20, code=1)
    needed = 19 * 96 * 64 * 8
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0.9 * needed))
    assert "is free" in export("flo", code=1)
    assert not (tmp_path / "out").exists()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1.3 * needed))
    export("flo")
