import json

import av
import numpy as np
import pytest
from scenes import one_sequence, quad

import dynact4d
from dynact4d import InputError
from dynact4d.viewer.colours import Scale, colour_depth, colour_flow
from dynact4d.viewer.legends import BACKGROUND
from dynact4d.viewer.library import open_library
from dynact4d.viewer.pictures import crop_around, panel


def test_flow_colours_tell_all_directions_apart():
    grid = np.stack(np.meshgrid(*[np.linspace(-0.55, 0.55, 9)] * 3), axis=-1).reshape(-1, 3)
    assert len(np.unique(colour_flow(grid, 1), axis=0)) == len(grid)
    still, towards, away = colour_flow(np.array([[0, 0, 0], [0, 0, -1], [0, 0, 1.0]]), 1).tolist()
    assert (still, towards, away) == ([150] * 3, [255] * 3, [45] * 3)
    np.testing.assert_array_equal(
        colour_flow(np.array([30.0, 40, 0]), 1), colour_flow(np.array([3.0, 4, 0]), 5)
    )


def test_the_crop_holds_the_whole_subject_and_little_else():
    mask = np.zeros((1080, 1920), bool)
    assert crop_around(mask) == (0, 0, 1920, 1080)
    mask[5:405, 1800:1900] = True
    crop = crop_around(mask)
    assert mask[crop.slices].sum() == mask.sum()
    assert crop.shape == mask[crop.slices].shape == (450, 338)


def test_the_panel_shows_rgb_depth_and_flow(toy_dataset):
    seq = dynact4d.load(toy_dataset)["slide/fixed"]
    picture = panel(seq, 3, height=200)
    assert picture.shape[0] % 2 == picture.shape[1] % 2 == 0
    _, depth, flow = (tile[100, tile.shape[1] // 2] for tile in np.split(picture, 3, axis=1))
    mask = seq.mask(3)
    scale = Scale.fit(seq.depth(3)[mask], seq.flow(3)[mask])
    assert scale.flow_limit == pytest.approx(0.03)
    np.testing.assert_allclose(flow, colour_flow(seq.flow(3)[mask][0], scale.flow_limit), atol=1)
    shades = colour_depth(seq.depth(3)[mask], scale.depth_range(seq.depth(3)[mask]))
    assert np.abs(shades - depth.astype(int)).sum(axis=1).min() < 10
    assert (picture[200:] != BACKGROUND).any()
    assert panel(seq, 19).shape[1] < panel(seq, 18).shape[1]  # The last frame has no flow.


def test_an_empty_frame_still_makes_a_picture(tmp_path):
    seq = one_sequence(tmp_path, [quad(0, 0, 1, 1, -2)] * 2)
    assert panel(seq, 0).dtype == np.uint8


def test_view_video(cli, toy_dataset, tmp_path):
    cli("view", toy_dataset, "--only", "spin/moving", "--stride", 12, "--video", tmp_path / "é 1.mp4")
    with av.open(str(tmp_path / "é 1.mp4")) as container:
        frames = list(container.decode(video=0))
        assert (len(frames), container.streams.video[0].average_rate, frames[0].format.name) == (
            8,
            60,
            "yuv420p",
        )
    np.testing.assert_allclose(frames[0].to_ndarray(format="rgb24")[-1, -1], BACKGROUND, atol=4)
    assert ".mp4" in cli("view", toy_dataset, "--video", toy_dataset / "dataset.json", code=2).output


def test_view_video_replaces_only_its_own_files(cli, tmp_path):
    seq = one_sequence(tmp_path / "data", [quad(0, 0, 1, 1, 2)] * 2)
    for _ in range(2):
        cli("view", tmp_path / "data", "--video", tmp_path / "view.mp4")
    footage = seq.video.read_bytes()
    assert "choose another name" in cli("view", tmp_path / "data", "--video", seq.video, code=1).output
    assert seq.video.read_bytes() == footage


@pytest.mark.parametrize("flow_frame", ["camera", "first_camera", "camera_to_camera"])
def test_a_prediction_is_compared_in_its_own_frame(toy_dataset, tmp_path, flow_frame):
    seq, wrong = dynact4d.load(toy_dataset)["spin/moving"], np.array([0.003, 0, 0.004])
    axes = {"camera": 8, "first_camera": 0, "camera_to_camera": 12}[flow_frame]
    turn = seq.camera(axes).camera_from_world[:3, :3].T
    flow = seq.flow(8, 4, frame=flow_frame) if axes == 12 else seq.flow(8, 4, frame="world") @ turn
    (tmp_path / seq.name).mkdir(parents=True)
    np.savez(tmp_path / seq.name / "000008.npz", flow=flow + wrong @ turn)
    np.savez(tmp_path / seq.name / "000000.npz", missed=True)
    (tmp_path / "submission.json").write_text(
        json.dumps({"method": "m", "flow_frame": flow_frame, "stride": 4})
    )
    library = open_library(toy_dataset, predictions=tmp_path)
    assert list(library) == [seq.name]
    footage = library[seq.name]()
    assert footage.frames == range(0, 16, 4)
    shot = footage.shot(8)
    np.testing.assert_allclose(shot.guess.error[shot.mask], 0.005, atol=1e-6)
    in_world = (shot.guess.flow - shot.flow)[shot.mask] @ shot.camera.camera_from_world[:3, :3]
    np.testing.assert_allclose(in_world - wrong, 0, atol=1e-6)
    assert not footage.shot(0).guess.flow.any()
    with pytest.raises(InputError, match=r"000004\.npz is missing"):
        footage.shot(4)


@pytest.mark.parametrize(("flow_frame", "moved"), [("camera", 0.01), ("camera_to_camera", 0.11)])
def test_the_output_of_hflow_infer(cli, tmp_path, flow_frame, moved):
    from dynact4d.dataset.importers.films import Film
    from hflow.infer.records import Estimate
    from hflow.infer.results import write_results

    estimates = []
    for i in range(3):
        pose = np.eye(4)
        pose[0, 3] = -0.1 * i
        estimate = Estimate(
            box=np.array([40.0, 20, 80, 100]),
            rgb=np.full((16, 16, 3), 200, np.uint8),
            flow=np.tile(np.float32([0.01, 0, 0]), (16, 16, 1)) if i < 2 else None,
            depth=np.full((16, 16), 3, np.float32),
            mask=np.pad(np.ones((8, 8)), 4),
            joints=np.ones((24, 3)),
            intrinsics=np.array([[100.0, 0, 60], [0, 100, 60], [0, 0, 1]]),
            camera_from_world=pose,
        )
        estimates.append(estimate)
    film = Film((tmp_path / "a.mp4",), 3, 120, 160, 30.0)
    write_results(tmp_path / "dance", film.files[0], film, estimates, flow_frame, overwrite=False)
    shot = open_library(tmp_path / "dance")["dance"]().shot(0)
    assert shot.mask.sum() == shot.mask[40:80, 50:70].sum() == 800
    np.testing.assert_allclose(shot.flow[shot.mask] - (moved, 0, 0), 0, atol=1e-6)
    np.testing.assert_allclose(shot.points(np.array([40]), np.array([50])), [[-0.285, 3, 0.585]], atol=1e-6)
    cli("view", tmp_path / "dance", "--video", tmp_path / "dance.mp4")
    (tmp_path / "dance/frames/000001.npz").write_bytes(b"PK")
    assert (
        "000001.npz: missing or damaged"
        in cli("view", tmp_path / "dance", "--video", tmp_path / "x.mp4", code=1).output
    )
