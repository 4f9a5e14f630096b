"""A round film studio: half white cyclorama, half acoustic wall, under a ring of truss."""

import numpy as np
from numpy.random import Generator

from dynact4d.base.arrays import Array
from dynact4d.engines.native import shapes, skies
from dynact4d.engines.native.lighting import Lamp, Lighting
from dynact4d.engines.native.places import finishes
from dynact4d.engines.native.scenery import Builder, Environment, Finish
from dynact4d.geometry.mesh import Mesh

RADIUS, HEIGHT = 10.0, 6.0
BLACK, ALUMINIUM = "#232427", "#b4b7bc"


def build(rng: Generator) -> Environment:
    studio = Builder()
    concrete, plaster = finishes.concrete(rng), finishes.plaster(rng)
    timber, cloth = finishes.upright(finishes.timber(rng)), finishes.cloth(rng)

    def pooled(points: Array) -> Array:
        return 0.62 + 0.45 * np.exp(-((np.linalg.norm(points, axis=1) / 5.5) ** 2))

    studio.add(shapes.ground(np.linspace(0, 3.2, 4)), "#85878b", concrete, shade=pooled)
    studio.add(shapes.ground([3.2, 3.25]), "#d8b545")
    studio.add(shapes.ground(np.linspace(3.25, RADIUS + 0.3, 7)), "#797b80", concrete, shade=pooled)
    studio.as_shell.add(shapes.lathe([(0, HEIGHT), (5, HEIGHT), (RADIUS + 0.3, HEIGHT)], 32), "#3a3b3f")
    _cyclorama(studio.as_shell, plaster)
    _acoustic_wall(studio.as_shell, timber, cloth)
    _truss(studio.as_shell)
    for azimuth in (-8, 188):
        _curtain(studio.as_shell.around(azimuth, 9.1), cloth)
    for azimuth, height in ((-50, 2.2), (-128, 1.9), (38, 2.0), (97, 2.4), (152, 1.8)):
        _softbox(studio.as_shell.around(azimuth, 7.9), height)
    for azimuth in (-24, -72, -108, -152, 14, 168):
        site = studio.around(azimuth, 8.3).at(0, 0, turn=rng.uniform(-20, 20))
        _flight_case(site, np.array([1.1, 0.6, rng.uniform(0.55, 0.85)]), rng)
    _ladder(studio.around(68, 8.1))

    lamps = (
        Lamp.at(-50, 42, np.array([2.3, 2.2, 2.05]), 0.1),
        Lamp.at(97, 48, np.array([1.3, 1.38, 1.55]), 0.16),
        Lamp.at(-160, 38, np.array([0.85, 0.87, 0.9]), 0.3),
    )
    sky = skies.gradient(np.full(3, 0.34), np.array([0.38, 0.39, 0.42]), np.full(3, 0.2))
    return studio.environment(Lighting(sky, sky * 0.1, None, lamps).exposed(1.1))


def _cyclorama(studio: Builder, plaster: Finish) -> None:
    bend = np.linspace(0, np.pi / 2, 7)
    cove = np.stack([RADIUS - 1.2 + 1.2 * np.cos(bend), 1.2 - 1.19 * np.sin(bend)], axis=1)
    profile = [*((RADIUS, z) for z in np.linspace(HEIGHT, 1.7, 8)), *cove, (RADIUS - 1.25, 0)]

    def washed(points: Array) -> Array:
        pools = 0.5 + 0.5 * np.cos(12 * np.arctan2(points[:, 1], points[:, 0]))
        return 0.7 + (0.25 + 0.25 * pools) * np.exp(-(((points[:, 2] - 2.6) / 1.8) ** 2))

    studio.add(shapes.lathe(profile, 96, (-8, 188)), "#d0d3d8", plaster, shade=washed)


def _acoustic_wall(studio: Builder, timber: Finish, cloth: Finish) -> None:
    studio.add(
        shapes.lathe([(RADIUS, z) for z in np.linspace(HEIGHT, 0, 9)], 48, (188, 352)), "#45484f", cloth
    )
    for bay, azimuth in enumerate(np.linspace(203, 337, 9)):
        site = studio.around(azimuth, RADIUS - 0.2)
        if bay % 2:
            slats = (shapes.box((0.09, 0.06, 4.0), (x, 0, 0), 1.4) for x in np.linspace(-1.05, 1.05, 14))
            site.add(shapes.joined(slats), "#b98a58", timber)
        else:
            for row, column in np.ndindex(4, 3):
                pad = shapes.box((0.68, 0.1, 0.86), (0.74 * (column - 1), 0, 0.35 + 0.92 * row))
                site.add(pad, ("#3f6076", "#666c75", "#525861")[(row + column + bay) % 3], cloth)
        site.add(shapes.box((0.04, 0.04, 3.7), (1.3, 0, 0.3), 9), "#ffe9cc", glow=2.5)


