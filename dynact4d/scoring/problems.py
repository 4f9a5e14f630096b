"""What stops predictions from being scored, gathered so that one message lists it all."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from dynact4d.submission.layout import frame_file

_MOST_LINES = 8


class Problems:
    """Frames, by cause and then by sequence."""

    def __init__(self) -> None:
        self.frames: dict[str, dict[str, list[int]]] = {}

    def __bool__(self) -> bool:
        return bool(self.frames)

    def add(self, cause: str, sequence: str, frames: Iterable[int]) -> None:
        for frame in frames:
            self.frames.setdefault(cause, {}).setdefault(sequence, []).append(frame)

    def update(self, other: Problems) -> None:
        for cause, places in other.frames.items():
            for sequence, frames in places.items():
                self.add(cause, sequence, frames)

    def lines(self, stride: int) -> list[str]:
        """For each cause its first file, then where else it occurs."""
        lines = []
        for cause, places in self.frames.items():
            first, frames = next(iter(places.items()))
            count = sum(map(len, places.values()))
            lines.append(
                f"- {frame_file(first, frames[0])} {cause}" + f" ({count} frames in all)" * (count > 1)
            )
            if count > 1:
                shown = itertools.islice(places.items(), _MOST_LINES)
                lines += [f"    {name}: {_runs(frames, stride)}" for name, frames in shown]
            if len(places) > _MOST_LINES:
                lines.append(f"    and {len(places) - _MOST_LINES} more sequences")
        return lines


def _runs(frames: list[int], stride: int) -> str:
    """Such as "frames 0-14, 20"."""
    runs = [
        [frame for _, frame in run]
        for _, run in itertools.groupby(enumerate(frames), lambda pair: pair[1] - pair[0] * stride)
    ]
    parts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return "frame" + "s" * (len(frames) > 1) + " " + ", ".join(parts[:20] + ["..."] * (len(parts) > 20))
