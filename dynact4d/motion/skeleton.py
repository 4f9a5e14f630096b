"""A rig in the neutral pose, and its forward and inverse kinematics over T frames."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.geometry.joints import PARENTS, Rig
from dynact4d.motion.clip import (
    ANKLES,
    BALLS,
    ELBOWS,
    HANDS,
    HIPS,
    KNEES,
    LEG,
    SHOULDERS,
    SIDES,
    WRISTS,
)
from dynact4d.motion.rotations import X, Z, about, dot, frame, from_rotvec, inverse, length, swing, turn, unit
from dynact4d.motion.signals import low_pass

_MOST_BEND = 2.85  # radians
STRAIGHTEST = 0.9985  # of a limb's length: any straighter, and a millimetre at the foot snaps the knee


class Skeleton:
    """What retargeting needs of a body. Lengths are metres, and offsets are in the neutral pose.

    Attributes:
        rig: The body at rest.
        neutral_from_rest: (24, 3, 3) each bone's turn from the rig's own pose to the neutral one.
        bones: (24, 3) each joint from its parent, and the pelvis from the point between the hips.
        scale: The legs' length over a clip's.
        heels, balls: (2, 3) points of the sole, from the ankle.
        toes: (2, 3) the tip of the sole, from the ball's joint.
        girth: The radius of a thigh at its middle. The limbs' other radii go with it.
        trunk: `Rig.trunk`, or an estimate from the shoulders' width.
    """

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        rest = rig.joints
        self.trunk = _usual_trunk(rest) if rig.trunk is None else rig.trunk
        _, half_width, front, back = self.trunk[0]
        self.girth = float(min(0.485 * (back - front), 0.46 * half_width))
        own = np.tile(np.eye(3), (len(rest), 1, 1))
        own[HIPS], own[KNEES] = frame(rest[HIPS] - rest[KNEES], X), frame(rest[KNEES] - rest[ANKLES], X)
        own[ANKLES] = own[BALLS] = frame(Z, np.cross(rig.heels - (rig.toes + rest[BALLS]) / 2, Z))
        upper, lower = unit(rest[ELBOWS] - rest[SHOULDERS]), unit(rest[WRISTS] - rest[ELBOWS])
        hinges = np.cross(lower, upper) + 0.05 * turn(from_rotvec(swing(-Z, upper)), X)
        own[SHOULDERS], own[ELBOWS] = frame(-upper, hinges), frame(-lower, hinges)
        own[WRISTS] = own[HANDS] = frame(rest[WRISTS] - rest[HANDS], hinges)
        self.neutral_from_rest = inverse(own)
        parents = np.maximum(PARENTS, 0)
        self.bones = turn(self.neutral_from_rest[parents], rest - rest[parents])
        self.bones[0] = rest[0] - rest[HIPS].mean(axis=0)
        self.scale = float(length(self.bones[KNEES + ANKLES]).sum() / 2 / LEG)
        self.heels = turn(self.neutral_from_rest[ANKLES], rig.heels - rest[ANKLES])
        self.balls = turn(self.neutral_from_rest[ANKLES], rest[BALLS] * [1, 1, 0] - rest[ANKLES])
        self.toes = turn(self.neutral_from_rest[BALLS], rig.toes - rest[BALLS])

    def joints(self, rotations: Array, path: Array) -> Array:
        """World positions (T, 24, 3), from rotations (T, 24, 3, 3) and the point between the hips (T, 3)."""
        joints = turn(rotations[:, np.maximum(PARENTS, 0)], self.bones)
        for joint, parent in enumerate(PARENTS):
            joints[:, joint] += path if parent < 0 else joints[:, parent]
        return joints

    def stance(self) -> Array:
        """Turns (2, 3, 3) in the pelvis's axes that part the legs as far as this body's thighs need."""
        hips = self.rig.joints[HIPS[0]]
        thighs = 0.5 * np.interp(hips[2] - 0.05, self.trunk[:, 0], self.trunk[:, 1])
        return about(1, -SIDES * max(0.0, thighs - hips[0]) / (0.7 * LEG * self.scale))


def reach(hinges: Array, spans: Array, lengths: Array, sign: float) -> tuple[Array, Array]:
    """Bend a pair of limbs so that their ends lie `spans` (T, 2, 3) from their tops, or as near as they go.

    Args:
        hinges: (T, 2, 3) the limbs' X axes, which are kept as far as can be.
        spans: Metres, in the world.
        lengths: (2, 2) metres of the upper bones, then of the lower.
        sign: 1 for legs and -1 for arms.

    Returns:
        The upper and the lower bones' rotations.
    """
    a, b = lengths
    cosines = (dot(spans, spans) - a * a - b * b) / (2 * a * b)
    bends = np.arccos(np.clip(cosines, np.cos(_MOST_BEND), 1))
    # Near full stretch, a smooth span asks for a sudden bend. Rounding it costs a fraction of a millimetre.
    bends += (low_pass(bends, 1.3) - bends) * ramp(bends, 2.0, 1.0)
    upper = frame(-spans, hinges) @ about(0, -sign * np.arctan2(b * np.sin(bends), a + b * np.cos(bends)))
    return upper, upper @ about(0, sign * bends)


def ease(spans: Array, longest: Array, full: Array | float) -> Array:
    """Spans (T, 2, 3) that give way past `longest`, and never come to the limbs' `full` length."""
    slack = (full - longest) / 2
    excess = np.maximum(length(spans) - longest, 0)
    return spans - unit(spans) * (excess - slack * np.tanh(excess / slack))[..., None]


def overreach(spans: Array, longest: Array | float) -> Array:
    """How far (T, 2) the hips must sink for legs of length `longest` to cover `spans` (T, 2, 3)."""
    level = spans[..., 0] ** 2 + spans[..., 1] ** 2
    return np.maximum(-spans[..., 2] - np.sqrt(np.maximum(longest**2 - level, 0.25 * longest**2)), 0)


def _usual_trunk(rest: Array) -> Array:
    half_span = rest[SHOULDERS[0], 0]
    heights = np.linspace(rest[HIPS[0], 2] - 0.1, rest[SHOULDERS[0], 2] - 0.12, 4)
    widths = half_span * np.array([0.98, 0.92, 0.75, 0.85])
    return np.column_stack([heights, widths, rest[0, 1] - 0.65 * widths, rest[0, 1] + 0.65 * widths])
