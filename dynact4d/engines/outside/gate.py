"""The depth gate: a sequence is kept only if the engine drew the surface that its labels come from.

A subject pixel matches if the engine's depth and ours differ by no more than the tolerance. Elsewhere the
engine saw something else: nearer, so the pixel is hidden (hair, a prop), or farther, so it is see-through
(a cut-out).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.dataset.take import StoredTake
from dynact4d.engines.outside.diagnosis import likely_cause, timing_cause
from dynact4d.engines.outside.view import View, view_of
from dynact4d.geometry.mesh import COVERINGS, PARTS

_CLOTHES = ("shoes", "tight_cloth", "loose_cloth")
_MESH_PARTS = (*PARTS, *_CLOTHES)
_PART_OF_LABEL, _COVERING_OF_LABEL = np.divmod(np.arange(len(PARTS) * len(COVERINGS)), len(COVERINGS))
_LABELS_OF_PART = np.array(
    [index == _PART_OF_LABEL for index in range(len(PARTS))]
    + [COVERINGS.index(name) == _COVERING_OF_LABEL for name in _CLOTHES],
    np.int64,
)
"""(mesh parts, labels): which labels, each a body part with a covering, make up each mesh part."""

# Errors are counted in bins, as shares of the tolerance, so that memory does not grow with the frames.
_BIN_TOPS = np.logspace(-5, 0, 501)
_HIDDEN, _SEE_THROUGH = len(_BIN_TOPS), len(_BIN_TOPS) + 1
_MEDIAN_SHARE, _P95_SHARE = 0.1, 0.5
_FEWEST_PIXELS = 50
_LEAST_MATCHED_IN_A_FRAME = 0.25

_IN_FRONT = "cloth that the engine drew is missing from the recorded surface, or a prop stands in front"
_BEHIND = "the engine did not draw what was recorded: cloth unsimulated or a step behind, or another LOD"
_APART = "the engine's camera or level of detail is not the recorded one, or a deformer moves its vertices"


class GateError(InputError):
    """The engine's images and the recorded surface disagree."""


@dataclass(frozen=True)
class Limits:
    """What an engine is held to.

    Attributes:
        tolerance_mm: The largest error of a matching pixel. Over those, each mesh part's median may be a
            tenth of it, and its 95th percentile half.
        hidden: The largest share of a mesh part that may be hidden.
        hidden_in: The parts for which that share is another.
        see_through: The largest share of a mesh part that may be see-through.
    """

    tolerance_mm: float
    hidden: float
    hidden_in: Mapping[str, float]
    see_through: float


