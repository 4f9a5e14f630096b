"""Ballet and salsa."""

from dynact4d.motion.builtin.dancer import BALL_AHEAD, BOTH, Arm, Dancer, Leg
from dynact4d.motion.builtin.jumps import spring
from dynact4d.motion.builtin.workout import recover

# Ballet's positions of the arms.
_LOW = Arm(14, 14, 65, 38, -35, 15)
_FIRST = Arm(55, 25, 75, 62, -50, 15)
_SECOND = Arm(22, 72, 30, 22, -40, 8)
_FIFTH = Arm(150, 45, 50, 48, -45, 15)
_TURNOUT = 35
_PASSE = Leg(48, 48, 45, 128, 45)
_DEMI_POINTE, _RISEN = 48, 0.06  # the heel's angle, and what it adds to the hips' height


def pirouette(d: Dancer) -> None:
    """Prepare in a plié, spin two or three times on the ball of one foot, and open into a lunge."""
    side, turns = d.side(), len(d.times(2, 3))  # the lifted leg, which the turn goes towards
    seconds = 0.35 + turns * d.between(0.55, 0.65)
    d.step(side, (side * 0.1, -0.3), 0.5, toe_out=_TURNOUT, heel=15)
    d.arm(side, _FIRST, 0.7)
    d.arm(-side, _SECOND, 0.7)
    d.go(0.75, (-side * 0.03, -0.06), height=-0.14, hips=(5, 0, -side * 10), spine=(0, 0, -side * 15))

    d.origin = complex(*d.last(("spot", -side)))
    d.shift(turn=side * (360 * turns + d.between(-40, 40)))
    d.key("pelvis", d.place(0, 0), 0.35, 0)
    d.key("heading", d.heading, seconds, 0)
    d.pivot(-side, seconds, toe_out=_TURNOUT)
    d.heels(_DEMI_POINTE, 0.22, sides=[-side])
    d.leg(side, _PASSE, 0.4)
    d.arm(side, _SECOND, 0.25)
    d.arms(_FIRST if d.side() > 0 else _FIFTH, 0.45, 0.25)
    for lap in range(turns):  # the head stays behind, then whips round
        d.key("head", (-4, 0, -side * 40), seconds * (lap + 0.45) / turns)
        d.key("head", (-4, 0, side * 25), seconds * (lap + 0.8) / turns)
    d.go(0.3, height=_RISEN, hips=(0, 0, 0), spine=(-4, 0, 0))
    d.go(seconds - 0.55)

    d.shift(side * d.width, -BALL_AHEAD)
    d.step(side, (side * 0.12, -0.42), 0.45, toe_out=_TURNOUT, heel=20)
    d.heels(0, 0.3, 0.15, [-side])
    d.arms(_SECOND, 0.7)
    d.key("head", (-6, 0, 0), 0.7)
    d.key("pelvis", d.place(-side * 0.05, -0.08), 0.7, 0.1)
    d.go(0.7, height=-0.1, spine=(-8, 0, 0))
    d.arms(_LOW, 0.7)
    d.stand(toe_out=_TURNOUT)


def port_de_bras(d: Dancer) -> None:
    """Carry the arms through their positions over a plié and a rise."""
    side, beat = d.side(), d.between(0.65, 0.85)
    d.arms(_FIRST, beat)
    d.go(beat, (0, 0), height=-d.between(0.13, 0.22), spine=(6, 0, 0), head=(10, side * 8, 0))
    d.arms(_FIFTH, beat)
    d.heels(_DEMI_POINTE, 0.6 * beat, 0.4 * beat)
    d.go(beat, (0, 0.07), height=_RISEN, spine=(-10, 0, 0), head=(-12, 0, 0))
    d.arm(side, _SECOND, beat)
    d.heels(0, beat)
    d.go(
        beat, (-side * 0.04, 0), height=-0.04, spine=(0, side * 24, side * 10), head=(0, side * 8, side * 30)
    )
    d.arms(_SECOND, beat)
    recover(d, beat)


def arabesque(d: Dancer) -> None:
    """Step forward and lift the other leg behind."""
    side, tilt = d.side(), d.between(32, 50)
    d.shift(forward=0.4)
    d.step(side, (side * 0.04, 0), 0.55, toe_out=25)
    d.arms(_FIRST, 0.6)
    d.heels(35, 0.3, 0.3, [-side])
    d.go(0.6, (0, -0.14), height=-0.08)
    d.leg(-side, Leg(-38, 12, 35, 8, 50), 0.8)
    d.arm(side, Arm(105 + tilt / 2, 12, 20, 10, 55, 5), 0.9)
    d.arm(-side, Arm(-12, 75, 10, 12), 0.9)
    d.go(
        1.0,
        (0, 0),
        height=-0.01,
        hips=(tilt, 0, -side * 8),
        spine=(-0.6 * tilt, 0, side * 8),
        head=(-12, 0, 0),
    )
    d.go(0.4, hips=(tilt + 5, 0, -side * 8))
    d.step(-side, (-side * d.width, 0), 0.8, toe_out=_TURNOUT)
    d.arms(_LOW, 0.9)
    recover(d, 0.85)
    d.stand(toe_out=_TURNOUT)


