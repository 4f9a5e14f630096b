"""The skeleton that all labels use, SMPL's 24 joints, and a body's rest pose and poses on it."""

from dataclasses import dataclass

from dynact4d.base.arrays import Array

JOINT_NAMES = (
    "pelvis", "left_hip", "right_hip", "spine1", "left_knee", "right_knee",
    "spine2", "left_ankle", "right_ankle", "spine3", "left_foot", "right_foot",
    "neck", "left_collar", "right_collar", "head", "left_shoulder", "right_shoulder",
    "left_elbow", "right_elbow", "left_wrist", "right_wrist", "left_hand", "right_hand",
)  # fmt: skip
PARENTS = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19, 20, 21)


@dataclass(frozen=True)
class Rig:
    """A body at rest, in metres: Z up, soles on z = 0, facing -Y, so that its left is +X.

    Attributes:
        joints: (24, 3) joint positions.
        heels: (2, 3) the rearmost point of each sole, left then right.
        toes: (2, 3) the foremost point of each sole.
        trunk: (N, 4) level slices of the body without its arms, from mid-thigh up to the armpits:
            height, half width, front y and back y.
    """

    joints: Array
    heels: Array
    toes: Array
    trunk: Array | None = None


@dataclass(frozen=True)
class Pose:
    """A rig in one frame. Joint j carries a rest point p to `rotations[j] @ (p - rig.joints[j]) + joints[j]`.

    Attributes:
        rotations: (24, 3, 3) each joint's world rotation away from rest.
        joints: (24, 3) world positions in metres.
    """

    rotations: Array
    joints: Array
