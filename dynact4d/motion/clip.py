"""Motion in a form that belongs to no file and no body.

A clip's rotations are world rotations away from the **neutral pose**: upright on flat feet, facing -Y, with
straight limbs hanging down and the palms towards the thighs. Knees bend about +X and elbows about -X.
"""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.motion.rotations import in_space, length, on_floor, turn
from dynact4d.motion.signals import RATE, smooth, valleys

PELVIS, SPINE1, SPINE2, CHEST, NECK, HEAD = 0, 3, 6, 9, 12, 15
# Each pair is left, then right.
HIPS, KNEES, ANKLES, BALLS = [1, 2], [4, 5], [7, 8], [10, 11]
COLLARS, SHOULDERS, ELBOWS, WRISTS, HANDS = [13, 14], [16, 17], [18, 19], [20, 21], [22, 23]
SIDES = np.array([1.0, -1.0])  # the sign of X on the left and on the right

LEG = 0.84  # metres from hip to ankle of the performer that a clip's path is scaled to
HEEL = np.array([0.0, 0.06, -0.075])  # that performer's sole, from the ankle
BALL = np.array([0.0, -0.13, -0.075])
LONGEST_FLIGHT = 75  # frames: whatever stays off the floor for longer is not a jump

_FLIP = np.array([-1.0, 1.0, 1.0])
_OPPOSITE = [
    JOINT_NAMES.index(name.replace("left", "right") if "left" in name else name.replace("right", "left"))
    for name in JOINT_NAMES
]


@dataclass(frozen=True)
class Clip:
    """T frames, `RATE` to the second.

    Attributes:
        rotations: (T, 24, 3, 3) world rotations of SMPL's joints away from the neutral pose.
        path: (T, 3) the point between the hips, in metres, Z up.
        planted: (T, 3, 2) from 0 to 1, how firmly the heels, the balls and the hands, left and right, rest.
        leeway: (T, 2) metres that each foot may move from the frame before, as `traction` finds it.
        seconds: (T,) the time in the source that each frame shows.
    """

    rotations: Array
    path: Array
    planted: Array
    leeway: Array
    seconds: Array

    def __len__(self) -> int:
        return len(self.path)

    def __getitem__(self, frames: slice | Array) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[frames] for field in fields(self)})

    def mirrored(self) -> Self:
        """Left and right swapped."""
        rotations = self.rotations[:, _OPPOSITE] * np.outer(_FLIP, _FLIP)
        planted, leeway = self.planted[..., ::-1], self.leeway[:, ::-1]
        return replace(self, rotations=rotations, path=self.path * _FLIP, planted=planted, leeway=leeway)


def supports(ankles: Array, feet: Array, wrists: Array, ball: Array = BALL) -> Array:
    """Heels, balls and palms (T, 3, 2, 3), from ankles and wrists (T, 2, 3) and the feet's rotations."""
    return np.stack([ankles + turn(feet, HEEL), ankles + turn(feet, ball), wrists - [0, 0, 0.05]], axis=1)


def _heights(points: Array) -> Array:
    """Above a floor that follows the lowest point, since captures miss theirs by centimetres."""
    return points[..., 2] - valleys(points[..., 2].min(axis=(1, 2)), LONGEST_FLIGHT)[:, None, None]


def find_planted(points: Array, tempo: float) -> Array:
    """`Clip.planted` of `supports` at a tempo: those that are low, and slow for more than an instant."""
    speeds = length(np.gradient(points, axis=0)) * RATE / tempo
    heights = _heights(points)
    # A pointed foot may stand on its toes, and a hand on its fingers.
    heights[:, 1] -= 0.04 * ramp(heights[:, 0] - heights[:, 1], 0.03, 0.1)
    heights[:, 2] -= 0.08
    planted = ramp(heights, 0.08, 0.05) * ramp(speeds, 0.6, 0.3)
    planted = valleys(planted, max(3, round(5 / tempo)))
    planted = -valleys(-planted, max(3, round(8 / tempo)))  # nor is a flicker a step
    return np.minimum(1.0, 1.15 * smooth(planted, 1.2))


def treadmill(points: Array, path: Array) -> Array:
    """The travel (T, 3) taken out of a walk or run made on the spot, whose feet glide back; or zero."""
    heights, soles = _heights(points)[:, :2], on_floor(points[:, :2])
    glide = np.gradient(soles, axis=0)[
        (heights < 0.015) & (heights <= heights.min(axis=(1, 2), keepdims=True))
    ]
    belt = np.median(glide.real) + 1j * np.median(glide.imag) if len(glide) else 0j
    travel = np.abs(on_floor(path - path[0])).max()
    if abs(belt) * RATE < 0.25 or travel > min(0.4, 0.3 * abs(belt) * len(path)):
        belt = 0j
    return in_space(-belt * np.arange(len(path)))
