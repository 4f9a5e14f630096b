"""The footage that a folder holds."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from dynact4d.base.errors import InputError
from dynact4d.dataset.reader import Dataset
from dynact4d.submission.reader import Submission
from dynact4d.viewer import inferred
from dynact4d.viewer.compared import ComparedFootage
from dynact4d.viewer.footage import Footage, TrueFootage

Library = Mapping[str, Callable[[], Footage]]
"""By name, a function that opens each piece of footage."""


def open_library(
    folder: Path, *, only: str | None = None, stride: int | None = None, predictions: Path | None = None
) -> Library:
    """A dataset's sequences, or those of them that `predictions` cover, or the output of `hflow infer`."""
    if (folder / inferred.RECORD).is_file():
        if only or stride or predictions:
            raise InputError(
                f"{folder}: is the output of `hflow infer`, and takes no --only, --stride or --predictions"
            )
        return {folder.resolve().name: partial(inferred.InferredFootage, folder)}
    dataset = Dataset(folder)
    names, submission = dataset.select(only), None
    if predictions:
        submission = Submission(predictions)
        if stride not in (None, submission.header.stride):
            raise InputError(f"{predictions}: was made at stride {submission.header.stride}, not {stride}")
        scored = submission.header.plays.scored
        names = [name for name in names if any(submission.has(name, i) for i in scored(dataset[name])[:1])]
        if not names:
            raise InputError(f"{predictions}: holds the first scored frame of no chosen sequence of {folder}")
    return {name: partial(_open, dataset, name, stride or 1, submission) for name in names}


def _open(dataset: Dataset, name: str, stride: int, submission: Submission | None) -> Footage:
    sequence = dataset[name]
    take = name.partition("/")[0]
    others = [dataset[other] for other in dataset if other != name and other.partition("/")[0] == take]
    if submission:
        return ComparedFootage(sequence, submission, others)
    if sequence.has_flow and stride >= len(sequence) > 1:
        raise InputError(f"{name}: has {len(sequence)} frames, so no flow at stride {stride}")
    return TrueFootage(sequence, stride, others)
