"""Rendering a manifest: whether the work may be done, and the jobs that do it."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path

from threadpoolctl import threadpool_limits

from dynact4d.base.errors import InputError
from dynact4d.base.files import free_space, require_space
from dynact4d.base.progress import Progress
from dynact4d.dataset import caches
from dynact4d.dataset.writer import DatasetWriter, TakeWriter
from dynact4d.engines.protocol import get_engine
from dynact4d.manifest.schema import Manifest, Take
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.planning import Plan, TakePlan, measured, plan_render
from dynact4d.pipeline.recipes import assets_of, take_settings
from dynact4d.pipeline.runner import run_jobs

_MOST_PIXELS_IN_A_JOB = 8 * 1920 * 1080


def render(
    manifest: Manifest,
    out: str | PathLike[str],
    *,
    only: str | None = None,
    execution: Execution | None = None,
    overwrite: bool = False,
) -> Plan:
    """Render what `out` lacks of a manifest's sequences, or of those that match `only`.

    Finished sequences that the manifest has since changed are replaced only with `overwrite`.
    """
    root, execution = Path(out).absolute(), execution or Execution()
    identity = {"name": manifest.name, "version": manifest.version, "engine": manifest.engine}
    DatasetWriter(root).require_compatible(**identity, overwrite=overwrite)
    plan = plan_render(manifest, root, only=only, execution=execution)
    if not overwrite:
        _refuse_changes([each.writer for each in plan.takes if each.writer])
    if 2 * plan.bytes > free_space(root):
        plan = measured(manifest, plan, execution)
    require_space(root, plan.bytes)
    if unfinished := [each.take for each in plan.takes if each.stage or each.film]:
        get_engine(manifest.engine).prepare(unfinished)
    dataset = DatasetWriter.open(root, **identity, sequences=manifest.sequences, overwrite=overwrite)
    # With few takes, each one's cameras are split among the workers. With many, a job films all that it can,
    # since cameras share the work of lighting.
    splits = execution.local_workers if len(unfinished) < 2 * execution.local_workers else 1
    jobs = [job for each in plan.takes for job in _jobs(manifest, dataset, each, splits, overwrite)]
    run_jobs(jobs, execution, title="render")
    return plan


def _refuse_changes(writers: list[TakeWriter]) -> None:
    if changed := [writer.id for writer in writers if writer.would_replace_work()]:
        names = ", ".join(changed[:5]) + (f" and {len(changed) - 5} more" if len(changed) > 5 else "")
        raise InputError(
            f"the manifest has changed since these takes were rendered: {names}. "
            "Pass --overwrite to render again what has changed, or choose another folder"
        )


def _jobs(
    manifest: Manifest, dataset: DatasetWriter, plan: TakePlan, splits: int, overwrite: bool
) -> list[Job[None]]:
    """A take's jobs. Their weights are estimated seconds, so that the time left is about right."""
    take, jobs = plan.take, []

    def add(name: str, work: Callable[..., None], seconds: float, count: int, after: str | None) -> None:
        job = partial(_run, work, manifest.with_only(take), dataset, seconds / take.frames)
        jobs.append(Job(name, job, seconds * count, after))

    if plan.stage:
        add(take.id, partial(_stage, overwrite=overwrite), plan.seconds.stage, 1, None)
    most = max(_MOST_PIXELS_IN_A_JOB // math.prod(take.resolution), 1)
    count = min(max(splits, math.ceil(len(plan.film) / min(most, 8))), len(plan.film))
    filmed_by: dict[str, str] = {}
    for group in (plan.film[k::count] for k in range(count)):
        name = f"{take.id}/{','.join(group)}"
        add(
            name,
            partial(_film, cameras=group),
            plan.seconds.film,
            len(group),
            take.id if plan.stage else None,
        )
        filmed_by |= dict.fromkeys(group, name)
    for camera in plan.gbuffers:
        work = partial(_write_gbuffers, camera=camera)
        add(f"{take.id}/{camera} G-buffers", work, plan.seconds.gbuffers, 1, filmed_by.get(camera))
    return jobs


def _run(
    work: Callable[..., None], manifest: Manifest, dataset: DatasetWriter, rate: float, progress: Progress
) -> None:
    """Do `work` on a manifest's one take. BLAS gets one thread, since more can change a sum's last bit."""
    (take,) = manifest.takes
    writer = dataset.take(take.id, take_settings(manifest, take))
    with threadpool_limits(1):
        work(manifest.engine, take, writer, lambda frames: progress(frames * rate))


def _stage(engine: str, take: Take, writer: TakeWriter, progress: Progress, *, overwrite: bool) -> None:
    with writer.lock():
        if not writer.is_staged():
            if not overwrite:
                _refuse_changes([writer])
            for asset in assets_of(take):
                asset.path()
            get_engine(engine).stage(take, writer, progress)


def _film(engine: str, take: Take, writer: TakeWriter, progress: Progress, *, cameras: list[str]) -> None:
    with ExitStack() as locks:
        for camera in sorted(cameras):
            locks.enter_context(writer.lock(camera))
        if left := [camera for camera in cameras if not writer.is_filmed(camera)]:
            get_engine(engine).film(take, writer, left, progress)
    if all(writer.is_filmed(camera) for camera in take.camera_ids):
        writer.clear_scratch()


def _write_gbuffers(engine: str, take: Take, writer: TakeWriter, progress: Progress, *, camera: str) -> None:
    with writer.lock(camera):
        seq = writer.filmed(camera)
        caches.write_caches(seq, [caches.gbuffer_cache(seq)], progress)
