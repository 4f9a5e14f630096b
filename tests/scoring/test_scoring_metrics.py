import json

import numpy as np
import pytest
from scenes import QUAD_FACES, one_sequence, quad
from scipy import ndimage
from scipy.spatial.transform import Rotation
from scoring_helpers import plain_scores, played, score, true_flow, truth, write_submission

import dynact4d
from dynact4d.pipeline.jobs import Execution
from dynact4d.scoring.metrics import METRICS, Sample
from dynact4d.scoring.pose import pose_errors
from dynact4d.scoring.result import load_result
from dynact4d.submission.protocols import Protocol

ZERO = {"flow": np.zeros((1, 1, 3), np.float32)}


def values(figures):
    return {name: figure.value for name, figure in figures.items()}


@pytest.fixture(scope="module")
def noisy(toy_dataset, tmp_path_factory):
    """Errors on both sides of every threshold, in maps of odd sizes, every other one with a box."""
    rng = np.random.default_rng(0)

    def arrays(seq, frame):
        flow = seq.flow(frame)[::2, ::3]
        flow = flow + rng.normal(size=flow.shape) * rng.choice([0.002, 0.04], (*flow.shape[:2], 1))
        flow[::3, ::4] = 0
        return {
            "flow": flow.astype(np.float16),
            "depth": rng.uniform(2, 5, (7, 13)).astype(np.float32),
            "joints": (seq.joints(frame) * 1.1 + rng.normal(0, 0.05, (24, 3))).astype(np.float32),
            **({"box": np.array([40.3, 20.1, 61.7, 70.9], np.float32)} if frame % 2 else {}),
        }

    return write_submission(toy_dataset, tmp_path_factory.mktemp("noisy"), arrays)


@pytest.fixture(scope="module")
def noisy_result(toy_dataset, noisy):
    return score(toy_dataset, predictions=noisy)


@pytest.mark.parametrize("flow_frame", ["camera", "first_camera", "camera_to_camera"])
@pytest.mark.parametrize(("protocol", "stride"), [("lite", 1), ("full", 3)])
def test_the_truth_scores_zero_under_a_moving_camera(toy_dataset, tmp_path, flow_frame, protocol, stride):
    def arrays(seq, frame):
        first = played(seq, protocol, stride)[0]
        return {"flow": true_flow(seq, frame, stride, flow_frame, first).astype(np.float32)}

    settings = {"protocol": protocol, "stride": stride}
    write_submission(toy_dataset, tmp_path, arrays, flow_frame=flow_frame, **settings)
    result = score(toy_dataset, predictions=tmp_path, only="*/moving")
    assert result.figures["epe_mm"].value < 0.01
    assert result.includes_camera_motion == (flow_frame == "camera_to_camera")
    assert not result.warnings

    other = "first_camera" if flow_frame == "camera" else "camera"
    write_submission(toy_dataset, tmp_path, lambda *_: None, flow_frame=other, **settings)
    assert score(toy_dataset, predictions=tmp_path, only="*/moving").figures["epe_mm"].value > 0.5


def test_every_metric_matches_plain_numpy(toy_dataset, noisy, noisy_result):
    expected = plain_scores(toy_dataset, noisy)
    assert 0 < expected["acc_moving"] < expected["acc_strict"] < expected["acc_relax"] < 1
    assert values(noisy_result.figures) == pytest.approx(expected, abs=1e-6, rel=0)


def _edge(seq, frame):
    return ~ndimage.binary_erosion(seq.mask(frame), np.ones((3, 3)), border_value=1)


def _speed(seq, frame):
    speed = np.linalg.norm(seq.flow(frame), axis=-1) * seq.fps
    return (speed >= 1) & (speed < 2)


@pytest.mark.parametrize(
    ("breakdown", "group", "select"),
    [
        ("covering", "tight_cloth", lambda seq, frame: seq.coverings(frame) == 4),
        ("part", "thigh", lambda seq, frame: seq.parts(frame) == 6),
        ("visibility", "about_to_be_hidden", lambda seq, frame: ~seq.visible(frame)),
        ("region", "edge", _edge),
        ("speed", "1-2 m/s", _speed),
        ("action", "spin", lambda seq, frame: seq.attributes["action"] == "spin"),
        ("camera", "moving", lambda seq, frame: seq.name.endswith("moving")),
    ],
)
def test_breakdowns_match_plain_numpy(toy_dataset, noisy, noisy_result, breakdown, group, select):
    expected = plain_scores(toy_dataset, noisy, lambda seq, frame: seq.mask(frame) & select(seq, frame))
    groups = noisy_result.breakdowns[breakdown]
    found = {name: value for name, value in values(groups[group].figures).items() if value is not None}
    assert len(found) >= 6
    assert found == pytest.approx({name: expected[name] for name in found}, abs=1e-6, rel=0)
    assert sum(one.pixel_share for one in groups.values()) == pytest.approx(1)


