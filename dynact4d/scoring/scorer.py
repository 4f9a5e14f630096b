"""Score one sequence, frame by frame, on the subject's pixels alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.raster import Hits
from dynact4d.scoring import error_maps, pose
from dynact4d.scoring.pixels import GROUPS, add_flow, as_float32, empty_sums, interior
from dynact4d.scoring.plausibility import Witness
from dynact4d.scoring.problems import Problems
from dynact4d.scoring.sums import ALL, DepthSums, FlowSums, PoseSums, SequenceScore, StillSums, WorstFrame
from dynact4d.submission.header import MethodCard
from dynact4d.submission.prediction import SCORED, Prediction, sample
from dynact4d.submission.protocols import camera_moves
from dynact4d.submission.skeletons import joint_rows

if TYPE_CHECKING:
    from dynact4d.dataset.pixels import SubjectPixels
    from dynact4d.dataset.sequence import Sequence

_DIRECTIONS_PER_FRAME = 256


@dataclass(frozen=True)
class Outcome:
    """A sequence's score, which stands only if there are no problems.

    Attributes:
        lacking: for each of flow, depth and joints, the frames that are not missed and do not have it.
    """

    score: SequenceScore
    problems: Problems
    lacking: dict[str, list[int]]


class Scorer:
    """Call `add` for each scored frame, then `finish`. A bad frame is noted and the rest go on.

    Args:
        scales: factors for `flow`, `depth` and `joints`, for scale-aligned scores.
        seconds: the time taken by a frame whose prediction does not tell.
    """

    def __init__(
        self,
        sequence: Sequence,
        played: range,
        card: MethodCard,
        scales: Mapping[str, float] | None = None,
        seconds: float | None = None,
    ) -> None:
        # Once glibc has freed a block this large it keeps freed memory, and each frame's temporaries are not
        # paged in anew. That saves a quarter of the time; elsewhere it does nothing.
        np.empty(30 << 20, np.uint8)
        self._sequence, self._played, self._card, self._scales = sequence, played, card, scales or {}
        self._camera_moves = camera_moves(sequence, played)
        self._problems = Problems()
        self._lacking: dict[str, list[int]] = {name: [] for name in SCORED}
        self._gives: set[str] = set()
        self._missed = 0
        self._usual_seconds = seconds
        self._seconds: list[float] = []
        self._flow, self._depth, self._pose = empty_sums(), np.zeros(4), np.zeros(4)
        self._witnesses: dict[str, Witness] = defaultdict(Witness)
        self._worst: tuple[float, int, Hits, Array] | None = None

    def refuse(self, frame: int, cause: str) -> None:
        """Note why a frame cannot be scored."""
        self._problems.add(cause, self._sequence.name, [frame])

    def add(self, frame: int, prediction: Prediction) -> None:
        seconds = self._usual_seconds if prediction.seconds is None else prediction.seconds
        if seconds is not None:
            self._seconds.append(seconds)
        if prediction.missed:
            self._missed += 1
        arrays = {} if prediction.missed else self._usable(frame, prediction)
        if "joints" in arrays:
            self._add_joints(frame, arrays["joints"])
        maps = {name: arrays[name] for name in ("flow", "depth") if name in arrays}
        if not self._sequence.has_labels:
            # The subject could be anywhere, so every cell must be fit to score.
            for name, grid in maps.items():
                self._checked(frame, name, grid)
        elif (maps or prediction.missed) and len(pixels := self._sequence.pixels(frame)):
            place = prediction.box, pixels.rows, pixels.columns, (self._sequence.width, self._sequence.height)
            values = {name: self._checked(frame, name, sample(grid, *place)) for name, grid in maps.items()}
            flow = np.zeros((len(pixels), 3), np.float32) if prediction.missed else values.get("flow")
            if flow is not None and self._sequence.has_flow:
                self._add_flow(frame, pixels, flow, prediction.missed)
            if (depth := values.get("depth")) is not None:
                self._add_depth(depth, pixels.depth())

    def finish(self) -> Outcome:
        groups = {ALL: self._flow.sum(axis=tuple(range(len(GROUPS))))}
        for axis, (breakdown, names) in enumerate(GROUPS.items()):
            sums = self._flow.sum(axis=tuple(other for other in range(len(GROUPS)) if other != axis))
            groups |= {f"{breakdown}/{name}": row for name, row in zip(names, sums)}
        kept = len(FlowSums._fields)
        worst = None
        if self._worst is not None:
            epe, frame, hits, errors = self._worst
            worst = WorstFrame(frame=frame, epe_mm=1000 * epe, picture=error_maps.encode(hits, errors))
        frames = len(self._played[:-1])
        score = SequenceScore(
            digest=self._sequence.digest,
            attributes={key: str(value) for key, value in self._sequence.attributes.items()},
            camera_moves=self._camera_moves,
            frames=frames,
            missed=self._missed,
            seconds=sum(self._seconds) if len(self._seconds) == frames else None,
            gives=tuple(name for name in SCORED if name in self._gives),
            flow={name: FlowSums(*row[:kept].tolist()) for name, row in groups.items() if row[0]},
            still=StillSums(*groups[ALL][kept:].tolist()),
            depth=DepthSums(*self._depth.tolist()),
            pose=PoseSums(*self._pose.tolist()),
            evidence={name: witness.evidence() for name, witness in sorted(self._witnesses.items())},
            worst=worst,
        )
        return Outcome(score, self._problems, self._lacking)

    def _usable(self, frame: int, prediction: Prediction) -> dict[str, Array]:
        """The arrays that have the right shapes."""
        arrays, faults = prediction.arrays(), prediction.problems()
        for fault in faults.values():
            self.refuse(frame, f"has a wrong array: {fault}")
        if given := arrays.keys() & SCORED:
            self._gives |= given
            for name in self._lacking.keys() - given:
                self._lacking[name].append(frame)
        else:
            self.refuse(frame, "holds none of flow, depth and joints, and is not declared as missed")
        return (
            {} if "box" in faults else {name: array for name, array in arrays.items() if name not in faults}
        )

    def _checked(self, frame: int, name: str, values: Array) -> Array | None:
        """The values as float32, scaled; None if any cannot be scored."""
        values = as_float32(values)
        place = " on the subject's pixels" * (name != "joints" and self._sequence.has_labels)
        if not np.isfinite(values).all():
            self.refuse(frame, f"has non-finite values (NaN or infinity) in {name}{place}")
        elif name == "depth" and values.min() <= 0:
            self.refuse(frame, f"has a depth of zero or less{place}")
        else:
            return values * np.float64(self._scales[name]) if name in self._scales else values
        return None

    def _add_flow(self, frame: int, pixels: SubjectPixels, predicted: Array, missed: bool) -> None:
        stride = self._played.step
        true, motion = pixels.flow(stride), None
        if self._camera_moves and self._card.flow_frame == "camera_to_camera":
            true, motion = pixels.flow(stride, frame="camera_to_camera"), true
        elif self._camera_moves and self._card.flow_frame == "first_camera":
            first, now = (
                self._sequence.camera(i).camera_from_world[:3, :3] for i in (self._played[0], frame)
            )
            true = true @ (first @ np.linalg.inv(now)).T
        seconds, topology = stride / self._sequence.fps, self._sequence.topology
        face_labels = topology.coverings, topology.parts
        pixel_labels = pixels.hits.triangle, pixels.visible(stride), interior(pixels.hits)
        errors, (error, claimed, length) = add_flow(
            self._flow, predicted, true, motion, seconds, face_labels, pixel_labels
        )
        if not missed:
            step = len(true) // _DIRECTIONS_PER_FRAME + 1
            self._witnesses["flow"].add_sizes(claimed, length)
            self._witnesses["flow"].add_directions(predicted[::step], true[::step])
        if self._worst is None or error / len(true) > self._worst[0]:
            self._worst = error / len(true), frame, pixels.hits, errors

    def _add_depth(self, predicted: Array, true: Array) -> None:
        predicted, true = predicted.astype(np.float64), true.astype(np.float64)
        self._depth += len(true), np.abs(predicted - true).sum(), 1, 100 * np.log(predicted / true).std()
        self._witnesses["depth"].add_sizes(predicted.sum(), true.sum())

    def _add_joints(self, frame: int, joints: Array) -> None:
        rows = joint_rows(self._card.shared_joints)
        shared = self._checked(frame, "joints", joints[rows])
        if shared is None or not (self._sequence.has_labels and self._sequence.has_joints):
            return
        predicted, true = np.zeros((24, 3)), self._sequence.joints(frame).astype(np.float64)
        predicted[rows] = shared
        self._pose += 1, *pose.pose_errors(predicted, true, rows)
        roots = pose.root(predicted), pose.root(true)
        limbs = predicted[rows] - roots[0], true[rows] - roots[1]
        self._witnesses["root"].add_sizes(*np.linalg.norm(roots, axis=-1))
        self._witnesses["joints"].add_sizes(*np.linalg.norm(limbs, axis=-1).sum(axis=-1))
        self._witnesses["joints"].add_directions(*limbs)
