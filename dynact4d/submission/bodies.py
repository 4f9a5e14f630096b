"""The mesh-residual baseline: a body mesh for each frame, as SAM 3D Body or WHAM gives, made into flow."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.geometry.camera import Camera, intrinsic_matrix
from dynact4d.submission.prediction import Prediction
from dynact4d.submission.saved import Saved
from dynact4d.submission.skeletons import to_smpl
from dynact4d.submission.spreading import spread_mesh


@dataclass(frozen=True, eq=False)
class BodyFit:
    """One frame's body, in the camera's frame, in metres.

    Attributes:
        vertices: (V, 3).
        intrinsics: (3, 3) the camera that the method assumed, under which the mesh lies on the person.
        joints: (24, 3) in SMPL's rows, if known.
        person: which track it belongs to. There is no flow from one track to another.
    """

    vertices: Array
    intrinsics: Array
    joints: Array | None = None
    person: int = 0


def mesh_residual(
    fits: Iterable[BodyFit | None], faces: Array, size: tuple[int, int]
) -> Iterator[Prediction]:
    """`camera_to_camera` predictions for all frames but the last. A pair that lacks a body is missed."""
    for now, later in itertools.pairwise(fits):
        if now is None or later is None or now.person != later.person:
            yield Prediction(missed=True)
            continue
        if now.vertices.shape != later.vertices.shape or not 0 <= faces.min() <= faces.max() < len(
            now.vertices
        ):
            raise InputError(
                f"the faces do not fit meshes of {len(now.vertices)} and {len(later.vertices)} vertices"
            )
        if not (np.isfinite(now.vertices).all() and np.isfinite(later.vertices).all()):
            raise InputError("a mesh has vertices that are not finite")
        camera = Camera(now.intrinsics, np.eye(4), *size)
        vertices = now.vertices.astype(np.float64)
        prediction = spread_mesh(camera, vertices, faces.astype(np.int32), later.vertices - vertices)
        yield prediction if prediction.missed else replace(prediction, joints=now.joints)


def read_sam3d(path: Path, size: tuple[int, int]) -> BodyFit | None:
    """One person of SAM 3D Body's output, saved as an `.npz`. An empty file means that it found nobody.

    Its skeleton is `mhr70`. `size` is the image's (width, height).
    """
    saved = Saved(path)
    if saved.empty:
        return None
    offset = saved.array("pred_cam_t", (3,))
    focal = float(saved.array("focal_length", ()))
    return BodyFit(
        saved.array("pred_vertices", (None, 3)) + offset,
        saved.intrinsics(1)[0] if "intrinsics" in saved else _centred(focal, size),
        to_smpl(saved.array("pred_keypoints_3d", (70, 3)) + offset, "mhr70"),
    )


def read_meshes(saved: Saved, frames: int, skeleton: str) -> list[BodyFit | None]:
    """The bodies in a clip's `.npz`: `vertices`, `intrinsics`, and optionally `joints` and `frame_ids`."""
    found = saved.array("frame_ids", (None,)) if "frame_ids" in saved else np.arange(frames)
    vertices = saved.array("vertices", (len(found), None, 3))
    joints = to_smpl(saved.array("joints", (len(found), None, 3)), skeleton) if "joints" in saved else None
    fits: list[BodyFit | None] = [None] * frames
    _place(fits, found, vertices, saved.intrinsics(len(found)), joints, 0)
    return fits


def read_wham(
    path: Path, frames: int, size: tuple[int, int], regressor: Array | None
) -> list[BodyFit | None]:
    """The bodies in WHAM's pickle, which must be trusted. Where tracks overlap, the longest is taken.

    Args:
        regressor: (24, V) from vertices to SMPL's joints, which WHAM does not save.
    """
    import joblib

    if not path.is_file():
        raise InputError(f"{path} is missing")
    fits: list[BodyFit | None] = [None] * frames
    try:
        tracks = [(track["frame_ids"], track["verts"]) for track in joblib.load(path).values()]
    except Exception as error:  # Unpickling can raise anything.
        raise InputError(f"{path} is not WHAM's output with `verts` and `frame_ids` ({error!r})") from error
    for person, (found, vertices) in enumerate(sorted(tracks, key=lambda track: len(track[0]))):
        if regressor is not None and regressor.shape[1] != vertices.shape[1]:
            raise InputError(f"{path} has {vertices.shape[1]} vertices, the regressor {regressor.shape[1]}")
        # WHAM takes the image's diagonal as the focal length.
        intrinsics = np.broadcast_to(_centred(math.hypot(*size), size), (len(found), 3, 3))
        joints = None if regressor is None else regressor @ vertices
        _place(fits, np.asarray(found), vertices, intrinsics, joints, person)
    return fits


def _place(
    fits: list[BodyFit | None],
    found: Array,
    vertices: Array,
    intrinsics: Array,
    joints: Array | None,
    person: int,
) -> None:
    if not np.isin(found, np.arange(len(fits))).all():
        raise InputError(f"frame_ids must count the {len(fits)} frames played, from 0")
    for row, frame in enumerate(found.astype(int)):
        fits[frame] = BodyFit(vertices[row], intrinsics[row], None if joints is None else joints[row], person)


def _centred(focal: float, size: tuple[int, int]) -> Array:
    return intrinsic_matrix(focal, focal, size[0] / 2, size[1] / 2)
