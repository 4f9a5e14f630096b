"""Turns some frames of a video, and what the teachers said of them, into training examples.

Examples are a NumPy record array with one row a frame, whose fields are those of `Inputs` and `Targets`.
"""

import itertools

import numpy as np

from dynact4d.base.arrays import Array
from hflow.config import ModelConfig
from hflow.data import boxes
from hflow.data.footage import Footage
from hflow.data.teachers import Lesson, Teachers
from hflow.data.views import View, still_view, views
from hflow.model.records import MOTION_CHANNELS
from hflow.skeleton import JOINTS

SCALE_JITTER, SHIFT_JITTER = 0.05, 0.025  # of a crop's side: about the error of the network's own boxes
WHOLE_FRAME_SHARE = 0.4  # of wide views
SMALLEST_FRAME_CROP = 0.5  # of the frame's sides, for dpt heads
TRUSTED_GAP, TRUSTED_GAP_SHARE = (
    0.001,
    0.15,
)  # forward-backward gap that halves trust: of the crop, of the flow
LARGEST_DEPTH_STEP = 0.04  # metres beyond the fastest joint's step; more means that the point was lost


def _blank(count: int, config: ModelConfig) -> Array:
    grid = (config.output_size,) * 2
    fields: list[tuple[str, str, tuple[int, ...]]] = [
        ("camera", "f4", (13,)),
        ("depth", "f2", grid),
        ("mask", "f2", grid),
        ("joints", "f4", (JOINTS, 3)),
    ]
    if config.crops:
        fields += [("joint_motion", "f4", (JOINTS, 3)), ("tracks", "f2", (*grid, 4))]
        fields += [("motion", "f2", (*grid, MOTION_CHANNELS))]
    rows = np.zeros(count, [*fields, ("images", "u1", (config.size, config.size, 3))])
    if config.crops:
        rows["depth"] = rows["joints"] = rows["joint_motion"] = rows["tracks"][..., 3] = np.nan
    return rows


def example_bytes(config: ModelConfig) -> int:
    return _blank(1, config).nbytes


def _close_box(subject: Array, rng: np.random.Generator) -> Array:
    shift = rng.normal(0, SHIFT_JITTER, 2) * boxes.sides(subject).max()
    return boxes.square(subject + np.tile(shift, 2), boxes.MARGIN * np.exp(rng.normal(0, SCALE_JITTER)))


def _wide_box(subject: Array, image: Array, rng: np.random.Generator) -> Array:
    """A square between a close crop and the whole frame, with the subject anywhere in it."""
    if rng.random() < WHOLE_FRAME_SHARE:
        return boxes.square(image)
    near = boxes.sides(subject).max()
    zoom = max(boxes.sides(image).max() / near, 2) ** rng.uniform(0, 0.8)
    return boxes.square(subject + np.tile(rng.uniform(-0.5, 0.5, 2) * (zoom - 0.7) * near, 2), zoom)


def _frame_box(subjects: list[Array], image: Array, rng: np.random.Generator) -> Array:
    """The paper's foreground-centred crop: one for the clip, inside the frame and of its shape."""
    span = np.concatenate([np.min(subjects, 0)[:2], np.max(subjects, 0)[2:]])
    least = np.clip((boxes.sides(span) / image[2:]).max(), SMALLEST_FRAME_CROP, 1)
    size = np.ceil(image[2:] * rng.uniform(least, 1))
    corner = boxes.centre(span) - size / 2 + rng.uniform(-0.5, 0.5, 2) * (size - boxes.sides(span)).clip(0)
    corner = np.rint(corner).clip(0, image[2:] - size)
    return np.concatenate([corner, corner + size])


def _tracks(view: View, cells: Array, now: Lesson, then: Lesson) -> Array:
    """(G, G, 4): the optical flow, the trust in it, and the change of the teacher's depth along it."""
    assert view.motion is not None
    flow, gap = view.motion[..., :2], view.motion[..., 4]
    ends = cells + flow * np.float32(boxes.sides(view.box)[0])
    stays = (now.mask_at(cells) > 0.5) & (then.mask_at(ends) > 0.5)
    trust = stays / (
        1 + (gap / (TRUSTED_GAP + TRUSTED_GAP_SHARE * np.hypot(flow[..., 0], flow[..., 1]))) ** 2
    )
    change = then.depth_at(ends) - now.depth_at(cells)
    fastest = np.linalg.norm(then.joints - now.joints, axis=-1).max()
    lost = (trust < 0.2) | (np.abs(change) > fastest + LARGEST_DEPTH_STEP)
    return np.dstack([flow, trust, np.where(lost, np.nan, change)])


def make_examples(
    footage: Footage,
    teachers: Teachers,
    frames: range,
    config: ModelConfig,
    rng: np.random.Generator,
    *,
    wide: bool,
) -> Array:
    """One example for each of `frames`. `wide` ones show the person from afar, and teach the mask alone."""
    image = boxes.whole(*footage.size)
    lessons = [teachers.lesson(footage, frame) for frame in frames]
    subjects = [image if (box := lesson.subject_box()) is None else box for lesson in lessons]
    if not config.crops:
        crops = [_frame_box(subjects, image, rng)] * len(frames)
    else:
        crops = [_wide_box(box, image, rng) if wide else _close_box(box, rng) for box in subjects]
    shown = zip(footage.read(frames), crops, strict=True)
    seen = (still_view(*frame, config) for frame in shown) if wide else views(shown, config)

    rows = _blank(len(frames), config)
    for row, frame, view, lesson, following in itertools.zip_longest(
        rows, frames, seen, lessons, lessons[1:]
    ):
        cells = boxes.cell_positions(view.box, config.output_size, config.output_size)
        row["images"], row["mask"] = view.image, lesson.mask_at(cells)
        row["camera"] = _camera(footage, frames, frame, lesson, view.box, config)
        if not wide:
            row["depth"], row["joints"] = lesson.depth_at(cells).clip(max=1e4), lesson.joints
        if view.motion is not None:
            row["motion"] = view.motion
            if following is not None:
                row["joint_motion"] = following.joints - lesson.joints
                row["tracks"] = _tracks(view, cells, lesson, following)
    return rows


def _camera(
    footage: Footage, frames: range, frame: int, lesson: Lesson, box: Array, config: ModelConfig
) -> Array:
    """The true camera if there is one, or a still one. `crop` heads always take the camera to be still."""
    if footage.cameras is None:
        lens = boxes.assumed_intrinsics(*footage.size) if lesson.lens is None else lesson.lens
        return boxes.camera_vector(lens, box)
    camera, first = footage.cameras.at(frame), footage.cameras.at(frames[0])
    moved = None if config.crops else camera.camera_from_world @ np.linalg.inv(first.camera_from_world)
    return boxes.camera_vector(boxes.lens_of(camera.K), box, moved)
