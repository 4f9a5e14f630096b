"""Filling a take with a clip that is shorter than it, and the joints that result."""

import math
from itertools import combinations
from typing import Any

import unreal

from dynact4d_editor import content
from dynact4d_editor.job import JobError

BONES = (
    "pelvis", "thigh_l", "thigh_r", "spine_02", "calf_l", "calf_r",
    "spine_03", "foot_l", "foot_r", "spine_04", "ball_l", "ball_r",
    "neck_01", "clavicle_l", "clavicle_r", "head", "upperarm_l", "upperarm_r",
    "lowerarm_l", "lowerarm_r", "hand_l", "hand_r", "middle_01_l", "middle_01_r",
)  # fmt: skip
"""The MetaHuman bones nearest to SMPL's 24 joints, in SMPL's order."""

FROZEN_CM = 0.01
LOOP_CM = 1.0

Point = tuple[float, float, float]


class Playback:
    """A clip loops if it ends in the pose and place where it began, and else plays back and forth."""

    def __init__(self, animation: Any, mesh: Any, settings: dict[str, Any]) -> None:
        self.animation, self.frames, self.fps = animation, settings["frames"], settings["fps"]
        self._options = unreal.AnimPoseEvaluationOptions(optional_skeletal_mesh=mesh, should_retarget=True)
        self._seconds = unreal.AnimationLibrary.get_sequence_length(animation)
        # The tempo is rounded so that the clip lasts whole frames, and no turn skips part of one.
        self._length = max(1, round(self._seconds * self.fps / settings["tempo"]))
        content.assign(animation, rate_scale=self._seconds * self.fps / self._length)
        self._first = -(round(settings["start"] / self._seconds * self._length) % self._length)
        self._loops = max(map(math.dist, self._joints_at(0), self._joints_at(self._seconds))) < LOOP_CM

    def require_motion(self, source: str) -> None:
        """Refuse a clip whose limbs keep their distances, which is how a failed retarget shows."""
        poses = [self._joints_at(self._seconds * step / 17) for step in range(17)]
        spans = zip(*([math.dist(*pair) for pair in combinations(pose, 2)] for pose in poses))
        if max(max(span) - min(span) for span in spans) < FROZEN_CM:
            raise JobError(
                f"{source}: no limb moves after retargeting. Either the file holds a single pose, "
                "or the IK Retargeter mapped no chains"
            )

    def sections(self) -> list[tuple[int, int, bool]]:
        """First frame, end frame and whether reversed, for each section of the animation track.

        The first begins before frame 0, by as much of the clip as is skipped.
        """
        if self._loops:
            return [(self._first, self.frames, False)]
        starts = range(self._first, self.frames, self._length)
        return [(start, start + self._length, turn % 2 == 1) for turn, start in enumerate(starts)]

    def joints(self) -> list[list[Point]]:
        """For each frame of the take, the 24 joints in the body's own space."""
        path = []
        for start, end, reverse in self.sections():
            for frame in range(max(start, 0), min(end, self.frames)):
                elapsed = (frame - start) % self._length / self._length * self._seconds
                path.append(self._joints_at(self._seconds - elapsed if reverse else elapsed))
        return path

    def _joints_at(self, seconds: float) -> list[Point]:
        library = unreal.AnimPoseExtensions
        pose = library.get_anim_pose_at_time(self.animation, seconds, self._options)
        bones = [library.get_bone_pose(pose, bone, unreal.AnimPoseSpaces.WORLD).translation for bone in BONES]
        return [(bone.x, bone.y, bone.z) for bone in bones]
