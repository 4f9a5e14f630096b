"""SMPL and SMPL-X, read from the user's own model files and posed in NumPy.

Loper et al., "SMPL: A Skinned Multi-Person Linear Model", 2015; Pavlakos et al., "Expressive Body Capture",
2019. The `smplx` package would unpickle the files without restraint, and needs chumpy and torch to do so.
"""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.dataset.importers.pickles import read_pickle, to_array
from dynact4d.geometry.mesh import COVERINGS, PART_OF_JOINT, Topology

SHAPE_COEFFICIENTS = 10
_JOINT_COUNTS = {"smpl": 24, "smplx": 55}
_SHARED_JOINTS = 22
_SMPLX_MIDDLE_KNUCKLES = [28, 43]  # SMPL-X has no hand joints, and these are the nearest to SMPL's.
_FIELDS = ("v_template", "shapedirs", "posedirs", "J_regressor", "weights", "kintree_table", "f")
_BATCH = 64


def find_model(folder: Path, kind: str, gender: str) -> Path:
    """The "smpl" or "smplx" model of a gender at or below `folder`, under any of its usual names."""
    stems = [f"{kind}_{gender}"]
    if kind == "smpl":
        stems += [f"basicmodel_{gender[0]}_lbs_10_207_0_v{version}" for version in ("1.1.0", "1.0.0")]
    found = {path.name.lower(): path for path in sorted(folder.rglob("*"), reverse=True)}
    for name in (stem + suffix for stem in stems for suffix in (".npz", ".pkl")):
        if name in found:
            return found[name]
    site = "smpl" if kind == "smpl" else "smpl-x"
    raise InputError(f"{folder}: holds no {stems[0].upper()}.npz or .pkl. Get it from {site}.is.tue.mpg.de")


@dataclass(frozen=True)
class BodyModel:
    """A model with V vertices and J joints, in metres.

    Attributes:
        template: (V, 3) the mean body at rest.
        shape_basis: (10, V, 3), followed in SMPL-X by the first 10 of expression.
        pose_basis: (9 (J - 1), V, 3) corrections, by element of each joint's rotation less the identity.
        regressor: (J, V) rest joints from rest vertices.
        weights: (V, J) for skinning.
        parents: (J,) each before its children; the root's is not read.
        faces: (F, 3).
    """

    template: Array
    shape_basis: Array
    pose_basis: Array
    regressor: Array
    weights: Array
    parents: Array
    faces: Array

    @property
    def topology(self) -> Topology:
        """Bare skin, each triangle in the part whose joint moves it most."""
        shared = np.arange(len(self.parents))
        for joint in range(_SHARED_JOINTS, len(shared)):
            shared[joint] = shared[self.parents[joint]]
        parts = PART_OF_JOINT[shared[self.weights[self.faces].sum(axis=1).argmax(axis=1)]]
        return Topology(self.faces, parts, np.full_like(parts, COVERINGS.index("skin")))

    def animate(self, shapes: Array, rotations: Array, translations: Array) -> Iterator[tuple[Array, Array]]:
        """Each frame's vertices (V, 3) and SMPL's joints (24, 3).

        Args:
            shapes: (T, len(shape_basis)) coefficients.
            rotations: (T, J, 3, 3) each relative to its parent.
            translations: (T, 3).
        """
        hands = [22, 23] if len(self.parents) == 24 else _SMPLX_MIDDLE_KNUCKLES
        for start in range(0, len(rotations), _BATCH):
            batch = slice(start, start + _BATCH)
            vertices, joints = self._pose(shapes[batch].astype("f4"), rotations[batch].astype("f4"))
            offset = translations[batch, None]
            yield from zip(vertices + offset, joints[:, [*range(_SHARED_JOINTS), *hands]] + offset)

    def _pose(self, shapes: Array, local: Array) -> tuple[Array, Array]:
        shaped = self.template + np.tensordot(shapes, self.shape_basis, 1)
        rest = self.regressor @ shaped
        bends = (local[:, 1:] - np.eye(3, dtype="f4")).reshape(len(local), -1)
        shaped += np.tensordot(bends, self.pose_basis, 1)
        turns, joints = local.copy(), rest.copy()
        for joint, parent in enumerate(self.parents[1:], 1):
            turns[:, joint] = turns[:, parent] @ local[:, joint]
            bone = rest[:, joint] - rest[:, parent]
            joints[:, joint] = joints[:, parent] + np.einsum("tij,tj->ti", turns[:, parent], bone)
        transforms = np.concatenate([turns, joints[..., None] - turns @ rest[..., None]], axis=-1)
        blended = (self.weights @ transforms.reshape(*rest.shape[:2], 12)).reshape(*shaped.shape, 4)
        return np.einsum("tvij,tvj->tvi", blended[..., :3], shaped) + blended[..., 3], joints


@lru_cache(maxsize=2)
def load_model(path: Path, kind: str) -> BodyModel:
    """Read an "smpl" or "smplx" model from its `.npz` or `.pkl`."""
    try:
        if path.suffix.lower() == ".npz":
            with np.load(path) as archive:
                return _build({name: archive[name] for name in _FIELDS}, kind)
        content = read_pickle(path)
        return _build({name: to_array(content[name]) for name in _FIELDS}, kind)
    except InputError:
        raise
    except (ValueError, LookupError, EOFError, zipfile.BadZipFile) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: not an {kind.upper()} model: {cause}") from error


def _build(fields: dict[str, Array], kind: str) -> BodyModel:
    joint_count = fields["weights"].shape[1]
    if joint_count != _JOINT_COUNTS[kind]:
        raise ValueError(f"expected {_JOINT_COUNTS[kind]} joints, found {joint_count}")
    directions = list(range(SHAPE_COEFFICIENTS))
    if kind == "smplx":  # Expressions follow 300 shapes in version 1.1, and 10 in version 1.0.
        first = 300 if fields["shapedirs"].shape[2] > 300 else SHAPE_COEFFICIENTS
        directions += range(first, first + SHAPE_COEFFICIENTS)
    return BodyModel(
        template=fields["v_template"].astype("f4"),
        shape_basis=np.ascontiguousarray(np.moveaxis(fields["shapedirs"][..., directions], 2, 0), "f4"),
        pose_basis=np.ascontiguousarray(np.moveaxis(fields["posedirs"], 2, 0), "f4"),
        regressor=fields["J_regressor"].astype("f4"),
        weights=fields["weights"].astype("f4"),
        parents=fields["kintree_table"][0].astype(np.int64),
        faces=fields["f"].astype(np.int32),
    )
