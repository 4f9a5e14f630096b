"""Triangle meshes, and the labels that a subject's triangles carry."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel

PARTS = ("unlabelled", "head", "torso", "upper_arm", "forearm", "hand", "thigh", "shin", "foot")
COVERINGS = ("unlabelled", "skin", "hair", "shoes", "tight_cloth", "loose_cloth")
PART_OF_JOINT = np.array([2, 6, 6, 2, 7, 7, 2, 8, 8, 2, 8, 8, 1, 2, 2, 1, 3, 3, 4, 4, 5, 5, 5, 5], np.uint8)
"""For each of the 24 joints, the index in `PARTS` of the part that it moves."""


class Mesh(NamedTuple):
    """Vertices (V, 3) in metres in the world, and triangles (F, 3) of indices into them."""

    vertices: Array
    faces: Array


@dataclass(frozen=True)
class Topology:
    """What stays fixed while a subject moves.

    Attributes:
        faces: (F, 3) int32, the triangles that are drawn.
        parts: (F,) uint8 indices in `PARTS`.
        coverings: (F,) uint8 indices in `COVERINGS`.
        body_faces: (B, 3) int32, the whole unclothed body over the same vertices, where it is known.
    """

    faces: Array
    parts: Array
    coverings: Array
    body_faces: Array | None = None

    @classmethod
    def unlabelled(cls, faces: Array) -> Self:
        return cls(faces, np.zeros(len(faces), np.uint8), np.zeros(len(faces), np.uint8))


def vertex_normals(vertices: Array, faces: Array) -> Array:
    """(V, 3) area-weighted unit normals, on the side where faces run anticlockwise. 0 where undefined."""
    return _vertex_normals(np.ascontiguousarray(vertices, np.float64), np.ascontiguousarray(faces, np.int32))


@kernel
def _vertex_normals(vertices: Array, faces: Array) -> Array:
    normals = np.zeros(vertices.shape)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for axis in range(3):
            j, k = (axis + 1) % 3, (axis + 2) % 3
            area = (vertices[b, j] - vertices[a, j]) * (vertices[c, k] - vertices[a, k])
            area -= (vertices[b, k] - vertices[a, k]) * (vertices[c, j] - vertices[a, j])
            normals[a, axis] += area
            normals[b, axis] += area
            normals[c, axis] += area
    for vertex in range(len(normals)):
        length = np.sqrt(normals[vertex, 0] ** 2 + normals[vertex, 1] ** 2 + normals[vertex, 2] ** 2)
        if length > 0:
            for axis in range(3):
                normals[vertex, axis] /= length
    return normals
