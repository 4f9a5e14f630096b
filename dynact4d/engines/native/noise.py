"""Tiling random patterns, the raw material of textures and clouds."""

import numpy as np
from scipy import fft

from dynact4d.base.arrays import Array


def noise(
    rng: np.random.Generator,
    size: int,
    lowest: float,
    highest: float,
    *,
    slope: float = 1.1,
    grain: float = 1,
) -> Array:
    """(size, size) float32 tiling noise of mean 0 and deviation 1.

    It holds `lowest` to `highest` cycles a tile, weaker by `slope` as they rise, and its features are
    `grain` times as wide as they are tall.
    """
    down = fft.fftfreq(size, 1 / size).astype(np.float32)[:, None]
    across = fft.rfftfreq(size, 1 / size).astype(np.float32) * grain
    cycles = np.hypot(down, across) + 1e-3
    strength = cycles**-slope * np.exp(-((cycles / highest) ** 2) - (lowest / cycles) ** 2)
    phases = rng.standard_normal((*cycles.shape, 2), np.float32).view(np.complex64)[..., 0]
    field = fft.irfft2(strength * phases, (size, size))
    return field / field.std()


def courses(size: int, columns: int, shifts: Array) -> tuple[Array, Array]:
    """Rows of blocks as a mason lays them, each row moved along by its `shifts` (rows,) in block lengths.

    Returns each texel's block number and its distance in texels from the nearest joint, both (size, size).
    """
    centres = (np.arange(size, dtype=np.float32) + 0.5) / size
    down = centres[:, None] * len(shifts)
    row = down.astype(np.int32)
    along = centres * columns + shifts.astype(np.float32)[row] % 1
    column = along.astype(np.int32)
    joint = np.minimum(
        (0.5 - np.abs(down - np.floor(down) - 0.5)) * (size / len(shifts)),
        (0.5 - np.abs(along - np.floor(along) - 0.5)) * (size / columns),
    )
    return row * columns + column % columns, joint
