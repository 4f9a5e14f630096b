"""The G-buffer pass: which triangle each pixel centre sees, and where in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.geometry.camera import Box, Camera
from dynact4d.geometry.mesh import Mesh
from dynact4d.geometry.rays import (
    LANES,
    NEAR_M,
    Triangle,
    corners,
    edge_values,
    faces_in_box,
    hit_depth,
    image_extent,
    is_inside,
    padded_end,
    project_mesh,
)

# A z-buffer cell holds a float32 depth's bits above a face number, so one integer minimum picks the
# nearest face and breaks ties by number, whatever the order of drawing.
_EMPTY = 0x7F800000_FFFFFFFF
_WIDE = 24


@dataclass(frozen=True)
class Hits:
    """The N pixels of an image of `shape` (H, W) that see a mesh, in row-major order.

    Attributes:
        rows, columns, triangle: (N,) int32.
        barycentric: (N, 3) float32, perspective-correct, in the order of the face's vertices.
    """

    shape: tuple[int, int]
    rows: Array
    columns: Array
    triangle: Array
    barycentric: Array

    def __len__(self) -> int:
        return len(self.triangle)

    @property
    def box(self) -> Box:
        """The smallest box around the pixels; the top-left pixel where there are none."""
        if not len(self):
            return Box(0, 0, 1, 1)
        left, right = int(self.columns.min()), int(self.columns.max())
        return Box(left, int(self.rows[0]), right + 1, int(self.rows[-1]) + 1)

    def select(self, index: Array) -> Self:
        """The hits that a boolean mask or an array of indices picks."""
        arrays = self.rows, self.columns, self.triangle, self.barycentric
        return type(self)(self.shape, *(array[index] for array in arrays))

    def dense(self, values: Array, fill: float = 0, box: Box | None = None) -> Array:
        """An image of per-hit `values` (N, ...), `fill` elsewhere. A `box` must contain every hit."""
        shape = (*(box.shape if box else self.shape), *values.shape[1:])
        image = np.full(shape, fill, values.dtype) if fill else np.zeros(shape, values.dtype)
        if len(self):
            flat = np.ascontiguousarray(values).reshape(len(self), -1)
            x0, y0 = box[:2] if box else (0, 0)
            _scatter(image.reshape(*shape[:2], -1), self.rows, self.columns, flat, x0, y0)
        return image


def rasterise(camera: Camera, mesh: Mesh, scenery: Mesh | None = None) -> Hits:
    """The pixels that see `mesh`, where `scenery` does not hide it. Triangles are opaque and two-sided."""
    points, faces = project_mesh(camera, mesh)
    *extent, far = _extent(points, camera.width, camera.height)
    box = Box(*map(int, extent))
    cells, u, v = _z_buffer(camera, box)
    _draw(cells, box.x0, box.y0, u, v, points, faces, faces_in_box(camera, points, faces, box), 0)
    if scenery is not None:
        blockers = project_mesh(camera, scenery)
        _draw(cells, box.x0, box.y0, u, v, *blockers, faces_in_box(camera, *blockers, box, far), len(faces))
    return Hits((camera.height, camera.width), *_resolve(cells, box.x0, box.y0, u, v, points, faces))


def trace(camera: Camera, mesh: Mesh) -> tuple[Array, Array]:
    """Triangle ids (H, W) int32 and depth (H, W) float32 of a whole image; -1 and NaN on a miss."""
    points, faces = project_mesh(camera, mesh)
    cells, u, v = _z_buffer(camera, camera.box)
    shown = faces_in_box(camera, points, faces, camera.box)
    _draw(cells, 0, 0, u, v, points, faces, shown, 0)
    return _unpack(cells)


def _z_buffer(camera: Camera, box: Box) -> tuple[Array, Array, Array]:
    """Empty cells for `box` and `LANES` spare columns, the u of each column's ray and the v of each row's."""
    (fx, _, cx), (_, fy, cy) = camera.K[:2]
    u, v = (np.arange(box.x0, box.x1 + LANES) + 0.5 - cx) / fx, (np.arange(box.y0, box.y1) + 0.5 - cy) / fy
    return np.full((len(v), len(u)), _EMPTY, np.int64), u, v


@kernel
def _extent(points: Array, width: int, height: int) -> tuple[float, float, float, float, float]:
    """Whole-pixel left, top, right and bottom around projected vertices, and their greatest depth."""
    left = top = near = np.inf
    right = bottom = far = -np.inf
    for i in range(len(points)):
        near, far = min(near, points[i, 2]), max(far, points[i, 2])
        left, right = min(left, points[i, 3]), max(right, points[i, 3])
        top, bottom = min(top, points[i, 4]), max(bottom, points[i, 4])
    if near < NEAR_M:
        return 0.0, 0.0, float(width), float(height), far
    left, top = min(max(np.floor(left), 0.0), width), min(max(np.floor(top), 0.0), height)
    return left, top, max(min(np.ceil(right), width), left), max(min(np.ceil(bottom), height), top), far


@kernel(inline="always")
def _centres_within(low: float, high: float, origin: int, count: int) -> tuple[int, int]:
    """The range of the `count` pixels from `origin` whose centres lie between two image coordinates."""
    first, last = np.ceil(low - 0.5) - origin, np.floor(high - 0.5) - origin
    return int(min(max(first, 0.0), count)), int(max(min(last + 1, count), 0.0))


@kernel
def _row_span(triangle: Triangle, u: Array, v: float, start: int, stop: int) -> tuple[int, int]:
    """A range of columns that holds all of a wide triangle's pixels in one row."""
    first, last = edge_values(triangle, u[start], v), edge_values(triangle, u[stop - 1], v)
    side = np.sign(first[0] * triangle[0][2] + first[1] * triangle[1][2] + first[2] * triangle[2][2])
    slack = 1e-9 * max(abs(first[0]), abs(first[1]), abs(first[2]), abs(last[0]), abs(last[1]), abs(last[2]))
    low, high = 0.0, 1.0
    for edge in range(3):
        before, after = side * first[edge] + slack, side * last[edge] + slack
        if before < 0 and after < 0:
            return start, start
        if before < 0:
            low = max(low, before / (before - after))
        elif after < 0:
            high = min(high, before / (before - after))
    steps = stop - 1 - start
    return start + int(low * steps), min(start + int(high * steps) + 2, stop)