def battement(d: Dancer) -> None:
    """Throw a straight leg to the front, and then the other to the side."""
    side = d.side()
    d.arms(_SECOND, 0.5)
    for kick in (Leg(d.between(70, 95), 12, 35, 5, 50), Leg(30, d.between(55, 75), 50, 5, 50)):
        side = -side
        d.go(0.35, (-side * 0.08, 0), height=-0.06)
        d.arm(-side, _FIFTH, 0.5)
        d.leg(side, kick._replace(forward=kick.forward / 4, out=kick.out / 4), 0.2)
        d.leg(side, kick, 0.3, 0.2)
        d.go(
            0.5,
            height=-0.005,
            hips=(-kick.forward / 8, -side * kick.out / 6, 0),
            spine=(kick.forward / 10, side * kick.out / 8, 0),
        )
        d.leg(side, Leg(10, 5, 30, 15, 35), 0.45)
        d.step(side, (side * d.width, 0), 0.3, 0.3, _TURNOUT)
        d.arm(-side, _SECOND, 0.6)
        recover(d, 0.6)


def sautes(d: Dancer) -> None:
    """Small jumps, with the feet opening and closing."""
    d.arms(_LOW, 0.45)
    d.go(0.45, (0, 0), height=-0.16)
    for _ in d.times(1, 2):
        for width, arms in ((0.3, _SECOND), (d.width, _FIFTH)):
            d.arms(arms, 0.55)
            d.shift(turn=d.between(-40, 40))
            spring(d, d.between(0.12, 0.2), 0.2, width, _TURNOUT)
            d.go(0.2, height=-0.15)
    d.arms(_SECOND, 0.6)
    recover(d, 0.5)


def _salsa_bar(d: Dancer, side: int, to: tuple[float, float], beat: float, turn: float = 0) -> None:
    """Quick, quick, slow: one foot breaks to a place, the other marks time, and the first comes back."""
    home = side * 0.09, 0.0
    flourish = d.rng.random() < 0.3
    for foot, spot, count in ((side, to, 1), (-side, (-home[0], 0.0), 1), (side, home, 2)):
        if turn and spot != to:
            # The turn is made on the ball of the foot that stays down.
            ball = complex(*d.last(("spot", -foot)))
            d.origin = ball
            d.shift(turn=turn / 2)
            d.shift(foot * 0.09, -BALL_AHEAD)
            d.pivot(-foot, count * beat)
            d.heels(25, 0.3 * beat, sides=[-foot])
        d.step(foot, spot, (0.55 + 0.35 * count) * beat, heel=12 if spot == to else 0)
        for arm in BOTH:
            ahead = -arm * foot
            pose = Arm(12 + 20 * ahead, 28, 35, 92 + 14 * ahead, 35, 12)
            if turn and arm * turn < 0:
                pose = Arm(110, 80, -10, 70)
            elif flourish and arm == side:
                pose = Arm(25, 70 + 25 * count, -15, 30, 30, -10)
            d.arm(arm, pose, count * beat)
        # The hip settles over a foot after it has taken the weight.
        d.key("hips", (4, -foot * 7, foot * 11), (count + 0.45) * beat)
        d.key("spine", (0, foot * 10, -foot * 17), (count + 0.45) * beat)
        d.key("height", -0.05, 0.6 * beat)
        d.key("height", -0.03, (count + 0.1) * beat)
        d.key("head", (0, -foot * 3, foot * 6), (count + 0.4) * beat)
        d.go(count * beat, (0.55 * spot[0], 0.55 * spot[1]))


def _salsa(d: Dancer, left: tuple[float, float], right: tuple[float, float], turn: float = 0) -> None:
    beat, size = d.between(0.32, 0.36), d.between(0.85, 1.15)
    _salsa_bar(d, 1, (left[0] * size, left[1] * size), beat, turn)
    _salsa_bar(d, -1, (right[0] * size, right[1] * size), beat)


def forward_basic(d: Dancer) -> None:
    """Break forward on the left foot, and back on the right."""
    _salsa(d, (0.07, 0.32), (-0.07, -0.32))


def side_basic(d: Dancer) -> None:
    """Break to each side."""
    _salsa(d, (0.4, 0), (-0.4, 0))


def cumbia(d: Dancer) -> None:
    """Break behind on each foot."""
    _salsa(d, (0.0, -0.32), (0.0, -0.32))


def right_turn(d: Dancer) -> None:
    """Break forward and turn right round."""
    _salsa(d, (0.07, 0.25), (-0.07, -0.3), -360)


def cross_body(d: Dancer) -> None:
    """Break forward and change places by half a turn."""
    _salsa(d, (0.07, 0.3), (-0.07, -0.3), 180)
