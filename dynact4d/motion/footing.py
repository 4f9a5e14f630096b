"""Puts a body on the floor: nothing sinks into it, and what rests on it stays in place."""

from dataclasses import replace

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.motion.clearance import clear_arms, head_centre, trunk_slices
from dynact4d.motion.clip import (
    ANKLES,
    BALLS,
    ELBOWS,
    HANDS,
    HIPS,
    KNEES,
    LONGEST_FLIGHT,
    SHOULDERS,
    SIDES,
    WRISTS,
    Clip,
)
from dynact4d.motion.parting import Parting
from dynact4d.motion.rotations import (
    Z,
    about,
    dot,
    from_rotvec,
    in_space,
    length,
    on_floor,
    swing,
    turn,
    unit,
)
from dynact4d.motion.signals import cover, smooth, steps, valleys
from dynact4d.motion.skeleton import STRAIGHTEST, Skeleton, ease, overreach, reach
from dynact4d.motion.traction import grip, reach_over

_WRIST_RADIUS = 0.052
_FINGER_CURL = 0.5  # radians, of a hand at rest
_SOLE_HALF_WIDTH = 0.035
_RADII = {0.06: KNEES, 0.05: ELBOWS, 0.07: SHOULDERS}
_HEAD_RADIUS = 0.13  # with room for hair
_FURTHEST_FOLLOWED = 0.16  # metres, which with the steering keeps the pelvis within 2 m
_FURTHEST_HELD = 0.2  # metres, and
_MOST_TURN_HELD = 0.55  # radians, that a foot is held away from where the clip has it, before it gives way
_PARTINGS = 3  # times that the legs are placed again, further apart where they overlapped


def ground(clip: Clip, steered: Array, skeleton: Skeleton) -> tuple[Array, Array]:
    """Rotations (T, 24, 3, 3) and the path (T, 3) on the floor. `steered` (T,) is the heading added."""
    rotations, path = clip.rotations.copy(), clip.path.copy()
    under = ramp(np.abs(on_floor(skeleton.joints(rotations, path)[:, ANKLES] - path[:, None])), 0.35, 0.2)
    rotations[:, ANKLES] = _settle_feet(rotations[:, ANKLES], clip.planted, under, steered)
    joints = skeleton.joints(rotations, path)
    soles = _soles(skeleton, rotations[:, ANKLES], joints[:, ANKLES])
    body = _underside(skeleton, rotations, joints)
    limbs = np.minimum(soles[..., 2].min(axis=(1, 2)), joints[:, WRISTS, 2].min(axis=1) - _WRIST_RADIUS)
    level = _floor_level(np.minimum(body, limbs), clip.planted)
    path[:, 2] -= level
    levelled, footed = replace(clip, rotations=rotations, path=path), clip.planted[:, :2].max(axis=1)

    # With no hand or foot down, a trunk that is low and lowest is rolling on the floor.
    rolling = (
        ramp(body - level, 0.22, 0.12) * ramp(body - limbs, 0.1, 0) * (1 - clip.planted.max(axis=(1, 2)))
    )
    parting = Parting(np.zeros(footed.shape, complex), np.zeros(footed.shape))
    rotations, path = _place_legs(skeleton, levelled, body - level, rolling, parting)
    for _ in range(_PARTINGS):
        parting = parting.widened(skeleton, skeleton.joints(rotations, path), footed)
        rotations, path = _place_legs(skeleton, levelled, body - level, rolling, parting)
    # Twice, since the floor may push a hand back into a leg.
    for _ in range(2):
        clear_arms(rotations, path, skeleton)
        _rest_hands(skeleton, rotations, skeleton.joints(rotations, path), clip.planted[:, 2])
        _bend_tips(skeleton, rotations, path)
    return rotations, path


