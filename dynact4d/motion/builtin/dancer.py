"""The keyframes that built-in actions are written in. Lengths are metres, times seconds, and angles degrees.

Places are given as (left, forward) from the dancer's stance, a point and a heading that moves carry along.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp

LEFT, RIGHT = 1, -1
BOTH = (LEFT, RIGHT)
BALL_AHEAD = 0.11  # of the hips, when standing

Channel = str | tuple[str, int]
Value = float | Sequence[float] | Array


class Arm(NamedTuple):
    """The upper arm's swing from hanging, its inward twist, and the elbow, palm and wrist."""

    forward: float = 0
    out: float = 7
    inward: float = 15
    elbow: float = 16
    palm: float = 10
    wrist: float = 5


class Leg(NamedTuple):
    """A lifted leg: the thigh's swing from hanging, its outward twist, the knee's bend, the foot's point."""

    forward: float = 0
    out: float = 0
    outward: float = 0
    knee: float = 10
    point: float = 10


HANGING = Arm()
OVERHEAD = Arm(125, 105, -45, 14, 0, 0)

# Every channel, with its value when standing. Pairs, such as ("arm", LEFT), are added for each side.
_BODY: dict[Channel, Value] = {
    "pelvis": (0, 0),  # world x and y
    "height": -0.01,  # of the hips, from standing on straight legs
    "tumble": (0, 0),  # head over heels, then about the body's length
    "hips": (0, 0, 0),  # tipped forward, tipped to the left, turned to the left
    "spine": (0, 0, 0),  # the same
    "head": (0, 0, 0),
}


