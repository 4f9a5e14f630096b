import numpy as np
import pytest
import torch
from scenes import camera_path, one_sequence, quad

import dynact4d
from dynact4d import InputError
from dynact4d.dataset.clips import ClipDataset


def test_a_clip_holds_the_readers_values(toy_dataset):
    clips = ClipDataset(toy_dataset, frames=3, stride=2, step=5)
    assert len(clips) == 4 * 4
    clip = clips[-1]
    seq = dynact4d.load(toy_dataset)[clip["sequence"]]
    assert (clip["sequence"], clip["frames"].tolist()) == ("spin/moving", [15, 17, 19])
    assert clip["flow"].shape == (2, 3, 64, 96)
    np.testing.assert_array_equal(clip["flow"][1].permute(1, 2, 0), seq.flow(17, 2))
    np.testing.assert_array_equal(clip["rgb"][1].permute(1, 2, 0), seq.rgb(17))
    np.testing.assert_array_equal(clip["mask"][2], seq.mask(19))
    np.testing.assert_array_equal(clip["depth"][2], np.where(seq.mask(19), seq.depth(19), 0))
    np.testing.assert_array_equal(clip["joints"][0], seq.joints(15))
    with pytest.raises(IndexError):
        clips[16]


def test_resized_labels_are_exact_at_the_new_pixel_centres(tmp_path):
    slope = quad(-4, -4, 4, 4, 0)
    slope[:, 2] = 3 + 0.5 * slope[:, 0]
    one_sequence(
        tmp_path, [slope, slope + np.array([0.1, 0, 0])], camera=camera_path(intrinsics=(30, 33, 15, 13))
    )
    clip = ClipDataset(tmp_path, frames=2, size=(13, 10))[0]
    assert "joints" not in clip
    assert clip["rgb"].shape == (2, 3, 10, 13)
    ray = (np.arange(13) + 0.5 - clip["K"][0, 2].item()) / clip["K"][0, 0].item()
    np.testing.assert_allclose(clip["depth"][0], np.tile(3 / (1 - 0.5 * ray), (10, 1)), atol=1e-5)
    np.testing.assert_allclose(clip["flow"][0, 0], 0.1, atol=1e-6)


@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & set(torch.multiprocessing.get_all_start_methods()))
)
def test_loader_workers_give_what_the_parent_gives(toy_dataset, start):
    clips = ClipDataset(toy_dataset, frames=4, only="slide")
    expected = list(torch.utils.data.DataLoader(clips, batch_size=2))  # Leaves the parent's videos open.
    loader = torch.utils.data.DataLoader(clips, batch_size=2, num_workers=2, multiprocessing_context=start)
    for batch, wanted in zip(loader, expected, strict=True):
        assert batch.pop("sequence") == wanted.pop("sequence")
        torch.testing.assert_close(batch, wanted, rtol=0, atol=0)


def test_bad_arguments(toy_dataset):
    assert set(ClipDataset(toy_dataset, labels=())[0]) == {
        "sequence",
        "rgb",
        "K",
        "camera_from_world",
        "frames",
    }
    with pytest.raises(InputError, match="did you mean 'flow'"):
        ClipDataset(toy_dataset, labels=["flows"])
    with pytest.raises(InputError, match="long enough"):
        ClipDataset(toy_dataset, stride=2)
