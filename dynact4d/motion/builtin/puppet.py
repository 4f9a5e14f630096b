"""Turns a dancer's channels into a `Clip`."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.geometry.joints import Rig
from dynact4d.motion.builtin.dancer import BOTH, Channel, Dancer
from dynact4d.motion.clip import (
    ANKLES,
    BALL,
    BALLS,
    CHEST,
    COLLARS,
    ELBOWS,
    HANDS,
    HEAD,
    HEEL,
    HIPS,
    KNEES,
    LEG,
    NECK,
    PELVIS,
    SHOULDERS,
    SIDES,
    SPINE1,
    SPINE2,
    WRISTS,
    Clip,
    find_planted,
    supports,
)
from dynact4d.motion.rotations import about, blend, from_euler, from_rotvec, length, turn
from dynact4d.motion.signals import RATE, cover, smooth
from dynact4d.motion.skeleton import Skeleton, ease, overreach, reach
from dynact4d.motion.traction import find_leeway

_HIP_HEIGHT = LEG - BALL[2]
# Seconds by which the parts of an arm's pose lag: the elbow trails the shoulder, and the hand the elbow.
_TRAILING = ((0.0, slice(0, 3)), (0.025, slice(3, 4)), (0.06, slice(4, 6)))


def average_rig() -> Rig:
    """An adult of 1.75 m with the legs of a clip's performer, standing with the arms a little out."""
    joints = np.zeros((24, 3))
    joints[[PELVIS, SPINE1, SPINE2, CHEST, NECK, HEAD], 2] = 0.99, 1.1, 1.22, 1.29, 1.5, 1.6
    pairs = (HIPS, KNEES, ANKLES, BALLS, COLLARS, SHOULDERS, ELBOWS, WRISTS, HANDS)
    lefts = [
        (0.085, 0, _HIP_HEIGHT), (0.085, 0, _HIP_HEIGHT - LEG / 2), (0.085, 0, -BALL[2]),
        (0.085, BALL[1], 0.02), (0.07, 0, 1.41), (0.18, 0, 1.42),
        (0.35, 0, 1.2), (0.5, -0.05, 1.0), (0.55, -0.067, 0.933),
    ]  # fmt: skip
    for pair, left in zip(pairs, lefts, strict=True):
        joints[pair] = left, np.multiply(left, (-1, 1, 1))
    under = joints[ANKLES] * (1, 1, 0)
    return Rig(joints, heels=under + np.array([0, HEEL[1], 0]), toes=under + np.array([0, -0.2, 0]))


