"""From each sequence's sums to the figures that are reported, with their intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from dynact4d.base.arrays import Array
from dynact4d.scoring.sums import ALL, FlowSums, SequenceScore

RESAMPLES = 2000


class Metric(NamedTuple):
    """`task` is `flow`, `depth` or `pose`; `digits` is how many decimals tables show."""

    task: str
    title: str
    digits: int
    lower_is_better: bool = True


METRICS = {
    "nepe": Metric("flow", "nEPE", 3),
    "epe_mm": Metric("flow", "EPE mm", 2),
    "one_minus_cos": Metric("flow", "1-cos", 3),
    "acc_strict": Metric("flow", "AccS", 3, False),
    "acc_relax": Metric("flow", "AccR", 3, False),
    "acc_moving": Metric("flow", "Acc25", 3, False),
    "mae_mm": Metric("depth", "MAE mm", 1),
    "silog": Metric("depth", "SiLog", 2),
    "mpjpe_mm": Metric("pose", "MPJPE mm", 1),
    "root_mpjpe_mm": Metric("pose", "Root MPJPE mm", 1),
    "pa_mpjpe_mm": Metric("pose", "PA-MPJPE mm", 1),
}
TASKS = {
    task: [name for name, metric in METRICS.items() if metric.task == task]
    for task in ("flow", "depth", "pose")
}
"""Each task's metrics. The first is the one that rankings use."""


class Figure(NamedTuple):
    """A mean over `sequences` sequences; None if there are none. The 95% interval needs two source clips."""

    value: float | None
    interval: tuple[float, float] | None
    sequences: int


def per_sequence(score: SequenceScore, group: str = ALL, *, still: bool = False) -> list[float]:
    """One value for each of `METRICS`, NaN where there is nothing to measure.

    In nEPE's place stands its denominator, the EPE of no motion. A `group` of pixels has only flow metrics,
    and so has `still`, which scores no motion in place of the method.
    """
    flow = score.flow.get(group, FlowSums())
    if still:
        flow = flow._replace(error=flow.length, one_minus_cos=flow.moving, within=0, **score.still._asdict())
    depth, pose = score.depth, score.pose
    whole = group == ALL and not still
    ratios = [
        (1000 * flow.length, flow.pixels),
        (1000 * flow.error, flow.pixels),
        (flow.one_minus_cos, flow.moving),
        (flow.strict, flow.pixels),
        (flow.relax, flow.pixels),
        (flow.within, flow.moving),
        (1000 * depth.error, depth.pixels * whole),
        (depth.silog, depth.frames * whole),
        *((1000 * error, pose.frames * whole) for error in pose[1:]),
    ]
    return [total / count if count else math.nan for total, count in ratios]


@dataclass(frozen=True)
class Sample:
    """Rows of `per_sequence` values (S, M), and the source clip of each, which is the unit of resampling."""

    values: Array
    clips: Sequence[str]

    @classmethod
    def of(cls, scores: Sequence[SequenceScore], group: str = ALL, *, still: bool = False) -> Sample:
        rows = [per_sequence(score, group, still=still) for score in scores]
        return cls(
            np.reshape(rows, (-1, len(METRICS))), [score.attributes.get("clip", "") for score in scores]
        )

    def figures(self) -> dict[str, Figure]:
        return self._figures(self._means(self._weights))

    @property
    def no_motion_epe_mm(self) -> float | None:
        measured = self.values[~np.isnan(self.values[:, 0]), 0]
        return float(measured.mean()) if len(measured) else None

    def minus(self, other: Sample) -> dict[str, Figure]:
        """Paired differences, on the sequences that both can measure. The rows must correspond."""
        unpaired = np.isnan(self.values + other.values)
        first, second = (Sample(np.where(unpaired, np.nan, one.values), self.clips) for one in (self, other))
        return first._figures(first._means(self._weights) - second._means(self._weights))

    @cached_property
    def _clip_of_row(self) -> Array:
        return np.unique(np.array(self.clips, str), return_inverse=True)[1]

    @cached_property
    def _weights(self) -> Array:
        """(1 + RESAMPLES, clips): each clip once, then how often each resample draws it."""
        clips = len(set(self.clips))
        if clips < 2:
            return np.ones((1, clips))
        draws = np.random.default_rng(0).multinomial(clips, np.full(clips, 1 / clips), RESAMPLES)
        return np.vstack([np.ones(clips), draws])

    def _means(self, weights: Array) -> Array:
        """(len(weights), M) headline figures under each weighting of the clips."""
        totals, counts = np.zeros((2, weights.shape[1], len(METRICS)))
        np.add.at(totals, self._clip_of_row, np.nan_to_num(self.values))
        np.add.at(counts, self._clip_of_row, ~np.isnan(self.values))
        with np.errstate(divide="ignore", invalid="ignore"):
            # einsum, unlike BLAS, sums in one order whatever the number of threads.
            means = np.einsum("bc,cm->bm", weights, totals) / np.einsum("bc,cm->bm", weights, counts)
            means[:, 0] = np.where(means[:, 0] > 0, means[:, 1] / means[:, 0], np.nan)
        return means

    def _figures(self, means: Array) -> dict[str, Figure]:
        figures = {}
        for name, column, values in zip(METRICS, means.T, self.values.T):
            measured = ~np.isnan(values)
            clips = len(set(self._clip_of_row[measured]))
            if np.isnan(column[0]):
                figures[name] = Figure(None, None, 0)
            else:
                interval = _interval(column[1:], clips) if clips > 1 else None
                figures[name] = Figure(float(column[0]), interval, int(measured.sum()))
        return figures


def _interval(resampled: Array, clips: int) -> tuple[float, float]:
    """The expanded percentile interval (Hesterberg, Am. Stat. 2015): few clips need the extra width."""
    tail = special.ndtr(math.sqrt(clips / (clips - 1)) * special.stdtrit(clips - 1, 0.025))
    low, high = np.quantile(resampled[~np.isnan(resampled)], [tail, 1 - tail])
    return float(low), float(high)
