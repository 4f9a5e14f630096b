"""What the viewer shows: frames of a dataset's sequence, or of a video that `hflow infer` has read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.camera import Camera, pixel_centres
from dynact4d.viewer.colours import Scale

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence


@dataclass(frozen=True)
class Shot:
    """One frame. Depth and flow are in metres in the camera's axes, and hold only on the mask.

    Attributes:
        camera: The view, on the grid of the arrays.
        rgb: (H, W, 3) uint8.
        mask: (H, W) bool, the subject.
        depth: (H, W).
        flow: (H, W, 3), or None where there is no later frame or the source has no flow.
        joints: (24, 3) in the camera's frame, if known.
    """

    camera: Camera
    rgb: Array
    mask: Array
    depth: Array
    flow: Array | None
    joints: Array | None

    def scale(self) -> Scale:
        return Scale.fit(self.depth[self.mask], None if self.flow is None else self.flow[self.mask])

    def points(self, rows: Array, columns: Array) -> Array:
        """(N, 3) the camera-frame points seen at these pixels."""
        return self.camera.unproject(pixel_centres(rows, columns), self.depth[rows, columns])


class Footage(Protocol):
    """Frames to show. `frames` lists those with everything that the source has, flow included."""

    name: str
    fps: float
    frames: range

    def shot(self, frame: int) -> Shot: ...


class TrueFootage:
    """A sequence's ground truth, with flow over `stride` frames."""

    def __init__(self, sequence: Sequence, stride: int = 1) -> None:
        self.sequence, self.stride = sequence, stride
        self.name, self.fps = sequence.name, sequence.fps
        self.frames = range((sequence.has_flow and max(len(sequence) - stride, 0)) or len(sequence))

    def shot(self, frame: int) -> Shot:
        sequence, pixels = self.sequence, self.sequence.pixels(frame)
        has_flow = sequence.has_flow and frame + self.stride < len(sequence)
        return Shot(
            camera=sequence.camera(frame),
            rgb=sequence.rgb(frame),
            mask=pixels.hits.dense(np.ones(len(pixels.rows), bool), False),
            depth=pixels.hits.dense(pixels.depth(), 0),
            flow=pixels.hits.dense(pixels.flow(self.stride), 0) if has_flow else None,
            joints=sequence.joints(frame) if sequence.has_joints else None,
        )
