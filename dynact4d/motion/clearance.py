"""Fits a performer's arms to another body: shoulders that rise with them, wrists that can be, and no overlap."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.motion.clip import (
    CHEST,
    COLLARS,
    ELBOWS,
    HANDS,
    PELVIS,
    SHOULDERS,
    SIDES,
    SPINE1,
    SPINE2,
    WRISTS,
)
from dynact4d.motion.rotations import (
    Z,
    about,
    dot,
    from_rotvec,
    inverse,
    length,
    swing,
    to_rotvec,
    turn,
    unit,
)
from dynact4d.motion.signals import cover, ramp, smooth
from dynact4d.motion.skeleton import Skeleton

_SPINE = np.array([PELVIS, SPINE1, SPINE2, CHEST])
_SLEEVE = 0.045  # metres from an arm's bone to the trunk's skin, with room for cloth
_PASSES = 2


def trunk_slices(skeleton: Skeleton, rotations: Array, joints: Array) -> tuple[Array, Array, Array]:
    """The trunk as N ellipses: centres (T, N, 3), axes (T, N, 3, 3) and radii (N, 2) along the first two."""
    rest = skeleton.rig.joints
    heights, widths, fronts, backs = skeleton.trunk.T
    carriers = _SPINE[np.maximum(np.searchsorted(rest[_SPINE, 2], heights) - 1, 0)]
    centres = np.column_stack([np.zeros_like(heights), (fronts + backs) / 2, heights])
    axes = rotations[:, carriers]
    radii = np.column_stack([widths, (backs - fronts) / 2])
    return joints[:, carriers] + turn(axes, centres - rest[carriers]), axes, radii


def fit_arms(rotations: Array, path: Array, skeleton: Skeleton) -> None:
    """Adjust the collars, arms and hands of `rotations` (T, 24, 3, 3) in place."""
    _shrug(rotations)
    _limit_wrists(rotations)
    for _ in range(_PASSES):
        turns = from_rotvec(_way_out(skeleton, rotations, skeleton.joints(rotations, path)))
        for pair in (SHOULDERS, ELBOWS, WRISTS, HANDS):
            rotations[:, pair] = turns @ rotations[:, pair]


def _shrug(rotations: Array) -> None:
    """Raise each collar as far as its arm's height calls for. Many captures leave the collars still."""
    back = inverse(rotations[:, [CHEST]])
    arms = np.arccos(np.clip((back @ rotations[:, SHOULDERS])[..., 2, 2], -1, 1))
    local = back @ rotations[:, COLLARS]
    raised = np.arcsin(np.clip(local[..., 2, 0] * SIDES, -1, 1))
    needed = 0.55 * ramp(arms, 0.7, 3.3) - 0.08
    lift = np.logaddexp(0, (needed - raised) / 0.04) * 0.04
    rotations[:, COLLARS] = rotations[:, [CHEST]] @ about(1, -SIDES * lift) @ local


def _limit_wrists(rotations: Array) -> None:
    """Keep each hand's bend and twist on its forearm within what a wrist allows."""
    local = inverse(rotations[:, ELBOWS]) @ rotations[:, WRISTS]
    bends = swing(Z, local[..., 2])
    twists = to_rotvec(from_rotvec(-bends) @ local)[..., 2]
    # Both fall back to zero at half a turn, where their direction flips, so the result never jumps.
    bends = unit(bends) * _fold(length(bends), 1.1)[..., None]
    local = from_rotvec(smooth(bends, 1.0)) @ about(2, smooth(_fold(twists, 1.7), 1.0))
    rotations[:, WRISTS] = rotations[:, HANDS] = rotations[:, ELBOWS] @ local


def _fold(angles: Array, limit: float) -> Array:
    return np.sign(angles) * np.interp(np.abs(angles), [0, limit, 2.2, np.pi], [0, limit, limit, 0])


def _way_out(skeleton: Skeleton, rotations: Array, joints: Array) -> Array:
    """Turns about each shoulder, as rotation vectors (T, 2, 3), that take the arm out of the trunk."""
    shoulders, elbows, wrists, hands = (joints[:, pair] for pair in (SHOULDERS, ELBOWS, WRISTS, HANDS))
    probes = np.stack([0.8 * elbows + 0.2 * shoulders, elbows, (elbows + wrists) / 2, wrists, hands], axis=2)
    centres, axes, radii = trunk_slices(skeleton, rotations, joints)
    spacing = np.ptp(skeleton.trunk[:, 0]) / (len(radii) - 1)
    pushes, weights = np.zeros_like(probes), np.zeros(probes.shape[:-1])
    for index, radius in enumerate(radii + _SLEEVE):
        local = (probes - centres[:, index, None, None]) @ axes[:, index, None]
        scaled = local[..., :2] / radius
        inside = np.maximum(1 / np.maximum(length(scaled), 0.3) - 1, 0)
        near = np.maximum(1 - np.abs(local[..., 2]) / (1.5 * spacing), 0)
        pushes += (local[..., :2] * (inside * near)[..., None]) @ inverse(axes[:, index, None, :, :2])
        weights += near
    pushes /= np.maximum(weights, 1)[..., None]
    levers = probes - shoulders[:, :, None]
    turns = np.cross(levers, pushes) / np.maximum(dot(levers, levers), 0.04)[..., None]
    # The probe that needs the most decides how far, and all of them together which way.
    needs = length(turns)
    way = smooth((turns * needs[..., None]).sum(axis=2), 5)
    return smooth(unit(way) * np.minimum(cover(needs.max(axis=2), 2.5), 0.4)[..., None], 2.5)
