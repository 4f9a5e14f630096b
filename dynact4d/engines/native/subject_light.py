"""The light on a moving subject. All but the highlights is the same for every camera."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native import volumes
from dynact4d.engines.native.baking import UP, BakedScenery
from dynact4d.engines.native.floor_shadow import FloorShadow, Layer
from dynact4d.engines.native.lighting import Lighting, diffuse_harmonics, harmonics
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.mesh import Mesh, vertex_normals

SAMPLES = 24_000
_OCCLUSION_SCALES = ((1, 0.024), (3, 0.06), (7, 0.15), (17, 0.34))
"""The last is for the floor alone."""
_KINDS = {
    # Reflectance head-on, sheen at grazing angles, and how far red, green and blue wrap into shadow.
    "skin": (0.03, 0.12, 0.35, 0.16, 0.12),
    "hair": (0.03, 0.06, 0.25, 0.25, 0.25),
    "eye": (0.04, 0.1, 0.1, 0.1, 0.1),
    "fabric": (0.018, 0.08, 0.12, 0.12, 0.12),
    "leather": (0.04, 0.2, 0.0, 0.0, 0.0),
    "matte": (0.015, 0.03, 0.0, 0.0, 0.0),
}


class SubjectLight:
    """Call `pose` once a frame, then `seen_from` for each camera."""

    def __init__(self, first: Mesh, look: Look, lighting: Lighting, scenery: BakedScenery | None) -> None:
        self._faces, self._lighting, self._scenery = first.faces, lighting, scenery
        # With no floor to shade, shadows need no finer detail than the vertices that receive them.
        samples = SAMPLES if scenery else int(np.clip(2 * len(first.vertices), 256, SAMPLES))
        self._samples = volumes.Samples.on(first, samples)
        self._ambient = scenery.ambient if scenery else diffuse_harmonics(lighting.sky)
        lamps = [(*lamp.direction, *lamp.irradiance / np.pi, lamp.radius) for lamp in lighting.sources]
        self._lamps = np.array(lamps, np.float32).reshape(-1, 7)
        count = len(first.vertices)
        finishes = np.array([(m.roughness, *_KINDS[m.kind]) for m in look.materials], np.float32)
        self._finish = np.zeros((count, 6), np.float32)
        self._finish[first.faces] = finishes[look.material][:, None]
        self._light = np.zeros((2, count, 6), np.float32)
        self._lit = np.zeros((len(lamps), count), np.float32)
        self._points = self._normals = np.zeros((count, 3), np.float32)

    def pose(self, vertices: Array) -> FloorShadow | None:
        """Light the subject at `vertices` (V, 3), and return its shadow where there is a floor."""
        points = self._points = vertices.astype(np.float32)
        normals = self._normals = vertex_normals(vertices, self._faces).astype(np.float32)
        spots, spot_normals, area = self._samples.of(points), self._samples.of(normals), self._samples.area
        crowds = volumes.crowding(spots, area, _OCCLUSION_SCALES)
        open_sky = np.stack(
            [volumes.openness(crowds[:-1], points, side, 1.0) for side in (normals, -normals)]
        )

        layers = []
        for index, lamp in enumerate(self._lighting.sources):
            self._lit[index], taken = 1, np.append(lamp.irradiance * lamp.direction[2] / np.pi, 0)
            if lamp is self._lighting.sun and self._scenery and self._scenery.sun_map:
                self._lit[index], taken = self._scenery.sun_map.lit(points, 0.0), np.array([0.0, 0, 0, 1])
            if self._lit[index].max() > 1e-4:
                shadow = volumes.shadow(spots, spot_normals, area, lamp)
                self._lit[index] *= 1 - shadow.at(points, _towards(normals, self._lamps[index]), 2.7)
                layers.append(Layer(*shadow.floor_layer(), taken))
        ambient = self._ambient.astype(np.float32)
        _diffuse(self._light, normals, self._finish, ambient, open_sky, self._lamps, self._lit)

        if self._scenery is None:
            return None
        sun = self._lighting.sun
        sunlight = sun.irradiance * sun.direction[2] / np.pi if sun else np.zeros(3)
        return FloorShadow.of([*layers, self._contact(crowds)], self._scenery.floor, sunlight)

    def seen_from(self, eye: Array) -> Array:
        """(2, V, 6) as `shading.paint` takes it, for a camera at `eye` (3,). The array is reused."""
        eye = eye.astype(np.float32)
        _highlights(self._light[0], self._points, self._normals, self._finish, eye, self._lamps, self._lit)
        return self._light

    def _contact(self, crowds: list[volumes.Volume]) -> Layer:
        """The sky's light that the subject keeps from the floor."""
        widest, steps = crowds[-1], 8
        to_layer = widest.grid_from_world[:2, [0, 1, 3]] * steps
        rows, columns = np.indices((np.array(widest.cells.shape[1:]) - 1) * steps + 1, np.float32)
        x, y = (columns - to_layer[0, 2]) / to_layer[0, 0], (rows - to_layer[1, 2]) / to_layer[1, 1]
        texels = np.stack([x, y, 0 * x], axis=-1).reshape(-1, 3)
        shade = 1 - volumes.openness(crowds, texels, UP, 0.75)
        skylight = harmonics(UP) @ self._ambient
        skylight = (skylight + skylight.min()) / 2  # Some light bounces off the subject, too.
        return Layer(shade.reshape(x.shape), to_layer, np.append(skylight, 0))


