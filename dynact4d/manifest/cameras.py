"""What a manifest says about cameras: a rig that is placed around the subject, or cameras given exactly."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Discriminator, Field, PositiveFloat, Tag, model_validator

from dynact4d.base.arrays import Array
from dynact4d.base.assets import Asset
from dynact4d.base.limits import MAX_CAMERAS
from dynact4d.base.names import require_distinct
from dynact4d.base.spec import Id, Spec
from dynact4d.dataset.user_files import read_poses, rigid_poses

Count = Annotated[int, Field(ge=0, le=MAX_CAMERAS)]
Row = tuple[float, float, float, float]


class RigSpec(Spec):
    """How many cameras of each kind there are. They are named cam0, cam1, ... in the order of these keys.

    Attributes:
        ring: fixed, evenly spaced around the subject, the first one in front.
        orbit: circling the subject.
        handheld: following the subject, with sway and shake.
        random: fixed, each at a viewpoint drawn from the take's seed.
    """

    ring: Count = 0
    orbit: Count = 0
    handheld: Count = 0
    random: Count = 0

    @model_validator(mode="after")
    def _check_count(self) -> Self:
        if not 1 <= len(self.ids) <= MAX_CAMERAS:
            raise ValueError(f"a take needs 1 to {MAX_CAMERAS} cameras, found {len(self.ids)}")
        return self

    @property
    def ids(self) -> list[str]:
        return [f"cam{k}" for k in range(self.ring + self.orbit + self.handheld + self.random)]


class CameraSpec(Spec):
    """One camera: `intrinsics` are fx, fy, cx, cy in pixels, and its pose an NPY file or a 4x4 matrix."""

    id: Id
    intrinsics: tuple[PositiveFloat, PositiveFloat, float, float]
    camera_from_world: Annotated[
        Annotated[Asset, Tag("<file>")] | Annotated[tuple[Row, Row, Row, Row], Tag("<matrix>")],
        Discriminator(lambda value: "<matrix>" if isinstance(value, list | tuple) else "<file>"),
    ]

    @model_validator(mode="after")
    def _check_matrix(self) -> Self:
        if not isinstance(self.camera_from_world, Asset):
            self.poses()
        return self

    def poses(self) -> Array:
        """`camera_from_world` as (T, 4, 4) or (1, 4, 4)."""
        if isinstance(self.camera_from_world, Asset):
            return read_poses(self.camera_from_world.path())
        return rigid_poses(np.array(self.camera_from_world), "camera_from_world")


def _distinct(cameras: tuple[CameraSpec, ...]) -> tuple[CameraSpec, ...]:
    if not 1 <= len(cameras) <= MAX_CAMERAS:
        raise ValueError(f"a take needs 1 to {MAX_CAMERAS} cameras, found {len(cameras)}")
    require_distinct("camera", (camera.id for camera in cameras))
    return cameras


def _form(value: Any) -> str:
    return "<list>" if isinstance(value, list | tuple) else "<rig>"


Cameras = Annotated[
    Annotated[RigSpec, Tag("<rig>")]
    | Annotated[tuple[CameraSpec, ...], AfterValidator(_distinct), Tag("<list>")],
    Discriminator(_form),
]
