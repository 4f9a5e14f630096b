"""What geometry alone says of each joint's motion. The motion head learns how far to believe each cue."""

import torch
from torch import Tensor

from hflow.model.camera import cell_centres
from hflow.skeleton import PARENTS

CUES = 31
FLATTEST_BONE = 0.04  # share of the crop; a bone less deep than this says little about motion in depth


def _affine_fits(flows: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Mean (N, K, C) and slopes (N, K, 2 C) of flows (N, C, h, h) under each of weights (N, K, h * h)."""
    cells = cell_centres(flows.shape[-1], flows.device) - 0.5
    values, weights = flows.flatten(2).mT, weights / (weights.sum(-1, keepdim=True) + 1e-3)
    mean, centre = weights @ values, weights @ cells
    spread = weights @ (cells[:, :, None] * cells[:, None]).flatten(1)
    xx, xy, _, yy = (spread - (centre[..., None] * centre[..., None, :]).flatten(2)).chunk(4, -1)
    by_x, by_y = (weights @ (values * cells[:, i, None]) - mean * centre[..., i, None] for i in (0, 1))
    xx, yy = xx + 2e-4, yy + 2e-4
    slopes = torch.cat([yy * by_x - xy * by_y, xx * by_y - xy * by_x], -1) / (xx * yy - xy * xy)
    return mean, slopes


def joint_cues(flows: Tensor, mask: Tensor, nearness: Tensor, pose: Tensor) -> Tensor:
    """Cues (N, 24, CUES), each linear in the flow.

    They are the flow and its slopes at the joint and over the whole body (which looms as it nears), the
    joint's motion against its parent, and the motion in depth that would keep its bone's length.

    Args:
        flows: (N, 4, h, h), to the next frame and from the previous one.
        mask: (N, 1, h, h).
        nearness: (N, 24, h * h), the log-weight of each cell for each joint.
        pose: (N, 24, 3), in shares of the crop.
    """
    body = mask.flatten(2)
    mean, slopes = _affine_fits(flows, torch.cat([nearness.exp() * body, body], 1))
    fits = torch.cat([mean, 0.2 * slopes], -1)
    state = torch.cat([pose, mean[:, :-1]], -1)
    bone, swing = (state - torch.stack([state[:, max(p, 0)] for p in PARENTS], 1)).split([3, 4], -1)
    stretch = (bone[..., :2] * swing[..., :2]).sum(-1, keepdim=True)
    rigid = -stretch * bone[..., 2:] / (bone[..., 2:].square() + FLATTEST_BONE**2)
    chained = [rigid[:, 0]]
    for joint, parent in enumerate(PARENTS[1:], 1):
        chained.append(chained[parent] + rigid[:, joint])
    whole = fits[:, -1:].expand_as(fits[:, :-1])
    return torch.cat([fits[:, :-1], whole, swing, 8 * stretch, rigid, torch.stack(chained, 1)], -1)
