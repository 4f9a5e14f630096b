"""What a method implements, and what it is handed."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dynact4d.base.arrays import Array
from dynact4d.submission.prediction import Prediction

if TYPE_CHECKING:
    from dynact4d.submission.header import FlowFrame, Track

__all__ = ["Clip", "Frame", "Method", "Prediction"]

INPUTS = ("rgb", "intrinsics", "box")


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame, as a method sees it.

    Attributes:
        rgb: (H, W, 3) uint8, sRGB.
        intrinsics: (3, 3) in pixels, whose centres lie at +0.5. None unless the method asks for it.
        box: (x0, y0, x1, y1) tight around the subject. None unless the method asks for it, or if the subject
            is out of sight.
    """

    rgb: Array
    intrinsics: Array | None = None
    box: Array | None = None


@dataclass(frozen=True, eq=False)
class Clip:
    """The frames played of one sequence. Iterate once: each is decoded when it is asked for.

    Attributes:
        fps: frames played per second, which is the sequence's rate over the stride.
    """

    frames: Iterator[Frame]
    length: int
    width: int
    height: int
    fps: float

    def __iter__(self) -> Iterator[Frame]:
        return self.frames

    def __len__(self) -> int:
        return self.length


class Method(ABC):
    """Subclass this. Each worker builds one instance, with `--option KEY=VALUE` as keyword arguments.

    Attributes:
        name: shown in tables; by default the class's name.
        inputs: `rgb`, and `intrinsics` or `box` if the method needs them.
        flow_frame: the frame of reference of the flow that it predicts.
        track: `trained` if it has seen this generator's output.
        shared_joints: if its skeleton is not SMPL's, the SMPL joints that it has.
    """

    name: str = ""
    inputs: tuple[str, ...] = ("rgb",)
    flow_frame: FlowFrame = "camera"
    track: Track = "zero_shot"
    shared_joints: tuple[str, ...] | None = None

    @abstractmethod
    def predict(self, clip: Clip) -> Iterable[Prediction]:
        """Yield one prediction for each frame, in order. The last frame has no flow, and may be left out."""

    def runs_a_network(self) -> bool:
        """If so, one worker is the default: a network uses all cores or the GPU, and copies may not fit."""
        return any(framework in sys.modules for framework in ("torch", "jax", "tensorflow", "onnxruntime"))
