"""What one view shows without the subject: the backdrop and the scenery."""

from typing import NamedTuple

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native import shading
from dynact4d.engines.native.baking import BakedScenery
from dynact4d.geometry.camera import Camera
from dynact4d.geometry.raster import trace


class Background(NamedTuple):
    """`rgb` (H, W, 3); with scenery, its samples' `depth` (2H, 2W) and how many are `floor` (H, W)."""

    rgb: Array
    depth: Array | None = None
    floor: Array | None = None


def wrapped(backdrop: Array) -> Array:
    """An equirectangular map as `draw_background` reads it: four channels, and a column more at each side."""
    padded = np.pad(backdrop.astype(np.float32), ((0, 0), (1, 1), (0, 0)), "wrap")
    return np.pad(padded, ((0, 1), (0, 0), (0, 1)), "edge")


def draw_background(camera: Camera, backdrop: Array, scenery: BakedScenery | None) -> Background:
    rgb = np.zeros((camera.height, camera.width, 3), np.uint8)
    rays = camera.camera_from_world[:3, :3].T @ np.linalg.inv(camera.K)
    if scenery is None:
        _draw_backdrop(rgb, np.ones(rgb.shape[:2], bool), rays, backdrop, shading.TONE)
        return Background(rgb)
    ids, depth = traced = trace(camera.scaled(2), scenery.mesh)
    floor, missed = _classify(ids, scenery.surface.on_floor)
    _draw_backdrop(rgb, missed, rays, backdrop, shading.TONE)
    shading.paint(
        rgb, camera, camera.box, traced, scenery.surface, scenery.mesh.vertices, scenery.light, scenery.floor
    )
    return Background(rgb, depth, floor)


@kernel
def _classify(ids: Array, on_floor: Array) -> tuple[Array, Array]:
    """For each pixel, how many of its samples see the floor, and whether any sees nothing."""
    shape = ids.shape[0] // 2, ids.shape[1] // 2
    floor, missed = np.empty(shape, np.uint8), np.empty(shape, np.bool_)
    for row in range(shape[0]):
        upper, lower = ids[2 * row], ids[2 * row + 1]
        for column in range(shape[1]):
            count, signs = 0, 0
            for face in (upper[2 * column], upper[2 * column + 1], lower[2 * column], lower[2 * column + 1]):
                count += face >= 0 and on_floor[np.uint32(face)]
                signs |= face
            floor[row, column], missed[row, column] = count, signs < 0
    return floor, missed


@kernel(fastmath=True)
def _draw_backdrop(rgb: Array, wanted: Array, rays: Array, backdrop: Array, tone: Array) -> None:
    per_radian = (len(backdrop) - 1) / np.pi
    for row in range(rgb.shape[0]):
        for column in range(rgb.shape[1]):
            if wanted[row, column]:
                u, v = column + 0.5, row + 0.5
                x = rays[0, 0] * u + rays[0, 1] * v + rays[0, 2]
                y = rays[1, 0] * u + rays[1, 1] * v + rays[1, 2]
                z = rays[2, 0] * u + rays[2, 1] * v + rays[2, 2]
                turn, polar = _angle(y, x), _angle(np.sqrt(x * x + y * y), z)
                radiance = shading.bilinear(
                    backdrop, (np.pi - turn) * per_radian + 0.5, polar * per_radian - 0.5
                )
                for channel in range(3):
                    rgb[row, column, channel] = shading.toned(tone, radiance[channel])


@kernel(fastmath=True, forceinline=True)
def _angle(y: float, x: float) -> float:
    """`arctan2` to 1e-5 radians, several times as fast (Abramowitz and Stegun, 4.4.47)."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-30)
    square = ratio * ratio
    angle = ratio * (
        0.999866 + square * (-0.3302995 + square * (0.180141 + square * (0.0208351 * square - 0.085133)))
    )
    angle = np.pi / 2 - angle if abs(y) > abs(x) else angle
    return np.copysign(np.pi - angle if x < 0 else angle, y)
