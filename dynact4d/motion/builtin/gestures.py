"""What someone does while standing and talking."""

from dynact4d.motion.builtin.dancer import BOTH, HANGING, Arm, Dancer

ON_HIP = Arm(-22, 42, 75, 92, 0, -25)


def _lean(d: Dancer, seconds: float, look: float = 0, nod: float = 0) -> None:
    """Let time pass while the weight goes to one leg and the eyes to one side."""
    weight = d.between(-1, 1)
    d.go(
        seconds,
        (0.05 * weight, d.between(-0.01, 0.02)),
        height=-0.012,
        hips=(0, -4 * weight, 0.12 * look),
        spine=(d.between(-2, 4), 6 * weight, 0.3 * look),
        head=(nod, -2 * weight, 0.55 * look),
    )


def wave(d: Dancer) -> None:
    """Wave to someone."""
    side, beat = d.side(), d.between(0.22, 0.3)
    raised = Arm(d.between(35, 55), d.between(55, 85), -62, 85, 70, -5)
    d.arm(side, raised, 0.7)
    d.arm(-side, HANGING, 0.8)
    _lean(d, 0.7, side * d.between(0, 35), -4)
    for _ in d.times(2, 4):
        for swing in (-24, 18):
            d.arm(side, raised._replace(elbow=85 + swing, inward=-62 + swing / 3), beat)
            d.go(beat)
    d.arm(side, HANGING, 0.9)
    _lean(d, 0.6)


def point(d: Dancer) -> None:
    """Point at one thing, and then another."""
    side = d.side()
    d.arm(side, Arm(30, 15, 15, 100), 0.45)
    d.arm(-side, ON_HIP if d.side() > 0 else HANGING, 0.9)
    _lean(d, 0.45)
    for _ in d.times(1, 2):
        out, up = d.between(5, 65), d.between(-10, 25)
        d.arm(side, Arm(85 + up - out / 2, out, 25, 10, 40, 0), 0.55)
        _lean(d, 0.6, side * out, -up / 2)
        d.go(d.between(0.1, 0.3))
    d.arm(side, HANGING, 0.9)
    _lean(d, 0.5)


def explain(d: Dancer) -> None:
    """Talk with both hands."""
    for _ in d.times(3, 6):
        seconds = d.between(0.4, 0.7)
        for side in BOTH:
            pose = Arm(
                d.between(5, 35),
                d.between(8, 25),
                d.between(-25, 30),
                d.between(60, 110),
                d.between(-65, 0),
                -12,
            )
            d.arm(side, pose, seconds * d.between(0.8, 1))
        _lean(d, seconds, d.between(-20, 20), d.between(-5, 9))


def beckon(d: Dancer) -> None:
    """Call someone over."""
    side = d.side()
    d.arm(-side, HANGING, 0.7)
    for _ in d.times(2, 3):
        d.arm(side, Arm(58, 28, -5, 30, -65, -10), 0.5)
        _lean(d, 0.5, side * 25)
        d.arm(side, Arm(42, 15, 12, 115, -70, 30), 0.4)
        d.go(0.4)


def look_around(d: Dancer) -> None:
    """Look both ways with hands on hips, and turn."""
    side = d.side()
    d.arms(ON_HIP, 0.8)
    _lean(d, 0.9, -side * d.between(35, 70))
    _lean(d, 1.0, side * d.between(35, 70))
    d.shift(d.between(-0.15, 0.15), d.between(-0.15, 0.15), side * d.between(20, 45))
    d.arms(HANGING, 0.9)
    d.stand(seconds=0.55)
