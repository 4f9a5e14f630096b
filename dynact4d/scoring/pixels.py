"""Flow errors of one frame, summed for every combination of the labels that scores are broken down by."""

from __future__ import annotations

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.geometry.mesh import COVERINGS, PARTS
from dynact4d.geometry.raster import Hits
from dynact4d.scoring.sums import FlowSums, StillSums

STRICT_M, RELAX_M = 0.05, 0.1
MOVING_M = 0.001
RELATIVE = 0.25
SPEEDS_M_PER_S = (0.25, 0.5, 1.0, 2.0)
EDGE_SHARE_OF_HEIGHT = 1 / 360

GROUPS = {
    "covering": COVERINGS,
    "part": PARTS,
    "visibility": ("about_to_be_hidden", "still_visible"),
    "region": ("edge", "interior"),
    "speed": ("0-0.25 m/s", "0.25-0.5 m/s", "0.5-1 m/s", "1-2 m/s", "2+ m/s"),
}
_SUMS = len(FlowSums._fields) + len(StillSums._fields)
with np.errstate(invalid="ignore"):
    _HALVES = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


def empty_sums() -> Array:
    """One cell for each combination of `GROUPS`. It holds `FlowSums`, then `StillSums`."""
    return np.zeros((*map(len, GROUPS.values()), _SUMS))


def as_float32(values: Array) -> Array:
    """Values of any float type as float32. A table widens float16 several times as fast as NumPy does."""
    if values.dtype == np.float16:
        return _look_up(_HALVES, values.ravel().view(np.uint16)).reshape(values.shape)
    with np.errstate(over="ignore", invalid="ignore"):
        return values.astype(np.float32, copy=False)


@kernel
def _look_up(table: Array, indices: Array) -> Array:
    found = np.empty(len(indices), table.dtype)
    for i in range(len(indices)):
        found[i] = table[indices[i]]
    return found


def interior(hits: Hits) -> Array:
    """(N,) bool: the pixels that are not near the silhouette. The image's own border is no silhouette."""
    height, width = hits.shape
    radius = max(1, round(height * EDGE_SHARE_OF_HEIGHT))
    x0, y0, x1, y1 = hits.box
    x0, y0, x1, y1 = max(x0 - 1, 0), max(y0 - 1, 0), min(x1 + 1, width), min(y1 + 1, height)
    mask = np.zeros((y1 - y0, x1 - x0), bool)
    places = (hits.rows - y0).astype(np.intp) * (x1 - x0) + (hits.columns - x0)
    mask.reshape(-1)[places] = True
    eroded = cv2.erode(mask.view(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8))
    return np.asarray(eroded.take(places)).view(bool)


@kernel(inline="always")
def _length(x: float, y: float, z: float) -> float:
    return np.sqrt(x * x + y * y + z * z)


@kernel
def add_flow(
    sums: Array,
    predicted: Array,
    true: Array,
    motion: Array | None,
    seconds: float,
    face_labels: tuple[Array, Array],
    pixel_labels: tuple[Array, Array, Array],
) -> tuple[Array, tuple[float, float, float]]:
    """Add N pixels to `sums`. Returns errors (N,), and the total error, predicted length and true length.

    Args:
        predicted, true: (N, 3) flow in metres, in one frame of reference.
        motion: (N, 3) the subject's own motion, where `true` includes the camera's.
        seconds: between the two frames.
        face_labels: (F,) each: covering and part.
        pixel_labels: (N,) each: face, still visible, and interior.
    """
    (coverings, parts), (faces, visible, inside) = face_labels, pixel_labels
    errors = np.empty(len(true), np.float32)
    total_error = total_claimed = total_length = 0.0
    for i in range(len(true)):
        px, py, pz = np.float64(predicted[i, 0]), np.float64(predicted[i, 1]), np.float64(predicted[i, 2])
        tx, ty, tz = np.float64(true[i, 0]), np.float64(true[i, 1]), np.float64(true[i, 2])
        error, length, claimed = _length(px - tx, py - ty, pz - tz), _length(tx, ty, tz), _length(px, py, pz)
        moved = length if motion is None else _length(motion[i, 0], motion[i, 1], motion[i, 2])
        speed = 0
        for limit in SPEEDS_M_PER_S:
            speed += moved >= limit * seconds
        cosine = (px * tx + py * ty + pz * tz) / (claimed * length) if claimed * length > 0 else 0.0
        moving = length >= MOVING_M
        face = np.uint32(faces[i])
        cell = sums[coverings[face], parts[face], np.uint8(visible[i]), np.uint8(inside[i]), speed]
        cell[0] += 1
        cell[1] += error
        cell[2] += length
        cell[3] += error < STRICT_M
        cell[4] += error < RELAX_M
        cell[5] += moving
        cell[6] += moving * max(1 - cosine, 0.0)
        cell[7] += moving & (error < RELATIVE * length)
        cell[8] += length < STRICT_M
        cell[9] += length < RELAX_M
        errors[i] = error
        total_error += error
        total_claimed += claimed
        total_length += length
    return errors, (total_error, total_claimed, total_length)
