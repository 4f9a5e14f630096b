"""A stand-in for the real teachers on a rendered dataset: its true depth, joints and mask, made imperfect.

The errors have the size of real teachers' (a few percent of distance, a few centimetres on the body) and
drift over seconds. They flicker far less from frame to frame than a per-image model's do.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.submission.prediction import Prediction
from hflow.data import boxes
from hflow.skeleton import JOINTS

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence

SIDE, SURROUNDINGS = 160, 1.4  # the maps' cells, and their box over the subject's
# Standard deviations. Scales are shares of the distance, and lengths are metres.
DEPTH_SCALE_BIAS, POSE_SCALE_BIAS, SCALE_DRIFT = 0.04, 0.02, 0.005
RELIEF_ERROR, JOINT_ERROR, FLICKER = 0.02, 0.015, 0.002
MASK_ERROR = 0.003  # share of the box
DRIFT_HERTZ = 0.25
_KNOTS = 6


class Drift:
    """Noise of unit variance that changes smoothly with time: a sum of sinusoids."""

    def __init__(self, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self._rates = 2 * np.pi * rng.normal(0, DRIFT_HERTZ, (8, *shape))
        self._phases = rng.uniform(0, 2 * np.pi, (8, *shape))

    def at(self, seconds: float) -> Array:
        return np.sin(self._rates * seconds + self._phases).sum(0) / 2


def simulate(sequence: "Sequence", side: int = SIDE) -> Iterator[Prediction]:
    """A prediction for each frame, with noise that depends on the sequence's name alone."""
    if not sequence.has_joints:
        raise InputError(f"{sequence.name} has no joints, so no pose teacher can be simulated for it")
    rng = np.random.default_rng(list(sequence.name.encode()))
    bias = rng.normal(0, (DEPTH_SCALE_BIAS, POSE_SCALE_BIAS))
    scale, pose, fields = Drift((2,), rng), Drift((JOINTS, 3), rng), Drift((_KNOTS, _KNOTS, 3), rng)
    image = boxes.whole(sequence.width, sequence.height)
    for frame in range(len(sequence)):
        seconds, mask = frame / sequence.fps, sequence.mask(frame)
        subject = boxes.around_mask(mask, image)
        if subject is None:
            yield Prediction(missed=True)
            continue
        box = boxes.square(subject, SURROUNDINGS)
        cells = boxes.cell_positions(box, side, side)
        field = cv2.resize(fields.at(seconds).astype(np.float32), (side, side), interpolation=cv2.INTER_CUBIC)
        depth_scale, pose_scale = np.exp(bias + SCALE_DRIFT * scale.at(seconds))
        depth = boxes.look_up_depth(sequence.depth(frame), image, cells)
        shifted = cells + field[..., 1:] * np.float32(MASK_ERROR * boxes.sides(box)[0])
        joints = sequence.joints(frame) + JOINT_ERROR * pose.at(seconds) + rng.normal(0, FLICKER, (JOINTS, 3))
        yield Prediction(
            depth=depth * np.float32(depth_scale) + RELIEF_ERROR * field[..., 0] + rng.normal(0, FLICKER),
            mask=boxes.look_up(mask.view(np.uint8), image, shifted, outside=0, blend=False),
            joints=joints * pose_scale,
            box=box,
        )
