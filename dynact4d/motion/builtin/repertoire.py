"""The ten built-in actions, each an endless shuffle of a few moves."""

from dataclasses import dataclass

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.motion.builtin import combat, dances, gaits, gestures, jumps, tumbling, workout
from dynact4d.motion.builtin.dancer import Dancer, Move
from dynact4d.motion.builtin.puppet import Puppet
from dynact4d.motion.clip import Clip


@dataclass(frozen=True)
class _Routine:
    """Moves, the one that always opens, and the seconds of it that have passed when the take starts."""

    moves: tuple[Move, ...]
    opening: Move | None = None
    under_way: float = 0.25


def _roll_and_turn(dancer: Dancer) -> None:
    tumbling.forward_roll(dancer)
    tumbling.about_turn(dancer)


_ROUTINES = {
    "idle_gesture": _Routine(
        (gestures.wave, gestures.point, gestures.explain, gestures.beckon, gestures.look_around)
    ),
    "walk": _Routine((gaits.walk,), under_way=2.0),
    "run": _Routine((gaits.run,), under_way=2.0),
    "jump": _Routine(
        (jumps.reach_jump, jumps.long_jump, jumps.turning_jump, jumps.tuck_jump, jumps.star_jump, jumps.hops)
    ),
    "exercise": _Routine((workout.jumping_jacks, workout.squats, workout.lunges, workout.knee_raises)),
    "stretch": _Routine(
        (workout.reach_up, workout.side_bends, workout.toe_touch, workout.twists, workout.arm_circles),
        under_way=0.4,
    ),
    "dance_ballet": _Routine(
        (dances.pirouette, dances.port_de_bras, dances.arabesque, dances.battement, dances.sautes),
        opening=dances.pirouette,
        under_way=0.35,
    ),
    "dance_salsa": _Routine(
        (dances.forward_basic, dances.side_basic, dances.cumbia, dances.right_turn, dances.cross_body),
        opening=dances.forward_basic,
        under_way=1.5,
    ),
    "martial_arts": _Routine(
        (
            combat.shuffle,
            combat.punches,
            combat.punches,
            combat.weave,
            combat.front_kick,
            combat.roundhouse,
            combat.bounce,
        ),
        opening=combat.shuffle,
        under_way=0.42,
    ),
    "acrobatics": _Routine(
        (tumbling.cartwheel, tumbling.cartwheel, _roll_and_turn), opening=tumbling.cartwheel
    ),
}


def compose(name: str, seconds: Array, seed: int) -> Clip:
    """A built-in action at evenly spaced times (T,). One seed gives one endless motion."""
    routine = _ROUTINES[name]
    choices, sway = np.random.default_rng([seed % 2**64, *name.encode()]).spawn(2)
    dancer = Dancer(choices)
    seconds = seconds + routine.under_way
    # The moves come in rounds, so that each is seen before any is seen again.
    queue = [routine.moves[index] for index in choices.permutation(len(routine.moves))]
    if routine.opening:
        queue.remove(routine.opening)
        queue.insert(0, routine.opening)
    while dancer.now < seconds[-1]:
        queue = queue or [routine.moves[index] for index in choices.permutation(len(routine.moves))]
        queue.pop(0)(dancer)
    return Puppet(dancer, seconds, sway).clip()
