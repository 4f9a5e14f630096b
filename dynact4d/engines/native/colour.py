"""Conversions between linear light and the bytes of a picture."""

import numpy as np

from dynact4d.base.arrays import Array

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])

Colour = str | Array
"""`#rrggbb` in sRGB, or linear RGB (3,)."""


def linear_from_srgb(srgb: Array) -> Array:
    """Linear float32 values from 0 to 1 of uint8 sRGB values."""
    level = np.arange(256, dtype=np.float32) / 255
    return np.where(level < 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)[srgb]


def srgb_from_linear(linear: Array) -> Array:
    """uint8 sRGB values of linear ones, which are clipped to 0 to 1."""
    linear = np.clip(linear, 0, 1).astype(np.float32, copy=False)
    level = np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return (level * 255 + 0.5).astype(np.uint8)


def as_linear(colour: Colour) -> Array:
    if isinstance(colour, str):
        return linear_from_srgb(np.frombuffer(bytes.fromhex(colour[1:]), np.uint8))
    return colour
