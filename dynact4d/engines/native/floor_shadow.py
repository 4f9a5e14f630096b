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
    """`darkening` (h, w, 4): the share of each channel's byte that is lost, on a grid over the floor."""

    darkening: Array
    floor_from_grid: Array

    @classmethod
    def of(cls, layers: list[Layer], floor: Array, sunlight: Array) -> Self:
        """`floor` is the scenery's floor map, and `sunlight` (3,) the radiance of white from the sun alone."""
        maps = [np.vstack([layer.layer_from_floor, (0, 0, 1)]) for layer in layers]
        outlines = np.array([_corners(x.shade.shape) @ np.linalg.inv(m)[:2].T for x, m in zip(layers, maps)])
        low, high = outlines.min(axis=(0, 1)), outlines.max(axis=(0, 1))
        texel = max(TEXEL_M, (high - low).max() / MOST_TEXELS)
        origin = (np.floor(low / texel) - 1) * texel
        columns, rows = ((high - origin) / texel + 3).astype(int)
        floor_from_grid = np.array([[texel, 0, origin[0]], [0, texel, origin[1]], [0, 0, 1]])
        lost = np.zeros((rows, columns, 4), np.float32)
        for layer, layer_from_floor, outline in zip(layers, maps, (outlines - origin) / texel):
            bounds = *outline.min(axis=0).astype(int), *(outline.max(axis=0).astype(int) + 1)
            _add_layer(lost, *bounds, layer.shade, layer_from_floor @ floor_from_grid, layer.light)
        _to_darkening(lost, floor_from_grid, floor, sunlight)
        return cls(lost, floor_from_grid)

    def lay(self, image: Array, camera: Camera, floor_samples: Array) -> Box:
        """Darken the pixels of `image` by how many of their four samples see the floor. Returns their box."""
        corners = _corners(self.darkening.shape[:2]) @ self.floor_from_grid.T * (1, 1, 0)
        grid_from_image = np.linalg.inv(self.floor_from_grid) @ shading.floor_from_image(camera)
        return Box(*_lay(image, *box_around(camera, corners), floor_samples, self.darkening, grid_from_image))


def _corners(shape: tuple[int, ...]) -> Array:
    return np.array(list(product((0, shape[1] - 1), (0, shape[0] - 1), (1,))))


def box_around(camera: Camera, points: Array) -> Box:
    """The pixels that any shape between world `points` (N, 3) can touch. It may be empty."""
    projection = camera.K @ camera.camera_from_world[:3]
    x, y, depth = projection[:, :3] @ points.T + projection[:, 3:]
    if depth.min() <= 1e-6:
        return camera.box
    x, y = x / depth, y / depth
    edges = np.floor([x.min(), y.min(), x.max() + 1, y.max() + 1])
    return Box(*map(int, edges.clip(0, (camera.width, camera.height) * 2)))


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
def _to_darkening(lost: Array, to_floor: Array, floor: Array, sunlight: Array) -> None:
    """In place. Bytes go roughly as the square root of light. The last channel becomes the others' sum."""
    for row in range(lost.shape[0]):
        for column in range(lost.shape[1]):
            total = 0.0
            if lost[row, column, 1] + lost[row, column, 3] > 1e-3:
                x, y = to_floor[0, 0] * column + to_floor[0, 2], to_floor[1, 1] * row + to_floor[1, 2]
                light = shading.on_floor_map(floor, x, y, 1.0)
                for channel in range(3):
                    taken = lost[row, column, channel] + lost[row, column, 3] * light[3] * sunlight[channel]
                    left = max(1 - taken / (light[channel] + 1e-6), 0.06)
                    lost[row, column, channel] = max(0.996 - np.sqrt(left), 0.0)
                    total += lost[row, column, channel]
            lost[row, column, 3] = total


@kernel(fastmath=True)
def _lay(
    image: Array, x0: int, y0: int, x1: int, y1: int, floor_samples: Array, darkening: Array, to_grid: Array
) -> tuple[int, int, int, int]:
    """The shadow is smooth, so it is looked up every `_SPAN` pixels and blended between."""
    left, top, right, bottom = x1, y1, x0, y0
    none = (np.float32(0), np.float32(0), np.float32(0), np.float32(0))
    for row in range(y0, y1):
        before, v = none, row + 0.5
        for end in range(x0 - x0 % _SPAN, x1 + _SPAN, _SPAN):
            u, after = end + 0.5, none
            w = to_grid[2, 0] * u + to_grid[2, 1] * v + to_grid[2, 2]
            x = (to_grid[0, 0] * u + to_grid[0, 1] * v + to_grid[0, 2]) / w
            y = (to_grid[1, 0] * u + to_grid[1, 1] * v + to_grid[1, 2]) / w
            inside = w > 0 and 0 <= x < darkening.shape[1] - 1 and 0 <= y < darkening.shape[0] - 1
            if inside and darkening[np.uint64(int(y + 0.5)), np.uint64(int(x + 0.5)), 3] > 0:
                after = shading.bilinear(darkening, x, y)
            start, stop = max(end - _SPAN, x0), min(end, x1)
            if before[3] + after[3] > 0 and start < stop:
                left, top, right, bottom = min(left, start), min(top, row), max(right, stop), row + 1
                for column in range(start, stop):
                    r, c = np.uint64(row), np.uint64(column)
                    back = np.float32(end - column) * np.float32(1 / _SPAN)
                    cover = np.float32(0.25) * np.float32(floor_samples[r, c])
                    for channel in range(3):
                        share = cover * (after[channel] + back * (before[channel] - after[channel]))
                        image[r, c, channel] -= np.int32(
                            share * np.float32(image[r, c, channel]) + np.float32(0.5)
                        )
            before = after
    return left, top, right, bottom
