"""Ambient occlusion and soft shadows from voxel grids of surface area.

Points on a mesh add their area to the eight voxels around them. Every later step is continuous in the
points' positions, so the light on a moving mesh does not jump as it does with a depth map.
"""

from typing import NamedTuple, Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native.lighting import Lamp
from dynact4d.geometry.mesh import Mesh

MOST_CELLS = 256
"""Along any axis. A mesh too large for it, or too thinly sampled, gets coarser voxels."""


class Samples(NamedTuple):
    """N points spread evenly over a mesh: the `corners` (N, 3) of their faces, and the `area` of each."""

    corners: Array
    barycentric: Array
    area: float

    @classmethod
    def on(cls, mesh: Mesh, count: int) -> Self:
        a, b, c = np.moveaxis(mesh.vertices[mesh.faces], 1, 0)
        running = np.linalg.norm(np.cross(b - a, c - a), axis=1).cumsum() / 2
        index = np.arange(count)
        faces = np.searchsorted(running, (index + 0.5) * running[-1] / count)
        # Roberts' R2 sequence, folded from the unit square into a triangle.
        square = index[:, None] * np.array([0.7548776662, 0.5698402910]) % 1
        folded = np.where(square.sum(axis=1, keepdims=True) > 1, 1 - square, square)
        return cls(mesh.faces[faces].astype(np.uint32), folded.astype(np.float32), running[-1] / count)

    def of(self, values: Array) -> Array:
        """Per-vertex vectors (V, 3) float32 at the points."""
        return _blend(self.corners, self.barycentric, values)


class Volume(NamedTuple):
    """`cells` (z, y, x), zero at their border, and `grid_from_world` (3, 4) to their (x, y, z) indices."""

    cells: Array
    grid_from_world: Array
    cell: float

    def at(self, points: Array, normals: Array, offset: float) -> Array:
        """(N,) values at float32 `points` (N, 3), each moved `offset` cells along its normal."""
        return _sample(self.cells, self.grid_from_world, points, normals, np.float32(offset * self.cell))

    def floor_layer(self) -> tuple[Array, Array]:
        """The layer of a `shadow` just under z = 0, and the affine map (2, 3) from the floor into it."""
        layer = int(np.clip(self.grid_from_world[2, 3] - 3, 0, len(self.cells) - 1))
        return self.cells[layer], self.grid_from_world[:2, [0, 1, 3]]


def _filled(
    points: Array, area: float, weights: Array, axes: Array, cell: float, margin: tuple[int, int, int]
) -> Volume:
    """Each point's `area` times its weight, in cell faces, on a fixed lattice along `axes` (3, 3)."""
    low, high = _range(points, axes.astype(np.float32))
    cell = max(cell, 0.8 * float(np.sqrt(area)), float((high - low).max()) / MOST_CELLS)
    origin = np.floor(low / cell) - margin
    shape = (np.floor(high / cell) - origin + margin + 2).astype(int)[::-1]
    volume = Volume(
        np.zeros(shape, np.float32), np.column_stack([axes / cell, -origin]).astype(np.float32), cell
    )
    _splat(volume.cells, volume.grid_from_world, points, weights * np.float32(area / cell**2))
    return volume


def crowding(points: Array, area: float, scales: tuple[tuple[int, float], ...]) -> list[Volume]:
    """How much surface lies within about two cells of each place.

    Each of `scales` says every how many points are used, and the cell in metres.
    """
    volumes = []
    for every, cell in scales:
        some = np.ascontiguousarray(points[::every])
        volumes.append(
            _filled(some, every * area, np.ones(len(some), np.float32), np.eye(3), cell, (2, 2, 2))
        )
        _smooth(volumes[-1].cells)
    return volumes


def openness(volumes: list[Volume], points: Array, normals: Array, strength: float) -> Array:
    """(N,) the share of sky seen along `normals` (N, 3) or (3,), judged by the `crowding` there."""
    normals = normals if normals.ndim == 2 else np.tile(normals, (len(points), 1))
    return np.exp(np.float32(-strength) * sum(volume.at(points, normals, 2.3) for volume in volumes))


def shadow(points: Array, normals: Array, area: float, lamp: Lamp) -> Volume:
    """The share of a lamp's light that is stopped before each place.

    The grid leans towards the lamp, so light falls straight down through it, spreading as it goes.
    """
    x, y, rise = lamp.direction
    turn = np.arctan2(y, x)
    cell, layer = float(np.clip(0.22 * lamp.radius, 0.013, 0.05)), 0.03
    along = np.array([np.cos(turn) * rise, np.sin(turn) * rise, -np.hypot(x, y)])
    axes = np.array([along, (-np.sin(turn), np.cos(turn), 0), (0, 0, cell / layer)])
    margin = 3 + int(min(2.5 * lamp.radius / rise / cell, 14))
    facing = np.abs(normals @ lamp.direction.astype(np.float32))
    volume = _filled(points, area, facing, axes, cell, (margin, margin, 2))
    _, _, per_metre, floor = volume.grid_from_world[2]
    heights = np.maximum(np.arange(len(volume.cells)) - floor, 0) / per_metre
    spread = (lamp.radius / rise / volume.cell) ** 2 * heights / per_metre / 4
    _smooth(volume.cells)
    _fall(volume.cells, np.clip(spread, 0.012, 0.3).astype(np.float32))
    volume.grid_from_world[2, 3] += 1.5  # A surface is not shaded by the layers that hold its own area.
    return volume


