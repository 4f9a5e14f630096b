"""Turn triangle ids, sampled two by two in each pixel, into anti-aliased colour."""

from typing import NamedTuple, Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native import textures
from dynact4d.engines.native.lighting import tone_map
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.camera import Box, Camera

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
    levels: Array

    @classmethod
    def of(cls, faces: Array, look: Look, on_floor: Array | None = None) -> Self:
        return cls(
            np.array(faces, np.uint32, order="C"),
            np.array(look.uv, np.float32, order="C"),
            np.array(look.material, np.uint32),
            np.zeros(len(faces), bool) if on_floor is None else on_floor,
            *textures.pack(look.materials),
        )


def floor_from_image(camera: Camera) -> Array:
    """The homography (3, 3) from image points to the floor's (x, y, 1), up to a positive factor."""
    return np.linalg.pinv(camera.K @ camera.camera_from_world[:3, [0, 1, 3]])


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
    return int(tone[np.uint64(min(max(int(radiance * TONE_STEPS + 0.5), 0), len(tone) - 1))])


def paint(
    image: Array,
    camera: Camera,
    box: Box,
    traced: tuple[Array, Array],
    surface: Surface,
    vertices: Array,
    light: Array,
    floor: Array | None = None,
) -> None:
    """Draw a mesh over a `box` of an `image` (H, W, 3) uint8.

    Args:
        traced: the ids and depths of the box's samples, (2h, 2w) each; an id of -1 leaves the image showing.
        light: (sides, V, 6) for each vertex, RGB that multiplies the texture and RGB that is added. With two
            sides, the second lights the backs of the faces.
        floor: the floor map of scenery. Without it the mesh is taken for a subject, whose faces are so small
            that those of one material that meet in a pixel are shaded together.
    """
    projection = camera.K @ camera.camera_from_world[:3]
    points = vertices @ projection[:, :3].T + projection[:, 3]
    merge_within, taps = (2.0 / camera.K[0, 0], 2) if floor is None else (0.0, 4)
    _paint(
        image, box.x0, box.y0, *traced, points, *surface, light, NO_FLOOR if floor is None else floor,
        floor_from_image(camera), TONE, merge_within, taps,
    )  # fmt: skip


Vector = tuple[float, float, float]


@kernel(fastmath=True, forceinline=True)
def _edge(points: Array, i: int, j: int) -> Vector:
    """The line through two homogeneous image points."""
    return (
        points[i, 1] * points[j, 2] - points[i, 2] * points[j, 1],
        points[i, 2] * points[j, 0] - points[i, 0] * points[j, 2],
        points[i, 0] * points[j, 1] - points[i, 1] * points[j, 0],
    )


