"""Cutting whatever hangs from the shoulders: a bodice with openings, then sleeves and a collar."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import ConvexHull

from dynact4d.actors.body import Body
from dynact4d.actors.wardrobe.bottoms import SNUG
from dynact4d.actors.wardrobe.design import Top
from dynact4d.actors.wardrobe.figure import (
    ARMS,
    COMPASS,
    SIDES,
    Figure,
    Limb,
    Skin,
    measure,
    normalised,
    radii,
)
from dynact4d.actors.wardrobe.sheet import Sheet, arc_lengths
from dynact4d.actors.wardrobe.tubes import (
    QUARTERS,
    ROW,
    attach,
    hanging_tube,
    limb_tube,
    soften,
    trunk_axis,
    trunk_outlines,
    trunk_tube,
)
from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp

_SLEEVE_LIFT = 0.045  # metres that a sleeve rides up when the arm is lowered from its rest pose
_HANG = 0.25  # how far a hanging arm leans out, as a slope
SKIRTED = 1.15
"""The level from which a top's lower part swings as a skirt does."""
_COLLARS = {
    "band": (0.03, 0, 0),
    "shirt": (0.026, 0.045, 0),
    "lapel": (0.014, 0.035, 0),
    "hood": (0.035, 0.07, 0.17),
}
"""Metres: how high a collar stands, how far it then falls, and how much further it falls down the back."""


class Openings(NamedTuple):
    """Where a top is open. Each method is a field that is positive in its opening.

    Attributes:
        press: Metres below the armpit to which a hanging arm presses on the ribs. Armholes pass below it.
    """

    design: Top
    figure: Figure
    neck: Array
    neck_radius: float
    press: float

    @classmethod
    def of(cls, design: Top, figure: Figure) -> "Openings":
        skin = figure.body.vertices[figure.body.weights[:, 12] > 0.5]
        centre = np.array([0, (skin[:, 1].min() + skin[:, 1].max()) / 2, figure.joint("neck")[2]])
        return cls(design, figure, centre, float(np.abs(skin[:, 0]).max()), _press(figure.body))

    def neckline(self, points: Array) -> Array:
        x, y, z = (points - self.neck).T
        style, waist = self.design.neckline, self.neck[2] - self.figure.height(0)
        width = self.neck_radius + {"crew": 0.01, "scoop": 0.024, "v": 0.02}[style]
        inside, above = width - np.hypot(x, y * width / (width + 0.004)), 2 * (z + 0.025 - 0.45 * y)
        around = _both(inside, above)
        if style == "crew":
            return around
        if style == "scoop":
            front = width * (1 - np.hypot(x / width, np.minimum(z + 0.02, 0) / (0.23 * waist)))
        else:
            depth = waist * (0.72 if self.design.collar == "lapel" else 0.42)
            front = width * np.minimum(1.12 * (1 + z / depth), 1) - np.abs(x)
        return np.maximum(around, np.minimum(front, -y))

    def front(self, points: Array) -> Array:
        """The neckline together with the opening down the front."""
        x, y, z = (points - trunk_axis(self.figure, np.zeros(1))).T
        below = self.figure.height(0.35 if self.design.length < SKIRTED else 1.0) - z
        if self.design.open == "no":
            return self.neckline(points)
        if self.design.open == "front":
            half = 0.04 + 0.05 * np.maximum(below, 0)
        else:
            half = np.minimum(0.5 * below, 0.025 + 0.06 * below)
        return np.maximum(self.neckline(points), np.minimum(half - np.abs(x), -y))

    def armholes(self, points: Array) -> Array:
        shoulder, armpit = self.figure.joint("left_shoulder"), self.figure.armpit
        bare = self.design.sleeve == 0
        inset = max(min(shoulder[0], armpit[0]) - (0.022 if bare else 0.004), self.neck_radius + 0.07)
        bottom = armpit[2] - max(self.press, 0.03 if bare else 0.03 + 0.6 * self.design.ease)
        outside = np.abs(points[:, 0]) - inset + 0.08 * np.maximum(shoulder[2] - points[:, 2], 0)
        above = points[:, 2] - bottom - np.minimum((points[:, 1] - armpit[1]) ** 2 / 0.14, 0.07)
        return _both(outside, above)


