"""Run with: dynact4d eval DATASET --method eval/example_method.py:Drift --protocol lite"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from dynact4d.methods.interface import Clip, Method, Prediction


class Drift(Method):
    inputs = ("rgb", "intrinsics", "box")  # The whole person moves as the box's centre does, 4 m away.

    def predict(self, clip: Clip) -> Iterator[Prediction]:
        for now, later in pairwise(clip):
            if now.box is None or later.box is None:
                yield Prediction(missed=True)
            else:
                pixels = (later.box - now.box).reshape(2, 2).mean(axis=0)
                yield Prediction(flow=[[[*(4 * pixels / np.diag(now.intrinsics)[:2]), 0.0]]])
