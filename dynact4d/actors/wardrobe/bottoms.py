"""Cutting trousers and skirts."""

import numpy as np

from dynact4d.actors.wardrobe.design import Skirt, Trousers
from dynact4d.actors.wardrobe.figure import LEGS, SIDES, Figure, Limb, Skin, radii
from dynact4d.actors.wardrobe.sheet import Sheet
from dynact4d.actors.wardrobe.tubes import (
    QUARTERS,
    ROW,
    attach,
    hanging_tube,
    limb_tube,
    soften,
    trunk_outlines,
    trunk_tube,
)
from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp

WAISTBAND = 0.035
"""Metres from top to bottom."""
SNUG = 0.005
"""The gap, in metres, between a band and what it grips."""


def cut_trousers(design: Trousers, figure: Figure, spacing: float) -> Sheet:
    """A tube around the hips that forks, along a seam under the crotch, into two legs."""
    sheet, crotch = Sheet(spacing), figure.height(1)
    top, fork = figure.height(0.14), figure.height(0.72)
    heights = np.linspace(top, fork, round((top - fork) / ROW))
    ease = SNUG + (design.ease - SNUG) * ramp(heights, top - WAISTBAND, top - 0.13)
    reach = soften(trunk_outlines(figure, heights) + ease[:, None])
    hips = trunk_tube(figure, heights, radii(reach))
    left_back, right_back, right_front, left_front = sheet.loft(hips, QUARTERS, Limb.TRUNK, 0)

    back, front = sheet.vertices[[left_back[-1], left_front[0]]]
    turn = np.linspace(0, np.pi, 64)
    curve = (back + front) / 2 + np.cos(turn)[:, None] * (back - front) / 2
    curve[:, 2] -= (fork - crotch + 0.018 + 1.2 * design.ease) * np.sin(turn) ** 0.8
    inner = sheet.add(sheet.divide(curve, multiple=2)[1:-1], Limb.TRUNK)
    rear, fore = inner[: len(inner) // 2 + 1], inner[len(inner) // 2 :]
    openings = (
        [np.r_[left_back, rear], np.r_[fore, left_front]],
        [np.r_[right_front, fore[::-1]], np.r_[rear[::-1], right_back]],
    )
    for (side, sign), limb, arcs in zip(SIDES, LEGS, openings, strict=True):
        joints = np.array([figure.joint(f"{side}_{name}") for name in ("hip", "knee", "ankle")])
        joints[0, 0] += sign * 0.015
        points = figure.on(Limb.TRUNK, limb)
        points = points[
            (sign * points[:, 0] > 0) & (points[:, 2] < top) & (points[:, 2] > figure.height(2.85))
        ]
        hem = min(figure.height(design.length), crotch - 0.05 - 1.5 * design.ease)
        span = joints[0, 2] - crotch + 0.04, joints[0, 2] - hem
        tube, centres = limb_tube(points, joints, span, (design.ease, design.hem_ease), cuff=False)
        tube[..., 0] = sign * np.maximum(sign * tube[..., 0], 0.003)
        attach(sheet, arcs, tube, centres, limb, sheet.new_panels())
    # Each leg's halves run on into the back and the front of the hips.
    sheet.panels = np.array([0, 1, 0, 1, 1, 0])[sheet.panels]
    sheet.ease_over(Skin(figure), SNUG, np.concatenate(openings[0] + openings[1]))
    sheet.merge_short_edges()
    return sheet


def cut_skirt(design: Skirt, figure: Figure, spacing: float) -> Sheet:
    """A waistband, and a cone from it for each tier. Upper tiers are shorter and stand out further."""
    sheet, top = Sheet(spacing), figure.height(0) + WAISTBAND / 2
    heights = np.linspace(top, top - WAISTBAND, 4)
    reach = trunk_outlines(figure, heights)
    band = sheet.loft(trunk_tube(figure, heights, radii(reach)), QUARTERS, Limb.TRUNK, 0)
    length = heights[-1] - figure.height(design.length)
    for tier in range(design.tiers):
        slope = np.arcsin(design.flare) - 0.17 * (design.tiers - 1 - tier)
        share = 1 - (0.13 if design.stiffened else 0.25) * tier
        flare = max(float(np.sin(slope)), 0.1)
        tube = hanging_tube(figure, heights[-1], reach[-1], share * length, flare, 0.012 + 0.015 * tier)
        if design.stiffened:
            tube[..., 2] += _ruffles(tube.shape, tier) * share * length
        sheet.loft(tube, QUARTERS, Limb.SKIRT, sheet.new_panels(), None if tier else band)
    return sheet


def _ruffles(shape: tuple[int, ...], tier: int) -> Array:
    """(rows, columns) waves that deepen towards the hem, as a share of the length."""
    turn = np.linspace(0, 2 * np.pi, shape[1], endpoint=False)
    waves = np.sin((13 + 2 * tier) * turn + 1.2 * np.sin(3 * turn + tier))
    return 0.05 * np.linspace(0, 1, shape[0])[:, None] ** 1.5 * waves
