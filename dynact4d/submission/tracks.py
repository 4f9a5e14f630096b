"""3D point tracks, such as those of frame 0's pixels, made into flow on each later frame's own pixels."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.geometry.camera import Camera, intrinsic_matrix, rigidity_fault
from dynact4d.submission.prediction import Prediction
from dynact4d.submission.saved import Saved
from dynact4d.submission.spreading import spread

_DEPTH_TOLERANCE = 1.05


def track_flow(
    saved: Saved, frames: int, size: tuple[int, int], *, needs_poses: bool
) -> Iterator[Prediction]:
    """Predictions for all frames but the last, from a clip's `.npz`.

    It holds `tracks`, (T, h, w, 3) or (T, N, 3), and optionally `visible`, `intrinsics` and the method's own
    `camera_from_world`. With no poses, the tracks are taken to be in each frame's camera.
    """
    tracks = saved.array("tracks", (frames, None, None, 3), (frames, None, 3))
    seen = saved.array("visible", tracks.shape[:-1]).reshape(frames, -1) > 0.5 if "visible" in saved else None
    poses = np.tile(np.eye(4), (frames, 1, 1))
    if needs_poses or "camera_from_world" in saved:
        poses[:, :3] = saved.array("camera_from_world", (frames, 4, 4), (frames, 3, 4))[:, :3]
        if fault := rigidity_fault(poses):
            raise InputError(f"{saved.path}: camera_from_world {fault}")
    if "intrinsics" in saved or tracks.ndim == 3:
        intrinsics = saved.intrinsics(frames)
    else:
        first = Camera(np.eye(3), poses[0], *size).to_camera(tracks[0])
        intrinsics = np.broadcast_to(_fit_intrinsics(first, size), (frames, 3, 3))
    tracks = tracks.reshape(frames, -1, 3)
    for frame in range(frames - 1):
        camera = Camera(intrinsics[frame], poses[frame], *size)
        points, later = camera.to_camera(tracks[frame]), camera.to_camera(tracks[frame + 1])
        keep = _unhidden(camera, points) if seen is None else seen[frame]
        yield spread(camera, points[keep], (later - points)[keep])


def _fit_intrinsics(points: Array, size: tuple[int, int]) -> Array:
    """The camera (3, 3) under which a point map (h, w, 3) best falls on its own cells."""
    valid = np.isfinite(points).all(axis=-1) & (points[..., 2] > 0)
    cells = np.nonzero(valid)[::-1]
    if not len(cells[0]) or min(np.ptp(cells, axis=1)) == 0:
        raise InputError("the first frame's tracks are not in front of the camera, whose z points forward")
    (fx, cx), (fy, cy) = (
        np.polyfit(
            points[valid][:, axis] / points[valid][:, 2],
            (cells[axis] + 0.5) * size[axis] / valid.shape[1 - axis],
            1,
        )
        for axis in (0, 1)
    )
    return intrinsic_matrix(fx, fy, cx, cy)


def _unhidden(camera: Camera, points: Array) -> Array:
    """(N,) whether each point is about as near as any other among the nine or so around it in the image."""
    xy = camera.project(points)
    inside = np.flatnonzero(((xy >= 0) & (xy < (camera.width, camera.height))).all(axis=1))
    keep = np.zeros(len(points), bool)
    if len(inside):
        spacing = max(np.sqrt(np.ptp(xy[inside], axis=0).prod() / len(inside)), 1)
        cells = tuple((xy[inside] // spacing).astype(int).T)
        nearest = np.full(np.max(cells, axis=1) + 1, np.inf)
        np.minimum.at(nearest, cells, points[inside, 2])
        keep[inside] = points[inside, 2] <= ndimage.minimum_filter(nearest, 3)[cells] * _DEPTH_TOLERANCE
    return keep
