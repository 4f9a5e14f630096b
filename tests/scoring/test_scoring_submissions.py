import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scoring_helpers import score, truth, write_submission

from dynact4d.base.errors import InputError
from dynact4d.submission import npz
from dynact4d.submission.prediction import Prediction, sample
from dynact4d.submission.reader import Submission
from dynact4d.submission.writer import SubmissionWriter

EXAMPLES = Path(__file__).parents[2] / "eval"
HEADER = json.dumps({"method": "test", "flow_frame": "camera"})


def saved(save=np.savez, **arrays):
    file = io.BytesIO()
    save(file, **arrays)
    return file.getvalue()


def zipped(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.fixture(scope="module")
def true_submission(toy_dataset, tmp_path_factory):
    return write_submission(toy_dataset, tmp_path_factory.mktemp("true") / "my méthode", truth)


def test_validation_lists_every_problem_at_once(toy_dataset, cli, tmp_path):
    def arrays(seq, frame):
        good = truth(seq, frame)
        if seq.name != "spin/fixed":
            return None if seq.name == "slide/moving" and frame in (3, 4, 5, 9) else good
        return {
            0: good | {"flow": good["flow"].transpose(2, 0, 1)},
            1: good | {"flow": good["flow"] * np.nan},
            2: good | {"depth": good["depth"] * 0},
            3: good | {"joints": good["joints"][:17]},
            4: good | {"box": np.float32([5, 5, 2, 9])},
            5: good | {"flow": np.array([{}], object)},
            6: {"flow": good["flow"], "joints": good["joints"]},
            7: {"scene_flow": good["flow"]},
            8: {"mask": seq.mask(frame)},
            9: good | {"depth": good["depth"][None]},
            10: good | {"flow": good["flow"].astype(np.int16)},
            11: good | {"joints": good["joints"] * np.inf},
        }.get(frame, good)

    write_submission(toy_dataset, tmp_path / "sub", arrays)
    (tmp_path / "sub/spin/fixed/000012.npz").write_bytes(saved(flow=np.zeros((4, 4, 3)))[:-30])
    (tmp_path / "sub/spin/moving/000013.npz").write_bytes(b"")
    message = cli("submit", toy_dataset, tmp_path / "sub", "--workers", 1, code=1).output
    lines = {line.split()[1]: line for line in message.splitlines() if line.startswith("- ")}
    expected = "channels-first|NaN|zero or less|(17, 3)|x0 < x1|pickled|no depth|'flow'?|none of"
    for frame, words in enumerate([*expected.split("|"), "Squeeze", "int16", "joints", "damaged"]):
        assert words in lines[f"spin/fixed/{frame:06d}.npz"]
    assert "is missing (4 frames in all)" in lines["slide/moving/000003.npz"]
    assert "slide/moving: frames 3-5, 9" in message
    assert "spin/moving: frame 13" in message
    assert not (tmp_path / "sub.zip").exists()


@pytest.mark.parametrize(
    ("key", "change", "words"),
    [
        ("flow", lambda a: a * 1000, "units: flow values are 1000 times"),
        ("depth", lambda a: a * 1000, "millimetres"),
        ("depth", lambda a: a * 100, "centimetres"),
        ("joints", lambda a: a * 1000, "units: joints"),
        ("flow", lambda a: a * 60, "metres per second"),
        ("flow", lambda a: -a, "forward in time"),
        ("flow", lambda a: a[..., [1, 0, 2]], "axes: (y, x, z)"),
        ("joints", lambda a: a * np.float32([1, -1, -1]), "axes: (x, -y, -z)"),
        ("joints", lambda a: a - a[0], "add the translation"),
    ],
)
def test_wrong_units_and_axes_are_flagged(toy_dataset, tmp_path, key, change, words):
    write_submission(toy_dataset, tmp_path, lambda seq, i: {key: change(truth(seq, i)[key])}, stride=1)
    (warning,) = score(toy_dataset, predictions=tmp_path, only="*/fixed").warnings
    assert words in warning


def test_values_off_the_subject_do_not_matter(toy_dataset, tmp_path):
    def arrays(seq, frame):
        off = ~seq.mask(frame)
        return {
            "flow": np.where(off[..., None], np.nan, seq.flow(frame)),
            "depth": np.where(off, 0, seq.depth(frame)),
        }

    result = score(
        toy_dataset, predictions=write_submission(toy_dataset, tmp_path, arrays, save=np.savez_compressed)
    )
    assert (result.figures["epe_mm"].value, result.figures["mae_mm"].value, result.warnings) == (0, 0, [])


def test_zips_as_people_make_them_score_as_the_folder_does(toy_dataset, true_submission, cli, tmp_path):
    expected = score(toy_dataset, predictions=true_submission).summary()
    files = {
        path.relative_to(true_submission).as_posix(): path.read_bytes()
        for path in true_submission.rglob("*.*")
    }
    windows = {name.replace("/", "\\"): content for name, content in files.items()}
    windows["submission.json"] = (
        json.dumps({**json.loads(HEADER), "paper": "x"}).encode("utf-8-sig") + b"\r\n"
    )
    mac = {f"my méthode/{name}": content for name, content in files.items()} | {
        "__MACOSX/._submission.json": "x"
    }
    cli("submit", toy_dataset, true_submission, "--workers", 1)
    archives = zipped(tmp_path / "w.zip", windows), zipped(tmp_path / "m.zip", mac, zipfile.ZIP_STORED)
    for archive in (*archives, true_submission.with_suffix(".zip")):
        assert score(toy_dataset, predictions=archive).summary() == expected


@pytest.mark.parametrize("flag", [("--stride", 2), ("--protocol", "lite")])
def test_a_flag_must_not_contradict_the_header(toy_dataset, true_submission, cli, flag):
    assert "contradicts" in cli("eval", toy_dataset, "--predictions", true_submission, *flag, code=1).output


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ({"flow_frame": "world"}, "flow_frame"),
        ({"strid": 4}, "did you mean 'stride'"),
        ({"stride": 0}, "stride"),
        ({"format": 2}, "newer"),
        ({"method": "a\x1b[2Jb"}, "control character"),
        ({"shared_joints": ["left_hipp"]}, "left_hip"),
        ({"notes": "x" * 2**20}, "limit"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "mapping"),
    ],
    ids=range(9),
)
def test_a_bad_header_is_refused_by_name(tmp_path, header, words):
    text = header if isinstance(header, str) else json.dumps(json.loads(HEADER) | header)
    (tmp_path / "submission.json").write_text(text)
    with pytest.raises(InputError, match=rf"submission\.json.*{words}"):
        _ = Submission(tmp_path).header


