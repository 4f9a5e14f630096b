import cv2
import numpy as np
import pytest
import torch
from hflow_fixtures import STANDING, hflow, numbered_frames, write_video
from PIL import Image
from scipy import ndimage

import dynact4d
from dynact4d import InputError
from dynact4d.submission.prediction import Prediction
from dynact4d.submission.reader import Submission
from dynact4d.submission.writer import SubmissionWriter
from hflow.config import ModelConfig
from hflow.data import boxes
from hflow.data.augment import mirrored, random_prompts, rolled
from hflow.data.examples import make_examples
from hflow.data.footage import find_footage
from hflow.data.teachers import Teachers
from hflow.data.views import views
from hflow.model.camera import STILL, project, to_world, unproject
from hflow.skeleton import MIRRORED

CROPS = ModelConfig(heads="crop", size=64, motion_size=96)


def numbers(frames):
    return [round(frame[-1, -1, 1] / 8) for frame in frames]


def test_human36m_as_distributed(tmp_path):
    for name in ("S1/Videos/Directions 1.54138969", "S1/Videos/_ALL.54138969", "S5/Videos/Café.60457274"):
        write_video(tmp_path / f"{name}.mp4", numbered_frames(20))
    (tmp_path / "S5/Videos/Broken.mp4").write_bytes(b"not a video")
    with pytest.raises(InputError, match=r"Broken\.mp4.*--skip"):
        find_footage(tmp_path)
    first, second = find_footage(tmp_path, skip=["*/Broken"])
    assert (first.name, second.name) == ("S1+Videos/Directions 1.54138969", "S5+Videos/Café.60457274")
    assert first.seekable and first.length == 20 and numbers(first.read(range(7, 20, 4))) == [7, 11, 15, 19]


def test_a_phones_video_is_upright_and_counted_whatever_its_timing(tmp_path):
    times = [*range(8), *range(12, 48, 3)]
    (video,) = find_footage(write_video(tmp_path / "a.mp4", numbered_frames(20), times=times, rotation=-90))
    assert video.length == 20 and video.size == (32, 48)
    assert numbers(video.read(range(9, 20, 5))) == [9, 14, 19]
    assert next(video.read(range(1)))[2, -2].min() > 240


def test_frames_are_read_in_numeric_order(tmp_path):
    (tmp_path / "clip").mkdir()
    for number, frame in enumerate(numbered_frames(12)):
        Image.fromarray(frame).save(tmp_path / "clip" / f"image_{number}.png")
    (video,) = find_footage(tmp_path)
    assert video.name == "videos/clip" and numbers(video.read(range(1, 12, 5))) == [1, 6, 11]


def test_optical_flow_is_the_subjects_whatever_the_crops_do():
    scene = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (150, 200, 3), np.uint8), (0, 0), 1.5)
    crops = [np.array([40.0, 20, 140, 120]), np.array([50.0, 25, 140, 115]), np.array([35.0, 20, 145, 130])]
    frames = [(np.roll(scene, (-i, 3 * i), (0, 1)), crop) for i, crop in enumerate(crops)]
    for view in views(frames, CROPS):
        pixels = np.median(view.motion, (0, 1)) * boxes.sides(view.box)[0]
        assert pixels == pytest.approx([3, -1, 3, -1, 0, 0], abs=0.1)


def test_crops_and_maps_agree_on_where_things_are():
    image = np.zeros((60, 90, 3), np.uint8)
    image[10:30, 70:90] = 255
    box = np.array([60.0, -10, 100, 30])
    cut = boxes.crop(image, box, 8)[..., 0]
    assert boxes.around_mask(cut == 255, box).tolist() == [70, 10, 90, 30] and cut[0, 0] == boxes.PADDING[0]
    cells = boxes.cell_positions(box, 8, 8)
    assert np.array_equal(
        boxes.look_up(image[..., 0], boxes.whole(90, 60), cells, outside=0) == 255, cut == 255
    )


