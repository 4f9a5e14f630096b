"""From a file to a clean `Clip`."""

import numpy as np
from scipy.ndimage import median_filter

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.limits import MAX_FRAMES
from dynact4d.motion.calibration import Calibration
from dynact4d.motion.clip import (
    ANKLES,
    BALLS,
    ELBOWS,
    HIPS,
    SHOULDERS,
    WRISTS,
    Clip,
    find_planted,
    supports,
    treadmill,
)
from dynact4d.motion.readers.capture import Capture
from dynact4d.motion.readers.formats import blaming, read_capture
from dynact4d.motion.repair import repair
from dynact4d.motion.rotations import tidy
from dynact4d.motion.signals import RATE, low_pass, resample
from dynact4d.motion.spec import ActionSpec
from dynact4d.motion.traction import find_leeway

_BLUR_S = 0.025  # passes 5 Hz nearly whole, and halves 10 Hz
_SPIKE_S = 0.02  # anything that comes and goes within this time is a fault of the capture
_CHUNK = 1_000
_FEWEST_FRAMES = 8


def open_capture(action: ActionSpec) -> tuple[Capture, Calibration]:
    """The action's file, and how to read it."""
    assert action.file is not None
    path, skeleton = action.file.path(), action.skeleton.path() if action.skeleton else None
    capture = read_capture(path, skeleton=skeleton, animation=action.animation)
    with blaming(path):
        if action.frames and action.frames[1] > capture.frames:
            raise InputError(f"`frames` is {list(action.frames)}, but it has {capture.frames} frames")
        if not 1 <= (action.clip_fps or capture.fps) <= 2000:
            raise InputError(
                f"a frame rate of {action.clip_fps or capture.fps:g} cannot be right; set `clip_fps`"
            )
        return capture, Calibration(capture, action)


def import_clip(action: ActionSpec) -> Clip:
    """The action's frames, filtered and at its tempo."""
    capture, calibration = open_capture(action)
    first, last = action.frames or (1, capture.frames)
    fps = action.clip_fps or capture.fps
    step = fps * action.tempo / RATE
    count = int((last - first) / step + 1e-6) + 1
    if count > MAX_FRAMES:
        raise InputError(f"{action.clip}: it lasts over {MAX_FRAMES // RATE} s; choose a part with `frames`")
    at = np.minimum(np.arange(max(count, _FEWEST_FRAMES)) * step, last - first)

    rotations, points = [], []
    for start in range(first - 1, last, _CHUNK):
        turns, joints = calibration.poses(np.arange(start, min(start + _CHUNK, last)))
        if not (whole := np.linalg.det(turns).min(axis=1) > 0.5).all():
            raise InputError(f"{action.clip}: a bone has no length in frame {start + whole.argmin() + 1}")
        rotations.append(turns[..., ::2])  # X and Z columns, which fix the third
        points.append(joints[:, HIPS + ANKLES + WRISTS + BALLS])
    unfiltered = np.concatenate(points)
    columns, joints = _clean(np.concatenate(rotations), fps, at), _clean(unfiltered[:, :6], fps, at)
    # Markers hardly show the twist of a straight arm, so it is noisier than the rest.
    arms = SHOULDERS + ELBOWS
    columns[:, arms, :, :1] = low_pass(columns[:, arms, :, :1], 2 * _BLUR_S * RATE / action.tempo)
    turns = tidy(columns[..., [0, 0, 1]])
    repair(turns, 1 / action.tempo)

    path = joints[:, :2].mean(axis=1)
    added = path * (action.unit / calibration.metres - 1 if action.unit else 0)
    joints, path = joints + added[:, None], path + added
    touching = supports(joints[:, 2:4], turns[:, ANKLES], joints[:, 4:], calibration.ball)
    travel = treadmill(touching, path)
    planted = find_planted(touching + travel[:, None, None], action.tempo)
    feet = resample(unfiltered[:, [[2, 3], [6, 7]]], at, degree=1) + (added + travel)[:, None, None]
    leeway = find_leeway(feet, action.tempo)
    return Clip(turns, path + travel, planted, leeway, (first - 1 + at) / fps)


def _clean(values: Array, fps: float, at: Array) -> Array:
    """Values without spikes or jitter, at the fractional frames `at`."""
    if len(values) == 1:
        return np.repeat(values, len(at), axis=0)
    if reach := int(_SPIKE_S * fps):
        # One series at a time, for which SciPy has a far faster method.
        series = values.reshape(len(values), -1).T
        values = np.array([median_filter(s, 2 * reach + 1, mode="nearest") for s in series]).T.reshape(
            values.shape
        )
    return resample(low_pass(values, _BLUR_S * fps), at)
