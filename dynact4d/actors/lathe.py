"""Surfaces made of stacked rings: the shells, tubes and balls of hair, shoes and eyes."""

import numpy as np

from dynact4d.base.arrays import Array


def _ring_faces(rings: int, around: int) -> tuple[Array, Array]:
    """Triangles (F, 3) between the rings of a (rings, around) grid of vertices, and their uv (F, 3, 2).

    Faces look outwards where rings run anticlockwise, seen from the first ring's end. u goes once around;
    v goes from 0 on the first ring to 1 on the last.
    """
    row, column = np.mgrid[: rings - 1, :around].reshape(2, -1, 1, 1)
    rows = (row + np.array([[0, 1, 1], [0, 1, 0]])).reshape(-1, 3)
    columns = (column + np.array([[0, 0, 1], [0, 1, 1]])).reshape(-1, 3)
    return rows * around + columns % around, np.stack([columns / around, rows / (rings - 1)], axis=-1)


def lathe(rings: Array) -> tuple[Array, Array, Array]:
    """Vertices, faces and uv of the surface through rings (R, N, 3). An end that is a point closes it."""
    count, around = rings.shape[:2]
    faces, uv = _ring_faces(count, around)
    index = np.arange(count * around).reshape(count, around)
    for end in (0, -1):
        if np.ptp(rings[end], axis=0).max() < 1e-7:
            index[end] = index[end, 0]
    used, index = np.unique(index.ravel(), return_inverse=True)
    faces = index[faces]
    proper = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
    return rings.reshape(-1, 3)[used], faces[proper], uv[proper]


def tube(path: Array, radii: Array) -> Array:
    """Rings (R, N, 3) with radii (R, N) about a path (R, 3) that lies in a plane of constant x."""
    tangent = np.gradient(path, axis=0)
    side = np.array([1.0, 0.0, 0.0])
    normal = np.cross(side, tangent / np.linalg.norm(tangent, axis=1, keepdims=True))
    angle = np.linspace(0, 2 * np.pi, radii.shape[1], endpoint=False)[:, None]
    return path[:, None] + radii[..., None] * (np.cos(angle) * side + np.sin(angle) * normal[:, None])


def ball(centre: Array, axis: Array, radius: float, rings: int, around: int) -> Array:
    """Rings (rings, around, 3) of a spheroid, from the pole at `centre + axis` to the opposite one."""
    polar = np.linspace(0, np.pi, rings)[:, None]
    return tube(centre + np.cos(polar) * axis, radius * np.sin(polar) * np.ones(around))
