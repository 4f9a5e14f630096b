"""Pinhole cameras with OpenCV's axes: x right, y down, z forward.

Pixel (row r, column c) samples image point (c + 0.5, r + 0.5).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from dynact4d.base.arrays import Array


class Box(NamedTuple):
    """The pixels of columns x0 to x1 - 1 and rows y0 to y1 - 1."""

    x0: int
    y0: int
    x1: int
    y1: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y0, self.y1), slice(self.x0, self.x1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.y1 - self.y0, self.x1 - self.x0


@dataclass(frozen=True)
class Camera:
    """One view: intrinsics `K` (3, 3) in pixels with no skew, and a rigid `camera_from_world` (4, 4)."""

    K: Array
    camera_from_world: Array
    width: int
    height: int

    @property
    def position(self) -> Array:
        """(3,) the optical centre in the world."""
        return self.to_world(np.zeros(3))

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def to_camera(self, points: Array) -> Array:
        """World points (..., 3) in this camera's frame."""
        return _transform(self.camera_from_world, points)

    def to_world(self, points: Array) -> Array:
        """Points (..., 3) of this camera's frame in the world."""
        return _transform(np.linalg.inv(self.camera_from_world), points)

    def project(self, points: Array) -> Array:
        """Image points (..., 2) of camera-frame points (..., 3). NaN at or behind the camera."""
        depth = np.where(points[..., 2:] > 0, points[..., 2:], np.nan)
        return points[..., :2] / depth * np.diag(self.K)[:2] + self.K[:2, 2]

    def unproject(self, xy: Array, depth: Array) -> Array:
        """Camera-frame points (..., 3) at image points (..., 2) and z depths (...)."""
        z = np.asarray(depth)[..., None]
        return np.concatenate([(xy - self.K[:2, 2]) / np.diag(self.K)[:2] * z, z], axis=-1)

    def scaled(self, factor: float) -> Self:
        """The same view on a grid `factor` times as fine."""
        return self.resized(round(self.width * factor), round(self.height * factor))

    def resized(self, width: int, height: int) -> Self:
        """The same view on a grid of another size."""
        scale = np.array([[width / self.width], [height / self.height], [1]])
        return replace(self, K=self.K * scale, width=width, height=height)


@dataclass(frozen=True)
class CameraPath:
    """A camera through a take. `camera_from_world` is (T, 4, 4), or (1, 4, 4) for a fixed camera."""

    K: Array
    camera_from_world: Array
    width: int
    height: int

    @property
    def fixed(self) -> bool:
        return len(self.camera_from_world) == 1

    def at(self, frame: int) -> Camera:
        return Camera(self.K, self.camera_from_world[0 if self.fixed else frame], self.width, self.height)


def intrinsic_matrix(fx: float, fy: float, cx: float, cy: float) -> Array:
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], np.float64)


def pixel_centres(rows: Array, columns: Array) -> Array:
    """The image points (..., 2), x then y, that pixels sample."""
    return np.stack([columns, rows], axis=-1) + 0.5


def look_at(position: ArrayLike, target: ArrayLike, roll: float = 0.0) -> Array:
    """`camera_from_world` (4, 4) of a camera that faces `target`, level but for `roll` radians clockwise."""
    position = np.asarray(position, np.float64)
    forward = np.asarray(target, np.float64) - position
    forward /= np.linalg.norm(forward)
    right = np.array([forward[1], -forward[0], 0.0]) if forward[:2].any() else np.array([1.0, 0.0, 0.0])
    right /= np.linalg.norm(right)
    right = np.cos(roll) * right + np.sin(roll) * np.cross(forward, right)
    camera_from_world = np.eye(4)
    camera_from_world[:3, :3] = right, np.cross(forward, right), forward
    camera_from_world[:3, 3] = -camera_from_world[:3, :3] @ position
    return camera_from_world


def rigidity_fault(transforms: Array) -> str | None:
    """Why transforms (..., 4, 4) are not all a rotation and a translation, or None if they are."""
    if not np.isfinite(transforms).all():
        return "holds values that are not finite"
    if np.abs(transforms[..., 3, :] - (0, 0, 0, 1)).max() > 1e-6:
        return "must have 0, 0, 0, 1 as its last row (is it transposed?)"
    rotations = transforms[..., :3, :3]
    if np.abs(rotations @ rotations.swapaxes(-1, -2) - np.eye(3)).max() > 2e-3:
        return "must be a rotation and a translation, but it scales or shears"
    if (np.linalg.det(rotations) < 0).any():
        return "mirrors the world; camera axes are x right, y down, z forward"
    return None


def _transform(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]