def _press(body: Body) -> float:
    figure = measure(body)
    shoulder, elbow = figure.joint("left_shoulder"), figure.joint("left_elbow")
    axis, arm = normalised(elbow - shoulder), figure.on(Limb.LEFT_ARM) - shoulder
    girdle = arm[np.abs(arm @ axis - 0.45 * np.linalg.norm(elbow - shoulder)) < ROW]
    radius = np.linalg.norm(np.cross(girdle, axis), axis=1).mean()
    depths = np.linspace(0.02, 0.1, 9)
    ribs = trunk_outlines(figure, figure.armpit[2] - depths)[:, 0]
    inner_arm = shoulder[0] + _HANG * (shoulder[2] - figure.armpit[2] + depths) - radius
    return float(depths[inner_arm < ribs].max(initial=0))


def _both(first: Array, second: Array) -> Array:
    """Where two fields are positive, with the corner between them rounded."""
    return (first + second - np.hypot(first - second, 0.012)) / 2


def cut_top(design: Top, figure: Figure, spacing: float) -> Sheet:
    sheet, skin, openings = Sheet(spacing), Skin(figure), Openings.of(design, figure)
    _loft_bodice(sheet, design, figure, openings)
    sheet.cut(openings.front)
    sheet.cut(openings.armholes)
    seams = _add_sleeves(sheet, design, figure) if design.sleeve else np.zeros(0, int)
    sheet.ease_over(skin, SNUG, seams)
    sheet.merge_short_edges()
    if design.collar != "none":
        _add_collar(sheet, design, openings, skin)
    return sheet


def _loft_bodice(sheet: Sheet, design: Top, figure: Figure, openings: Openings) -> None:
    chest, waist, hem = figure.armpit[2] - 0.05, figure.height(0), figure.height(design.length)
    heights = np.linspace(chest, waist, round((chest - waist) / ROW))
    close = trunk_outlines(figure, heights) + design.ease
    if "belt" in design.details:
        close -= (design.ease - SNUG) * ramp(heights, waist + 0.08, waist + 0.02)[:, None]
    fitted = np.maximum(design.fitted, ("belt" in design.details) * ramp(heights, chest, waist + 0.03))
    reach = soften(close + (1 - fitted[:, None]) * (np.maximum.accumulate(close) - close), 2)
    ribs = trunk_tube(figure, heights, radii(reach))
    yoke = _yoke(design, figure, openings, ribs[0])
    arcs = sheet.loft(np.vstack([yoke, ribs]), QUARTERS, Limb.TRUNK, 0)

    ease = max(0.7 * design.ease, SNUG + 0.002)
    tube = hanging_tube(figure, waist, reach[-1], waist - hem, design.flare, ease)
    if design.cuffs and design.length < SKIRTED:
        levels = tube[:, :, 2].mean(axis=1)
        snug = trunk_tube(figure, levels, radii(trunk_outlines(figure, levels) + SNUG + 0.003))
        tube += (snug - tube) * ramp(levels, min(hem + 0.11, waist), hem + 0.04)[:, None, None]
    skirted = design.length >= SKIRTED
    sheet.loft(tube, QUARTERS, Limb.SKIRT if skirted else Limb.TRUNK, 2 if skirted else 0, arcs)


def _yoke(design: Top, figure: Figure, openings: Openings, chest: Array) -> Array:
    """(n, COLUMNS, 3): a dome over the shoulders' convex hull, from the neck to just above `chest`."""
    centre = trunk_axis(figure, chest[:1, 2])[0]
    points = figure.on(Limb.TRUNK, *ARMS)
    x, y, z = (points - openings.neck).T
    width = max(figure.joint("left_shoulder")[0], figure.armpit[0]) + 0.005
    keep = (points[:, 2] > centre[2] - 0.03) & (np.abs(x) < width)
    keep &= (z < -0.03) | (
        (np.hypot(x, y) > openings.neck_radius + 0.012) & (z < 0.025 + 0.55 * np.minimum(y, 0))
    )
    planes = ConvexHull(points[keep] - centre).equations
    rise = np.radians(np.linspace(80, 3, 36))[:, None, None]
    rays = np.concatenate([np.cos(rise) * COMPASS, np.tile(np.sin(rise), (1, len(COMPASS), 1))], axis=2)
    # Cloth rests on the shoulders, so the ease is all to the sides.
    ease = SNUG + (design.ease - SNUG) * (1 - np.maximum(planes[:, 2], 0)) ** 1.5
    distance = 1 / (rays @ (planes[:, :3] / (ease - planes[:, 3])[:, None]).T).max(axis=2)
    distance = gaussian_filter(distance, 0.8, mode=("nearest", "wrap"))
    step = np.linalg.norm(chest - centre, axis=1) - distance[-1]
    distance += step * ramp(rise[:, 0], np.radians(22), 0)
    return centre + distance[..., None] * rays


