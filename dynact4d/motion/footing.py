"""Puts a body on the floor: nothing sinks into it, and what rests on it stays in place."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.motion.clip import (
    ANKLES,
    BALLS,
    ELBOWS,
    HANDS,
    HEAD,
    HIPS,
    KNEES,
    LONGEST_FLIGHT,
    SHOULDERS,
    SIDES,
    WRISTS,
    Clip,
)
from dynact4d.motion.clearance import trunk_slices
from dynact4d.motion.rotations import Z, about, from_rotvec, in_space, length, on_floor, swing, turn, unit
from dynact4d.motion.signals import cover, ramp, smooth, valleys
from dynact4d.motion.skeleton import STRAIGHTEST, Skeleton, overreach, reach

_WRIST_RADIUS = 0.045
_RADII = {0.06: KNEES, 0.05: ELBOWS, 0.07: SHOULDERS}
_HEAD_CENTRE, _HEAD_RADIUS = np.array([0.0, -0.01, 0.06]), 0.13  # with room for hair
_FURTHEST_HELD = 0.12  # metres, and
_MOST_TURN_HELD = 0.45  # radians, that a foot is held away from where the clip has it, before it gives way


def ground(clip: Clip, steered: Array, skeleton: Skeleton) -> tuple[Array, Array]:
    """Rotations (T, 24, 3, 3) and the path (T, 3) on the floor. `steered` (T,) is the heading added to the clip."""
    rotations, path = clip.rotations.copy(), clip.path.copy()
    footed = clip.planted[:, :2].max(axis=1)
    rotations[:, ANKLES] = _settle_feet(rotations[:, ANKLES], clip.planted, steered)
    joints = skeleton.joints(rotations, path)
    soles = _soles(skeleton, rotations[:, ANKLES], joints[:, ANKLES])
    body = _underside(skeleton, rotations, joints)
    lowest = np.min([body, *soles[..., 2].min(axis=1).T, *(joints[:, WRISTS, 2] - _WRIST_RADIUS).T], axis=0)
    level = _floor_level(lowest, clip.planted)
    joints[..., 2] -= level[:, None]

    # The sole turns about its lower end, which is the point to hold.
    heights = soles[..., 2] - level[:, None, None]
    gaps = heights.min(axis=1)
    pivots = np.exp((gaps[:, None] - heights) / 0.004) + 1e-9
    pivots /= pivots.sum(axis=1, keepdims=True)
    slips = (np.diff(on_floor(soles), axis=0, prepend=on_floor(soles[:1])) * pivots).sum(axis=1)
    drops = smooth(gaps * footed * ramp(gaps, 0.1, 0.05), 1.0)
    ankles = joints[:, ANKLES] + in_space(_hold(slips, footed, _FURTHEST_HELD), -np.minimum(drops, gaps))

    legs = length(skeleton.bones[[KNEES, ANKLES]])
    strain = overreach(ankles - joints[:, HIPS], STRAIGHTEST * legs.sum(axis=0)) * ramp(gaps, 0.08, 0.02)
    rise = -cover(np.minimum(strain.max(axis=1), 0.1), 4)
    rise += cover(np.maximum(level - body - rise, 0), 2)
    path[:, 2] += rise - level
    joints[..., 2] += rise[:, None]
    # A free leg goes along with the hips, unless that would put it under the floor.
    ankles[..., 2] += np.maximum(rise[:, None] * ramp(gaps, 0.02, 0.3), 0)
    rotations[:, HIPS], rotations[:, KNEES] = reach(
        rotations[:, HIPS][..., 0], _ease(ankles - joints[:, HIPS], legs), legs, 1
    )
    _rest_hands(skeleton, rotations, joints, clip.planted[:, 2])
    _bend_tips(skeleton, rotations, path)
    return rotations, path


def _soles(skeleton: Skeleton, feet: Array, ankles: Array) -> Array:
    """Where heels and balls (T, 2, 2, 3) meet the floor. The ball is round, and rolls as the heel rises."""
    under = (skeleton.balls - skeleton.bones[BALLS])[:, 2:] * Z
    return np.stack(
        [ankles + turn(feet, skeleton.heels), ankles + turn(feet, skeleton.bones[BALLS]) + under], axis=1
    )


def _underside(skeleton: Skeleton, rotations: Array, joints: Array) -> Array:
    """The height (T,) of the lowest part of the body other than the hands and feet."""
    centres, axes, radii = trunk_slices(skeleton, rotations, joints)
    trunk = centres[..., 2] - np.hypot(*np.moveaxis(axes[..., 2, :2] * radii, -1, 0))
    head = joints[:, HEAD, 2] + rotations[:, HEAD, 2] @ _HEAD_CENTRE - _HEAD_RADIUS
    limbs = [joints[:, pair, 2] - radius for radius, pair in _RADII.items()]
    return np.column_stack([trunk, head, *limbs]).min(axis=1)


def _floor_level(lowest: Array, planted: Array) -> Array:
    """The height (T,) of the floor: the body's lowest point while it is supported, and level across a jump."""
    supported = (planted.max(axis=(1, 2)) > 0.95) | (lowest <= valleys(lowest, LONGEST_FLIGHT))
    frames = np.arange(len(lowest))
    return smooth(np.minimum(np.interp(frames, frames[supported], lowest[supported]), lowest), 3.5)


