"""Which frames of a sequence a method is shown, and which are scored."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from dynact4d.base.errors import InputError, unknown_name

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence

ProtocolName = Literal["full", "lite"]
LITE_PAIRS = 15


@dataclass(frozen=True)
class Protocol:
    """`full` plays every `stride`-th frame; `lite` plays 16 of them, from a start set by the camera."""

    name: ProtocolName = "full"
    stride: int = 1

    def __post_init__(self) -> None:
        if self.name not in get_args(ProtocolName):
            raise InputError(unknown_name("protocol", self.name, get_args(ProtocolName)))
        if self.stride < 1:
            raise InputError(f"the stride must be 1 or more, not {self.stride}")

    def __str__(self) -> str:
        return f"{self.name}, stride {self.stride}"

    def window(self, length: int, camera_index: int, camera_count: int) -> range:
        """The frames played of a sequence of `length` frames."""
        span = LITE_PAIRS * self.stride
        if self.name == "full" or length - 1 < span:
            return range(0, length, self.stride)
        start = (length - 1 - span) * (2 * camera_index + 1) // (2 * camera_count)
        return range(start, start + span + 1, self.stride)

    def played(self, sequence: Sequence) -> range:
        """The frames that a method sees."""
        return self.window(len(sequence), sequence.camera_index, sequence.camera_count)

    def scored(self, sequence: Sequence) -> range:
        """The frames that need a prediction: all those played but the last."""
        return self.played(sequence)[:-1]


def camera_moves(sequence: Sequence, frames: range) -> bool:
    """Whether the camera's pose differs between any of `frames`."""
    poses = (sequence.camera(frame).camera_from_world.tobytes() for frame in frames)
    return not sequence.camera_is_fixed and len(set(poses)) > 1