@kernel(fastmath=True)
def _blend(corners: Array, barycentric: Array, values: Array) -> Array:
    result = np.empty((len(corners), 3), np.float32)
    for n in range(len(corners)):
        i, j, k, s, t = corners[n, 0], corners[n, 1], corners[n, 2], barycentric[n, 0], barycentric[n, 1]
        for axis in range(3):
            base = values[i, axis]
            result[n, axis] = base + s * (values[j, axis] - base) + t * (values[k, axis] - base)
    return result


@kernel(fastmath=True)
def _range(points: Array, axes: Array) -> tuple[Array, Array]:
    """The least and greatest coordinates of points along each of three axes."""
    low, high = np.empty(3), np.empty(3)
    for axis in range(3):
        least, most = np.float32(1e30), np.float32(-1e30)
        for n in range(len(points)):
            value = axes[axis, 0] * points[n, 0] + axes[axis, 1] * points[n, 1] + axes[axis, 2] * points[n, 2]
            least, most = min(least, value), max(most, value)
        low[axis], high[axis] = least, most
    return low, high


@kernel(fastmath=True, forceinline=True)
def _locate(matrix: Array, axis: int, point: tuple, size: int) -> tuple[np.uint64, np.uint64, np.float32]:
    """The two cells around a point along one axis, and how far it lies towards the second."""
    at = (
        matrix[axis, 0] * point[0] + matrix[axis, 1] * point[1] + matrix[axis, 2] * point[2] + matrix[axis, 3]
    )
    at = min(max(at, np.float32(0)), np.float32(size - 1.001))
    first = np.int32(at)
    return np.uint64(first), np.uint64(first + 1), at - np.float32(first)


@kernel(fastmath=True)
def _splat(cells: Array, matrix: Array, points: Array, weights: Array) -> None:
    for n in range(len(points)):
        point = points[n, 0], points[n, 1], points[n, 2]
        x0, x1, s = _locate(matrix, 0, point, cells.shape[2])
        y0, y1, t = _locate(matrix, 1, point, cells.shape[1])
        z0, z1, u = _locate(matrix, 2, point, cells.shape[0])
        for z, weight in ((z0, weights[n] - weights[n] * u), (z1, weights[n] * u)):
            near, far = weight - weight * t, weight * t
            cells[z, y0, x0] += near - near * s
            cells[z, y0, x1] += near * s
            cells[z, y1, x0] += far - far * s
            cells[z, y1, x1] += far * s


@kernel(fastmath=True)
def _sample(cells: Array, matrix: Array, points: Array, normals: Array, offset: np.float32) -> Array:
    result = np.empty(len(points), np.float32)
    for n in range(len(points)):
        point = (
            points[n, 0] + offset * normals[n, 0],
            points[n, 1] + offset * normals[n, 1],
            points[n, 2] + offset * normals[n, 2],
        )
        x0, x1, s = _locate(matrix, 0, point, cells.shape[2])
        y0, y1, t = _locate(matrix, 1, point, cells.shape[1])
        z0, z1, u = _locate(matrix, 2, point, cells.shape[0])
        a = cells[z0, y0, x0] + s * (cells[z0, y0, x1] - cells[z0, y0, x0])
        b = cells[z0, y1, x0] + s * (cells[z0, y1, x1] - cells[z0, y1, x0])
        c = cells[z1, y0, x0] + s * (cells[z1, y0, x1] - cells[z1, y0, x0])
        d = cells[z1, y1, x0] + s * (cells[z1, y1, x1] - cells[z1, y1, x0])
        lower, upper = a + t * (b - a), c + t * (d - c)
        result[n] = lower + u * (upper - lower)
    return result


@kernel(fastmath=True)
def _spread(source: Array, target: Array, stride: int | np.int64, share: np.float32) -> None:
    """Flat `target` becomes `source` with a `share` of each value passed to those `stride` to each side."""
    before, middle, after, result = (
        source[: -2 * stride],
        source[stride:],
        source[2 * stride :],
        target[stride:],
    )
    for n in range(len(before)):
        result[n] = middle[n] + share * (before[n] + after[n] - middle[n] - middle[n])


@kernel(fastmath=True)
def _smooth(cells: Array) -> None:
    flat, spare, quarter = cells.reshape(cells.size), np.zeros(cells.size, np.float32), np.float32(0.25)
    _spread(flat, spare, cells.shape[1] * cells.shape[2], quarter)
    _spread(spare, flat, cells.shape[2], quarter)
    _spread(flat, spare, np.int64(1), quarter)
    for n in range(len(flat)):
        flat[n] = spare[n]


@kernel(fastmath=True)
def _fall(cells: Array, shares: Array) -> None:
    """Replace each layer's area with the shade that reaches it, which spreads by `shares` (z,) a layer."""
    layers, rows, columns = cells.shape
    flat = cells.reshape(layers, rows * columns)
    shade, spare = np.zeros(rows * columns, np.float32), np.zeros(rows * columns, np.float32)
    for z in range(layers - 1, -1, -1):
        layer = flat[z]
        for n in range(len(shade)):
            arriving = shade[n] if shade[n] > np.float32(1e-6) else np.float32(0)
            opacity = min(np.float32(1.4) * layer[n], np.float32(1))
            layer[n], shade[n] = arriving, arriving + (np.float32(1) - arriving) * opacity
        _spread(shade, spare, columns, shares[z])
        _spread(spare, shade, np.int64(1), shares[z])
        for row in range(rows):
            shade[row * columns] = shade[(row + 1) * columns - 1] = 0
