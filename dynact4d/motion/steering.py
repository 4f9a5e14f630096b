"""Bends a path so that it stays on the stage."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.motion.clip import Clip
from dynact4d.motion.rotations import about, from_rotvec, in_space, on_floor
from dynact4d.motion.signals import RATE, smooth

STAGE = 1.5  # metres from the centre beyond which the pelvis is steered back
LOOKAHEAD = 4 * RATE  # frames
_STEP = 6  # frames between the points of a plan
_REPLAN = 3  # points between plans
_CURVATURES = np.sinh(np.linspace(-3, 3, 31)) / np.sinh(3) * 2.2  # radians a metre, closer together near 0
_GRAVITY = 9.81


def steer(clip: Clip) -> tuple[Clip, Array]:
    """The clip turned, as it travels, to stay near the origin; and the angle (T,) added to each frame.

    Every third of a second, the gentlest constant curvature is chosen that keeps the next `LOOKAHEAD` frames
    on the stage. Turning goes with distance, so that someone standing still is never spun round.
    """
    floor = on_floor(clip.path)
    moves = np.diff(floor, prepend=floor[0])
    # Turning mostly happens with a foot down: nobody turns in the air, or on their hands.
    grip = 0.35 + 0.65 * np.minimum(1.0, 1.5 * smooth(clip.planted[:, :2].max(axis=(1, 2)), 10))
    travel = np.abs(smooth(moves, 15)) * grip
    start, curvatures = _plan(np.diff(floor[::_STEP]), np.diff(np.cumsum(travel)[::_STEP]))
    per_frame = np.repeat(curvatures, _STEP)
    rates = smooth(np.pad(per_frame, (0, len(floor) - len(per_frame)), "edge"), 10) * travel
    angles = np.cumsum(rates)
    moves = moves * np.exp(1j * angles)
    # A runner leans into a bend, about the direction of travel.
    lean = -0.6 * smooth(moves * rates, 10) * RATE**2 / _GRAVITY
    lean *= 0.2 / np.maximum(np.abs(lean), 0.2)
    turns = from_rotvec(in_space(lean)) @ about(2, angles)
    path = in_space(start + np.cumsum(moves), clip.path[:, 2])
    return Clip(turns[:, None] @ clip.rotations, path, clip.planted, clip.seconds), angles


def centre(floor: Array) -> Array:
    """The middle of the bounding box of complex positions (..., N), with its last axis kept."""
    x, y = (
        (part.min(axis=-1, keepdims=True) + part.max(axis=-1, keepdims=True)) / 2
        for part in (floor.real, floor.imag)
    )
    return x + 1j * y


def _plan(moves: Array, travel: Array) -> tuple[complex, Array]:
    """The starting point, and the curvature of each of the complex `moves`."""
    curvatures = np.zeros(len(moves))
    start = position = 0j
    angle = chosen = 0.0
    for now in range(0, len(moves), _REPLAN):
        ahead = slice(now, now + LOOKAHEAD // _STEP)
        angles = angle + np.outer(_CURVATURES, np.cumsum(travel[ahead]) - travel[ahead] / 2)
        paths = position + np.cumsum(moves[ahead] * np.exp(1j * angles), axis=1)
        starts = -centre(paths) if now == 0 else np.zeros((len(paths), 1))
        outside = np.maximum(np.abs(paths + starts) - STAGE, 0) ** 2
        urgency = np.linspace(1, 0.1, outside.shape[1]) ** 2
        costs = (
            25 * (outside * urgency).max(axis=1)
            + _CURVATURES**2
            + (now > 0) * 0.5 * (_CURVATURES - chosen) ** 2
        )
        best = int(costs.argmin())
        chosen = curvatures[now : now + _REPLAN] = _CURVATURES[best]
        start += starts[best, 0]
        position = paths[best, :_REPLAN][-1] + starts[best, 0]
        angle += chosen * travel[ahead][:_REPLAN].sum()
    return start, curvatures