@kernel(fastmath=True)
def _paint(
    image: Array,
    x0: int,
    y0: int,
    ids: Array,
    depths: Array,
    points: Array,
    faces: Array,
    uv: Array,
    material: Array,
    on_floor: Array,
    texels: Array,
    levels: Array,
    light: Array,
    floor: Array,
    to_floor: Array,
    tone: Array,
    merge_within: float,
    taps: int,
) -> None:
    one = np.uint64(1)
    current = -1
    i = j = k = np.uint32(0)
    side = np.uint64(0)
    first = second = total = (0.0, 0.0, 0.0)
    for row in range(ids.shape[0] // 2):
        for column in range(ids.shape[1] // 2):
            r, c = np.uint64(2 * row), np.uint64(2 * column)
            p, q, s, t = ids[r, c], ids[r, c + one], ids[r + one, c], ids[r + one, c + one]
            if p & q & s & t < 0:
                continue
            if merge_within > 0 and p | q | s | t >= 0:
                kind = material[np.uint32(p)]
                others = (kind ^ material[np.uint32(q)]) | (kind ^ material[np.uint32(s)])
                step = abs(depths[r, c] - depths[r + one, c + one]) + abs(
                    depths[r + one, c] - depths[r, c + one]
                )
                if others | (kind ^ material[np.uint32(t)]) == 0 and step < merge_within * depths[r, c]:
                    q = s = t = p

            red = green = blue = covered = 0
            while p & q & s & t >= 0:
                # One face at a time, shaded at the middle of the samples that see it.
                found = max(p, q, s, t)
                x, y, count = x0 + column + 0.5, y0 + row + 0.5, 4
                if p == q and s == t and p == s:
                    p = q = s = t = -1
                else:
                    in_p, in_q, in_s, in_t = (
                        int(p == found),
                        int(q == found),
                        int(s == found),
                        int(t == found),
                    )
                    count = in_p + in_q + in_s + in_t
                    x += 0.25 * (in_q + in_t - in_p - in_s) / count
                    y += 0.25 * (in_s + in_t - in_p - in_q) / count
                    p, q, s, t = p | -in_p, q | -in_q, s | -in_s, t | -in_t
                face = np.uint32(found)
                if found != current:
                    current, i, j, k = found, faces[face, 0], faces[face, 1], faces[face, 2]
                    base, first, second = _edge(points, j, k), _edge(points, k, i), _edge(points, i, j)
                    total = (
                        base[0] + first[0] + second[0],
                        base[1] + first[1] + second[1],
                        base[2] + first[2] + second[2],
                    )
                    facing = base[0] * points[i, 0] + base[1] * points[i, 1] + base[2] * points[i, 2]
                    side = np.uint64(len(light) - 1 if facing > 0 else 0)

                scale = 1 / (total[0] * x + total[1] * y + total[2])
                b1 = (first[0] * x + first[1] * y + first[2]) * scale
                b2 = (second[0] * x + second[1] * y + second[2]) * scale
                b1x, b1y = (first[0] - b1 * total[0]) * scale, (first[1] - b1 * total[1]) * scale
                b2x, b2y = (second[0] - b2 * total[0]) * scale, (second[1] - b2 * total[1]) * scale
                u0, v0 = uv[face, 0, 0], uv[face, 0, 1]
                u1, v1, u2, v2 = (
                    uv[face, 1, 0] - u0,
                    uv[face, 1, 1] - v0,
                    uv[face, 2, 0] - u0,
                    uv[face, 2, 1] - v0,
                )
                albedo = textures.filtered(
                    texels,
                    levels,
                    np.uint64(material[face]),
                    (u0 + b1 * u1 + b2 * u2, v0 + b1 * v1 + b2 * v2),
                    (b1x * u1 + b2x * u2, b1x * v1 + b2x * v2),
                    (b1y * u1 + b2y * u2, b1y * v1 + b2y * v2),
                    taps,
                )
                if on_floor[face]:
                    lit = on_floor_map(
                        floor,
                        to_floor[0, 0] * x + to_floor[0, 1] * y + to_floor[0, 2],
                        to_floor[1, 0] * x + to_floor[1, 1] * y + to_floor[1, 2],
                        to_floor[2, 0] * x + to_floor[2, 1] * y + to_floor[2, 2],
                    )
                    albedo = albedo[0] * lit[0], albedo[1] * lit[1], albedo[2] * lit[2]

                w1, w2 = np.float32(min(max(b1, -0.3), 1.3)), np.float32(min(max(b2, -0.3), 1.3))
                weights = np.float32(1) - w1 - w2, w1, w2
                red += count * toned(tone, _radiance(light, side, (i, j, k), weights, 0, albedo[0]))
                green += count * toned(tone, _radiance(light, side, (i, j, k), weights, 1, albedo[1]))
                blue += count * toned(tone, _radiance(light, side, (i, j, k), weights, 2, albedo[2]))
                covered += count

            r, c = np.uint64(y0 + row), np.uint64(x0 + column)
            image[r, c, 0] = red + (4 - covered) * image[r, c, 0] + 2 >> 2
            image[r, c, 1] = green + (4 - covered) * image[r, c, 1] + 2 >> 2
            image[r, c, 2] = blue + (4 - covered) * image[r, c, 2] + 2 >> 2


@kernel(fastmath=True, forceinline=True)
def _radiance(light: Array, side: int, corners: tuple, weights: tuple, channel: int, albedo: float) -> float:
    (i, j, k), (a, b, c), added = corners, weights, channel + 3
    diffuse = a * light[side, i, channel] + b * light[side, j, channel] + c * light[side, k, channel]
    return albedo * diffuse + (
        a * light[side, i, added] + b * light[side, j, added] + c * light[side, k, added]
    )
