import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynact4d
from dynact4d.base.video import VideoReader, VideoWriter
from dynact4d.dataset.surface import SurfaceReader, write_chunk


@given(st.integers(0, 2**32 - 1), st.integers(1, 16), st.sampled_from([3, 2**12, 2**31]))
def test_a_surface_chunk_is_lossless_even_where_differences_overflow(tmp_path_factory, seed, frames, reach):
    grid = np.random.default_rng(seed).integers(-reach, reach, (frames, 37, 3)).astype(np.int32)
    folder = tmp_path_factory.mktemp("chunk")
    write_chunk(folder, 16, list(grid))
    reader = SurfaceReader(folder, 37, 17, 16)
    np.testing.assert_array_equal([reader.vertices(16 + i) for i in range(frames)], grid / 2**17)


@pytest.mark.parametrize("fps", [60, 29.97, 1000])
def test_video_is_tagged_keeps_colour_and_seeks_to_the_exact_frame(tmp_path, fps):
    colours = np.random.default_rng(0).integers(0, 256, (130, 3), np.uint8)
    with VideoWriter(tmp_path / "v.mp4", 35, 21, fps) as writer:
        for colour in colours:
            writer.add(np.tile(colour, (21, 35, 1)))
    reader = VideoReader(tmp_path / "v.mp4")
    for i in [129, 0, 61, 59, 60, 60, 120, 119, 5, 6, 100]:
        assert np.abs(reader.read(i).astype(int) - colours[i]).mean() < 2.5
    with av.open(str(tmp_path / "v.mp4")) as container:
        frame = next(container.decode(video=0))
    assert (frame.format.name, frame.colorspace, frame.color_range) == ("yuv444p", 1, 1)
    assert np.abs(frame.to_ndarray(format="rgb24").astype(int) - colours[0]).mean() < 2.5


def test_a_sequence_pickles_and_reads_the_same(toy_dataset):
    seq = dynact4d.load(toy_dataset)["spin/moving"]
    np.testing.assert_array_equal(seq.rgb(9), pickle.loads(pickle.dumps(seq)).rgb(9))


def test_the_dataset_is_a_mapping_that_names_the_nearest_sequence(toy_dataset):
    dataset = dynact4d.load(toy_dataset)
    assert list(dataset) == ["slide/fixed", "slide/moving", "spin/fixed", "spin/moving"]
    assert dataset.select("spin") == ["spin/fixed", "spin/moving"] and dataset.get("nope") is None
    with pytest.raises(KeyError, match="did you mean 'spin/fixed'"):
        dataset["spin/fxied"]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "reads format 1, found 2"), ({"sequences": ["../x"]}, "cannot be an id")],
)
def test_a_newer_format_or_a_name_that_leaves_the_folder_is_refused(toy_dataset, tmp_path, change, message):
    (tmp_path / "dataset.json").write_text(
        json.dumps(json.loads((toy_dataset / "dataset.json").read_text()) | change)
    )
    with pytest.raises(dynact4d.InputError, match=message):
        list(dynact4d.load(tmp_path))


@pytest.mark.parametrize(
    "name", ["surface/000000.zst", "geometry.npz", "cameras.npz", "sequences/fixed/rgb.mp4"]
)
def test_a_truncated_file_is_an_error_that_names_it(toy_dataset, tmp_path, name):
    path = Path(shutil.copytree(toy_dataset, tmp_path / "copy")) / "takes/slide" / name
    path.write_bytes(path.read_bytes()[:100])
    seq = dynact4d.load(tmp_path / "copy")["slide/fixed"]
    with pytest.raises(dynact4d.InputError, match=path.name):
        seq.flow(0), seq.rgb(0)


def test_a_dataset_stored_in_format_1_opens_whole(cli):
    root = Path(__file__).parent / "format-1"
    cli("verify", root, "--workers", 1)
    seq = dynact4d.load(root)["slide/moving"]
    np.testing.assert_allclose(
        seq.flow(0, 2, frame="world")[seq.mask(0)].mean(0), (0.04, 0.02, 0.01), atol=2e-6
    )
    assert (
        seq.rgb(2).shape == (16, 24, 3)
        and seq.joints(2).shape == (24, 3)
        and np.isfinite(seq.depth(2)[-1]).all()
    )


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from dynact4d.cli.main import main; main(['--help'], standalone_mode=False)", "torch numba numpy"),
        ("from dynact4d.cli.main import main; main(['eval', ROOT, '--method', 'zero', '--workers', '1'], "
         "standalone_mode=False); import dynact4d; dynact4d.load(ROOT)['spin/fixed'].rgb(0)", "torch"),
    ],
)  # fmt: skip
def test_heavy_libraries_stay_unimported(toy_dataset, code, absent):
    check = f"import sys; ROOT = sys.argv[1]; {code}; assert not set({absent.split()}) & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check, toy_dataset], check=True, capture_output=True)
