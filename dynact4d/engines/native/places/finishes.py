"""The textures of the studio, the room and the park. Each varies around 1 and takes its colour when used."""

import numpy as np
from numpy.random import Generator

from dynact4d.base.arrays import Array
from dynact4d.engines.native.noise import courses, noise
from dynact4d.engines.native.scenery import Finish
from dynact4d.geometry.easing import ramp


def _varied(amount: Array, by_channel: tuple[float, float, float] = (1, 1, 1)) -> Array:
    """Factors (h, w, 3) from a change (h, w) in log brightness that some channels follow more than others."""
    return np.exp(amount[..., None] * np.array(by_channel, np.float32))


def _per_block(rng: Generator, block: Array) -> Array:
    return rng.standard_normal(block.max() + 1, np.float32)[block]


def plaster(rng: Generator) -> Finish:
    return Finish("plaster", _varied(0.022 * noise(rng, 256, 2, 80)), 3.0)


def cloth(rng: Generator) -> Finish:
    return Finish("cloth", _varied(0.08 * noise(rng, 128, 4, 50, slope=0.5)), 0.8)


def timber(rng: Generator) -> Finish:
    return Finish("timber", _varied(0.16 * noise(rng, 256, 4, 90, grain=12), (0.9, 1, 1.2)), 1.5, 0.6)


def upright(finish: Finish) -> Finish:
    """The same with its grain running up instead of across."""
    return finish._replace(name=f"upright {finish.name}", pattern=finish.pattern.swapaxes(0, 1))


def floorboards(rng: Generator) -> Finish:
    size = 1024
    board, joint = courses(size, 2, rng.random(24))
    rows, columns = np.indices((size, size), sparse=True)
    grain = noise(rng, size, 14, 330, slope=0.9, grain=14)[rows, (columns + 197 * board) % size]
    amount = 0.13 * _per_block(rng, board) + 0.11 * grain - 0.9 * ramp(joint, 1.2, 0)
    return Finish("floorboards", _varied(amount, (0.88, 1, 1.2)), 3.6, 0.3)


def concrete(rng: Generator) -> Finish:
    slab, joint = courses(1024, 4, np.zeros(4))
    amount = 0.075 * noise(rng, 1024, 3, 260) + 0.035 * _per_block(rng, slab) - 0.8 * ramp(joint, 1.5, 0)
    return Finish("concrete", _varied(amount), 6.0, 0.42)


def brick(rng: Generator) -> Finish:
    block, joint = courses(512, 10, np.arange(30) / 2)
    clay = _varied(0.2 * _per_block(rng, block) + 0.12 * noise(rng, 512, 2, 150, slope=0.9))
    clay *= _varied(0.1 * _per_block(rng, block), (0, 1, 1.2))
    mortar = ramp(joint, 2.0, 0.6)[..., None]
    return Finish("brick", clay + mortar * (np.array([1.15, 2.0, 2.5], np.float32) - clay), 2.5)


def paving(rng: Generator) -> Finish:
    stone, joint = courses(1024, 8, np.arange(12) / 2 + rng.uniform(-0.1, 0.1, 12))
    wear = noise(rng, 1024, 3, 300, slope=0.95)
    amount = 0.1 * _per_block(rng, stone) + 0.085 * wear - ramp(joint + 0.35 * wear, 2.4, 0.2)
    return Finish("paving", _varied(amount) * _varied(0.025 * _per_block(rng, stone), (1, 0, -1.3)), 4.8)


def grass(rng: Generator) -> Finish:
    blades = _varied(0.24 * noise(rng, 512, 6, 170, slope=0.65))
    return Finish("grass", blades * _varied(0.12 * noise(rng, 512, 2, 30), (1.3, 0.4, 0.3)), 6.0)


def bark(rng: Generator) -> Finish:
    return Finish("bark", _varied(0.38 * noise(rng, 128, 8, 40, grain=5).T), 1.2)


def _dab(image: Array, centres: Array, colours: Array, radius: int) -> None:
    """Paint discs at (row, column) `centres` (N, 2) on a tiling image, each over those before it."""
    offsets = np.argwhere(np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) < radius + 0.3)
    rows, columns = np.moveaxis(centres.astype(int)[:, None] + offsets - radius, -1, 0)
    image[rows % image.shape[0], columns % image.shape[1]] = colours[:, None]


def foliage(rng: Generator) -> Finish:
    """Sprigs of leaves heaped in layers, each lighter than the one behind it."""
    pattern, depth = np.full((256, 256, 3), 0.3, np.float32), np.linspace(-0.8, 0.45, 420)[:, None]
    leaves = rng.normal(0, 5, (420, 12, 2))
    amount = depth - 0.03 * leaves[..., 0] + rng.normal(0, 0.14, (420, 12))
    centres = rng.uniform(0, 256, (420, 1, 2)) + leaves
    _dab(pattern, centres.reshape(-1, 2), _varied(amount.ravel(), (1.15, 0.95, 0.8)), 2)
    return Finish("foliage", pattern, 3.2)


def woods(rng: Generator) -> tuple[Finish, Array]:
    """A row of trees as seen from afar, and the height in metres of its outline at each column."""
    rows, columns, per_metre = 256, 1024, 16
    pattern = np.zeros((rows, columns, 3), np.float32)
    for count, low, high, width in ((13, 6.5, 11, 3.3), (14, 3.5, 7, 2.7), (20, 0.8, 2.2, 1.9)):
        middles = np.stack([rng.uniform(low, high, count), np.arange(count) * 64 / count], axis=1)
        boughs = rng.normal(0, 0.42, (count, 44, 1, 2)).clip(-0.85, 0.85)
        sprigs = rng.normal(0, 0.12, (count, 44, 36, 2)).clip(-0.22, 0.22)
        spots = rng.normal(middles, (0, 0.9))[:, None, None] + width * (boughs + sprigs)
        amount = 0.55 * boughs[..., 0] + 2.4 * sprigs[..., 0] + rng.normal(0, 0.13, sprigs.shape[:-1])
        hues = np.exp(rng.normal(0, 0.2, (count, 1, 1, 1)) * (1.4, 0.7, 0.2))
        above = (spots[..., 0] > 0.22) & (spots[..., 0] < 15.5)
        _dab(pattern, (spots * (-per_metre, per_metre))[above], (hues * _varied(amount))[above], 2)
    painted = pattern.any(axis=2)
    outline = (rows - 2 - painted.argmax(axis=0)) / per_metre
    pattern[~painted] = 0.3
    return Finish("woods", pattern, (columns / per_metre, rows / per_metre)), outline


def facade(rng: Generator) -> Finish:
    """Storeys 3 m high, with a window every 3 m."""
    bay, joint = courses(256, 8, np.zeros(8))
    glass = _varied(0.4 * _per_block(rng, bay)) * np.array([0.16, 0.25, 0.38], np.float32)
    return Finish("facade", 1.2 + ramp(joint, 6.5, 7.5)[..., None] * (glass - 1.2), 24.0)


def canvas(rng: Generator) -> Finish:
    """An abstract painting in flat colours."""
    palette = np.array(
        [[2, 1.8, 1.4], [1.7, 0.8, 0.15], [1.1, 0.2, 0.1], [0.06, 0.16, 0.35], [0.3, 0.7, 0.7]]
    )
    bands = noise(rng, 256, 2, 3.5, grain=1.5) * 1.4 + 7.5
    under, over = (palette[(bands.astype(int) + step) % len(palette)] for step in (0, 1))
    return Finish("canvas", under + ramp(bands % 1, 0.75, 1.0)[..., None] * (over - under), 4.0)
