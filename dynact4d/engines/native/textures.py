"""Mip-mapped textures, packed so that a filtered look-up is a few integer operations.

A texel is a uint32 whose low three bytes are the square roots of its linear red, green and blue.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native.colour import linear_from_srgb
from dynact4d.geometry.appearance import Material

LEVELS = 13
_LANES = np.uint64(0x00FF_00FF_00FF_00FF)
_HALF = np.uint64(0x0080_0080_0080_0080)


class Atlas(NamedTuple):
    """All `texels` (N,) of M materials, and each level's start, width and height in `levels` (M, LEVELS, 3)."""

    texels: Array
    levels: Array


def pack(materials: Sequence[Material]) -> Atlas:
    images = [image for material in materials for image in _pyramid(material.texture)]
    starts = np.cumsum([0, *(image.size for image in images[:-1])])
    levels = np.array([(start, *image.shape[::-1]) for start, image in zip(starts, images)], np.int64)
    return Atlas(np.concatenate([image.ravel() for image in images]), levels.reshape(-1, LEVELS, 3))


def _pyramid(texture: Array) -> Iterator[Array]:
    size = [min(1 << (side - 1).bit_length(), 1 << (LEVELS - 1)) for side in texture.shape[1::-1]]
    resized = Image.fromarray(texture).resize((size[0], size[1]), Image.Resampling.BICUBIC)
    linear = linear_from_srgb(np.moveaxis(np.asarray(resized), -1, 0))
    for _ in range(LEVELS):
        red, green, blue = (np.sqrt(linear) * 255 + 0.5).astype(np.uint32)
        yield red | green << 8 | blue << 16
        if linear.shape[1] > 1:
            linear = (linear[:, ::2] + linear[:, 1::2]) / 2
        if linear.shape[2] > 1:
            linear = (linear[:, :, ::2] + linear[:, :, 1::2]) / 2


@kernel(inline="always")
def _widened(texel: np.uint32) -> np.uint64:
    """Red, blue and green in the three low 16-bit lanes, where they can be scaled together."""
    return (np.uint64(texel) | np.uint64(texel) << np.uint64(24)) & np.uint64(0x00FF_00FF_00FF)


@kernel(inline="always")
def _mixed(first: np.uint64, second: np.uint64, share: np.uint64) -> np.uint64:
    """Widened texels blended by `share` in 256ths."""
    return (first * (np.uint64(256) - share) + second * share + _HALF) >> np.uint64(8) & _LANES


@kernel(fastmath=True, forceinline=True)
def _bilinear(
    texels: Array, levels: Array, material: np.uint64, level: np.uint64, u: float, v: float
) -> np.uint64:
    start, width, height = levels[material, level, 0], levels[material, level, 1], levels[material, level, 2]
    x, y = int(u * (width << 8)) - 128, int(v * (height << 8)) - 128
    left, right = (x >> 8) & (width - 1), (x + 256 >> 8) & (width - 1)
    top, bottom = start + ((y >> 8) & (height - 1)) * width, start + ((y + 256 >> 8) & (height - 1)) * width
    across = np.uint64(x & 255)
    upper = _mixed(_widened(texels[np.uint64(top + left)]), _widened(texels[np.uint64(top + right)]), across)
    lower = _mixed(
        _widened(texels[np.uint64(bottom + left)]), _widened(texels[np.uint64(bottom + right)]), across
    )
    return _mixed(upper, lower, np.uint64(y & 255))


@kernel(fastmath=True, forceinline=True)
def filtered(
    texels: Array,
    levels: Array,
    material: np.uint64,
    uv: tuple[float, float],
    per_column: tuple[float, float],
    per_row: tuple[float, float],
    most_taps: int,
) -> tuple[float, float, float]:
    """Linear colour over a pixel's footprint, given how `uv` changes from one pixel to the next.

    Up to `most_taps` trilinear samples lie along the footprint's long axis.
    """
    width, height = levels[material, 0, 1], levels[material, 0, 2]
    wide = (per_column[0] * width) ** 2 + (per_column[1] * height) ** 2
    tall = (per_row[0] * width) ** 2 + (per_row[1] * height) ** 2
    du, dv = per_column if wide > tall else per_row
    longest = max(wide, tall)
    covered = max(min(wide, tall), longest / (most_taps * most_taps), 1.0)
    # A float's bits are a piecewise linear log2: this is the level in 256ths, a third of a level sharp.
    detail = min(max((np.float32(covered).view(np.int32) >> 16) - 127 * 128 - 85, 0), (LEVELS - 1) * 256 - 1)
    level, share = np.uint64(detail >> 8), np.uint64(detail & 255)
    taps, spacing = 1, 0.0
    if longest > 2 * covered:
        ratio = np.sqrt(longest / covered)
        taps = min(int(ratio + 0.6), most_taps)
        spacing = (1 - 1.4 / ratio) / (taps - 1)
    total = np.uint64(0)
    for tap in range(taps):
        offset = (tap - 0.5 * (taps - 1)) * spacing
        u, v = uv[0] + offset * du, uv[1] + offset * dv
        texel = _bilinear(texels, levels, material, level, u, v)
        if share:
            texel = _mixed(texel, _bilinear(texels, levels, material, level + np.uint64(1), u, v), share)
        total += texel
    lanes, scale = np.int64(total), 1 / (255 * taps)
    return (
        ((lanes & 0xFFFF) * scale) ** 2,
        ((lanes >> 32) * scale) ** 2,
        ((lanes >> 16 & 0xFFFF) * scale) ** 2,
    )
