"""H-Flow against the lifting baselines on the same frames, in one run on one core: accuracy and time.

    python benchmarks/hflow_speed.py DATASET --only 'val-00[0-3]*/cam0'

Times are CPU seconds inside the method, after loading and a warm-up, without decoding or scoring.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace

import cv2
import torch

from dynact4d.methods.interface import Clip, Method, Prediction
from dynact4d.methods.registry import Recipe
from dynact4d.pipeline.evaluate import evaluate
from dynact4d.pipeline.jobs import Execution

METHODS = ("hflow", "dis+zoedepth", "dis+zoedepth-constant", "dis+box")


class Timed(Method):
    """Another method, with a stopwatch."""

    def __init__(self, name: str) -> None:
        self._method = Recipe(name).build()
        self.name, self.inputs, self.flow_frame = name, self._method.inputs, self._method.flow_frame
        self.seconds, self.frames = 0.0, 0

    def predict(self, clip: Clip) -> Iterator[Prediction]:
        frames = list(clip)
        if not self.frames:  # Upside down, so that the depth cache learns nothing from it.
            warm_up = (replace(frame, rgb=frame.rgb[::-1].copy()) for frame in frames[:2])
            list(self._method.predict(replace(clip, frames=warm_up, length=2)))
        start = time.process_time()
        predictions = list(self._method.predict(replace(clip, frames=iter(frames))))
        self.seconds += time.process_time() - start
        self.frames += len(frames)
        yield from predictions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--only")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    print("| Method | EPE (mm) | nEPE | CPU ms a frame |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["DYNACT4D_CACHE"] = cache
        for name in METHODS:
            method = Timed(name)
            figures = evaluate(
                arguments.dataset, method=method, protocol="lite", only=arguments.only, execution=Execution(1)
            ).figures
            cost = (
                "depth from the row above"
                if "constant" in name
                else f"{1e3 * method.seconds / method.frames:.0f}"
            )
            print(
                f"| `{name}` | {figures['epe_mm'].value:.2f} | {figures['nepe'].value:.3f} | {cost} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
