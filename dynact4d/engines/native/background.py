"""What one view shows without the subject: the backdrop and the scenery."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native import shading
from dynact4d.engines.native.baking import BakedScenery
from dynact4d.geometry.camera import Box, Camera
from dynact4d.geometry.mesh import Mesh

_REFLECTION_FOCAL = 220.0
_STRIP_PIXELS = 250_000
"""Scenery is drawn in strips of about this size, whose z-buffers stay in the cache."""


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
    rays = shading.rays_from_image(camera)
    if scenery is None:
        _draw_backdrop(rgb, 0, np.ones(rgb.shape[:2], bool), rays, backdrop, shading.TONE)
        return Background(rgb)
    depth, floor = (
        np.empty((2 * camera.height, 2 * camera.width), np.float32),
        np.empty(rgb.shape[:2], np.uint8),
    )
    points, rows = shading.image_points(camera, scenery.mesh.vertices), _STRIP_PIXELS // camera.width
    for top in range(0, camera.height, rows):
        strip = Box(0, top, camera.width, min(top + rows, camera.height))
        ids, depth[2 * top : 2 * strip.y1] = traced = shading.trace_samples(camera, strip, scenery.mesh)
        floor[strip.slices], missed = _classify(ids, scenery.surface.on_floor)
        _draw_backdrop(rgb, top, missed, rays, backdrop, shading.TONE)
        shading.paint(rgb, camera, strip, traced, scenery.surface, points, scenery.light, scenery.floor)
    if scenery.gloss:
        _add_reflection(rgb, floor, _reflection(camera, backdrop, scenery), rays, scenery.gloss)
    return Background(rgb, depth, floor)


def _reflection(camera: Camera, backdrop: Array, scenery: BakedScenery) -> Array:
    """(h, w, 4) a small picture of the scenery mirrored in the floor, in linear light, streaked downwards."""
    scale = min(_REFLECTION_FOCAL / camera.K[0, 0], 400 / max(camera.width, camera.height), 1)
    small = camera.resized(int(np.ceil(camera.width * scale)), int(np.ceil(camera.height * scale)))
    mirrored = replace(small, camera_from_world=camera.camera_from_world * (1, 1, -1, 1))
    faces = np.where(scenery.surface.on_floor[:, None], 0, scenery.mesh.faces)
    above = replace(scenery, mesh=Mesh(scenery.mesh.vertices, faces), gloss=0.0)
    # Blurring bytes first keeps thin bright lines from shimmering as they cross this picture's pixels.
    rgb = draw_background(mirrored, backdrop, above).rgb
    rgb = ndimage.gaussian_filter1d(rgb, 0.011 * small.K[0, 0], axis=1, output=np.float32)
    radiance = ndimage.gaussian_filter1d(
        shading.RADIANCE_OF_BYTE[(rgb + 0.5).astype(np.uint8)], 0.022 * small.K[1, 1], axis=0
    )
    return np.pad(radiance, ((0, 1), (0, 1), (0, 1)), "edge")


@kernel(fastmath=True)
def _add_reflection(rgb: Array, floor: Array, reflection: Array, rays: Array, gloss: float) -> None:
    """Blend by Schlick's Fresnel term, taking a byte for the square root of light."""
    down, across = (reflection.shape[0] - 1) / rgb.shape[0], (reflection.shape[1] - 1) / rgb.shape[1]
    for row in range(rgb.shape[0]):
        for column in range(rgb.shape[1]):
            if floor[row, column]:
                u, v = column + 0.5, row + 0.5
                x, y, z = shading.transformed(rays, u, v)
                fresnel = 0.04 + 0.96 * (1 - abs(z) / np.sqrt(x * x + y * y + z * z)) ** 5
                share = np.float32(gloss * fresnel * floor[row, column] / 4)
                seen = shading.bilinear(reflection, u * across - 0.5, v * down - 0.5)
                for channel in range(3):
                    own = np.float32(rgb[row, column, channel]) ** 2
                    mixed = own + share * (np.float32(255**2) * seen[channel] - own)
                    rgb[row, column, channel] = min(int(np.sqrt(mixed) + np.float32(0.5)), 255)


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
def _draw_backdrop(rgb: Array, top: int, wanted: Array, rays: Array, backdrop: Array, tone: Array) -> None:
    per_radian = (len(backdrop) - 1) / np.pi
    for row in range(top, top + len(wanted)):
        for column in range(rgb.shape[1]):
            if wanted[row - top, column]:
                x, y, z = shading.transformed(rays, column + 0.5, row + 0.5)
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