def _truss(studio: Builder) -> None:
    """A ring of truss on four towers, hung with panel lights."""
    corners = np.array([(-0.15, -0.1), (0.15, -0.1), (0, 0.16)])

    def girder(length: float, bays: int) -> Mesh:
        chords = [shapes.tube([(x, y, 0), (x, y, length)], 0.025) for x, y in corners]
        for bay, side in np.ndindex(bays, 3):
            low, high = corners[(side + bay % 2) % 3], corners[(side + 1 - bay % 2) % 3]
            ends = [(*low, length * bay / bays), (*high, length * (bay + 1) / bays)]
            chords.append(shapes.tube(ends, 0.012, 3))
        return shapes.joined(chords)

    span, tower = shapes.moved(girder(3.36, 10), (-1.68, 0, 4.6), 90, 90), girder(4.5, 14)
    for bay in range(16):
        site = studio.around(22.5 * bay + 11.25, 8.4)
        site.add(span, ALUMINIUM)
        site.add(shapes.moved(shapes.box((0.7, 0.12, 0.4)), (0, 0.1, 4.05), tilt=30), BLACK)
        face = shapes.wall(-0.31, 0.31, 0.04, 0.36, -0.07)
        site.add(shapes.moved(face, (0, 0.1, 4.05), tilt=30), "#fff6ea", glow=4)
        if bay % 4 == 0:
            site = studio.around(22.5 * bay + 22.5, 8.5)
            site.add(tower, ALUMINIUM)
            site.add(shapes.box((0.6, 0.6, 0.04)), BLACK)


def _curtain(site: Builder, cloth: Finish) -> None:
    across, up = np.meshgrid(np.linspace(-1.5, 1.5, 73), np.linspace(0, HEIGHT, 4))
    folds = 0.08 * np.sin(19 * across + np.sin(5 * across + 0.3 * up)) + 0.42 * across**2 - 0.5
    site.add(shapes.sheet(np.stack([across, folds, up], axis=-1)), "#7a2a30", cloth)


def _softbox(site: Builder, height: float) -> None:
    legs = [
        [(0.5 * np.cos(turn), 0.5 * np.sin(turn) + 0.3, 0), (0, 0.3, 0.55)] for turn in (-1.57, 0.52, 2.62)
    ]
    site.add(
        shapes.joined(shapes.tube(path, 0.018) for path in [*legs, [(0, 0.3, 0.3), (0, 0.3, height)]]), BLACK
    )
    hood, screen = (
        shapes.lathe([(0, -0.45), (0.12, -0.42), (0.45, -0.2), (0.6, 0.03)], 8),
        shapes.ground([0, 0.58], 8),
    )
    site.add(shapes.moved(hood, (0, -0.1, height), tilt=105), BLACK)
    site.add(shapes.moved(screen, (0, -0.1, height), tilt=105), "#fffaf2", glow=2.2)


def _flight_case(site: Builder, size: Array, rng: Generator) -> None:
    """A case with metal edges, and sometimes a smaller one on top."""
    width, depth, height = size
    site.add(shapes.box(size), str(rng.choice([BLACK, "#27364d", "#34363a"])))
    bands = [shapes.box((width + 0.02, depth + 0.02, 0.03), (0, 0, z), 9) for z in (0, 0.7 * height)]
    for x, y in np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) * size[:2] / 2:
        bands.append(shapes.box((0.035, 0.035, height + 0.005), (x, y, 0), 9))
        bands.append(shapes.box((0.1, 0.02, 0.11), (x / 2, 1.04 * y, 0.7 * height - 0.04)))
    site.add(shapes.joined(bands), ALUMINIUM)
    if width > 1 and rng.random() < 0.6:
        _flight_case(site.at(rng.uniform(-0.15, 0.15), 0, height, rng.uniform(-15, 15)), size * 0.65, rng)


def _ladder(site: Builder) -> None:
    rails = [
        shapes.tube([(0.32 * x, 0.5 * y, 0), (0.2 * x, 0, 2.1)], 0.028, 4) for x in (-1, 1) for y in (-1, 1)
    ]
    site.add(shapes.joined(rails), "#d9772b")
    rises = np.linspace(0.14, 1, 7)
    treads = (
        shapes.box((0.64 - 0.24 * rise, 0.1, 0.03), (0, 0.5 * rise - 0.5, 2.1 * rise)) for rise in rises
    )
    site.add(shapes.joined(treads), ALUMINIUM)