class DepthGate:
    """Judges one sequence. Give it each frame in order, then ask for the verdict."""

    def __init__(self, name: str, take: StoredTake, camera_id: str, limits: Limits) -> None:
        self._name, self._take, self._camera, self._limits = name, take, take.cameras[camera_id], limits
        self._tolerance = limits.tolerance_mm / 1000
        self._close = self._tolerance * _MEDIAN_SHARE
        self._labels = take.topology.parts.astype(np.int64) * len(COVERINGS) + take.topology.coverings
        self._caps = np.array([limits.hidden_in.get(part, limits.hidden) for part in _MESH_PARTS])
        self._views: dict[int, View] = {}
        self._counts = np.zeros((len(_PART_OF_LABEL), _SEE_THROUGH + 1), np.int64)
        self._worst: tuple[int, int, Array] | None = None
        self._moving_pixels = 0
        self._ruined: tuple[str, str] | None = None

    def check(self, frame: int, depth: Array) -> tuple[View, Array]:
        """Our view of a frame, and which of its N pixels match (N,) the engine's `depth` (H, W) in metres."""
        self._views = {near: self._views.get(near) or self._view(near) for near in self._around(frame)}
        view = self._views[frame]
        error = view.read(depth) - view.depth
        matched = np.abs(error) <= self._tolerance
        bins = np.where(error < 0, _HIDDEN, _SEE_THROUGH)
        bins[matched] = np.searchsorted(_BIN_TOPS[:-1], np.abs(error[matched]) / self._tolerance)
        labels = self._labels[view.hits.triangle]
        np.add.at(self._counts, (labels, bins), 1)
        badness = len(error) - int(np.count_nonzero(np.abs(error) <= self._close))
        if self._worst is None or badness > self._worst[0]:
            self._worst = badness, frame, depth
        for other in self._views.keys() - {frame}:
            self._require_timing(frame, other, depth, labels)
        # A ruined frame is refused only after the next: a late first frame shows a pose that nobody recorded.
        if self._ruined:
            self._reject(*self._ruined)
        capped = matched[self._caps[_PART_OF_LABEL[labels]] < 1]
        if len(capped) >= _FEWEST_PIXELS and capped.mean() < _LEAST_MATCHED_IN_A_FRAME:
            cause = _IN_FRONT if (bins == _HIDDEN).sum() > 4 * (bins == _SEE_THROUGH).sum() else _APART
            self._ruined = f"only {capped.mean():.0%} of the subject matches in frame {frame}", cause
        return view, matched

    def verdict(self) -> dict[str, Any]:
        """The figures for the subject and each mesh part, if they are within the limits."""
        if self._ruined:
            self._reject(*self._ruined)
        if not self._counts.any():
            self._reject("the recorded surface is never in view", "the camera does not face the subject")
        limits, parts = self._limits, {}
        for part, cap, counts in zip(_MESH_PARTS, self._caps, _LABELS_OF_PART @ self._counts):
            if not counts.any():
                continue
            parts[part] = found = self._figures(counts)
            if found["pixels"] < _FEWEST_PIXELS:
                continue
            if found["see_through"] > limits.see_through:
                self._reject(_over(part, "is see-through", found["see_through"], limits.see_through), _BEHIND)
            if found["hidden"] > cap:
                self._reject(_over(part, "is hidden", found["hidden"], cap), _IN_FRONT)
            # Where most of a part is hidden, what matches may be the roots of the hair that hides it.
            for figure, share in ("median_mm", _MEDIAN_SHARE), ("p95_mm", _P95_SHARE):
                most = limits.tolerance_mm * share
                if found["hidden"] < 0.5 and round(found[figure] / most, 6) > 1:
                    self._reject(f"{part} has {figure} {found[figure]:.3g}, above {most:.3g}", _APART)
        whole = self._figures(self._counts.sum(axis=0))
        return {
            "tolerance_mm": limits.tolerance_mm,
            **whole,
            "moving_pixels": self._moving_pixels,
            "parts": parts,
        }

    def _around(self, frame: int) -> range:
        return range(max(frame - 1, 0), min(frame + 2, self._take.frames))

    def _view(self, frame: int) -> View:
        return view_of(self._camera.at(frame), self._take.mesh(frame), self._take.scenery)

    def _require_timing(self, frame: int, other: int, depth: Array, labels: Array) -> None:
        """Refuse if most of a mesh part's moving pixels have the depth of the `other` frame."""
        view, (hits, other_depth) = self._views[frame], self._views[other]
        then = view.read(hits.dense(other_depth, np.nan))
        moving = np.abs(then - view.depth) > 2 * self._close
        follows = moving & (np.abs(then - view.read(depth)) <= self._close)
        self._moving_pixels += int(np.count_nonzero(moving)) if other > frame else 0
        total, stray = (
            _LABELS_OF_PART @ np.bincount(labels[pixels], minlength=len(self._counts))
            for pixels in (moving, follows)
        )
        mistimed = [
            part for part, n, m in zip(_MESH_PARTS, total, stray) if n >= _FEWEST_PIXELS and m > n / 2
        ]
        if mistimed:
            finding = f"in frame {frame}, {', '.join(mistimed)} shows the surface of frame {other}"
            self._raise(finding, timing_cause(other - frame))

    def _figures(self, counts: Array) -> dict[str, Any]:
        """Shares, and percentiles of the matching pixels' error, each rounded up to the top of its bin."""
        pixels, below = int(counts.sum()), np.cumsum(counts[:_HIDDEN])
        median, p95 = _BIN_TOPS[np.searchsorted(below, below[-1] * np.array([0.5, 0.95]))]
        return {
            "pixels": pixels,
            "hidden": int(counts[_HIDDEN]) / pixels,
            "see_through": int(counts[_SEE_THROUGH]) / pixels,
            "median_mm": float(median * self._limits.tolerance_mm) if below[-1] else None,
            "p95_mm": float(p95 * self._limits.tolerance_mm) if below[-1] else None,
        }

    def _reject(self, finding: str, otherwise: str) -> NoReturn:
        """Refuse the sequence for a known fault if one explains the worst frame, and else for `otherwise`."""
        assert self._worst is not None
        _, frame, depth = self._worst
        subjects = {near - frame: self._take.mesh(near) for near in self._around(frame)}
        cause = likely_cause(self._camera.at(frame), subjects, self._take.scenery, depth, self._close)
        self._raise(finding, cause or otherwise)

    def _raise(self, finding: str, cause: str) -> NoReturn:
        raise GateError(f"{self._name}: rejected by the depth gate: {finding}. Likely cause: {cause}")


def _over(part: str, state: str, share: float, cap: float) -> str:
    return f"{share:.1%} of {part} {state}, above the cap of {cap:.0%}"
