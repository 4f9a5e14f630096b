"""Finding what an Unreal project lacks for a manifest's takes."""

from dataclasses import dataclass
from pathlib import Path

from dynact4d.base.assets import Asset
from dynact4d.base.errors import InputError
from dynact4d.engines.unreal.job import ShootJob
from dynact4d.engines.unreal.project import Project
from dynact4d.manifest.schema import Take


@dataclass(frozen=True)
class Survey:
    """The editor's version, what is missing by kind, and the takes that have all of their assets."""

    version: str
    missing: dict[str, list[str]]
    ready: list[Take]


def survey(project: Project, takes: list[Take], folder: Path) -> Survey:
    """Start the editor and ask it. `folder` is for the job and its log."""
    jobs = [ShootJob.of(take) for take in takes]
    found = project.run(
        folder, {"task": "check", "assets": sorted({p for job in jobs for p in job.content_paths})}
    )
    files = sorted({file.file for job in jobs for file in job.files if not _exists(file)})
    absent = {*found["assets"], *files}
    ready = [
        job.take for job in jobs if absent.isdisjoint([*job.content_paths, *(one.file for one in job.files)])
    ]
    missing = {
        "plugins": found["plugins"],
        "API names": found["names"],
        "assets": found["assets"],
        "FBX files": files,
    }
    return Survey(found["editor"], missing, ready)


def _exists(file: Asset) -> bool:
    try:
        file.path()
    except InputError:
        return False
    return True
