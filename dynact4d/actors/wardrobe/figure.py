"""A body as a tailor sees it: landmarks, cross-sections, and how far a point is from the skin."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from dynact4d.actors.body import Body
from dynact4d.actors.cloth.obstacle import LAYER_GAP
from dynact4d.base.arrays import Array
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.geometry.mesh import vertex_normals


class Limb(IntEnum):
    """What a point of skin belongs to, or what a point of cloth is worn on."""

    TRUNK = 0
    LEFT_ARM = 1
    RIGHT_ARM = 2
    LEFT_LEG = 3
    RIGHT_LEG = 4
    SKIRT = 5
    COLLAR = 6


ARMS, LEGS = (Limb.LEFT_ARM, Limb.RIGHT_ARM), (Limb.LEFT_LEG, Limb.RIGHT_LEG)
SIDES = (("left", 1), ("right", -1))
"""Each side's name and the sign of its x, in the order of `ARMS` and `LEGS`."""
LIMB_OF_JOINT = np.array([0, 3, 4, 0, 3, 4, 0, 3, 4, 0, 3, 4, 0, 0, 0, 0, 1, 2, 1, 2, 1, 2, 1, 2])
BENEATH = {
    Limb.TRUNK: (Limb.TRUNK, *LEGS),
    Limb.SKIRT: (Limb.TRUNK, *LEGS),
    Limb.COLLAR: (Limb.TRUNK,),
    **{limb: (Limb.TRUNK, limb) for limb in ARMS + LEGS},
}
"""The limbs of the body that each kind of cloth is worn on."""

COLUMNS = 96
ANGLES = np.arange(COLUMNS) * (2 * np.pi / COLUMNS)
"""The directions in which sections are measured. Around the trunk they run left, back, right, front."""
COMPASS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
_SAMPLE_SPACING = 0.008


@dataclass(frozen=True, eq=False)
class Figure:
    """Points spread over a body at rest, and over whatever it already wears.

    Attributes:
        points, normals: (N, 3).
        limbs: (N,) each point's `Limb`.
        weights: (n, 24) skinning weights of the first n points, which are the skin.
        levels: (4,) heights of the waist, crotch, knee and ankle.
        armpit: (3,) the top of the left armpit.
    """

    body: Body
    points: Array
    normals: Array
    limbs: Array
    weights: Array
    levels: Array
    armpit: Array

    def joint(self, name: str) -> Array:
        return self.body.rig.joints[JOINT_NAMES.index(name)]

    def height(self, level: float) -> float:
        """The z of a level: 0 is the waist, 1 the crotch, 2 the knee and 3 the ankle."""
        return float(np.interp(level, range(4), self.levels))

    def on(self, *limbs: Limb) -> Array:
        """(n, 3): the points of some limbs."""
        return self.points[np.isin(self.limbs, limbs)]

    def wearing(self, vertices: Array, faces: Array, limbs: Array) -> Self:
        """The figure with a garment on, so that the next one is cut to go over it."""
        worn, normals = limbs != Limb.COLLAR, vertex_normals(vertices, faces)
        return replace(
            self,
            points=np.vstack([self.points, (vertices + 2 * LAYER_GAP * normals)[worn]]),
            normals=np.vstack([self.normals, normals[worn]]),
            limbs=np.concatenate([self.limbs, np.where(limbs == Limb.SKIRT, Limb.TRUNK, limbs)[worn]]),
        )


class Skin:
    """Finds the skin beneath points of cloth, looking only at the limbs that each is worn on."""

    def __init__(self, figure: Figure) -> None:
        self._figure = figure
        self._trees: dict[tuple[Limb, ...], tuple[Array, KDTree]] = {}

    def nearest(self, points: Array, limbs: Array) -> Array:
        """(n, 4) indices of the figure's points nearest to `points` (n, 3) of cloth worn on `limbs` (n,)."""
        found = np.zeros((len(points), 4), int)
        for limb in np.unique(limbs):
            if (key := BENEATH[Limb(limb)]) not in self._trees:
                members = np.flatnonzero(np.isin(self._figure.limbs, key))
                self._trees[key] = members, KDTree(self._figure.points[members], compact_nodes=False)
            members, tree = self._trees[key]
            found[limbs == limb] = members[tree.query(points[limbs == limb], 4, eps=0.05)[1]]
        return found

    def clearance(self, points: Array, limbs: Array) -> tuple[Array, Array]:
        """Heights (n,) above the skin, negative inside it, and the skin's normals (n, 3)."""
        near = self.nearest(points, limbs)
        normals = normalised(self._figure.normals[near].sum(axis=1))
        return np.einsum("nk,nk->n", points - self._figure.points[near].mean(axis=1), normals), normals


