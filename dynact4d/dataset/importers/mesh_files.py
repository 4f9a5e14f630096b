"""A surface given as a folder with a mesh file for each frame."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.limits import MAX_FACES, MAX_FRAMES, MAX_VERTICES
from dynact4d.dataset.importers.films import numbered_files
from dynact4d.geometry.mesh import Mesh

SUFFIXES = (".obj", ".ply")


class MeshFiles:
    """OBJ or PLY files in the order of their numbers. It reads as `dataset.user_files.UserSurface` does."""

    def __init__(self, folder: Path) -> None:
        self.files = numbered_files(folder, SUFFIXES)
        first = _read(self.files[0])
        self.frames, self.vertex_count, self._faces = len(self.files), len(first.vertices), first.faces
        if self.frames > MAX_FRAMES or self.vertex_count > MAX_VERTICES or len(first.faces) > MAX_FACES:
            raise InputError(
                f"{folder}: the limits are {MAX_FRAMES:,} frames, {MAX_VERTICES:,} vertices "
                f"and {MAX_FACES:,} faces"
            )

    def faces(self) -> Array:
        return self._faces

    def __iter__(self) -> Iterator[tuple[Array, Array | None]]:
        for path in self.files:
            vertices, faces = _read(path)
            if len(vertices) != self.vertex_count or not np.array_equal(faces, self._faces):
                raise InputError(
                    f"{path}: its vertex count or faces differ from those of {self.files[0].name}. "
                    "Flow needs one mesh that is tracked through all frames"
                )
            yield vertices, None


def _read(path: Path) -> Mesh:
    kind = path.suffix.lower()[1:]
    content = _positions_only(path) if kind == "obj" else path.read_bytes()
    try:
        mesh = trimesh.load_mesh(
            io.BytesIO(content),
            kind,
            process=False,
            maintain_order=True,
            fix_texture=False,
            skip_materials=True,
        )
        vertices, faces = np.asarray(mesh.vertices, np.float64), np.asarray(mesh.faces, np.int32)
    except Exception as error:  # The parsers pass on whatever NumPy raises.
        raise InputError(f"{path}: cannot read this mesh: {error}") from error
    if not len(faces) or faces.min() < 0 or faces.max() >= len(vertices):
        raise InputError(f"{path}: holds no faces, or faces that name missing vertices")
    return Mesh(vertices, faces)


def _positions_only(path: Path) -> bytes:
    """An OBJ without texture seams, normals and materials, at which a reader would split its vertices."""
    lines = (line.split() for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines())
    kept = (
        " ".join(word.partition("/")[0] for word in words) for words in lines if words[:1] in (["v"], ["f"])
    )
    return "\n".join(kept).encode()
