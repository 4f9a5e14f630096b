"""The YAML listing of a user's own footage, meshes and cameras, which `import` reads."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.limits import MAX_CAMERAS, MAX_FPS, MAX_TAKES
from dynact4d.base.names import require_distinct
from dynact4d.base.spec import Id, Spec, validate
from dynact4d.base.yaml_files import read_yaml
from dynact4d.dataset.importers.films import Film
from dynact4d.dataset.importers.mesh_files import MeshFiles
from dynact4d.dataset.importers.recording import (
    Z_UP_FROM_Y_UP,
    Capture,
    Collection,
    Recording,
    Surface,
    View,
    checked_array,
    rotated_world,
)
from dynact4d.dataset.user_files import UserSurface
from dynact4d.geometry.camera import intrinsic_matrix
from dynact4d.geometry.mesh import Topology
from dynact4d.manifest.cameras import CameraSpec

_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_Z_UP = {"z": np.eye(3), "y": Z_UP_FROM_Y_UP}
_DISTORTION_COUNTS = (4, 5, 8, 12, 14)


def _beside_listing(path: Path, info: ValidationInfo) -> Path:
    found = (info.context or {}).get("folder", Path()) / Path(str(path).replace("\\", "/")).expanduser()
    if not found.exists():
        raise ValueError(f"{found}: no such file or folder")
    return Path(found)


Existing = Annotated[Path, AfterValidator(_beside_listing)]


class FilmedCamera(CameraSpec):
    """A camera with its `video` or folder of images, whose frame `first_frame` shows the first mesh."""

    video: Existing
    first_frame: Annotated[int, Field(ge=0)] | None = None
    distortion: tuple[float, ...] | None = None

    @model_validator(mode="after")
    def _check_distortion(self) -> Self:
        if self.distortion is not None and len(self.distortion) not in _DISTORTION_COUNTS:
            raise ValueError(f"distortion takes 4, 5, 8, 12 or 14 numbers, found {len(self.distortion)}")
        return self


class FilmedTake(Spec):
    """`surface` is an NPZ file or a folder of meshes. `flow` is false for meshes that slide on the skin."""

    id: Id
    surface: Existing
    joints: Existing | None = None
    cameras: Annotated[tuple[FilmedCamera, ...], Field(min_length=1, max_length=MAX_CAMERAS)]
    fps: Annotated[float, Field(gt=0, le=MAX_FPS)] | None = None
    units: Literal["m", "cm", "mm"] = "m"
    up: Literal["z", "y"] = "z"
    flow: bool = True
    attributes: dict[Literal["character", "garment", "action", "environment", "clip", "split"], Id] = Field(
        default_factory=dict
    )

    @model_validator(mode="after")
    def _check_cameras(self) -> Self:
        require_distinct("camera", (camera.id for camera in self.cameras))
        return self


class Listing(Spec):
    name: Id
    version: Id = "1"
    takes: Annotated[tuple[FilmedTake, ...], Field(min_length=1, max_length=MAX_TAKES)]

    @model_validator(mode="after")
    def _check_takes(self) -> Self:
        require_distinct("take", (take.id for take in self.takes))
        return self


def find(path: Path) -> Collection:
    """The takes of the listing at `path`."""
    listing = validate(Listing, read_yaml(path), path)
    takes = [
        Recording(take.id, [camera.id for camera in take.cameras], partial(_load, take))
        for take in listing.takes
    ]
    return Collection(listing.name, takes, listing.version)


def _load(take: FilmedTake) -> Capture:
    meshes = _meshes(take)
    views = {camera.id: _view(take, camera, meshes.frames) for camera in take.cameras}
    rates = {round(view.film.fps, 3) for view in views.values() if view.film.fps}
    if take.fps is None and len(rates) != 1:
        raise InputError(f"{take.id}: needs `fps`, since its footage has {len(rates) or 'no'} frame rates")
    files = meshes.files if isinstance(meshes, MeshFiles) else [take.surface]
    return Capture(
        frames=meshes.frames,
        fps=take.fps or rates.pop(),
        vertex_count=meshes.vertex_count,
        surface=partial(_surface, take),
        views=views,
        sources=[*files, *([take.joints] if take.joints else [])],
        details=[take.units, take.up],
        attributes=dict(take.attributes.items()),
        has_flow=take.flow,
    )


def _meshes(take: FilmedTake) -> MeshFiles | UserSurface:
    return MeshFiles(take.surface) if take.surface.is_dir() else UserSurface(take.surface)


def _view(take: FilmedTake, camera: FilmedCamera, frames: int) -> View:
    film, poses, first = Film.open(camera.video), camera.poses(), camera.first_frame or 0
    if film.count < first + frames or (camera.first_frame is None and film.count != frames):
        raise InputError(
            f"{camera.video}: has {film.count} frames for {frames} meshes. If the meshes cover a part of it, "
            "give the frame that shows the first as `first_frame`"
        )
    if len(poses) not in (1, frames):
        raise InputError(
            f"{take.id}/{camera.id}: has {len(poses)} poses for {frames} meshes; give one, or one for each"
        )
    poses[:, :3, 3] *= _METRES[take.units]
    distort = partial(_distort, np.array(camera.distortion)) if camera.distortion else None
    return View(
        film, intrinsic_matrix(*camera.intrinsics), rotated_world(poses, _Z_UP[take.up]), first, distort
    )


def _distort(coefficients: Array, rays: Array) -> Array:
    points = cv2.convertPointsToHomogeneous(rays.reshape(-1, 2))
    # In pieces, because OpenCV also works out a Jacobian of some 400 bytes a point.
    pieces = np.array_split(points.reshape(-1, 3), len(rays))
    bent = [
        cv2.projectPoints(piece, np.zeros(3), np.zeros(3), np.eye(3), coefficients)[0] for piece in pieces
    ]
    return np.concatenate(bent).reshape(rays.shape)


def _surface(take: FilmedTake) -> Surface:
    meshes, convert = _meshes(take), _Z_UP[take.up].T * _METRES[take.units]
    frames = iter(meshes)
    if path := take.joints:
        given = checked_array(path, "the file", lambda: np.load(path), (meshes.frames, 24, 3))
        frames = ((vertices, joints) for (vertices, _), joints in zip(frames, given))
    converted = (
        (vertices @ convert, None if joints is None else joints @ convert) for vertices, joints in frames
    )
    return Topology.unlabelled(meshes.faces()), converted
