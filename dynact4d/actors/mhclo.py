"""Users' own outfits, in MakeHuman's `.mhclo` format: a mesh whose vertices are tied to the base mesh."""

from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from dynact4d.actors.body import Body
from dynact4d.actors.makehuman import world_from_makehuman
from dynact4d.actors.noise import to_bytes
from dynact4d.actors.piece import Piece, uniform_piece
from dynact4d.actors.rigging import skin_weights
from dynact4d.actors.wavefront import read_wavefront
from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.geometry.appearance import Material
from dynact4d.geometry.mesh import vertex_normals

_LARGEST_TEXTURE = 2048
_SNUG = 0.025  # metres: cloth this close to the skin covers it in every pose


@dataclass
class _Fitting:
    """What an `.mhclo` file says. A tie is three base vertices, their three weights and an offset."""

    settings: dict[str, str] = field(default_factory=dict)
    ties: list[list[float]] = field(default_factory=list)
    deleted: list[tuple[int, int]] = field(default_factory=list)


def _statements(path: Path) -> list[tuple[int, str, str]]:
    """The line number, first word and remainder of each line of a MakeHuman text file, less its comments."""
    lines = enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1)
    split = [(number, [*line.split(maxsplit=1), ""]) for number, line in lines if line.strip()]
    return [(number, words[0], words[1].strip()) for number, words in split if words[0][0] not in "#/"]


def _read_fitting(path: Path) -> _Fitting:
    fitting, section = _Fitting(), ""
    for number, word, rest in _statements(path):
        try:
            if word in ("verts", "delete_verts", "weights"):
                section = word
            elif not word.isdigit():
                fitting.settings[word] = rest
            elif section == "verts":
                tie = [float(value) for value in (word, *rest.split())]
                if len(tie) not in (1, 6, 9):
                    raise ValueError(f"expected 1, 6 or 9 numbers, found {len(tie)}")
                fitting.ties.append([*tie * 3, 1, 0, 0, 0, 0, 0] if len(tie) == 1 else [*tie, 0, 0, 0][:9])
            elif section == "delete_verts":
                for run in " ".join([word, *rest.split()]).replace(" - ", "-").split():
                    first, _, last = run.partition("-")
                    fitting.deleted.append((int(first), int(last or first)))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if (base := fitting.settings.get("basemesh", "hm08")) != "hm08":
        raise InputError(
            f"{path}: made for the base mesh {base!r}, but only MakeHuman 1.x's hm08 is supported"
        )
    if not fitting.ties or "obj_file" not in fitting.settings:
        raise InputError(f"{path}: not a MakeHuman outfit, which has an obj_file line and a verts section")
    return fitting


def _companion(path: Path, name: str) -> Path:
    """The file that `path` names. Authors often leave in the folders of their own machine."""
    for candidate in (name.replace("\\", "/"), PureWindowsPath(name).name):
        if (path.parent / candidate).is_file():
            return path.parent / candidate
    raise InputError(f"{path}: it names {name!r}, which is not in {path.parent}")


def _settings(path: Path) -> dict[str, str]:
    return {word: rest for _, word, rest in _statements(path)}


def companions(path: Path) -> list[Path]:
    """The mesh, material and texture that an outfit is read with."""
    named = _settings(path)
    files = {key: _companion(path, named[key]) for key in ("obj_file", "material") if named.get(key)}
    if "material" in files and (texture := _settings(files["material"]).get("diffuseTexture")):
        files["texture"] = _companion(files["material"], texture)
    return list(files.values())


def _read_material(path: Path) -> Material:
    """The diffuse texture, times the diffuse colour, of an `.mhmat` file."""
    settings = _settings(path)
    try:
        colour = np.array(settings.get("diffuseColor", "1 1 1").split()[:3], np.float32).reshape(3)
        texture = np.full((1, 1, 3), 255)
        if name := settings.get("diffuseTexture"):
            with Image.open(_companion(path, name)) as image:
                image.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
                texture = np.asarray(image.convert("RGB"))
    except (ValueError, OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot read the material ({error})") from None
    return Material(path.stem, "fabric", to_bytes(texture * colour))


def _fit(fitting: _Fitting, anchors: Array) -> tuple[Array, Array]:
    """Rest positions (V, 3) and skinning weights (V, 24) of the outfit on a base mesh (19158, 3)."""
    ties = np.array(fitting.ties)
    tied, shares = ties[:, :3].astype(int), ties[:, 3:6]
    if tied.min() < 0:
        raise ValueError("a vertex index is negative")
    scale = np.ones(3)
    for axis, (name, world_axis) in enumerate((("x_scale", 0), ("y_scale", 2), ("z_scale", 1))):
        if name in fitting.settings:
            first, second, decimetres = fitting.settings[name].split()[:3]
            scale[axis] = (
                10 * float(np.ptp(anchors[[int(first), int(second)], world_axis])) / float(decimetres)
            )
    vertices = np.einsum("vk,vkc->vc", shares, anchors[tied]) + world_from_makehuman(ties[:, 6:] * scale)
    weights = np.maximum(np.einsum("vk,vkj->vj", shares, skin_weights()[tied]), 0)
    if not np.isfinite(vertices).all() or not weights.any(axis=1).all():
        raise ValueError("a vertex has no finite position, or no weight")
    return vertices, weights / weights.sum(axis=1, keepdims=True)


def _covered(body: Body, vertices: Array, faces: Array) -> Array:
    """(B,) bool: the body's vertices that have the outfit close over them, away from its hems."""
    edges, uses = np.unique(
        np.sort(faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)), axis=0, return_counts=True
    )
    at_hem = np.isin(faces, edges[uses == 1]).max(axis=1)
    centres = vertices[faces].mean(axis=1)
    distance, nearest = KDTree(centres).query(body.vertices)
    towards = centres[nearest] - body.vertices
    normals = vertex_normals(body.vertices, body.faces)
    aside = np.linalg.norm(np.cross(towards, normals), axis=1)
    covered = (distance < _SNUG) & (aside < _SNUG / 2) & ~at_hem[nearest]
    covered[body.faces[~covered[body.faces].all(axis=1)]] = False  # leave a ring of skin inside each opening
    return covered


def load_outfit(path: Path, body: Body) -> Piece:
    """Fit an outfit to a body. Its OBJ, material and texture lie beside it. It is skinned, not simulated."""
    fitting = _read_fitting(path)
    mesh_path = _companion(path, fitting.settings["obj_file"])
    mesh = read_wavefront(mesh_path)
    if len(mesh.vertices) != len(fitting.ties):
        raise InputError(
            f"{path}: it fits {len(fitting.ties)} vertices, but {mesh_path.name} has {len(mesh.vertices)}"
        )
    try:
        vertices, weights = _fit(fitting, body.anchors)
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise InputError(f"{path}: it does not fit MakeHuman's base mesh ({error})") from None
    hidden = _covered(body, vertices, mesh.faces)
    for first, last in fitting.deleted:
        hidden[first : last + 1] = True
    material = Material(path.stem, "fabric", np.full((1, 1, 3), 150, np.uint8))
    if name := fitting.settings.get("material"):
        material = _read_material(_companion(path, name))
    hides = hidden[body.faces].min(axis=1)
    return uniform_piece(
        vertices, mesh.faces, mesh.uv, weights=weights, material=material, covering="tight_cloth", hides=hides
    )
