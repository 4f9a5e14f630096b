"""Pre-norm transformer layers: attention within a frame, and across frames with rotary positions."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

ROPE_BASE = 100.0
_GPU_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Attention over (batch, heads, tokens, width). There is never a mask, so FlashAttention applies."""
    if query.is_cpu:  # Its bfloat16 kernel is several times as slow as its float32 one.
        with torch.autocast("cpu", enabled=False):
            return functional.scaled_dot_product_attention(query.float(), key.float(), value.float()).to(
                value.dtype
            )
    with sdpa_kernel(_GPU_KERNELS, set_priority=True):
        return functional.scaled_dot_product_attention(query, key, value)


def rotate_by_position(features: Tensor) -> Tensor:
    """1D RoPE along the token axis of (..., tokens, width)."""
    count, half = features.shape[-2], features.shape[-1] // 2
    rates = ROPE_BASE ** (-torch.arange(half, device=features.device) / half)
    angles = torch.arange(count, device=features.device)[:, None] * rates
    cos, sin = angles.cos().to(features.dtype), angles.sin().to(features.dtype)
    first, second = features.chunk(2, -1)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


def mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    """The 3-layer perceptron of the sparse heads and the camera encoder."""
    return nn.Sequential(
        nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Linear(width, outputs)
    )


class SelfAttention(nn.Module):
    """A residual attention block over (batch, tokens, width). It starts as the identity."""

    def __init__(self, width: int, heads: int, *, rotary: bool = False) -> None:
        super().__init__()
        self.heads, self.rotary = heads, rotary
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = (
            self.qkv(self.norm(tokens)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        if self.rotary:
            query, key = rotate_by_position(query), rotate_by_position(key)
        return tokens + self.out(attend(query, key, value).transpose(1, 2).flatten(2))


class Layer(nn.Module):
    """Frame attention, temporal attention if asked for, and a perceptron, on tokens (B, T, N, width)."""

    def __init__(self, width: int, heads: int, *, temporal: bool) -> None:
        super().__init__()
        self.frame = SelfAttention(width, heads)
        self.temporal = SelfAttention(width, heads, rotary=True) if temporal else None
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        clips, frames, count, _ = tokens.shape
        tokens = self.frame(tokens.flatten(0, 1)).unflatten(0, (clips, frames))
        if self.temporal is not None and frames > 1:
            tracks = self.temporal(tokens.transpose(1, 2).flatten(0, 1))
            tokens = tracks.unflatten(0, (clips, count)).transpose(1, 2)
        return tokens + self.feed(tokens)
