"""Keeps a planted foot from sliding further than the performer's did, in every frame."""

import numpy as np
from scipy.ndimage import grey_erosion

from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.motion.clip import ANKLES, KNEES, LONGEST_FLIGHT
from dynact4d.motion.rotations import dot, from_rotvec, in_space, length, on_floor, swing, turn, unit
from dynact4d.motion.signals import RATE, steps, valleys
from dynact4d.motion.skeleton import Skeleton, reach

_SLACK = 0.001  # metres a frame, so that little of the capture's noise comes back through the limit
_ANKLE_ABOVE_BALL = 0.05


def find_leeway(feet: Array, tempo: float) -> Array:
    """`Clip.leeway`, from a performer's unfiltered ankles and balls (T, 2, 2, 3).

    A foot may pivot on either, so the lesser move counts. One that is low and slow, if only for a frame,
    gets no more than it took. The further from such a frame, the more it gets.
    """
    slides = np.abs(steps(on_floor(feet))).min(axis=1)
    slides[0] = slides[1]
    heights = (feet[..., 2] - [[_ANKLE_ABOVE_BALL], [0]]).min(axis=1)
    heights -= valleys(heights.min(axis=1), LONGEST_FLIGHT)[:, None]
    planted = (heights < 0.1) & (slides * RATE / tempo < 0.4)
    return slides + _SLACK + _braked(np.where(planted, 0.0, 1.0), 0.002)


def _braked(limits: Array, rate: float) -> Array:
    """Speed limits (T, 2) that rise from each low one by `rate`, then twice that, and so on."""
    away = np.abs(np.arange(-12, 13))[:, None]
    return grey_erosion(limits, structure=-rate * away * (away + 1) / 2, mode="nearest")


def grip(ankles: Array, balls: Array, leeway: Array) -> Array:
    """Level moves (T, 2, 3) that keep the slower of each foot's ankle and ball within its `leeway`.

    What a foot loses in this way, it makes up once it is free to move, or when that grows large.
    """
    limits = _braked(leeway, 0.008)  # for a seam may bring a stop that the performer did not see coming
    slips = steps(on_floor(np.stack([ankles, balls], axis=2)))
    freedom = 0.15 * ramp(limits, 0.002, 0.04)
    offsets = np.zeros(limits.shape, complex)
    for side in range(2):
        offset, series = 0j, []
        for (ankle, ball), limit, free in zip(
            slips[:, side].tolist(), limits[:, side].tolist(), freedom[:, side].tolist(), strict=True
        ):
            release = offset * (free + min(0.1, abs(offset) ** 2))
            slip = min(ankle - release, ball - release, key=abs)
            offset -= release + slip * (1 - limit / max(abs(slip), limit))
            series.append(offset)
        offsets[:, side] = series
    return in_space(offsets)


def reach_over(skeleton: Skeleton, hinges: Array, spans: Array) -> tuple[Array, Array]:
    """`reach` for the legs, with whatever their lengths miss by taken up in height, where it is no slide."""
    thighs, shins = reach(hinges, spans, length(skeleton.bones[[KNEES, ANKLES]]), 1)
    reached = turn(thighs, skeleton.bones[KNEES]) + turn(shins, skeleton.bones[ANKLES])
    level = on_floor(reached) + on_floor(spans - reached) * ramp(-unit(spans)[..., 2], 0.05, 0.25)
    height = np.copysign(np.sqrt(np.maximum(dot(reached, reached) - np.abs(level) ** 2, 0)), reached[..., 2])
    turns = from_rotvec(swing(reached, in_space(level, height)))
    return turns @ thighs, turns @ shins