def _add_sleeves(sheet: Sheet, design: Top, figure: Figure) -> Array:
    """Returns the vertices of the armholes."""
    seams = []
    for (side, sign), limb in zip(SIDES, ARMS, strict=True):
        joints = np.array([figure.joint(f"{side}_{name}") for name in ("shoulder", "elbow", "wrist")])
        loop = sheet.loop(joints[0] + [0.02 * sign, 0, 0])
        loop = np.roll(loop, -sheet.vertices[loop, 2].argmax())
        lowest = sheet.vertices[loop, 2].argmin()
        armpit = ((sheet.vertices[loop] - joints[0]) @ normalised(joints[1] - joints[0])).max()
        span = armpit, max(design.sleeve * (arc_lengths(joints)[-1] + _SLEEVE_LIFT), armpit + 0.045)
        eases = 0.004 + 0.7 * design.ease, design.sleeve_ease
        arm = figure.on(limb)
        arm = arm[(arm - joints[2]) @ (joints[2] - joints[1]) < 0]
        tube, centres = limb_tube(arm, joints, span, eases, design.cuffs and design.sleeve > 0.6)
        arcs = [loop[: lowest + 1], np.append(loop[lowest:], loop[0])]
        attach(sheet, arcs, tube, centres, limb, sheet.new_panels())
        seams.append(loop)
    return np.concatenate(seams)


def _add_collar(sheet: Sheet, design: Top, openings: Openings, skin: Skin) -> None:
    """Rows that rise from the neckline, turn over, and lie on the shoulders."""
    stand, fall, tail = _COLLARS[design.collar]
    loop = sheet.loop(openings.neck + np.array([0, 0.07, 0.02]))
    offset = sheet.vertices[loop] - openings.neck
    away = offset[:, 2] < -0.085
    if fall:  # a collar that turns over parts at the throat
        away[np.argmin(np.abs(offset[:, 0]) + (offset[:, 1] > 0))] = True
    gaps = np.flatnonzero(away)
    row = np.concatenate([loop[gaps[-1] + 1 :], loop[: gaps[0]]]) if len(gaps) else loop
    points = sheet.vertices[row]
    outward = normalised((points - openings.neck) * [1, 1, 0])
    collar = np.full(len(row), Limb.COLLAR)

    points = points + stand * normalised([0, 0, 1] - 0.15 * outward)
    height, normals = skin.clearance(points, collar)
    rows = [points + np.maximum(SNUG - height, 0)[:, None] * normals]
    back = np.maximum(outward[:, 1], 0) ** 1.5
    count = max(round((fall + 0.6 * tail) / sheet.spacing), 2) if fall else 0
    for step in range(1, count + 1):
        heading = outward * [0.45 if tail else 1, 1, 1] - [0, 0, 0.6]
        if step > 1:
            heading -= normals * (heading * normals).sum(axis=1, keepdims=True)
        points = rows[-1] + ((fall + tail * back) / count)[:, None] * normalised(heading)
        lift = 0.008 + 0.35 * design.ease + 0.25 * tail * back * np.sin(np.pi * step / (count + 0.3))
        for _ in range(2):
            height, normals = skin.clearance(points, collar)
            points = points + np.maximum(lift + SNUG - height, -0.01 * (step > 1))[:, None] * normals
            points[1:-1] += 0.15 * np.diff(points, 2, axis=0)
        rows.append(points)
    panel, closed = sheet.new_panels(), not away.any()
    for points in rows:
        lower = sheet.add(points, Limb.COLLAR)
        sheet.stitch(np.append(row, row[:closed]), np.append(lower, lower[:closed]), panel)
        row = lower
