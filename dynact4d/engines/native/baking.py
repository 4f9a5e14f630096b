"""The light on static scenery, worked out once for all cameras and frames."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native import shading, volumes
from dynact4d.engines.native.lighting import Lamp, diffuse_harmonics, harmonics, sky_directions
from dynact4d.engines.native.scenery import TEXTURE_LEVEL, Environment
from dynact4d.geometry.camera import Camera, intrinsic_matrix, look_at
from dynact4d.geometry.mesh import Mesh, vertex_normals
from dynact4d.geometry.raster import trace

FLOOR_TEXELS = 768
NEAR_SCENERY_M = 26.0
"""Scenery farther from the origin than this is lit, but casts no shadow and occludes nothing."""
HAZE_M = 650.0
_OCCLUSION_SCALES = ((1, 0.08), (4, 0.25), (16, 0.6))
UP = np.array([0, 0, 1], np.float32)


class ShadowMap(NamedTuple):
    """The `depth` (n, n) of the nearest scenery as a lamp sees it, and how wide a texel is in metres."""

    depth: Array
    projection: Array
    texel: float

    @classmethod
    def of(cls, casters: Mesh, lamp: Lamp, reach: float) -> Self:
        distance = 2000.0
        size = int(np.clip(2 * reach / (0.018 + 0.5 * lamp.radius), 64, 1536))
        focal = size / 2 * distance / reach
        view = look_at(lamp.direction * distance, (0, 0, 0))
        camera = Camera(intrinsic_matrix(focal, focal, size / 2, size / 2), view, size, size)
        return cls(trace(camera, casters)[1], camera.K @ view[:3], 2 * reach / size)

    def lit(self, points: Array, bias: float) -> Array:
        """(N,) the share of the lamp seen by float32 points (N, 3), ignoring scenery within `bias` metres."""
        return _lit(self.depth, self.projection, points, bias)


@dataclass(frozen=True)
class BakedScenery:
    """Scenery that is ready to draw.

    Attributes:
        light: (1, V, 6) as `shading.paint` takes it.
        floor: (n, n, 4) a floor map of the radiance of white, and of the share of the sun that arrives.
        ambient: (9, 3) `diffuse_harmonics` of the sky above and the floor's bounce below.
        gloss: from 0 to 1, how strongly the floor mirrors the scenery.
    """

    mesh: Mesh
    surface: shading.Surface
    light: Array
    floor: Array
    ambient: Array
    sun_map: ShadowMap | None
    gloss: float


@lru_cache(maxsize=4)
def bake(environment: Environment) -> BakedScenery | None:
    mesh, look = environment.mesh, environment.look
    if mesh is None or look is None:
        return None
    lighting, outdoors = environment.lighting, not environment.shell.any()
    on_floor = (mesh.vertices[mesh.faces, 2] == 0).all(axis=1)
    floor_vertices = np.unique(mesh.faces[on_floor])
    distance = np.linalg.norm(mesh.vertices[:, :2], axis=1)
    near = ~on_floor & (distance[mesh.faces].max(axis=1) < NEAR_SCENERY_M)
    casters = Mesh(mesh.vertices, mesh.faces[near])
    reach = float(np.linalg.norm(mesh.vertices[casters.faces], axis=-1).max(initial=1)) + 0.5

    ambient = _ambient(environment, floor_vertices[distance[floor_vertices] < 9.5])
    receivers, sun_map = _Receivers(mesh, ambient), None
    for lamp in lighting.lamps:
        props = Mesh(mesh.vertices, mesh.faces[near & ~environment.shell])
        receivers.add(lamp, ShadowMap.of(props, lamp, reach))
    receivers.occlude(casters)
    if lighting.sun:
        sun_map = ShadowMap.of(casters, lighting.sun, reach)
        ceiling = np.inf if outdoors else mesh.vertices[casters.faces, 2].max()
        receivers.floor[:, 3] = receivers.add(lighting.sun, sun_map, ceiling)

    receivers.light[floor_vertices] = 1
    haze = outdoors * -np.expm1(-(distance[:, None] - 12).clip(min=0) / HAZE_M)
    horizon = lighting.backdrop[len(lighting.backdrop) * 15 // 32].mean(axis=0)
    light = (receivers.light + environment.glow[:, None]) * environment.tint * (1 - haze)
    floor_material = look.materials[look.material[on_floor.argmax()]]
    return BakedScenery(
        mesh,
        shading.Surface.of(mesh.faces, look, on_floor),
        np.hstack([light, haze * horizon]).astype(np.float32)[None],
        receivers.floor.reshape(FLOOR_TEXELS, FLOOR_TEXELS, 4),
        ambient,
        sun_map,
        max(1 - 1.6 * floor_material.roughness, 0.0),
    )


def _ambient(environment: Environment, stage_vertices: Array) -> Array:
    lighting = environment.lighting
    irradiance = lighting.irradiance(UP)
    if lighting.sun and environment.shell.any():
        irradiance -= 0.9 * lighting.sun.irradiance * lighting.sun.direction[2]  # Only windows let it in.
    bounce = environment.tint[stage_vertices].mean(axis=0) * TEXTURE_LEVEL * irradiance / np.pi
    return diffuse_harmonics(np.where(sky_directions(len(lighting.sky))[..., 2:] > 0, lighting.sky, bounce))


class _Receivers:
    """The radiance of white as it is added up: `light` (V, 3) at the vertices, and a flat `floor` map."""

    def __init__(self, mesh: Mesh, ambient: Array) -> None:
        self._points, self._normals = (
            mesh.vertices.astype(np.float32),
            vertex_normals(*mesh).astype(np.float32),
        )
        x, y = np.meshgrid(*[shading.floor_map_coordinates(FLOOR_TEXELS).astype(np.float32)] * 2)
        self._texels = np.stack([x, y, 0 * x], axis=-1).reshape(-1, 3)
        self.light = (harmonics(self._normals) @ ambient).clip(min=0)
        self.floor = np.tile(np.append(harmonics(UP) @ ambient, 1).astype(np.float32), (x.size, 1))

    def add(self, lamp: Lamp, shadows: ShadowMap, ceiling: float = np.inf) -> Array:
        """Add a lamp, and return the share of it that reaches each texel of the floor."""
        points = self._points + np.float32(2 * shadows.texel) * self._normals
        points[:, 2] = points[:, 2].clip(
            max=ceiling - 4 * shadows.texel
        )  # Or the bias lets light through it.
        lit = shadows.lit(points, 2 * shadows.texel)
        self.light += (lit * (self._normals @ lamp.direction).clip(min=0))[:, None] * lamp.irradiance / np.pi
        lit = shadows.lit(self._texels, 0.0)
        for channel in range(3):
            self.floor[:, channel] += lit * np.float32(lamp.direction[2] * lamp.irradiance[channel] / np.pi)
        return lit

    def occlude(self, mesh: Mesh) -> None:
        """Dim the light so far in corners: among the faces of `mesh`, and where they meet the floor."""
        upright, height = 1 - self._normals[:, 2:].clip(min=0), self._points[:, 2:].clip(min=0)
        self.light *= 1 - 0.3 * upright * np.exp(-height / 0.35)
        if len(mesh.faces):
            samples = volumes.Samples.on(mesh, 300_000)
            crowds = volumes.crowding(samples.of(self._points), samples.area, _OCCLUSION_SCALES)
            self.light *= volumes.openness(crowds, self._points, self._normals, 0.55)[:, None]
            self.floor[:, :3] *= volumes.openness(crowds, self._texels, UP, 0.7)[:, None]


@kernel
def _lit(depth: Array, projection: Array, points: Array, bias: float) -> Array:
    """Percentage-closer filtering with a quadratic B-spline over three by three texels."""
    result = np.ones(len(points), np.float32)
    for n in range(len(points)):
        a, b, c = points[n, 0], points[n, 1], points[n, 2]
        z = projection[2, 0] * a + projection[2, 1] * b + projection[2, 2] * c + projection[2, 3]
        x = (projection[0, 0] * a + projection[0, 1] * b + projection[0, 2] * c + projection[0, 3]) / z
        y = (projection[1, 0] * a + projection[1, 1] * b + projection[1, 2] * c + projection[1, 3]) / z
        if z > 0 and 1 <= x < len(depth) - 1 and 1 <= y < len(depth) - 1:
            s, t = x - int(x), y - int(y)
            across = 0.5 * (1 - s) ** 2, 0.5 + s * (1 - s), 0.5 * s * s
            down = 0.5 * (1 - t) ** 2, 0.5 + t * (1 - t), 0.5 * t * t
            stopped = 0.0
            for row in range(3):
                for column in range(3):
                    nearest = depth[np.uint64(int(y) - 1 + row), np.uint64(int(x) - 1 + column)]
                    stopped += down[row] * across[column] * (nearest < z - bias)
            result[n] = 1 - stopped
    return result
