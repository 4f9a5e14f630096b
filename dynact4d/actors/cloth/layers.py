"""Cloth over cloth. Both are measured by their height above the body, whose normals never crumple.

An inner layer cushions the body for the next one. Where that one is taut and sinks into the cushion, the
inner layer is drawn pressed flat beneath it.
"""

import numpy as np

from dynact4d.actors.cloth.obstacle import LAYER_GAP, Obstacle, Surface, unit
from dynact4d.actors.cloth.substeps import correction
from dynact4d.actors.cloth.vector import Vector, dot, load, store, vector
from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel

_DEEPEST = 0.06  # metres of cushion
HEADROOM = 0.1
"""Metres above the body from which a layer presses nothing."""
_SPREAD = 1.3  # how far a vertex's height counts, in the obstacle's radii
_ROUNDS, _GIVE = 14, (0.94**2, 1.06**2)  # of pressing, and how far it may change a squared length
_PRESSED_GAP, _FLATTEST = 0.004, 0.001  # metres: under the outer layer, and over the skin


@kernel(inline="always")
def _point_under(neighbours: Array, points: Array, here: Vector, spot: int) -> tuple[int, float]:
    """Walk from the point `spot` to the one nearest to `here`. Returns it and its squared distance."""
    last, least = -1, np.inf
    while spot != last:
        last = spot
        for k in range(neighbours.shape[1]):
            offset = here - load(points, neighbours[last, k])
            if dot(offset, offset) < least:
                spot, least = neighbours[last, k], dot(offset, offset)
    return spot, least


@kernel(inline="always")
def _remoteness(offset: Vector, least: float, radius: float) -> float:
    """0 for the point under a vertex, rising to 1 for those that the vertex does not reach."""
    return min(max(dot(offset, offset) - least, 0.0) / (_SPREAD * radius) ** 2, 1.0)


@kernel
def pile_up(obstacle: Obstacle, surface: Surface, cloth: Array, spots: Array) -> Surface:
    """The surface with its cushion raised to cover `cloth` (V, 4), whose vertices rest over `spots` (V,)."""
    points, normals, cushion = surface.points, surface.normals, surface.cushion.copy()
    neighbours = obstacle.neighbours
    for v in range(len(cloth)):
        here = load(cloth, v)
        spot, least = _point_under(neighbours, points, here, spots[v])
        height = min(dot(here - load(points, spot), load(normals, spot)), _DEEPEST) + LAYER_GAP
        for k in range(neighbours.shape[1]):
            i = neighbours[spot, k]
            remote = _remoteness(here - load(points, i), least, obstacle.radius)
            cushion[i] = max(cushion[i], height * (1 - remote * remote))
    return Surface(points, normals, cushion)


@kernel
def lower_lid(obstacle: Obstacle, surface: Surface, cloth: Array, spots: Array, lid: Array) -> None:
    """Lower the heights `lid` (S,) to wherever `cloth` (V, 4) comes nearer to the surface, in place."""
    points, neighbours = surface.points, obstacle.neighbours
    for v in range(len(cloth)):
        here = load(cloth, v)
        spot, least = _point_under(neighbours, points, here, spots[v])
        if least < HEADROOM**2:
            height = max(dot(here - load(points, spot), load(surface.normals, spot)), 0.0)
            for k in range(neighbours.shape[1]):
                i = neighbours[spot, k]
                remote = _remoteness(here - load(points, i), least, 1.2 * obstacle.radius)
                lid[i] = min(lid[i], height + (HEADROOM - height) * remote**4)


@kernel
def press_down(
    obstacle: Obstacle, surface: Surface, cloth: Array, spots: Array, lid: Array, edges: Array, rest: Array
) -> None:
    """Move `cloth` (V, 4) under the heights `lid` (S,), in place.

    Its `edges` (E, 2) stay near their squared lengths `rest` (E,), so that it slides aside where it must.
    """
    points, normals, neighbours = surface.points, surface.normals, obstacle.neighbours
    ways, floors, ceilings = np.empty_like(cloth), np.empty(len(cloth)), np.full(len(cloth), np.inf)
    for v in range(len(cloth)):
        here = load(cloth, v)
        spot, least = _point_under(neighbours, points, here, spots[v])
        normal, total, height, room = vector(0.0, 0.0, 0.0), 0.0, 0.0, 0.0
        for k in range(neighbours.shape[1]):
            i = neighbours[spot, k]
            weight = (1 - _remoteness(here - load(points, i), least, obstacle.radius)) ** 4
            total += weight
            normal += weight * load(normals, i)
            height += weight * dot(here - load(points, i), load(normals, i))
            room += weight * lid[i]
        store(ways, v, unit(normal))
        skin = dot(here, unit(normal)) - height / total
        floors[v] = skin + min(height / total, _FLATTEST)
        if room < 0.99 * HEADROOM * total:
            ceilings[v] = skin + max(room / total - _PRESSED_GAP, _FLATTEST)
    for _ in range(_ROUNDS):
        for e in range(len(edges)):
            first, second = load(cloth, edges[e, 0]), load(cloth, edges[e, 1])
            length = dot(second - first, second - first)
            if not _GIVE[0] * rest[e] < length < _GIVE[1] * rest[e]:
                wanted = min(max(length, _GIVE[0] * rest[e]), _GIVE[1] * rest[e])
                shift = correction(length, wanted) * (second - first)
                store(cloth, edges[e, 0], first + shift)
                store(cloth, edges[e, 1], second - shift)
        for v in range(len(cloth)):
            here, way = load(cloth, v), load(ways, v)
            level = dot(here, way)
            store(cloth, v, here + (min(max(level, floors[v]), ceilings[v]) - level) * way)
