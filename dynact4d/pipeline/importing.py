"""Importing real footage as a dataset: check every take, then store those that are not yet there."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from dynact4d.base.errors import InputError
from dynact4d.base.files import json_digest, require_space, sha256
from dynact4d.base.progress import Progress
from dynact4d.dataset.importers.recording import (
    ENGINE,
    Capture,
    Collection,
    Recording,
    View,
    bytes_per_pixel,
    store_surface,
    store_view,
)
from dynact4d.dataset.reader import matching
from dynact4d.dataset.writer import DatasetWriter, TakeSettings, TakeWriter
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.runner import run_jobs

_TRIALS = 4
_BYTES_PER_VERTEX = 5
_SURFACE_WEIGHT = 0.2  # The time for a frame's mesh, beside that for one of its pictures.
_PROBE_RAYS = np.array([[[0.3, 0.1], [-0.2, 0.4]]])


@dataclass(frozen=True)
class _Checked:
    capture: Capture
    settings: TakeSettings


def import_footage(
    collection: Collection,
    out: str | PathLike[str],
    *,
    rgb: Literal["mp4", "png"] = "mp4",
    only: str | None = None,
    execution: Execution | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Store the sequences that `out` lacks, and return the names of all those chosen.

    A take with bad files stops no other; the error comes at the end. Finished takes whose files have since
    changed are replaced only with `overwrite`.
    """
    dataset, execution = DatasetWriter(Path(out).absolute()), execution or Execution()
    identity = {"name": collection.name, "version": collection.version, "engine": ENGINE}
    dataset.require_compatible(**identity, overwrite=overwrite)
    chosen = set(matching(collection.sequences, only))
    cameras = {
        each.id: [c for c in each.cameras if f"{each.id}/{c}" in chosen] for each in collection.recordings
    }
    recordings = execution.share([each for each in collection.recordings if cameras[each.id]])
    checks = run_jobs(
        [Job(each.id, partial(_check, each, rgb)) for each in recordings], execution, title="check"
    )
    faults = [str(check) for check in checks.values() if isinstance(check, InputError)]
    takes = [
        (check.capture, dataset.take(name, check.settings))
        for name, check in checks.items()
        if isinstance(check, _Checked)
    ]
    if not overwrite and (changed := [writer.id for _, writer in takes if writer.would_replace_work()]):
        raise InputError(
            f"{len(changed)} of the takes in {out} came from other files or settings, such as {changed[0]}. "
            "Pass --overwrite to import them again, or choose another folder"
        )
    jobs = [job for capture, writer in takes for job in _jobs(capture, writer, cameras[writer.id])]
    require_space(dataset.root, _missing_bytes(takes, cameras))
    if takes:
        DatasetWriter.open(dataset.root, **identity, sequences=collection.sequences, overwrite=overwrite)
    try:
        run_jobs(jobs, execution, title="import")
    except InputError as error:
        faults.append(str(error))
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))
    return [f"{each.id}/{camera}" for each in recordings for camera in cameras[each.id]]


def _check(recording: Recording, rgb: Literal["mp4", "png"], progress: Progress) -> _Checked | InputError:
    try:
        capture = recording.load()
        views = {name: json_digest([_describe(view), rgb]) for name, view in capture.views.items()}
        facts = [capture.frames, capture.fps, capture.details, dict(capture.attributes), capture.has_flow]
        sources = [_digest(path) for path in capture.sources]
    except (InputError, OSError) as error:
        return InputError(str(error))
    recipe = json_digest([facts, sources, list(views.items())])
    return _Checked(
        capture, TakeSettings(capture.fps, capture.attributes, recipe, rgb=rgb, has_flow=capture.has_flow)
    )


def _describe(view: View) -> list[object]:
    lens = view.distort(_PROBE_RAYS).round(12).tolist() if view.distort else None
    poses = view.camera_from_world.round(12).tolist()
    return [[_digest(path) for path in view.film.files], view.first, view.K.tolist(), poses, lens]


def _digest(path: Path) -> str:
    status = path.stat()
    return _digest_once(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=4096)
def _digest_once(path: Path, size: int, modified: int) -> str:
    """Every take of a dataset names the same body model, of some 100 MB."""
    return sha256(path)


def _missing_bytes(takes: list[tuple[Capture, TakeWriter]], cameras: dict[str, list[str]]) -> float:
    vertices = sum(each.frames * each.vertex_count for each, writer in takes if not writer.is_staged())
    pixels = sum(
        capture.frames * capture.views[camera].film.width * capture.views[camera].film.height
        for capture, writer in takes
        for camera in cameras[writer.id]
        if not writer.is_filmed(camera)
    )
    rates = []
    for capture, writer in takes[:: len(takes) // _TRIALS + 1] if pixels else []:
        with suppress(InputError):  # The take's own job reports damaged footage.
            rates.append(bytes_per_pixel(capture, writer.settings.rgb))
    return vertices * _BYTES_PER_VERTEX + pixels * fmean(rates or [0])


def _jobs(capture: Capture, writer: TakeWriter, cameras: list[str]) -> Iterator[Job[None]]:
    after = None if writer.is_staged() else writer.id
    if after:
        run = partial(_once, writer, None, partial(store_surface, capture, writer), _SURFACE_WEIGHT)
        yield Job(writer.id, run, capture.frames * _SURFACE_WEIGHT)
    for camera in cameras:
        if not writer.is_filmed(camera):
            run = partial(_once, writer, camera, partial(store_view, capture, writer, camera), 1)
            yield Job(f"{writer.id}/{camera}", run, capture.frames, after)


def _once(
    writer: TakeWriter,
    camera: str | None,
    store: Callable[[Progress], None],
    weight: float,
    progress: Progress,
) -> None:
    """Store the surface or a camera, unless another run has. One thread, so that the sums repeat exactly."""
    with writer.lock(camera), threadpool_limits(1):
        if not (writer.is_filmed(camera) if camera else writer.is_staged()):
            store(lambda frames: progress(frames * weight))
