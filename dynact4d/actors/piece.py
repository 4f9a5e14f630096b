"""One thing that a body wears or grows: a garment, a pair of shoes, hair, eyes."""

from dataclasses import dataclass

from dynact4d.base.arrays import Array
from dynact4d.geometry.appearance import Look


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
