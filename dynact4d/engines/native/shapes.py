"""Simple meshes to build scenery from. Faces run anticlockwise seen from outside; sizes are in metres."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from dynact4d.base.arrays import Array
from dynact4d.geometry.mesh import Mesh


def joined(meshes: Iterable[Mesh]) -> Mesh:
    vertices, faces = zip(*meshes, strict=True)
    starts = np.cumsum([0, *map(len, vertices[:-1])])
    return Mesh(np.concatenate(vertices), np.concatenate([f + s for f, s in zip(faces, starts, strict=True)]))


def moved(mesh: Mesh, offset: ArrayLike, turn: float = 0.0, tilt: float = 0.0) -> Mesh:
    """Tilted about X, turned about Z (both in degrees, right-handed), then moved."""
    (cos, cos_tilt), (sin, sin_tilt) = np.cos(np.radians([turn, tilt])), np.sin(np.radians([turn, tilt]))
    rotation = np.array(
        [
            [cos, -sin * cos_tilt, sin * sin_tilt],
            [sin, cos * cos_tilt, -cos * sin_tilt],
            [0, sin_tilt, cos_tilt],
        ]
    )
    return Mesh(mesh.vertices @ rotation.T + np.asarray(offset), mesh.faces)


def sheet(points: Array, *, closed: bool = False) -> Mesh:
    """A grid of points (rows, columns, 3), facing the side on which columns run right and rows run up.

    With `closed`, the last column joins the first.
    """
    return Mesh(points.reshape(-1, 3), _grid_faces(len(points), points.shape[1], closed))


@cache
def _grid_faces(rows: int, columns: int, closed: bool) -> Array:
    index = np.arange(rows * columns).reshape(rows, columns)
    if closed:
        index = np.hstack([index, index[:, :1]])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def panel(corner: ArrayLike, right: ArrayLike, up: ArrayLike, step: float = 0.6) -> Mesh:
    """A parallelogram with vertices about `step` apart, which is how finely light varies over it."""
    along, above = (
        np.linspace(0, 1, 1 + max(1, round(float(np.linalg.norm(side)) / step)))[:, None] * side
        for side in (np.asarray(right), np.asarray(up))
    )
    return sheet(np.asarray(corner) + along + above[:, None])


def wall(x0: float, x1: float, z0: float, z1: float, y: float = 0.0, step: float = 0.6) -> Mesh:
    """An upright rectangle that faces -Y."""
    return panel((x0, y, z0), (x1 - x0, 0, 0), (0, 0, z1 - z0), step)


def box(size: ArrayLike, base: ArrayLike = (0, 0, 0), step: float = 0.8) -> Mesh:
    """A box whose underside is centred on `base`. One that stands on the floor has no underside."""
    x, y, z = np.diag(np.asarray(size, float))
    low = np.asarray(base) - (x + y) / 2
    sides = [(low, x, z), (low + x, y, z), (low + x + y, -x, z), (low + y, -y, z), (low + z, x, y)]
    return joined(panel(*side, step) for side in (sides if low[2] == 0 else [*sides, (low, y, x)]))


def lathe(profile: ArrayLike, sides: int = 12, arc: tuple[float, float] | None = None) -> Mesh:
    """A profile of (radius, height) rows spun about Z, all the way or over an `arc` in degrees.

    It faces outwards where the profile climbs, and upwards where it runs towards the axis.
    """
    radius, height = np.asarray(profile, float).T[..., None]
    start, end = arc or (0, 360)
    turn = np.radians(np.linspace(start, end, sides + bool(arc), endpoint=bool(arc)))
    points = np.stack(np.broadcast_arrays(radius * np.cos(turn), radius * np.sin(turn), height), axis=-1)
    return sheet(points, closed=not arc)


def ground(radii: ArrayLike, sides: int = 64) -> Mesh:
    """Level rings at z = 0 between rising `radii`."""
    return lathe([(radius, 0) for radius in np.asarray(radii)[::-1]], sides)


def tube(path: ArrayLike, radii: ArrayLike, sides: int = 5) -> Mesh:
    """An open tube along nearly straight points (N, 3), of one radius or of one for each point."""
    path = np.asarray(path, float)
    axis = (path[-1] - path[0]) / np.linalg.norm(path[-1] - path[0])
    first = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    first /= np.linalg.norm(first)
    turn = np.arange(sides)[:, None] * (2 * np.pi / sides)
    ring = np.cos(turn) * first + np.sin(turn) * np.cross(axis, first)
    return sheet(path[:, None] + np.reshape(radii, (-1, 1, 1)) * ring, closed=True)


def ball(size: ArrayLike, centre: ArrayLike, *, sides: int = 12, squareness: float = 0.0) -> Mesh:
    """An ellipsoid that fills `size` (3,). As `squareness` nears 1 it becomes a box with soft edges."""
    rise = np.linspace(-np.pi / 2, np.pi / 2, sides // 2 + 1)
    points, faces = lathe(np.stack([np.cos(rise), np.sin(rise)], axis=1), sides)
    points = np.sign(points) * np.abs(points.round(9)) ** (1 - squareness)
    return Mesh(points * np.asarray(size) / 2 + np.asarray(centre), faces)
