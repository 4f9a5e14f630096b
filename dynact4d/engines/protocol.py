"""What the pipeline asks of an engine."""

from importlib import import_module
from typing import Protocol

from dynact4d.base.progress import Progress
from dynact4d.dataset.writer import TakeWriter
from dynact4d.manifest.schema import Take


class Engine(Protocol):
    """Produces takes in two steps. Both run in worker processes, on one thread each."""

    def prepare(self, takes: list[Take]) -> None:
        """Do once, before any worker starts, what all of them need. Fail here if the engine cannot run."""

    def stage(self, take: Take, writer: TakeWriter, progress: Progress) -> None:
        """Store the surface, the cameras and the scenery. Progress counts frames."""

    def film(self, take: Take, writer: TakeWriter, camera_ids: list[str], progress: Progress) -> None:
        """Store the sequences of some of a staged take's cameras. Progress counts frames times cameras."""


def get_engine(name: str) -> Engine:
    engine: Engine = import_module(f"dynact4d.engines.{name}.engine").ENGINE
    return engine
