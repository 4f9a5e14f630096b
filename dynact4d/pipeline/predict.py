"""Write a submission, from a method or from saved outputs, and extract the frames that a protocol plays."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from dynact4d.base.errors import InputError
from dynact4d.base.files import require_space
from dynact4d.base.progress import Progress
from dynact4d.base.spec import validate
from dynact4d.dataset.reader import Dataset
from dynact4d.dataset.sequence import Sequence
from dynact4d.methods.interface import Method
from dynact4d.methods.playback import play
from dynact4d.methods.registry import Recipe, built, card_of
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.runner import run_jobs
from dynact4d.submission.header import Header, MethodCard
from dynact4d.submission.prediction import Prediction
from dynact4d.submission.protocols import Protocol
from dynact4d.submission.writer import SubmissionWriter

if TYPE_CHECKING:
    from dynact4d.submission.converters import Source

Item = TypeVar("Item")
Predictions = Callable[[Sequence, range], Iterable[tuple[int, Prediction]]]
_PNG_BYTES_PER_PIXEL, _VIDEO_BYTES_PER_PIXEL = 1.2, 0.05


def predict(
    root: Path | str,
    method: str | Method,
    out: Path | str,
    *,
    protocol: Protocol | None = None,
    only: str | None = None,
    options: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    execution: Execution | None = None,
) -> tuple[int, int]:
    """Store a method's predictions in the folder `out`. Returns how many sequences were written, and kept.

    A sequence that an earlier run of the same named method finished is kept. One that it only began starts
    again, since a method may carry state from frame to frame.
    """
    dataset = Dataset(root)
    runnable, card, execution = for_method(method, options, execution or Execution())
    names = execution.share(dataset.select(only))
    protocol = protocol or Protocol()
    # Nothing tells whether an instance is still the one that wrote the folder, so it never resumes.
    fingerprint = runnable.fingerprint if isinstance(runnable, Recipe) else uuid.uuid4().hex
    writer = _writer(out, Header.of(card, protocol, fingerprint), overwrite, execution)
    todo = [
        name
        for name in names
        if not writer.finished(name, protocol.scored(dataset[name]), dataset[name].digest)
    ]
    _write(dataset, todo, partial(scored_predictions, runnable), writer, execution, "Predicting")
    return len(todo), len(names) - len(todo)


def convert(
    root: Path | str,
    source: Source,
    out: Path | str,
    *,
    protocol: Protocol | None = None,
    only: str | None = None,
    declared: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    execution: Execution | None = None,
) -> int:
    """Turn saved outputs into a submission in the folder `out`. Returns the number of sequences.

    Args:
        declared: keys of `submission.json` that the format does not tell, such as `method` and `track`.
    """
    dataset, execution = Dataset(root), execution or Execution()
    names = execution.share(dataset.select(only))
    if source.folder.resolve().is_relative_to(Path(out).resolve()):
        raise InputError(f"{out} holds the outputs to convert; choose another folder for the submission")
    card = validate(MethodCard, {**dict(source.card()), **(declared or {})}, "convert")
    writer = _writer(out, Header.of(card, protocol or Protocol()), overwrite, execution)
    _write(dataset, names, source.predictions, writer, execution, "Converting")
    return len(names)


def extract_frames(
    root: Path | str, out: Path, protocol: Protocol, *, only: str | None, video: bool, execution: Execution
) -> int:
    """Write the frames that `protocol` plays as pictures or videos. Returns the number of frames."""
    from dynact4d.submission.frames import extract

    dataset = Dataset(root)
    frames = {name: len(protocol.played(dataset[name])) for name in execution.share(dataset.select(only))}
    new = (name for name in frames if not (out / f"{name}.json").exists())
    pixels = sum(frames[name] * dataset[name].width * dataset[name].height for name in new)
    require_space(out, pixels * (_VIDEO_BYTES_PER_PIXEL if video else _PNG_BYTES_PER_PIXEL))
    for_sequences(dataset, frames, protocol, partial(extract, out.absolute(), video), execution, "Extracting")
    return sum(frames.values())


def for_sequences(
    dataset: Dataset,
    names: Iterable[str],
    protocol: Protocol,
    work: Callable[[Sequence, range, Progress], Item],
    execution: Execution,
    title: str,
) -> dict[str, Item]:
    """Call `work` with each sequence and its frames played, as a job of its own."""
    jobs = []
    for name in names:
        played = protocol.played(dataset[name])
        jobs.append(Job(name, partial(_open_and_call, work, dataset, name, played), max(len(played) - 1, 1)))
    return run_jobs(jobs, execution, title=title)


def _open_and_call(
    work: Callable[[Sequence, range, Progress], Item],
    dataset: Dataset,
    name: str,
    played: range,
    progress: Progress,
) -> Item:
    """A job holds a name, not a sequence, so that finished jobs keep no decoder or surface alive."""
    return work(dataset[name], played, progress)


def for_method(
    method: str | Method, options: Mapping[str, Any] | None, execution: Execution
) -> tuple[Recipe | Method, MethodCard, Execution]:
    """What to send to workers, the method's card, and an execution that suits it. Building it checks it."""
    if options and not isinstance(method, str):
        raise InputError("options go with a method's name, not with an instance")
    runnable = Recipe(method, dict(options or {})) if isinstance(method, str) else method
    instance = built(runnable)
    if execution.workers is None and execution.ray is None and instance.runs_a_network():
        execution = replace(execution, workers=1)
    return runnable, card_of(instance), execution


def reporting(items: Iterable[Item], progress: Progress) -> Iterator[Item]:
    """The items, each counted as a frame once it has been dealt with."""
    for item in items:
        yield item
        progress(1)


def scored_predictions(
    method: Recipe | Method, sequence: Sequence, played: range
) -> Iterator[tuple[int, Prediction]]:
    """The method's predictions, without any for the last frame played, which is not scored."""
    return (pair for pair in play(built(method), sequence, played) if pair[0] != played[-1])


def _writer(out: Path | str, header: Header, overwrite: bool, execution: Execution) -> SubmissionWriter:
    if overwrite and execution.shard:
        raise InputError(
            "with --shard, --overwrite would discard the other shards' work; empty the folder first"
        )
    return SubmissionWriter(Path(out).absolute(), overwrite=overwrite, **dict(header))


def _write(
    dataset: Dataset,
    names: list[str],
    make: Predictions,
    writer: SubmissionWriter,
    execution: Execution,
    title: str,
) -> None:
    pending = {name: (dataset[name].digest, len(writer.header.plays.scored(dataset[name]))) for name in names}
    work = partial(_write_sequence, make, writer, pending)
    for_sequences(dataset, names, writer.header.plays, work, execution, title)


def _write_sequence(
    make: Predictions,
    writer: SubmissionWriter,
    pending: Mapping[str, tuple[str, int]],
    sequence: Sequence,
    played: range,
    progress: Progress,
) -> None:
    def fitting() -> Iterator[tuple[int, Prediction]]:
        """The size of a prediction is known only once there is one, so the check for space comes then."""
        for frame, prediction in make(sequence, played):
            if frame == played[0]:
                left = sum(
                    count
                    for name, (digest, count) in pending.items()
                    if not writer.finished(name, (), digest)
                )
                require_space(
                    writer.root, left * sum(2 * array.size for array in prediction.arrays().values())
                )
            yield frame, prediction

    writer.write_sequence(sequence.name, reporting(fitting(), progress), sequence.digest)
