"""A paved circle in a city park, in afternoon sun."""

import numpy as np
from numpy.random import Generator

from dynact4d.base.arrays import Array
from dynact4d.engines.native import shapes, skies
from dynact4d.engines.native.lighting import Lamp, Lighting
from dynact4d.engines.native.places import finishes
from dynact4d.engines.native.places.plants import Garden
from dynact4d.engines.native.scenery import Builder, Environment, Finish

GREENS = ("#647f3a", "#758a3e", "#55733c", "#7f8d42", "#5e7a36")
IRON = "#2b302f"


def build(rng: Generator) -> Environment:
    park = Builder()
    _ground(park, rng)
    _planting(park, Garden.seeded(rng))
    _woods(park, rng)
    timber, facade = finishes.timber(rng), finishes.facade(rng)
    for azimuth in range(20, 360, 60):
        _bench(park.around(azimuth, 7.9), timber)
        if azimuth % 120 == 20:
            _street_lamp(park.around(azimuth + 13, 8.2))
        else:
            _bin(park.around(azimuth - 11, 8.1), timber)
    for azimuth in range(0, 360, 15):
        size = 3.0 * rng.integers((5, 4, 7), (9, 7, 17))
        colour = str(rng.choice(["#c9c2ba", "#b5bcc6", "#c4b2a6", "#aab4c0"]))
        site = park.around(azimuth + rng.uniform(-4, 4), rng.uniform(150, 220))
        site.at(0, 0, turn=rng.uniform(-30, 30)).add(shapes.box(size, step=30), colour, facade, glow=0.25)

    sun = Lamp.at(-55, 44, np.array([4.5, 4.05, 3.3]), 0.012)
    backdrop = skies.daylight(
        rng, sun, zenith=np.array([0.22, 0.42, 0.88]), horizon=np.array([0.66, 0.78, 0.92]), cover=0.36
    )
    return park.environment(Lighting(skies.shrunk(backdrop), backdrop, sun).exposed(1.15))


def _ground(park: Builder, rng: Generator) -> None:
    paving, waves = finishes.paving(rng), rng.normal(0, 0.3, (3, 6))

    def patchy(points: Array) -> Array:
        return np.exp(np.sin(points @ waves).mean(axis=1, keepdims=True) * (0.5, 0.3, 0.2))

    park.add(shapes.ground([0, 2.5, 5.0]), "#a39a8c", paving)
    park.add(shapes.ground([5.0, 5.4]), "#77726f", paving)
    park.add(shapes.ground([5.4, 8.7]), "#a3907e", paving)
    park.add(shapes.ground(np.geomspace(8.7, 400, 12)), "#6a7e42", finishes.grass(rng), shade=patchy)
    for profile in ([(8.9, 0), (8.9, 0.1)], [(8.9, 0.1), (8.7, 0.1)], [(8.7, 0.1), (8.7, 0)]):
        park.add(shapes.lathe(profile, 64), "#a9a69e", paving)


def _planting(park: Builder, garden: Garden) -> None:
    rng = garden.rng
    for index in range(10):
        site = park.around(36 * index + rng.uniform(-9, 9), rng.uniform(13, 20))
        colour = "#9c7c32" if index == 4 else GREENS[index % 5]
        garden.tree(site, rng.uniform(6.2, 8), colour, boughs=7, leaves=105)
    for azimuth in range(50, 360, 60):
        for offset, colour in ((-7, "#4c6a35"), (0, "#647f3a"), (6, str(rng.choice(["#7d5148", "#8a9140"])))):
            site = park.around(azimuth + offset, rng.uniform(9.9, 10.8))
            garden.bush(site, rng.uniform(1.3, 1.8), rng.uniform(0.7, 1.3), colour, 135)


def _woods(park: Builder, rng: Generator) -> None:
    """A ring of painted trees, cut to their outline. Each of its sides shows half of the painting."""
    finish, outline = finishes.woods(rng)
    sides, half = 12, 16.0
    for side in range(sides):
        start = 2 * half * (side % 2)
        x = np.linspace(start, start + 2 * half, 171)
        top = np.interp(x, np.linspace(0, 4 * half, len(outline), endpoint=False), outline, period=4 * half)
        points = np.stack([np.stack([x, 0 * x, z], axis=1) for z in (0 * x, top)])
        site = park.around(-360 * side / sides, half / np.tan(np.pi / sides)).at(-start - half, 0)
        site.add(shapes.sheet(points), "#486030", finish, glow=0.45)


def _bench(site: Builder, timber: Finish) -> None:
    seat = [shapes.box((1.8, 0.1, 0.035), (0, y, 0.43), 2) for y in (-0.2, -0.08, 0.04, 0.16)]
    back = [shapes.box((1.8, 0.03, 0.1), (0, 0.1 + 0.25 * z, z), 2) for z in (0.53, 0.66, 0.79)]
    site.add(shapes.joined(seat + back), "#8d623b", timber)
    for x in (-0.8, 0.8):
        legs = [[(x, -0.24, 0), (x, -0.22, 0.64)], [(x, 0.3, 0), (x, 0.22, 0.43), (x, 0.35, 0.88)]]
        rails = [[(x, -0.25, z), (x, 0.28, z)] for z in (0.41, 0.64)]
        site.add(shapes.joined(shapes.tube(path, 0.025, 4) for path in legs + rails), IRON)


def _street_lamp(site: Builder) -> None:
    post = [(0.14, 0), (0.13, 0.12), (0.085, 0.2), (0.075, 0.9), (0.045, 1), (0.035, 3.1), (0.12, 3.2)]
    site.add(shapes.lathe(post, 8), IRON)
    site.add(shapes.lathe([(0.11, 3.2), (0.19, 3.58)], 8), "#f0ead8", glow=0.3)
    site.add(shapes.lathe([(0.25, 3.57), (0.08, 3.72), (0, 3.86)], 8), IRON)


def _bin(site: Builder, timber: Finish) -> None:
    site.add(shapes.lathe([(0.22, 0), (0.24, 0.75)], 10), "#40584a", timber)
    site.add(shapes.lathe([(0.26, 0.73), (0.26, 0.8), (0, 0.86)], 10), IRON)
