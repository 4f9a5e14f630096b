"""A loft with an oak floor, brick walls and tall windows that let the sun in."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from dynact4d.base.arrays import Array
from dynact4d.engines.native import shapes, skies
from dynact4d.engines.native.colour import as_linear
from dynact4d.engines.native.lighting import Lamp, Lighting
from dynact4d.engines.native.places import finishes
from dynact4d.engines.native.places.plants import Garden
from dynact4d.engines.native.scenery import Builder, Environment, Finish

HALF, HEIGHT = 8.4, 4.8
WHITE, STEEL = "#e6e2d9", "#26272a"
SPINES = ("#8c3b30", "#2f4a63", "#d6c9a8", "#3e5c48", "#c08a3a", "#4a3b38", "#e4e0d6", "#70808c")


def build(rng: Generator) -> Environment:
    room = Builder()
    fitter = _Fitter(rng, finishes.plaster(rng), finishes.timber(rng), finishes.cloth(rng))
    garden, brick, facade = Garden.seeded(rng), finishes.brick(rng), finishes.facade(rng)
    side = (2 * HALF, 0, 0), (0, 2 * HALF, 0)
    room.add(shapes.panel((-HALF, -HALF, 0), *side, 4), "#957352", finishes.floorboards(rng))
    room.as_shell.add(shapes.panel((-HALF, -HALF, HEIGHT), *side[::-1], 1), WHITE, fitter.plaster, glow=0.2)
    for y in (-5.4, -1.8, 1.8, 5.4):
        room.as_shell.add(
            shapes.box((2 * HALF, 0.25, 0.35), (0, y, HEIGHT - 0.35), 2), "#7b5a3c", fitter.timber
        )
        for x in (-5.0, 0.0, 5.0):
            _pendant(room.as_shell.at(x, y))

    for azimuth in (-90, 180):
        site = room.around(azimuth, HALF)
        fitter.window_wall(site, brick)
        _street(site, rng, facade)
    fitter.lounge_wall(room.around(90, HALF), finishes.canvas(rng))
    fitter.library_wall(room.around(0, HALF))
    for x, y in ((7.3, 7.3), (-7.3, 7.2), (-7.2, -7.3), (7.2, -7.2), (1.8, -7.8), (-7.8, -1.8)):
        garden.palm_in_pot(room.at(x, y), 2.4 if min(abs(x), abs(y)) > 7 else 1.6)
    fitter.dining_table(room.at(-6.0, -6.1, turn=-45))

    lamps = (
        Lamp.at(-100, 36, np.array([1.7, 1.8, 2.0]), 0.16),
        Lamp.at(60, 58, np.array([1.0, 0.85, 0.66]), 0.25),
    )
    sky = skies.gradient(np.array([0.42, 0.44, 0.47]), np.array([0.55, 0.58, 0.64]), np.full(3, 0.3))
    indoors = Lighting(sky, sky, None, lamps).exposed(1.05)
    sun = Lamp.at(-102, 33, np.array([10.0, 9.2, 7.8]), 0.012)
    outside = skies.gradient(np.array([0.7, 1.2, 2.4]), np.array([2.0, 2.2, 2.5]), np.full(3, 1.0))
    return room.environment(replace(indoors, backdrop=outside, sun=sun))


def _pendant(site: Builder) -> None:
    site.add(shapes.tube([(0, 0, 3.95), (0, 0, HEIGHT)], 0.012, 3), STEEL)
    site.add(shapes.lathe([(0.3, 3.7), (0.24, 3.86), (0.06, 3.97), (0, 4.0)], 10), STEEL)
    site.add(shapes.ball((0.2, 0.2, 0.2), (0, 0, 3.7), sides=8), "#ffe6bd", glow=5)


def _street(site: Builder, rng: Generator, facade: Finish) -> None:
    """The sunlit houses that are seen through the windows."""
    for x in range(-45, 46, 15):
        size = (rng.uniform(11, 14), 9, rng.uniform(12, 19))
        block = shapes.box(size, (x, rng.uniform(38, 46), -9), 30)
        site.as_shell.add(block, str(rng.choice(["#e0d2c4", "#cfd6de", "#dcc0ae"])), facade, glow=1.3)


def _washed(points: Array) -> Array:
    """Scallops of light from lamps in the ceiling, as factors of a wall's colour."""
    drop, aside = HEIGHT + 0.1 - points[:, 2], (points[:, 0] + 1.4) % 2.8 - 1.4
    return 0.8 + 0.75 * np.exp(-((aside / (0.3 + 0.4 * drop)) ** 2) - drop / 2.2) * np.minimum(2 * drop, 1)


