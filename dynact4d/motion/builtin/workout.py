"""Exercises and stretches."""

from dynact4d.motion.builtin.dancer import BOTH, HANGING, OVERHEAD, Arm, Dancer, Leg
from dynact4d.motion.builtin.gestures import ON_HIP
from dynact4d.motion.builtin.jumps import crouch, spring

_LEVEL = (0, 0, 0)


def recover(d: Dancer, seconds: float) -> None:
    """Come upright over the stance."""
    d.go(seconds, (0, 0), height=-0.015, hips=_LEVEL, spine=_LEVEL, head=_LEVEL)


def jumping_jacks(d: Dancer) -> None:
    """Jump the feet apart and together, with the arms going up and down."""
    wide, height = d.between(0.3, 0.4), d.between(0.05, 0.08)
    d.arms(HANGING, 0.35)
    crouch(d, 0.1, 0.35)
    for _ in d.times(3, 5):
        for width, arms in ((wide, Arm(22, 155, -55, 28, 45)), (d.width, Arm(4, 12, 5, 15))):
            d.arms(arms, 0.48)
            spring(d, height, 0.14, width)
            crouch(d, 0.08, 0.13)
    recover(d, 0.3)


def squats(d: Dancer) -> None:
    """Sit back and stand, with the arms out in front."""
    depth, seconds = d.between(0.3, 0.42), d.between(0.75, 1.0)
    d.arms(Arm(20, 10, 15, 60), 0.6)
    d.stand(0.2, 18)
    for _ in d.times(2, 3):
        d.arms(Arm(115, 12, 15, 12, 60), seconds)
        crouch(d, depth, seconds)
        d.arms(HANGING, seconds)
        recover(d, seconds)
    d.stand()


def lunges(d: Dancer) -> None:
    """Step forward into a lunge on each leg."""
    first, stride, depth = d.side(), d.between(0.65, 0.8), d.between(0.26, 0.34)
    d.arms(ON_HIP, 0.6)
    for side in (first, -first):
        d.step(side, (side * d.width, stride), 0.55)
        d.heels(50, 0.7, 0.35, [-side])
        d.go(0.55, (0, 0.4 * stride), height=-0.09, hips=(4, 0, 0))
        d.go(0.55, (0, 0.52 * stride), height=-depth)
        d.heels(0, 0.7, 0.15, [-side])
        d.go(0.5, (0, 0.36 * stride), height=-0.1)
        d.step(side, (side * d.width, 0), 0.55)
        recover(d, 0.6)


def knee_raises(d: Dancer) -> None:
    """March on the spot, turning towards each raised knee."""
    side, seconds, high = d.side(), d.between(0.36, 0.48), d.between(75, 100)
    for _ in d.times(4, 6):
        side = -side
        d.leg(side, Leg(high, 4, 0, 105, 25), seconds)
        d.arm(-side, Arm(55, 10, 25, 100), seconds)
        d.arm(side, Arm(-35, 15, 10, 80), seconds)
        d.go(seconds, (-side * 0.07, 0), height=-0.012, hips=(-6, -side * 3, 0), spine=(12, 0, side * 20))
        d.step(side, (side * d.width, 0), seconds)
        d.go(seconds, (0, 0), height=-0.035, hips=_LEVEL, spine=(3, 0, 0))


def reach_up(d: Dancer) -> None:
    """Stretch tall on tiptoe, and let the arms down through the sides."""
    seconds = d.between(1.1, 1.5)
    d.arms(OVERHEAD, seconds)
    d.heels(28, seconds / 2, seconds / 2)
    d.go(seconds, (0, 0.05), height=0.035, spine=(-12, 0, 0), head=(-18, 0, 0))
    d.go(0.6, spine=(-16, d.between(-8, 8), 0))
    d.arms(Arm(5, 90, -20, 10), 0.8)
    d.arms(HANGING, 0.8, 0.8)
    d.heels(0, 1.0)
    recover(d, 1.4)


def side_bends(d: Dancer) -> None:
    """Arch to each side with an arm overhead."""
    first, seconds, bend = d.side(), d.between(1.2, 1.6), d.between(28, 38)
    d.arms(Arm(5, 45, 10, 25), 0.8)
    d.stand(0.25)
    for side in (first, -first):
        d.arm(-side, Arm(25, 160, -70, 40, 10), seconds)
        d.arm(side, ON_HIP, seconds)
        d.go(
            seconds,
            (-side * 0.07, 0),
            height=-0.03,
            hips=(0, side * 7, 0),
            spine=(2, side * bend, 0),
            head=(0, side * 10, 0),
        )
        d.go(0.5, spine=(2, side * (bend + 5), 0))
    d.arms(HANGING, 1.2)
    recover(d, 1.0)
    d.stand()


def toe_touch(d: Dancer) -> None:
    """Fold forward, bounce a little, and roll up."""
    fold, seconds = d.between(62, 75), d.between(1.3, 1.7)
    d.arms(Arm(140, 25, 10, 15, 50), 0.9)
    d.go(0.9, spine=(-8, 0, 0))
    d.arms(Arm(112, 8, 15, 10, 60), seconds)
    d.go(seconds, (0, -0.14), height=-0.04, hips=(fold, 0, 0), spine=(48, 0, 0), head=(12, 0, 0))
    for extra in (-6, 4):
        d.go(0.4, hips=(fold + extra, 0, 0))
    d.arms(HANGING, seconds)
    recover(d, seconds)


def twists(d: Dancer) -> None:
    """Turn the trunk from side to side with the arms out."""
    side, seconds = d.side(), d.between(0.9, 1.2)
    d.arms(Arm(20, 60, 10, 30), 0.8)
    d.stand(0.22)
    for _ in d.times(3, 4):
        side = -side
        d.arm(side, Arm(-15, 78, 0, 15), seconds)
        d.arm(-side, Arm(68, 25, 65, 80), seconds)
        d.go(
            seconds,
            (0, 0),
            height=-0.04,
            hips=(0, 0, side * 22),
            spine=(2, 0, side * 42),
            head=(0, 0, side * 25),
        )
    d.arms(HANGING, 1.0)
    recover(d, 0.8)
    d.stand()


def arm_circles(d: Dancer) -> None:
    """Draw wide circles with both arms."""
    seconds = d.between(0.4, 0.55)
    for _ in d.times(2, 3):
        for pose, arch in (
            (Arm(70, 35, 10), 4),
            (Arm(75, 125, -35), -6),
            (Arm(-15, 95, -20), -8),
            (Arm(-10, 30), 2),
        ):
            for side in BOTH:
                d.arm(side, pose, seconds)
            d.go(seconds, spine=(arch, 0, 0), head=(arch, 0, 0))
