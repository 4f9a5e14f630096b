"""The `unreal` engine: one run of the editor gives a take's surface and the images of all its cameras."""

import shutil
from math import prod
from pathlib import Path
from typing import Any

from dynact4d.base.errors import InputError
from dynact4d.base.files import read_json, require_space, write_json
from dynact4d.base.progress import Progress
from dynact4d.dataset.writer import TakeWriter
from dynact4d.engines.outside.footage import Footage
from dynact4d.engines.outside.gate import Limits
from dynact4d.engines.outside.ingest import ingest
from dynact4d.engines.unreal.coordinates import METRES_PER_UNIT
from dynact4d.engines.unreal.job import ShootJob, camera_label
from dynact4d.engines.unreal.project import Project
from dynact4d.engines.unreal.recording import Recording
from dynact4d.manifest.schema import Take

HIDDEN = {"head": 1.0, "torso": 0.5, "foot": 0.5, "shoes": 0.5}
"""From behind, long hair hides all of the head and much of the back. Grass hides feet."""

_COLOUR_PASS, _DEPTH_PASS = "FinalImage", "FinalImageMovieRenderQueue_WorldDepth"
_SCRATCH_BYTES_PER_PIXEL = 4


class UnrealEngine:
    """Cloth never repeats between runs, so `stage` stores every camera while its images are at hand."""

    def prepare(self, takes: list[Take]) -> None:
        for job in map(ShootJob.of, takes):
            job.settings()
        for project in {Project.of(take.unreal) for take in takes}:
            project.require_plugin()
            project.editor()

    def stage(self, take: Take, writer: TakeWriter, progress: Progress) -> None:
        job, folder = ShootJob.of(take), writer.scratch / "unreal"
        result = _rendered(job, folder, writer.settings.recipe, progress)
        try:
            _store(job, folder, result, writer)
        except InputError as error:
            writer.discard()
            _drop_images(folder)
            raise type(error)(f"{error}\nThe editor's log is {folder / 'engine.log'}") from error
        _drop_images(folder)

    def film(self, take: Take, writer: TakeWriter, camera_ids: list[str], progress: Progress) -> None:
        with writer.lock():
            if not all(map(writer.is_filmed, camera_ids)):
                self.stage(take, writer, lambda count: None)
        progress(take.frames * len(camera_ids))


def _rendered(job: ShootJob, folder: Path, recipe: str, progress: Progress) -> Any:
    """The editor's result: from a new run, unless an interrupted one of this recipe has its images."""
    take, kept = job.take, folder / "result.json"
    if kept.exists() and (earlier := read_json(kept))["recipe"] == recipe:
        progress(take.frames)
        return earlier
    pixels = take.frames * len(take.camera_ids) * prod(take.resolution) * job.assets.supersampling**2
    require_space(folder, _SCRATCH_BYTES_PER_PIXEL * pixels)
    result = Project.of(job.assets).run(folder, job.settings(), progress, job.plan)
    write_json(kept, {"recipe": recipe, **result})
    return result


def _store(job: ShootJob, folder: Path, result: Any, writer: TakeWriter) -> None:
    """Store the recorded surface, and each camera that is not yet stored from this very surface."""
    take, factor = job.take, job.assets.supersampling
    recording = Recording(folder / "surface", result, take.frames)
    writer.write_surface(recording.topology(), recording)
    paths = recording.cameras(job.level.origin_cm, take.resolution, factor)
    writer.finish(dict(zip(take.camera_ids, paths, strict=True)), None)
    limits = Limits(job.assets.gate_tolerance_mm, hidden=0.25, hidden_in=HIDDEN, see_through=0.1)
    for index, camera_id in enumerate(take.camera_ids):
        if not writer.is_filmed(camera_id):
            images = folder / "images" / camera_label(index)
            footage = Footage(
                images / _COLOUR_PASS, images / _DEPTH_PASS, take.resolution, METRES_PER_UNIT, factor
            )
            ingest(writer, camera_id, footage, limits, f"Unreal Engine {result['editor']}")


def _drop_images(folder: Path) -> None:
    """Free the tens of gigabytes that a run leaves, and keep its log. The next attempt renders afresh."""
    (folder / "result.json").unlink()
    for name in ("images", "surface"):
        shutil.rmtree(folder / name, ignore_errors=True)


ENGINE = UnrealEngine()