def _place_legs(
    skeleton: Skeleton, clip: Clip, body: Array, rolling: Array, parting: Parting
) -> tuple[Array, Array]:
    """The clip's rotations and path, with the legs bent so that planted feet stay put.

    `body` (T,) is the height of the body's underside, kept above the floor, and on it while `rolling`.
    """
    rotations, joints = clip.rotations.copy(), skeleton.joints(clip.rotations, clip.path)
    soles, planted = _soles(skeleton, rotations[:, ANKLES], joints[:, ANKLES]), clip.planted[:, :2]
    footed, gaps = planted.max(axis=1), soles[..., 2].min(axis=1)
    # The sole turns about its lower, firmer end, which is the point to hold.
    pivots = np.exp((gaps[:, None] - soles[..., 2]) / 0.01) * (planted + 0.02)
    slips = (steps(on_floor(soles)) * pivots).sum(axis=1) / pivots.sum(axis=1)
    held = _hold(slips, footed, _FURTHEST_HELD)
    held += parting.feet + _hold(steps(parting.feet), footed, _FURTHEST_HELD)
    shift = in_space(held)
    held += on_floor(grip(joints[:, ANKLES] + shift, joints[:, BALLS] + shift, clip.leeway))
    drops = np.minimum(gaps * np.minimum(1.0, 1.1 * smooth(footed * ramp(gaps, 0.09, 0.03), 1.2)), gaps)
    # The body goes some way with its feet, so that a leg is no more stretched on leaving than on landing.
    following = smooth((held * footed).sum(axis=1) / np.maximum(footed.sum(axis=1), 1), 12)
    moved = in_space(following / np.hypot(1, np.abs(following) / _FURTHEST_FOLLOWED))
    hips = joints[:, HIPS] + moved[:, None]

    legs = length(skeleton.bones[[KNEES, ANKLES]])
    # A knee may straighten only part of the way, so that it never locks where the performer's did not.
    straightest = STRAIGHTEST * legs.sum(axis=0)
    longest = np.minimum(straightest, (straightest + length(joints[:, ANKLES] - joints[:, HIPS])) / 2)
    ankles = joints[:, ANKLES] + in_space(held, -drops)
    rotations[:, ANKLES], ankles = _lift_heels(skeleton, rotations[:, ANKLES], ankles, hips, longest)
    strain = overreach(ankles - hips, longest) * ramp(gaps - drops, 0.04, 0.01) * footed
    moved[:, 2] = -cover(np.minimum(strain.max(axis=1), 0.1), 4) - smooth(rolling * np.maximum(body, 0), 3)
    moved[:, 2] += cover(np.maximum(-body - moved[:, 2], 0), 2)

    # A leg in the air goes along with the hips.
    spans = ankles - joints[:, HIPS] - moved[:, None] * ramp(gaps, 0.4, 0.08)[..., None]
    spans = ease(spans, longest, legs.sum(axis=0))
    ankles = joints[:, HIPS] + moved[:, None] + spans
    spans += grip(ankles, ankles + turn(rotations[:, ANKLES], skeleton.bones[BALLS]), clip.leeway)
    hinges = turn(from_rotvec(unit(spans) * parting.knees[..., None]), rotations[:, HIPS][..., 0])
    rotations[:, HIPS], rotations[:, KNEES] = reach_over(skeleton, hinges, spans)
    return rotations, clip.path + moved


def _soles(skeleton: Skeleton, feet: Array, ankles: Array) -> Array:
    """Where heels and balls (T, 2, 2, 3) meet the floor. The ball is round, and rolls as the heel rises."""
    under = (skeleton.balls - skeleton.bones[BALLS])[:, 2:] * Z
    edge = ankles - _SOLE_HALF_WIDTH * (np.hypot(feet[..., 2, :1], 0.1) - 0.1) * Z  # of a foot on its side
    return np.stack(
        [edge + turn(feet, skeleton.heels), edge + turn(feet, skeleton.bones[BALLS]) + under], axis=1
    )


def _underside(skeleton: Skeleton, rotations: Array, joints: Array) -> Array:
    """The height (T,) of the lowest part of the body other than the hands and feet."""
    centres, axes, radii = trunk_slices(skeleton, rotations, joints)
    trunk = centres[..., 2] - np.hypot(*np.moveaxis(axes[..., 2, :2] * radii, -1, 0))
    head = head_centre(rotations, joints)[:, 2] - _HEAD_RADIUS
    limbs = [joints[:, pair, 2] - radius for radius, pair in _RADII.items()]
    return np.column_stack([trunk, head, *limbs]).min(axis=1)


def _floor_level(lowest: Array, planted: Array) -> Array:
    """The height (T,) of the floor: the body's lowest point while supported, and level across a jump."""
    supported = (planted.max(axis=(1, 2)) > 0.95) | (lowest <= valleys(lowest, LONGEST_FLIGHT))
    frames = np.arange(len(lowest))
    return smooth(np.minimum(np.interp(frames, frames[supported], lowest[supported]), lowest), 8)


def _settle_feet(feet: Array, planted: Array, under: Array, steered: Array) -> Array:
    """Feet (T, 2, 3, 3) that lie flat where they should, and that neither creep round nor turn with the path.

    Whatever the markers say, a planted foot does not stand on its edge, and is flat if it nearly is. One that
    has long been `under` (T, 2) the hips bears weight, and so does not stand on its heel either.
    """
    footed = planted[:, :2].max(axis=1)
    tilts, axes = swing(feet[..., 2], Z), unit(feet[..., 0] * [1, 1, 0])
    pitch = dot(tilts, axes)[..., None]
    borne = (tilts - axes * pitch) * np.minimum(1.0, 1.1 * smooth(footed, 2))[..., None]
    borne += axes * np.maximum(pitch, 0) * (1 - cover(1 - footed * under, 4))[..., None]
    tilts -= borne
    feet = from_rotvec(borne + tilts * (footed * ramp(length(tilts), 0.25, 0.02))[..., None]) @ feet
    across = on_floor(feet[..., 0])
    spins = np.angle(across * np.concatenate([across[:1], across[:-1]]).conj())
    steering = steps(steered)[:, None]
    flat = planted[:, :2].min(axis=1) * ramp(length(tilts), 0.4, 0.2)
    return about(2, _hold(flat * spins + (1 - flat) * steering, footed, _MOST_TURN_HELD)) @ feet