def test_a_mirrored_clip_is_still_one_scene():
    rng = np.random.default_rng(0)
    mask = np.zeros((1, 8, 8), np.float32)
    mask[0, 2:7, 1:3] = 1
    camera = np.array([[*rng.normal(size=9), 1.5, 1.2, 0.3, 0.6]], np.float32)
    clip = {"camera": camera, "joints": STANDING.numpy()[None] + np.float32([0.3, 0, 4]), "mask": mask}
    clip["prompts"] = random_prompts(mask[0], rng)[None]
    flipped = mirrored(clip)
    before, after = ([torch.tensor(x[name]) for name in ("joints", "camera")] for x in (clip, flipped))
    assert torch.allclose(project(*after)[0, MIRRORED, 0], 1 - project(*before)[0, :, 0], atol=1e-6)
    assert torch.allclose(
        to_world(*after)[0, MIRRORED], to_world(*before)[0] * torch.tensor([-1, 1, 1]), atol=1e-5
    )
    assert np.array_equal(flipped["prompts"][0, 5:], random_prompts(flipped["mask"][0], rng)[5:])
    assert all(np.allclose(mirrored(flipped)[name], clip[name]) for name in clip)


def test_a_rolled_clip_is_still_one_scene():
    mask = np.zeros((1, 16, 16), np.float32)
    mask[0, 7, 12] = 1
    camera = np.float32([[*STILL, 2, 2, 0.3, 0.6]])
    point = unproject(torch.tensor([[[12.5, 7.5]]]) / 16, torch.tensor([[4.0]]), torch.tensor(camera))
    clip = {"images": np.zeros((1, 32, 32, 3), np.uint8), "mask": mask, "depth": mask, "camera": camera}
    clip |= {"joints": point.numpy(), "joint_motion": np.float32([[[0.2, 0, 0]]])}
    clip["motion"] = np.tile(np.float32([0.1, 0, 0.1, 0, 1, 1]), (1, 16, 16, 1))
    clip["tracks"] = np.tile(np.float32([0.1, 0, 1, 0.3]), (1, 16, 16, 1))
    turned = rolled(clip, 0.6, 1.1)
    joint, step, camera = (torch.tensor(turned[name]) for name in ("joints", "joint_motion", "camera"))
    seen = 16 * project(joint, camera)[0, 0].numpy() - 0.5
    assert ndimage.center_of_mass(turned["mask"][0])[::-1] == pytest.approx(seen, abs=0.1)
    moved = (project(joint + step, camera) - project(joint, camera))[0, 0].tolist()
    assert turned["motion"][0, 5, 5] == pytest.approx([*moved, *moved, 1.1, 1.1], abs=1e-5)
    assert turned["tracks"][0, 5, 5] == pytest.approx([*moved, 1, 0.3], abs=1e-5)


def test_examples_recover_the_true_motion_from_an_exact_teacher(toy_dataset, tmp_path):
    sequence, writer = (
        dynact4d.load(toy_dataset)["slide/fixed"],
        SubmissionWriter(tmp_path, method="t", half=False),
    )
    for i in range(4):
        truth = Prediction(depth=sequence.depth(i), mask=sequence.mask(i), joints=sequence.joints(i))
        writer.write(sequence.name, i, truth)
    (video,) = find_footage(toy_dataset, sequence.name)
    row = make_examples(
        video, Teachers([tmp_path]), range(0, 4, 3), CROPS, np.random.default_rng(0), wide=False
    )[0]
    flow = sequence.flow(0, 3)[sequence.mask(0)][0]
    assert row["joint_motion"] == pytest.approx(np.tile(flow, (24, 1)), abs=1e-5)
    assert np.nanmedian(row["tracks"][..., 3]) == pytest.approx(flow[2], abs=0.01)
    columns, rows = (32 * project(torch.tensor(row["joints"]), torch.tensor(row["camera"]))).long().T
    assert row["mask"][rows, columns].min() > 0.5


