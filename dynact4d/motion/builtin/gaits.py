"""Walking and running."""

from dataclasses import dataclass

import numpy as np

from dynact4d.motion.builtin.dancer import BOTH, Arm, Dancer


@dataclass(frozen=True)
class _Gait:
    """Pairs are a range to draw from, or values early and late in the swing."""

    step_seconds: tuple[float, float]
    step_length: tuple[float, float]
    duty: float  # the share of a stride that a foot is down for
    ahead: float  # metres by which the ball lands further forward than it leaves behind
    lift: tuple[float, float]
    heel: tuple[float, float, float, float]  # at toe-off, early, late and on landing
    height: tuple[float, float]  # of the hips, shortly after a landing and half a step later
    lean: float
    swing: tuple[float, float]  # of the arms
    elbow: tuple[float, float]


_WALK = _Gait(
    (0.5, 0.62),
    (0.5, 0.66),
    0.6,
    0.07,
    (0.035, 0.025),
    (50, 42, -4, -17),
    (-0.028, -0.008),
    2,
    (12, 24),
    (18, 26),
)
_RUN = _Gait(
    (0.34, 0.39),
    (0.72, 0.95),
    0.38,
    0.02,
    (0.2, 0.11),
    (45, 72, 18, -3),
    (-0.085, -0.012),
    8,
    (24, 36),
    (80, 100),
)


def walk(dancer: Dancer) -> None:
    """A few strides at one pace, on a curve, looking about."""
    _strides(dancer, _WALK)


def run(dancer: Dancer) -> None:
    """A few strides of a jog."""
    _strides(dancer, _RUN)


def _strides(d: Dancer, gait: _Gait) -> None:
    seconds, stride = d.between(*gait.step_seconds), d.between(*gait.step_length)
    swing, elbow = d.between(*gait.swing), d.between(*gait.elbow)
    bend, gaze = d.between(-5, 5), d.between(-20, 20)
    for _ in d.times(2, 3):
        for side in BOTH:
            _footfall(d, gait, side, seconds, stride, bend)
            for arm in BOTH:
                ahead = -arm * side
                pose = Arm(ahead * swing - elbow / 5, 8, 14 + 8 * ahead, elbow + 0.5 * ahead * swing)
                d.key(("arm", arm), pose, seconds)
            d.key("height", gait.height[1], 0.68 * seconds)
            d.key("height", gait.height[0], 1.18 * seconds)
            d.key("pelvis", d.place(-side * 0.018, -0.45 * stride), 0.55 * seconds)
            d.key("heading", d.heading, seconds)
            d.key("hips", (gait.lean, -side * 2.5, -side * 5), 1.1 * seconds)
            d.key("spine", (gait.lean / 3, side * 3, side * (5 + swing / 4)), 1.08 * seconds)
            d.key("head", (3 - gait.lean, 0, gaze - side * swing / 4), 1.1 * seconds)
            d.now += seconds


def _footfall(d: Dancer, gait: _Gait, side: int, seconds: float, stride: float, bend: float) -> None:
    """One foot's swing, to land a step from now, when the hips will be over the stance."""
    d.shift(forward=stride, turn=bend)
    airborne = 2 * seconds * (1 - gait.duty)
    off = seconds - airborne
    early, late = off + 0.33 * airborne, off + 0.73 * airborne
    start, end = d.last(("spot", side)), d.place(side * 0.085, gait.duty * stride + gait.ahead)
    d.key(("spot", side), start + 0.21 * (end - start), early, off + 0.02)
    d.key(("spot", side), start + 0.84 * (end - start), late)
    d.key(("spot", side), end, seconds - 0.01)
    d.pivot(side, airborne, off, d.toe_out / 2)
    d.key(("lift", side), gait.lift[0], early, off - 0.015)
    d.key(("lift", side), gait.lift[1], late)
    d.key(("lift", side), 0, seconds)
    d.key(("heel", side), gait.heel[0], off, off - seconds * gait.duty)
    for angle, when in zip(np.append(gait.heel[1:], 0), (early, late, seconds, 1.22 * seconds), strict=True):
        d.key(("heel", side), angle, when)
