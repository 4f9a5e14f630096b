"""Placing a take's cameras so that the subject stays in view."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.camera import CameraPath, intrinsic_matrix, look_at
from dynact4d.manifest.cameras import CameraSpec, RigSpec
from dynact4d.manifest.schema import Take

_FILL = 0.94
_PERSON_DISTANCE_M = (3.5, 6.2)
_RING_RISES_M = (0.45, 1.1, 0.0, 0.75)
_ORBIT_RADIANS_PER_S = 0.4
_FOLLOW_S = 0.5


@dataclass(frozen=True)
class _Stage:
    """The subject's box in each frame as `corners` (T, 8, 3), and a fit distance from all of them."""

    corners: Array
    centre: Array
    distance: float
    scale: float
    fps: float

    def viewpoint(self, azimuth: Array | float, rise: float, reach: float = 1.0) -> Array:
        """Positions (N, 3) around the centre. Azimuth 0 is in front, at -Y."""
        angle = np.atleast_1d(azimuth)
        around = np.stack([np.sin(angle), -np.cos(angle), 0 * angle], -1)
        return self.centre + reach * self.distance * around + (0, 0, rise * self.scale)

    def follow(self) -> Array:
        """(T, 3) the subject's centre, smoothed as an operator would follow it."""
        from scipy.ndimage import gaussian_filter1d

        return gaussian_filter1d(self.corners.mean(1), _FOLLOW_S * self.fps, axis=0, mode="nearest")


def place_cameras(take: Take, bounds: Array) -> dict[str, CameraPath]:
    """Every camera of a take whose subject has the lowest and highest corners `bounds` (T, 2, 3)."""
    if not isinstance(take.cameras, RigSpec):
        return {camera.id: _given(camera, take) for camera in take.cameras}
    low, high = bounds[:, 0].min(0), bounds[:, 1].max(0)
    distance = max(1.3 * float(np.linalg.norm(high - low)), 0.01)
    if not take.surface:
        distance = float(np.clip(distance, *_PERSON_DISTANCE_M))
    corners = np.stack([bounds[:, list(sides), [0, 1, 2]] for sides in product((0, 1), repeat=3)], 1)
    stage = _Stage(corners, (low + high) / 2, distance, distance / 4 if take.surface else 1.0, take.fps)
    shots = _shots(take.cameras, stage, np.random.default_rng([take.seed, 1]), take.resolution)
    return dict(zip(take.camera_ids, shots, strict=True))


def _given(camera: CameraSpec, take: Take) -> CameraPath:
    poses = camera.poses()[: take.frames]
    fixed = (poses == poses[0]).all()
    return CameraPath(intrinsic_matrix(*camera.intrinsics), poses[:1] if fixed else poses, *take.resolution)


def _shots(
    rig: RigSpec, stage: _Stage, rng: np.random.Generator, size: tuple[int, int]
) -> Iterator[CameraPath]:
    time = np.arange(len(stage.corners)) / stage.fps
    for k in range(rig.ring):
        yield _fixed(stage, stage.viewpoint(2 * np.pi * k / rig.ring, _RING_RISES_M[k % 4])[0], size)
    for k in range(rig.orbit):
        positions = stage.viewpoint(2 * np.pi * k / rig.orbit + _ORBIT_RADIANS_PER_S * time, 0.6)
        yield _fitted(stage, [look_at(*ends) for ends in zip(positions, stage.follow())], size)
    for k in range(rig.handheld):
        sway = stage.scale * (0.12 * _wobble(rng, time, 0.15) + 0.004 * _wobble(rng, time, 1.8))
        shake = 0.012 * _wobble(rng, time, 0.4) + 0.0008 * _wobble(rng, time, 4.0)
        positions = stage.viewpoint(2 * np.pi * (k + 0.1) / rig.handheld, 0.5) + sway
        targets = stage.follow() + stage.distance * shake
        yield _fitted(stage, [look_at(*pose) for pose in zip(positions, targets, shake[:, 1])], size)
    for _ in range(rig.random):
        position = stage.viewpoint(rng.uniform(0, 2 * np.pi), rng.uniform(-0.2, 1.5), rng.uniform(0.8, 1.0))[
            0
        ]
        yield _fixed(stage, position, size, roll=rng.normal(0, 0.03), zoom=rng.uniform(0.7, 1.0))


def _fixed(
    stage: _Stage, position: Array, size: tuple[int, int], roll: float = 0, zoom: float = 1
) -> CameraPath:
    """A camera at `position`, turned to the middle of all that it has to see."""
    pose = look_at(position, stage.centre, roll)
    slopes = _slopes(stage, pose[None]).reshape(-1, 2)
    middle = np.append((slopes.min(0) + slopes.max(0)) / 2, 1)
    return _fitted(stage, [look_at(position, position + middle @ pose[:3, :3], roll)], size, zoom)


def _fitted(stage: _Stage, poses: list[Array], size: tuple[int, int], zoom: float = 1) -> CameraPath:
    """A camera with the longest lens, in whole pixels, that keeps the subject inside every frame."""
    centre = np.divide(size, 2)
    reach = np.abs(_slopes(stage, np.array(poses))).max((0, 1)).clip(1e-3)
    focal = max(float(np.floor(zoom * _FILL * (centre / reach).min())), 1.0)
    return CameraPath(intrinsic_matrix(focal, focal, *centre), np.array(poses), *size)


def _slopes(stage: _Stage, poses: Array) -> Array:
    """(T, 8, 2) x / z and y / z of the subject's corners, for poses (T, 4, 4) or (1, 4, 4)."""
    points = stage.corners @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3]
    return points[..., :2] / points[..., 2:]


def _wobble(rng: np.random.Generator, time: Array, hertz: float) -> Array:
    """(T, 3) smooth noise within -1 and 1, at frequencies around `hertz`."""
    rates, phases = rng.uniform(0.5, 1.5, (4, 1, 3)) * hertz, rng.uniform(0, 1, (4, 1, 3))
    return np.sin(2 * np.pi * (rates * time[:, None] + phases)).mean(0)
