"""A native take's surface, cameras and scenery. Blender path-traces the same ones."""

from collections.abc import Iterable, Iterator
from itertools import islice

from dynact4d.engines.native.environments import build_environment

from dynact4d.actors.actor import Actor, build_actor
from dynact4d.base.arrays import Array
from dynact4d.base.progress import Progress
from dynact4d.dataset.user_files import UserSurface
from dynact4d.dataset.writer import TakeWriter
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.mesh import Topology
from dynact4d.manifest.rigs import place_cameras
from dynact4d.manifest.schema import Take
from dynact4d.motion.perform import perform

Frame = tuple[Array, Array | None]


def stage(take: Take, writer: TakeWriter, progress: Progress) -> None:
    scenery = build_environment(take.environment).mesh
    topology, frames = subject(take)
    bounds = writer.write_surface(topology, _counted(frames, progress))
    writer.finish(place_cameras(take, bounds), scenery)


def subject(take: Take) -> tuple[Topology, Iterator[Frame]]:
    """The subject's triangles, and each frame's vertices and joints as they are simulated or read."""
    actor = _actor(take)
    if actor and take.action:
        motion = perform(take.action, actor.rig, frames=take.frames, fps=take.fps, seed=take.seed)
        return actor.topology, actor.animate(motion)
    assert take.surface, "a take has a surface or an actor"
    surface = UserSurface(take.surface.path())
    return Topology.unlabelled(surface.faces()), islice(surface, take.frames)


def subject_look(take: Take) -> Look | None:
    """The subject's materials. A user's surface has none."""
    actor = _actor(take)
    return actor.look if actor else None


def _actor(take: Take) -> Actor | None:
    return build_actor(take.character, take.garment) if take.character and take.garment else None


def _counted(frames: Iterable[Frame], progress: Progress) -> Iterator[Frame]:
    for frame in frames:
        yield frame
        progress(1)
