"""The `blender` engine: the native engine's surface, cameras and scenery, with RGB from Cycles."""

import shutil

from dynact4d.base.files import json_digest
from dynact4d.base.progress import Progress
from dynact4d.dataset.writer import TakeWriter
from dynact4d.engines.blender.cycles import CyclesFootage, path_trace
from dynact4d.engines.blender.program import blender_command
from dynact4d.engines.native.engine import ENGINE as NATIVE
from dynact4d.engines.native.environments import build_environment
from dynact4d.engines.native.staging import subject_look
from dynact4d.engines.outside.gate import Limits
from dynact4d.engines.outside.ingest import ingest
from dynact4d.engines.outside.launch import positive_setting
from dynact4d.manifest.schema import Take

SAMPLES = 32
LIMITS = Limits(tolerance_mm=0.1, hidden=0.02, hidden_in={}, see_through=0.02)
"""Cycles draws only what we give it, so a pixel can differ only where its ray grazes an edge."""


class BlenderEngine:
    def prepare(self, takes: list[Take]) -> None:
        blender_command()
        _samples()
        NATIVE.prepare(takes)

    def stage(self, take: Take, writer: TakeWriter, progress: Progress) -> None:
        NATIVE.stage(take, writer, progress)

    def film(self, take: Take, writer: TakeWriter, camera_ids: list[str], progress: Progress) -> None:
        stored, look, environment = writer.stored(), subject_look(take), build_environment(take.environment)
        for camera_id in camera_ids:
            camera, samples = stored.cameras[camera_id], _samples()
            # Frames are kept through an interruption, so the folder is named for all that they depend on.
            folder = (
                writer.scratch / json_digest([camera_id, stored.record["cameras"][camera_id], samples])[:16]
            )
            renderer = path_trace(
                folder, stored, camera, look, environment, samples=samples, progress=progress
            )
            ingest(
                writer,
                camera_id,
                CyclesFootage(folder, folder, (camera.width, camera.height)),
                LIMITS,
                renderer,
            )
            shutil.rmtree(folder)


def _samples() -> int:
    return positive_setting("DYNACT4D_BLENDER_SAMPLES", SAMPLES)


ENGINE = BlenderEngine()
