"""SAM 3D Body's saved output as a teacher of joints, mask and focal length."""

from pathlib import Path

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.camera import Camera
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.submission.bodies import read_sam3d
from dynact4d.submission.prediction import Prediction
from dynact4d.submission.saved import Saved
from hflow.data import boxes

MASK_SIDE = 256
VERTEX_GAP = 0.035  # metres; the widest hole between a body mesh's vertices that is closed

# Keypoints of the mhr70 layout, left then right.
_EARS, _KNUCKLES, _HEELS = [3, 4], [53, 32], [17, 20]
_BIG_TOES, _SMALL_TOES = [15, 18], [16, 19]
_UP_THE_SPINE = {"pelvis": 0.14, "spine1": 0.33, "spine2": 0.55, "spine3": 0.65}  # from mid-hip to the neck


def fill_smpl_joints(shared: Array, keypoints: Array) -> Array:
    """All 24 joints. Those that `shared` (24, 3) lacks are placed by proportion among `keypoints` (70, 3)."""
    joints = dict(zip(JOINT_NAMES, shared, strict=True))
    hips, neck = (joints["left_hip"] + joints["right_hip"]) / 2, joints["neck"]
    joints |= {name: hips + share * (neck - hips) for name, share in _UP_THE_SPINE.items()}
    joints["head"] = 0.3 * neck + 0.7 * keypoints[_EARS].mean(0)
    for index, side in enumerate(("left", "right")):
        toes = (keypoints[_BIG_TOES[index]] + keypoints[_SMALL_TOES[index]]) / 2
        joints[f"{side}_collar"] = 0.4 * joints[f"{side}_shoulder"] + 0.3 * (neck + joints["spine3"])
        joints[f"{side}_hand"] = keypoints[_KNUCKLES[index]]
        joints[f"{side}_foot"] = 0.8 * toes + 0.2 * keypoints[_HEELS[index]]
    return np.stack([joints[name] for name in JOINT_NAMES])


def _silhouette(vertices: Array, camera: Camera) -> tuple[Array, Array]:
    """A mask and its box, from a mesh's vertices (V, 3) alone: its faces are not saved."""
    seen = camera.project(vertices)
    box = boxes.square(np.concatenate([seen.min(0), seen.max(0)]), 1.2)
    cells_per_pixel = MASK_SIDE / boxes.sides(box)[0]
    columns, rows = ((seen - box[:2]) * cells_per_pixel).astype(int).clip(0, MASK_SIDE - 1).T
    mask = np.zeros((MASK_SIDE, MASK_SIDE), np.uint8)
    mask[rows, columns] = 1
    reach = min(int(VERTEX_GAP / 2 * camera.K[0, 0] / vertices[:, 2].mean() * cells_per_pixel) + 1, 16)
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((2 * reach + 1,) * 2, np.uint8)), box


def sam3d_lesson(path: Path, size: tuple[int, int]) -> Prediction:
    """One frame's `.npz`. The mask is the file's own if it has one, or else the unclothed mesh's outline."""
    fit, saved = read_sam3d(path, size), Saved(path)
    if fit is None or fit.joints is None or not (fit.vertices[:, 2] > 0).all():
        return Prediction(missed=True)
    keypoints = saved.array("pred_keypoints_3d", (70, 3)) + saved.array("pred_cam_t", (3,))
    mask, box = _silhouette(fit.vertices, Camera(fit.intrinsics, np.eye(4), *size))
    if "mask" in saved:
        whole = saved.array("mask", size[::-1], (*size[::-1], 1)).reshape(size[::-1]) > 0
        cells = boxes.cell_positions(box := boxes.square(box, 1.3), MASK_SIDE, MASK_SIDE)
        mask = boxes.look_up(whole.view(np.uint8), boxes.whole(*size), cells, outside=0, blend=False)
    return Prediction(
        joints=fill_smpl_joints(fit.joints, keypoints), mask=mask, box=box, intrinsics=fit.intrinsics
    )
