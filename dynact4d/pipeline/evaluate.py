"""Score a method or a submission on a dataset, one job for each sequence."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from dynact4d.base.errors import InputError
from dynact4d.base.progress import Progress, no_progress
from dynact4d.dataset.reader import Dataset
from dynact4d.dataset.sequence import Sequence
from dynact4d.methods.interface import Method
from dynact4d.methods.registry import Recipe
from dynact4d.pipeline.jobs import Execution
from dynact4d.pipeline.predict import for_method, for_sequences, reporting, scored_predictions
from dynact4d.scoring import plausibility
from dynact4d.scoring.problems import Problems
from dynact4d.scoring.result import Benchmark, Result
from dynact4d.scoring.scorer import Outcome, Scorer
from dynact4d.submission.header import Header, MethodCard
from dynact4d.submission.protocols import Protocol, ProtocolName
from dynact4d.submission.reader import MISSING, FrameError, Submission
from dynact4d.submission.writer import SubmissionWriter, pack


def evaluate(
    root: Path | str,
    *,
    method: str | Method | None = None,
    predictions: Path | str | None = None,
    protocol: ProtocolName | None = None,
    stride: int | None = None,
    only: str | None = None,
    options: Mapping[str, Any] | None = None,
    align_scale: bool = False,
    execution: Execution | None = None,
) -> Result:
    """Score `method`, which is a `--method` name or an instance, or the submission at `predictions`.

    Args:
        protocol, stride: by default `full` and 1, or the submission's own, which they must not contradict.
        options: keyword arguments for a named method.
        align_scale: rescale each sequence's flow, depth and joints to the truth's mean magnitude.

    Raises:
        InputError: lists every frame that cannot be scored.
    """
    if (method is None) == (predictions is None):
        raise InputError("give either --method or --predictions")
    dataset = Dataset(root)
    if not dataset.has_labels:
        raise InputError(f"{root} was packed without labels; `dynact4d submit` checks and packs a submission")
    execution = execution or Execution()
    if method is not None:
        plays = Protocol(protocol or "full", 1 if stride is None else stride)
        runnable, card, execution = for_method(method, options, execution)
        score = partial(_score_method, runnable, align_scale)
        header = Header.of(card, plays, runnable.fingerprint if isinstance(runnable, Recipe) else None)
        return _run(dataset, only, header, score, align_scale, execution, card.method)
    if options:
        raise InputError("--option and --checkpoint go with --method, not with --predictions")
    assert predictions is not None
    header = Submission(predictions).header
    for name, flag in (("protocol", protocol), ("stride", stride)):
        if flag not in (None, getattr(header, name)):
            raise InputError(
                f"--{name} {flag} contradicts {predictions}, whose {name} is {getattr(header, name)}"
            )
    score = partial(_score_stored, Path(predictions).absolute(), False, align_scale)
    return _run(dataset, only, header, score, align_scale, execution, str(predictions))


def submit(
    root: Path | str,
    predictions: Path,
    archive: Path | None,
    *,
    only: str | None = None,
    execution: Execution | None = None,
) -> Result:
    """Validate and score a submission, checksums included, and only then pack it into `archive`.

    On a dataset without labels the result has no figures.
    """
    dataset, submission = Dataset(root), Submission(predictions)
    header, execution = submission.header, execution or Execution()
    if execution.shard:
        raise InputError("submit packs one whole submission; --shard goes with eval")
    if archive is not None and archive.resolve() == predictions.resolve():
        raise InputError(f"{archive} is the submission itself; choose another name for the zip")
    score = partial(_score_stored, predictions.absolute(), True, False)
    result = _run(dataset, only, header, score, False, execution, str(predictions))
    if archive is not None:
        pack(submission, {name: header.plays.scored(dataset[name]) for name in result.sequences}, archive)
    return result


def _run(
    dataset: Dataset,
    only: str | None,
    header: Header,
    score: partial[Outcome],
    aligned: bool,
    execution: Execution,
    source: str,
) -> Result:
    names, card, protocol = execution.share(dataset.select(only)), header.card, header.plays
    outcomes = for_sequences(dataset, names, protocol, partial(score, card), execution, "Scoring")
    benchmark = Benchmark(
        name=dataset.name, version=dataset.version, engine=dataset.engine, sequences=len(dataset.planned)
    )
    result = Result(
        benchmark=benchmark,
        protocol=protocol.name,
        stride=protocol.stride,
        scale_aligned=aligned,
        method=card,
        fingerprint=header.fingerprint,
        sequences={},
    ).with_sequences({name: outcome.score for name, outcome in outcomes.items()})
    if problems := _problems(outcomes):
        lines = [f"{source} cannot be scored (protocol {protocol}):", *problems.lines(protocol.stride)]
        lines += [f"- {warning}" for warning in result.warnings]
        if MISSING in problems.frames:
            lines.append(
                "Store missed=True for a frame that the method cannot handle. --only scores some of the "
                "sequences, and `dynact4d frames` lists the frames of a protocol."
            )
        raise InputError("\n".join(lines))
    return result


def _problems(outcomes: Mapping[str, Outcome]) -> Problems:
    problems = Problems()
    given = sorted({kind for outcome in outcomes.values() for kind in outcome.score.gives})
    for name, outcome in outcomes.items():
        problems.update(outcome.problems)
        for kind in given:
            problems.add(f"has no {kind}, though other frames have", name, outcome.lacking[kind])
    return problems


def _score_method(
    method: Recipe | Method,
    aligned: bool,
    card: MethodCard,
    sequence: Sequence,
    played: range,
    progress: Progress,
) -> Outcome:
    predictions = reporting(scored_predictions(method, sequence, played), progress)
    if aligned:
        # The scale is known only at the end, so the predictions wait on disk.
        with tempfile.TemporaryDirectory(prefix="dynact4d-") as folder:
            writer = SubmissionWriter(folder, half=False, **dict(card))
            writer.write_sequence(sequence.name, predictions, sequence.digest)
            return _score_stored(Path(folder), False, True, card, sequence, played, no_progress)
    scorer = Scorer(sequence, played, card)
    for frame, prediction in predictions:
        scorer.add(frame, prediction)
    return scorer.finish()


def _score_stored(
    path: Path,
    checksum: bool,
    aligned: bool,
    card: MethodCard,
    sequence: Sequence,
    played: range,
    progress: Progress,
) -> Outcome:
    submission = Submission(path, checksum=checksum)
    if submission.source(sequence.name) not in (None, sequence.digest):
        raise InputError(f"{path} was predicted from another rendering than this dataset's; predict it again")

    def score(scales: Mapping[str, float] | None, report: Progress) -> Outcome:
        scorer = Scorer(sequence, played, card, scales, submission.header.seconds_per_frame)
        for frame in reporting(played[:-1], report):
            try:
                scorer.add(frame, submission.read(sequence.name, frame))
            except FrameError as error:
                scorer.refuse(frame, error.cause)
        return scorer.finish()

    if not aligned:
        return score(None, progress)
    return score(plausibility.scales(score(None, no_progress).score), progress)
