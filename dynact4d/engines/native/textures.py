"""Mip-mapped textures, packed into one array and filtered a batch of fragments at a time.

A texel is a uint32 whose low three bytes are the square roots of its linear red, green and blue. A texture
of n texels takes 2n places, and its level k starts 2n >> k places before their end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native.colour import linear_from_srgb
from dynact4d.engines.native.fragments import Batch, Integer
from dynact4d.geometry.appearance import Material

MOST_SIDE_BITS = 12


class Atlas(NamedTuple):
    """All `texels` (N,), and in `layout` (M, 3) each material's end and the log2 of its width and height."""

    texels: Array
    layout: Array


def pack(materials: Sequence[Material]) -> Atlas:
    sides = [material.texture.shape[1::-1] for material in materials]
    bits = np.ceil(np.log2(sides)).astype(int).clip(max=MOST_SIDE_BITS)
    ends = np.cumsum(2 << bits.sum(axis=1))
    texels = np.zeros(ends[-1], np.uint32)
    for material, end, (width, height) in zip(materials, ends, (1 << bits).tolist()):
        resized = Image.fromarray(material.texture).resize((width, height), Image.Resampling.BICUBIC)
        linear = linear_from_srgb(np.moveaxis(np.asarray(resized), -1, 0))
        for level in range(max(width, height).bit_length()):
            red, green, blue = (np.sqrt(linear) * 255 + 0.5).astype(np.uint32).reshape(3, -1)
            texels[end - (2 * width * height >> level) :][: len(red)] = red | green << 8 | blue << 16
            if linear.shape[1] > 1:
                linear = (linear[:, ::2] + linear[:, 1::2]) / 2
            if linear.shape[2] > 1:
                linear = (linear[:, :, ::2] + linear[:, :, 1::2]) / 2
    return Atlas(texels, np.column_stack([ends, bits]).astype(np.int32))


@kernel(fastmath=True)
def filter_batch(batch: Batch, count: int, taps: int, texels: Array) -> None:
    """Set `albedo` to the square root of the mean colour of `taps` trilinear samples along each `smear`."""
    levels = 0
    for n in range(count):
        batch.albedo[0, n] = batch.albedo[1, n] = batch.albedo[2, n] = 0
        levels |= batch.level[n]
    for tap in range(taps):
        for coarser in range(2 if levels else 1):
            _address(batch, count, np.float32((tap - (taps - 1) / 2) / max(taps - 1, 1)), np.int32(coarser))
            for n in range(count):
                for corner in range(4):
                    batch.texels[corner, n] = texels[batch.texels[corner, n]]
            _accumulate(batch, count, np.float32(1 / (255 * 256 * 256 * taps)), np.int32(coarser))


@kernel(fastmath=True)
def _address(batch: Batch, count: int, along: np.float32, coarser: np.int32) -> None:
    for n in range(count):
        end, width_bits, height_bits = batch.texture[0, n], batch.texture[1, n], batch.texture[2, n]
        level = min(np.int32((batch.level[n] >> 8) + coarser), max(width_bits, height_bits))
        start = np.int32(end - (1 << (width_bits + height_bits + 1 - level & 31)))
        width_bits, height_bits = _halved(width_bits, level), _halved(height_bits, level)
        left, right, batch.between[0, n] = _around(batch.uv[0, n] + along * batch.smear[0, n], width_bits)
        top, bottom, batch.between[1, n] = _around(batch.uv[1, n] + along * batch.smear[1, n], height_bits)
        top, bottom = start + (top << (width_bits & 31)), start + (bottom << (width_bits & 31))
        batch.texels[0, n], batch.texels[1, n] = top + left, top + right
        batch.texels[2, n], batch.texels[3, n] = bottom + left, bottom + right


@kernel(forceinline=True)
def _halved(bits: Integer, times: Integer) -> Integer:
    return max(np.int32(bits - times), 0)


@kernel(fastmath=True, forceinline=True)
def _around(coordinate: np.float32, bits: Integer) -> tuple[Integer, Integer, Integer]:
    """The two texels around a texture coordinate, and how many 256ths of the way it lies between them."""
    side = np.int32(1 << (bits & 31))
    place = np.int32(np.int32((coordinate - np.floor(coordinate)) * np.float32(np.int32(side << 8))) - 128)
    first = np.int32(place >> 8)
    return np.int32(first & side - 1), np.int32(first + 1 & side - 1), place & 255


@kernel(fastmath=True)
def _accumulate(batch: Batch, count: int, scale: np.float32, coarser: np.int32) -> None:
    for n in range(count):
        share = np.int32(batch.level[n] & 255 if coarser else 256 - (batch.level[n] & 255))
        s, t = np.float32(np.int32(batch.between[0, n])), np.float32(np.int32(batch.between[1, n]))
        weight, t, whole = scale * np.float32(share), t * np.float32(1 / 256), np.float32(256)
        for channel in range(3):
            a, b = _byte(batch.texels[0, n], channel), _byte(batch.texels[1, n], channel)
            c, d = _byte(batch.texels[2, n], channel), _byte(batch.texels[3, n], channel)
            upper, lower = whole * a + s * (b - a), whole * c + s * (d - c)
            batch.albedo[channel, n] += weight * (upper + t * (lower - upper))


@kernel(forceinline=True)
def _byte(texel: np.uint32, channel: int) -> np.float32:
    return np.float32(np.int32(texel >> 8 * channel & 255))