class Puppet:
    """A dancer's channels at evenly spaced `seconds` (T,), posed on the average rig."""

    def __init__(self, dancer: Dancer, seconds: Array, rng: np.random.Generator) -> None:
        self._dancer, self._seconds, self._rng = dancer, seconds, rng
        self._tempo = float(seconds[1] - seconds[0]) * RATE
        self._skeleton = Skeleton(average_rig())

    def clip(self) -> Clip:
        """The motion."""
        rotations = np.zeros((len(self._seconds), 24, 3, 3))
        self._pose_trunk(rotations)
        self._pose_arms(rotations)
        path = np.column_stack(
            [self._read("pelvis", 0.04) + self._sway(0.008, 2), self._read("height", 0.025)]
        )
        path[:, 2] += _HIP_HEIGHT
        self._pose_legs(rotations, path)
        self._press_hands(rotations, path)
        joints = self._skeleton.joints(rotations, path)
        planted = find_planted(
            supports(joints[:, ANKLES], rotations[:, ANKLES], joints[:, WRISTS]), self._tempo
        )
        leeway = find_leeway(joints[:, [ANKLES, BALLS]], self._tempo)
        return Clip(rotations, path, planted, leeway, self._seconds)

    def _read(self, channel: Channel, blur: float, lag: float = 0.0) -> Array:
        """(T, n), rounded over `blur` seconds, and `lag` seconds late."""
        return smooth(self._dancer.read(channel, self._seconds - lag), blur * RATE / self._tempo)

    def _pair(self, channel: str, blur: float, lag: float = 0.0) -> Array:
        return np.stack([self._read((channel, side), blur, lag) for side in BOTH], axis=1)

    def _sway(self, size: float, count: int) -> Array:
        """Slow wandering (T, count): nobody holds quite still."""
        rates, phases = self._rng.uniform(0.6, 3.0, (count, 3)), self._rng.uniform(0, 7, (count, 3))
        return size * np.sin(self._seconds[:, None, None] * rates + phases).mean(axis=2) * 1.7

    def _pose_trunk(self, rotations: Array) -> None:
        tumble = np.radians(np.column_stack([self._read("heading", 0.02), self._read("tumble", 0.04)]))
        hips = _tipped(self._read("hips", 0.04) + self._sway(1.0, 3))
        rotations[:, PELVIS] = from_euler("zxz", tumble) @ hips
        spine = self._read("spine", 0.04, 0.02) + self._sway(1.5, 3)
        for joint, share in ((SPINE1, 0.35), (SPINE2, 0.7), (CHEST, 1.0)):
            rotations[:, joint] = rotations[:, PELVIS] @ _tipped(spine * share)
        head = self._read("head", 0.05) + self._sway(3.0, 3)
        rotations[:, NECK] = rotations[:, CHEST] @ _tipped(head / 2)
        rotations[:, HEAD] = rotations[:, CHEST] @ _tipped(head)
        rotations[:, COLLARS] = rotations[:, [CHEST]]

    def _pose_arms(self, rotations: Array) -> None:
        angles = np.concatenate([self._pair("arm", 0.03, lag)[..., part] for lag, part in _TRAILING], axis=2)
        angles = np.radians(angles + self._sway(2.0, 12).reshape(-1, 2, 6))
        forward, out, inward, elbow, palm, wrist = np.moveaxis(angles, 2, 0)
        rotations[:, SHOULDERS] = rotations[:, [CHEST]] @ _swung(forward, out, -inward)
        rotations[:, ELBOWS] = rotations[:, SHOULDERS] @ about(0, -np.maximum(elbow, 0.05))
        rotations[:, WRISTS] = rotations[:, ELBOWS] @ about(2, -SIDES * palm) @ about(1, SIDES * wrist)
        rotations[:, HANDS] = rotations[:, WRISTS]

    def _pose_legs(self, rotations: Array, path: Array) -> None:
        """Legs reach for their feet, or follow their angles when free. Lowers `path` if they fall short."""
        pelvis, bones = rotations[:, [PELVIS]], self._skeleton.bones
        heel = np.radians(self._pair("heel", 0.024)[..., 0])
        flat = about(2, np.radians(self._pair("toes", 0.02)[..., 0]))
        feet = flat @ about(0, heel)
        pivots = np.where(heel[..., None] < 0, HEEL, BALL)
        lifts = self._pair("lift", 0.02)
        ankles = np.concatenate([self._pair("spot", 0.022), lifts], axis=2)
        ankles += turn(flat, pivots - BALL) - turn(feet, pivots)

        free = self._pair("free", 0.025)
        hips = turn(pelvis, bones[HIPS] + bones[PELVIS])
        strain = overreach(ankles - path[:, None] - hips, 0.992 * LEG) * ramp(free[..., 0], 0.15, 0)
        path[:, 2] -= cover((strain * ramp(lifts[..., 0], 0.03, 0)).max(axis=1), 3 / self._tempo)

        forward, out, outward, knee, point = np.moveaxis(np.radians(self._pair("leg", 0.025)), 2, 0)
        thighs = pelvis @ _swung(forward, out, outward)
        shins = thighs @ about(0, knee)
        longest = LEG * (0.992 - 0.045 * smooth(ramp(lifts[..., 0], 0, 0.06), 2 / self._tempo))
        spans = (1 - free) * ease(ankles - path[:, None] - hips, longest, LEG)
        spans += free * (turn(thighs, bones[KNEES]) + turn(shins, bones[ANKLES]))
        hinges = (1 - free) * (0.7 * flat + 0.3 * pelvis)[..., 0] + free * thighs[..., 0]
        rotations[:, HIPS], rotations[:, KNEES] = reach(hinges, spans, length(bones[[KNEES, ANKLES]]), 1)
        rotations[:, ANKLES] = rotations[:, BALLS] = blend(feet, shins @ about(0, point), free[..., 0])

    def _press_hands(self, rotations: Array, path: Array) -> None:
        pressed = self._pair("pressed", 0.03)
        joints = self._skeleton.joints(rotations, path)
        spots = np.concatenate([self._pair("hand", 0.01), np.full_like(pressed, 0.045)], axis=2)
        spans = joints[:, WRISTS] + pressed * (spots - joints[:, WRISTS]) - joints[:, SHOULDERS]
        arms = length(self._skeleton.bones[[ELBOWS, WRISTS]])
        spans += pressed * (ease(spans, 0.94 * arms.sum(axis=0), arms.sum(axis=0)) - spans)
        rotations[:, SHOULDERS], rotations[:, ELBOWS] = reach(
            rotations[:, SHOULDERS][..., 0], spans, arms, -1
        )


def _tipped(degrees: Array) -> Array:
    """Rotations from (T, 3) angles forward, to the left, and turned to the left."""
    return from_euler("zxy", np.radians(degrees[:, [2, 0, 1]]))


def _swung(forward: Array, out: Array, outward: Array) -> Array:
    """A pair of hanging limbs, twisted and then swung, by angles (T, 2)."""
    return from_rotvec(np.stack([-forward, -SIDES * out, np.zeros_like(out)], axis=2)) @ about(
        2, SIDES * outward
    )
