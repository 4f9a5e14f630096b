"""The solver's inner loop: many small steps (Macklin et al. 2019). All vertices weigh the same."""

from typing import NamedTuple

import numpy as np

from dynact4d.actors.cloth.constraints import Bending
from dynact4d.actors.cloth.obstacle import Contacts, unit
from dynact4d.actors.cloth.vector import cross, dot, load, store, vector
from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel

FORCE_EVERY = 2
"""Steps between two evaluations of the soft forces."""
GRAVITY = 9.81
FLOOR_GAP = 0.004
_SHORTEST, _LONGEST = 0.96**2, 1.02**2  # an edge's squared length over its rest, between which it is elastic
_ELASTICITY = 0.03  # the share of its strain that an edge recovers in a step, within those limits
_MEMORY = 0.7  # the share of an edge's tension that the next step starts from
_MOST_TENSION = 0.15  # as a share of the edge's length that each end moves in a step
_SKIN_FRICTION, _FLOOR_FRICTION = 0.3, 0.5
_MOST_GRIP = 15.0  # m/s²: skin gives under taut cloth, which then slides
_FIBRE_FRICTION = 0.35  # m/s², against any motion of its own: this is what brings real cloth to a stop
# m/s², the hardest that a surface pushes, by role: it yields before cloth tears. Cloth beneath yields sooner.
_PUSH, _CUSHION_PUSH = (1200.0, 2500.0, 8000.0), 250.0
_AIR = 0.6  # kg/m³: half the air's density, for a drag coefficient of 1
_BREEZE = 0.6  # m/s added to the air speed, so that drag is still felt by slow cloth
_GLIDE = 0.6  # 1/s, the drag along the cloth


class Model(NamedTuple):
    """What stays fixed for a cloth of V vertices and E edges, at one step length.

    Attributes:
        edges: (E, 2), and `rest` (E,) their squared lengths.
        stiffness: What `bending`'s result is multiplied by to give an acceleration.
        viscosity: Seconds: damping of bending, as a multiple of its stiffness.
        density: kg/m².
        slack: (V,) metres that a vertex strays from its guide before it is pulled back.
        hold: (V,) the share of the excess that a step takes back; `brake` (V,) the same for its speed.
        step: Seconds.
    """

    edges: Array
    rest: Array
    bending: Bending
    stiffness: float
    viscosity: float
    density: float
    slack: Array
    hold: Array
    brake: Array
    step: float


@kernel
def cloth_normals(positions: Array, faces: Array) -> Array:
    """(V, 4) unit normals."""
    normals = np.zeros_like(positions)
    for f in range(len(faces)):
        origin = load(positions, faces[f, 0])
        area = cross(load(positions, faces[f, 1]) - origin, load(positions, faces[f, 2]) - origin)
        for corner in range(3):
            store(normals, faces[f, corner], load(normals, faces[f, corner]) + area)
    for v in range(len(normals)):
        store(normals, v, unit(load(normals, v)))
    return normals


@kernel
def _soft_forces(model: Model, x: Array, velocity: Array, normals: Array, calm: float, push: Array) -> None:
    """Set `push` to what gravity, bending and the air add to the move of each of the next few steps."""
    seconds, fall = FORCE_EVERY * model.step, vector(0.0, 0.0, -GRAVITY * model.step**2)
    ahead = np.empty_like(x)
    for v in range(len(x)):
        store(ahead, v, load(x, v) + model.viscosity * load(velocity, v))
    starts, columns, values = model.bending
    drag, keep = seconds * _AIR / model.density, 1 / (1 + seconds * (_GLIDE + calm))
    for v in range(len(x)):
        force = vector(0.0, 0.0, 0.0)
        for entry in range(starts[v], starts[v + 1]):
            force += values[entry] * load(ahead, columns[entry])
        speed, normal = load(velocity, v) - (seconds * model.stiffness) * force, load(normals, v)
        across = dot(speed, normal)
        loss = drag * (abs(across) + _BREEZE)
        change = keep * (speed - (across * loss / (1 + loss)) * normal) - load(velocity, v)
        store(push, v, fall + (model.step / FORCE_EVERY) * change)


@kernel
def _predict(
    model: Model, x: Array, previous: Array, velocity: Array, push: Array, guide: Array, pace: Array
) -> None:
    """Move freely for a step, then be pulled towards the guide, which itself moves on by `pace`."""
    for v in range(len(x)):
        start, target = load(x, v), load(guide, v) + load(pace, v)
        store(previous, v, start)
        store(guide, v, target)
        move = model.step * load(velocity, v) + load(push, v)
        stray = start + move - target
        distance = dot(stray, stray)
        if distance > model.slack[v] ** 2:
            excess = 1 - model.slack[v] / np.sqrt(distance)
            move -= excess * (model.hold[v] * stray + model.brake[v] * (move - load(pace, v)))
        store(x, v, start + move)


