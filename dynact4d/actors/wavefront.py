"""Polygon meshes in Wavefront OBJ files, with the vertex order that MakeHuman's other files refer to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError


@dataclass(frozen=True, eq=False)
class Wavefront:
    """Vertices (V, 3) as stored, triangles (F, 3) and their uv (F, 3, 2), with v down as in `Look`."""

    vertices: Array
    faces: Array
    uv: Array


def read_wavefront(path: Path) -> Wavefront:
    """Read an OBJ file. A polygon becomes a fan of consecutive triangles; unused vertices are kept."""
    try:
        return _parse(path.read_text(encoding="utf-8-sig", errors="replace"))
    except (ValueError, IndexError) as error:
        raise InputError(f"{path}: not a valid OBJ mesh ({error})") from None


def _parse(text: str) -> Wavefront:
    positions: list[list[str]] = []
    texels = [["0", "0"]]  # OBJ counts from 1, so this one serves corners that name no uv
    corners: list[tuple[int, int]] = []
    for line in text.splitlines():
        match line.split():
            case ["v", *values]:
                positions.append(values[:3])
            case ["vt", *values]:
                texels.append(values[:2])
            case ["f", *values]:
                polygon = []
                for corner in values:
                    vertex, texel = (int(index or 0) for index in (corner + "/").split("/")[:2])
                    polygon.append(
                        (
                            vertex - 1 if vertex > 0 else vertex + len(positions),
                            texel + len(texels) * (texel < 0),
                        )
                    )
                for k in range(2, len(polygon)):
                    corners += polygon[0], polygon[k - 1], polygon[k]
    indices = np.array(corners, np.int32).reshape(-1, 3, 2)
    if not corners or indices.min() < 0 or indices[..., 0].max() >= len(positions):
        raise ValueError("it has no faces, or a face names a vertex that it lacks")
    uv = np.array(texels, np.float32)[indices[..., 1]]
    uv[..., 1] = 1 - uv[..., 1]
    return Wavefront(np.array(positions, float).reshape(-1, 3), np.ascontiguousarray(indices[..., 0]), uv)