@kernel(fastmath=True)
def _towards(normals: Array, lamp: Array) -> Array:
    """Normals turned to the lamp's side, shrinking to nothing only where its light grazes the surface."""
    result = np.empty(normals.shape, np.float32)
    for n in range(len(normals)):
        cosine = normals[n, 0] * lamp[0] + normals[n, 1] * lamp[1] + normals[n, 2] * lamp[2]
        side = min(max(8 * cosine + 2, -1), 1)
        for axis in range(3):
            result[n, axis] = side * normals[n, axis]
    return result


@kernel(fastmath=True)
def _diffuse(
    light: Array, normals: Array, finish: Array, ambient: Array, open_sky: Array, lamps: Array, lit: Array
) -> None:
    zero, one = np.float32(0), np.float32(1)
    for n in range(len(normals)):
        x, y, z = normals[n, 0], normals[n, 1], normals[n, 2]
        for c in range(3):
            odd = ambient[1, c] * x + ambient[2, c] * y + ambient[3, c] * z
            even = ambient[0, c] + ambient[4, c] * x * y + ambient[5, c] * y * z + ambient[6, c] * x * z
            even += ambient[7, c] * (x * x - y * y) + ambient[8, c] * (np.float32(3) * z * z - one)
            front, back = max(even + odd, zero) * open_sky[0, n], max(even - odd, zero) * open_sky[1, n]
            wrap = finish[n, 3 + c]
            scale = one / (one + wrap)
            for lamp in range(len(lamps)):
                cosine = x * lamps[lamp, 0] + y * lamps[lamp, 1] + z * lamps[lamp, 2]
                arriving = lamps[lamp, 3 + c] * lit[lamp, n] * scale
                front += arriving * max(wrap + cosine, zero)
                back += arriving * max(wrap - cosine, zero)
            light[0, n, c], light[1, n, c] = front, back


@kernel(fastmath=True)
def _highlights(
    light: Array, points: Array, normals: Array, finish: Array, eye: Array, lamps: Array, lit: Array
) -> None:
    """A GGX lobe for each lamp, with Kelemen's visibility term, and a sheen where the surface turns away."""
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    for n in range(len(points)):
        x, y, z = eye[0] - points[n, 0], eye[1] - points[n, 1], eye[2] - points[n, 2]
        scale = one / np.sqrt(x * x + y * y + z * z + np.float32(1e-12))
        x, y, z = x * scale, y * scale, z * scale
        facing = normals[n, 0] * x + normals[n, 1] * y + normals[n, 2] * z
        sheen = np.float32(0.3) * finish[n, 1] + finish[n, 2] * (one - max(facing, zero)) ** 4
        red, green, blue = sheen * light[n, 0], sheen * light[n, 1], sheen * light[n, 2]
        for lamp in range(len(lamps)):
            cosine = (
                normals[n, 0] * lamps[lamp, 0]
                + normals[n, 1] * lamps[lamp, 1]
                + normals[n, 2] * lamps[lamp, 2]
            )
            half = max(
                two + two * (x * lamps[lamp, 0] + y * lamps[lamp, 1] + z * lamps[lamp, 2]), np.float32(0.3)
            )
            alpha = max(finish[n, 0] * finish[n, 0], np.float32(0.12)) + np.float32(0.4) * lamps[lamp, 6]
            aligned = min(max(cosine + facing, zero) ** 2 / half, one)
            lobe = (alpha / (aligned * (alpha * alpha - one) + one)) ** 2
            strength = finish[n, 1] * lobe / half * max(cosine, zero) * lit[lamp, n]
            red += strength * lamps[lamp, 3]
            green += strength * lamps[lamp, 4]
            blue += strength * lamps[lamp, 5]
        light[n, 3], light[n, 4], light[n, 5] = red, green, blue
