"""Where a garment's bands, lapels, pockets, tie and buttons go."""

import numpy as np
from scipy.spatial import KDTree

from dynact4d.actors.wardrobe.bottoms import WAISTBAND
from dynact4d.actors.wardrobe.design import Skirt, Top, Trousers
from dynact4d.actors.wardrobe.figure import ARMS, Figure, Limb
from dynact4d.actors.wardrobe.finish import BUTTON, TRIM, Finish
from dynact4d.actors.wardrobe.sheet import Field, Sheet
from dynact4d.actors.wardrobe.tops import Openings
from dynact4d.actors.wardrobe.tubes import trunk_axis
from dynact4d.base.arrays import Array

_BINDING = 0.014
_BUTTON_RADIUS = 0.008


def decorate(finish: Finish, design: Top | Trousers | Skirt, figure: Figure) -> None:
    sheet = finish.sheet
    if isinstance(design, Top):
        _add_bands(finish, design, figure)
        _decorate_front(finish, design, figure)
    elif isinstance(design, Skirt):
        finish.inlay(TRIM, [], (sheet.limbs[sheet.faces] == Limb.TRUNK).all(axis=1))
    else:
        finish.inlay(TRIM, [sheet.vertices[:, 2] - sheet.vertices[:, 2].max() + WAISTBAND])


def _distance_to(sheet: Sheet, edges: Array) -> Array:
    """(V,) metres from each vertex to the nearest of `edges` (n, 2)."""
    if not len(edges):
        return np.ones(len(sheet.vertices))
    points = np.linspace(sheet.vertices[edges[:, 0]], sheet.vertices[edges[:, 1]], 7).reshape(-1, 3)
    return np.minimum(KDTree(points).query(sheet.vertices, distance_upper_bound=0.2)[0], 0.2)


def _add_bands(finish: Finish, design: Top, figure: Figure) -> None:
    sheet, border = finish.sheet, finish.sheet.border()
    limbs, middles = sheet.limbs[sheet.faces].max(axis=1), sheet.vertices[border].mean(axis=1)
    cloth, sleeves = ~np.isin(limbs, (*ARMS, Limb.COLLAR)), np.isin(limbs, ARMS)
    if "belt" in design.details:
        above = sheet.vertices[:, 2] - figure.height(0)
        finish.inlay(TRIM, [0.04 - above, above], cloth)
    if "tie" in design.details:
        return
    finish.inlay(TRIM, [], limbs == Limb.COLLAR)
    if design.collar == "lapel":
        rise = (sheet.vertices[:, 2] - figure.height(0.1)) / (figure.armpit[2] + 0.05 - figure.height(0.1))
        near = Openings.of(design, figure).front(middles) > -0.01
        notch = figure.armpit[2] + 0.075 - sheet.vertices[:, 2] - 0.4 * np.abs(sheet.vertices[:, 0])
        finish.inlay(
            TRIM, [0.07 * np.minimum(rise, 1) - _distance_to(sheet, border[near]), notch + 0.03], cloth
        )
    elif design.trim:
        wide = design.cuffs or design.open != "no"
        width = 0.045 if wide else _BINDING
        limb = sheet.limbs[border].max(axis=1)
        finish.inlay(TRIM, [width - _distance_to(sheet, border[np.isin(limb, ARMS)])], sleeves)
        bound = ~np.isin(limb, (*ARMS, Limb.COLLAR)) & (wide | (middles[:, 2] > figure.height(0)))
        finish.inlay(TRIM, [width - _distance_to(sheet, border[bound])], cloth)
        if design.open == "below_waist":
            x, y, _ = (sheet.vertices - trunk_axis(figure, np.zeros(1))).T
            finish.inlay(TRIM, [0.7 * width - x, 0.7 * width + x, -y], cloth)


def _polygon(corners: Array) -> list[Field]:
    """The sides of a convex polygon (n, 2) of (x, z), seen from the front."""

    def side(start: Array, end: Array) -> Field:
        normal = np.array([start[1] - end[1], end[0] - start[0]])
        normal *= np.sign((corners.mean(axis=0) - start) @ normal)
        return lambda points: (points[:, ::2] - start) @ normal

    return [side(start, end) for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True)]


def _decorate_front(finish: Finish, design: Top, figure: Figure) -> None:
    sheet, waist = finish.sheet, figure.height(0)
    front = np.isin(sheet.limbs, (Limb.TRUNK, Limb.SKIRT)) & (
        sheet.vertices[:, 1] < trunk_axis(figure, np.zeros(1))[0, 1]
    )
    where = front[sheet.faces].all(axis=1)
    midline = sheet.vertices[front & (np.abs(sheet.vertices[:, 0]) < 0.005), 2]
    top, hem = midline.max(initial=waist), figure.height(design.length)

    def patch(material: int, corners: Array | list[tuple[float, float]]) -> None:
        finish.inlay(material, _polygon(np.array(corners)), where)

    if "tie" in design.details:
        knot, tip = top - 0.028, waist - 0.02
        patch(TRIM, [(-0.02, top + 0.01), (0.02, top + 0.01), (0.009, knot), (-0.009, knot)])
        patch(TRIM, [(-0.011, knot), (0.011, knot), (0.036, tip + 0.035), (0, tip), (-0.036, tip + 0.035)])
    if "pouch" in design.details:
        low = min(hem + 0.06, waist - 0.04)
        patch(
            TRIM,
            [
                (-0.12, low),
                (0.12, low),
                (0.12, low + 0.06),
                (0.07, low + 0.15),
                (-0.07, low + 0.15),
                (-0.12, low + 0.06),
            ],
        )
    if "pockets" in design.details:
        flap = np.array([(0.085, 0), (0.165, 0), (0.165, -0.035), (0.085, -0.035)])
        for sign in (1, -1):
            patch(TRIM, flap * [sign, 1] + [0, max(figure.height(0.3), hem + 0.06)])
    if "buttons" in design.details and len(midline):
        turn = np.arange(6) * np.pi / 3
        for height in np.arange(top - 0.025, midline.min() + 0.015, -0.085):
            patch(BUTTON, _BUTTON_RADIUS * np.column_stack([np.cos(turn), np.sin(turn)]) + [0, height])
