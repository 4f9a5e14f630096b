"""A map of the head that holds for everyone, since it is drawn on the unshaped base mesh.

Head coordinates are millimetres from the point between the eyes' centres: x to the left, y back, z up.
Directions are seen from the middle of the skull: azimuth in degrees from the face, and elevation.
"""

from functools import cache

import numpy as np
from scipy.interpolate import LinearNDInterpolator

from dynact4d.actors.makehuman import BODY_VERTICES, template
from dynact4d.actors.rigging import marker
from dynact4d.base.arrays import Array
from dynact4d.geometry.mesh import vertex_normals

SKULL = np.array([0.0, 70.0, 25.0], np.float32)
# Azimuth and elevation of the hairline: forehead, temple, sideburn, over the ear, nape.
_HAIRLINE = np.array(
    [(0, 26), (30, 26), (44, 21), (54, 9), (63, -1), (70, -13), (75, -25), (82, -25), (86, -13), (93, -8),
     (105, -10), (114, -24), (126, -41), (146, -51), (180, -53)]
).T  # fmt: skip


@cache
def head_coordinates() -> Array:
    """(B, 3) float32 head coordinates of every vertex of the body."""
    vertices = template().vertices
    return (1000 * (vertices[:BODY_VERTICES] - marker(vertices, "l-eye") * [0, 1, 1])).astype(np.float32)


def bearings(points: Array) -> tuple[Array, Array]:
    """Azimuth (...) and elevation (...) of points (..., 3) in head coordinates."""
    x, y, z = np.moveaxis(points - SKULL, -1, 0)
    return np.degrees(np.arctan2(x, -y)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def direction(azimuth: Array, elevation: Array) -> Array:
    """Unit vectors (..., 3) along bearings."""
    around, up = np.broadcast_arrays(np.radians(azimuth), np.radians(elevation))
    return np.stack([np.cos(up) * np.sin(around), -np.cos(up) * np.cos(around), np.sin(up)], axis=-1)


def hairline(azimuth: Array) -> Array:
    """The elevation above which hair grows."""
    return np.interp(np.abs(azimuth), *_HAIRLINE)


def on_ear(points: Array) -> Array:
    """Which points (..., 3), in head coordinates, are on an ear or at its root."""
    return (np.abs(points[..., 0]) > 55) & (
        np.hypot((points[..., 1] - 73) / 24, (points[..., 2] + 19) / 32) < 1
    )


def scalp_points(vertices: Array, azimuth: Array, elevation: Array) -> Array:
    """Points (..., 3) where bearings (...) meet the head, less its ears, of a body's vertices (B, 3)."""
    points = head_coordinates()
    outward = direction(*bearings(points))
    facing = (vertex_normals(points, template().faces) * outward).sum(axis=1)
    on_face = (np.abs(points[:, 0]) < 52) & (points[:, 1] < 75) & (points[:, 2] < 15)
    chosen = (points[:, 2] > -125) & (facing > 0.2) & ~on_face & ~on_ear(points)

    def flatten(unit: Array) -> Array:  # stereographic, about the crown
        return unit[..., :2] / (1 + unit[..., 2:])

    return LinearNDInterpolator(flatten(outward[chosen]), vertices[chosen])(
        flatten(direction(azimuth, elevation))
    )