def test_workers_and_shards_change_nothing(toy_dataset, noisy, noisy_result, cli, tmp_path):
    assert (
        score(toy_dataset, predictions=noisy, execution=Execution(workers=2)).summary()
        == noisy_result.summary()
    )
    shards = tmp_path / "shards"
    for index in range(5):  # More shards than sequences.
        arguments = "--shard", f"{index}/5", "--workers", 1, "--json", shards / f"{4 - index}.json"
        cli("eval", toy_dataset, "--predictions", noisy, *arguments)
    assert not load_result(shards / "4.json").complete
    cli("merge", shards, "--json", tmp_path / "merged.json")
    noisy_result.save(tmp_path / "whole.json")
    assert (tmp_path / "merged.json").read_bytes() == (tmp_path / "whole.json").read_bytes()
    assert "more than one" in cli("merge", shards, tmp_path / "whole.json", code=1).output


def test_zero_is_the_no_motion_row(toy_dataset, cli, tmp_path):
    output = cli(
        "eval", toy_dataset, "--method", "zero", "--workers", 1, "--json", tmp_path / "r.json"
    ).output
    written = json.loads((tmp_path / "r.json").read_text())
    assert written["flow"] == written["no_motion"]
    assert (written["flow"]["nepe"], written["flow"]["one_minus_cos"]) == (1, 1)
    assert written["depth"] == {"mae_mm": None, "silog": None}
    assert written["content_hash"] == dynact4d.load(toy_dataset).content_hash()
    assert written["complete"]
    assert "no motion" in output
    slide = written["breakdowns"]["action"]["slide"]["epe_mm"]
    assert slide == pytest.approx(np.linalg.norm([20, 10, 5]), abs=2e-3)


def test_a_sequence_pools_its_pixels_and_does_not_average_its_frames(tmp_path):
    small, large = quad(0, 0, 1 / 16, 1 / 16, 2), quad(0, 0, 11 / 16, 9 / 16, 2)
    seq = one_sequence(tmp_path / "data", [small, large, large])
    assert [seq.mask(i).sum() for i in (0, 1)] == [1, 99]

    def arrays(seq, frame):
        return {"flow": seq.flow(frame) + np.float32([0.1 * (frame == 0), 0, 0])}

    write_submission(tmp_path / "data", tmp_path / "sub", arrays)
    assert score(tmp_path / "data", predictions=tmp_path / "sub").figures["epe_mm"].value == pytest.approx(1)


@pytest.mark.parametrize(("factors", "silog"), [([2, 2], 0), (np.exp([0.1, -0.1]), 10)])
def test_silog_ignores_scale_and_is_times_100(tmp_path, factors, silog):
    one_sequence(tmp_path / "data", [quad(-0.5, -0.5, 0.5, 0.5, 2)] * 2)
    write_submission(tmp_path / "data", tmp_path / "sub", lambda *_: {"depth": 2 * np.float32([factors])})
    figures = score(tmp_path / "data", predictions=tmp_path / "sub").figures
    assert figures["silog"].value == pytest.approx(silog, abs=1e-5)
    assert figures["epe_mm"].value is None


def test_a_still_scene_has_no_nepe_and_no_cosine(tmp_path):
    one_sequence(tmp_path, [quad(-0.5, -0.5, 0.5, 0.5, 2)] * 3)
    summary = score(tmp_path, method="zero").summary()
    assert summary["flow"] == {
        **dict.fromkeys(["nepe", "one_minus_cos", "acc_moving"]),
        **{"epe_mm": 0, "acc_strict": 1, "acc_relax": 1},
    }
    assert summary["sequences_left_out"]["one_minus_cos"] == 1


@pytest.mark.parametrize("vertices", [[quad(0, 0, 1, 1, -2)] * 3, [quad(0, 0, 1, 1, 2)] * 2])
def test_nothing_to_measure_is_null(tmp_path, cli, vertices):
    one_sequence(tmp_path / "data", vertices, QUAD_FACES)
    files = "--json", tmp_path / "r.json", "--report", tmp_path / "r.html"
    assert (
        "nothing was scored"
        in cli("eval", tmp_path / "data", "--method", "zero", "--stride", 2, *files).output
    )
    assert set(json.loads((tmp_path / "r.json").read_text())["flow"].values()) == {None}


