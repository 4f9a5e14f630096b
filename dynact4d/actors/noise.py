"""Seamless noise and soft edges, from which all textures of people and clothes are painted."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from dynact4d.base.arrays import Array


def noise(rng: np.random.Generator, size: int, across: float, down: float | None = None) -> Array:
    """A tiling (size, size) float32 field of unit variance, with blobs some texels `across` and `down`."""
    rows = fft.fftfreq(size)[:, None] * (across if down is None else down)
    columns = fft.rfftfreq(size) * across
    falloff = np.exp(-4 * rows**2).astype(np.float32) * np.exp(-4 * columns**2).astype(np.float32)
    falloff[0, 0] = 0
    field = fft.irfft2(falloff * rng.standard_normal((size, 2 * len(columns)), np.float32).view(np.complex64))
    return field / field.std()


def paint(canvas: Array, colour: ArrayLike, cover: Array) -> Array:
    """The canvas (..., 3) with a colour laid over it, as thickly as `cover` (...) says, from 0 to 1."""
    return canvas + (np.asarray(colour, np.float32) - canvas) * cover[..., None].astype(np.float32)


def to_bytes(canvas: Array) -> Array:
    """A canvas of sRGB values from 0 to 255 as a uint8 texture."""
    return np.clip(canvas + 0.5, 0, 255).astype(np.uint8)
