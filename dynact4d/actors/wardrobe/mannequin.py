"""The body as an obstacle for cloth."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.spatial import ConvexHull, KDTree

from dynact4d.actors.body import Body
from dynact4d.actors.cloth.obstacle import (
    BRUSHED,
    ENCLOSED,
    WORN,
    Obstacle,
    Surface,
    make_obstacle,
    surface_normals,
)
from dynact4d.actors.cloth.vector import padded
from dynact4d.actors.wardrobe.figure import (
    BENEATH,
    LEGS,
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

    def pose(self, vertices: Array) -> Surface:
        """The bare surface of the body whose vertices are at `vertices` (B, 3)."""
        points = padded(self.sampling @ vertices)
        normals = surface_normals(self.obstacle, points)
        return Surface(points + self.padding * normals, normals, np.zeros(len(points)))


def roles(limbs: Array, *, closed: bool) -> Array:
    """(R, V): what each region is to cloth worn on `limbs` (V,). A `closed` skirt is a tube."""
    worn = np.array([np.isin(_LIMB_OF_REGION, BENEATH[limb]) for limb in Limb]).T
    worn[_HEAD] = False
    worn[_FEET, Limb.TRUNK] = False
    table = np.where(worn, WORN, BRUSHED).astype(np.int8)
    table[np.isin(_LIMB_OF_REGION, LEGS), Limb.SKIRT] = ENCLOSED if closed else WORN
    return table[:, limbs].copy(order="C")


@lru_cache(maxsize=2)
def body_mannequin(body: Body) -> Mannequin:
    vertices, region = body.vertices, (body.weights @ np.eye(_REGIONS)[_REGION_OF_JOINT]).argmax(axis=1)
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
    # A navel or a nipple is finer than the points' spacing: leave out what faces away from its surroundings.
    around = normals[KDTree(points).query(points, 12)[1]].mean(axis=1)
    plain = np.flatnonzero(np.einsum("nk,nk->n", normals, normalised(around)) > 0.85)
    kept = plain[_thin(np.hstack([points, 0.3 * _SPACING * normals])[plain], 0.82 * _SPACING)]
    kept = np.concatenate([_end_to_end(points, kept[regions[kept] == index]) for index in range(_REGIONS)])
    sampling = sparse.csr_array(
        (shares[kept].ravel(), corners[kept].ravel(), 3 * np.arange(len(kept) + 1)),
        (len(kept), len(vertices)),
    )
    padding = np.array([[_WRAPPED.get(region, 0.0)] for region in regions[kept]])
    return Mannequin(make_obstacle(points[kept], normals[kept], regions[kept], _SPACING), sampling, padding)


def _end_to_end(points: Array, members: Array) -> Array:
    """The indices `members`, in order along the length of their points."""
    offsets = points[members] - points[members].mean(axis=0)
    length = np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
    return members[np.argsort(offsets @ length * np.sign(length.sum()), kind="stable")]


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
