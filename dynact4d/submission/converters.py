"""Other methods' saved outputs as predictions. docs/methods.md gives each layout."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.submission import bodies
from dynact4d.submission.header import FlowFrame, MethodCard
from dynact4d.submission.layout import frame_file
from dynact4d.submission.prediction import Prediction
from dynact4d.submission.protocols import camera_moves
from dynact4d.submission.saved import Saved
from dynact4d.submission.skeletons import shared_joints
from dynact4d.submission.tracks import track_flow

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence

_KITTI_BASELINE_M = 0.54
_KITTI_DEPTH_RANGE_M = (1e-3, 80)


@dataclass(frozen=True)
class Source:
    """A folder of saved outputs, laid out by take and camera.

    Attributes:
        kind: one of `KINDS`.
        faces: an `.npy` file of a body mesh's triangles (F, 3).
        regressor: an `.npy` file (24, V) that gives SMPL's joints from WHAM's vertices.
        skeleton: that of the joints in `mesh` files.
        allow_pickle: the user trusts WHAM's pickles, which can run any code.
    """

    folder: Path
    kind: str
    faces: Path | None = None
    regressor: Path | None = None
    skeleton: str = "smpl"
    allow_pickle: bool = False

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(unknown_name("format", self.kind, KINDS))
        if self.kind in ("sam3d-body", "wham") and self.faces is None:
            raise InputError(f"{self.kind} saves no triangles: pass --faces with an .npy file of them")
        if self.kind == "wham" and not self.allow_pickle:
            raise InputError(
                "WHAM saves pickles, which can run code: pass --allow-pickle if they are your own"
            )

    def card(self) -> MethodCard:
        """What the format tells of the method."""
        kind = KINDS[self.kind]
        return MethodCard(
            method=kind.title,
            flow_frame=kind.flow_frame,
            inputs=kind.inputs,
            shared_joints=shared_joints("mhr70" if self.kind == "sam3d-body" else self.skeleton),
        )

    def predictions(self, sequence: Sequence, played: range) -> Iterator[tuple[int, Prediction]]:
        """(frame, prediction) for each frame played but the last."""
        try:
            yield from zip(played[:-1], KINDS[self.kind].read(self, sequence, played))
        except InputError as error:
            where = "" if str(self.folder) in str(error) else f"{self.folder / sequence.name}: "
            raise InputError(f"{where}{error}") from error


def _zeromsf(source: Source, sequence: Sequence, played: range) -> Iterator[Prediction]:
    for frame in played[:-1]:
        # The files without `_original` are stretched for display.
        folder = (source.folder / frame_file(sequence.name, frame)).with_suffix("")
        flow = _npy(folder / "scene_flow_original.npy", (3, None, None))
        points = _npy(folder / "points_3d_original.npy", (None, None, 3))
        yield Prediction(flow=np.moveaxis(flow, 0, -1), depth=points[..., 2])


def _self_mono_sf(source: Source, sequence: Sequence, played: range) -> Iterator[Prediction]:
    for frame in played[:-1]:
        saved = Saved(source.folder / frame_file(sequence.name, frame))
        share = saved.array("disparity", (None, None)).astype(np.float32)
        if share.max() > 1:
            raise InputError(f"{saved.path}: disparity must be a share of the image's width, not in pixels")
        depth = _KITTI_BASELINE_M * sequence.camera(frame).K[0, 0] / (share * sequence.width + 1e-8)
        flow = np.moveaxis(saved.array("flow", (3, None, None)), 0, -1)
        yield Prediction(flow=flow, depth=np.clip(depth, *_KITTI_DEPTH_RANGE_M))


def _tracks(source: Source, sequence: Sequence, played: range) -> Iterator[Prediction]:
    saved = Saved(source.folder / f"{sequence.name}.npz")
    in_world = source.kind == "tracks"
    if not in_world and "camera_from_world" in saved:
        raise InputError(f"{saved.path} has camera_from_world, so its format is `tracks`")
    needs_poses = in_world and camera_moves(sequence, played)
    return track_flow(saved, len(played), _size(sequence), needs_poses=needs_poses)


def _mesh(source: Source, sequence: Sequence, played: range) -> Iterator[Prediction]:
    saved = Saved(source.folder / f"{sequence.name}.npz")
    faces = saved.array("faces", (None, 3)) if source.faces is None else _npy(source.faces, (None, 3))
    return bodies.mesh_residual(
        bodies.read_meshes(saved, len(played), source.skeleton), faces, _size(sequence)
    )


def _sam3d_body(source: Source, sequence: Sequence, played: range) -> Iterator[Prediction]:
    assert source.faces is not None
    size = _size(sequence)
    fits = (bodies.read_sam3d(source.folder / frame_file(sequence.name, frame), size) for frame in played)
    return bodies.mesh_residual(fits, _npy(source.faces, (None, 3)), size)


def _wham(source: Source, sequence: Sequence, played: range) -> Iterator[Prediction]:
    assert source.faces is not None
    regressor = None if source.regressor is None else _npy(source.regressor, (24, None))
    path = source.folder / sequence.name / "wham_output.pkl"
    fits = bodies.read_wham(path, len(played), _size(sequence), regressor)
    return bodies.mesh_residual(fits, _npy(source.faces, (None, 3)), _size(sequence))


def _npy(path: Path, shape: tuple[int | None, ...]) -> Array:
    return Saved(path).array(path.stem, shape)


def _size(sequence: Sequence) -> tuple[int, int]:
    return sequence.width, sequence.height


@dataclass(frozen=True)
class _Kind:
    title: str
    read: Callable[[Source, Sequence, range], Iterator[Prediction]]
    flow_frame: FlowFrame = "camera_to_camera"
    inputs: tuple[str, ...] = ("rgb",)


KINDS = {
    "zeromsf": _Kind("ZeroMSF", _zeromsf),
    "self-mono-sf": _Kind("Self-Mono-SF", _self_mono_sf, inputs=("rgb", "intrinsics")),
    "tracks": _Kind("3D tracks", _tracks, "camera"),
    "camera-tracks": _Kind("3D tracks", _tracks),
    "mesh": _Kind("Mesh residual", _mesh),
    "sam3d-body": _Kind("SAM 3D Body", _sam3d_body),
    "wham": _Kind("WHAM", _wham),
}
