"""Endless varied places for training. They use no texture, prop, layout or light of the named places."""

import colorsys

import numpy as np
from numpy.random import Generator

from dynact4d.base.arrays import Array
from dynact4d.engines.native import shapes, skies
from dynact4d.engines.native.lighting import Lamp, Lighting
from dynact4d.engines.native.noise import courses, noise
from dynact4d.engines.native.scenery import PAINT, Builder, Environment, Finish
from dynact4d.geometry.easing import ramp
from dynact4d.geometry.mesh import Mesh

CLEAR_RADIUS = 7.1
"""Metres around the origin that are left free for the subject and the cameras."""


def build(rng: Generator) -> Environment:
    place = Builder()
    floor = _finish(rng, "floor", 512)
    patterns = [_finish(rng, f"pattern{index}", 256) for index in range(5)]
    indoors = rng.random() < 0.55
    reach = rng.uniform(8.5, 13) if indoors else rng.uniform(14, 30)
    inner = rng.uniform(2.5, 9)
    tiles = place.at(0, 0, turn=rng.uniform(0, 360))
    tiles.add(shapes.ground([0, inner]), _colour(rng, 0.5), floor)
    tiles.add(shapes.ground([inner, 30, 300]), _colour(rng), patterns[0] if rng.random() < 0.5 else floor)
    if indoors:
        _hall(place.as_shell, rng, reach, patterns)
    else:
        for _ in range(rng.integers(6, 36)):
            size = rng.uniform((4, 4, 2), (16, 12, 16))
            site = place.around(rng.uniform(0, 360), reach + size.max() * rng.uniform(0.7, 3))
            site.add(_solid(rng, size), _colour(rng), patterns[rng.integers(5)])

    choices = [*patterns, PAINT, PAINT]
    for _ in range(rng.integers(8, 30)):
        size = np.exp(rng.uniform(np.log((0.15, 0.15, 0.4)), np.log((2.6, 1.6, 4.2))))
        nearest = CLEAR_RADIUS + 0.75 * np.hypot(*size[:2])
        azimuth, distance = rng.uniform(0, 360), rng.uniform(nearest, max(nearest, reach))
        solid, colour, finish = _solid(rng, size), _colour(rng), choices[rng.integers(7)]
        glow, spacing = 3.0 * (rng.random() < 0.06), np.degrees(size[0] * rng.uniform(1.2, 4) / distance)
        for copy in range(rng.choice([1, 1, 1, 2, 4])):
            place.around(azimuth + copy * spacing, distance).add(solid, colour, finish, glow=glow)
    return place.environment(_lighting(rng, indoors))


def _colour(rng: Generator, vividness: float = 0.7) -> Array:
    """An albedo, more often muted than as saturated as `vividness`."""
    hue = rng.normal(0.1, 0.08) % 1 if rng.random() < 0.5 else rng.random()
    return np.array(colorsys.hsv_to_rgb(hue, vividness * rng.random() ** 2, rng.uniform(0.25, 0.8))) ** 2.2