@pytest.mark.parametrize("name", ["../up.npz", "/top.npz", "a/../../up.npz", "C:/top.npz", "..\\up.npz"])
def test_a_path_that_leaves_the_archive_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="leaves the archive"):
        Submission(zipped(tmp_path / "s.zip", {"submission.json": HEADER, name: ""}))


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_a_link_that_leaves_the_folder_is_refused(true_submission, tmp_path):
    (tmp_path / "slide").symlink_to(true_submission / "slide")
    with pytest.raises(InputError, match="leaves the submission"):
        Submission(tmp_path).read("slide/fixed", 0)


def test_sizes_are_checked_before_anything_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(npz, "MAX_FRAME_BYTES", 1 << 20)
    large = np.zeros((1024, 1024), np.float32)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    claims = zipped(io.BytesIO(), {"depth.npy": header.getvalue()}).getvalue()
    frames = saved(depth=large), saved(np.savez_compressed, depth=large), claims
    members = {f"a/b/{frame:06d}.npz": content for frame, content in enumerate(frames)}
    submission = Submission(zipped(tmp_path / "s.zip", members))
    for frame, words in enumerate(
        ["larger than the limit of 1 MiB", "more than 64 arrays or 1 MiB", "damaged"]
    ):
        with pytest.raises(InputError, match=words):
            submission.read("a/b", frame)


