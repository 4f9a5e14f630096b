"""A sequence's truth with a submission's prediction beside it, read as scoring reads it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.dataset.pixels import SubjectPixels
from dynact4d.dataset.sequence import Sequence
from dynact4d.submission.prediction import Prediction, sample
from dynact4d.submission.reader import Submission
from dynact4d.submission.skeletons import joint_rows
from dynact4d.viewer.footage import Guess, Shot, TrueFootage


class ComparedFootage(TrueFootage):
    """The frames that the submission's protocol scores. Flow is compared if both have it, and else depth."""

    def __init__(self, sequence: Sequence, submission: Submission, others: Iterable[Sequence] = ()) -> None:
        super().__init__(sequence, submission.header.stride, others)
        self._submission = submission
        self.frames = submission.header.plays.scored(sequence)
        if not self.frames:
            raise InputError(f"{sequence.name}: is too short to have a frame scored at stride {self.stride}")

    def shot(self, frame: int) -> Shot:
        shot, pixels = super().shot(frame), self.sequence.pixels(frame)
        prediction, where = (
            self._submission.read(self.sequence.name, frame),
            f"{self.sequence.name}, frame {frame}",
        )
        if problems := prediction.problems():
            raise InputError(f"{where}: the prediction's {'; '.join(problems.values())}")
        flow = None
        if shot.flow is not None and (prediction.missed or prediction.flow is not None):
            measure = "Missed: end-point error" if prediction.missed else "End-point error"
            miss = self._flow_miss(pixels, prediction)
            error, flow = np.linalg.norm(miss, axis=1), shot.flow + pixels.hits.dense(miss)
        elif prediction.depth is not None and not prediction.missed:
            measure = "Depth error"
            error = np.abs(self._sampled(prediction.depth, prediction, pixels) - pixels.depth())
        else:
            measure, error = "No flow or depth predicted", np.full(len(pixels), np.nan)
        joints = None
        if prediction.joints is not None:
            joints, rows = np.full((24, 3), np.nan), joint_rows(self._submission.header.shared_joints)
            joints[rows] = prediction.joints[rows]
        return replace(shot, guess=Guess(measure, pixels.hits.dense(error), flow, joints))

    def _flow_miss(self, pixels: SubjectPixels, prediction: Prediction) -> Array:
        """(N, 3) predicted less true flow, in the axes of this frame's camera."""
        true, flow_frame = pixels.flow(self.stride), self._submission.header.flow_frame
        if prediction.missed or prediction.flow is None:
            return -true
        predicted = self._sampled(prediction.flow, prediction, pixels)
        if flow_frame == "camera_to_camera":
            miss = predicted - pixels.flow(self.stride, frame="camera_to_camera")
            return miss @ self._turn(pixels.index + self.stride, pixels.index)
        axes = self.frames[0] if flow_frame == "first_camera" else pixels.index
        return np.asarray(predicted @ self._turn(axes, pixels.index) - true)

    def _turn(self, source: int, target: int) -> Array:
        """(3, 3) takes row vectors from one frame's camera axes to another's."""
        before, after = (self.sequence.camera(i).camera_from_world[:3, :3] for i in (source, target))
        return np.asarray(before @ after.T, np.float32)

    def _sampled(self, grid: Array, prediction: Prediction, pixels: SubjectPixels) -> Array:
        size = self.sequence.width, self.sequence.height
        return sample(grid, prediction.box, pixels.rows, pixels.columns, size).astype(np.float32)
