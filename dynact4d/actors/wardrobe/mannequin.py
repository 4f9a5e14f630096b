"""The body, and garments that others lie on, as obstacles for cloth."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.spatial import ConvexHull, KDTree

from dynact4d.actors.body import Body
from dynact4d.actors.cloth.obstacle import BRUSHED, IGNORED, WORN, Obstacle, make_obstacle, surface_normals
from dynact4d.actors.wardrobe.figure import (
    BENEATH,
    LAYER_GAP,
    LIMB_OF_JOINT,
    Limb,
    interpolate,
    normalised,
    scatter,
)
from dynact4d.base.arrays import Array
from dynact4d.geometry.mesh import vertex_normals

_REGION_OF_JOINT = np.array([0, 1, 2, 0, 3, 4, 7, 5, 6, 7, 5, 6, 7, 7, 7, 8, 9, 10, 11, 12, 13, 14, 13, 14])
_REGIONS = _REGION_OF_JOINT.max() + 1
_LIMB_OF_REGION = LIMB_OF_JOINT[np.unique(_REGION_OF_JOINT, return_index=True)[1]]
_HEAD, _HANDS, _FEET = 8, (13, 14), (5, 6)
_WRAPPED = {_HEAD: 0.0, **dict.fromkeys(_HANDS, 0.003), **dict.fromkeys(_FEET, 0.008)}
"""Regions that cloth meets as their convex hulls, so that no finger or toe hooks it, and their padding."""
_SPACING = 0.02


@dataclass(frozen=True, eq=False)
class Mannequin:
    """An obstacle whose S points follow a mesh of V vertices.

    Attributes:
        sampling: (S, V) sparse weights that give the points from the vertices.
        padding: (S, 1) metres added along the normals.
    """

    obstacle: Obstacle
    sampling: sparse.csr_array
    padding: Array

    def pose(self, vertices: Array, guide: Array | None = None) -> tuple[Array, Array]:
        """Points and normals, each (S, 4), for `vertices` (V, 4).

        Crumpled cloth faces every way, so its normals are those of its smooth `guide` (V, 4).
        """
        points = self.sampling @ vertices
        normals = surface_normals(self.obstacle, points if guide is None else self.sampling @ guide)
        return points + self.padding * normals, normals


def roles(limbs: Array, *, brush: bool) -> Array:
    """(R, V): what each region of a mannequin is to cloth worn on `limbs` (V,).

    With `brush`, the cloth also meets the regions that it is not worn on.
    """
    worn = np.array([np.isin(_LIMB_OF_REGION, BENEATH[limb]) for limb in Limb]).T
    worn[[_HEAD, *_HANDS]] = False
    worn[np.ix_(_FEET, [Limb.TRUNK, Limb.SKIRT])] = False
    return np.where(worn, WORN, BRUSHED if brush else IGNORED).astype(np.uint8)[:, limbs].copy(order="C")


@lru_cache(maxsize=2)
def body_mannequin(body: Body) -> Mannequin:
    vertices, region = body.vertices, _regions(body.weights)
    faces = body.faces[~np.isin(region[body.faces[:, 0]], list(_WRAPPED))]
    corners, shares = scatter(vertices, faces, _SPACING / 4)
    normals = normalised(interpolate(vertex_normals(vertices, body.faces), corners, shares))
    parts = [(corners, shares, normals, region[corners[:, 0]])]
    for wrapped in _WRAPPED:
        faces = _hull(vertices, region == wrapped)
        corners, shares = scatter(vertices, faces, _SPACING / 4)
        a, b, c = vertices[corners.T]
        parts.append((corners, shares, normalised(np.cross(b - a, c - a)), np.full(len(a), wrapped)))
    corners, shares, normals, regions = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    points = interpolate(vertices, corners, shares)
    kept = _thin(np.hstack([points, 0.4 * _SPACING * normals]), 0.82 * _SPACING)
    kept = kept[np.argsort(regions[kept], kind="stable")]
    sampling = sparse.csr_array(
        (shares[kept].ravel(), corners[kept].ravel(), 3 * np.arange(len(kept) + 1)),
        (len(kept), len(vertices)),
    )
    padding = np.array([[_WRAPPED.get(region, 0.0)] for region in regions[kept]])
    return Mannequin(
        make_obstacle(points[kept], normals[kept], regions[kept], _REGIONS, _SPACING), sampling, padding
    )


def cloth_mannequin(
    vertices: Array, faces: Array, weights: Array, chosen: Array, spacing: float
) -> Mannequin:
    """The `chosen` (V,) vertices of a garment whose edges are about `spacing` long."""
    regions = _regions(weights)
    kept = np.flatnonzero(chosen)[np.argsort(regions[chosen], kind="stable")]
    normals = vertex_normals(vertices, faces)[kept]
    return Mannequin(
        make_obstacle(vertices[kept], normals, regions[kept], _REGIONS, spacing),
        sparse.eye_array(len(vertices), format="csr")[kept],
        np.full((len(kept), 1), LAYER_GAP),
    )


def _regions(weights: Array) -> Array:
    return (weights @ np.eye(_REGIONS)[_REGION_OF_JOINT]).argmax(axis=1)


def _hull(vertices: Array, chosen: Array) -> Array:
    """Outward faces of the convex hull of some vertices, less the lid where they join the rest."""
    hull = ConvexHull(vertices[chosen])
    faces = np.flatnonzero(chosen)[hull.simplices]
    a, b, c = vertices[faces.T]
    inward = np.einsum("fk,fk->f", np.cross(b - a, c - a), hull.equations[:, :3]) < 0
    faces[inward] = faces[inward, ::-1]
    return faces[(KDTree(vertices[~chosen]).query(vertices[faces])[0] > 0.02).any(axis=1)]


def _thin(points: Array, distance: float) -> Array:
    """Indices of points that are at least `distance` apart, and leave no room for another."""
    tree, free, kept = KDTree(points), np.ones(len(points), bool), []
    for index in range(len(points)):
        if free[index]:
            kept.append(index)
            free[tree.query_ball_point(points[index], distance)] = False
    return np.array(kept)
