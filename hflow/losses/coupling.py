"""Skeletal-surface coupling (equations 5 and 6): a surface point moves much as its nearest bone does."""

import torch
from torch import Tensor
from torch.nn import functional

from hflow.losses.reduce import weighted_mean
from hflow.skeleton import PARENTS

TOLERANCE_FLOOR = 0.01  # metres
TOLERANCE_GROWTH = 0.5  # per metre from the bone


def _bone_starts(per_joint: Tensor) -> Tensor:
    """Values (N, 23, C) at each bone's parent end. Bone b ends at joint b + 1."""
    return torch.stack([per_joint[:, parent] for parent in PARENTS[1:]], 1)


@torch.no_grad()
def nearest_bones(points: Tensor, joints: Tensor) -> tuple[Tensor, Tensor]:
    """For points (N, P, 3): the nearest bone of joints (N, 24, 3), and the place along it, each (N, P)."""
    points, joints = points - joints[:, :1], joints - joints[:, :1]
    starts = _bone_starts(joints)
    axes = joints[:, 1:] - starts
    lengths = axes.square().sum(-1, keepdim=True)
    # Both are linear in the point, so one product each gives them for every bone: the unclamped place along
    # it, and the squared distance to its start less the point's own squared norm, which no bone changes.
    homogeneous = functional.pad(points, (0, 1), value=1.0)
    place = torch.cat([axes, -(starts * axes).sum(-1, keepdim=True)], -1) / lengths.clamp(min=1e-10)
    reach = homogeneous @ place.mT
    squared = homogeneous @ torch.cat([-2 * starts, starts.square().sum(-1, keepdim=True)], -1).mT
    along = reach.clamp(0, 1)
    bone = squared.addcmul_(reach.mul_(-2).add_(along).mul_(along), lengths.mT).argmin(-1)
    return bone, along.gather(-1, bone[..., None])[..., 0]


def bone_motion(points: Tensor, joints: Tensor, joint_motion: Tensor) -> tuple[Tensor, Tensor]:
    """The motion (N, P, 3) that the nearest bone gives each of points (N, P, 3), and its distance (N, P)."""
    bone, along = nearest_bones(points, joints)
    state = torch.cat([joints, joint_motion], -1)
    ends = torch.cat([_bone_starts(state), state[:, 1:]], -1).gather(1, bone[..., None].expand(-1, -1, 12))
    foot, motion = torch.lerp(ends[..., :6], ends[..., 6:], along[..., None]).chunk(2, -1)
    return motion, (points - foot).norm(dim=-1)


def coupling_loss(
    points: Tensor, flow: Tensor, mask: Tensor, joints: Tensor, joint_motion: Tensor, *, firm: bool = False
) -> Tensor:
    """The mean excess over the tolerance, on the foreground.

    Args:
        points: (N, P, 3) surface points.
        flow: (N, P, 3) their motion.
        mask: (N, P) bool foreground.
        joints: (N, 24, 3).
        joint_motion: (N, 24, 3).
        firm: Pass no gradient through the tolerance, which otherwise pays for moving depth off the bones.
    """
    motion, distance = bone_motion(points, joints, joint_motion)
    tolerance = TOLERANCE_FLOOR + TOLERANCE_GROWTH * (distance.detach() if firm else distance)
    return weighted_mean(((flow - motion).norm(dim=-1) - tolerance).relu(), mask)
