"""Silhouette edge alignment (equation 4): depth and flow should change at the mask's boundary only."""

import torch
from torch import Tensor
from torch.nn import functional

SATURATION = 32  # pixels, at the paper's side of 512
PAPER_SIDE = 512


@torch.no_grad()
def boundary_distance(mask: Tensor, limit: int) -> Tensor:
    """Exact Euclidean distance (N, H, W) in pixels to the boundary of masks (N, H, W), saturated at `limit`.

    The pixels on both sides of the boundary are at distance 0, as a 3 x 3 filter sees an edge from both.
    """
    inside = mask[:, None].float()
    boundary = functional.max_pool2d(inside, 3, 1, 1) + functional.max_pool2d(-inside, 3, 1, 1)
    squared = (1 - boundary[:, 0]) * limit**2
    for _ in range(2):
        side = squared.shape[-1]
        padded = functional.pad(squared, (limit, limit), value=limit**2)
        for shift in range(2 * limit + 1):
            squared = torch.minimum(squared, padded[..., shift : shift + side] + (shift - limit) ** 2)
        squared = squared.mT.contiguous()
    return squared.sqrt()


def edge_strength(field: Tensor) -> Tensor:
    """Norm (N, H, W) of the Sobel gradient of fields (N, C, H, W), in the field's unit per pixel."""
    padded = functional.pad(field, (1, 1, 1, 1), mode="replicate")
    across, down = padded[..., 2:] - padded[..., :-2], padded[..., 2:, :] - padded[..., :-2, :]
    across = across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]
    down = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    return (across.square() + down.square()).sum(1).clamp(min=1e-20).sqrt() / 8


def silhouette_loss(depth: Tensor, flow: Tensor, mask: Tensor, limit: int | None = None) -> Tensor:
    """The loss for depth (N, G, G), flow (N, G, G, 3) and a boolean mask (N, G, G).

    The distance saturates at `limit` pixels: by default the same share of the side as in the paper.
    """
    limit = limit or max(1, round(SATURATION * depth.shape[-1] / PAPER_SIDE))
    edges = edge_strength(depth[:, None]) + edge_strength(flow.permute(0, 3, 1, 2))
    return (edges * boundary_distance(mask, limit)).mean()
