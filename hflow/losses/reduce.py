"""Means that stay finite when there is nothing to average."""

from torch import Tensor


def weighted_mean(values: Tensor, weights: Tensor, dim: int | tuple[int, ...] | None = None) -> Tensor:
    """The mean of `values` under `weights` (which broadcast to them), or 0 where all weights are 0."""
    weights = weights.to(values.dtype).expand_as(values)
    return (values * weights).sum(dim) / weights.sum(dim).clamp(min=1e-6)
