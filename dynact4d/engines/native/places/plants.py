"""Trees, bushes and pot plants. Leaves are opaque triangles around a darker core."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from dynact4d.base.arrays import Array
from dynact4d.engines.native import shapes
from dynact4d.engines.native.colour import Colour, as_linear
from dynact4d.engines.native.places import finishes
from dynact4d.engines.native.scenery import Builder, Finish
from dynact4d.geometry.mesh import Mesh


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@dataclass(frozen=True)
class Garden:
    """Plants that share their textures and a random generator."""

    rng: Generator
    bark: Finish
    foliage: Finish

    @classmethod
    def seeded(cls, rng: Generator) -> "Garden":
        return cls(rng, finishes.bark(rng), finishes.foliage(rng))

    def clump(
        self, site: Builder, centre: Array, size: Array, colour: Colour, leaves: int, leaf: float
    ) -> None:
        """A mass of foliage that fills `size` (3,), fringed with `leaves` sprays about `leaf` metres long."""
        core = shapes.ball(0.8 * size, centre, sides=8)
        lumps = 0.07 * size * np.sin(core.vertices @ self.rng.normal(0, 6 / size.mean(), (3, 3)))
        site.add(Mesh(core.vertices + lumps, core.faces), 0.75 * as_linear(colour), self.foliage)
        outward = _unit(self.rng.normal((0, 0, 0.1), 1, (leaves, 3)))
        roots = centre + outward * size / 2 * self.rng.uniform(0.72, 1.05, (leaves, 1))
        normals = _unit(outward + self.rng.normal((0, 0, 0.5), 0.45, (leaves, 3)))
        along = _unit(np.cross(normals, self.rng.normal(size=(leaves, 3))))
        across = np.cross(normals, along)
        outline = np.stack([0.6 * along, 0.32 * across - 0.4 * along, -0.32 * across - 0.3 * along], axis=1)
        corners = roots[:, None] + outline * leaf * self.rng.uniform(0.7, 1.3, (leaves, 1, 1))
        hues = np.exp(self.rng.normal(0.15, 0.2, (leaves, 1)) * (1.3, 1, 0.6)).repeat(3, axis=0)
        sprays = Mesh(corners.reshape(-1, 3), np.arange(3 * leaves).reshape(-1, 3))
        site.add(sprays, colour, self.foliage, shade=lambda _: hues)

    def tree(self, site: Builder, height: float, colour: Colour, *, boughs: int, leaves: int) -> None:
        """A broadleaf tree with `leaves` sprays on each of its `boughs`."""
        levels = np.array([0, 0.03, 0.15, 0.3, 0.5, 0.75])[:, None]
        trunk = levels * height * (0, 0, 1) + self.rng.normal(0, 0.05, (6, 3)).cumsum(axis=0) * (1, 1, 0)
        girth = 0.028 * height * np.array([1.5, 1.05, 0.88, 0.8, 0.55, 0.25])
        wood = [shapes.tube(trunk, girth, 7)]
        for bough in range(boughs):
            rise, turn = bough / max(boughs - 1, 1), 2.4 * bough + self.rng.uniform(-0.4, 0.4)
            reach = 0.25 * np.sqrt(1 - rise**2)
            centre = height * np.array([reach * np.cos(turn), reach * np.sin(turn), 0.46 + 0.38 * rise**1.4])
            size = height * self.rng.uniform(0.85, 1.15) * np.array([0.36, 0.36, 0.28])
            self.clump(site, centre, size, as_linear(colour) * self.rng.uniform(0.85, 1.15), leaves, 0.36)
            if rise < 0.6:
                fork = trunk[3] - (0, 0, self.rng.uniform(0, 0.06) * height)
                elbow = (fork + centre) / 2 - (0, 0, 0.015 * height)
                wood.append(shapes.tube([fork, elbow, centre], girth[3] * np.array([0.55, 0.4, 0.2]), 4))
        site.add(shapes.joined(wood), "#65533f", self.bark)

    def bush(self, site: Builder, width: float, height: float, colour: Colour, leaves: int) -> None:
        self.clump(
            site,
            np.array([0, 0, 0.36 * height]),
            np.array([width, width, 1.2 * height]),
            colour,
            leaves,
            0.24,
        )

    def palm_in_pot(self, site: Builder, height: float) -> None:
        """Long arching leaves in a glazed pot. It reaches about 0.35 of its height to each side."""
        site.add(shapes.lathe([(0.17, 0), (0.25, 0.2), (0.27, 0.5), (0.24, 0.5), (0, 0.42)]), "#d9d3c7")
        along = np.linspace(0, 1, 7)[:, None]
        half_width = np.array([0.008, 0.008, 0.02, 0.09, 0.12, 0.09, 0.005])[:, None] * height / 2
        for frond in range(20):
            lean, length = self.rng.uniform(0.1, 0.35), self.rng.uniform(0.5, 1) * (height - 0.3)
            spine = np.hstack([0 * along, lean * height * along**2, 0.45 + length * np.sin(1.9 * along)])
            edges = np.stack([spine - half_width * (1, 0, 0), spine + half_width * (1, 0, 0)], axis=1)
            green = as_linear("#44702f") * self.rng.uniform(0.6, 1.4)
            site.at(0, 0, turn=137.5 * frond).add(shapes.sheet(edges), green)