def _hold(slips: Array, planted: Array, limit: float) -> Array:
    """Offsets (T, 2) that undo each frame's real or complex `slips` while planted, and fade once lifted."""
    offsets = np.zeros_like(slips)
    for side in range(2):
        offset, series = 0.0, []
        for slip, firm in zip(slips[:, side].tolist(), planted[:, side].tolist(), strict=True):
            offset -= firm * slip
            # An offset is let go under cover of the limb's own movement, or when it grows too large.
            release = (1 - firm) ** 2 * min(0.14, 0.02 + abs(slip) / limit)
            offset *= 1 - release - min(0.5, 0.15 * max(0.0, abs(offset) / limit - 1))
            series.append(offset)
        offsets[:, side] = series
    return offsets


def _lift_heels(
    skeleton: Skeleton, feet: Array, ankles: Array, hips: Array, longest: Array
) -> tuple[Array, Array]:
    """Feet and ankles turned about the ball, where a foot left behind needs a leg longer than `longest`."""
    spans, insteps = ankles - hips, -turn(feet, skeleton.bones[BALLS])
    axes = unit(feet[..., 0] * [1, 1, 0])
    gains = np.maximum(-dot(unit(spans), np.cross(axes, insteps)), 0)  # metres of reach for each radian
    behind = ramp(dot(spans, np.cross(Z, axes)), 0.05, 0.2)
    needed = np.clip(length(spans) - longest, 0, 0.07) * gains / (gains**2 + 0.002) * behind
    turns = from_rotvec(axes * smooth(needed, 2)[..., None])
    return turns @ feet, ankles - insteps + turn(turns, insteps)


def _rest_hands(skeleton: Skeleton, rotations: Array, joints: Array, planted: Array) -> None:
    """Bend the arms, in place, so that planted hands stay put and no wrist goes under the floor."""
    wrists = joints[:, WRISTS]
    gaps = wrists[..., 2] - _WRIST_RADIUS
    involved = cover(ramp(gaps, 0.2, 0.05), 5)
    moved = in_space(
        _hold(steps(on_floor(wrists)), planted, _FURTHEST_HELD),
        cover(np.maximum(-gaps, 0), 2.5) - smooth(np.maximum(gaps, 0) * planted, 2.5),
    )
    arms = length(skeleton.bones[[ELBOWS, WRISTS]])
    spans = wrists + moved * involved[..., None] - joints[:, SHOULDERS]
    spans += (ease(spans, 0.96 * arms.sum(axis=0), arms.sum(axis=0)) - spans) * involved[..., None]
    rotations[:, SHOULDERS], rotations[:, ELBOWS] = reach(rotations[:, SHOULDERS][..., 0], spans, arms, -1)


def _bend_tips(skeleton: Skeleton, rotations: Array, path: Array) -> None:
    """Turn toes and hands, in place, to keep their tips out of the floor."""
    joints = skeleton.joints(rotations, path)
    feet = rotations[:, ANKLES]
    room = (joints[:, BALLS, 2] - skeleton.rig.joints[BALLS, 2]) / length(skeleton.toes)
    rotations[:, BALLS] = _raise(-feet[..., 1], feet[..., 2], -np.arcsin(np.clip(room, 0, 1)), 0.7) @ feet
    # A hand opens and flattens well before it lands, or it would snap.
    hands = rotations[:, WRISTS]
    near = np.clip(1 - (joints[:, WRISTS, 2] - _WRIST_RADIUS) / (3.9 * length(skeleton.bones[HANDS])), 0, 1)
    rotations[:, WRISTS] = (
        _raise(-hands[..., 2], hands[..., 0] * SIDES[:, None], (near - 1) * np.pi / 2, 2) @ hands
    )
    rotations[:, HANDS] = rotations[:, WRISTS] @ about(1, -SIDES * _FINGER_CURL * near)


def _raise(tips: Array, backs: Array, lowest: Array, sigma: float) -> Array:
    """Turns that bend the directions `tips` (T, 2, 3) towards their `backs`, up to the angles `lowest`."""
    heading = np.exp(1j * np.angle(smooth(on_floor(tips - 2 * backs * np.minimum(tips[..., 2:], 0) ** 3), 3)))
    elevation = np.arctan2(tips[..., 2], (on_floor(tips) / heading).real)
    needed = np.clip(lowest - elevation, 0, 2.2) * ramp(lowest, -np.pi / 2, -1.1)
    return from_rotvec(in_space(-1j * heading * cover(needed, sigma)))