def _finish(rng: Generator, name: str, size: int) -> Finish:
    """Mottling, with blocks, checks or blotches over it."""
    grain = rng.choice([1, 1, 1, 3, 9])
    amount = rng.uniform(0.02, 0.2) * noise(rng, size, 3, size / 4, slope=rng.uniform(0.6, 1.4), grain=grain)
    kind, rows, columns = rng.integers(5), 2 * int(rng.integers(1, 10)), 2 * int(rng.integers(1, 6))
    if kind < 2:
        block, joint = courses(size, columns, np.arange(rows) * rng.choice([0, 0.5, rng.random()]))
        amount += rng.normal(0, rng.uniform(0.03, 0.3), rows * columns)[block]
        amount += rng.uniform(-1.2, 0.5) * ramp(joint, rng.uniform(1, 3), 0)
    elif kind == 2:
        block, _ = courses(size, columns, np.zeros(rows))
        amount += rng.uniform(0.1, 0.9) * ((block + block // columns) % 2 - 0.5)
    elif kind == 3:
        amount += rng.uniform(0.2, 0.9) * (ramp(noise(rng, size, rows, 2 * rows), 0.2, 0.5) - 0.4)
    amount = amount.T if rng.random() < 0.3 else amount
    pattern = np.exp(amount[..., None] * rng.normal(1, 0.13, 3).astype(np.float32))
    return Finish(name, pattern, rng.uniform(1.5, 5), rng.uniform(0.25, 0.8))


def _solid(rng: Generator, size: Array) -> Mesh:
    """A block, column, boulder, rack or heap of shards that stands on the floor and about fills `size`."""
    kind = rng.integers(5)
    if kind == 0:
        return shapes.box(size, step=max(0.8, size.max() / 4))
    if kind == 1:
        profile = np.stack([[*rng.uniform(0.15, 0.5, 5), 0], [0, *np.sort(rng.random(3)), 1, 1]], axis=1)
        points, faces = shapes.lathe(profile)
        return Mesh(points * size, faces)
    if kind == 2:
        return shapes.ball(size, size * (0, 0, 0.35), squareness=rng.uniform(0, 0.8))
    if kind == 3:
        posts = [shapes.box(size * (0.06, 0.5, 1), size * (x, 0, 0), 9) for x in (-0.47, 0.47)]
        levels = np.linspace(0.95, 0.2, rng.integers(1, 6))
        return shapes.joined(posts + [shapes.box(size * (0.9, 1, 0.04), size * (0, 0, z), 9) for z in levels])
    shards = rng.uniform(-0.35, 0.35, (140, 1, 3)) + rng.uniform(-0.15, 0.15, (140, 3, 3)) + (0, 0, 0.4)
    return Mesh(shards.reshape(-1, 3) * size, np.arange(420).reshape(-1, 3))


def _hall(shell: Builder, rng: Generator, reach: float, patterns: list[Finish]) -> None:
    """Four to eight walls `reach` metres away, hung with panels, under a ceiling."""
    sides, height, start = rng.integers(4, 9), rng.uniform(3.8, 7), rng.uniform(0, 360)
    half = reach * np.tan(np.pi / sides) + 0.01
    colour, finish = _colour(rng), patterns[1]
    for side in range(sides):
        site = shell.around(start + 360 * side / sides, reach)
        if rng.random() < 0.4:
            colour, finish = _colour(rng), patterns[rng.integers(5)]
        site.add(shapes.wall(-half, half, 0, height, step=0.8), colour, finish)
        size, base = rng.uniform((0.3, 0.05, 0.3), (2.4, 0.3, 2.4)), rng.uniform(0, 1.4)
        spots = np.linspace(-half, half, rng.integers(2, 7))[1:-1]
        lit = rng.random() < 0.3
        paint, pattern = (_colour(rng), patterns[rng.integers(5)]) if not lit else (np.full(3, 0.7), PAINT)
        for index, x in enumerate(spots):
            site.add(shapes.box(size, (x, -0.01 * index, base), 2), paint, pattern, glow=1.5 * lit)
    shell.add(
        shapes.lathe([(radius * reach, height) for radius in (0, 0.5, 1, 1.5)], 24), _colour(rng), glow=0.2
    )


def _lighting(rng: Generator, indoors: bool) -> Lighting:
    def tinted(strength: float) -> Array:
        return strength * np.exp(rng.normal(0, 0.13) * np.array([1, 0, -1.3]) + rng.normal(0, 0.02, 3))

    def lamp(strength: float, radius: float) -> Lamp:
        return Lamp.at(rng.uniform(0, 360), rng.uniform(28, 75), tinted(strength), radius)

    if indoors:
        sky = skies.gradient(tinted(rng.uniform(0.25, 0.6)), tinted(rng.uniform(0.25, 0.6)), tinted(0.2))
        lamps = tuple(lamp(rng.uniform(0.6, 3), rng.uniform(0.04, 0.35)) for _ in range(rng.integers(1, 3)))
        lighting = Lighting(sky, sky, None, lamps)
    else:
        cover = rng.random()
        sun = lamp(rng.uniform(3, 7), 0.012) if cover < 0.7 else lamp(rng.uniform(0.6, 2), 0.25)
        zenith = tinted(1.0) * rng.uniform((0.15, 0.3, 0.6), (0.35, 0.45, 0.95))
        backdrop = skies.daylight(rng, sun, zenith=zenith, horizon=tinted(0.75), cover=cover)
        lighting = Lighting(skies.shrunk(backdrop), backdrop, sun)
    return lighting.exposed(rng.uniform(0.7, 1.35))
