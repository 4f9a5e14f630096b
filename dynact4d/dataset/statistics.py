"""A few numbers that sum up a take's surface, to tell whether two renders of it agree."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.dataset.layout import Record

SPEED_TOLERANCE = 0.02
POSITION_TOLERANCE_MM = 5.0


class Tally:
    """Gathers statistics from a take's frames, one at a time."""

    def __init__(self) -> None:
        self._frames, self._travel, self._spread = 0, 0.0, 0.0
        self._centre, self._last = np.zeros(3), np.zeros((0, 3))

    def add(self, vertices: Array) -> None:
        """Count the next frame's (V, 3) world positions."""
        axes = np.array(vertices.T, np.float64, order="C")
        if self._frames:
            self._travel += float(np.sqrt(((axes - self._last) ** 2).sum(0)).mean())
        self._centre += axes.mean(1)
        self._spread += float(np.sqrt(axes.var(1).sum()))
        self._frames, self._last = self._frames + 1, axes

    def summary(self) -> Record:
        """Counts; and means over the take of a vertex's step, the centroid, and the RMS distance from it."""
        return {
            "frames": self._frames,
            "vertices": self._last.shape[1],
            "step_mm": round(1000 * self._travel / max(self._frames - 1, 1), 3),
            "centre_mm": np.round(1000 * self._centre / self._frames, 1).tolist(),
            "spread_mm": round(1000 * self._spread / self._frames, 1),
        }


def differences(found: Record, expected: Record) -> list[str]:
    """How one summary departs from another by more than cloth drifts between platforms."""
    tolerances = {
        "frames": 0,
        "vertices": 0,
        "step_mm": SPEED_TOLERANCE * expected["step_mm"],
        "centre_mm": POSITION_TOLERANCE_MM,
        "spread_mm": POSITION_TOLERANCE_MM,
    }
    return [
        f"{key} is {found[key]}, expected {expected[key]}"
        for key, tolerance in tolerances.items()
        if np.abs(np.subtract(found[key], expected[key])).max() > tolerance
    ]
