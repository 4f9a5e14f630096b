"""Stream a sequence through a method, handing it only what it declares."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dynact4d.base.errors import InputError
from dynact4d.methods.interface import Clip, Frame, Method, Prediction
from dynact4d.methods.references import Oracle

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence


def play(method: Method, sequence: Sequence, played: range) -> Iterator[tuple[int, Prediction]]:
    """(frame, prediction) for the frames played; the last only if the method gives it.

    Each prediction carries the time spent in the method, without that of decoding the frames.
    """
    if len(played) < 2:
        return
    if isinstance(method, Oracle):
        yield from ((frame, method.reveal(sequence, frame, played.step)) for frame in played[:-1])
        return
    start = time.perf_counter()

    def frames() -> Iterator[Frame]:
        nonlocal start
        for index in played:
            paused = time.perf_counter()
            frame = _frame(sequence, index, method.inputs)
            start += time.perf_counter() - paused
            yield frame

    clip = Clip(frames(), len(played), sequence.width, sequence.height, sequence.fps / played.step)
    who = f"{type(method).__name__}.predict"
    count = 0
    for count, prediction in enumerate(method.predict(clip) or (), 1):
        seconds = time.perf_counter() - start
        if not isinstance(prediction, Prediction):
            raise InputError(f"{who} gave a {type(prediction).__name__}; expected a Prediction")
        if count > len(played):
            raise InputError(f"{who} gave more predictions than the {len(played)} frames of {sequence.name}")
        yield played[count - 1], replace(prediction, seconds=seconds + (prediction.seconds or 0))
        start = time.perf_counter()
    if count < len(played) - 1:
        raise InputError(
            f"{who} gave {count} predictions for {sequence.name}, which needs {len(played) - 1}; "
            "give Prediction(missed=True) for a frame that it cannot handle"
        )


def _frame(sequence: Sequence, index: int, inputs: tuple[str, ...]) -> Frame:
    hits = sequence.pixels(index).hits if "box" in inputs else None
    return Frame(
        rgb=sequence.rgb(index),
        intrinsics=sequence.camera(index).K.copy() if "intrinsics" in inputs else None,
        box=np.array(hits.box) if hits else None,
    )
