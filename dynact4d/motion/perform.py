"""Plays an action on a body."""

from dataclasses import dataclass, replace

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.joints import Pose, Rig
from dynact4d.motion.builtin.repertoire import compose
from dynact4d.motion.chaining import chain
from dynact4d.motion.clearance import shrug
from dynact4d.motion.clip import HIPS, KNEES, PELVIS, Clip
from dynact4d.motion.footing import ground
from dynact4d.motion.importing import import_clip
from dynact4d.motion.rotations import in_space, inverse, on_floor, tidy
from dynact4d.motion.signals import RATE, resample
from dynact4d.motion.skeleton import Skeleton
from dynact4d.motion.spec import ActionSpec
from dynact4d.motion.steering import LOOKAHEAD, centre, steer

# Frames composed past the take's end. Every stage looks less far ahead than this, all told, so a take's
# motion does not depend on its length.
_MARGIN = LOOKAHEAD + 5 * RATE


@dataclass(frozen=True)
class Motion:
    """A rig's poses in T frames, in metres, on the floor z = 0.

    Attributes:
        rotations: (T, 24, 3, 3) each joint's world rotation away from the rig's rest pose.
        joints: (T, 24, 3) world positions.
        fps: Frames a second.
        source_seconds: (T,) the time in the source clip that each frame shows.
    """

    rotations: Array
    joints: Array
    fps: float
    source_seconds: Array

    def __len__(self) -> int:
        return len(self.joints)

    def pose(self, i: int) -> Pose:
        """Frame i."""
        return Pose(self.rotations[i], self.joints[i])


def perform(action: ActionSpec, rig: Rig, *, frames: int, fps: float, seed: int) -> Motion:
    """The action on this rig, centred on the origin, with the pelvis within 2 m of it.

    `seed` varies the built-in actions. A shorter take is the start of a longer one, moved along the floor.
    """
    skeleton = Skeleton(rig)
    at = np.arange(frames) * RATE / fps
    clip, steered = steer(_source(action, skeleton, int(at[-1]) + _MARGIN, seed))
    shrug(clip.rotations)
    rotations, path = ground(clip, steered, skeleton)

    nearest = np.round(at).astype(int)
    if np.array_equal(at, nearest):
        rotations, path = rotations[nearest], path[nearest]
    else:
        rotations, path = tidy(resample(rotations, at)), resample(path, at)
    joints = skeleton.joints(rotations, path)
    floor = on_floor(joints[:, PELVIS])
    middle = min(centre(floor)[0], 0j, key=lambda point: np.abs(floor - point).max())
    return Motion(
        rotations @ skeleton.neutral_from_rest, joints - in_space(middle), fps, clip.seconds[nearest]
    )


def _source(action: ActionSpec, skeleton: Skeleton, count: int, seed: int) -> Clip:
    """`count` frames of the action, at the body's size and with its stance."""
    if action.name is None:
        clip, first = import_clip(action), round(action.start / action.tempo * RATE)
    else:
        clip, first = compose(action.name, action.start + np.arange(count) * action.tempo / RATE, seed), 0
    if action.mirror:
        clip = clip.mirrored()
    pelvis = clip.rotations[:, [PELVIS]]
    parted = pelvis @ skeleton.stance() @ inverse(pelvis)
    for pair in (HIPS, KNEES):
        clip.rotations[:, pair] = parted @ clip.rotations[:, pair]
    scale = 1 if action.unit else skeleton.scale
    return chain(replace(clip, path=clip.path * scale, leeway=clip.leeway * scale), skeleton, first, count)