def test_simulated_teacher_is_noisy_smooth_and_resumes(toy_dataset, tmp_path):
    command = ("teach", toy_dataset, "--only", "slide/fixed", "--simulated", "--out", tmp_path)
    hflow(*command)
    sequence, taught = dynact4d.load(toy_dataset)["slide/fixed"], Submission(tmp_path)
    errors = np.array([taught.read(sequence.name, i).joints - sequence.joints(i) for i in range(20)])
    assert 0.01 < errors.std() < 0.2 and np.diff(errors, axis=0).std() < 0.005
    assert taught.header.track == "oracle" and taught.read(sequence.name, 0).flow is None
    stamp = (tmp_path / "slide/fixed/000000.npz").stat().st_mtime_ns
    hflow(*command)
    assert (tmp_path / "slide/fixed/000000.npz").stat().st_mtime_ns == stamp


def test_sam3d_output_becomes_smpl_joints_and_a_mask(tmp_path):
    video = write_video(tmp_path / "data/clip.mp4", numbered_frames(2, 96, 64))
    smpl_of_keypoint = {
        5: 16,
        6: 17,
        7: 18,
        8: 19,
        9: 1,
        10: 2,
        11: 4,
        12: 5,
        13: 7,
        14: 8,
        62: 20,
        41: 21,
        69: 12,
    }
    smpl_of_keypoint |= {3: 15, 4: 15, 53: 22, 32: 23, 15: 10, 16: 10, 17: 7, 18: 11, 19: 11, 20: 8}
    keypoints = np.zeros((70, 3))
    keypoints[list(smpl_of_keypoint)] = STANDING.numpy()[list(smpl_of_keypoint.values())]
    slab = np.stack(np.meshgrid(np.linspace(-0.2, 0.2, 21), np.linspace(-1.6, 0, 81), [0]), -1).reshape(-1, 3)
    saved = tmp_path / "sam/videos/clip"
    saved.mkdir(parents=True)
    body = {
        "pred_vertices": slab,
        "pred_keypoints_3d": keypoints,
        "pred_cam_t": [0, 0.8, 4],
        "focal_length": 100,
    }
    np.savez(saved / "000000.npz", **body)
    np.savez(saved / "000001.npz")
    hflow("teach", video.parent, "--sam3d", tmp_path / "sam", "--out", tmp_path / "pose")
    teachers, (footage,) = Teachers([tmp_path / "pose"]), find_footage(video.parent)
    lesson = teachers.lesson(footage, 0)
    assert np.abs(lesson.joints - STANDING.numpy() - [0, 0.8, 4]).max() < 0.05
    assert lesson.subject_box() == pytest.approx([43, 12, 53, 52], abs=0.3)
    assert lesson.mask_at(boxes.cell_positions(np.array([44, 13, 52, 51]), 9, 9)).min() == 1
    assert lesson.lens.tolist() == [100, 100, 48, 32] and np.isnan(teachers.lesson(footage, 1).joints).all()


def test_a_transformers_depth_model_teaches(tmp_path, monkeypatch):
    import transformers

    monkeypatch.setenv("DYNACT4D_CACHE", str(tmp_path / "cache"))
    backbone = transformers.Dinov2Config(
        hidden_size=8,
        num_hidden_layers=4,
        num_attention_heads=2,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    sizes = {
        "reassemble_hidden_size": 8,
        "neck_hidden_sizes": [4] * 4,
        "fusion_hidden_size": 4,
        "head_hidden_size": 4,
    }
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone, depth_estimation_type="metric", max_depth=8, **sizes
    )
    transformers.DepthAnythingForDepthEstimation(config).save_pretrained(tmp_path / "model")
    transformers.DPTImageProcessor(size={"height": 28, "width": 28}).save_pretrained(tmp_path / "model")
    video = write_video(tmp_path / "clip.mp4", numbered_frames(2))
    hflow("teach", video, "--depth", tmp_path / "model", "--out", tmp_path / "depth")
    depth = Teachers([tmp_path / "depth"]).lesson(find_footage(video)[0], 1).depth
    assert depth.shape == (32, 48) and depth == pytest.approx(4, abs=0.2)  # An untrained sigmoid, times 8 m.
