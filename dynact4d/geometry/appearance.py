"""What a mesh looks like, in terms that every engine can draw."""

from dataclasses import dataclass
from typing import Literal

from dynact4d.base.arrays import Array

MaterialKind = Literal["skin", "hair", "eye", "fabric", "leather", "matte"]


@dataclass(frozen=True)
class Material:
    """An opaque surface.

    Attributes:
        texture: (h, w, 3) uint8 sRGB colour. It wraps; uv (0, 0) is its top-left corner and v runs down.
        roughness: 0 for a mirror to 1 for chalk.
    """

    name: str
    kind: MaterialKind
    texture: Array
    roughness: float = 0.8


@dataclass(frozen=True)
class Look:
    """The materials of a mesh with F faces.

    Attributes:
        uv: (F, 3, 2) float32 texture coordinates of each face's corners.
        material: (F,) each face's index in `materials`.
    """

    uv: Array
    material: Array
    materials: tuple[Material, ...]
