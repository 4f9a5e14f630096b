"""What is left to render of a manifest, and what that will cost. Nothing here writes or downloads."""

from dataclasses import astuple, dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from dynact4d.dataset import caches
from dynact4d.dataset.reader import matching
from dynact4d.dataset.sizes import Sizes
from dynact4d.dataset.writer import DatasetWriter, TakeWriter
from dynact4d.manifest.schema import Manifest, Take
from dynact4d.pipeline.estimates import Seconds, probe_sizes, typical_seconds, typical_sizes
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.recipes import assets_of, take_settings
from dynact4d.pipeline.runner import run_jobs

_MOST_PROBES = 4
_LARGEST_PROBE_PIXELS = 4096 * 2160


@dataclass(frozen=True)
class TakePlan:
    """The work left on one take: whether to stage it, and which `cameras` lack RGB or G-buffer files.

    `writer` is None where nothing of the take is stored yet.
    """

    take: Take
    writer: TakeWriter | None
    cameras: list[str]
    stage: bool
    film: list[str]
    gbuffers: list[str]
    sizes: Sizes
    seconds: Seconds

    @property
    def steps(self) -> tuple[int, int, int]:
        """How many times each field of `sizes` and `seconds` is still to be spent."""
        return int(self.stage), len(self.film), len(self.gbuffers)


@dataclass(frozen=True)
class Plan:
    """`sequences` and `frames` count what is done too. `bytes` and one core's `seconds` are what is left."""

    takes: list[TakePlan]

    @property
    def sequences(self) -> int:
        return sum(len(plan.cameras) for plan in self.takes)

    @property
    def frames(self) -> int:
        return sum(len(plan.cameras) * plan.take.frames for plan in self.takes)

    @property
    def bytes(self) -> int:
        return round(sum(np.dot(plan.steps, astuple(plan.sizes)) for plan in self.takes))

    @property
    def seconds(self) -> float:
        return float(sum(np.dot(plan.steps, astuple(plan.seconds)) for plan in self.takes))


def plan_render(
    manifest: Manifest,
    out: str | PathLike[str],
    *,
    only: str | None = None,
    execution: Execution | None = None,
) -> Plan:
    """The work that `render` would do, with typical costs."""
    dataset, chosen = DatasetWriter(Path(out).absolute()), set(matching(manifest.sequences, only))
    takes = [take for take in manifest.takes if chosen.intersection(take.sequences)]
    return Plan(
        [_plan_take(manifest, dataset, take, chosen) for take in (execution or Execution()).share(takes)]
    )


def measured(manifest: Manifest, plan: Plan, execution: Execution) -> Plan:
    """The plan with sizes measured on a few of its takes, of those that need no download and no other engine.

    Other such takes are taken to depart from their typical sizes as much as the measured ones do.
    """
    eligible = {
        each.take.id: each
        for each in plan.takes
        if manifest.engine == "native"
        and any(each.steps)
        and np.prod(each.take.resolution) <= _LARGEST_PROBE_PIXELS
        and not any(asset.url for asset in assets_of(each.take))
    }
    if not eligible:
        return plan
    probed = list(eligible.values())[:: -(-len(eligible) // _MOST_PROBES)]
    jobs = [
        Job(each.take.id, partial(probe_sizes, manifest.with_only(each.take), each.take)) for each in probed
    ]
    sizes = run_jobs(jobs, Execution(execution.workers), title="measure")
    ratios = np.mean([np.divide(astuple(sizes[each.take.id]), astuple(each.sizes)) for each in probed], 0)
    sizes = {name: Sizes(*ratios * astuple(each.sizes)) for name, each in eligible.items()} | sizes
    return Plan([replace(each, sizes=sizes.get(each.take.id, each.sizes)) for each in plan.takes])


def _plan_take(manifest: Manifest, dataset: DatasetWriter, take: Take, chosen: set[str]) -> TakePlan:
    cameras = [camera for camera in take.camera_ids if f"{take.id}/{camera}" in chosen]
    writer = dataset.take(take.id, take_settings(manifest, take)) if dataset.has_take(take.id) else None
    film = [camera for camera in cameras if not (writer and writer.is_filmed(camera))]
    gbuffers = [
        camera
        for camera in cameras
        if manifest.store == "full" and (not writer or camera in film or _lacks_gbuffers(writer, camera))
    ]
    costs = typical_sizes(manifest, take), typical_seconds(manifest, take)
    return TakePlan(take, writer, cameras, not (writer and writer.is_staged()), film, gbuffers, *costs)


def _lacks_gbuffers(writer: TakeWriter, camera: str) -> bool:
    seq = writer.filmed(camera)
    return not caches.is_complete(seq, caches.gbuffer_cache(seq))
