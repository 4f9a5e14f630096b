"""Fills any length of time with a clip, by joining its end to the earlier frame that it most resembles."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.joints import PARENTS
from dynact4d.motion.clip import ANKLES, Clip
from dynact4d.motion.rotations import about, from_rotvec, in_space, inverse, on_floor, to_rotvec, turn
from dynact4d.motion.signals import RATE, ramp
from dynact4d.motion.skeleton import Skeleton

_FORESIGHT = 7  # frames: poses are compared now and, going by their velocities, this much later
_SHORTEST_LOOP = 24  # frames
_PRICE_OF_SKIPPING = 0.2  # metres of mismatch worth bearing to replay all of the movement rather than none
_PRICE_OF_STANDING = 0.4  # and to avoid a loop in which next to nothing moves


def chain(clip: Clip, skeleton: Skeleton, first: int, count: int) -> Clip:
    """`count` frames from frame `first` of the clip played once whole, and then looped for ever."""
    last = len(clip) - 1
    if first + count <= len(clip):
        return clip[first : first + count]
    joints = skeleton.joints(clip.rotations, clip.path)
    entry, heading, mismatch = _best_entry(joints, clip.path)
    period = last - entry
    # Each lap is the one before it, turned by `heading` and shifted so that planted feet stay in place.
    feet = np.minimum(clip.planted[last], clip.planted[entry])[:2].max(axis=0)
    anchors = (on_floor(joints[:, ANKLES]) @ feet + 0.1 * on_floor(clip.path)) / (feet.sum() + 0.1)
    shift = anchors[last] - np.exp(1j * heading) * anchors[entry]
    lap = _join(clip, entry, heading, shift, min(period, round(RATE * min(0.3 + 3 * mismatch, 1.0))))

    if first > last:
        first = last + 1 + (first - last - 1) % period
    frames = first + np.arange(count)
    laps = np.maximum(0, (frames - entry - 1) // period)
    both = Clip(*(np.concatenate([vars(clip)[name], vars(lap)[name]]) for name in vars(clip)))
    played = both[np.where(laps > 0, len(clip) + (frames - entry - 1) % period, frames)]
    shifts = np.concatenate([[0], np.cumsum(shift * np.exp(1j * heading * np.arange(laps[-1])))])
    turns = about(2, heading * laps)
    path = turn(turns, played.path) + in_space(shifts[laps])
    return Clip(turns[:, None] @ played.rotations, path, played.planted, played.seconds)


def _best_entry(joints: Array, path: Array) -> tuple[int, float, float]:
    """The frame to go back to, the turn about Z that aligns it with the last, and its miss in metres."""
    velocities = np.gradient(joints, axis=0)
    clouds = np.concatenate([joints, joints + _FORESIGHT * velocities], axis=1) - (path * [1, 1, 0])[:, None]
    # Legs count double, since a seam shows most in the feet.
    clouds = np.concatenate([clouds, clouds[:, ANKLES * 4 + [24 + ankle for ankle in ANKLES] * 4]], axis=1)
    flat, heights = on_floor(clouds), clouds[..., 2]
    headings = np.angle(flat.conj() @ flat[-1])
    misses = np.abs(flat * np.exp(1j * headings)[:, None] - flat[-1]) ** 2 + (heights - heights[-1]) ** 2
    mismatch = np.sqrt(misses.mean(axis=1))
    movement = np.cumsum(np.linalg.norm(velocities, axis=2).mean(axis=1) + 1e-3)
    costs = mismatch + _PRICE_OF_SKIPPING * movement / movement[-1]
    costs += _PRICE_OF_STANDING * np.exp((movement - movement[-1]) / 0.5)
    entry = int(costs[: max(1, len(path) - _SHORTEST_LOOP)].argmin())
    return entry, float(headings[entry]), float(mismatch[entry])


def _join(clip: Clip, entry: int, heading: float, shift: complex, fade: int) -> Clip:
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
    early = planted[:_FORESIGHT]
    early += (clip.planted[-1] - early) * ramp(np.arange(len(early)), len(early) - 1, 0)[:, None, None]
    return Clip(np.concatenate([local, lap.rotations[fade + 1 :]]), path, planted, lap.seconds)[1:]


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
