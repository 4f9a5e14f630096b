"""Keeps one leg out of the other, by moving the feet apart and swivelling the knees."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.motion.clip import ANKLES, BALLS, HIPS, KNEES
from dynact4d.motion.rotations import dot, length, on_floor, unit
from dynact4d.motion.signals import cover, smooth
from dynact4d.motion.skeleton import Skeleton

# A leg as spheres: each one's place, from 0 at the hip to 1 at the knee, 2 at the ankle and 3 at the ball,
# and its radius in girths. The tops of the thighs are left out, since they always touch.
_PLACES = np.array([0.45, 0.62, 0.8, 1.0, 1.18, 1.36, 1.55, 1.78, 2.0, 2.5, 3.0])
_RADII = np.array([0.88, 0.86, 0.78, 0.68, 0.66, 0.66, 0.56, 0.48, 0.48, 0.52, 0.52])
_WITH_ANKLE = np.minimum(_PLACES / 2, 1)  # how far each sphere goes when the ankle is moved, and the knee
_WITH_KNEE = np.maximum(1 - np.abs(_PLACES - 1), 0)
_MOST_SWIVEL = 0.5  # radians
_SWIVEL_EASE = 20  # square radians at the knee that cost as much as a square metre at the foot


@dataclass(frozen=True)
class Parting:
    """How far the legs are taken from where the clip has them.

    Attributes:
        feet: (T, 2) complex metres along the floor.
        knees: (T, 2) radians about the line from hip to ankle.
    """

    feet: Array
    knees: Array

    def widened(self, skeleton: Skeleton, joints: Array, footed: Array) -> Self:
        """This parting, and as much more as the `joints` (T, 24, 3) that came of it still need."""
        feet, knees = _way_apart(skeleton, joints, footed)
        knees = _MOST_SWIVEL * np.tanh((self.knees + knees) / _MOST_SWIVEL)
        return type(self)(self.feet + _foreseen(feet, footed), knees)


def _way_apart(skeleton: Skeleton, joints: Array, footed: Array) -> tuple[Array, Array]:
    """Moves (T, 2) of the feet and turns (T, 2) of the knees that part the legs.

    A foot that is `footed` (T, 2), from 0 to 1, leaves most of the work to the other foot and to the knees.
    """
    chain = joints[:, np.transpose([HIPS, KNEES, ANKLES, BALLS])]
    centres = np.maximum(1 - np.abs(_PLACES[:, None] - np.arange(4)), 0) @ chain
    apart = centres[:, 0, :, None] - centres[:, 1, None]
    depths = skeleton.girth * (_RADII[:, None] + _RADII) - length(apart)
    frames, left, right = np.nonzero(depths > 0)
    spheres, depths = np.column_stack([left, right]), depths[frames, left, right]
    normals = unit(apart[frames, left, right])[:, None] * [[1], [-1]]

    # The least move of the feet and the knees that parts each pair of spheres.
    sideways = np.cross(unit(chain[:, :, 2] - chain[:, :, 0]), chain[:, :, 1] - chain[:, :, 0])
    by_foot = on_floor(normals) * _WITH_ANKLE[spheres]
    by_knee = dot(normals, sideways[frames]) * _WITH_KNEE[spheres]
    feet, knees = by_foot * (1 - 0.8 * footed[frames]), by_knee * _SWIVEL_EASE
    shares = depths / (((feet * by_foot.conj()).real + knees * by_knee).sum(axis=1) + 0.02)
    feet, knees = (_envelope(part * shares[:, None], frames, len(joints)) for part in (feet, knees))
    return feet, knees


def _envelope(moves: Array, frames: Array, count: int) -> Array:
    """One smooth move (count, 2) for many (N, 2) in `frames`: as large as the largest, along their sum."""
    ways, needs = np.zeros((count, 2), moves.dtype), np.zeros((count, 2))
    np.add.at(ways, frames, moves * np.abs(moves))
    np.maximum.at(needs, frames, np.abs(moves))
    ways = smooth(ways, 4)
    return smooth(ways / (np.abs(ways) + 1e-9) * cover(needs, 2), 2.5)


def _foreseen(moves: Array, footed: Array) -> Array:
    """Complex moves (T, 2) brought forward, since a foot can only be moved before it is put down."""
    early = np.zeros_like(moves)
    for side in range(2):
        move, series = 0j, []
        for needed, firm in zip(moves[::-1, side].tolist(), footed[::-1, side].tolist(), strict=True):
            size = abs(move) + 1e-12
            move = max(needed, move * max(0, 1 - 0.0003 / size - 0.15 * (1 - firm)), key=abs)
            series.append(move)
        early[::-1, side] = series
    return smooth(early, 2)