def _settle_feet(feet: Array, planted: Array, steered: Array) -> Array:
    """Feet (T, 2, 3, 3) that lie flat where they nearly do, and that neither creep round nor turn with the path."""
    footed = planted[:, :2].max(axis=1)
    tilts = swing(feet[..., 2], Z)
    feet = from_rotvec(tilts * (footed * ramp(length(tilts), 0.35, 0.08))[..., None]) @ feet
    across = on_floor(feet[..., 0])
    spins = np.angle(across * np.concatenate([across[:1], across[:-1]]).conj())
    steering = np.diff(steered, prepend=steered[0])[:, None]
    flat = planted[:, :2].min(axis=1) * ramp(length(tilts), 0.4, 0.2)
    return about(2, _hold(flat * spins + (1 - flat) * steering, footed, _MOST_TURN_HELD)) @ feet


def _hold(slips: Array, planted: Array, limit: float) -> Array:
    """Offsets (T, 2) that undo each frame's real or complex `slips` while planted, and fade out once lifted."""
    offsets = np.zeros_like(slips)
    for side in range(2):
        offset, series = 0.0, []
        for slip, firm in zip(slips[:, side].tolist(), planted[:, side].tolist(), strict=True):
            offset -= firm * slip
            offset *= 1 - 0.14 * (1 - firm) ** 2 - min(0.5, 0.15 * max(0.0, abs(offset) / limit - 1))
            series.append(offset)
        offsets[:, side] = series
    return offsets


def _ease(spans: Array, lengths: Array) -> Array:
    """Spans (T, 2, 3) that come up to the limb's full length gradually, where they pass `STRAIGHTEST`."""
    full = lengths.sum(axis=0)
    share = length(spans) / full
    slack = 0.5 * (1 - STRAIGHTEST)
    eased = np.where(share > STRAIGHTEST, STRAIGHTEST + slack * np.tanh((share - STRAIGHTEST) / slack), share)
    return unit(spans) * (eased * full)[..., None]


def _rest_hands(skeleton: Skeleton, rotations: Array, joints: Array, planted: Array) -> None:
    """Bend the arms, in place, so that planted hands stay put and no wrist goes under the floor."""
    wrists = joints[:, WRISTS]
    gaps = wrists[..., 2] - _WRIST_RADIUS
    involved = cover(ramp(gaps, 0.3, 0.15), 3)
    if not involved.any():
        return
    slips = np.diff(on_floor(wrists), axis=0, prepend=on_floor(wrists[:1]))
    moved = in_space(_hold(slips, planted, _FURTHEST_HELD), -np.minimum(gaps * planted, gaps))
    arms = length(skeleton.bones[[ELBOWS, WRISTS]])
    spans = wrists + moved * involved[..., None] - joints[:, SHOULDERS]
    spans += (_ease(spans, arms) - spans) * involved[..., None]
    rotations[:, SHOULDERS], rotations[:, ELBOWS] = reach(rotations[:, SHOULDERS][..., 0], spans, arms, -1)


def _bend_tips(skeleton: Skeleton, rotations: Array, path: Array) -> None:
    """Turn toes and hands, in place, just enough to keep their tips out of the floor."""
    joints = skeleton.joints(rotations, path)
    rotations[:, BALLS] = rotations[:, ANKLES]
    toes = turn(rotations[:, BALLS], skeleton.toes * [1, 1, 0])
    room = joints[:, BALLS, 2] - skeleton.rig.joints[BALLS, 2]
    rotations[:, BALLS] = _raise(toes, room, rotations[:, BALLS][..., 2]) @ rotations[:, BALLS]
    fingers = turn(rotations[:, WRISTS], 2.1 * skeleton.bones[HANDS])
    backs = rotations[:, WRISTS][..., 0] * SIDES[:, None]
    rotations[:, WRISTS] = _raise(fingers, joints[:, WRISTS, 2] - _WRIST_RADIUS, backs) @ rotations[:, WRISTS]
    rotations[:, HANDS] = rotations[:, WRISTS]


def _raise(tips: Array, room: Array, backs: Array) -> Array:
    """Turns that leave `tips` (T, 2, 3) at most `room` (T, 2) below their joints, bending towards `backs`."""
    directions = unit(tips)
    least = np.clip(-room / length(tips), -1, 0)
    heading = np.exp(1j * np.angle(on_floor(directions + 0.4 * backs * directions[..., 2:] ** 2)))
    allowed = in_space(heading * np.sqrt(1 - least**2), least)
    return from_rotvec(smooth(swing(directions, allowed) * (directions[..., 2] < least)[..., None], 1.0))
