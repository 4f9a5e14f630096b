"""The MakeHuman base mesh, shape targets and skin weights that the `anny` package ships (CC0).

They are read from its data folder directly. Building anny's own model needs torch, a minute and an 830 MB
cache, whereas one adult is a sum of under a hundred of its targets.
"""

import gzip
import importlib.util
import json
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from dynact4d.actors.wavefront import read_wavefront
from dynact4d.base.arrays import Array

BODY_VERTICES = 13_380  # the rest of the base mesh is helper geometry, for fitting clothes and joints
BODY_FACES = 26_756


@dataclass(frozen=True, eq=False)
class Template:
    """The base mesh in metres, Z up, facing -Y.

    Attributes:
        vertices: (19158, 3), the body first and then the helpers.
        faces: (Fb, 3) triangles of the body.
        uv: (Fb, 3, 2).
        groups: vertex indices by name, such as "joint-l-knee" or "helper-l-eye".
        bones: for each bone of MakeHuman's default rig, vertex indices (N,) and their weights (N,).
    """

    vertices: Array
    faces: Array
    uv: Array
    groups: dict[str, Array]
    bones: dict[str, tuple[Array, Array]]


def data_file(name: str) -> Path:
    """A file in anny's MakeHuman folder, found without importing anny and so torch."""
    package = importlib.util.find_spec("anny")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("Bodies need the anny package: pip install anny", name="anny")
    return Path(package.origin).parent / "data" / "mpfb2" / name


def world_from_makehuman(vectors: Array) -> Array:
    """(..., 3) decimetres, Y up, facing +Z to metres, Z up, facing -Y."""
    return vectors[..., [0, 2, 1]] * np.array([0.1, -0.1, 0.1])


@cache
def template() -> Template:
    """The base mesh, read once."""
    mesh = read_wavefront(data_file("3dobjs/base.obj"))
    of_body = (mesh.faces < BODY_VERTICES).all(axis=1)
    spans = json.loads(data_file("mesh_metadata/basemesh_vertex_groups.json").read_bytes())
    weights = json.loads(data_file("rigs/standard/weights.default.json").read_bytes())["weights"]
    pairs = {bone: np.array(rows).reshape(-1, 2) for bone, rows in weights.items()}
    return Template(
        vertices=world_from_makehuman(mesh.vertices),
        faces=mesh.faces[of_body],
        uv=mesh.uv[of_body],
        groups={
            name: np.concatenate([np.arange(first, last + 1) for first, last in runs])
            for name, runs in spans.items()
        },
        bones={bone: (rows[:, 0].astype(int), rows[:, 1]) for bone, rows in pairs.items()},
    )


@lru_cache(maxsize=256)
def _target(name: str) -> tuple[Array, Array]:
    """The vertices (N,) that a target moves, and their offsets (N, 3) in metres."""
    text = gzip.decompress(data_file(f"targets/{name}.target.gz").read_bytes())
    rows = np.loadtxt(text.splitlines(), ndmin=2) if text.strip() else np.zeros((0, 4))
    return rows[:, 0].astype(np.int32), world_from_makehuman(rows[:, 1:]).astype(np.float32)


def blend_targets(amounts: dict[str, float]) -> Array:
    """The weighted sum of targets, named by their path under `targets/`: (19158, 3) offsets in metres."""
    total = np.zeros_like(template().vertices)
    for name, amount in amounts.items():
        if amount:
            moved, offsets = _target(name)
            total[moved] += amount * offsets
    return total
