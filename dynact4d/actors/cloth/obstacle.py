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

IGNORED, BRUSHED, WORN = 0, 1, 2
"""What a region is to a cloth vertex. Where two regions pinch a vertex, the one that it is worn on wins."""

_NEIGHBOURS = 8
_LOOKAHEAD = 0.008  # metres of unforeseen travel that a contact allows for
_DEPTH = (0.0, 0.025, 0.06)  # metres behind a surface at which a vertex has passed through it, by role
_PUSH = (0.0, 500.0, 2500.0)  # m/s², the hardest that a surface pushes, by role: it yields before cloth tears


class Obstacle(NamedTuple):
    """The fixed structure of a surface of S points, which are sorted by region.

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


class Contacts(NamedTuple):
    """Room for C planes that each keep one cloth vertex out, during one tick.

    Attributes:
        vertex: (C,) which vertex.
        normal, point, travel: (C, 4) the plane at the tick's start, and how far it moves by the tick's end.
        push: (C,) the greatest acceleration that the plane gives, m/s².
    """

    vertex: Array
    normal: Array
    point: Array
    travel: Array
    push: Array

    @classmethod
    def empty(cls, room: int) -> "Contacts":
        normal, point, travel = np.zeros((3, room, 4))
        return cls(np.zeros(room, np.uint32), normal, point, travel, np.zeros(room))


def make_obstacle(points: Array, normals: Array, regions: Array, count: int, spacing: float) -> Obstacle:
    """Link points (S, 3) at rest, about `spacing` apart and sorted by `regions` (S,), of which are `count`."""
    keys = np.hstack([points, 1.2 * spacing * normals])
    _, neighbours = KDTree(keys).query(keys, _NEIGHBOURS)
    own = np.arange(len(points))[:, None]
    neighbours = np.where(neighbours < len(points), neighbours, own)
    neighbours = np.where(np.einsum("snk,sk->sn", normals[neighbours], normals) > 0, neighbours, own)
    east = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    north = np.cross(normals, east)
    reach = np.einsum("snk,dsk->sdn", points[neighbours], np.stack([east, north, -east, -north]))
    compass = np.take_along_axis(neighbours, reach.argmax(axis=2), axis=1)
    starts = np.searchsorted(regions, np.arange(count + 1))
    return Obstacle(starts, neighbours.astype(np.uint32), compass.astype(np.uint32), 1.15 * spacing)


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
    return best & 4095


@kernel
def add_contacts(
    contacts: Contacts,
    count: int,
    obstacle: Obstacle,
    before: Array,
    after: Array,
    normals: Array,
    positions: Array,
    travel: Array,
    thickness: Array,
    roles: Array,
    role: int,
) -> int:
    """Append the contacts of one `role` for a tick, after the first `count`. Returns the new count.

    Args:
        before, after, normals: (S, 4) the surface's points at the tick's two ends, and its normals.
        positions, travel: (V, 4) the cloth at the tick's start, and where its speed would take it from there.
        thickness: (V,) the gap that each vertex keeps.
        roles: (R, V) what each region is to each vertex.
    """
    neighbours, reach = obstacle.neighbours, obstacle.radius**2
    for region in range(len(roles)):
        first, size = obstacle.starts[region], obstacle.starts[region + 1] - obstacle.starts[region]
        if size == 0:
            continue
        columns = np.full((3, -(-size // 32) * 32), 1e6, np.float32)
        low, high, pace = np.full(3, np.inf), np.full(3, -np.inf), 0.0
        for i in range(size):
            step = load(after, first + i) - load(before, first + i)
            pace = max(pace, dot(step, step))
            for axis in range(3):
                columns[axis, i] = value = before[first + i, axis]
                low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
        xs, ys, zs, margin = columns[0], columns[1], columns[2], np.sqrt(pace) + 0.025
        x0, y0, z0 = low[0] - margin, low[1] - margin, low[2] - margin
        x1, y1, z1 = high[0] + margin, high[1] + margin, high[2] + margin
        for v in range(len(positions)):
            px, py, pz = positions[v, 0], positions[v, 1], positions[v, 2]
            if not (roles[region, v] == role and x0 < px < x1 and y0 < py < y1 and z0 < pz < z1):
                continue
            here, nearest = load(positions, v), first + _nearest(xs, ys, zs, px, py, pz)
            offset, facing = here - load(before, nearest), load(normals, nearest)
            height = dot(offset, facing)
            closing = load(travel, v) - (load(after, nearest) - load(before, nearest))
            room = height - thickness[v] - _LOOKAHEAD
            if height < -_DEPTH[role] or (room > 0 and room * room > dot(closing, closing)):
                continue
            if dot(offset, offset) - height * height > reach + 0.25 * height * height:
                continue
            normal = moved = vector(0.0, 0.0, 0.0)
            total = gap = 0.0
            for k in range(_NEIGHBOURS):
                i = neighbours[nearest, k]
                start, facing = load(before, i), load(normals, i)
                offset = here - start
                height = dot(offset, facing)
                weight = max(reach + 1.25 * height * height - dot(offset, offset), 1e-9)
                weight *= weight
                total += weight
                gap += weight * height
                normal += weight * facing
                moved += weight * (load(after, i) - start)
            if count < len(contacts.vertex):
                normal = unit(normal)
                contacts.vertex[count], contacts.push[count] = v, _PUSH[role]
                store(contacts.normal, count, normal)
                store(contacts.point, count, here + (thickness[v] - gap / total) * normal)
                store(contacts.travel, count, moved * (1 / total))
                count += 1
    return count


@kernel
def relieve_pinches(contacts: Contacts, brushed: int, count: int, positions: Array) -> None:
    """Move back each of the first `brushed` contacts that would press a vertex into what it is worn on."""
    support = np.full(len(positions), -1)
    depth = np.full(len(positions), -np.inf)
    for c in range(brushed, count):
        v = contacts.vertex[c]
        behind = dot(load(contacts.point, c) - load(positions, v), load(contacts.normal, c))
        if behind > depth[v]:
            support[v], depth[v] = c, behind
    for c in range(brushed):
        v = contacts.vertex[c]
        if support[v] < 0:
            continue
        normal, under = load(contacts.normal, c), load(contacts.normal, support[v])
        opposed = min(-3 * dot(normal, under), 1.0)
        seat = load(positions, v) + depth[v] * under + load(contacts.travel, support[v])
        overlap = dot(load(contacts.point, c) + load(contacts.travel, c) - seat, normal)
        if opposed > 0 and overlap > 0:
            store(contacts.point, c, load(contacts.point, c) - opposed * overlap * normal)
