"""A piece of cloth in motion, advanced one frame at a time.

A frame is split into *ticks*, each with its own contacts. A tick is a whole number of *beats*, each with its
own soft forces, and a beat is `FORCE_EVERY` steps.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dynact4d.actors.cloth.constraints import bending_matrix, edge_lengths, stretch_edges
from dynact4d.actors.cloth.folds import close_pairs
from dynact4d.actors.cloth.obstacle import IGNORED, Contacts, Obstacle, Surface, Tick, find_contacts
from dynact4d.actors.cloth.substeps import FORCE_EVERY, Model, advance, cloth_normals
from dynact4d.actors.cloth.vector import dot, load, padded, store
from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel

STEP_RATE = 1440
"""Steps a second, whatever the frame rate."""
RECOVERY = 0.001
"""Metres a second at which a still obstacle pushes out cloth that is too near it."""
_TICK_TRAVEL = 0.028  # metres that an obstacle may move before contacts are found afresh
_TICK_RATES = 55, 360  # the fewest and the most ticks a second
_FOLD_BEATS = 4  # the fewest beats between two searches for folds
_CONTACTS = 6  # room for each vertex, on average
_SLEEP_SPEED, _SLEEP_AFTER = 0.002, 0.2  # cloth sleeps once its mean speed, m/s, is lower for these seconds
_UNMOVED = 1e-7  # metres
_RESCUE = 80.0  # rad/s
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
        folds: (V,) bool, the vertices that collide with each other.
    """

    vertices: Array
    faces: Array
    density: float
    rigidity: float
    slack: Array
    spring: Array
    folds: Array


class Sweep(NamedTuple):
    """An obstacle going from one frame to the next. `roles` (R, V) is what its regions are to the cloth."""

    obstacle: Obstacle
    before: Surface
    after: Surface
    roles: Array


