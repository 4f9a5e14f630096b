"""A piece of cloth in motion, advanced one frame at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dynact4d.actors.cloth.constraints import bending_matrix, edge_lengths, stretch_edges
from dynact4d.actors.cloth.folds import close_pairs
from dynact4d.actors.cloth.obstacle import BRUSHED, WORN, Contacts, Obstacle, add_contacts, relieve_pinches
from dynact4d.actors.cloth.substeps import FORCE_EVERY, Model, advance, cloth_normals
from dynact4d.actors.cloth.vector import dot, load, padded, store
from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel

STEP_RATE = 1440
"""Steps a second, whatever the frame rate."""
_TICK_TRAVEL = 0.025  # metres that an obstacle may move before contacts are found afresh
_MOST_TICKS = 4  # in a sixtieth of a second
_CONTACTS = 6  # room for each vertex, on average
_VISCOSITY = 0.01  # seconds
_BRAKE = 0.6  # twice the damping ratio of the pull towards the guide


@dataclass(frozen=True, eq=False)
class Cloth:
    """A triangle mesh of V vertices, of about even spacing, and how it is held.

    Each vertex has a *guide*: where it would be if it simply followed the skeleton. A vertex is free within
    `slack` of its guide, and beyond that a spring pulls it back. No slack and a hard spring pin it.

    Attributes:
        vertices: (V, 3) the shape at rest, metres, which gives the edges their lengths.
        faces: (F, 3), anticlockwise seen from outside.
        density: kg/m².
        rigidity: Resistance to bending, N m.
        slack: (V,) metres.
        spring: (V,) the spring's natural frequency, rad/s.
        thickness: (V,) metres kept from obstacles.
        folds: (V,) bool, the vertices that collide with each other.
    """

    vertices: Array
    faces: Array
    density: float
    rigidity: float
    slack: Array
    spring: Array
    thickness: Array
    folds: Array


class Sweep(NamedTuple):
    """An obstacle during one frame.

    Attributes:
        before, after: (S, 4) its points at the frame's two ends; `normals_before`, `normals_after` likewise.
        roles: (R, V) what each of its regions is to each vertex of the cloth.
    """

    obstacle: Obstacle
    before: Array
    normals_before: Array
    after: Array
    normals_after: Array
    roles: Array


class Simulation:
    """The state of one `Cloth`, which starts at rest on `guide` (V, 4) and advances by 1 / `fps` seconds.

    Attributes:
        positions, velocities: (V, 4), in the world.
    """

    def __init__(self, cloth: Cloth, guide: Array, fps: float) -> None:
        self.cloth, self.fps = cloth, 0.0
        self.positions, self.velocities, self._guide = guide.copy(), np.zeros_like(guide), guide.copy()
        self.set_rate(fps)
        self._faces, self._rest = cloth.faces.astype(np.uint32), padded(cloth.vertices)
        self._contacts = Contacts.empty(_CONTACTS * len(guide))
        self._folds = np.flatnonzero(cloth.folds).astype(np.uint32)
        self._fold_gap = 0.85 * float(np.sqrt(np.median(self._model.rest)))

    def set_rate(self, fps: float) -> None:
        """Make each later `step` last 1 / `fps` seconds."""
        if fps != self.fps:
            self.fps, self._beats = fps, max(round(STEP_RATE / FORCE_EVERY / fps), 1)
            self._model = _make_model(self.cloth, 1 / (fps * self._beats * FORCE_EVERY))

    def step(self, guide: Array, sweeps: Sequence[Sweep] = (), *, floor: float = 0, calm: float = 0) -> None:
        """Advance to the frame where the guide is at `guide` (V, 4). `calm` is extra damping, 1/s."""
        farthest = max((_farthest(sweep.before, sweep.after) for sweep in sweeps), default=0.0)
        ticks = math.ceil(max(min(farthest / _TICK_TRAVEL, _MOST_TICKS * 60 / self.fps), 55 / self.fps))
        ticks = min(ticks, self._beats)
        pace = (guide - self._guide) / (self._beats * FORCE_EVERY)
        for first, last in pairwise(self._beats * tick // ticks for tick in range(ticks + 1)):
            count = self._find_contacts(sweeps, first / self._beats, last / self._beats)
            pairs = close_pairs(self.positions, self._rest, self._folds, self._fold_gap)
            advance(
                self._model,
                self.positions,
                self.velocities,
                cloth_normals(self.positions, self._faces),
                self._guide,
                pace,
                self._contacts,
                count,
                pairs,
                np.full(len(pairs), self._fold_gap**2),
                (last - first) * FORCE_EVERY,
                float(floor),
                float(calm),
            )
        self._guide[:] = guide

    def _find_contacts(self, sweeps: Sequence[Sweep], start: float, end: float) -> int:
        """Fill the contacts for a share of the frame. Those that must win come last. Returns their number."""
        cloth = self.positions, self.velocities * ((end - start) / self.fps), self.cloth.thickness
        surfaces = [
            (
                sweep.obstacle,
                _blend(sweep.before, sweep.after, start),
                _blend(sweep.before, sweep.after, end),
                _blend(sweep.normals_before, sweep.normals_after, start),
            )
            for sweep in sweeps
        ]
        counts = [0]
        for role in (BRUSHED, WORN):
            counts.append(counts[-1])
            for sweep, surface in zip(sweeps, surfaces, strict=True):
                counts[-1] = add_contacts(self._contacts, counts[-1], *surface, *cloth, sweep.roles, role)
        relieve_pinches(self._contacts, counts[1], counts[2], self.positions)
        return counts[2]


def _make_model(cloth: Cloth, step: float) -> Model:
    edges = stretch_edges(cloth.faces)
    lengths = edge_lengths(cloth.vertices, edges)
    stiffness = cloth.rigidity / (cloth.density * np.sqrt(0.75) * np.mean(lengths**2))
    # Bending is explicit, and is stable while no mode is reversed by one application.
    interval = FORCE_EVERY * step
    ceiling = 0.2 / (stiffness * interval * (_VISCOSITY + interval) + 1e-30)
    turn = cloth.spring * step
    resistance = 1 + _BRAKE * turn + turn**2
    return Model(
        edges=edges,
        rest=lengths**2,
        bending=bending_matrix(cloth.vertices, cloth.faces, ceiling),
        stiffness=float(stiffness),
        viscosity=_VISCOSITY,
        density=float(cloth.density),
        slack=cloth.slack.astype(float),
        hold=turn**2 / resistance,
        brake=_BRAKE * turn / resistance,
        step=step,
    )


@kernel
def _blend(before: Array, after: Array, share: float) -> Array:
    between = np.empty_like(before)
    for i in range(len(before)):
        store(between, i, (1 - share) * load(before, i) + share * load(after, i))
    return between


@kernel
def _farthest(before: Array, after: Array) -> float:
    longest = 0.0
    for i in range(len(before)):
        step = load(after, i) - load(before, i)
        longest = max(longest, dot(step, step))
    return np.sqrt(longest)
