"""Fits a performer's arms to another body: shoulders that rise with them, and no overlap with the body."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.motion.clip import (
    ANKLES,
    CHEST,
    COLLARS,
    ELBOWS,
    HANDS,
    HEAD,
    HIPS,
    KNEES,
    NECK,
    PELVIS,
    SHOULDERS,
    SIDES,
    SPINE1,
    SPINE2,
    WRISTS,
)
from dynact4d.motion.rotations import (
    about,
    dot,
    from_rotvec,
    inverse,
    length,
    turn,
    unit,
)
from dynact4d.motion.signals import cover, smooth
from dynact4d.motion.skeleton import Skeleton

_SPINE = np.array([PELVIS, SPINE1, SPINE2, CHEST])
_SLEEVE = 0.048  # metres from an arm's bone to the trunk's skin, with room for cloth
_PASSES = 3


def trunk_slices(skeleton: Skeleton, rotations: Array, joints: Array) -> tuple[Array, Array, Array]:
    """The trunk as N ellipses: centres (T, N, 3), axes (T, N, 3, 3) and radii (N, 2) along the first two."""
    rest = skeleton.rig.joints
    heights, widths, fronts, backs = skeleton.trunk.T
    carriers = _SPINE[np.maximum(np.searchsorted(rest[_SPINE, 2], heights) - 1, 0)]
    centres = np.column_stack([np.zeros_like(heights), (fronts + backs) / 2, heights])
    axes = rotations[:, carriers]
    radii = np.column_stack([widths, (backs - fronts) / 2])
    return joints[:, carriers] + turn(axes, centres - rest[carriers]), axes, radii


def head_centre(rotations: Array, joints: Array) -> Array:
    """The middle (T, 3) of the skull."""
    return joints[:, HEAD] + turn(rotations[:, HEAD], np.array([0.0, -0.01, 0.06]))


def clear_arms(rotations: Array, path: Array, skeleton: Skeleton) -> None:
    """Turn the arms of `rotations` (T, 24, 3, 3) out of the trunk, legs and head, in place."""
    for _ in range(_PASSES):
        turns = from_rotvec(_way_out(skeleton, rotations, skeleton.joints(rotations, path)))
        for pair in (SHOULDERS, ELBOWS, WRISTS, HANDS):
            rotations[:, pair] = turns @ rotations[:, pair]


def shrug(rotations: Array) -> None:
    """Raise each collar as far as its arm's height calls for. Many captures leave the collars still."""
    back = inverse(rotations[:, [CHEST]])
    arms = np.arccos(np.clip((back @ rotations[:, SHOULDERS])[..., 2, 2], -1, 1))
    local = back @ rotations[:, COLLARS]
    raised = np.arcsin(np.clip(local[..., 2, 0] * SIDES, -1, 1))
    needed = 0.55 * ramp(arms, 0.7, 3.3) - 0.08
    lift = np.logaddexp(0, (needed - raised) / 0.04) * 0.04
    rotations[:, COLLARS] = rotations[:, [CHEST]] @ about(1, -SIDES * lift) @ local


def _out_of_trunk(skeleton: Skeleton, rotations: Array, joints: Array, probes: Array) -> Array:
    """Moves (T, P, 3) that take points (T, P, 3) out of the trunk, level with its slices."""
    centres, axes, radii = trunk_slices(skeleton, rotations, joints)
    spacing = np.ptp(skeleton.trunk[:, 0]) / (len(radii) - 1)
    pushes, weights = np.zeros_like(probes), np.zeros(probes.shape[:-1])
    for index, radius in enumerate(radii + _SLEEVE):
        local = (probes - centres[:, index, None]) @ axes[:, index]
        scaled = np.abs(local[..., :2] / radius)
        # A trunk is squarer than an ellipse.
        depth = np.maximum(1 / np.maximum(np.cbrt(dot(scaled, scaled**2)), 0.3) - 1, 0)
        near = np.maximum(1 - np.abs(local[..., 2]) / (1.5 * spacing), 0)
        pushes += (local[..., :2] * (depth * near)[..., None]) @ inverse(axes[:, index, :, :2])
        weights += near
    return pushes / np.maximum(weights, 1)[..., None]


def _out_of_cone(probes: Array, start: Array, end: Array, radii: tuple[float, float]) -> Array:
    """Moves (T, P, 3) that take points (T, P, 3) out of a rounded cone between two points (T, 3)."""
    axis, offsets = (end - start)[:, None], probes - start[:, None]
    along = np.clip(dot(offsets, axis) / dot(axis, axis), 0, 1)
    offsets -= along[..., None] * axis
    radius = radii[0] + (radii[1] - radii[0]) * along + _SLEEVE / 2
    return unit(offsets) * np.maximum(radius - length(offsets), 0)[..., None]


def _way_out(skeleton: Skeleton, rotations: Array, joints: Array) -> Array:
    """Turns about each shoulder, as rotation vectors (T, 2, 3), that take the arm out of the body."""
    shoulders, elbows, wrists, hands = (joints[:, pair] for pair in (SHOULDERS, ELBOWS, WRISTS, HANDS))
    palms = length(skeleton.bones[HANDS])[:, None]
    curled = wrists + turn(
        rotations[:, WRISTS], palms * np.column_stack([-0.6 * SIDES, [0, 0], [-1.6, -1.6]])
    )
    along_arm = [
        0.8 * elbows + 0.2 * shoulders,
        elbows,
        (2 * elbows + wrists) / 3,
        (elbows + 2 * wrists) / 3,
        wrists,
        hands,
        curled,
    ]
    probes = np.stack(along_arm, axis=2)
    points = probes.reshape(len(probes), -1, 3)
    points = points + _out_of_trunk(skeleton, rotations, joints, points)
    girth, clear = skeleton.girth, points.copy()
    for hip, knee, ankle in zip(HIPS, KNEES, ANKLES, strict=True):
        points += _out_of_cone(points, joints[:, hip], joints[:, knee], (1.45 * girth, 0.95 * girth))
        points += _out_of_cone(points, joints[:, knee], joints[:, ankle], (0.9 * girth, 0.6 * girth))
    # An arm that meets a raised leg rides over it. Going round either side would take it through.
    points += 1.5 * length(points - clear)[..., None] * rotations[:, None, CHEST, :, 2]
    points += _out_of_cone(points, joints[:, NECK], head_centre(rotations, joints), (0.07, 0.11))
    points = points.reshape(probes.shape)
    points[:, :, 1, 2] = np.maximum(points[:, :, 1, 2], _SLEEVE)  # an elbow stays above the floor
    pushes = points - probes
    levers = probes - shoulders[:, :, None]
    turns = np.cross(levers, pushes) / np.maximum(dot(levers, levers), 0.04)[..., None]
    # The probe that needs the most decides how far, and all of them together which way.
    needs = length(turns)
    way = smooth((turns * needs[..., None]).sum(axis=2), 5)
    return smooth(unit(way) * np.minimum(cover(needs.max(axis=2), 2.5), 0.4)[..., None], 2.5)
