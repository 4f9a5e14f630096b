"""Mends what a capture got wrong. Swapped or lost markers turn heads over and wring arms."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.motion.clip import CHEST, ELBOWS, HANDS, HEAD, NECK, SHOULDERS, SIDES, WRISTS
from dynact4d.motion.rotations import Z, about, blend, from_rotvec, inverse, length, swing, to_rotvec, unit
from dynact4d.motion.signals import cover, smooth

# The middle of an upper arm's range: forward, out and down. Its twist is counted from there, since that is
# undefined only in the opposite direction, where no arm goes.
_MID_ARM = from_rotvec(np.column_stack([[-0.85, -0.85], -0.85 * SIDES, [0, 0]]))
_ARM_TWIST = 1.75  # radians either way


def repair(rotations: Array, pace: float) -> None:
    """Bring the head, arms and hands of `rotations` (T, 24, 3, 3) within human range, in place.

    `pace` is the number of frames in a sixtieth of a second of the capture.
    """
    chest = rotations[:, [CHEST]]
    rotations[:, [HEAD]] = _restrain(chest, rotations[:, [HEAD]], 1.2, 1.5, 0.7 * pace)
    # Files put the neck in too many places to take theirs.
    rotations[:, NECK] = blend(rotations[:, CHEST], rotations[:, HEAD], 0.5)
    _unwring(rotations)
    rotations[:, WRISTS] = _restrain(rotations[:, ELBOWS], rotations[:, WRISTS], 1.0, 1.7, 3 * pace)
    rotations[:, HANDS] = rotations[:, WRISTS]


def _bend_and_twist(local: Array) -> tuple[Array, Array]:
    """Rotations as a twist (...) about Z, followed by a bend (..., 3) as a rotation vector."""
    bends = swing(Z, local[..., 2])
    return bends, to_rotvec(from_rotvec(-bends) @ local)[..., 2]


def _restrain(parents: Array, children: Array, most_bend: float, most_twist: float, sigma: float) -> Array:
    """Children (T, n, 3, 3) held to their limits, and eased back to straight where they are far past them."""
    bends, twists = _bend_and_twist(inverse(parents) @ children)
    excess = np.maximum(length(bends) - most_bend, np.abs(twists) - most_twist)
    trust = 1 - cover(ramp(excess, 0.4, 0.9), 8)
    bends = unit(bends) * (np.minimum(length(bends), most_bend) * trust)[..., None]
    twists = np.clip(twists, -most_twist, most_twist) * trust
    return parents @ from_rotvec(smooth(bends, sigma)) @ about(2, smooth(twists, sigma))


def _unwring(rotations: Array) -> None:
    """Turn each arm about its length by as much as the shoulder is twisted too far. The wrist stays put."""
    _, twists = _bend_and_twist(inverse(rotations[:, [CHEST]] @ _MID_ARM) @ rotations[:, SHOULDERS])
    # The twist allowed falls back to nothing at half a turn, where the sign flips, so the arm never jumps.
    allowed = np.interp(np.abs(twists), [0, _ARM_TWIST, 2.7, np.pi], [0, _ARM_TWIST, _ARM_TWIST, 0])
    excess = twists - np.sign(twists) * allowed
    lines = unit(rotations[:, SHOULDERS][..., 2] + rotations[:, ELBOWS][..., 2])
    turns = from_rotvec(-lines * excess[..., None])
    for pair in (SHOULDERS, ELBOWS):
        rotations[:, pair] = turns @ rotations[:, pair]
