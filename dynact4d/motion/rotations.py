"""Rotations as (..., 3, 3) matrices and vectors as (..., 3), with any leading shape. Angles are radians."""

import numpy as np
from scipy.spatial.transform import Rotation

from dynact4d.base.arrays import Array

X, Y, Z = np.eye(3)


def dot(a: Array, b: Array) -> Array:
    """Dot products (...)."""
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Array) -> Array:
    """Euclidean lengths (...)."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """Directions. A zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]


def turn(rotations: Array, vectors: Array) -> Array:
    """Rotated vectors."""
    return np.einsum("...ij,...j->...i", rotations, vectors)


def inverse(rotations: Array) -> Array:
    """Inverse rotations, as a view."""
    return np.swapaxes(rotations, -1, -2)


def about(axis: int, angles: Array | float) -> Array:
    """Rotations about the X (0), Y (1) or Z (2) axis."""
    cos, sin = np.cos(angles), np.sin(angles)
    i, j = (axis + 1) % 3, (axis + 2) % 3
    rotations = np.zeros((*np.shape(angles), 3, 3))
    rotations[..., axis, axis] = 1
    rotations[..., i, i] = rotations[..., j, j] = cos
    rotations[..., i, j], rotations[..., j, i] = -sin, sin
    return rotations


def from_euler(axes: str, angles: Array) -> Array:
    """The product, left to right, of turns by `angles` (..., n) about the n `axes`, such as "zxy"."""
    rotations = np.broadcast_to(np.eye(3), (*angles.shape[:-1], 3, 3))
    for index, axis in enumerate(axes):
        rotations = rotations @ about("xyz".index(axis), angles[..., index])
    return rotations


def from_rotvec(rotvecs: Array) -> Array:
    """Rotations from axes scaled by their angles."""
    return Rotation.from_rotvec(rotvecs.reshape(-1, 3)).as_matrix().reshape(*rotvecs.shape, 3)


def to_rotvec(rotations: Array) -> Array:
    """Axes scaled by their angles, of at most half a turn."""
    flat = Rotation.from_matrix(np.array(rotations).reshape(-1, 3, 3), assume_valid=True)
    return flat.as_rotvec().reshape(rotations.shape[:-1])


def frame(up: Array, left: Array) -> Array:
    """The rotation that takes Z exactly to the direction `up`, and X as near as it can to `left`."""
    z = unit(up)
    y = unit(np.cross(z, left))
    return np.stack(np.broadcast_arrays(np.cross(y, z), y, z), axis=-1)


def tidy(matrices: Array) -> Array:
    """Rotations from matrices that have been scaled, filtered or interpolated."""
    return frame(matrices[..., 2], matrices[..., 0])


def swing(start: Array, end: Array) -> Array:
    """Rotation vectors of the shortest turns from the directions `start` to the directions `end`."""
    axis = np.cross(start, end)
    return unit(axis) * np.arctan2(length(axis), dot(start, end))[..., None]


def blend(start: Array, end: Array, share: Array | float) -> Array:
    """Rotations a `share` (...) of the way from `start` to `end`."""
    return start @ from_rotvec(to_rotvec(inverse(start) @ end) * np.asarray(share)[..., None])


def on_floor(points: Array) -> Array:
    """Horizontal positions (...) as complex numbers x + iy, which turn about Z by multiplication."""
    return points[..., 0] + 1j * points[..., 1]


def in_space(floor: Array | complex, height: Array | float = 0.0) -> Array:
    """Points from complex horizontal positions and heights."""
    return np.stack(np.broadcast_arrays(floor.real, floor.imag, height), axis=-1)
