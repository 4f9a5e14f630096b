"""Bends a path so that it stays on the stage."""

from dataclasses import replace

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.motion.clip import Clip
from dynact4d.motion.rotations import about, from_rotvec, in_space, on_floor
from dynact4d.motion.signals import RATE, low_pass, smooth

STAGE = 1.45  # metres from the centre beyond which the pelvis is steered back
_SQUEEZED_FROM, _SQUEEZE = 1.55, 0.2  # metres
LOOKAHEAD = 5 * RATE  # frames
_STEP = 6  # frames between the points of a plan
_REPLAN = 3  # points between plans
_CURVATURES = np.sinh(np.linspace(-3, 3, 31)) / np.sinh(3) * 2.4  # radians a metre, closer together near 0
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
    points, headings = _plan(np.diff(floor[::_STEP]), np.diff(np.cumsum(travel)[::_STEP]))
    frames, knots = np.arange(len(floor)), np.arange(len(points)) * _STEP
    angles = low_pass(np.interp(frames, knots, headings), 12)
    rates = np.gradient(angles)
    moves = moves * np.exp(1j * angles)
    floor = np.cumsum(moves)
    # Rounding the plan's corners leaves the path a little off it, which must not add up.
    floor += smooth(np.interp(frames, knots, points - floor[::_STEP]), 20)
    # Some paths cannot be bent enough, such as a long one out and straight back. Those are squeezed.
    beyond = np.maximum(np.abs(floor) - _SQUEEZED_FROM, 0)
    floor *= 1 - (beyond - _SQUEEZE * np.tanh(beyond / _SQUEEZE)) / (beyond + _SQUEEZED_FROM)
    # A runner leans into a bend, about the direction of travel.
    lean = -0.6 * smooth(moves * rates, 10) * RATE**2 / _GRAVITY
    lean *= 0.2 / np.maximum(np.abs(lean), 0.2)
    turns = from_rotvec(in_space(lean)) @ about(2, angles)
    path = in_space(floor, clip.path[:, 2])
    return replace(clip, rotations=turns[:, None] @ clip.rotations, path=path), angles


def centre(floor: Array) -> Array:
    """The middle of the bounding box of complex positions (..., N), with its last axis kept."""
    x, y = (
        (part.min(axis=-1, keepdims=True) + part.max(axis=-1, keepdims=True)) / 2
        for part in (floor.real, floor.imag)
    )
    return x + 1j * y


def _plan(moves: Array, travel: Array) -> tuple[Array, Array]:
    """The complex position and the added heading before and after each of the complex `moves`."""
    points, headings = np.zeros(len(moves) + 1, complex), np.zeros(len(moves) + 1)
    chosen = 0.0
    for now in range(0, len(moves), _REPLAN):
        ahead = slice(now, now + LOOKAHEAD // _STEP)
        turns = np.outer(_CURVATURES, travel[ahead])
        angles = headings[now] + np.cumsum(turns, axis=1)
        paths = points[now] + np.cumsum(moves[ahead] * np.exp(1j * (angles - turns / 2)), axis=1)
        shifts = -centre(paths) if now == 0 else np.zeros((len(paths), 1))
        outside = np.maximum(np.abs(paths + shifts) - STAGE, 0) ** 2
        urgency = np.linspace(1, 0.2, outside.shape[1]) ** 2
        costs = 50 * (outside * urgency).max(axis=1) + _CURVATURES**2 + _CURVATURES**4
        best = int((costs + (0.5 * (_CURVATURES - chosen) ** 2 if now else 0)).argmin())
        chosen, taken = _CURVATURES[best], slice(now + 1, now + 1 + _REPLAN)
        points[taken], headings[taken] = paths[best, :_REPLAN], angles[best, :_REPLAN]
        points[now : taken.stop] += shifts[best]
    return points, headings
