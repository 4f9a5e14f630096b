"""Jumps and hops."""

import numpy as np

from dynact4d.motion.builtin.dancer import BOTH, HANGING, OVERHEAD, Arm, Dancer, Leg

_GRAVITY = 9.81
_TIPTOE = 0.05  # metres that pointed feet add at take-off


def flight_seconds(height: float) -> float:
    """How long a jump of this height lasts."""
    return float(np.sqrt(8 * height / _GRAVITY))


def spring(
    d: Dancer, height: float, push: float, width: float | None = None, toe_out: float | None = None
) -> None:
    """From bent knees, push for `push` seconds and fly to the stance. Time passes until the landing."""
    flight = flight_seconds(height)
    d.heels(36, 0.6 * push, 0.4 * push)
    for index, share in enumerate(np.linspace(0, 1, 7)):
        rise, when = 4 * height * share * (1 - share), push + share * flight
        d.key("height", _TIPTOE + rise, when, None if index else 0)
        for side in BOTH:
            d.key(("lift", side), rise, when)
    for side in BOTH:
        d.slide(side, (side * (width or d.width), 0), flight, push, toe_out)
    d.key("heading", d.heading - d.last("tumble")[1], push + flight, 0.6 * push)
    d.key("pelvis", d.place(0, -0.03), push + flight + 0.1, 0.2 * push)
    d.key("hips", (2, 0, 0), push + flight / 3, 0)
    d.key("spine", (0, 0, 0), push + flight / 3, 0)
    d.key("head", (0, 0, 0), push + flight / 3, 0)
    d.now += push + flight
    d.heels(30, 0.1, -0.1)
    d.heels(0, 0.1)


def crouch(d: Dancer, depth: float, seconds: float) -> None:
    """Bend the knees, with the hips back and the chest over the feet."""
    d.go(
        seconds,
        (0, -0.4 * depth),
        height=-depth,
        hips=(95 * depth, 0, 0),
        spine=(45 * depth, 0, 0),
        head=(-70 * depth, 0, 0),
    )


def _leap(d: Dancer, arms: Arm, legs: Leg | None = None, forward: float = 0, turn: float = 0) -> None:
    height = d.between(0.18, 0.32)
    flight = flight_seconds(height)
    d.arms(Arm(-40, 12, 10, 20), 0.5)
    crouch(d, d.between(0.2, 0.28), 0.5)
    d.arms(arms, 0.25 + flight / 3)
    if legs:
        for side in BOTH:
            d.leg(side, legs, flight / 2, 0.25)
            d.key(("free", side), 0, 0.25 + 0.95 * flight, 0.25 + flight / 2)
    d.shift(forward=forward, turn=turn)
    spring(d, height, 0.24)
    d.arms(Arm(35, 22, 15, 45), 0.45, -0.2)
    crouch(d, d.between(0.16, 0.24), 0.2)
    d.arms(HANGING, 0.5)
    crouch(d, 0.02, d.between(0.4, 0.55))


def reach_jump(d: Dancer) -> None:
    """Jump for something overhead."""
    _leap(d, Arm(150, 35, 0, 15))


def long_jump(d: Dancer) -> None:
    """Jump forward from standing."""
    _leap(d, Arm(105, 20, 10, 35), Leg(35, 3, 5, 65, 25), forward=d.between(0.5, 0.9))


def turning_jump(d: Dancer) -> None:
    """Turn in the air."""
    _leap(d, Arm(45, 40, 50, 85), turn=d.side() * d.between(90, 180))


def tuck_jump(d: Dancer) -> None:
    """Bring the knees up in the air."""
    _leap(d, Arm(50, 30, 20, 60), Leg(85, 10, 5, 110, 30))


def star_jump(d: Dancer) -> None:
    """Spread arms and legs in the air."""
    _leap(d, OVERHEAD._replace(forward=30, out=125), Leg(8, 30, 15, 8, 35))


def hops(d: Dancer) -> None:
    """Bounce from side to side."""
    side, span, height = d.side(), d.between(0, 0.3), d.between(0.06, 0.11)
    d.arms(Arm(5, 15, 15, 70), 0.4)
    crouch(d, 0.12, 0.35)
    for _ in d.times(3, 6):
        side = -side
        d.shift(left=side * span)
        d.arms(Arm(22, 18, 15, 90), 0.25)
        spring(d, height, 0.15)
        d.arms(Arm(-8, 14, 15, 70), 0.28, -0.14)
        crouch(d, 0.09, 0.14)
    crouch(d, 0.02, 0.3)