@kernel(inline="always")
def correction(length: float, wanted: float) -> float:
    """The share of an edge by which each end moves in to go from one squared length to another.

    One Newton step stands for the square root (Jakobsen 2001).
    """
    return 0.5 - wanted / (length + wanted)


@kernel
def _limit_stretch(edges: Array, rest: Array, tension: Array, x: Array) -> None:
    """Pull each edge with most of its last `tension` (E,), then correct that. One pass alone would sag."""
    for e in range(len(edges)):
        a, b = edges[e, 0], edges[e, 1]
        first, second = load(x, a), load(x, b)
        shift = tension[e] * (second - first)
        store(x, a, first + shift)
        store(x, b, second - shift)
    for e in range(len(edges)):
        a, b = edges[e, 0], edges[e, 1]
        first, second = load(x, a), load(x, b)
        span = second - first
        length = dot(span, span) * (1 + 4 * tension[e])
        wanted = min(max(length + _ELASTICITY * (rest[e] - length), _SHORTEST * rest[e]), _LONGEST * rest[e])
        share = correction(length, wanted)
        shift = (share - tension[e]) * span
        tension[e] = min(max(_MEMORY * share, 0.0), _MOST_TENSION)
        store(x, a, first + shift)
        store(x, b, second - shift)


@kernel
def _keep_apart(pairs: Array, gap: float, x: Array) -> None:
    for p in range(len(pairs)):
        a, b = pairs[p, 0], pairs[p, 1]
        span = load(x, b) - load(x, a)
        length = dot(span, span)
        if length < gap * gap:
            shift = 0.1 * correction(length, gap * gap) * span
            store(x, a, load(x, a) + shift)
            store(x, b, load(x, b) - shift)


@kernel
def _collide(
    contacts: Contacts, count: int, x: Array, previous: Array, done: float, share: float, step: float
) -> None:
    """Push vertices out of planes that have gone `done` of their way, `share` of it in this step."""
    for c in range(count):
        v, normal, travel = contacts.vertex[c], load(contacts.normal, c), load(contacts.travel, c)
        here = load(x, v)
        depth = dot(load(contacts.point, c) + done * travel - here, normal)
        if depth + contacts.cushion[c] > 0:
            slip = here - load(previous, v) - share * travel
            parting = dot(slip, normal)
            slip -= parting * normal
            soft = min(depth + contacts.cushion[c], _CUSHION_PUSH * step * step)
            depth = max(min(depth, _PUSH[contacts.role[c]] * step * step), soft)
            # Cloth that starts a step inside leaves at a walking pace, and is not fired out.
            depth = min(depth, max(0.3 * step - parting, 0.0))
            grip = min(_SKIN_FRICTION * depth, _MOST_GRIP * step * step)
            grip = min(grip / np.sqrt(dot(slip, slip) + 1e-30), 1.0)
            store(x, v, here + depth * normal - grip * slip)


@kernel
def _finish(x: Array, previous: Array, velocity: Array, pace: Array, floor: float, step: float) -> None:
    for v in range(len(x)):
        move, depth = load(x, v) - load(previous, v), floor + FLOOR_GAP - x[v, 2]
        if depth > 0:
            slip = move * vector(1.0, 1.0, 0.0)
            grip = min(_FLOOR_FRICTION * depth / np.sqrt(dot(slip, slip) + 1e-30), 1.0)
            move += vector(0.0, 0.0, depth) - grip * slip
        own = move - load(pace, v)
        move -= min(_FIBRE_FRICTION * step * step / np.sqrt(dot(own, own) + 1e-30), 1.0) * own
        store(x, v, load(previous, v) + move)
        store(velocity, v, move * (1 / step))


@kernel
def advance(
    model: Model,
    x: Array,
    velocity: Array,
    tension: Array,
    normals: Array,
    guide: Array,
    pace: Array,
    contacts: Contacts,
    count: int,
    pairs: Array,
    gap: float,
    steps: int,
    floor: float,
    calm: float,
) -> None:
    """Advance `x`, `velocity` and `guide`, all (V, 4), by one tick of `steps` steps, in place.

    Args:
        pace: (V, 4) how far the guide moves in a step.
        pairs: (P, 2) vertices of the cloth that keep apart, by `gap` metres.
        floor: The floor's height.
        calm: Extra damping, 1/s.
    """
    previous, push = np.empty_like(x), np.empty_like(x)
    for step in range(steps):
        if step % FORCE_EVERY == 0:
            _soft_forces(model, x, velocity, normals, calm, push)
        _predict(model, x, previous, velocity, push, guide, pace)
        _keep_apart(pairs, gap, x)
        _limit_stretch(model.edges, model.rest, tension, x)
        _collide(contacts, count, x, previous, (step + 1) / steps, 1 / steps, model.step)
        _finish(x, previous, velocity, pace, floor, model.step)
