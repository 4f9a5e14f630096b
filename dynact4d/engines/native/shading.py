"""Turn triangle ids, sampled two by two in each pixel, into anti-aliased colour."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native import fragments, textures
from dynact4d.engines.native.lighting import tone_map
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.camera import Box, Camera
from dynact4d.geometry.mesh import Mesh
from dynact4d.geometry.raster import trace

TONE_STEPS = 2048
TONE = tone_map(np.arange(8 * TONE_STEPS) / TONE_STEPS)
RADIANCE_OF_BYTE = (np.searchsorted(TONE, np.minimum(np.arange(256), 245)) / TONE_STEPS).astype(np.float32)
FLOOR_REACH = 11.0
"""Metres from the origin within which half of a floor map's texels lie, along each axis."""
NO_FLOOR = np.ones((2, 2, 4), np.float32)


class Surface(NamedTuple):
    """What stays fixed about a textured mesh. `on_floor` (F,) marks the faces that a floor map lights."""

    faces: Array
    uv: Array
    material: Array
    on_floor: Array
    texels: Array
    layout: Array

    @classmethod
    def of(cls, faces: Array, look: Look, on_floor: Array | None = None) -> Self:
        return cls(
            np.array(faces, np.uint32, order="C"),
            np.array(look.uv, np.float32, order="C"),
            np.array(look.material, np.uint16),
            np.zeros(len(faces), bool) if on_floor is None else on_floor,
            *textures.pack(look.materials),
        )


def image_points(camera: Camera, vertices: Array) -> Array:
    """(V, 3) float32 homogeneous image points of world `vertices` (V, 3): x and y times depth, and depth."""
    return _project(np.ascontiguousarray(vertices, np.float64), camera.K @ camera.camera_from_world[:3])


@kernel(fastmath=True)
def box_around(points: Array, width: int, height: int) -> tuple[int, int, int, int]:
    """The `Box` of pixels that any shape between `image_points` can touch. It may be empty."""
    left, top, right, bottom = float(width), float(height), 0.0, 0.0
    for n in range(len(points)):
        if points[n, 2] <= 1e-6:
            return 0, 0, width, height
        x, y = (
            min(max(points[n, 0] / points[n, 2], 0), width),
            min(max(points[n, 1] / points[n, 2], 0), height),
        )
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))


@kernel(fastmath=True)
def _project(vertices: Array, projection: Array) -> Array:
    points = np.empty(vertices.shape, np.float32)
    for n in range(len(vertices)):
        x, y, z = vertices[n, 0], vertices[n, 1], vertices[n, 2]
        for axis in range(3):
            along = projection[axis, 0] * x + projection[axis, 1] * y + projection[axis, 2] * z
            points[n, axis] = along + projection[axis, 3]
    return points


@kernel(fastmath=True, forceinline=True)
def transformed(matrix: Array, x: float, y: float) -> tuple[float, float, float]:
    """A matrix (3, 3) times (x, y, 1)."""
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2],
    )


def rays_from_image(camera: Camera) -> Array:
    """(3, 3) takes image points (x, y, 1) to their directions in the world."""
    return np.linalg.inv(camera.K @ camera.camera_from_world[:3, :3])


def floor_from_image(camera: Camera) -> Array:
    """The homography (3, 3) from image points to the floor's (x, y, 1), up to a positive factor."""
    x, y, z = camera.position
    return np.array([[z, 0, -x], [0, z, -y], [0, 0, -1]]) @ rays_from_image(camera) * (1 if z >= 0 else -1)


def floor_map_coordinates(size: int) -> Array:
    """(size,) the x or y of a floor map's texels. They crowd on the stage and reach the horizon."""
    even = np.linspace(-1, 1, size) * (1 - 1e-3)
    return FLOOR_REACH * even / (1 - np.abs(even))


@kernel(fastmath=True, forceinline=True)
def bilinear(image: Array, x: float, y: float) -> tuple[float, float, float, float]:
    """An image (h, w, 4) between its texels, which lie at whole coordinates. The border repeats."""
    x, y = min(max(x, 0.0), image.shape[1] - 1.001), min(max(y, 0.0), image.shape[0] - 1.001)
    left, top = np.uint64(int(x)), np.uint64(int(y))
    right, bottom = left + np.uint64(1), top + np.uint64(1)
    s, t = np.float32(x - int(x)), np.float32(y - int(y))
    d = s * t
    a, b, c = np.float32(1) - s - t + d, s - d, t - d

    def blended(k: int) -> float:
        upper = a * image[top, left, k] + b * image[top, right, k]
        return upper + c * image[bottom, left, k] + d * image[bottom, right, k]

    return blended(0), blended(1), blended(2), blended(3)


@kernel(fastmath=True, forceinline=True)
def on_floor_map(floor: Array, x: float, y: float, w: float) -> tuple[float, float, float, float]:
    """A floor map (n, n, 4) at the floor's point (x / w, y / w)."""
    middle = 0.5 * (len(floor) - 1)
    scale, reach = middle / (1 - 1e-3), FLOOR_REACH * abs(w) + 1e-12
    return bilinear(floor, middle + scale * x / (abs(x) + reach), middle + scale * y / (abs(y) + reach))


