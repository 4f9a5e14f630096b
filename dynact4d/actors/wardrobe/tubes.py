"""The shapes that garments are lofted on: tubes around the trunk and around a limb."""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from dynact4d.actors.wardrobe.figure import (
    ANGLES,
    COLUMNS,
    COMPASS,
    LEGS,
    Figure,
    Limb,
    normalised,
    outlines,
    radii,
)
from dynact4d.actors.wardrobe.sheet import Sheet, arc_lengths, sample_columns
from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp

QUARTERS = tuple(range(0, COLUMNS, COLUMNS // 4))
"""The columns of a tube around the trunk at the wearer's left, back, right and front."""
ROW = 0.012
"""Metres between the sections that are measured."""
_CUFF = 0.05


def trunk_axis(figure: Figure, heights: Array) -> Array:
    """(n, 3) points of the vertical line through the middle of the waist."""
    trunk = figure.on(Limb.TRUNK)
    depths = trunk[np.abs(trunk[:, 2] - figure.height(0)) < 0.02, 1]
    return np.column_stack(np.broadcast_arrays(0.0, (depths.min() + depths.max()) / 2, heights))


def trunk_outlines(figure: Figure, heights: Array) -> Array:
    """(n, COLUMNS) support functions about `trunk_axis` of the trunk and both legs, without the feet."""
    points = figure.on(Limb.TRUNK, *LEGS)
    points = points[
        (points[:, 2] > figure.height(2.8))
        & (np.abs(points[:, 2] - heights.mean()) < np.ptp(heights) / 2 + ROW)
    ]
    return outlines(points, trunk_axis(figure, heights), np.tile(np.eye(3), (len(heights), 1, 1)))


def trunk_tube(figure: Figure, heights: Array, distances: Array) -> Array:
    """(n, COLUMNS, 3) points at `distances` (n, COLUMNS) from `trunk_axis`."""
    return trunk_axis(figure, heights)[:, None] + distances[..., None] * np.pad(COMPASS, ((0, 0), (0, 1)))


def soften(rows: Array, width: float = 1.5) -> Array:
    """Smooth a table along its rows, and never make it smaller by much."""
    for _ in range(2):
        rows = np.maximum(rows, gaussian_filter1d(rows, width, axis=0, mode="nearest"))
    return gaussian_filter1d(rows, width / 2, axis=0, mode="nearest")


def hanging_tube(figure: Figure, top: float, first: Array, length: float, flare: float, ease: float) -> Array:
    """A tube that falls `length` metres from the outline `first` (COLUMNS,) at height `top`, as a skirt does.

    It widens by `flare` metres a metre, or as much as it must to pass `ease` outside the hips and legs.
    """
    along = np.linspace(0, length, max(round(length / ROW), 2))
    heights = top - along * np.sqrt(1 - flare**2)
    body = soften(np.maximum.accumulate(trunk_outlines(figure, heights) + ease))
    reach = np.maximum(body, first + flare * along[:, None])
    reach += (first - reach[0]) * ramp(along, 0.05, 0)[:, None]
    grid = trunk_tube(figure, heights, radii(reach))
    return sample_columns(grid, arc_lengths(grid), np.tile(along[:, None], COLUMNS))


def limb_tube(
    points: Array, joints: Array, span: tuple[float, float], eases: tuple[float, float], cuff: bool
) -> tuple[Array, Array]:
    """A sleeve or a trouser leg, as a grid (n, COLUMNS, 3), and its centres (n, 3).

    Args:
        points: (N, 3) the limb's surface.
        joints: (3, 3) its root, middle joint and end.
        span: Metres along the limb: where it leaves the trunk, and where the tube ends.
        eases: The gaps at those two places. Between them the tube runs straight, unless the limb is wider.
        cuff: Gather the end close to the limb.
    """
    marks = arc_lengths(joints)
    whole = np.arange(0, marks[-1] + 0.1, ROW)
    path = make_interp_spline(marks, joints, k=1)
    heading = gaussian_filter1d(path(whole, nu=1), 4, axis=0, mode="nearest")
    along = np.linspace(0, span[1], max(round(span[1] / ROW), 3))
    centres = path(along)
    up = -normalised(make_interp_spline(whole, heading, k=1)(along))
    east = normalised(np.cross([0, 1, 0], up))
    axes = np.stack([east, np.cross(up, east), up], axis=1)

    limb = outlines(points, centres, axes)
    root = min(int(np.searchsorted(along, span[0])), len(along) - 2)
    share = np.clip((along - along[root]) / (along[-1] - along[root]), 0, 1)[:, None]
    straight = (1 - share) * (limb[root] + eases[0]) + share * (limb[-1] + eases[1])
    reach = soften(np.maximum(limb + np.where(share > 0, min(eases), eases[0]), straight * (share > 0)))
    if cuff:
        reach += (limb + 0.007 - reach) * ramp(along, span[1] - 2 * _CUFF, span[1] - _CUFF)[:, None]
    return centres[:, None] + radii(reach)[..., None] * (COMPASS @ axes[:, :2]), centres


def attach(sheet: Sheet, arcs: list[Array], tube: Array, centres: Array, limb: Limb, panel: int) -> None:
    """Loft a limb's `tube` from an opening of the sheet, given as two arcs whose first starts outermost."""
    loop = np.concatenate([arc[:-1] for arc in arcs])
    edge = sheet.vertices[loop]
    halves = [arc_lengths(sheet.vertices[arc]) for arc in arcs]
    turn = np.concatenate([np.pi * (k + half[:-1] / half[-1]) for k, half in enumerate(halves)])
    angles = turn + (0 if centres[-1, 0] > 0 else np.pi)
    grid = np.array(
        [[np.interp(angles, ANGLES, axis, period=2 * np.pi) for axis in ring.T] for ring in tube]
    ).transpose(0, 2, 1)
    marks = arc_lengths(centres)
    begin = np.clip((edge - centres[0]) @ normalised(centres[2] - centres[0]), 0, marks[-1] - 0.03)
    wanted = np.linspace(begin, marks[-1], len(marks))
    grid = sample_columns(grid, np.tile(marks[:, None], len(loop)), wanted)
    fade = 1 - ramp((wanted - begin) / np.minimum(marks[-1] - begin, 0.1), 0, 1)
    grid += fade[..., None] * (edge - grid[0])
    sheet.loft(grid, (0, len(arcs[0]) - 1), limb, panel, arcs)