class Simulation:
    """The state of one `Cloth`, which starts at rest on `guide` (V, 4) and advances by 1 / `fps` seconds.

    Attributes:
        positions, velocities, guide: (V, 4), in the world.
        quiet: Seconds for which neither the cloth nor anything else has moved.
    """

    def __init__(self, cloth: Cloth, guide: Array, fps: float) -> None:
        self.cloth, self.fps, self.quiet = cloth, 0.0, 0.0
        self.positions, self.velocities, self.guide = guide.copy(), np.zeros_like(guide), guide.copy()
        self.set_rate(fps)
        self._faces, self._rest = cloth.faces.astype(np.uint32), padded(cloth.vertices)
        self._tension = np.zeros(len(self.model.edges))
        self._contacts = Contacts.empty(_CONTACTS * len(guide))
        self._folds = np.flatnonzero(cloth.folds).astype(np.uint32)
        self._fold_gap = 0.85 * float(np.sqrt(np.median(self.model.rest)))

    @property
    def asleep(self) -> bool:
        """Whether the cloth has come to rest. It then stays exactly as it is until something moves it."""
        return self.quiet > _SLEEP_AFTER

    def set_rate(self, fps: float) -> None:
        """Make each later `step` last 1 / `fps` seconds."""
        if fps != self.fps:
            self.fps, self._beats = fps, max(round(STEP_RATE / FORCE_EVERY / fps), 1)
            self.model = _make_model(self.cloth, 1 / (fps * self._beats * FORCE_EVERY))

    def step(
        self,
        guide: Array,
        sweep: Sweep | None = None,
        *,
        floor: float = 0,
        calm: float = 0,
        recovery: float = RECOVERY,
        strays: Array | None = None,
    ) -> None:
        """Advance to the frame where the guide is at `guide` (V, 4).

        Args:
            floor: The floor's height.
            calm: Extra damping, 1/s.
            recovery: As `RECOVERY`.
            strays: Indices of vertices that are drawn to their guides, through whatever is in the way.
        """
        model = self.model
        if sweep and strays is not None and len(strays):
            stray = np.isin(np.arange(len(guide)), strays)
            sweep = sweep._replace(roles=np.where(stray, np.int8(IGNORED), sweep.roles))
            hold, brake = _spring_shares(np.where(stray, _RESCUE, self.cloth.spring), model.step)
            model = model._replace(slack=np.where(stray, 0.0, model.slack), hold=hold, brake=brake)
        farthest = _farthest(sweep.before.points, sweep.after.points) if sweep else 0.0
        if max(farthest, _farthest(self.guide, guide)) > _UNMOVED or (sweep and _cushion_changes(sweep)):
            self.quiet = 0.0
        elif self.asleep:
            return
        start = self.positions.copy()
        pace, listed = (guide - self.guide) / (self._beats * FORCE_EVERY), -math.inf
        for first, last in pairwise(self._tick_beats(farthest)):
            normals, count = cloth_normals(self.positions, self._faces), 0
            if sweep:
                count = self._find_contacts(sweep, normals, first / self._beats, last / self._beats, recovery)
            if first - listed >= _FOLD_BEATS:
                pairs, listed = close_pairs(self.positions, self._rest, self._folds, self._fold_gap), first
            advance(
                model,
                self.positions,
                self.velocities,
                self._tension,
                normals,
                self.guide,
                pace,
                self._contacts,
                count,
                pairs,
                self._fold_gap,
                (last - first) * FORCE_EVERY,
                float(floor),
                float(calm),
            )
        self.guide[:] = guide
        speed = self.fps * _mean_distance(start, self.positions)
        self.quiet = self.quiet + 1 / self.fps if speed < _SLEEP_SPEED else 0.0

    def _tick_beats(self, farthest: float) -> list[int]:
        """Where a frame's ticks begin and end, in beats, given the metres that its fastest obstacle moves."""
        # Cloth that hangs free is struck by limbs. Other cloth moves with them, and needs half as many ticks.
        rate = min(farthest * self.fps / _TICK_TRAVEL, _TICK_RATES[1]) / (1 if len(self._folds) else 2)
        ticks = min(math.ceil(max(rate, _TICK_RATES[0]) / self.fps - 1e-9), self._beats)
        return [self._beats * tick // ticks for tick in range(ticks + 1)]

    def _find_contacts(self, sweep: Sweep, normals: Array, start: float, end: float, recovery: float) -> int:
        """Fill the contacts for a share of the frame, and return their number."""
        seconds, (first, last) = (end - start) / self.fps, (sweep.before, sweep.after)
        tick = Tick(
            _blend(first.points, last.points, start),
            _blend(first.points, last.points, end),
            _blend(first.normals, last.normals, start),
            (1 - end) * first.cushion + end * last.cushion,
            recovery * seconds,
        )
        return find_contacts(
            self._contacts,
            sweep.obstacle,
            tick,
            self.positions,
            seconds * self.velocities,
            normals,
            sweep.roles,
        )


def _cushion_changes(sweep: Sweep) -> bool:
    return bool(np.abs(sweep.after.cushion - sweep.before.cushion).max() > _UNMOVED)


def _spring_shares(frequency: Array, step: float) -> tuple[Array, Array]:
    """The shares of a vertex's offset and of its speed that an implicit step of a damped spring removes."""
    turn = frequency * step
    resistance = 1 + _BRAKE * turn + turn**2
    return turn**2 / resistance, _BRAKE * turn / resistance


def _make_model(cloth: Cloth, step: float) -> Model:
    edges = stretch_edges(cloth.faces)
    lengths = edge_lengths(cloth.vertices, edges)
    stiffness = cloth.rigidity / (cloth.density * np.sqrt(0.75) * np.mean(lengths**2))
    # Bending is explicit, and is stable while no mode is reversed by one application.
    interval = FORCE_EVERY * step
    ceiling = 0.2 / (stiffness * interval * (_VISCOSITY + interval) + 1e-30)
    hold, brake = _spring_shares(cloth.spring, step)
    return Model(
        edges=edges,
        rest=lengths**2,
        bending=bending_matrix(cloth.vertices, cloth.faces, ceiling),
        stiffness=float(stiffness),
        viscosity=_VISCOSITY,
        density=float(cloth.density),
        slack=cloth.slack.astype(float),
        hold=hold,
        brake=brake,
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


@kernel
def _mean_distance(before: Array, after: Array) -> float:
    total = 0.0
    for i in range(len(before)):
        step = load(after, i) - load(before, i)
        total += np.sqrt(dot(step, step))
    return total / len(before)
