"""Cartwheels and rolls."""

import numpy as np

from dynact4d.motion.builtin.dancer import BOTH, HANGING, OVERHEAD, Arm, Dancer, Leg
from dynact4d.motion.builtin.workout import recover

# Each row: seconds, metres forward, the hips' height, degrees tumbled, degrees twisted, the spine's bend.
_CARTWHEEL = (
    (0.45, 0.30, -0.08, 15, 8, -5),
    (0.75, 0.55, -0.08, 70, 30, 18),
    (0.95, 0.77, 0.0, 112, 55, 20),
    (1.15, 1.06, 0.15, 148, 78, 6),
    (1.33, 1.35, 0.17, 180, 90, 0),
    (1.51, 1.64, 0.15, 212, 102, 6),
    (1.71, 1.93, 0.0, 248, 125, 20),
    (1.95, 2.15, -0.08, 290, 150, 18),
    (2.30, 2.38, -0.08, 345, 172, 0),
    (2.65, 2.52, -0.03, 360, 180, -6),
)
_ROLL = (
    (0.7, 0.02, -0.48, 42, 0, 38),
    (1.1, 0.26, -0.22, 108, 0, 55),
    (1.35, 0.6, -0.33, 165, 0, 65),
    (1.55, 0.98, -0.62, 215, 0, 65),
    (1.75, 1.2, -0.79, 285, 0, 65),
    (2.0, 1.37, -0.66, 352, 0, 60),
    (2.3, 1.5, -0.48, 392, 0, 40),
    (2.9, 1.6, -0.03, 360, 0, 0),
)


def _tumble(d: Dancer, rows: tuple[tuple[float, ...], ...], pace: float, twisting: int = 0) -> None:
    """Key the pelvis and the spine through a table. The stance and the time stay where they are."""
    tumbled, twisted = d.last("tumble")
    # After half a twist, forwards is the other way about the tumble's axis.
    way = np.cos(np.radians(twisted))
    d.key("heading", d.heading - twisted, rows[0][0] * pace, 0)
    d.key("hips", (0, 0, 0), rows[0][0] * pace, 0)
    for index, (seconds, forward, height, over, twist, bend) in enumerate(rows):
        when, start = seconds * pace, None if index else 0
        d.key("pelvis", d.place(0, forward), when, start)
        d.key("height", height, when, start)
        d.key("tumble", (tumbled + way * over, twisted + twisting * twist), when, start)
        d.key("spine", (bend, 0, 0), when, start)


def _press(d: Dancer, side: int, at: tuple[float, float], start: float, end: float) -> None:
    """Keep a hand on a spot of the floor between two times from now."""
    d.key(("hand", side), d.place(*at), 0.06, 0)
    d.key(("pressed", side), 1, start, start - 0.3)
    d.key(("pressed", side), 0, end + 0.3, end)


def cartwheel(d: Dancer) -> None:
    """Go over sideways on the hands, and end facing the way back."""
    lead, pace = d.side(), d.between(0.82, 0.95)
    _tumble(d, _CARTWHEEL, pace, -lead)
    d.arms(OVERHEAD, 0.5 * pace)
    d.key("head", (-20, 0, 0), pace, 0)
    d.step(lead, (lead * 0.05, 0.55), 0.45 * pace)
    d.heels(35, 0.25 * pace, 0.2 * pace, [-lead])
    d.heels(35, 0.2 * pace, 0.8 * pace, [lead])
    _press(d, lead, (lead * 0.03, 1.17), 0.95 * pace, 1.36 * pace)
    _press(d, -lead, (lead * 0.03, 1.53), 1.28 * pace, 1.7 * pace)
    straddle = Leg(8, 48, 15, 8, 35)
    d.leg(-lead, Leg(-18, 18, 10, 10, 35), 0.35 * pace, 0.5 * pace)
    d.leg(-lead, straddle, 0.4 * pace, 0.85 * pace)
    d.leg(-lead, Leg(62, 55, 20, 20, 10), 0.3 * pace, 1.38 * pace)
    d.leg(lead, Leg(62, 55, 20, 12, 35), 0.1 * pace, 0.9 * pace)
    d.key(("free", lead), 0, 0.96 * pace)
    d.key(("free", lead), 1, 1.16 * pace)
    d.leg(lead, straddle, 0.3 * pace, 1.02 * pace)
    d.leg(lead, Leg(-18, 18, 10, 10, 35), 0.45 * pace, 1.45 * pace)

    d.shift(forward=_CARTWHEEL[-1][1], turn=-lead * 180)
    d.step(-lead, (-lead * 0.05, 0.36), 0.24 * pace, 1.5 * pace)
    d.step(lead, (lead * d.width, -0.15), 0.4 * pace, 1.92 * pace, heel=15)
    d.now += _CARTWHEEL[-1][0] * pace
    d.arms(Arm(15, 80, 0, 15), 0.5, -0.2)
    d.arms(HANGING, 0.6, 0.3)
    d.key("head", (0, 0, 0), 0.2)
    d.stand()


def forward_roll(d: Dancer) -> None:
    """Squat, roll over the shoulders, and stand."""
    pace = d.between(0.85, 1.0)
    _tumble(d, _ROLL, pace)
    d.arms(Arm(100, 15, 15, 25, 65), 0.6 * pace)
    d.arms(Arm(85, 45, 15, 85, 65), 0.4 * pace, 0.9 * pace)
    d.arms(Arm(70, 22, 15, 25, 40), 0.45 * pace, 1.4 * pace)
    d.arms(HANGING, 0.7 * pace, 2.3 * pace)
    d.key("head", (55, 0, 0), 1.1 * pace, 0.6 * pace)
    d.key("head", (0, 0, 0), 2.3 * pace, 1.7 * pace)
    d.heels(40, 0.6 * pace, 0.2 * pace)
    for side in BOTH:
        _press(d, side, (side * 0.34, 0.58), 0.78 * pace, 1.05 * pace)
        d.leg(side, Leg(95, 8, 5, 50, 35), 0.2 * pace, 1.1 * pace)
        d.leg(side, Leg(105, 12, 5, 125, 10), 0.45 * pace, 1.35 * pace)
    d.shift(forward=_ROLL[-1][1])
    for side in BOTH:
        d.step(side, (side * d.width, 0), 0.22 * pace, 1.75 * pace)
    d.now += _ROLL[-1][0] * pace
    recover(d, 0.2)


def about_turn(d: Dancer) -> None:
    """Turn round in two pairs of steps."""
    side = d.side()
    d.arms(Arm(10, 25, 15, 35), 0.6)
    for _ in range(2):
        d.shift(turn=side * d.between(55, 80))
        d.stand(seconds=0.36)
