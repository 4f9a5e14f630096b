"""Exporting a dataset's labels in a standard format."""

import math
from functools import partial
from os import PathLike
from pathlib import Path

from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.files import require_space
from dynact4d.base.progress import Progress
from dynact4d.dataset import layout
from dynact4d.dataset.export.files import FORMATS, SequenceExport
from dynact4d.dataset.export.frames import Options
from dynact4d.dataset.importers.recording import ENGINE as IMPORTED
from dynact4d.dataset.pixels import FlowFrame
from dynact4d.dataset.reader import Dataset
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.runner import run_jobs

_FRAMES_IN_A_JOB = 120
_FRAMES_FOR_A_SAMPLE, _MOST_SAMPLES = 5_000, 6


def export(
    root: str | PathLike[str],
    out: str | PathLike[str],
    kind: str,
    *,
    stride: int = 1,
    flow_frame: FlowFrame = "camera",
    subject_only: bool = False,
    rgb: bool = True,
    only: str | None = None,
    execution: Execution | None = None,
) -> list[str]:
    """Write the files of format `kind` that `out` lacks. Returns the names of the chosen sequences."""
    dataset, folder, execution = Dataset(root), Path(out).absolute(), execution or Execution()
    if kind not in FORMATS:
        raise InputError(unknown_name("format", kind, FORMATS))
    if stride == 0:
        raise InputError("the stride must not be 0")
    if folder.resolve().is_relative_to(dataset.root.resolve() / layout.TAKES) or folder.is_file():
        raise InputError(f"{folder}: the output must be a folder outside the dataset's takes")
    # Real footage has labels on its subject alone: nothing says that the rest stands still.
    options = Options(stride, flow_frame, subject_only or dataset.engine == IMPORTED)
    exporter = partial(SequenceExport, out=folder, kind=kind, options=options, rgb=rgb)
    names = execution.share(dataset.select(only))
    missing, pixels = {}, {}
    for name in names:
        sequence = dataset[name]
        exporter(sequence).require_compatible()
        if frames := exporter(sequence).missing():
            missing[name], pixels[name] = frames, sequence.width * sequence.height
    require_space(folder, _estimate(dataset, exporter, missing, pixels))
    jobs = []
    for name, frames in missing.items():
        exporter(dataset[name]).begin()
        parts: dict[int, dict[int, int]] = {}
        for frame, count in frames.items():
            parts.setdefault(frame // _FRAMES_IN_A_JOB, {})[frame] = count
        for part in parts.values():
            work = partial(_write, dataset, name, exporter, part)
            jobs.append(Job(f"{name} from frame {min(part)}", work, sum(part.values())))
    run_jobs(jobs, execution, title="export")
    return names


def _estimate(
    dataset: Dataset,
    exporter: partial[SequenceExport],
    missing: dict[str, dict[int, int]],
    pixels: dict[str, int],
) -> float:
    """Bytes still to write, from the size of a few frames encoded in memory."""
    if not missing:
        return 0
    work = {name: sum(frames.values()) for name, frames in missing.items()}
    samples = min(math.ceil(sum(work.values()) / _FRAMES_FOR_A_SAMPLE), _MOST_SAMPLES)
    rates = []
    for name in list(missing)[:: math.ceil(len(missing) / samples)]:
        frame, count = list(missing[name].items())[(len(missing[name]) - 1) // 2]
        rates.append(exporter(dataset[name]).size(frame) / (count * pixels[name]))
    return sum(rates) / len(rates) * sum(work[name] * pixels[name] for name in work)


def _write(
    dataset: Dataset, name: str, exporter: partial[SequenceExport], frames: dict[int, int], progress: Progress
) -> None:
    exporter(dataset[name]).write(frames, progress)
