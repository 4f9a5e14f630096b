"""The terms of `plus` that tie flow to the video. None of them needs a flow label.

Each is an error in metres, divided by how fast the person moves, so that the tolerance follows the frame gap.
"""

import torch
from torch import Tensor

from hflow.losses.coupling import bone_motion
from hflow.losses.reduce import weighted_mean

SLOW = 0.02  # metres a frame; below this, errors are no longer magnified
FLOW_TOLERANCE = 0.2  # of the pace; within it the network is nearly free to correct the optical flow
LOOSE = 0.15  # metres from the bone at which a surface is taken to be loose cloth


def pace(joint_motion: Tensor) -> Tensor:
    """The divisor (N, 1) of a frame's errors, from the teacher's joint motion (N, 24, 3)."""
    return joint_motion.nan_to_num().norm(dim=-1).mean(-1, keepdim=True) + SLOW


def optical_flow_loss(image_motion: Tensor, target: Tensor, metres: Tensor, trust: Tensor) -> Tensor:
    """Projected flow (N, P, 2) against optical flow, with the unit `metres` and weights `trust` (N, P)."""
    error = (image_motion - target).square().sum(-1) * metres.square()
    return weighted_mean((error + FLOW_TOLERANCE**2).sqrt() - FLOW_TOLERANCE, trust)


def depth_change_loss(flow: Tensor, target: Tensor, divisor: Tensor) -> Tensor:
    """The z of flow (N, P, 3) against the change (N, P) of the teacher's depth along the optical flow."""
    return weighted_mean((flow[..., 2] - target.nan_to_num()).abs() / divisor, target.isfinite())


def teacher_skeleton_loss(flow: Tensor, points: Tensor, joints: Tensor, joint_motion: Tensor) -> Tensor:
    """Flow (N, P, 3) against the motion of the teacher's nearest bone. Points off the subject are NaN."""
    known = points[..., 2].isfinite() & joint_motion[:, :1, 0].isfinite()
    with torch.no_grad():
        motion, distance = bone_motion(points.nan_to_num(), joints.nan_to_num(), joint_motion.nan_to_num())
    error = (flow - motion).norm(dim=-1) / pace(joint_motion)
    return weighted_mean(error / (1 + (distance / LOOSE).square()), known)
