"""Pose errors of one frame."""

from __future__ import annotations

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.joints import JOINT_NAMES

_HIPS = [JOINT_NAMES.index("left_hip"), JOINT_NAMES.index("right_hip")]


def root(joints: Array) -> Array:
    """(3,) the midpoint of the hips of SMPL's joints (24, 3)."""
    return joints[_HIPS].mean(axis=0)


def pose_errors(predicted: Array, true: Array, rows: list[int]) -> Array:
    """Mean distance over the `rows` of joints (24, 3): as given, root-aligned, and Procrustes-aligned."""
    offsets = predicted[rows] - true[rows]
    aligned = offsets - (root(predicted) - root(true))
    fitted = procrustes(predicted[rows], true[rows]) - true[rows]
    return np.linalg.norm([offsets, aligned, fitted], axis=-1).mean(axis=-1)


def procrustes(points: Array, target: Array) -> Array:
    """`points` (J, 3) scaled, turned and moved onto `target`, never mirrored (Umeyama, TPAMI 1991)."""
    centred, centre = points - points.mean(axis=0), target.mean(axis=0)
    left, singular, right = np.linalg.svd(centred.T @ (target - centre))
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    spread = np.square(centred).sum()
    scale = singular @ signs / spread if spread else 0
    return scale * centred @ (left * signs) @ right + centre
