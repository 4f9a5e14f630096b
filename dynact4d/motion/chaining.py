"""Fills any length of time with a clip, by joining a frame near its end to an earlier one like it."""

from dataclasses import replace

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.geometry.joints import PARENTS
from dynact4d.motion.clip import ANKLES, HIPS, KNEES, Clip
from dynact4d.motion.rotations import about, from_rotvec, in_space, inverse, length, on_floor, to_rotvec, turn
from dynact4d.motion.signals import RATE
from dynact4d.motion.skeleton import STRAIGHTEST, Skeleton, ease, reach

_FORESIGHT = 7  # frames: poses are compared now and, going by their velocities, this much later
_SHORTEST_LOOP = 24  # frames
_MOST_TRIMMED = 30  # frames from the end of a clip, which may be in the middle of a punch
_PRICE_OF_SKIPPING = 0.2  # metres of mismatch worth bearing to replay all of the movement rather than none
_PRICE_OF_STANDING = 0.4  # and to avoid a loop in which next to nothing moves
_PRICE_OF_TRIMMING = 0.001  # and for each frame of the end that is kept


def chain(clip: Clip, skeleton: Skeleton, first: int, count: int) -> Clip:
    """`count` frames from frame `first` of the clip played once, and then looped for ever."""
    if first + count <= len(clip):
        return clip[first : first + count]
    joints = skeleton.joints(clip.rotations, clip.path)
    last, entry, heading, mismatch = _best_seam(joints, clip.path)
    clip, joints = clip[: last + 1], joints[: last + 1]
    period = last - entry
    # Each lap is the one before it, turned by `heading` and shifted so that planted feet stay in place.
    feet = np.minimum(clip.planted[last], clip.planted[entry])[:2].max(axis=0)
    anchors = (on_floor(joints[:, ANKLES]) @ feet + 0.1 * on_floor(clip.path)) / (feet.sum() + 0.1)
    shift = anchors[last] - np.exp(1j * heading) * anchors[entry]
    lap = _join(clip, skeleton, entry, heading, shift, min(period, round(RATE * min(0.3 + 3 * mismatch, 1))))

    if first > last:
        first = last + 1 + (first - last - 1) % period
    frames = first + np.arange(count)
    laps = np.maximum(0, (frames - entry - 1) // period)
    both = Clip(*(np.concatenate([vars(clip)[name], vars(lap)[name]]) for name in vars(clip)))
    played = both[np.where(laps > 0, len(clip) + (frames - entry - 1) % period, frames)]
    shifts = np.concatenate([[0], np.cumsum(shift * np.exp(1j * heading * np.arange(laps[-1])))])
    turns = about(2, heading * laps)
    path = turn(turns, played.path) + in_space(shifts[laps])
    return replace(played, rotations=turns[:, None] @ played.rotations, path=path)


def _best_seam(joints: Array, path: Array) -> tuple[int, int, float, float]:
    """The frames to leave from and to go back to, the turn about Z between them, and the miss in metres."""
    velocities = np.gradient(joints, axis=0)
    clouds = np.concatenate([joints, joints + _FORESIGHT * velocities], axis=1) - (path * [1, 1, 0])[:, None]
    # Legs count double, since a seam shows most in the feet.
    clouds = np.concatenate([clouds, clouds[:, ANKLES * 4 + [24 + ankle for ankle in ANKLES] * 4]], axis=1)
    flat, heights = on_floor(clouds), clouds[..., 2]
    exits = len(path) - 1 - np.arange(min(_MOST_TRIMMED, len(path) // 6) + 1)
    matches, sizes = flat[exits] @ flat.conj().T, (clouds**2).sum(axis=(1, 2))
    misses = sizes[exits, None] + sizes - 2 * (np.abs(matches) + heights[exits] @ heights.T)
    mismatch = np.sqrt(np.maximum(misses, 0) / clouds.shape[1])
    movement = np.cumsum(np.linalg.norm(velocities, axis=2).mean(axis=1) + 1e-3)
    looped = np.maximum(movement[exits, None] - movement, 0)
    costs = mismatch - _PRICE_OF_SKIPPING * looped / movement[-1] + _PRICE_OF_STANDING * np.exp(-looped / 0.5)
    costs += _PRICE_OF_TRIMMING * (len(path) - 1 - exits[:, None])
    costs[:, 1:][exits[:, None] - np.arange(1, len(path)) < _SHORTEST_LOOP] = np.inf
    row, entry = divmod(int(costs.argmin()), len(path))
    return int(exits[row]), entry, float(np.angle(matches[row, entry])), float(mismatch[row, entry])


def _join(clip: Clip, skeleton: Skeleton, entry: int, heading: float, shift: complex, fade: int) -> Clip:
    """The frames after `entry`, leaving from the clip's last pose and velocity and fading into their own.

    The difference at the seam dies away over `fade` frames (Bollo, "Inertialization", GDC 2018).
    """
    back = about(2, -heading)
    lap = clip[entry:]
    ending = _local(back @ clip.rotations[-2:])
    local = _local(lap.rotations[: fade + 1])
    gaps = to_rotvec(ending[1] @ inverse(local[0]))
    rates = to_rotvec(ending[1] @ inverse(ending[0])) - to_rotvec(local[1] @ inverse(local[0]))
    local = from_rotvec(_die_away(gaps, rates, fade)) @ local
    for joint, parent in enumerate(PARENTS[1:], 1):
        local[:, joint] = local[:, parent] @ local[:, joint]

    leaving = turn(back, clip.path[-2:] - in_space(shift))
    path, planted = lap.path.copy(), lap.planted.copy()
    path[: fade + 1] += _die_away(leaving[1] - path[0], leaving[1] - leaving[0] - (path[1] - path[0]), fade)
    # Feet fade by position, since the sum of two legs' angles would hold a planted foot in the air.
    ends = skeleton.joints(back @ clip.rotations[-2:], leaving)[:, ANKLES]
    ankles = skeleton.joints(lap.rotations[: fade + 1], lap.path[: fade + 1])[:, ANKLES]
    ankles += _die_away(ends[1] - ankles[0], ends[1] - ends[0] - (ankles[1] - ankles[0]), fade)
    joints, legs = skeleton.joints(local, path[: fade + 1]), length(skeleton.bones[[KNEES, ANKLES]])
    longest = np.minimum(length(joints[:, ANKLES] - joints[:, HIPS]), STRAIGHTEST * legs.sum(axis=0))
    spans = ease(ankles - joints[:, HIPS], longest, legs.sum(axis=0))
    local[:, HIPS], local[:, KNEES] = reach(local[:, HIPS][..., 0], spans, legs, 1)
    early = planted[:_FORESIGHT]
    early += (clip.planted[-1] - early) * ramp(np.arange(len(early)), len(early) - 1, 0)[:, None, None]
    rotations = np.concatenate([local, lap.rotations[fade + 1 :]])
    return replace(lap, rotations=rotations, path=path, planted=planted)[1:]


def _local(rotations: Array) -> Array:
    """Rotations (T, 24, 3, 3) relative to each joint's parent."""
    local = rotations.copy()
    local[:, 1:] = inverse(rotations[:, PARENTS[1:]]) @ rotations[:, 1:]
    return local


def _die_away(gap: Array, rate: Array, fade: int) -> Array:
    """A curve over `fade` + 1 frames that leaves `gap` at `rate` a frame and comes to rest at 0."""
    t = np.linspace(0, 1, fade + 1).reshape(-1, *[1] * gap.ndim)
    haste = np.minimum(t * max(1.0, fade / 15), 1)  # a velocity that is kept for long overshoots
    return gap * (1 - t) ** 3 * (1 + 3 * t + 6 * t * t) + rate * min(fade, 15) * haste * (1 - haste) ** 3
