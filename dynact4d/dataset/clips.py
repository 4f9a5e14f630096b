"""A dataset as clips for PyTorch. Nothing else in this package imports torch."""

import operator
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from os import PathLike
from typing import Any

import cv2
import numpy as np
import torch.utils.data

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.limits import MAX_SIDE
from dynact4d.dataset import layout
from dynact4d.dataset.pixels import SubjectPixels
from dynact4d.dataset.reader import Dataset
from dynact4d.dataset.sequence import Sequence
from dynact4d.geometry.camera import Camera
from dynact4d.geometry.raster import rasterise

LABELS = ("mask", "depth", "flow", "joints")


class ClipDataset(torch.utils.data.Dataset[dict[str, Any]]):
    """Clips of T frames, as dictionaries. Labels are float32 metres in camera axes, 0 off the subject.

    An item has `rgb` (T, 3, H, W) uint8, `K` (3, 3), `camera_from_world` (T, 4, 4), `frames` (T,) and the
    `sequence`'s name. Its labels are `mask` (T, H, W) bool, `depth` (T, H, W), `joints` (T, 24, 3), and
    `flow` (T - 1, 3, H, W) from each frame to the clip's next.

    Args:
        frames: T.
        stride: frames of the sequence from one of a clip to the next.
        step: frames of the sequence from one clip's start to the next one's. By default clips do not overlap.
        size: (W, H) to resize to. Labels are rasterised at that size, never interpolated.
        labels: which to compute. By default, those that every chosen sequence has.
        only: a glob that chooses sequences.
    """

    def __init__(
        self,
        root: str | PathLike[str],
        *,
        frames: int = 16,
        stride: int = 1,
        step: int | None = None,
        size: tuple[int, int] | None = None,
        labels: Iterable[str] | None = None,
        only: str | None = None,
    ) -> None:
        step = frames * stride if step is None else step
        if frames < 2 or min(stride, step) < 1 or (size and not 1 <= min(size) <= max(size) <= MAX_SIDE):
            raise InputError(
                f"a clip needs 2 frames or more, a stride and step of 1 or more, and sides of 1 to {MAX_SIDE}"
            )
        self._dataset = Dataset(root)
        self._names = self._dataset.select(only)
        self._offsets, self._step, self._size = range(0, frames * stride, stride), step, size
        counts, available = [], list(LABELS)
        for name in self._names:
            sequence = self._dataset[name]
            counts.append(len(range(0, len(sequence) - self._offsets[-1], step)))
            available = [label for label in available if _has(sequence, label)]
        self._firsts = [0, *accumulate(counts)]
        if not len(self):
            raise InputError(f"{root}: no sequence is long enough for {frames} frames at stride {stride}")
        self.labels = tuple(available if labels is None else labels)
        for label in set(self.labels) - set(available):
            absent = f"{root}: not every chosen sequence has {label}"
            raise InputError(absent if label in LABELS else unknown_name("label", label, LABELS))

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, index: int) -> dict[str, Any]:
        index = range(len(self))[operator.index(index)]
        position = bisect_right(self._firsts, index) - 1
        sequence = self._dataset[self._names[position]]
        frames = [(index - self._firsts[position]) * self._step + offset for offset in self._offsets]
        width, height = self._size or (sequence.width, sequence.height)
        cameras = [sequence.camera(frame).resized(width, height) for frame in frames]
        rgb = np.empty((len(frames), 3, height, width), np.uint8)
        for planes, frame in zip(rgb, frames):
            cv2.split(
                cv2.resize(sequence.rgb(frame), (width, height), interpolation=cv2.INTER_AREA), list(planes)
            )
        arrays = {
            "rgb": rgb,
            "K": cameras[0].K.astype(np.float32),
            "camera_from_world": np.array([camera.camera_from_world for camera in cameras], np.float32),
            "frames": np.array(frames),
            **self._labels(sequence, frames, cameras),
        }
        return {"sequence": sequence.name} | {name: torch.from_numpy(array) for name, array in arrays.items()}

    def _labels(self, sequence: Sequence, frames: list[int], cameras: list[Camera]) -> dict[str, Array]:
        count, shape = len(frames), cameras[0].box.shape
        blank = {
            "mask": ((count, *shape), "?"),
            "depth": ((count, *shape), "f4"),
            "flow": ((count - 1, 3, *shape), "f4"),
        }
        images = {label: np.zeros(*blank[label]) for label in self.labels if label in blank}
        for time, frame in enumerate(frames if images else []):
            pixels = _pixels(sequence, frame, cameras[time])
            if "mask" in images:
                images["mask"][time, pixels.rows, pixels.columns] = True
            if "depth" in images:
                images["depth"][time, pixels.rows, pixels.columns] = pixels.depth()
            if "flow" in images and time < count - 1:
                images["flow"][time, :, pixels.rows, pixels.columns] = pixels.flow(self._offsets.step)
        if "joints" in self.labels:
            images["joints"] = np.array([sequence.joints(frame) for frame in frames])
        return images


def _has(sequence: Sequence, label: str) -> bool:
    return sequence.has_labels and (
        sequence.has_flow if label == "flow" else label != "joints" or sequence.has_joints
    )


def _pixels(sequence: Sequence, frame: int, camera: Camera) -> SubjectPixels:
    """The subject's pixels on `camera`'s grid."""
    if (camera.width, camera.height) == (sequence.width, sequence.height):
        return sequence.pixels(frame)
    pixels = SubjectPixels(
        sequence, frame, rasterise(camera, sequence.take.mesh(frame), sequence.take.scenery)
    )
    if layout.frame_file(sequence.folder / layout.HIDDEN, frame, ".npz").exists():
        return SubjectPixels(
            sequence, frame, pixels.hits.select(sequence.sees(frame, pixels.world_points(frame)))
        )
    return pixels
