"""Flesh that lags behind the skeleton and settles: the belly, the chest and the thighs."""

import numpy as np
from scipy.linalg import expm

from dynact4d.actors.body import Body
from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.geometry.joints import JOINT_NAMES, Pose

MAX_SWAY = 0.02  # metres: the skin holds flesh within this of where the skeleton carries it
_DAMPING = 0.25  # of critical


class SoftTissue:
    """Five damped springs, each carried by a joint and shaken by that joint's acceleration.

    Call it with the poses of one take in order. The springs are integrated exactly between frames, so they
    are stable at any frame rate, and a body at rest or in steady travel is not deformed at all.
    """

    def __init__(self, body: Body, fps: float) -> None:
        regions = _regions(body)
        self._joints = np.array([JOINT_NAMES.index(joint) for joint, _, _ in regions])
        give = np.column_stack([give for _, _, give in regions])
        self._levers = give.T @ body.vertices / give.sum(axis=0)[:, None] - body.rig.joints[self._joints]
        self._moving = np.flatnonzero(give.any(axis=1))
        self._give = (give / np.maximum(give.sum(axis=1, keepdims=True), 1))[self._moving]
        self._fps = fps
        rates = [2 * np.pi * hertz for _, hertz, _ in regions]
        self._step = np.array([expm(np.array([[0, 1], [-(w**2), -2 * _DAMPING * w]]) / fps) for w in rates])
        self._state = np.zeros((len(regions), 2, 3))  # offset from the anchor and its rate, in the world
        self._anchors: Array | None = None
        self._velocities: Array | None = None

    def shake(self, vertices: Array, pose: Pose) -> None:
        """Advance one frame to `pose`, and displace skinned vertices, the body's first, in place."""
        anchors = pose.joints[self._joints] + np.einsum(
            "rij,rj->ri", pose.rotations[self._joints], self._levers
        )
        if self._anchors is not None:
            velocities = (anchors - self._anchors) * self._fps
            if self._velocities is not None:
                self._state[:, 1] -= velocities - self._velocities
            self._velocities = velocities
        self._anchors = anchors
        self._state = self._step @ self._state
        offsets = self._state[:, 0]
        offsets = offsets / np.hypot(1, np.linalg.norm(offsets, axis=1, keepdims=True) / MAX_SWAY)
        vertices[self._moving] += np.einsum("vr,rk->vk", self._give, offsets)


def _regions(body: Body) -> list[tuple[str, float, Array]]:
    """Each region's carrying joint, its frequency in hertz, and how far each vertex (B,) goes with it."""
    character = body.character
    softness = np.clip(0.3 + 0.9 * character.weight - 0.35 * character.muscle, 0.2, 1)
    size = character.height / 1.7

    def blob(centre: Array, radii: tuple[float, float, float], *joints: str) -> Array:
        carried = body.weights[:, [JOINT_NAMES.index(name) for name in joints]].sum(axis=1)
        return carried * ramp(np.linalg.norm((body.vertices - centre) / radii, axis=1) / size, 1.0, 0.15)

    def front(x: float, z: float) -> Array:
        near = body.vertices[np.hypot(body.vertices[:, 0] - x, body.vertices[:, 2] - z) < 0.04]
        return near[near[:, 1].argmin()]

    trunk = "pelvis", "spine1", "spine2", "spine3"
    belly = blob(front(0, body.joint("spine1")[2] - 0.03 * size), (0.19, 0.15, 0.16), *trunk)
    regions = [("spine1", 6.5 - 2 * softness, softness * belly)]
    fullness = (1 - character.gender) * (0.4 + 0.6 * character.bust) + character.gender * 0.5 * softness
    for side, sign in (("left", 1), ("right", -1)):
        chest = blob(
            front(sign * 0.085 * size, body.joint("spine3")[2] + 0.02 * size), (0.1, 0.1, 0.11), *trunk
        )
        thigh = blob(
            0.65 * body.joint(f"{side}_hip") + 0.35 * body.joint(f"{side}_knee"),
            (0.4, 0.4, 0.23),
            f"{side}_hip",
        )
        regions += [
            ("spine3", 5.0, fullness * chest),
            (f"{side}_hip", 8 - 2 * softness, 0.7 * softness * thigh),
        ]
    return regions