@kernel(fastmath=True, forceinline=True)
def toned(tone: Array, radiance: float) -> int:
    return int(
        tone[
            np.uint64(
                min(
                    max(int(np.float32(radiance) * np.float32(TONE_STEPS) + np.float32(0.5)), 0),
                    len(tone) - 1,
                )
            )
        ]
    )


def trace_samples(camera: Camera, box: Box, mesh: Mesh) -> tuple[Array, Array]:
    """Face ids and depths (2h, 2w) of a box, a quarter of a pixel to each side of its pixels' centres."""
    height, width = box.shape
    shift = np.array([[0, 0, box.x0], [0, 0, box.y0], [0, 0, 0]])
    return trace(replace(camera, K=camera.K - shift, width=width, height=height).scaled(2), mesh)


def paint(
    image: Array,
    camera: Camera,
    box: Box,
    traced: tuple[Array, Array],
    surface: Surface,
    points: Array,
    light: Array,
    floor: Array | None = None,
) -> None:
    """Draw a mesh over a `box` of an `image` (H, W, 3) uint8.

    Args:
        traced: from `trace_samples`; an id of -1 leaves the image showing.
        points: (V, 3) the vertices, from `image_points`.
        light: (sides, V, 6) for each vertex, RGB that multiplies the texture and RGB that is added. With two
            sides, the second lights the backs of the faces.
        floor: the floor map of scenery. Without it the mesh is taken for a subject, whose faces are so small
            that those of one material that meet in a pixel are shaded together.
    """
    merge_within, taps = (2.0 / camera.K[0, 0], 1) if floor is None else (0.0, 4)
    floor, to_floor = (NO_FLOOR, np.eye(3)) if floor is None else (floor, floor_from_image(camera))
    batches = np.zeros(1, fragments.BATCH)
    _paint(image, box, traced, points, surface, light, floor, to_floor, TONE, merge_within, taps, batches)


@kernel
def _paint(
    image: Array,
    box: Box,
    traced: tuple[Array, Array],
    points: Array,
    surface: Surface,
    light: Array,
    floor: Array,
    to_floor: Array,
    tone: Array,
    merge_within: float,
    most_taps: int,
    batches: Array,
) -> None:
    (ids, depths), (faces, uv, material, on_floor, texels, layout) = traced, surface
    batch, start = batches[0], np.int64(0)
    while start >= 0:
        count, start = fragments.collect(batch, ids, depths, material, merge_within, box.x0, box.y0, start)
        fragments.fetch(batch, count, points, faces, uv, material, layout)
        textures.filter_batch(batch, count, fragments.locate(batch, count, most_taps), texels)
        _light_floor(batch, count, on_floor, floor, to_floor)
        _light(batch, count, faces, light)
        _write(batch, count, tone, image)


@kernel(fastmath=True)
def _light_floor(batch: fragments.Batch, count: int, on_floor: Array, floor: Array, to_floor: Array) -> None:
    """Square `albedo` into linear colour, and on the floor multiply it by the floor map."""
    for channel in range(3):
        for n in range(count):
            batch.albedo[channel, n] *= batch.albedo[channel, n]
    for n in range(count if len(floor) > len(NO_FLOOR) else 0):
        if on_floor[batch.face[n]]:
            lit = on_floor_map(floor, *transformed(to_floor, batch.x[n], batch.y[n]))
            for channel in range(3):
                batch.albedo[channel, n] *= lit[channel]


@kernel(fastmath=True)
def _light(batch: fragments.Batch, count: int, faces: Array, light: Array) -> None:
    """Turn `albedo` into radiance."""
    behind = np.uint32((len(light) - 1) * light.shape[1])
    light, faces = light.reshape(light.size), faces.reshape(faces.size)
    for n in range(count):
        face, side = 3 * np.int64(batch.face[n]), behind * batch.back[n]
        i, j = 6 * np.int64(np.uint32(side + faces[face])), 6 * np.int64(np.uint32(side + faces[face + 1]))
        k = 6 * np.int64(np.uint32(side + faces[face + 2]))
        b, c = batch.barycentric[0, n], batch.barycentric[1, n]
        a = np.float32(1) - b - c
        for channel in range(3):
            diffuse = a * light[i + channel] + b * light[j + channel] + c * light[k + channel]
            added = a * light[i + channel + 3] + b * light[j + channel + 3] + c * light[k + channel + 3]
            batch.albedo[channel, n] = batch.albedo[channel, n] * diffuse + added


@kernel(fastmath=True)
def _write(batch: fragments.Batch, count: int, tone: Array, image: Array) -> None:
    width, image = image.shape[1], image.reshape(image.size)
    for n in range(count):
        pixel, opacity = 3 * (int(batch.y[n]) * width + int(batch.x[n])), batch.opacity[n]
        for channel in range(3):
            place = np.uint64(pixel + channel)
            change = toned(tone, batch.albedo[channel, n]) - image[place]
            image[place] += change * opacity + 128 >> 8
