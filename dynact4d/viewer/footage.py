"""What the viewer shows: frames of a sequence's truth, with or without a method's guess at it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.camera import Camera, pixel_centres
from dynact4d.viewer.colours import Scale

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence


@dataclass(frozen=True)
class Guess:
    """A method's prediction on the true subject's pixels, in metres in the camera's axes.

    Attributes:
        measure: What `error` is.
        error: (H, W).
        flow: (H, W, 3), or None if only depth is compared.
        joints: (24, 3), if predicted. NaN for a joint that the method lacks.
    """

    measure: str
    error: Array
    flow: Array | None
    joints: Array | None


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
        guess: A prediction to show beside it.
    """

    camera: Camera
    rgb: Array
    mask: Array
    depth: Array
    flow: Array | None
    joints: Array | None
    guess: Guess | None = None

    def scale(self) -> Scale:
        return Scale.fit(self.depth[self.mask], None if self.flow is None else self.flow[self.mask])

    def points(self, rows: Array, columns: Array) -> Array:
        """(N, 3) the world points seen at these pixels."""
        seen = self.camera.unproject(pixel_centres(rows, columns), self.depth[rows, columns])
        return self.camera.to_world(seen)


class Footage(Protocol):
    """Frames to show. Each of `frames` has everything that the source has, flow included."""

    fps: float
    frames: range

    def shot(self, frame: int) -> Shot: ...

    def other_cameras(self, frame: int) -> list[Camera]: ...


class TrueFootage:
    """A sequence's ground truth, with flow over `stride` frames. `others` are the take's other views."""

    def __init__(self, sequence: Sequence, stride: int = 1, others: Iterable[Sequence] = ()) -> None:
        self.sequence, self.stride, self._others = sequence, stride, list(others)
        self.fps = sequence.fps
        self.frames = range(len(sequence) - (stride if self._has_flow(0) else 0))

    def shot(self, frame: int) -> Shot:
        sequence, pixels = self.sequence, self.sequence.pixels(frame)
        return Shot(
            camera=sequence.camera(frame),
            rgb=sequence.rgb(frame),
            mask=pixels.hits.dense(np.ones(len(pixels.hits), bool)),
            depth=pixels.hits.dense(pixels.depth()),
            flow=pixels.hits.dense(pixels.flow(self.stride)) if self._has_flow(frame) else None,
            joints=sequence.joints(frame) if sequence.has_joints else None,
        )

    def other_cameras(self, frame: int) -> list[Camera]:
        return [other.camera(frame) for other in self._others]

    def _has_flow(self, frame: int) -> bool:
        return self.sequence.has_flow and frame + self.stride < len(self.sequence)


def survey(footage: Footage, samples: int) -> tuple[Scale, Array]:
    """From frames spread over the footage: one scale, and a mask (H, W) of where the subject goes."""
    scales, covered = [], np.array(False)
    for index in np.unique(np.linspace(0, len(footage.frames) - 1, samples).astype(int)):
        shot = footage.shot(footage.frames[index])
        scales.append(shot.scale())
        covered = covered | shot.mask
    return Scale.typical(scales), covered
