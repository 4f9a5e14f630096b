"""Points of reference: no motion, and oracles, which read the truth to show what a family can reach."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from dynact4d.base.errors import InputError
from dynact4d.methods.interface import Clip, Method, Prediction

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence


class Zero(Method):
    """Nothing moves."""

    name = "zero"
    inputs = ()

    def predict(self, clip: Clip) -> Iterator[Prediction]:
        for _ in range(len(clip)):
            yield Prediction(flow=np.zeros((1, 1, 3), np.float32))


class Oracle(Method):
    """The only kind of method that is handed the truth. Its results always rank as an oracle's."""

    inputs = ("truth",)
    track = "oracle"

    def predict(self, clip: Clip) -> Iterator[Prediction]:
        raise TypeError("an oracle needs the labelled sequence, not a clip")

    @abstractmethod
    def reveal(self, sequence: Sequence, frame: int, stride: int) -> Prediction:
        """The prediction for one frame."""


class Truth(Oracle):
    """The labels themselves, which checks the scorer."""

    name = "oracle-truth"

    def reveal(self, sequence: Sequence, frame: int, stride: int) -> Prediction:
        pixels = sequence.pixels(frame)
        box = pixels.hits.box
        return Prediction(
            flow=pixels.hits.dense(pixels.flow(stride), box=box),
            depth=pixels.hits.dense(pixels.depth(), box=box),
            box=np.array(box),
            joints=sequence.joints(frame) if sequence.has_joints else None,
        )


class Rigid(Oracle):
    """The subject's true mean motion, on all of its pixels: what tracking its position alone gives."""

    name = "oracle-rigid"

    def reveal(self, sequence: Sequence, frame: int, stride: int) -> Prediction:
        flow = sequence.pixels(frame).flow(stride)
        return Prediction(flow=(flow.sum(axis=0, dtype=np.float64) / max(len(flow), 1)).reshape(1, 1, 3))


class Planar(Oracle):
    """True 2D motion and true depth, each point keeping its depth: constant-depth lifting at its best."""

    name = "oracle-2d"

    def reveal(self, sequence: Sequence, frame: int, stride: int) -> Prediction:
        pixels = sequence.pixels(frame)
        points = pixels.points().astype(np.float64)
        moved = points + pixels.flow(stride)
        flow = moved * (points[:, 2:] / np.maximum(moved[:, 2:], 1e-3)) - points
        box = pixels.hits.box
        return Prediction(flow=pixels.hits.dense(flow, box=box), box=np.array(box))


class Body(Oracle):
    """The true unclothed body, spread as a mesh residual is: the best that a skeleton-bound method can do."""

    name = "oracle-body"

    def reveal(self, sequence: Sequence, frame: int, stride: int) -> Prediction:
        from dynact4d.submission.spreading import spread_mesh

        if sequence.topology.body_faces is None:
            raise InputError(f"{sequence.name} has no unclothed body, which {self.name} needs")
        camera = sequence.camera(frame)
        now, later = (camera.to_camera(sequence.vertices(index)) for index in (frame, frame + stride))
        return spread_mesh(camera, now, sequence.topology.body_faces, later - now)
