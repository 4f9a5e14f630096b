"""What cloth collides with: a moving surface seen as oriented points, and the contacts that it gives.

Near a cloth vertex the surface is the weighted mean of a few points' tangent planes (implicit moving least
squares, Kolluri 2008). That is smooth, so resting cloth does not chatter as it does on a mesh's facets. The
points are grouped in regions, such as a forearm, and a vertex may touch several regions at once.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dynact4d.actors.cloth.vector import Vector, cross, dot, load, store, vector
from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel

IGNORED, BRUSHED, WORN, ENCLOSED = -1, 0, 1, 2
"""What a region is to a cloth vertex. Where two regions pinch a vertex, the later role wins.

An enclosed region, such as a leg in a skirt, belongs on the cloth's inner side, and only that side feels it.
So if it ever breaks through, nothing stops it from going back.
"""

THICKNESS = 0.005
"""Metres that cloth keeps from an obstacle."""
LAYER_GAP = 0.002
"""Metres that cloth keeps from the cloth beneath it, beyond `THICKNESS`."""

_NEIGHBOURS = 8
_FIRM_CUSHION = 0.004  # metres of a cushion that do not yield
_RECOVERY = 0.6  # the share of an overlap that one tick undoes
_WRONG_SIDE = -0.3  # the cosine between the normals of cloth and skin below which the cloth is inside out
_WEDGE = 0.5  # the cosine between two planes, negated, above which they pinch cloth and cannot squeeze it out
_LOOKAHEAD = 0.008  # metres of unforeseen travel that a contact allows for
_DEPTH = (0.025, 0.06, 0.06)  # metres behind a surface at which a vertex has passed through it, by role


class Obstacle(NamedTuple):
    """The fixed structure of a surface of S points, sorted by region and then along each region.

    Attributes:
        starts: (R + 1,) where each region's points begin.
        neighbours: (S, 8) each point and its nearest on the same side of the surface.
        compass: (S, 4) neighbours to the east, north, west and south, which give the normal in any pose.
        radius: Metres over which a point's tangent plane counts.
    """

    starts: Array
    neighbours: Array
    compass: Array
    radius: float


class Surface(NamedTuple):
    """An obstacle in one frame: `points` and `normals` (S, 4), and `cushion` (S,), metres of cloth on it."""

    points: Array
    normals: Array
    cushion: Array


class Contacts(NamedTuple):
    """Room for C planes that each keep one cloth vertex out, during one tick.

    Attributes:
        vertex: (C,) which vertex.
        normal, point, travel: (C, 4) the plane at the tick's start, and how far it moves by the tick's end.
        role: (C,) `BRUSHED`, `WORN` or `ENCLOSED`.
        cushion: (C,) metres above the plane that push softly, because other cloth lies there.
    """

    vertex: Array
    normal: Array
    point: Array
    travel: Array
    role: Array
    cushion: Array

    @classmethod
    def empty(cls, room: int) -> "Contacts":
        normal, point, travel = np.zeros((3, room, 4))
        return cls(np.zeros(room, np.uint32), normal, point, travel, np.zeros(room, np.uint8), np.zeros(room))


class Tick(NamedTuple):
    """An obstacle during the short time for which one set of contacts holds.

    Attributes:
        before, after, normals: (S, 4) its points at the two ends, and its normals.
        cushion: (S,) metres of cloth that lie on each point.
        recovery: Metres that a still surface moves a vertex which is too near it.
    """

    before: Array
    after: Array
    normals: Array
    cushion: Array
    recovery: float


def make_obstacle(points: Array, normals: Array, regions: Array, spacing: float) -> Obstacle:
    """Link points (S, 3) at rest, about `spacing` apart and sorted by `regions` (S,)."""
    keys = np.hstack([points, 1.2 * spacing * normals])
    _, neighbours = KDTree(keys).query(keys, _NEIGHBOURS)
    own = np.arange(len(points))[:, None]
    neighbours = np.where(np.einsum("snk,sk->sn", normals[neighbours], normals) > 0, neighbours, own)
    east = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    north = np.cross(normals, east)
    reach = np.einsum("snk,dsk->sdn", points[neighbours], np.stack([east, north, -east, -north]))
    compass = np.take_along_axis(neighbours, reach.argmax(axis=2), axis=1)
    starts = np.searchsorted(regions, np.arange(regions.max() + 2))
    return Obstacle(starts, neighbours.astype(np.uint32), compass.astype(np.uint32), spacing)


@kernel
def surface_normals(obstacle: Obstacle, points: Array) -> Array:
    """(S, 4) unit normals of the surface when its points are at `points` (S, 4)."""
    normals, compass = np.empty_like(points), obstacle.compass
    for i in range(len(points)):
        east = load(points, compass[i, 0]) - load(points, compass[i, 2])
        north = load(points, compass[i, 1]) - load(points, compass[i, 3])
        store(normals, i, unit(cross(east, north)))
    return normals


@kernel(inline="always")
def unit(direction: Vector) -> Vector:
    """The direction at length 1, or zero where it has none."""
    return direction * (1 / np.sqrt(dot(direction, direction) + 1e-30))


@kernel
def _nearest(x: Array, y: Array, z: Array, px: float, py: float, pz: float) -> int:
    """The index of the nearest point. An integer minimum over distance and index together vectorises."""
    best = np.int32(0x7FFFFFFF)
    qx, qy, qz = np.float32(px), np.float32(py), np.float32(pz)
    for i in range(len(x)):
        dx, dy, dz = x[i] - qx, y[i] - qy, z[i] - qz
        bits = np.float32(dx * dx + dy * dy + dz * dz).view(np.int32)
        best = min(best, np.int32((bits & np.int32(-4096)) | np.int32(i)))
    return int(best & 4095)


@kernel
def find_contacts(
    contacts: Contacts,
    obstacle: Obstacle,
    tick: Tick,
    positions: Array,
    travel: Array,
    outward: Array,
    roles: Array,
) -> int:
    """Fill `contacts` for one tick, and return their number.

    Args:
        positions, travel: (V, 4) the cloth at the tick's start, and where its speed would take it from there.
        outward: (V, 4) the cloth's normals.
        roles: (R, V) what each region is to each vertex.
    """
    before, after, normals, neighbours = tick.before, tick.after, tick.normals, obstacle.neighbours
    cloth = np.ascontiguousarray(positions[:, :3].T).astype(np.float32)
    near, count = np.empty(len(positions), np.bool_), 0
    for region in range(len(roles)):
        first, last = obstacle.starts[region], obstacle.starts[region + 1]
        xs, ys, zs = _columns(before[first:last])
        _mark_near(before[first:last], after[first:last], tick.cushion[first:last].max(), cloth, near)
        for v in np.flatnonzero(near):
            if roles[region, v] == IGNORED:
                continue
            here = load(positions, v)
            nearest = first + _nearest(xs, ys, zs, cloth[0, v], cloth[1, v], cloth[2, v])
            offset, role = here - load(before, nearest), roles[region, v]
            height, distance = dot(offset, load(normals, nearest)), dot(offset, offset)
            closing = load(travel, v) - (load(after, nearest) - load(before, nearest))
            room = height - tick.cushion[nearest] - THICKNESS - _LOOKAHEAD
            if height < -_DEPTH[role] or (room > 0 and room * room > dot(closing, closing)):
                continue
            if role == ENCLOSED and dot(load(outward, v), load(normals, nearest)) < _WRONG_SIDE:
                continue
            if distance > 1.5 * height * height + 2 * obstacle.radius**2 or count == len(contacts.vertex):
                continue
            normal = moved = vector(0.0, 0.0, 0.0)
            total = gap = cushion = 0.0
            beaten = False
            for k in range(_NEIGHBOURS):
                i = neighbours[nearest, k]
                start, facing = load(before, i), load(normals, i)
                offset = here - start
                further = dot(offset, offset) - distance
                beaten |= (further < 0) & ((i < first) | (i >= last))
                weight = max(obstacle.radius**2 - further, 0.0) ** 2
                total += weight
                gap += weight * dot(offset, facing)
                cushion += weight * tick.cushion[i]
                normal += weight * facing
                moved += weight * (load(after, i) - start)
            if beaten:  # the next region is nearer, and gives this contact
                continue
            moved, firm = moved * (1 / total), min(cushion / total, _FIRM_CUSHION)
            overlap = THICKNESS + firm - gap / total
            # Overlap is undone only as fast as things move, so a still body cannot keep cloth trembling.
            allowed = tick.recovery + 0.5 * np.sqrt(dot(moved, moved)) + 0.3 * np.sqrt(dot(closing, closing))
            soft, hard = overlap + cushion / total - firm, min(overlap, _RECOVERY * overlap, allowed)
            normal = unit(normal)
            contacts.vertex[count], contacts.role[count] = v, role
            contacts.cushion[count] = min(soft, _RECOVERY * soft, allowed) - hard
            store(contacts.normal, count, normal)
            store(contacts.point, count, here + hard * normal)
            store(contacts.travel, count, moved)
            count += 1
    _relieve_pinches(contacts, count, positions)
    return count


@kernel
def _columns(points: Array) -> tuple[Array, Array, Array]:
    """Coordinates by axis, padded with far points to whole vector registers."""
    columns = np.full((3, -(-len(points) // 32) * 32), 1e6, np.float32)
    for i in range(len(points)):
        for axis in range(3):
            columns[axis, i] = points[i, axis]
    return columns[0], columns[1], columns[2]


@kernel
def _mark_near(before: Array, after: Array, cushion: float, cloth: Array, near: Array) -> None:
    """Mark the vertices of `cloth` (3, V) that lie in a capsule around a region and its travel."""
    origin = tip = vector(0.0, 0.0, 0.0)
    end = max(len(before) // 4, 1)
    for i in range(end):
        origin += load(before, i) * (1 / end)
        tip += load(before, len(before) - 1 - i) * (1 / end)
    axis = tip - origin
    inverse, radius, pace = 1 / (dot(axis, axis) + 1e-12), 0.0, 0.0
    for i in range(len(before)):
        offset, step = load(before, i) - origin, load(after, i) - load(before, i)
        offset -= min(max(dot(offset, axis) * inverse, 0.0), 1.0) * axis
        radius, pace = max(radius, dot(offset, offset)), max(pace, dot(step, step))
    f = np.float32
    reach = f((np.sqrt(radius) + np.sqrt(pace) + cushion + 0.025) ** 2)
    ends = np.empty((2, 4))
    store(ends, 0, origin)
    store(ends, 1, axis)
    (ox, oy, oz, _), (ax, ay, az, _), scale = ends[0].astype(f), ends[1].astype(f), f(inverse)
    for v in range(len(near)):
        x, y, z = cloth[0, v] - ox, cloth[1, v] - oy, cloth[2, v] - oz
        along = min(max((x * ax + y * ay + z * az) * scale, f(0)), f(1))
        x, y, z = x - along * ax, y - along * ay, z - along * az
        near[v] = x * x + y * y + z * z < reach


@kernel
def _relieve_pinches(contacts: Contacts, count: int, positions: Array) -> None:
    """Move back each plane that would press a vertex into the region with the best claim to it."""
    support, claim = np.full(len(positions), -1), np.full(len(positions), -np.inf)
    for c in range(count):
        v = contacts.vertex[c]
        behind = dot(load(contacts.point, c) - load(positions, v), load(contacts.normal, c))
        if behind + contacts.role[c] > claim[v]:
            support[v], claim[v] = c, behind + contacts.role[c]
    for c in range(count):
        v = contacts.vertex[c]
        best = support[v]
        normal, under = load(contacts.normal, c), load(contacts.normal, best)
        opposed = min(-3 * (dot(normal, under) + _WEDGE), 1.0)
        if opposed > 0:
            seat = load(positions, v) + (claim[v] - contacts.role[best]) * under + load(contacts.travel, best)
            overlap = dot(load(contacts.point, c) + load(contacts.travel, c) - seat, normal)
            store(contacts.point, c, load(contacts.point, c) - opposed * max(overlap, 0.0) * normal)
            contacts.cushion[c] *= 1 - opposed
