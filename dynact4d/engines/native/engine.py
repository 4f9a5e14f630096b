"""The built-in engine, which needs nothing beyond this package."""

from contextlib import ExitStack

from dynact4d.base.progress import Progress
from dynact4d.dataset.writer import TakeWriter
from dynact4d.engines.native import staging
from dynact4d.engines.native.environments import build_environment
from dynact4d.engines.native.renderer import Renderer
from dynact4d.manifest.schema import Take


class NativeEngine:
    def prepare(self, takes: list[Take]) -> None:
        """Nothing is shared between workers."""

    def stage(self, take: Take, writer: TakeWriter, progress: Progress) -> None:
        staging.stage(take, writer, progress)

    def film(self, take: Take, writer: TakeWriter, camera_ids: list[str], progress: Progress) -> None:
        stored = writer.stored()
        cameras = [stored.cameras[name] for name in camera_ids]
        renderer = Renderer(
            build_environment(take.environment), stored.topology, staging.subject_look(take), cameras
        )
        with ExitStack() as stack:
            sequences = [stack.enter_context(writer.sequence(name)) for name in camera_ids]
            for i in range(stored.frames):
                for sequence, (rgb, changed) in zip(
                    sequences, renderer.render(i, stored.vertices(i)), strict=True
                ):
                    sequence.add(rgb, changed)
                progress(len(cameras))


ENGINE = NativeEngine()
