"""Rendering a manifest: what is left to do, whether it may be done, and the jobs that do it."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from threadpoolctl import threadpool_limits

from dynact4d.base.errors import InputError
from dynact4d.base.files import require_space
from dynact4d.base.progress import Progress
from dynact4d.dataset import caches
from dynact4d.dataset.reader import matching
from dynact4d.dataset.writer import DatasetWriter, TakeWriter
from dynact4d.engines.protocol import get_engine
from dynact4d.manifest.schema import Manifest, Take
from dynact4d.pipeline.estimates import Cost, film_cost, gbuffer_cost, stage_cost
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.recipes import assets_of, take_settings
from dynact4d.pipeline.runner import run_jobs

_MOST_PIXELS_IN_A_JOB = 8 * 1920 * 1080


@dataclass(frozen=True)
class TakePlan:
    """The work left on one take: whether to stage it, and which cameras lack RGB or G-buffer files."""

    take: Take
    writer: TakeWriter | None
    cameras: list[str]
    stage: bool
    film: list[str]
    gbuffers: list[str]


@dataclass(frozen=True)
class Plan:
    """A render's sequences and frames, done or not, and the `cost` of the work that is left."""

    takes: list[TakePlan]
    sequences: int
    frames: int
    cost: Cost


def plan_render(
    manifest: Manifest,
    out: str | PathLike[str],
    *,
    only: str | None = None,
    execution: Execution | None = None,
) -> Plan:
    """Work out what `render` would do, writing and downloading nothing."""
    dataset, chosen = DatasetWriter(Path(out).absolute()), set(matching(manifest.sequences, only))
    plans, cost = [], Cost()
    for take in (execution or Execution()).share(
        [t for t in manifest.takes if chosen.intersection(t.sequences)]
    ):
        cameras = [camera for camera in take.camera_ids if f"{take.id}/{camera}" in chosen]
        writer = dataset.take(take.id, take_settings(manifest, take)) if dataset.has_take(take.id) else None
        film = [camera for camera in cameras if not (writer and writer.is_filmed(camera))]
        gbuffers = [
            camera
            for camera in cameras
            if manifest.store == "full" and (not writer or camera in film or _lacks_gbuffers(writer, camera))
        ]
        plans.append(TakePlan(take, writer, cameras, not (writer and writer.is_staged()), film, gbuffers))
        cost += stage_cost(manifest, take) if plans[-1].stage else Cost()
        cost = sum((film_cost(manifest, take, camera) for camera in film), cost)
        cost = sum((gbuffer_cost(take) for _ in gbuffers), cost)
    frames = sum(len(plan.cameras) * plan.take.frames for plan in plans)
    return Plan(plans, sum(len(plan.cameras) for plan in plans), frames, cost)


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
    require_space(root, plan.cost.bytes)
    if unfinished := [each.take for each in plan.takes if each.stage or each.film]:
        get_engine(manifest.engine).prepare(unfinished)
    dataset = DatasetWriter.open(root, **identity, sequences=manifest.sequences, overwrite=overwrite)
    # With few takes, each one's cameras are split among the workers. With many, a job films all it can,
    # since cameras share the work of lighting.
    splits = (
        math.ceil(2 * execution.local_workers / max(len(unfinished), 1)) if execution.local_workers > 1 else 1
    )
    splits = min(splits, execution.local_workers)
    jobs = [job for each in plan.takes for job in _jobs(manifest, dataset, each, splits, overwrite)]
    run_jobs(jobs, execution, title="render")
    return plan


def _lacks_gbuffers(writer: TakeWriter, camera: str) -> bool:
    seq = writer.filmed(camera)
    return not caches.is_complete(seq, caches.gbuffer_cache(seq))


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

    def add(name: str, work: Callable[..., None], cost: Cost, frames: int, after: str | None) -> None:
        job = partial(_run, work, manifest.with_only(take), dataset, cost.seconds / frames)
        jobs.append(Job(name, job, cost.seconds, after))

    if plan.stage:
        add(take.id, partial(_stage, overwrite=overwrite), stage_cost(manifest, take), take.frames, None)
    most = max(_MOST_PIXELS_IN_A_JOB // math.prod(take.resolution), 1)
    count = min(max(splits, math.ceil(len(plan.film) / min(most, 8))), len(plan.film))
    filmed_by: dict[str, str] = {}
    for group in (plan.film[k::count] for k in range(count)):
        name = f"{take.id}/{','.join(group)}"
        cost = sum((film_cost(manifest, take, camera) for camera in group), Cost())
        add(
            name,
            partial(_film, cameras=group),
            cost,
            take.frames * len(group),
            take.id if plan.stage else None,
        )
        filmed_by |= dict.fromkeys(group, name)
    for camera in plan.gbuffers:
        work = partial(_write_gbuffers, camera=camera)
        add(f"{take.id}/{camera} G-buffers", work, gbuffer_cost(take), take.frames, filmed_by.get(camera))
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
