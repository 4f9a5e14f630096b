"""Terms that tie outputs to the teachers and the camera to itself. A teacher's NaN means "not known"."""

import torch
from torch import Tensor
from torch.nn import functional

from hflow.losses.reduce import weighted_mean
from hflow.model.camera import intrinsics, project

DEPTH_MARGIN = 0.10  # metres
JOINT_MARGIN = 0.03  # metres


def distillation_loss(depth: Tensor, joints: Tensor, teacher_depth: Tensor, teacher_joints: Tensor) -> Tensor:
    """Equation 13, for depth (..., G, G) and joints (..., 24, 3): free within a margin of the teachers."""
    depth_excess = ((depth - teacher_depth.nan_to_num()).abs() - DEPTH_MARGIN).relu()
    joint_excess = ((joints - teacher_joints.nan_to_num()).norm(dim=-1) - JOINT_MARGIN).relu()
    return weighted_mean(depth_excess, teacher_depth.isfinite()) + weighted_mean(
        joint_excess, teacher_joints[..., 0].isfinite()
    )


def camera_consistency_loss(camera: Tensor) -> Tensor:
    """Equation 14, for cameras (B, T, 13): the mean squared gap between any two frames' intrinsics."""
    lens = intrinsics(camera)
    return (lens[:, :, None] - lens[:, None]).square().sum(-1).mean()


def mask_loss(logits: Tensor, teacher_mask: Tensor) -> Tensor:
    """Cross-entropy plus Dice on masks (..., G, G). Dice keeps a small person from being ignored."""
    known, target = teacher_mask.isfinite(), teacher_mask.nan_to_num()
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    mask = logits.sigmoid() * known
    dice = 1 - (2 * (mask * target).sum((-1, -2)) + 1) / ((mask + target).sum((-1, -2)) + 1)
    return weighted_mean(entropy, known) + dice.mean()


def shape_loss(depth: Tensor, joints: Tensor, teacher_depth: Tensor, teacher_joints: Tensor) -> Tensor:
    """Relief and pose against the teachers', apart from its distance, whose error would drown them."""
    known = teacher_depth.isfinite()
    gap = depth - teacher_depth.nan_to_num()
    relief = gap - weighted_mean(gap, known, (-1, -2))[..., None, None]
    offset = joints - teacher_joints.nan_to_num()
    pose = (offset - offset.mean(-2, keepdim=True)).norm(dim=-1)
    return weighted_mean(relief.abs(), known) + weighted_mean(pose, teacher_joints[..., 0].isfinite())


def heatmap_loss(heatmaps: Tensor, teacher_joints: Tensor, camera: Tensor) -> Tensor:
    """The negative log-probability (..., 24, h, h) at the place where the teacher sees each joint."""
    seen = 2 * project(teacher_joints.nan_to_num(), camera) - 1
    known = teacher_joints[..., 0].isfinite() & (seen.abs() < 1).all(-1)
    maps, places = heatmaps.flatten(0, -3)[:, None], seen.reshape(-1, 1, 1, 2)
    likelihood = functional.grid_sample(maps, places, padding_mode="border", align_corners=False)
    return weighted_mean(-likelihood.view(known.shape), known)


def camera_anchor_loss(camera: Tensor, reference: Tensor) -> Tensor:
    """Holds cameras (..., 13) to the known ones, or else to a still camera with the teacher's intrinsics."""
    return torch.abs(camera - reference).mean()