class Dancer:
    """Writes moves one after another, as keys on channels, and reads the channels back at any time."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.now = 0.0
        self.origin = 0j
        self.heading = rng.uniform(0, 360)
        self.toe_out = rng.uniform(5, 12)
        self.width = rng.uniform(0.11, 0.14)
        standing = _BODY | {"heading": self.heading}
        for side in BOTH:
            standing |= {
                ("arm", side): HANGING,
                ("leg", side): Leg(),
                ("free", side): 0,  # 1 where the leg follows "leg" and not its foot
                ("spot", side): self.place(side * self.width, BALL_AHEAD),  # of the ball of the foot
                ("lift", side): 0,
                ("toes", side): self.heading + side * self.toe_out,
                ("heel", side): 0,  # raised; or the toes, if negative
                ("hand", side): (0, 0),  # a spot on the floor
                ("pressed", side): 0,  # 1 where the hand is on that spot
            }
        self._keys = {
            name: [(-10.0, np.atleast_1d(np.array(value, float)))] for name, value in standing.items()
        }

    def between(self, low: float, high: float) -> float:
        """A random number."""
        return float(self.rng.uniform(low, high))

    def times(self, fewest: int, most: int) -> range:
        """A random number of repetitions."""
        return range(self.rng.integers(fewest, most + 1))

    def side(self) -> int:
        """`LEFT` or `RIGHT`, at random."""
        return BOTH[self.rng.integers(2)]

    def place(self, left: float, forward: float) -> Array:
        """World x and y."""
        point = self.origin + complex(left, -forward) * np.exp(1j * np.radians(self.heading))
        return np.array([point.real, point.imag])

    def shift(self, left: float = 0, forward: float = 0, turn: float = 0) -> None:
        """Carry the stance along. The body follows only when it is told to."""
        self.origin = complex(*self.place(left, forward))
        self.heading += turn

    def last(self, channel: Channel) -> Array:
        """Where a channel ends up."""
        return self._keys[channel][-1][1]

    def key(self, channel: Channel, value: Value, end: float, start: float | None = None) -> None:
        """Reach `value` at `end`, setting out at `start` or else from the last key. Times count from now."""
        keys = self._keys[channel]
        begin = self.now + (end if start is None else start)
        dropped = None
        while keys[-1][0] > begin + (-0.01 if start is None else 0.02):
            dropped = keys.pop()
        since, held = keys[-1]
        if start is not None and since < begin - 0.02:
            # A movement still under way is cut short, and this one takes over from where it had got to.
            if dropped:
                held = held + (dropped[1] - held) * ramp(np.array(begin), since, dropped[0])
            keys.append((begin, held))
        keys.append((self.now + end, np.atleast_1d(np.array(value, float))))

    def go(self, seconds: float, at: tuple[float, float] | None = None, **body: Value) -> None:
        """Take the pelvis to the place `at` and the named channels to their values, and let the time pass."""
        if at is not None:
            body |= {"pelvis": self.place(*at), "heading": self.heading - self.last("tumble")[1]}
        for channel, value in body.items():
            self.key(channel, value, seconds, 0)
        self.now += seconds

    def arm(self, side: int, pose: Arm, seconds: float, delay: float = 0) -> None:
        """Start an arm towards a pose, which it never hits in quite the same way twice."""
        self.key(("arm", side), pose + self.rng.normal(0, 2.5, len(pose)), delay + seconds, delay)

    def arms(self, pose: Arm, seconds: float, delay: float = 0) -> None:
        """Start both arms towards a pose."""
        for side in BOTH:
            self.arm(side, pose, seconds, delay)

    def leg(self, side: int, pose: Leg, seconds: float, delay: float = 0) -> None:
        """Start a leg towards a pose off the floor."""
        self.key(("leg", side), pose, delay + seconds, delay)
        if not self.last(("free", side))[0]:
            self.key(("free", side), 1, delay + 0.8 * seconds, delay)

    def heels(self, angle: float, seconds: float, delay: float = 0, sides: Sequence[int] = BOTH) -> None:
        """Start raising or lowering the heels."""
        for side in sides:
            self.key(("heel", side), angle, delay + seconds, delay)

    def slide(
        self,
        side: int,
        at: tuple[float, float],
        seconds: float,
        delay: float = 0,
        toe_out: float | None = None,
    ) -> None:
        """Start a foot, which something else lifts, towards where it would stand with the hips `at`."""
        self.key(("spot", side), self.place(at[0], at[1] + BALL_AHEAD), delay + seconds, delay)
        self.pivot(side, seconds, delay, toe_out)

    def pivot(self, side: int, seconds: float, delay: float = 0, toe_out: float | None = None) -> None:
        """Start turning a foot on its ball, to the stance's heading."""
        toes = self.heading + side * (self.toe_out if toe_out is None else toe_out)
        self.key(("toes", side), toes, delay + seconds, delay)

    def step(
        self,
        side: int,
        at: tuple[float, float],
        seconds: float,
        delay: float = 0,
        toe_out: float | None = None,
        heel: float = 0,
    ) -> None:
        """Start a step, or bring down a lifted leg, to land on the ball with the heel at an angle."""
        end = delay + seconds
        if self.last(("free", side))[0]:
            self.slide(side, at, 0.04, delay - 0.04, toe_out)
            self.key(("free", side), 0, end, delay)
        else:
            self.slide(side, at, 0.8 * seconds, delay + 0.12 * seconds, toe_out)
        self.key(("lift", side), 0.05, delay + 0.5 * seconds, delay + 0.05 * seconds)
        self.key(("lift", side), 0, end)
        self.key(("heel", side), max(28.0, heel), delay + 0.3 * seconds, delay - 0.08)
        self.key(("heel", side), heel, end + 0.08)

    def stand(self, width: float | None = None, toe_out: float | None = None, seconds: float = 0.42) -> None:
        """Step into the stance with whichever feet are not in it, the further first."""
        width = width or self.width
        toes = self.toe_out if toe_out is None else toe_out
        misses = {
            side: np.hypot(*self.last(("spot", side)) - self.place(side * width, BALL_AHEAD))
            + abs(self.last(("toes", side))[0] - self.heading - side * toes) / 300
            + self.last(("free", side))[0]
            for side in BOTH
        }
        for side in sorted(BOTH, key=lambda side: -misses[side]):
            if misses[side] > 0.04:
                self.step(side, (side * width, 0), 0.9 * seconds, 0.1 * seconds, toe_out)
                self.go(seconds, (-side * 0.04, 0), height=-0.03, hips=(2, 0, 0))

    def read(self, channel: Channel, seconds: Array) -> Array:
        """A channel's values (T, n), through its keys without overshooting them."""
        times, values = zip(*self._keys[channel], strict=True)
        return PchipInterpolator([*times, times[-1] + 1], [*values, values[-1]])(
            np.minimum(seconds, times[-1])
        )


Move = Callable[[Dancer], None]
