"""The subject's shadow on the floor: worked out once a frame in the world, then laid over each view."""

from itertools import product
from typing import NamedTuple, Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native import shading
from dynact4d.geometry.camera import Box, Camera

TEXEL_M = 0.02
MOST_TEXELS = 640
_SPAN = 4
_LANE, _WHOLE = 21, 4095
_LANES = _WHOLE | _WHOLE << _LANE | _WHOLE << 2 * _LANE


class Layer(NamedTuple):
    """Light that the subject takes from the floor.

    Attributes:
        shade: (h, w) float32 from 0 to 1, and 0 at its border.
        layer_from_floor: (2, 3) affine map from the floor's x and y to its columns and rows.
        light: (4,) what full shade takes: RGB radiance of white, and a share of the sun.
    """

    shade: Array
    layer_from_floor: Array
    light: Array


class FloorShadow(NamedTuple):
    """`darkening` (h, w) int64, on a grid over the floor: the share of each channel's byte that is lost.

    The three shares, out of `_WHOLE`, lie `_LANE` bits apart, so that one multiplication scales them all.
    """

    darkening: Array
    floor_from_grid: Array

    @classmethod
    def of(cls, layers: list[Layer], floor: Array, sunlight: Array) -> Self:
        """`floor` is the scenery's floor map, and `sunlight` (3,) the radiance of white in the sun."""
        maps = [np.vstack([layer.layer_from_floor, (0, 0, 1)]) for layer in layers]
        outlines = np.array([_corners(x.shade.shape) @ np.linalg.inv(m)[:2].T for x, m in zip(layers, maps)])
        low, high = outlines.min(axis=(0, 1)), outlines.max(axis=(0, 1))
        texel = max(TEXEL_M, (high - low).max() / MOST_TEXELS)
        origin = (np.floor(low / texel) - 1) * texel
        columns, rows = ((high - origin) / texel + 4).astype(int)
        floor_from_grid = np.array([[texel, 0, origin[0]], [0, texel, origin[1]], [0, 0, 1]])
        lost = np.zeros((rows, columns, 4), np.float32)
        for layer, layer_from_floor, outline in zip(layers, maps, (outlines - origin) / texel):
            (x0, y0), (x1, y1) = outline.min(axis=0).astype(int), outline.max(axis=0).astype(int) + 1
            _add_layer(lost, x0, y0, x1, y1, layer.shade, layer_from_floor @ floor_from_grid, layer.light)
        return cls(_darkening(lost, floor_from_grid, floor, sunlight), floor_from_grid)

    def lay(self, image: Array, camera: Camera, floor_samples: Array) -> Box:
        """Darken the pixels of `image` by how many of their four samples see the floor. Returns their box."""
        corners = _corners(self.darkening.shape) @ self.floor_from_grid.T * (1, 1, 0)
        grid_from_image = np.linalg.inv(self.floor_from_grid) @ shading.floor_from_image(camera)
        box = shading.box_around(shading.image_points(camera, corners), camera.width, camera.height)
        return Box(*_lay(image, *box, floor_samples, self.darkening, grid_from_image))


def _corners(shape: tuple[int, ...]) -> Array:
    return np.array(list(product((0, shape[1] - 1), (0, shape[0] - 1), (1,))))


@kernel(fastmath=True)
def _add_layer(
    lost: Array, x0: int, y0: int, x1: int, y1: int, shade: Array, to_layer: Array, light: Array
) -> None:
    for row in range(y0, y1):
        for column in range(x0, x1):
            x = to_layer[0, 0] * column + to_layer[0, 1] * row + to_layer[0, 2]
            y = to_layer[1, 0] * column + to_layer[1, 1] * row + to_layer[1, 2]
            if 0 <= x < shade.shape[1] - 1 and 0 <= y < shade.shape[0] - 1:
                i, j = int(y), int(x)
                upper = shade[i, j] + (x - j) * (shade[i, j + 1] - shade[i, j])
                lower = shade[i + 1, j] + (x - j) * (shade[i + 1, j + 1] - shade[i + 1, j])
                for channel in range(4):
                    lost[row, column, channel] += (upper + (y - i) * (lower - upper)) * light[channel]


