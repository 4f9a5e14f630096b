"""Punches and kicks, from a guard with the left foot forward."""

from dynact4d.motion.builtin.dancer import BOTH, LEFT, RIGHT, Arm, Dancer, Leg

_GUARD = Arm(38, 14, 22, 122, 5, 5)
_FEET = {LEFT: (0.13, 0.2), RIGHT: (-0.17, -0.24)}
_TOE_OUT = {LEFT: -10, RIGHT: 42}


def _guard(d: Dancer, seconds: float) -> None:
    d.arms(_GUARD, seconds)
    d.go(seconds, (0, 0), height=-d.between(0.07, 0.1), hips=(5, 0, -24), spine=(9, 0, -4), head=(2, 0, 26))


def _plant(d: Dancer, side: int, seconds: float, delay: float = 0) -> None:
    d.step(side, _FEET[side], seconds, delay, _TOE_OUT[side], heel=0 if side == LEFT else 12)


def shuffle(d: Dancer) -> None:
    """Circle the opponent by a step with each foot."""
    left, forward = d.between(-0.28, 0.28), d.between(-0.25, 0.25)
    d.shift(left, forward, d.between(-35, 35))
    first = LEFT if left + forward > 0 else RIGHT
    _plant(d, first, 0.3)
    _plant(d, -first, 0.3, 0.3)
    d.key("height", -0.04, 0.3, 0)
    _guard(d, 0.62)


def punches(d: Dancer) -> None:
    """A combination of straight punches, hooks and uppercuts."""
    side = LEFT
    for _ in d.times(2, 4):
        seconds = d.between(0.2, 0.26)
        blows = Arm(92, 32, 40, 10, 45, 0), Arm(72, 55, 78, 85, 0, 0), Arm(78, 18, 5, 85, -65, 10)
        d.arm(side, blows[d.rng.choice(3, p=(0.6, 0.25, 0.15))], seconds)
        d.arm(-side, _GUARD, seconds)
        d.heels(12 if side == LEFT else 35, seconds, sides=[RIGHT])
        hips, spine = (-30, -16) if side == LEFT else (6, 26)
        d.go(
            seconds,
            (0, 0.08),
            height=-0.1,
            hips=(7, 0, hips),
            spine=(10, 0, spine),
            head=(2, 0, -hips - spine),
        )
        d.arm(side, _GUARD, 0.28)
        d.go(d.between(0.1, 0.2))
        side = -side
    d.heels(12, 0.3, sides=[RIGHT])
    _guard(d, 0.35)


def weave(d: Dancer) -> None:
    """Duck under a blow, and block another."""
    side = d.side()
    d.go(
        0.35,
        (side * 0.08, -0.03),
        height=-0.24,
        hips=(22, 0, -24),
        spine=(24, side * 12, 0),
        head=(-22, 0, 24),
    )
    d.go(0.35, (-side * 0.08, 0), height=-0.15, spine=(15, -side * 16, 0))
    d.arm(side, Arm(115, 35, 65, 90, 50), 0.28)
    d.go(0.35, (0, -0.04), height=-0.09, hips=(0, 0, -24), spine=(0, 0, -side * 12), head=(0, 0, 24))
    _guard(d, 0.35)


def _kick(d: Dancer, chamber: Leg, strike: Leg, hips: tuple[float, float, float], toe_out: float) -> None:
    """Kick with the back leg, turning on the front foot, and return to the guard."""
    d.go(0.25, (0.07, 0.14), height=-0.1)
    d.leg(RIGHT, chamber, 0.28)
    d.leg(RIGHT, strike, 0.16, 0.28)
    d.leg(RIGHT, chamber, 0.22, 0.46)
    d.arm(RIGHT, Arm(-25, 30, 15, 50), 0.4)
    d.pivot(LEFT, 0.4, toe_out=toe_out)
    d.heels(toe_out / 4, 0.2, sides=[LEFT])
    d.go(
        0.44,
        (0.1, 0.26),
        height=hips[1] / 700 - 0.03,
        hips=hips,
        spine=(14, -hips[1] / 2, -hips[2] / 2),
        head=(5, 0, -hips[2] / 2),
    )
    d.go(0.16)
    _plant(d, RIGHT, 0.4, 0.05)
    d.pivot(LEFT, 0.4, toe_out=_TOE_OUT[LEFT])
    d.heels(0, 0.2, 0.3, [LEFT])
    _guard(d, 0.55)


def front_kick(d: Dancer) -> None:
    """Snap the back foot forward."""
    high = d.between(70, 90)
    _kick(d, Leg(high, 4, 0, 120, 25), Leg(high - 5, 2, 0, 8, 20), (-16, 0, 4), 18)


def roundhouse(d: Dancer) -> None:
    """Swing the back leg round from the side."""
    high = d.between(42, 58)
    _kick(d, Leg(42, high - 5, -15, 115, 40), Leg(22, high, -15, 10, 45), (0, 34, 72), 85)


def bounce(d: Dancer) -> None:
    """Stay light on the feet."""
    for side in BOTH:
        d.go(0.22, (side * 0.03, side * 0.04), height=-0.05)
        _guard(d, 0.22)