def normalised(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def scatter(vertices: Array, faces: Array, spacing: float) -> tuple[Array, Array]:
    """Points about `spacing` apart on a mesh: each one's corners (n, 3) and barycentric weights (n, 3)."""
    a, b, c = vertices[faces.T]
    areas = np.cumsum(np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)
    owners = np.searchsorted(areas, np.arange(0.5, areas[-1] / spacing**2) * spacing**2)
    # The plastic number's sequence covers a square evenly; folding it covers a triangle.
    square = np.arange(len(owners))[:, None] * np.array([0.7548776662, 0.5698402910]) % 1
    square = np.where(square.sum(axis=1, keepdims=True) > 1, 1 - square, square)
    return faces[owners], np.column_stack([square, 1 - square.sum(axis=1)])


def interpolate(values: Array, corners: Array, shares: Array) -> Array:
    """Per-vertex `values` (V, C) at the points that `scatter` gave: (n, C)."""
    return np.einsum("nk,nkc->nc", shares, values[corners])


@lru_cache(maxsize=2)
def measure(body: Body) -> Figure:
    """Take a body's measurements."""
    samples = scatter(body.vertices, body.faces, _SAMPLE_SPACING)
    points, weights = interpolate(body.vertices, *samples), interpolate(body.weights, *samples)
    normals = normalised(interpolate(vertex_normals(body.vertices, body.faces), *samples))
    limbs = (weights @ np.eye(len(Limb))[LIMB_OF_JOINT]).argmax(axis=1)
    waist, knee, ankle, shoulder = (
        body.rig.joints[JOINT_NAMES.index(name)]
        for name in ("spine1", "left_knee", "left_ankle", "left_shoulder")
    )
    crotch = body.vertices[np.abs(body.vertices[:, 0]) < 1e-4, 2].min()
    # The armpit is where the skin under the shoulder passes from trunk to arm.
    share = weights[:, LIMB_OF_JOINT == Limb.LEFT_ARM].sum(axis=1)
    under = (np.abs(share - 0.5) < 0.3) & (np.abs(points[:, 1] - shoulder[1]) < 0.025)
    under &= points[:, 2] < shoulder[2]
    armpit = points[under][np.argsort(normals[under, 2])[:5]].mean(axis=0)
    levels = np.array([waist[2] + 0.01, crotch, knee[2], ankle[2]])
    return Figure(body, points, normals, limbs, weights, levels, armpit)


def outlines(points: Array, centres: Array, axes: Array) -> Array:
    """(S, COLUMNS): how far the section through each of `centres` (S, 3) reaches in each of `ANGLES`.

    That is the support function of the section's convex hull, which a tape measure would follow. `axes`
    (S, 3, 3) holds by rows the directions of angle 0, of a quarter turn, and the section's normal. A section
    that meets no point repeats the one before it.
    """
    reach = np.full((len(centres), COLUMNS), 0.005)
    for row, (centre, frame) in enumerate(zip(centres, axes, strict=True)):
        section = points[np.abs(points @ frame[2] - centre @ frame[2]) < 0.012]
        if len(section):
            reach[row] = ((section - centre) @ frame[:2].T @ COMPASS.T).max(axis=0).clip(min=0.005)
        elif row:
            reach[row] = reach[row - 1]
    return reach


def radii(reach: Array) -> Array:
    """Support functions (S, COLUMNS) as distances from the centre to the outline, in each of `ANGLES`."""
    return (reach[:, None, :] / np.maximum(COMPASS @ COMPASS.T, 1e-6)).min(axis=2)
