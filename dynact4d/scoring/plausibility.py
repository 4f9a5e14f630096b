"""Signs that predictions are in the wrong units or axes. Only signs: a poor method can look the same."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.scoring.sums import Evidence, SequenceScore

_PLAUSIBLE_RATIOS = {"flow": (1 / 200, 25), "depth": (1 / 20, 20), "joints": (1 / 5, 5)}
_CLEAR_GAIN, _CLEAR_COSINE = 0.25, 0.6


@dataclass
class Witness:
    """Gathers `Evidence`, frame by frame."""

    predicted: float = 0.0
    true: float = 0.0
    directions: Array = field(default_factory=lambda: np.zeros((3, 3)))
    count: int = 0

    def add_sizes(self, predicted: float, true: float) -> None:
        self.predicted += predicted
        self.true += true

    def add_directions(self, predicted: Array, true: Array) -> None:
        """Pairs of vectors (N, 3); those of no length are left out."""
        pair = np.stack([predicted, true]).astype(np.float64)
        lengths = np.linalg.norm(pair, axis=-1, keepdims=True)
        keep = (lengths > 0).all(axis=(0, 2))
        units = pair[:, keep] / lengths[:, keep]
        self.directions += np.einsum("ni,nj->ij", *units)
        self.count += int(keep.sum())

    def evidence(self) -> Evidence:
        directions = tuple(self.directions.ravel().tolist())
        return Evidence(predicted=self.predicted, true=self.true, directions=directions, count=self.count)


def scales(score: SequenceScore) -> dict[str, float]:
    """For flow, depth and joints, the one factor that makes their mean magnitude the true one."""
    return {name: found.true / found.predicted for name, found in score.evidence.items() if found.predicted}


def warnings(scores: Iterable[SequenceScore]) -> list[str]:
    """What looks wrong over all of `scores`."""
    totals: dict[str, Witness] = {}
    for score in scores:
        for name, found in score.evidence.items():
            total = totals.setdefault(name, Witness())
            total.add_sizes(found.predicted, found.true)
            total.directions += np.reshape(found.directions, (3, 3))
            total.count += found.count
    signs = (sign(name, total) for name, total in totals.items() for sign in (_units, _axes))
    return [text for text in signs if text]


def _units(name: str, total: Witness) -> str | None:
    if not total.true:
        return None
    ratio = total.predicted / total.true
    if name == "root":
        advice = "joints lie near the camera's origin: add the translation, or read only the aligned scores"
        return advice if ratio < 0.2 else None
    low, high = _PLAUSIBLE_RATIOS.get(name, (0, np.inf))
    if ratio == 0 or low < ratio < high:
        return None
    guess = "millimetres" if ratio > 300 else "centimetres" + " or metres per second" * (name == "flow")
    cause = f", and this looks like {guess}" if ratio > 1 else ""
    return (
        f"likely wrong units: {name} values are {ratio:.4g} times the true ones. The unit is the metre{cause}"
    )


def _axes(name: str, total: Witness) -> str | None:
    if not total.count:
        return None
    mean = total.directions / total.count
    order = max(itertools.permutations(range(3)), key=lambda order: np.abs(mean[order, range(3)]).sum())
    matches = mean[order, range(3)]
    best, given = np.abs(matches).sum(), np.trace(mean)
    if best < max(_CLEAR_COSINE, given + _CLEAR_GAIN):
        return None
    fix = ", ".join("-" * bool(match < 0) + "xyz"[axis] for axis, match in zip(order, matches))
    return (
        f"likely wrong axes: ({fix}) in place of (x, y, z) raises the mean cosine of {name} "
        f"from {given:.2f} to {best:.2f}. Axes are x right, y down, z forward"
        + ", and flow points forward in time"
        * (name == "flow")
    )
