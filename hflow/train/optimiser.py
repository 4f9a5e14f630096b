"""AdamW as in the paper, or Muon on the weight matrices, under a cosine schedule with linear warm-up."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from hflow.config import TrainConfig

NARROWEST_MATRIX = 16  # Muon suits hidden layers, not the few rows of an output layer.


def rate_share(step: int, config: TrainConfig) -> float:
    """The share of the base learning rate at `step`, counted from 0."""
    if step < config.warmup:
        return (step + 1) / config.warmup
    return 0.5 + 0.5 * math.cos(math.pi * (step - config.warmup) / (config.steps - config.warmup))


def _as_matrix(weight: Tensor) -> Tensor:
    """A matrix, or a channels-last convolution's weight as one. It shares the weight's memory."""
    return weight.movedim(1, -1).reshape(len(weight), -1)


class Optimiser:
    """Clips the gradient, sets the learning rate, and steps."""

    def __init__(self, network: nn.Module, config: TrainConfig) -> None:
        self._config = config
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        self._matrices: list[tuple[Tensor, Tensor]] = []
        groups: dict[tuple[bool, float, float], list[Tensor]] = {}
        for name, parameter in network.named_parameters():
            if not parameter.requires_grad:
                continue
            layer = parameter.ndim > 1 and name.endswith("weight") and "kinds" not in name
            muon = (
                config.optimiser == "muon" and layer and min(_as_matrix(parameter).shape) >= NARROWEST_MATRIX
            )
            share = config.backbone_rate_share if name.startswith("backbone.") else 1.0
            if muon:
                self._matrices.append((parameter, _as_matrix(parameter.detach())))
            group = groups.setdefault((muon, share, config.weight_decay * layer), [])
            group.append(self._matrices[-1][1] if muon else parameter)
        adam, muon_groups = (
            [
                {"params": p, "share": share, "weight_decay": decay}
                for (m, share, decay), p in groups.items()
                if m == k
            ]
            for k in (False, True)
        )
        self._optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(adam, fused=True)]
        if muon_groups:
            self._optimisers.append(
                torch.optim.Muon(muon_groups, momentum=0.9, adjust_lr_fn="match_rms_adamw")
            )

    def step(self, step: int) -> Tensor:
        """Apply and clear the gradients. Returns their norm before clipping."""
        norm = nn.utils.clip_grad_norm_(self._parameters, self._config.gradient_clip, foreach=True)
        for parameter, matrix in self._matrices:
            matrix.grad = None if parameter.grad is None else _as_matrix(parameter.grad)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self._config.learning_rate * group["share"] * rate_share(step, self._config)
            optimiser.step()
        for parameter in self._parameters:
            parameter.grad = None
        return norm

    def state(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self._optimisers]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(state)
