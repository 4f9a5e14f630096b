"""Scenes whose nodes are animated by keyframes, as in glTF and FBX."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicHermiteSpline, make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.motion.readers.capture import Capture, Transforms, parents_first

CHANNELS = {"translation": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}
_SPARSE_FPS = 30.0  # for keys too far apart to be frames


@dataclass(frozen=True)
class Track:
    """One of a node's `CHANNELS` at rising `times` (K,) in seconds. Rotations are xyzw quaternions.

    `values` is (K, n), or (3K, n) for glTF's "CUBICSPLINE": each key between its two tangents.
    """

    node: int
    channel: str
    times: Array
    values: Array
    interpolation: str = "LINEAR"

    def at(self, seconds: Array) -> Array:
        """Values (N, n), held before the first key and after the last."""
        times, keep = np.unique(self.times, return_index=True)
        seconds = np.clip(seconds, times[0], times[-1])
        if self.interpolation == "CUBICSPLINE" and len(times) > 1:
            arriving, values, leaving = (self.values[part::3][keep] for part in range(3))
            # The two tangents of a key may differ, so each span is a spline of its own, from 0 to 1.
            span = np.clip(np.searchsorted(times, seconds) - 1, 0, len(times) - 2)
            width = np.diff(times)[span]
            basis = CubicHermiteSpline([0, 1], np.eye(4)[:2], np.eye(4)[2:])((seconds - times[span]) / width)
            terms = (
                values[span],
                values[span + 1],
                leaving[span] * width[:, None],
                arriving[span + 1] * width[:, None],
            )
            return np.einsum("nt,tnk->nk", basis, np.array(terms))
        values = self.keys()[keep]
        if self.interpolation == "STEP" or len(times) == 1:
            return values[np.searchsorted(times, seconds + 1e-4) - 1]
        if self.channel == "rotation":
            return Slerp(times, Rotation.from_quat(values))(seconds).as_quat()
        return make_interp_spline(times, values, k=1)(seconds)

    def turns(self) -> bool:
        """Whether this is a rotation that changes."""
        return self.channel == "rotation" and bool(np.ptp(self.keys(), axis=0).max() > 0.01)

    def keys(self) -> Array:
        """The value (K, n) at each key."""
        return self.values[1::3] if self.interpolation == "CUBICSPLINE" else self.values


@dataclass(frozen=True)
class Scene:
    """Nodes in any order, with `rest` (J, 10) laid out as in `CHANNELS`, and each animation's tracks."""

    names: list[str]
    parents: list[int]
    rest: Array
    animations: dict[str, list[Track]]
    fps: float | None = None

    def capture(self, animation: str | None) -> Capture:
        """The animation of that name, or else the first in which something turns."""
        tracks = self._choose(animation)
        for track in tracks:
            if not (np.isfinite(track.values).all() and np.isfinite(track.times).all()):
                raise InputError(
                    f"the {track.channel} of {self.names[track.node]} has a key that is not finite"
                )
        order, parents = parents_first(self.parents)
        moving = [track for track in tracks if np.ptp(track.keys(), axis=0).any()] or tracks
        first, last = min(track.times[0] for track in moving), max(track.times[-1] for track in moving)
        fps = self.fps or _key_rate(max((track.times for track in moving), key=len))

        def local(frames: Array) -> Transforms:
            values = np.tile(self.rest, (len(frames), 1, 1))
            for track in tracks:
                values[:, track.node, CHANNELS[track.channel]] = track.at(first + frames / fps)
            return _transforms(values[:, order])

        names = [self.names[node] for node in order]
        frames = round(float(last - first) * fps) + 1
        return Capture(names, parents, frames, fps, _transforms(self.rest[None, order]), local)

    def _choose(self, name: str | None) -> list[Track]:
        if name is not None and name not in self.animations:
            raise InputError(unknown_name("animation", name, self.animations))
        found = [self.animations[name]] if name is not None else [a for a in self.animations.values() if a]
        every = [track for tracks in found for track in tracks]
        if not every:
            raise InputError("it has no animation of a skeleton")
        # Some exporters write each node's part of one motion as an animation of its own.
        if len({(track.node, track.channel) for track in every}) == len(every):
            return every
        return next((tracks for tracks in found if any(track.turns() for track in tracks)), found[0])


def _key_rate(times: Array) -> float:
    step = np.median(np.diff(times)) if len(times) > 1 else 1.0
    return float(round(1 / step)) if 1e-3 <= step <= 0.1 else _SPARSE_FPS


def _transforms(values: Array) -> Transforms:
    quaternions = values[..., CHANNELS["rotation"]]
    rotations = Rotation.from_quat(quaternions.reshape(-1, 4)).as_matrix().reshape(*values.shape[:2], 3, 3)
    return rotations * values[..., None, CHANNELS["scale"]], values[..., CHANNELS["translation"]]
