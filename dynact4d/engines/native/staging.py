"""A native take's surface, cameras and scenery. Blender path-traces the same ones."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from dynact4d.actors.actor import Actor, build_actor
from dynact4d.base.arrays import Array
from dynact4d.base.progress import Progress
from dynact4d.dataset.user_files import UserSurface
from dynact4d.dataset.writer import TakeWriter
from dynact4d.engines.native.environments import build_environment
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.mesh import Mesh, Topology
from dynact4d.manifest.rigs import place_cameras
from dynact4d.manifest.schema import Take
from dynact4d.motion.perform import Motion, perform

Frame = tuple[Array, Array | None]

_BEYOND_JOINTS_M = np.array([[-0.1, -0.1, -0.03], [0.1, 0.1, 0.15]])


def stage(take: Take, writer: TakeWriter, progress: Progress) -> None:
    place = scenery(take)
    topology, frames = subject(take)
    bounds = writer.write_surface(topology, _counted(frames, progress))
    writer.finish(place_cameras(take, bounds), place)


def scenery(take: Take) -> Mesh | None:
    return build_environment(take.environment).mesh


def subject(take: Take, window: slice = slice(None)) -> tuple[Topology, Iterator[Frame]]:
    """The subject's triangles, and each frame's vertices and joints as they are simulated or read.

    Cloth starts from rest at the start of `window`.
    """
    if actor := _actor(take):
        motion = _motion(take, actor)
        part = Motion(
            motion.rotations[window], motion.joints[window], motion.fps, motion.source_seconds[window]
        )
        return actor.topology, actor.animate(part)
    assert take.surface, "a take has a surface or an actor"
    surface = UserSurface(take.surface.path())
    return Topology.unlabelled(surface.faces()), islice(surface, *window.indices(take.frames))


def rough_bounds(take: Take) -> Array:
    """(T, 2, 3) about the lowest and highest corners of the subject, without simulating its cloth."""
    if actor := _actor(take):
        joints = _motion(take, actor).joints
        return np.stack([joints.min(1), joints.max(1)], 1) + _BEYOND_JOINTS_M
    return np.array([(vertices.min(0), vertices.max(0)) for vertices, _ in subject(take)[1]])


def subject_look(take: Take) -> Look | None:
    """The subject's materials. A user's surface has none."""
    actor = _actor(take)
    return actor.look if actor else None


def _actor(take: Take) -> Actor | None:
    return build_actor(take.character, take.garment) if take.character and take.garment else None


def _motion(take: Take, actor: Actor) -> Motion:
    assert take.action, "a take with an actor has an action"
    return perform(take.action, actor.rig, frames=take.frames, fps=take.fps, seed=take.seed)


def _counted(frames: Iterable[Frame], progress: Progress) -> Iterator[Frame]:
    for frame in frames:
        yield frame
        progress(1)
