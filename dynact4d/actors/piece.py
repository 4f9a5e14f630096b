"""One thing that a body wears or grows: a garment, a pair of shoes, hair, eyes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dynact4d.actors.makehuman import BODY_FACES
from dynact4d.base.arrays import Array
from dynact4d.geometry.appearance import Look, Material
from dynact4d.geometry.mesh import COVERINGS


@dataclass(frozen=True, eq=False)
class Piece:
    """A mesh fitted to one body at rest.

    Attributes:
        vertices: (V, 3) metres, in the frame of `Body.vertices`.
        faces: (F, 3) indices into `vertices`, anticlockwise seen from outside.
        weights: (V, 24) skinning weights; each row sums to 1.
        look: uv and material of each face.
        coverings: (F,) uint8 indices into `COVERINGS`.
        hides: (Fb,) bool, the faces of the body that this piece covers in every pose.
    """

    vertices: Array
    faces: Array
    weights: Array
    look: Look
    coverings: Array
    hides: Array


def join_pieces(pieces: Sequence[Piece]) -> Piece:
    """All the pieces as one, with their vertices and faces in the order given."""
    first_vertex = np.cumsum([0] + [len(piece.vertices) for piece in pieces])
    first_material = np.cumsum([0] + [len(piece.look.materials) for piece in pieces])
    return Piece(
        vertices=np.concatenate([piece.vertices for piece in pieces]),
        faces=np.concatenate(
            [piece.faces + first for piece, first in zip(pieces, first_vertex)], dtype=np.int32
        ),
        weights=np.concatenate([piece.weights for piece in pieces]),
        look=Look(
            uv=np.concatenate([piece.look.uv for piece in pieces], dtype=np.float32),
            material=np.concatenate([p.look.material + first for p, first in zip(pieces, first_material)]),
            materials=tuple(material for piece in pieces for material in piece.look.materials),
        ),
        coverings=np.concatenate([piece.coverings for piece in pieces]).astype(np.uint8),
        hides=np.logical_or.reduce([piece.hides for piece in pieces]),
    )


def uniform_piece(
    vertices: Array,
    faces: Array,
    uv: Array,
    *,
    weights: Array,
    material: Material,
    covering: str,
    hides: Array | None = None,
) -> Piece:
    """A piece whose faces all have one material and one covering, named as in `COVERINGS`."""
    look = Look(uv.astype(np.float32), np.zeros(len(faces), int), (material,))
    coverings = np.full(len(faces), COVERINGS.index(covering), np.uint8)
    return Piece(
        vertices, faces, weights, look, coverings, np.zeros(BODY_FACES, bool) if hides is None else hides
    )
