"""Skies made by code, and lighting taken from a photographed HDRI."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.engines.native.colour import LUMINANCE
from dynact4d.engines.native.lighting import Lamp, Lighting, sky_directions, solid_angles
from dynact4d.engines.native.noise import noise
from dynact4d.geometry.easing import ramp

SKY_ROWS = 64
"""Rows of a map that only gives light. Matte surfaces need no more."""
LOWEST_ELEVATION = 25.0
"""Degrees. A lower light in an HDRI is raised to this, so that the subject's shadow stays on the stage."""


def gradient(zenith: Array, horizon: Array, nadir: Array, rows: int = SKY_ROWS) -> Array:
    """A map (rows, 2 rows, 3) that blends three linear colours by height."""
    height = sky_directions(rows)[:, :1, 2:]
    pole = np.where(height > 0, zenith, nadir)
    column = pole + (horizon - pole) * (1 - np.abs(height)) ** 4
    return np.repeat(column.astype(np.float32), 2 * rows, axis=1)


def daylight(rng: np.random.Generator, sun: Lamp, *, zenith: Array, horizon: Array, cover: float) -> Array:
    """A backdrop with haze around the sun and clouds over a share `cover` of the sky."""
    rows = 512
    backdrop = gradient(zenith, horizon, horizon * 0.7, rows)
    above, directions = backdrop[: rows // 2], sky_directions(rows)[: rows // 2]
    above += 0.5 * horizon.mean() * np.exp(6 * (directions @ sun.direction - 1))[..., None]

    height = directions[..., 2]
    overhead = np.moveaxis(directions[..., :2], -1, 0) / (height + 0.22)
    field = noise(rng, 512, 5, 160, slope=1.7)
    thickness, nearer = (
        ndimage.map_coordinates(field, overhead * scale, order=1, mode="grid-wrap") + 4 * (cover - 0.55)
        for scale in (50, 48.5)
    )
    white = horizon.max() * np.clip(1.4 + 0.3 * (thickness - nearer) - 0.2 * thickness, 0.75, 1.9)
    opacity = ramp(thickness, -0.2, 0.9) * ramp(height, 0.0, 0.12)
    above += opacity[..., None] * (white[..., None] - above)
    return backdrop


def shrunk(sky: Array, rows: int = SKY_ROWS) -> Array:
    """A map averaged down to (rows, 2 rows, 3)."""
    import cv2

    return cv2.resize(sky, (2 * rows, rows), interpolation=cv2.INTER_AREA)


def read_hdri(path: Path) -> Array:
    """(h, 2h, 3) float32 radiance from a Radiance `.hdr` or OpenEXR file."""
    try:
        image = _read_exr(path) if path.suffix.lower() == ".exr" else _read_radiance(path)
    except (OSError, RuntimeError, ValueError, KeyError, IndexError) as error:
        raise InputError(f"{path}: cannot be read as a Radiance .hdr or an RGB .exr image") from error
    height, width = image.shape[:2]
    if abs(width - 2 * height) > 1:
        raise InputError(f"{path}: an equirectangular HDRI is twice as wide as tall, not {width}x{height}")
    image = np.nan_to_num(image.astype(np.float32), nan=0, posinf=65504).clip(min=0)
    if not image[: (height + 1) // 2].any():
        raise InputError(f"{path}: the HDRI is black above the horizon, so it lights nothing")
    return shrunk(image, min(height, 1024))


def _read_radiance(path: Path) -> Array:
    import cv2

    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if len(data) else None
    if image is None or image.dtype != np.float32:
        raise ValueError("not a high dynamic range image")
    return image[:, :, 2::-1]


def _read_exr(path: Path) -> Array:
    import OpenEXR

    with OpenEXR.File(str(path), separate_channels=True) as file:
        return np.stack([file.channels()[name].pixels for name in "RGB"], axis=-1)


def split_hdri(image: Array) -> Lighting:
    """An HDRI as up to three lights that cast shadows and a sky that holds the rest, before exposure.

    The strongest light is the sun if it is small.
    """
    sky = shrunk(image)
    directions, areas = sky_directions(SKY_ROWS), solid_angles(SKY_ROWS)
    total = ((sky @ LUMINANCE) * areas).sum()
    ordinary = 1.5 * total / (4 * np.pi)
    lamps: list[Lamp] = []
    for _ in range(3):
        excess = np.maximum(sky @ LUMINANCE - ordinary, 0) * (directions[..., 2] > -0.1)
        peak = ndimage.gaussian_filter(excess, 3, mode=("nearest", "wrap")).argmax()
        excess *= directions @ directions.reshape(-1, 3)[peak] > np.cos(0.45)
        power = excess * areas
        if power.sum() < 0.05 * total:
            break
        taken = sky * (excess / (excess + ordinary))[..., None]
        sky = (sky - taken).astype(np.float32)
        x, y, z = mean = np.tensordot(power, directions, 2) / power.sum()
        lamps.append(
            Lamp.at(
                np.degrees(np.arctan2(y, x)),
                max(np.degrees(np.arctan2(z, np.hypot(x, y))), LOWEST_ELEVATION),
                (taken * areas[..., None]).sum(axis=(0, 1)),
                max(2 * float(np.sqrt(max(1 - np.linalg.norm(mean), 0))), 0.012),
            )
        )
    if lamps and lamps[0].radius < 0.12:
        return Lighting(sky, image, Lamp(lamps[0].direction, lamps[0].irradiance, 0.012), tuple(lamps[1:]))
    return Lighting(sky, image, None, tuple(lamps))
