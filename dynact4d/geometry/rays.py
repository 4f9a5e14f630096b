"""Ray-triangle tests in a camera's frame, shared by the rasteriser and the visibility test.

A ray is (u, v, 1), so its parameter is z depth. The edge test is that of Woop, Benthin and Wald,
"Watertight Ray/Triangle Intersection" (JCGT 2013): two triangles that share an edge compute the same two
products for it, so no ray passes between them. That holds only without `fastmath`.
"""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.geometry.camera import Box, Camera
from dynact4d.geometry.mesh import Mesh

NEAR_M = 1e-3
"""Surfaces nearer to the camera than this are not seen."""

LANES = 8
"""Rays are tested in runs of a multiple of this, which LLVM turns into vector code with no scalar tail."""

Triple = tuple[float, float, float]
Triangle = tuple[Triple, Triple, Triple]


def project_mesh(camera: Camera, mesh: Mesh) -> tuple[Array, Array]:
    """Vertices as rows (V, 5) of camera x, y, z and image x, y; and the faces as the kernels take them."""
    vertices = np.ascontiguousarray(mesh.vertices, np.float64)
    transform = np.ascontiguousarray(camera.camera_from_world, np.float64)
    points = _project(vertices, transform, np.ascontiguousarray(camera.K, np.float64))
    return points, np.ascontiguousarray(mesh.faces, np.int32)


def faces_in_box(camera: Camera, points: Array, faces: Array, box: Box, far: float = np.inf) -> Array:
    """Indices of the faces that may show in `box` nearer than `far`, in order."""
    (left, top, _), (right, bottom, _) = camera.unproject(np.reshape(box, (2, 2)), np.ones(2))
    return _faces_in_frustum(points, faces, left, top, right, bottom, float(far))


@kernel(inline="always")
def padded_end(start: int, stop: int) -> np.uint64:
    """`stop`, raised to a whole number of `LANES` after `start`."""
    return np.uint64(start) + np.uint64((np.int64(stop - start) + LANES - 1) // LANES * LANES)


@kernel(inline="always")
def corners(points: Array, faces: Array, face: int) -> Triangle:
    a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
    return (
        (points[a, 0], points[a, 1], points[a, 2]),
        (points[b, 0], points[b, 1], points[b, 2]),
        (points[c, 0], points[c, 1], points[c, 2]),
    )


@kernel(inline="always")
def image_extent(points: Array, faces: Array, face: int) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of a face in the image; unbounded if it crosses the near plane."""
    a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
    if min(points[a, 2], points[b, 2], points[c, 2]) < NEAR_M:
        return -np.inf, -np.inf, np.inf, np.inf
    rounding = 1e-6
    return (
        min(points[a, 3], points[b, 3], points[c, 3]) - rounding,
        min(points[a, 4], points[b, 4], points[c, 4]) - rounding,
        max(points[a, 3], points[b, 3], points[c, 3]) + rounding,
        max(points[a, 4], points[b, 4], points[c, 4]) + rounding,
    )


@kernel(inline="always")
def edge_values(triangle: Triangle, u: float, v: float) -> Triple:
    """Perspective-correct barycentrics of a ray, times the dot product of the ray and the face's normal."""
    a, b, c = triangle
    ax, ay = a[0] - u * a[2], a[1] - v * a[2]
    bx, by = b[0] - u * b[2], b[1] - v * b[2]
    cx, cy = c[0] - u * c[2], c[1] - v * c[2]
    return bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx


@kernel(inline="always")
def is_inside(edges: Triple) -> bool:
    """Whether a ray's line meets the triangle, from either side, edges included."""
    a, b, c = edges
    return ((a >= 0) & (b >= 0) & (c >= 0)) | ((a <= 0) & (b <= 0) & (c <= 0))


@kernel(inline="always")
def hit_depth(triangle: Triangle, edges: Triple) -> float:
    """Depth at which a ray meets the triangle's plane. Not finite for a triangle seen edge on."""
    a, b, c = triangle
    return (edges[0] * a[2] + edges[1] * b[2] + edges[2] * c[2]) / (edges[0] + edges[1] + edges[2])


@kernel
def _project(vertices: Array, transform: Array, K: Array) -> Array:
    points = np.empty((len(vertices), 5))
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        for axis in range(3):
            row = transform[axis]
            points[i, axis] = row[0] * x + row[1] * y + row[2] * z + row[3]
        inverse_depth = 1 / points[i, 2]
        points[i, 3] = points[i, 0] * inverse_depth * K[0, 0] + K[0, 2]
        points[i, 4] = points[i, 1] * inverse_depth * K[1, 1] + K[1, 2]
    return points


@kernel
def _faces_in_frustum(
    points: Array, faces: Array, left: float, top: float, right: float, bottom: float, far: float
) -> Array:
    outside = np.empty(len(points), np.uint8)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        sides = (x < left * z) + 2 * (x > right * z) + 4 * (y < top * z) + 8 * (y > bottom * z)
        outside[i] = sides + 16 * (z < NEAR_M) + 32 * (z > far)
    kept = np.empty(len(faces), np.int32)
    count = 0
    for face in range(len(faces)):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        kept[count] = face
        count += outside[a] & outside[b] & outside[c] == 0
    return kept[:count]
