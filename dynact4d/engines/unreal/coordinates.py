"""Between Unreal's world (centimetres, left-handed, Z up; cameras look along X) and ours.

Ours is Unreal's with Y negated, in metres, about the take's origin. Poses are x, y, z, roll, pitch and yaw,
in centimetres and degrees.
"""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from dynact4d.base.arrays import Array

METRES_PER_UNIT = 0.01
_MIRROR = np.array([1.0, -1.0, 1.0])
_OPENCV_FROM_CAMERA = np.array([[0.0, 1, 0], [0, 0, -1], [1, 0, 0]])
# Unreal's yaw turns X towards Y as the usual matrix does, but its pitch and roll turn the other way.
_YAW_PITCH_ROLL = np.array([1.0, -1.0, -1.0])


def from_unreal(points: ArrayLike) -> Array:
    """Points (..., 3), relative to the take's origin, in our world."""
    return np.asarray(points, np.float64) * _MIRROR * METRES_PER_UNIT


def to_unreal(points: Array) -> Array:
    return points * _MIRROR / METRES_PER_UNIT


def poses_to_camera_from_world(poses: ArrayLike, origin: ArrayLike) -> Array:
    """(T, 4, 4) for camera poses (T, 6) in a level where the take's origin is at `origin`."""
    poses = np.asarray(poses, np.float64)
    axes = Rotation.from_euler("ZYX", poses[:, :2:-1] * _YAW_PITCH_ROLL, degrees=True).as_matrix()
    transforms = np.tile(np.eye(4), (len(poses), 1, 1))
    transforms[:, :3, :3] = _OPENCV_FROM_CAMERA @ axes.swapaxes(1, 2) * _MIRROR
    transforms[:, :3, 3:] = -transforms[:, :3, :3] @ from_unreal(poses[:, :3] - np.asarray(origin))[..., None]
    return transforms


def camera_from_world_to_poses(transforms: Array, origin: ArrayLike) -> Array:
    """The inverse of `poses_to_camera_from_world`. Angles never jump by a turn, so they can be keyframes."""
    axes = (_OPENCV_FROM_CAMERA.T @ transforms[:, :3, :3] * _MIRROR).swapaxes(1, 2)
    with warnings.catch_warnings():  # Straight up or down, any split between yaw and roll is right.
        warnings.filterwarnings("ignore", "Gimbal lock")
        angles = Rotation.from_matrix(axes).as_euler("ZYX", degrees=True) * _YAW_PITCH_ROLL
    positions = to_unreal(np.linalg.inv(transforms)[:, :3, 3]) + np.asarray(origin)
    return np.hstack([positions, np.unwrap(angles[:, ::-1], period=360, axis=0)])
