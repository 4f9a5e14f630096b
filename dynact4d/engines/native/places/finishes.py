"""The textures of the studio, the room and the park. Each varies around 1 and takes its colour when used."""

import numpy as np
from numpy.random import Generator

from dynact4d.base.arrays import Array
from dynact4d.engines.native.noise import courses, noise, ramp
from dynact4d.engines.native.scenery import Finish


def _varied(amount: Array, by_channel: tuple[float, float, float] = (1, 1, 1)) -> Array:
    """Factors (h, w, 3) from a change (h, w) in log brightness that some channels follow more than others."""
    return np.exp(amount[..., None] * np.array(by_channel, np.float32))


def _per_block(rng: Generator, block: Array) -> Array:
    return rng.standard_normal(block.max() + 1, np.float32)[block]


def plaster(rng: Generator) -> Finish:
    return Finish("plaster", _varied(0.035 * noise(rng, 256, 2, 80)), 3.0)


def cloth(rng: Generator) -> Finish:
    return Finish("cloth", _varied(0.08 * noise(rng, 128, 4, 50, slope=0.5)), 0.8)


def timber(rng: Generator) -> Finish:
    return Finish("timber", _varied(0.16 * noise(rng, 256, 4, 90, grain=12), (0.9, 1, 1.2)), 1.5, 0.6)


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
    return Finish("concrete", _varied(amount), 6.0, 0.35)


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
    return Finish("paving", _varied(amount) * _varied(0.04 * _per_block(rng, stone), (1, 0, -1.3)), 4.8)


def grass(rng: Generator) -> Finish:
    blades = _varied(0.24 * noise(rng, 512, 6, 170, slope=0.65))
    return Finish("grass", blades * _varied(0.12 * noise(rng, 512, 2, 30), (1.3, 0.4, 0.3)), 6.0)


def bark(rng: Generator) -> Finish:
    return Finish("bark", _varied(0.38 * noise(rng, 128, 8, 40, grain=5).T), 1.2)


def foliage(rng: Generator) -> Finish:
    """Leaves heaped in layers, each lighter than the one behind it."""
    amount = np.full((256, 256), -1.3, np.float32)
    for level, gap in ((-0.6, -0.2), (-0.1, 0.3), (0.35, 0.7), (0.7, 1.3)):
        amount += ramp(noise(rng, 256, 24, 24, slope=0), gap - 0.2, gap + 0.2) * (level - amount)
    return Finish("foliage", _varied(amount, (1.1, 0.95, 0.8)), 2.2)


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
    return Finish("canvas", palette[bands.astype(int) % len(palette)].astype(np.float32), 4.0)
