"""A result: what was scored, under which conditions, and the figures that follow."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, NonNegativeInt

from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path, json_digest, read_json
from dynact4d.base.spec import Spec, validate
from dynact4d.scoring import plausibility
from dynact4d.scoring.metrics import METRICS, TASKS, Figure, Sample
from dynact4d.scoring.pixels import GROUPS
from dynact4d.scoring.sums import ALL, FlowSums, SequenceScore, StillSums, WorstFrame
from dynact4d.submission.header import Label, MethodCard
from dynact4d.submission.protocols import ProtocolName

FORMAT = 1
ATTRIBUTES = ("character", "garment", "action", "environment", "camera")
WORST_FRAMES = 4
MAX_RESULT_BYTES = 1 << 28


class Benchmark(Spec):
    """`sequences` is how many the benchmark's manifest lists, rendered or not."""

    name: Label
    version: Label
    engine: Label
    sequences: NonNegativeInt


class Result(Spec):
    """Only sums are kept; every figure is worked out from them, also when a file is read back.

    Attributes:
        scale_aligned: each sequence's predictions were rescaled to the truth.
        fingerprint: of the method's code and options, where known, so that a merge mixes no two methods.
    """

    benchmark: Benchmark
    protocol: ProtocolName
    stride: int = Field(ge=1)
    scale_aligned: bool
    method: MethodCard
    fingerprint: Label | None = None
    sequences: dict[Label, SequenceScore]

    def with_sequences(self, scores: Mapping[str, SequenceScore]) -> Result:
        """The same conditions with other scores, in one order, and with only the worst frames' pictures."""
        pictured = {name for name, _ in _worst(scores)}
        kept = {
            name: scores[name] if name in pictured else scores[name].replace(worst=None)
            for name in sorted(scores)
        }
        return Result(**{**{name: getattr(self, name) for name in Result.model_fields}, "sequences": kept})

    @cached_property
    def content_hash(self) -> str:
        """Of the sequences that were scored."""
        return json_digest({name: score.digest for name, score in self.sequences.items()})

    @property
    def complete(self) -> bool:
        return len(self.sequences) == self.benchmark.sequences

    @cached_property
    def gives(self) -> set[str]:
        """Which of `flow`, `depth` and `joints` the method gave. If it missed every frame, flow."""
        return {name for score in self.sequences.values() for name in score.gives} or {"flow"}

    @property
    def includes_camera_motion(self) -> bool:
        """Whether the true flow held a camera's own motion, which makes it another task."""
        moves = any(score.camera_moves for score in self.sequences.values())
        return moves and self.method.flow_frame == "camera_to_camera"

    def variant(self, task: str) -> tuple[bool, tuple[str, ...]]:
        """What, beyond the data and the protocol, two results must share for `task` to be the same task."""
        joints = self.method.shared_joints if task == "pose" else None
        return task == "flow" and self.includes_camera_motion, joints or ()

    @property
    def frames(self) -> int:
        return sum(score.frames for score in self.sequences.values())

    @property
    def missed_share(self) -> float | None:
        return sum(score.missed for score in self.sequences.values()) / self.frames if self.frames else None

    @property
    def seconds_per_frame(self) -> float | None:
        seconds = [score.seconds for score in self.sequences.values() if score.seconds is not None]
        return sum(seconds) / self.frames if self.frames and len(seconds) == len(self.sequences) else None

    @cached_property
    def scores(self) -> list[SequenceScore]:
        """Each sequence's score. A method that gives no flow has none for the frames that it missed."""
        blank = {} if "flow" in self.gives else {"flow": {}, "still": StillSums()}
        return [self.sequences[name].replace(**blank) for name in sorted(self.sequences)]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The headline: for each of `METRICS`, the mean over sequences."""
        return Sample.of(self.scores).figures()

    @cached_property
    def no_motion(self) -> dict[str, Figure]:
        return Sample.of(self.scores, still=True).figures()

    @property
    def tasks(self) -> list[str]:
        """Those of `flow`, `depth` and `pose` that have a figure."""
        return [task for task, names in TASKS.items() if any(self.figures[name].sequences for name in names)]

    @cached_property
    def breakdowns(self) -> dict[str, dict[str, Group]]:
        """For each breakdown, its groups that hold anything."""
        total = sum(score.flow.get(ALL, FlowSums()).pixels for score in self.scores)

        def group(scores: list[SequenceScore], key: str) -> Group:
            pixels = sum(score.flow.get(key, FlowSums()).pixels for score in scores)
            sample = Sample.of(scores, key)
            return Group(sample.figures(), sample.no_motion_epe_mm, pixels / total if total else None)

        found: dict[str, dict[str, Group]] = {}
        for breakdown, names in GROUPS.items():
            for name in names:
                key = f"{breakdown}/{name}"
                if scores := [score for score in self.scores if key in score.flow]:
                    found.setdefault(breakdown, {})[name] = group(scores, key)
        for attribute in ATTRIBUTES:
            for name in sorted({score.attributes.get(attribute, "") for score in self.scores} - {""}):
                scores = [score for score in self.scores if score.attributes.get(attribute) == name]
                found.setdefault(attribute, {})[name] = group(scores, ALL)
        return found

    @property
    def worst_frames(self) -> list[tuple[str, WorstFrame]]:
        """The worst frame of each of the few sequences whose worst frames are worst."""
        return _worst(self.sequences) if "flow" in self.gives else []

    @cached_property
    def warnings(self) -> list[str]:
        return plausibility.warnings(self.scores)

    def summary(self) -> dict[str, Any]:
        """What `--json` writes."""
        stored = self.model_dump(mode="json")
        return {
            "format": FORMAT,
            "method": stored.pop("method"),
            **{task: _values(self.figures, names) for task, names in TASKS.items()},
            "no_motion": _values(self.no_motion, TASKS["flow"]),
            "intervals": {name: figure.interval for name, figure in self.figures.items()},
            "sequences_left_out": {
                name: len(self.scores) - one.sequences for name, one in self.figures.items()
            },
            "content_hash": self.content_hash,
            "complete": self.complete,
            "includes_camera_motion": self.includes_camera_motion,
            "frames": self.frames,
            "missed_share": self.missed_share,
            "seconds_per_frame": self.seconds_per_frame,
            "warnings": self.warnings,
            "breakdowns": {
                breakdown: {name: group.summary() for name, group in groups.items()}
                for breakdown, groups in self.breakdowns.items()
            },
            **stored,
        }

    def save(self, path: Path) -> None:
        """Write JSON with a line for each top-level key, breakdown and sequence."""

        def lines(content: dict[str, Any], indent: str) -> str:
            texts = {
                key: lines(value, "  ")
                if indent == " " and key in ("breakdowns", "sequences")
                else json.dumps(value, allow_nan=False)
                for key, value in content.items()
            }
            return (
                "{\n" + ",\n".join(f"{indent}{json.dumps(key)}: {text}" for key, text in texts.items()) + "}"
            )

        with atomic_path(path) as partial:
            partial.write_bytes(lines(self.summary(), " ").encode() + b"\n")


class Group(NamedTuple):
    """One row of a breakdown, and its share of all the pixels whose flow was scored."""

    figures: dict[str, Figure]
    no_motion_epe_mm: float | None
    pixel_share: float | None

    def summary(self) -> dict[str, Any]:
        measured = [name for name in METRICS if self.figures[name].sequences]
        return {
            **_values(self.figures, measured),
            "intervals": {name: self.figures[name].interval for name in measured},
            "no_motion_epe_mm": self.no_motion_epe_mm,
            "pixel_share": self.pixel_share,
            "sequences": max(figure.sequences for figure in self.figures.values()),
        }


def load_result(path: Path | str) -> Result:
    """Read what `--json` wrote."""
    path = Path(path)
    if path.is_file() and path.stat().st_size > MAX_RESULT_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_RESULT_BYTES >> 20} MiB for a result")
    content = read_json(path)
    if (
        not isinstance(content, dict)
        or not isinstance(content.get("format"), int)
        or "sequences" not in content
    ):
        raise InputError(f"{path}: not a result; `dynact4d eval --json FILE` writes one")
    if content["format"] > FORMAT:
        raise InputError(
            f"{path}: result format {content['format']} is newer than {FORMAT}; upgrade dynact4d"
        )
    return validate(Result, {key: content[key] for key in Result.model_fields if key in content}, path)


def load_results(paths: Iterable[Path]) -> list[Result]:
    """Read result files, and the `.json` files in folders. A file named twice is read once."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: holds no .json results")
        files |= {file.resolve(): file for file in found}
    return [load_result(file) for file in files.values()]


def merge(results: Iterable[Result]) -> Result:
    """Join results on different sequences, such as shards, into the one that a single run gives."""
    first, *others = results
    scores = dict(first.sequences)
    for other in others:
        for name in Result.model_fields.keys() - {"sequences"}:
            if getattr(other, name) != getattr(first, name):
                raise InputError(
                    f"the results differ in {name}: {getattr(first, name)}; {getattr(other, name)}"
                )
        if repeated := sorted(scores.keys() & other.sequences.keys()):
            raise InputError(f"{repeated[0]} is in more than one of the results")
        scores |= other.sequences
    if len(kinds := {score.gives for score in scores.values() if score.gives}) > 1:
        raise InputError(f"the results hold different outputs: {'; '.join(map(', '.join, sorted(kinds)))}")
    return first.with_sequences(scores)


def _values(figures: dict[str, Figure], names: Iterable[str]) -> dict[str, float | None]:
    return {name: figures[name].value for name in names}


def _worst(scores: Mapping[str, SequenceScore]) -> list[tuple[str, WorstFrame]]:
    frames = [(name, score.worst) for name, score in scores.items() if score.worst is not None]
    return sorted(frames, key=lambda pair: (-pair[1].epe_mm, pair[0]))[:WORST_FRAMES]