def test_a_dataset_without_flow_gives_depth_and_pose(tmp_path):
    joints = np.random.default_rng(0).normal((0, 0, 2), 0.3, (2, 24, 3))
    one_sequence(tmp_path / "data", [quad(0, 0, 1, 1, 2)] * 2, joints=joints, has_flow=False)
    write_submission(
        tmp_path / "data",
        tmp_path / "sub",
        lambda seq, i: {**ZERO, "depth": seq.depth(i), "joints": seq.joints(i)},
    )
    assert score(tmp_path / "data", predictions=tmp_path / "sub").tasks == ["depth", "pose"]


def test_missed_frames_score_as_no_motion_and_are_counted(toy_dataset, tmp_path):
    def half(missed):
        return lambda seq, frame: truth(seq, frame) if frame >= 4 else missed(seq, frame)

    write_submission(toy_dataset, tmp_path / "a", half(lambda *_: {"missed": True}))
    write_submission(toy_dataset, tmp_path / "b", half(lambda seq, frame: truth(seq, frame) | ZERO))
    missed, zeros = (score(toy_dataset, predictions=tmp_path / name) for name in "ab")
    assert values(missed.figures) == pytest.approx(values(zeros.figures))
    assert (missed.missed_share, zeros.missed_share) == (4 / 19, 0)


def test_scale_alignment_is_on_request_and_labelled(toy_dataset, cli, tmp_path):
    def arrays(seq, frame):
        return {key: value * (3 if seq.camera_index else 0.5) for key, value in truth(seq, frame).items()}

    write_submission(toy_dataset, tmp_path, arrays, protocol="lite")
    assert score(toy_dataset, predictions=tmp_path).figures["nepe"].value > 1
    figures = score(toy_dataset, predictions=tmp_path, align_scale=True).figures
    assert max(figures[name].value for name in ("epe_mm", "mae_mm", "mpjpe_mm")) < 0.01
    arguments = "--method", "oracle-rigid", "--align-scale", "--only", "spin/fixed"
    assert "Flow (scale-aligned)" in cli("eval", toy_dataset, *arguments).output


def test_procrustes_removes_a_similarity_but_not_a_mirror():
    true = np.random.default_rng(0).normal(size=(24, 3))
    rows = list(range(24))
    assert pose_errors(true + np.array([3, 0, 4]), true, rows) == pytest.approx([5, 0, 0])
    assert pose_errors(2 * Rotation.from_rotvec([1, 2, 0]).apply(true) + 1, true, rows)[2] < 1e-12
    assert pose_errors(true * [-1, 1, 1], true, rows)[2] > 0.5
    assert np.isfinite(pose_errors(0 * true, true, rows)).all()


@pytest.mark.parametrize(
    ("protocol", "length", "camera", "expected"),
    [
        (Protocol("full", 4), 10, 0, range(0, 9, 4)),
        (Protocol("lite", 1), 900, 0, range(55, 71)),
        (Protocol("lite", 4), 900, 7, range(786, 847, 4)),
        (Protocol("lite", 4), 61, 7, range(0, 61, 4)),
        (Protocol("lite", 4), 60, 7, range(0, 57, 4)),
    ],
)
def test_frames_played(protocol, length, camera, expected):
    assert protocol.window(length, camera, 8) == expected


def sample(column, clips):
    return Sample(
        np.repeat(np.asarray(column, float)[:, None], len(METRICS), 1), [str(clip) for clip in clips]
    )


def test_intervals_resample_clips_not_views():
    by_clip = np.random.default_rng(0).normal(20, 3, 10)
    alone = sample(by_clip, range(10)).figures()["epe_mm"]
    eight_views = sample(by_clip.repeat(8), np.arange(10).repeat(8)).figures()["epe_mm"]
    assert eight_views.interval == pytest.approx(alone.interval)
    assert sample(by_clip, [0] * 10).figures()["epe_mm"].interval is None


def test_intervals_cover_the_mean_95_times_in_100():
    draws = np.random.default_rng(1).normal(20, 3, (200, 10))
    intervals = [sample(draw, range(10)).figures()["epe_mm"].interval for draw in draws]
    assert 0.92 <= np.mean([low < 20 < high for low, high in intervals]) <= 0.98


def test_pairing_finds_a_small_steady_gain_among_varied_clips():
    rng = np.random.default_rng(2)
    hardness = rng.uniform(5, 50, 10)
    better, worse = sample(hardness, range(10)), sample(hardness + rng.normal(1, 0.2, 10), range(10))
    assert better.figures()["epe_mm"].interval[1] > worse.figures()["epe_mm"].interval[0]
    low, high = better.minus(worse)["epe_mm"].interval
    assert -1.3 < low < high < -0.7