@given(
    st.sampled_from([np.savez, np.savez_compressed]),
    st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1))),
)
def test_a_damaged_file_is_refused_or_read_intact(save, changes):
    flow = np.arange(24, dtype=np.float32).reshape(2, 4, 3)
    content = bytearray(saved(save, flow=flow))
    for place, noise in changes:
        start = int(place * len(content))
        content[start : start + len(noise)] = noise
    try:
        arrays = npz.read_npz(memoryview(content))
    except InputError:
        return
    assert all(np.array_equal(array, flow) for array in arrays.values())


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8"])
@pytest.mark.parametrize("order", "CF")
def test_large_arrays_are_sampled_in_place(dtype, order):
    flow = np.random.default_rng(0).normal(size=(450, 400, 3)).astype(dtype, order=order)
    content = bytearray(saved(flow=flow))
    read = npz.read_npz(memoryview(content))["flow"]
    assert np.shares_memory(read, np.frombuffer(content, np.uint8))
    rows, columns = np.array([0, 899, 301]), np.array([799, 0, 3])
    assert np.array_equal(sample(read, None, rows, columns, (800, 900)), flow[rows // 2, columns // 2])
    content[len(content) // 2] ^= 1
    with pytest.raises(InputError, match="CRC"):
        npz.read_npz(memoryview(content), checksum=True)


def test_a_pixel_reads_the_cell_that_holds_its_centre_or_the_nearest():
    grid, columns = np.array([[10.0, 20, 30]]), np.arange(8)
    assert sample(grid, None, 0 * columns, columns, (8, 1)).tolist() == [10, 10, 10, 20, 20, 30, 30, 30]
    box = np.array([2.5, 0, 5.5, 1])
    assert sample(grid, box, 0 * columns, columns, (8, 1)).tolist() == [10, 10, 10, 20, 30, 30, 30, 30]


def test_the_writer_uses_float16_unless_it_would_lose_a_value(tmp_path):
    writer = SubmissionWriter(tmp_path, method="mine")
    writer.write(
        "a/b", 3, Prediction(flow=np.full((2, 2, 3), 0.01), depth=[[2.0, 1e8]], box=[1, 2, 4097, 4099])
    )
    with np.load(tmp_path / "a/b/000003.npz") as file:
        assert file["flow"].dtype == np.float16
        assert file["depth"].tolist() == [[2, 1e8]]
        assert file["box"].tolist() == [1, 2, 4097, 4099]
    with pytest.raises(InputError, match="channels-first"):
        writer.write("a/b", 4, Prediction(flow=np.zeros((3, 8, 8))))
    with pytest.raises(InputError, match="not a sequence's name"):
        writer.write("../b", 4, Prediction(missed=True))


def test_the_writer_replaces_only_its_own_frames_and_only_when_told(true_submission, tmp_path):
    out = shutil.copytree(true_submission, tmp_path / "out")
    shutil.copytree(true_submission, out / "inner")
    (out / "notes.txt").write_text("keep")
    with pytest.raises(InputError, match="differs in method"):
        SubmissionWriter(out, method="other")
    assert Submission(out).has("spin/fixed", 0)
    SubmissionWriter(out, method="other", overwrite=True)
    assert not Submission(out).has("spin/fixed", 0)
    assert Submission(out / "inner").has("spin/fixed", 0)
    assert (out / "notes.txt").exists()


def test_the_numpy_example(toy_dataset, cli, tmp_path):
    listing = cli("frames", toy_dataset, "--protocol", "lite").output
    assert "spin/moving " + " ".join(map(str, range(3, 19))) in listing
    cli("frames", toy_dataset, "--protocol", "lite", "--out", tmp_path / "frames", "--workers", 1)
    assert len(list(tmp_path.glob("frames/*/*/*.png"))) == 4 * 16
    subprocess.run(
        [sys.executable, EXAMPLES / "example_submission.py", "frames", "still"], cwd=tmp_path, check=True
    )
    cli("submit", toy_dataset, tmp_path / "still", "--json", tmp_path / "r.json", "--workers", 1)
    result = json.loads((tmp_path / "r.json").read_text())
    assert result["flow"]["nepe"] == 1
    assert 100 < result["depth"]["mae_mm"] < 1000
    assert zipfile.is_zipfile(tmp_path / "still.zip")


def test_a_hidden_test_set_takes_submissions_that_the_organiser_can_score(toy_dataset, cli, tmp_path):
    hidden, out = tmp_path / "hidden", tmp_path / "out"
    cli("pack", toy_dataset, "--out", hidden, "--no-labels", "--workers", 1)
    cli("predict", hidden, "--method", "zero", "--protocol", "lite", "--out", out, "--workers", 1)
    assert "without labels" in cli("eval", hidden, "--predictions", out, code=1).output
    assert "is valid" in cli("submit", hidden, out, "--workers", 1).output
    assert score(toy_dataset, predictions=tmp_path / "out.zip").figures["nepe"].value == 1
    np.savez(out / "spin/fixed/000002.npz", flow=np.float32([[[0, 0, 0], [np.nan, 0, 0]]]))
    assert "000002.npz has non-finite" in cli("submit", hidden, out, "--workers", 1, code=1).output
