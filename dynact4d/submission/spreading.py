"""From moving 3D points to dense maps: each pixel takes the nearest visible projected point."""

from __future__ import annotations

import math

import numpy as np
from scipy import ndimage

from dynact4d.base.arrays import Array
from dynact4d.geometry.camera import Camera
from dynact4d.submission.prediction import Prediction

MOST_CELLS = 512
_MARGIN = 0.2


def spread(camera: Camera, points: Array, flow: Array) -> Prediction:
    """Flow and depth maps over the points' surroundings; missed if no point is in the image.

    Args:
        points: (N, 3) visible points in the camera's frame.
        flow: (N, 3) their motion.
    """
    xy = camera.project(points)
    size = np.array([camera.width, camera.height])
    usable = np.flatnonzero(((xy >= 0) & (xy < size)).all(axis=1) & np.isfinite(flow).all(axis=1))
    if not len(usable):
        return Prediction(missed=True)
    xy = xy[usable]
    margin = _MARGIN * np.ptp(xy, axis=0).max() + 1
    low = np.floor(np.maximum(xy.min(axis=0) - margin, 0))
    extent = np.minimum(xy.max(axis=0) + margin, size) - low
    step = math.ceil(extent.max() / MOST_CELLS)
    columns, rows = np.ceil(extent / step).astype(int)

    # Where several points fall in one cell, the one nearest to the camera has it.
    cells = ((xy - low) // step).astype(int) @ (1, columns)
    by_depth = np.argsort(points[usable, 2], kind="stable")
    filled, first = np.unique(cells[by_depth], return_index=True)
    owner = np.full((rows, columns), -1)
    owner.flat[filled] = usable[by_depth[first]]
    nearest = owner[
        tuple(ndimage.distance_transform_edt(owner < 0, return_distances=False, return_indices=True))
    ]
    return Prediction(
        flow=flow.astype(np.float32).take(nearest, axis=0),
        depth=points[:, 2].astype(np.float32).take(nearest),
        box=np.array([*low, *(low + np.array([columns, rows]) * step)]),
    )


def spread_mesh(camera: Camera, vertices: Array, faces: Array, flow: Array) -> Prediction:
    """`spread` for those of a mesh's vertices (V, 3), in the camera's frame, that the mesh does not hide."""
    from dynact4d.geometry.mesh import Mesh
    from dynact4d.geometry.visibility import visible

    at_origin = Camera(camera.K, np.eye(4), camera.width, camera.height)
    used = np.flatnonzero(np.bincount(faces.ravel()))
    seen = used[visible(at_origin, vertices[used], [Mesh(vertices, faces)])]
    return spread(camera, vertices[seen], flow[seen])
