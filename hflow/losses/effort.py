"""Minimum effort path (equations 9 to 12): between two poses, joint angles follow a minimum-jerk arc."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from hflow.skeleton import JOINTS, LEFT_HIP, PARENTS, PELVIS, RIGHT_HIP, SPINE

SHORTEST_WINDOW, LONGEST_WINDOW = 8, 32
TOLERANCE = 0.05  # metres


class Angles(NamedTuple):
    """A pose against a rest pose.

    Attributes:
        root: (..., 3) the pelvis.
        turns: (..., 24, 3) axis-angle: the pelvis's, then that of the bone which ends at each joint, in its
            parent's frame and without roll.
        lengths: (..., 24, 1) of those bones; 0 for the pelvis.
    """

    root: Tensor
    turns: Tensor
    lengths: Tensor


def _bones(joints: Tensor) -> Tensor:
    return joints - torch.stack([joints[..., max(parent, 0), :] for parent in PARENTS], -2)


def _matrix(turn: Tensor) -> Tensor:
    """Rodrigues' formula, (..., 3) to (..., 3, 3)."""
    identity = torch.eye(3, device=turn.device).expand(*turn.shape, 3)
    skew = torch.linalg.cross(identity, turn[..., None, :].expand_as(identity))
    half_turns = turn.norm(dim=-1)[..., None, None] / torch.pi
    return identity + half_turns.sinc() * skew + (half_turns / 2).sinc().square() / 2 * (skew @ skew)


def _swing(start: Tensor, end: Tensor) -> Tensor:
    """The shortest turn (..., 3) from one direction to another."""
    start, end = functional.normalize(start, dim=-1), functional.normalize(end, dim=-1)
    axis = torch.linalg.cross(start, end)
    sine = axis.norm(dim=-1, keepdim=True)
    least = start.abs() == start.abs().amin(-1, keepdim=True)
    axis = torch.where(
        sine > 1e-6, axis, torch.linalg.cross(start, least.to(start.dtype))
    )  # For a half turn.
    return functional.normalize(axis, dim=-1) * torch.atan2(sine, (start * end).sum(-1, keepdim=True))


def _pelvis_turn(rest: Tensor, joints: Tensor) -> Tensor:
    """The turn (..., 3) that carries the hips and the base of the spine from `rest` to `joints`."""
    frames = []
    for pose in (rest, joints):
        left = functional.normalize(pose[..., LEFT_HIP, :] - pose[..., RIGHT_HIP, :], dim=-1)
        front = functional.normalize(
            torch.linalg.cross(left, pose[..., SPINE, :] - pose[..., PELVIS, :]), dim=-1
        )
        frames.append(torch.stack([left, front, torch.linalg.cross(left, front)], -2))
    # A rotation moves every vector at right angles to its axis, which holds at a half turn too.
    moves = frames[1] - frames[0]
    axes = torch.linalg.cross(moves, moves.roll(1, -2))
    axis = axes.take_along_dim(axes.norm(dim=-1, keepdim=True).argmax(-2, keepdim=True), -2)[..., 0, :]
    axis = functional.normalize(axis, dim=-1)
    twice_sine = (torch.linalg.cross(*frames).sum(-2) * axis).sum(-1)
    return axis * torch.atan2(twice_sine, (frames[0] * frames[1]).sum((-1, -2)) - 1)[..., None]


def inverse_kinematics(joints: Tensor, rest: Tensor) -> Angles:
    """The angles that turn `rest` (..., 24, 3) into `joints` (..., 24, 3), from the pelvis outwards."""
    bones, rest_bones = _bones(joints), _bones(rest)
    turns = [_pelvis_turn(rest, joints)]
    frames = [_matrix(turns[0])]
    for joint in range(1, JOINTS):
        parent = frames[PARENTS[joint]]
        turns.append(_swing(rest_bones[..., joint, :], (bones[..., joint, None, :] @ parent)[..., 0, :]))
        frames.append(parent @ _matrix(turns[-1]))
    return Angles(joints[..., PELVIS, :], torch.stack(turns, -2), bones.norm(dim=-1, keepdim=True))


def forward_kinematics(angles: Angles, rest: Tensor) -> Tensor:
    """The joints (..., 24, 3) of `angles`: the inverse of `inverse_kinematics`."""
    bones = functional.normalize(_bones(rest), dim=-1) * angles.lengths
    local = _matrix(angles.turns)
    frames, joints = [local[..., 0, :, :]], [angles.root]
    for joint in range(1, JOINTS):
        frames.append(frames[PARENTS[joint]] @ local[..., joint, :, :])
        joints.append(joints[PARENTS[joint]] + (frames[-1] @ bones[..., joint, :, None])[..., 0])
    return torch.stack(joints, -2)


@torch.no_grad()
def minimum_jerk_path(first: Tensor, last: Tensor, frames: int) -> Tensor:
    """Poses (B, frames, 24, 3) from `first` to `last` (B, 24, 3). The first serves as the rest pose."""
    rest = first[:, None]
    ends = inverse_kinematics(torch.stack([first, last], 1), rest.expand(-1, 2, -1, -1))
    time = torch.linspace(0, 1, frames, device=first.device)
    progress = 10 * time**3 - 15 * time**4 + 6 * time**5
    path = (torch.lerp(x[:, :1], x[:, 1:], progress.view(-1, *[1] * (x.ndim - 2))) for x in ends)
    return forward_kinematics(Angles(*path), rest)


def effort_loss(joints: Tensor) -> Tensor:
    """The loss for one window of joints (B, W, 24, 3) in the world. Its two ends get no gradient."""
    reference = minimum_jerk_path(joints[:, 0], joints[:, -1], joints.shape[1])
    excess = ((joints - reference)[:, 1:-1].norm(dim=-1) - TOLERANCE).relu()
    return excess.mean((0, 2)).sum() / joints.shape[1]


def random_window(frames: int) -> slice:
    """8 to 32 consecutive frames of a clip that has at least 8."""
    length = int(torch.randint(SHORTEST_WINDOW, min(LONGEST_WINDOW, frames) + 1, ()))
    start = int(torch.randint(frames - length + 1, ()))
    return slice(start, start + length)
