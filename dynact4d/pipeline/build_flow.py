"""Writing flow and depth as EXR files."""

from functools import partial
from os import PathLike
from pathlib import Path

from dynact4d.base.errors import InputError
from dynact4d.base.files import require_space
from dynact4d.base.progress import Progress
from dynact4d.dataset import caches
from dynact4d.dataset.reader import Dataset
from dynact4d.dataset.sequence import Sequence
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.runner import run_jobs

_SAMPLED_SEQUENCES = 8


def build_flow(
    root: str | PathLike[str], *, stride: int = 1, only: str | None = None, execution: Execution | None = None
) -> list[str]:
    """Write the flow and depth files that the chosen sequences lack. Returns those sequences' names."""
    dataset, execution = Dataset(root), execution or Execution()
    if stride == 0:
        raise InputError("the stride must not be 0")
    names = execution.share(dataset.select(only))
    frames = {}
    for name in names:
        seq = dataset[name]
        if seq.has_flow and abs(stride) >= len(seq):
            raise InputError(f"{name}: has {len(seq)} frames, so no flow at stride {stride}")
        if not all(caches.is_complete(seq, cache) for cache in _caches(seq, stride)):
            frames[name] = len(seq)
    if frames:
        sampled = list(frames)[:: -(-len(frames) // _SAMPLED_SEQUENCES)]
        size = sum(caches.missing_bytes(dataset[name], _caches(dataset[name], stride)) for name in sampled)
        require_space(dataset.root, size * sum(frames.values()) / sum(frames[name] for name in sampled))
    jobs = [Job(name, partial(_build, dataset.root, name, stride), count) for name, count in frames.items()]
    run_jobs(jobs, execution, title="build-flow")
    return names


def _caches(seq: Sequence, stride: int) -> list[caches.Cache]:
    return [caches.depth_cache(seq), *([caches.flow_cache(seq, stride)] if seq.has_flow else [])]


def _build(root: Path, name: str, stride: int, progress: Progress) -> None:
    dataset = Dataset(root)
    with dataset.files.lock(name):
        caches.write_caches(dataset[name], _caches(dataset[name], stride), progress)
