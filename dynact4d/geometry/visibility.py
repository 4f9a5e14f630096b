"""Whether a camera sees given points, by each point's own ray rather than a depth map's nearest pixel."""

from collections.abc import Iterable

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.geometry.camera import Box, Camera
from dynact4d.geometry.mesh import Mesh
from dynact4d.geometry.rays import (
    LANES,
    NEAR_M,
    corners,
    edge_values,
    faces_in_box,
    hit_depth,
    image_extent,
    is_inside,
    padded_end,
    project_mesh,
)

CLEARANCE_M = 2e-5
"""A triangle hides only points more than this behind its plane, so that none hides the points on it."""

_BAND = 4


def visible(camera: Camera, points: Array, meshes: Iterable[Mesh]) -> Array:
    """(N,) bool: which world `points` (N, 3) are inside the image with no triangle in front of them."""
    projected, _ = project_mesh(camera, Mesh(points, np.zeros((0, 3))))
    order, rays, starts, extent = _sort_into_cells(projected, camera.width, camera.height)
    seen = np.zeros(len(points), bool)
    if len(order):
        box, hidden = Box(*extent), np.zeros(len(order) + LANES, np.int64)
        for mesh in meshes:
            blockers = project_mesh(camera, mesh)
            _hide(
                hidden, rays, starts, extent, *blockers, faces_in_box(camera, *blockers, box, rays[2].max())
            )
        seen[order] = hidden[:-LANES] == 0
    return seen


@kernel
def _sort_into_cells(
    points: Array, width: int, height: int
) -> tuple[Array, Array, Array, tuple[int, int, int, int]]:
    """Sort the points that lie in the image into cells one pixel wide and `_BAND` high, row by row.

    Returns their indices (M,), their rays' u, v and depth (3, M + LANES), each cell's first point, and
    their box.
    """
    inside = np.empty(len(points), np.uint32)
    count, x0, y0, x1, y1 = 0, width, height, 0, 0
    for i in range(len(points)):
        if points[i, 2] >= NEAR_M and 0 <= points[i, 3] < width and 0 <= points[i, 4] < height:
            column, row = int(points[i, 3]), int(points[i, 4])
            x0, y0, x1, y1 = min(x0, column), min(y0, row), max(x1, column + 1), max(y1, row + 1)
            inside[count] = i
            count += 1
    cells = np.empty(count, np.uint32)
    starts = np.zeros(max(x1 - x0, 0) * (max(y1 - y0, 0) // _BAND + 1) + 2, np.uint32)
    for k in range(count):
        cells[k] = (int(points[inside[k], 4]) - y0) // _BAND * (x1 - x0) + int(points[inside[k], 3]) - x0
        starts[cells[k] + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    order, rays = np.empty(count, np.uint32), np.zeros((3, count + LANES))
    for k in range(count):
        i, slot = inside[k], starts[cells[k] + 1]
        starts[cells[k] + 1] += 1
        order[slot] = i
        rays[0, slot], rays[1, slot] = points[i, 0] / points[i, 2], points[i, 1] / points[i, 2]
        rays[2, slot] = points[i, 2] * (1 - 3e-7)  # A point that came from float32 depth may lie this deep.
    return order, rays, starts, (x0, y0, x1, y1)


@kernel
def _hide(
    hidden: Array,
    rays: Array,
    starts: Array,
    box: tuple[int, int, int, int],
    points: Array,
    faces: Array,
    shown: Array,
) -> None:
    x0, y0, x1, y1 = box
    u, v, depths = rays[0], rays[1], rays[2]
    for face in shown:
        left, top, right, bottom = image_extent(points, faces, face)
        first, last = int(min(max(left, x0), x1 - 1)) - x0, int(min(max(right, x0), x1 - 1)) - x0
        first_row, last_row = int(min(max(top, y0), y1 - 1)) - y0, int(min(max(bottom, y0), y1 - 1)) - y0
        a, b, c = triangle = corners(points, faces, face)
        px, py, pz, qx, qy, qz = b[0] - a[0], b[1] - a[1], b[2] - a[2], c[0] - a[0], c[1] - a[1], c[2] - a[2]
        normal = np.sqrt((py * qz - pz * qy) ** 2 + (pz * qx - px * qz) ** 2 + (px * qy - py * qx) ** 2)
        for band in range(first_row // _BAND, last_row // _BAND + 1):
            cell = band * (x1 - x0)
            start, stop = starts[cell + first], starts[cell + last + 1]
            for k in range(np.uint64(start), padded_end(start, stop)):
                edges = edge_values(triangle, u[k], v[k])
                depth = hit_depth(triangle, edges)
                behind = (depths[k] - depth) * abs(edges[0] + edges[1] + edges[2]) > CLEARANCE_M * normal
                hidden[k] |= is_inside(edges) & behind & (depth >= NEAR_M)