@kernel(fastmath=True)
def _darkening(lost: Array, to_floor: Array, floor: Array, sunlight: Array) -> Array:
    """Bytes go roughly as the square root of light."""
    result = np.zeros(lost.shape[:2], np.int64)
    for row in range(lost.shape[0]):
        for column in range(lost.shape[1]):
            if lost[row, column, 1] + lost[row, column, 3] > 1e-3:
                light = shading.on_floor_map(floor, *shading.transformed(to_floor, column, row))
                for channel in range(3):
                    taken = lost[row, column, channel] + lost[row, column, 3] * light[3] * sunlight[channel]
                    left = max(1 - taken / (light[channel] + 1e-6), 0.06)
                    result[row, column] |= int(_WHOLE * max(0.996 - np.sqrt(left), 0.0)) << _LANE * channel
    return result


@kernel(forceinline=True)
def _mixed(first: int, second: int, share: int) -> int:
    """Two darkenings blended by `share` in 256ths."""
    return first * (256 - share) + second * share >> 8 & _LANES


@kernel(fastmath=True)
def _lay(
    image: Array, x0: int, y0: int, x1: int, y1: int, floor_samples: Array, darkening: Array, to_grid: Array
) -> tuple[int, int, int, int]:
    """The shadow is smooth, so it is looked up every `_SPAN` pixels and blended between."""
    left, top, right, bottom = x1, y1, x0, y0
    x0 -= x0 % _SPAN
    spans = max(x1 - x0, 0) // _SPAN + 1
    knots, shares = np.zeros(spans + 1, np.int64), np.zeros(_SPAN * spans, np.int64)
    places = np.zeros((2, spans + 1), np.int32)
    most_x, most_y = 256.0 * darkening.shape[1] - 257, 256.0 * darkening.shape[0] - 257
    for row in range(y0, y1):
        for n in range(spans + 1):
            x, y, w = shading.transformed(to_grid, x0 + _SPAN * n + 0.5, row + 0.5)
            scale = 256 / max(w, 1e-12)
            places[0, n], places[1, n] = min(max(x * scale, 0.0), most_x), min(max(y * scale, 0.0), most_y)
        first, last = spans, 0
        for n in range(spans + 1):
            i, j, one = np.uint32(places[1, n] >> 8), np.uint32(places[0, n] >> 8), np.uint32(1)
            a, b, c, d = (
                darkening[i, j],
                darkening[i, j + one],
                darkening[i + one, j],
                darkening[i + one, j + one],
            )
            knots[n] = 0
            if a | b | c | d:
                across = places[0, n] & 255
                knots[n] = _mixed(_mixed(a, b, across), _mixed(c, d, across), places[1, n] & 255)
                first, last = min(first, max(n - 1, 0)), min(n + 1, spans)
        start, stop = x0 + _SPAN * first, min(x0 + _SPAN * last, x1)
        if start < stop:
            left, top, right, bottom = min(left, start), min(top, row), max(right, stop), row + 1
            _darken(
                image[row].reshape(-1)[3 * start :],
                floor_samples[row, start:stop],
                knots[first : last + 1],
                shares,
            )
    return left, top, right, bottom


@kernel
def _darken(pixels: Array, floor_samples: Array, knots: Array, shares: Array) -> None:
    for n in range(len(knots) - 1):
        for step in range(_SPAN):
            shares[_SPAN * n + step] = _mixed(knots[n], knots[n + 1], step * 256 // _SPAN)
    for n in range(len(floor_samples)):
        for channel in range(3):
            share = np.int32(shares[n] >> _LANE * channel & _WHOLE) * floor_samples[n]
            pixels[3 * n + channel] -= np.int32(share * pixels[3 * n + channel] + 8192) >> 14
