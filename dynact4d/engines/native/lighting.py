"""The light of an environment, and the tone curve that turns light into a picture.

All values are linear RGB and already exposed: a white surface in ordinary light has a radiance near 1.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.engines.native.colour import LUMINANCE, srgb_from_linear


@dataclass(frozen=True)
class Lamp:
    """A distant light.

    Attributes:
        direction: (3,) unit vector towards the light, above the horizon.
        irradiance: (3,) on a surface that faces it.
        radius: its angular radius in radians, which sets how soft its shadows are.
    """

    direction: Array
    irradiance: Array
    radius: float

    @classmethod
    def at(cls, azimuth: float, elevation: float, irradiance: Array, radius: float) -> Self:
        """A lamp at `azimuth` degrees anticlockwise from +X and `elevation` degrees above the horizon."""
        turn, rise = np.radians([azimuth, elevation])
        direction = np.array([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)])
        return cls(direction, irradiance, radius)

    def scaled(self, gain: float) -> Self:
        return replace(self, irradiance=self.irradiance * gain)


@dataclass(frozen=True)
class Lighting:
    """Everything that gives light.

    Attributes:
        sky: (h, 2h, 3) float32 radiance from each of `sky_directions`, without the sun and lamps.
        backdrop: the same kind of map, seen where the camera hits nothing.
        sun: a light that walls and ceilings stop.
        lamps: lights that shine through walls and ceilings, as the sky does.
    """

    sky: Array
    backdrop: Array
    sun: Lamp | None = None
    lamps: tuple[Lamp, ...] = ()

    @property
    def sources(self) -> tuple[Lamp, ...]:
        """The sun, if there is one, then the lamps."""
        return (self.sun, *self.lamps) if self.sun else self.lamps

    def irradiance(self, normals: Array) -> Array:
        """(..., 3) on unshadowed surfaces with unit `normals` (..., 3)."""
        total = np.pi * harmonics(normals) @ diffuse_harmonics(self.sky)
        for lamp in self.sources:
            total += np.maximum(normals @ lamp.direction, 0)[..., None] * lamp.irradiance
        return total

    def exposed(self, level: float = 1.0) -> Self:
        """Scaled so that white has radiance `level`, on average over a floor and a standing figure."""
        around = sky_directions(7)[3]
        mean = 0.4 * self.irradiance(np.array([0.0, 0.0, 1.0])) + 0.6 * self.irradiance(around).mean(axis=0)
        gain = float(np.pi * level / (mean @ LUMINANCE))
        return type(self)(
            self.sky * gain,
            self.backdrop * gain,
            self.sun and self.sun.scaled(gain),
            tuple(lamp.scaled(gain) for lamp in self.lamps),
        )


def sky_directions(height: int) -> Array:
    """(h, 2h, 3) unit vectors of an equirectangular map: row 0 is +Z, the centre +X, and +Y left of it."""
    polar = (np.arange(height, dtype=np.float32)[:, None] + 0.5) * (np.pi / height)
    turn = np.pi - (np.arange(2 * height, dtype=np.float32) + 0.5) * (np.pi / height)
    across = np.sin(polar)
    return np.stack(np.broadcast_arrays(across * np.cos(turn), across * np.sin(turn), np.cos(polar)), -1)


def solid_angles(height: int) -> Array:
    """(h, 1) steradians that a texel in each row of an equirectangular map covers."""
    return -np.diff(np.cos(np.linspace(0, np.pi, height + 1)))[:, None] * (np.pi / height)


def harmonics(directions: Array) -> Array:
    """(..., 9) the spherical harmonics up to order 2, without their constants, at unit vectors (..., 3)."""
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.stack([np.ones_like(x), x, y, z, x * y, y * z, x * z, x * x - y * y, 3 * z * z - 1], axis=-1)


def diffuse_harmonics(sky: Array) -> Array:
    """(9, 3) weights of `harmonics(normal)` that give the radiance of a white matte surface under a sky.

    Ramamoorthi and Hanrahan, An Efficient Representation for Irradiance Environment Maps, 2001.
    """
    basis = harmonics(sky_directions(len(sky)))
    weighted = (basis * solid_angles(len(sky))[..., None]).reshape(-1, 9)
    cosine_lobe = np.array([1] + [2 / 3] * 3 + [1 / 4] * 5)
    norms = (weighted * basis.reshape(-1, 9)).sum(axis=0)
    return (weighted * (cosine_lobe / norms)).T @ sky.reshape(-1, 3)


def tone_map(radiance: Array) -> Array:
    """uint8 sRGB of linear radiance, channel by channel: a slight toe, then a shoulder that ends at white."""
    radiance = np.maximum(radiance, 0)
    toe = radiance * (radiance + 0.03) / (radiance + 0.05) * 1.1
    return srgb_from_linear(toe / np.sqrt(1 + toe * toe))
