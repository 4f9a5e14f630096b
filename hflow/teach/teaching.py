"""Runs one teacher over footage, and stores what it says as a submission. Finished videos are not redone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

import dynact4d
from dynact4d.base.errors import InputError
from dynact4d.base.files import json_digest
from dynact4d.methods.depth_models import MetricDepth
from dynact4d.submission.header import Track
from dynact4d.submission.layout import frame_file
from dynact4d.submission.prediction import Prediction
from dynact4d.submission.writer import SubmissionWriter
from hflow.data.footage import Footage, is_dataset
from hflow.teach.sam3d import sam3d_lesson
from hflow.teach.simulated import simulate


@dataclass(frozen=True)
class Teacher:
    """`lessons` gives a prediction for each frame; `source` is JSON that changes when they would."""

    name: str
    lessons: Callable[[Footage], Iterator[Prediction]]
    source: Callable[[Footage], object] = Footage.identity
    track: Track = "zero_shot"


def depth_teacher(model: str) -> Teacher:
    """Any metric depth model of `transformers`."""
    depth = MetricDepth(model)
    return Teacher(
        depth.model, lambda video: (Prediction(depth=depth(x)) for x in video.read(range(video.length)))
    )


def sam3d_teacher(folder: Path) -> Teacher:
    """SAM 3D Body's output, saved as `folder/NAME/000000.npz` for each frame of the footage called NAME."""

    def files(video: Footage) -> list[Path]:
        return [folder / frame_file(video.name, frame) for frame in range(video.length)]

    return Teacher(
        "SAM 3D Body",
        lambda video: (sam3d_lesson(file, video.size) for file in files(video)),
        lambda video: [video.identity(), [file.stat().st_mtime_ns for file in files(video) if file.exists()]],
    )


def simulated_teacher(root: Path) -> Teacher:
    """The truth of the dataset at `root`, with noise."""
    if not is_dataset(root):
        raise InputError(f"{root}: --simulated needs a rendered dataset, whose truth it starts from")
    dataset = dynact4d.load(root)
    return Teacher("simulated teacher", lambda video: simulate(dataset[video.name]), track="oracle")


def teach(teacher: Teacher, footage: Sequence[Footage], out: Path) -> None:
    writer = SubmissionWriter(out, method=teacher.name, track=teacher.track)
    for video in tqdm(footage, teacher.name, unit="video", disable=None):
        source = json_digest(teacher.source(video))
        if not writer.finished(video.name, range(video.length), source):
            writer.write_sequence(video.name, enumerate(teacher.lessons(video)), source)
