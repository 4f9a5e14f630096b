import json
import weakref

import av
import numpy as np
import pytest
from hflow_fixtures import hflow, numbered_frames, write_video
from scipy.spatial.transform import Rotation

import dynact4d
from dynact4d import InputError
from hflow.checkpoint import BUNDLED
from hflow.estimator import HFlow
from hflow.infer.finder import main_blob
from hflow.infer.records import Shot, checked
from hflow.infer.windows import slide


@pytest.fixture(scope="module")
def model():
    return HFlow(device="cpu")


def true_pose(frame):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_rotvec([0.02 * frame, 0.001 * frame**2, 0]).as_matrix()
    pose[:3, 3] = 0.1 * frame, 0, -0.03 * frame
    return pose


@pytest.mark.parametrize("length", [0, 1, 3, 4, 16, 17, 28, 29, 45])
def test_windows_average_overlaps_and_chain_cameras(length):
    starts = []

    def run(window, _):
        starts.append(window[0])
        poses = [true_pose(frame) @ np.linalg.inv(true_pose(window[0])) for frame in window]
        return [{"depth": window[0], "flow": window[0], "camera_from_world": pose} for pose in poses]

    results = list(slide(range(length), run))
    assert [frame for frame, _ in results] == list(range(length))
    assert starts == list(range(0, max(length - 4, min(length, 1)), 12))
    for frame, fields in results:
        assert fields["depth"] == np.mean([start for start in starts if start <= frame < start + 16])
        with_next = [start for start in starts if start <= frame < min(start + 16, length) - 1]
        assert fields.get("flow") == (np.mean(with_next) if with_next else None)
        np.testing.assert_allclose(fields["camera_from_world"], true_pose(frame), atol=1e-9)


def test_the_finder_keeps_to_the_person_it_follows():
    mask, view = np.zeros((64, 64), np.float32), np.array([0.0, 0, 640, 640])
    mask[10:50, 5:15] = mask[20:40, 45:52] = 0.9
    assert main_blob(mask, view, None).tolist() == [50, 100, 150, 500]
    assert main_blob(mask, view, np.array([440.0, 200, 510, 400])).tolist() == [450, 200, 520, 400]
    assert main_blob(0 * mask, view, None) is None


def test_frames_stream_through(model):
    alive, most = [], 0

    def frames():
        nonlocal most
        for _ in range(30):
            most = max(most, sum(reference() is not None for reference in alive))
            alive.append(weakref.ref(frame := np.zeros((40, 60, 3), np.uint8)))
            yield Shot(frame, box=[5, 5, 30, 35])

    estimates = model.frames(frames())
    assert not next(estimates).flow.any() and len(alive) <= 20
    assert sum(1 for _ in estimates) == 29 and most <= 8


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"rgb": np.zeros((8, 8, 3))}, "uint8"),
        ({"intrinsics": [0.2, 0.2, 0.5, 0.5]}, "in pixels"),
        ({"box": [9, 9, 20, 20]}, "8x8 image"),
        ({"points": [[1, 1, 1]] * 6}, "shape"),
    ],
)
def test_bad_shots(known, message):
    with pytest.raises(InputError, match=message):
        checked(Shot(**{"rgb": np.zeros((8, 8, 3), np.uint8), **known}))


def test_infer_writes_an_upright_result_and_keeps_it(tmp_path):
    video, out = write_video(tmp_path / "my clip é.mp4", numbered_frames(3), rotation=90), tmp_path / "out"
    hflow("infer", video, "--out", out)
    record = json.loads((out / "inference.json").read_text())
    assert (record["width"], record["height"], record["frames"]) == (32, 48, 3)
    first, last = (dict(np.load(out / f"frames/00000{i}.npz")) for i in (0, 2))
    assert first.keys() - last.keys() == {"flow"} and first["intrinsics"][:2, 2].tolist() == [16, 24]
    with av.open(str(out / "preview.mp4")) as preview:
        assert preview.streams.video[0].frames == 3
    assert "--overwrite" in hflow("infer", video, "--out", out, code=1)
    assert "box must be" in hflow("infer", video, "--out", out, "--overwrite", "--box", 5, 5, 1, 1, code=1)
    assert (out / "inference.json").exists()


def test_the_bundled_model_sees_a_person_walk(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    take = {
        "id": "walk",
        "character": "c01",
        "garment": "tshirt_jeans",
        "action": "walk",
        "environment": "studio",
    }
    manifest = {
        "name": "walk",
        "resolution": [480, 270],
        "fps": 30,
        "takes": [take | {"seconds": 0.2, "cameras": {"ring": 2}}],
    }
    (tmp_path / "walk.yaml").write_text(json.dumps(manifest))
    cli("render", "--manifest", tmp_path / "walk.yaml", "--out", tmp_path / "data", "--workers", 1)
    cli("eval", tmp_path / "data", "--method", "hflow", "--workers", 1, "--json", tmp_path / "result.json")
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["flow"]["nepe"] < 0.7 and BUNDLED.stat().st_size < 25e6
    sequence = dynact4d.load(tmp_path / "data")["walk/cam0"]
    (estimate,) = HFlow().frames([Shot(sequence.rgb(0), sequence.camera(0).K)])
    assert (
        np.linalg.norm(estimate.joints - sequence.joints(0), axis=1).mean() < 0.1 * sequence.joints(0)[0, 2]
    )
