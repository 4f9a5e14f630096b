"""The record of an environment, and the builder that assembles one from shapes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from dynact4d.base.arrays import Array
from dynact4d.engines.native import shapes
from dynact4d.engines.native.colour import Colour, as_linear, srgb_from_linear
from dynact4d.engines.native.lighting import Lighting
from dynact4d.geometry.appearance import Look, Material
from dynact4d.geometry.mesh import Mesh

TEXTURE_LEVEL = 0.35
"""The linear value at which a texture stores a pattern's 1, leaving room for lighter details."""


@dataclass(frozen=True, eq=False)
class Environment:
    """Static scenery and its light. The floor is z = 0, and vertices are split at hard edges.

    Attributes:
        tint: (V, 3) linear factors of the texture's colour.
        glow: (V,) emitted radiance as a multiple of that colour.
        shell: (F,) bool, walls, ceiling and light fittings: they stop the sun, but not the sky or lamps.
    """

    mesh: Mesh | None
    look: Look | None
    lighting: Lighting
    tint: Array = field(default_factory=lambda: np.zeros((0, 3), np.float32))
    glow: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    shell: Array = field(default_factory=lambda: np.zeros(0, bool))


class Finish(NamedTuple):
    """A tiling pattern (h, w, 3) of linear factors around 1, the metres it spans, and its roughness."""

    name: str
    pattern: Array
    span: float | tuple[float, float] = 1.0
    roughness: float = 0.9


PAINT = Finish("paint", np.ones((1, 1, 3), np.float32))


def box_mapped(corners: Array) -> Array:
    """Texture coordinates (F, 3, 2) in metres of triangles (F, 3, 3), seen along the axis that each faces."""
    areas = np.abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    axes = np.array([[1, 2], [0, 2], [0, 1]])[areas.argmax(axis=1)]
    return np.take_along_axis(corners, axes[:, None], axis=2) * (1, -1)


class _Part(NamedTuple):
    mesh: Mesh
    uv: Array
    finish: Finish
    tint: Array
    glow: float
    shell: bool


@dataclass(frozen=True)
class Builder:
    """Collects shapes. `at` gives a builder for a local frame that adds to the same collection."""

    parts: list[_Part] = field(default_factory=list)
    frames: tuple[tuple[ArrayLike, float], ...] = ()
    shell: bool = False

    def at(self, x: float, y: float, z: float = 0.0, turn: float = 0.0) -> Self:
        return replace(self, frames=(((x, y, z), turn), *self.frames))

    def around(self, azimuth: float, distance: float, z: float = 0.0) -> Self:
        """A frame `azimuth` degrees from +X whose -Y side, the front of every prop, faces this origin."""
        return self.at(0, 0, z, azimuth - 90).at(0, distance)

    @property
    def as_shell(self) -> Self:
        """The same frame, adding to the walls and ceiling."""
        return replace(self, shell=True)

    def add(
        self,
        mesh: Mesh,
        colour: Colour,
        finish: Finish = PAINT,
        *,
        glow: float = 0.0,
        shade: Callable[[Array], Array] | None = None,
    ) -> None:
        """Add a mesh of mean albedo `colour`, with its texture `box_mapped` in the local frame.

        `shade` maps local vertices (V, 3) to factors (V,) or (V, 3) of the colour.
        """
        count = len(mesh.vertices)
        factors = shade(mesh.vertices).reshape(count, -1) if shade else np.ones((count, 1))
        tint = factors * as_linear(colour) / TEXTURE_LEVEL
        uv = box_mapped(mesh.vertices[mesh.faces]) / finish.span
        for offset, turn in self.frames:
            mesh = shapes.moved(mesh, offset, turn)
        self.parts.append(_Part(mesh, uv, finish, tint, glow, self.shell))

    def environment(self, lighting: Lighting) -> Environment:
        meshes, uvs, finishes, tints, glows, shells = zip(*self.parts, strict=True)
        vertices, faces = shapes.joined(meshes)
        face_counts = [len(mesh.faces) for mesh in meshes]
        named = {finish.name: finish for finish in finishes}
        look = Look(
            np.concatenate(uvs).astype(np.float32),
            np.repeat([list(named).index(finish.name) for finish in finishes], face_counts),
            tuple(
                Material(name, "matte", srgb_from_linear(pattern * TEXTURE_LEVEL), roughness)
                for name, pattern, _, roughness in named.values()
            ),
        )
        return Environment(
            Mesh(vertices, faces.astype(np.int32)),
            look,
            lighting,
            np.concatenate(tints).astype(np.float32),
            np.repeat(glows, [len(tint) for tint in tints]).astype(np.float32),
            np.repeat(shells, face_counts),
        )