@kernel
def _draw(
    cells: Array, x0: int, y0: int, u: Array, v: Array, points: Array, faces: Array, shown: Array, base: int
) -> None:
    """Draw the faces `shown`, numbered from `base`, into the z-buffer whose top-left pixel is (x0, y0)."""
    for face in shown:
        left, top, right, bottom = image_extent(points, faces, face)
        start, stop = _centres_within(left, right, x0, len(u) - LANES)
        first_row, end_row = _centres_within(top, bottom, y0, len(v))
        if start >= stop:
            continue
        triangle = corners(points, faces, face)
        for row in range(np.uint64(first_row), np.uint64(end_row)):
            ray_v = v[row]
            low, high = _row_span(triangle, u, ray_v, start, stop) if stop - start > _WIDE else (start, stop)
            for column in range(np.uint64(low), padded_end(low, high)):
                edges = edge_values(triangle, u[column], ray_v)
                depth = hit_depth(triangle, edges)
                hit = is_inside(edges) & (depth >= NEAR_M) & (column < np.uint64(high))
                cell = np.int64(np.float32(depth).view(np.int32)) << 32 | base + face
                cells[row, column] = min(cells[row, column], cell if hit else _EMPTY)


@kernel
def _resolve(
    cells: Array, x0: int, y0: int, u: Array, v: Array, points: Array, faces: Array
) -> tuple[Array, Array, Array, Array]:
    """The fields of `Hits` for the cells that hold one of `faces`."""
    count = 0
    for row in range(len(v)):
        for column in range(len(u)):
            count += cells[row, column] & 0xFFFFFFFF < len(faces)
    rows, columns, triangle = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, np.int32)
    barycentric = np.empty((count, 3), np.float32)
    hit = np.uint64(0)
    for row in range(len(v)):
        for column in range(len(u)):
            face = cells[row, column] & 0xFFFFFFFF
            if face < len(faces):
                a, b, c = edge_values(corners(points, faces, face), u[column], v[row])
                scale = 1 / (a + b + c)
                barycentric[hit, 0], barycentric[hit, 1], barycentric[hit, 2] = (
                    a * scale,
                    b * scale,
                    c * scale,
                )
                rows[hit], columns[hit], triangle[hit] = y0 + row, x0 + column, face
                hit += np.uint64(1)
    return rows, columns, triangle, barycentric


@kernel
def _unpack(cells: Array) -> tuple[Array, Array]:
    shape = cells.shape[0], cells.shape[1] - LANES
    triangle, depth = np.empty(shape, np.int32), np.empty(shape, np.float32)
    for row in range(shape[0]):
        for column in range(shape[1]):
            cell = cells[row, column]
            triangle[row, column] = np.int32(cell & 0xFFFFFFFF)
            depth[row, column] = np.nan if cell == _EMPTY else np.int32(cell >> 32).view(np.float32)
    return triangle, depth


@kernel
def _scatter(image: Array, rows: Array, columns: Array, values: Array, x0: int, y0: int) -> None:
    for channel in range(values.shape[1]):
        for hit in range(len(rows)):
            image[np.uint64(rows[hit] - y0), np.uint64(columns[hit] - x0), channel] = values[hit, channel]