@dataclass(frozen=True)
class _Fitter:
    """Builds walls and furniture in frames whose wall is y = 0, with the room on the -Y side."""

    rng: Generator
    plaster: Finish
    timber: Finish
    cloth: Finish

    def window_wall(self, site: Builder, brick: Finish) -> None:
        centres, half, sill, head = (-5.4, -1.8, 1.8, 5.4), 1.1, 0.9, 4.1
        edges = [-HALF, *(x + side * half for x in centres for side in (-1, 1)), HALF]
        piers = zip(edges[::2], edges[1::2], strict=True)
        masonry = [shapes.box((b - a, 0.3, HEIGHT), ((a + b) / 2, 0.15, 0)) for a, b in piers]
        for x in centres:
            masonry += [shapes.wall(x - half, x + half, *span) for span in ((0, sill), (head, HEIGHT))]
            bars = [
                *(
                    shapes.box((0.06, 0.05, head - sill), (x + dx, 0.2, sill), 9)
                    for dx in (-1.07, -0.36, 0.36, 1.07)
                ),
                *(
                    shapes.box((2 * half, 0.04, 0.06), (x, 0.2, z), 9)
                    for z in np.linspace(sill, head - 0.06, 5)
                ),
            ]
            masonry.append(shapes.panel((x - half, 0, head), (0, 0.3, 0), (2 * half, 0, 0), 9))
            site.as_shell.add(shapes.joined(bars), STEEL)
            site.as_shell.add(shapes.box((2.4, 0.42, 0.07), (x, 0.1, sill - 0.06), 9), WHITE)
            fins = (
                shapes.box((0.06, 0.12, 0.55), (x + dx, -0.12, 0.12)) for dx in np.linspace(-0.6, 0.6, 13)
            )
            site.add(shapes.joined(fins), WHITE)
        site.as_shell.add(shapes.joined(masonry), "#a17462", brick)

    def painted_wall(self, site: Builder, colour: str) -> None:
        site.as_shell.add(shapes.wall(-HALF, HALF, 0, HEIGHT, step=0.28), colour, self.plaster, shade=_washed)
        site.as_shell.add(shapes.box((2 * HALF, 0.05, 0.16), step=1), WHITE)

    def lounge_wall(self, site: Builder, canvas: Finish) -> None:
        self.painted_wall(site, "#d8d0c0")
        for x, colour in ((-3.2, "#3f5f6b"), (3.4, "#a2613a")):
            self.sofa(site.at(x, -0.65), colour)
            _floor_lamp(site.at(x + 1.75, -0.5))
        for x, width, z, height in ((-3.9, 1.1, 1.5, 1.5), (-2.5, 1.1, 1.5, 1.5), (3.4, 2.4, 1.45, 1.5)):
            site.add(shapes.box((width + 0.08, 0.06, height + 0.08), (x, -0.03, z - 0.04), 9), STEEL)
            site.add(shapes.wall(x - width / 2, x + width / 2, z, z + height, -0.07), "#a0a0a0", canvas)
        site.add(shapes.box((2.1, 0.06, 2.75), (0.2, -0.03, 0)), WHITE)
        for side in (-1, 1):
            leaf = site.at(0.2 + 0.46 * side, -0.07)
            leaf.add(shapes.box((0.92, 0.04, 2.62)), "#6d4a2f", finishes.upright(self.timber))
            panels = (
                shapes.box((0.62, 0.03, tall), (0, -0.03, z)) for z, tall in ((0.2, 0.75), (1.15, 1.25))
            )
            leaf.add(shapes.joined(panels), "#7d5738", self.timber)
            leaf.add(shapes.ball((0.07, 0.07, 0.07), (-0.38 * side, -0.07, 1.05), sides=6), "#d0b060")

    def library_wall(self, site: Builder) -> None:
        self.painted_wall(site, "#64807a")
        for x in (-4.9, -3.4, 3.4, 4.9):
            self.bookcase(site.at(x, -0.2))
        site.add(shapes.box((2.8, 0.45, 0.6), (0, -0.3, 0.2)), "#8a613c", self.timber)
        for x in (-1.3, 1.3):
            site.add(shapes.box((0.05, 0.4, 0.2), (x, -0.3, 0)), STEEL)
        for x, height, colour in ((-1.0, 0.6, WHITE), (-0.65, 0.38, "#b5633c"), (0.95, 0.48, "#2f4a63")):
            vase = height * np.array([(0.14, 0), (0.27, 0.3), (0.22, 0.6), (0.08, 0.82), (0.11, 1)])
            site.at(x, -0.3, 0.8).add(shapes.lathe(vase, 10), colour)
        clock = site.at(0, -0.05, 2.3)
        clock.add(shapes.moved(shapes.ground([0, 0.5], 24), (0, 0, 0), tilt=90), WHITE)
        clock.add(shapes.moved(shapes.ground([0.5, 0.56], 24), (0, 0, 0), tilt=90), STEEL)
        for tip in ((-0.24, -0.02, 0.16), (0.36, -0.02, 0.22)):
            clock.add(shapes.tube([(0, -0.02, 0), tip], 0.016, 4), STEEL)

    def bookcase(self, site: Builder) -> None:
        levels = np.arange(0.08, 2.9, 0.4)
        frame = [shapes.box((1.44, 0.34, 0.035), (0, 0, z), 2) for z in levels]
        frame += [shapes.box((0.04, 0.36, 2.92), (x, 0, 0), 2) for x in (-0.73, 0.73)]
        site.add(shapes.joined(frame), "#8a613c", self.timber)
        site.add(shapes.wall(-0.72, 0.72, 0, 2.9, 0.15), "#3d2b1d")
        spines = []
        for z in levels[:-1] + 0.035:
            edges = self.rng.uniform(0.035, 0.075, self.rng.integers(12, 21)).cumsum()
            edges = edges[edges < 1.4]
            edges += self.rng.choice([-0.7 - edges[0], 0.7 - edges[-1]])
            for left, right in pairwise(edges):
                spines.append(shapes.wall(left, right - 0.004, z, z + self.rng.uniform(0.2, 0.32), -0.12))
        colours = np.array([as_linear(colour) for colour in SPINES])[self.rng.integers(8, size=len(spines))]
        site.add(shapes.joined(spines), "#ffffff", shade=lambda _: colours.repeat(4, axis=0))

    def sofa(self, site: Builder, colour: str) -> None:
        pads = [((2.5, 0.9, 0.26), (0.0, 0.0, 0.22)), ((2.5, 0.22, 0.7), (0.0, 0.36, 0.5))]
        pads += [((0.24, 0.92, 0.54), (x, 0, 0.38)) for x in (-1.2, 1.2)]
        for x in (-0.72, 0, 0.72):
            pads += [((0.72, 0.72, 0.18), (x, -0.1, 0.42)), ((0.7, 0.22, 0.46), (x, 0.2, 0.72))]
        site.add(shapes.joined(shapes.ball(*pad, squareness=0.75) for pad in pads), colour, self.cloth)
        cushion = shapes.ball((0.44, 0.16, 0.42), (0, 0, 0), squareness=0.55)
        site.add(shapes.moved(cushion, (-0.82, 0, 0.7), 20, -18), "#dcc9a0", self.cloth)
        feet = (shapes.box((0.06, 0.7, 0.12), (x, 0, 0)) for x in (-1.15, 1.15))
        site.add(shapes.joined(feet), STEEL)

    def dining_table(self, site: Builder) -> None:
        self.four_legged(site, (1.8, 0.9), 0.74)
        for x, y, turn in ((-0.45, -0.6, 180), (0.45, -0.6, 180), (-1.15, 0, 90), (1.15, 0, -90)):
            chair = site.at(x, y, turn=turn)
            self.four_legged(chair, (0.44, 0.44), 0.45)
            back = [shapes.box((0.03, 0.03, 0.42), (side, 0.2, 0.45)) for side in (-0.19, 0.19)]
            chair.add(shapes.joined([*back, shapes.box((0.44, 0.025, 0.16), (0, 0.18, 0.72))]), "#6d4a2f")

    def four_legged(self, site: Builder, top: tuple[float, float], height: float) -> None:
        site.add(shapes.box((*top, 0.04), (0, 0, height - 0.04)), "#7d5738", self.timber)
        corners = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) * top * 0.43
        legs = (shapes.tube([(x, y, 0), (x, y, height - 0.04)], 0.022, 4) for x, y in corners)
        site.add(shapes.joined(legs), STEEL)


def _floor_lamp(site: Builder) -> None:
    site.add(shapes.lathe([(0.17, 0), (0.16, 0.03), (0.015, 0.05), (0.015, 1.5)], 8), STEEL)
    site.add(shapes.lathe([(0.26, 1.45), (0.19, 1.82)]), "#ffe0ad", glow=1.2)
