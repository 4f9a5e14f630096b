"""Optional inputs: a known camera, and points and a box that pick out the subject."""

import math

import torch
from torch import Tensor, nn

from hflow.config import ModelConfig
from hflow.model.attention import mlp
from hflow.model.records import BOTTOM_RIGHT, NO_PROMPT, PROMPT_POINTS


class CameraEncoder(nn.Module):
    """Turns a known camera into a token, and an unknown or dropped one into a learnt null token."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.dropout = config.camera_dropout
        self.encode = mlp(13, config.width, config.width)
        self.null = nn.Parameter(torch.zeros(config.width))

    def forward(self, camera: Tensor, known: Tensor) -> Tensor:
        """Tokens (B, T, width) of cameras (B, T, 13), of which `known` (B,) may be used."""
        if self.training:
            known = known & (torch.rand(known.shape, device=known.device) >= self.dropout)
        return torch.where(known[:, None, None], self.encode(camera), self.null)


class PromptEncoder(nn.Module):
    """Fixed random Fourier features of a position, plus a learnt embedding of the prompt's kind."""

    frequencies: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.point_dropout, self.box_dropout = config.point_dropout, config.box_dropout
        self.register_buffer("frequencies", torch.randn(2, config.width // 2))
        self.kinds = nn.Embedding(BOTTOM_RIGHT + 1, config.width)

    def locate(self, positions: Tensor) -> Tensor:
        """Features (..., width) of image positions (..., 2). Patches get them too, to be matched by."""
        phases = math.pi * ((2 * positions[..., None] - 1) * self.frequencies).sum(-2)
        return torch.cat([phases.sin(), phases.cos()], -1)

    def drop(self, kinds: Tensor) -> Tensor:
        """Kinds (B, T, 7) with each point slot, and the box as a whole, dropped at random."""
        draws = torch.rand(*kinds.shape[:2], PROMPT_POINTS + 1, device=kinds.device)
        points, box = draws[..., :-1] < self.point_dropout, draws[..., -1:] < self.box_dropout
        return kinds.masked_fill(torch.cat([points, box, box], -1), NO_PROMPT)

    def forward(self, prompts: Tensor) -> Tensor:
        """Tokens (B, T, 7, width) of prompts (B, T, 7, 3)."""
        kinds = prompts[..., 2].long()
        if self.training:
            kinds = self.drop(kinds)
        return self.kinds(kinds) + self.locate(prompts[..., :2]) * (kinds != NO_PROMPT)[..., None]
