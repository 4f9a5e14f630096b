"""The paper's heads: three independent DPT decoders (Ranftl et al. 2021), and a perceptron for the joints."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from hflow.config import ModelConfig
from hflow.model.attention import mlp

TYPICAL_DEPTH = 4.0


def _resize(features: Tensor, side: int) -> Tensor:
    return functional.interpolate(features, size=side, mode="bilinear")


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.ReLU(), nn.Conv2d(width, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, width, 3, padding=1)
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)


class DptDecoder(nn.Module):
    """Fuses four token grids, reassembled at 4, 2, 1 and 1/2 times their side, into one dense field."""

    def __init__(self, config: ModelConfig, channels: int) -> None:
        super().__init__()
        width, self.size = config.fusion_width, config.size
        resamplers = (
            nn.ConvTranspose2d(width, width, 4, stride=4),
            nn.ConvTranspose2d(width, width, 2, stride=2),
            nn.Identity(),
            nn.Conv2d(width, width, 3, stride=2, padding=1),
        )
        self.reassemble = nn.ModuleList(
            nn.Sequential(nn.Conv2d(config.width, width, 1), r) for r in resamplers
        )
        self.lateral = nn.ModuleList(_Residual(width) for _ in range(3))
        self.fuse = nn.ModuleList(
            nn.Sequential(_Residual(width), nn.Conv2d(width, width, 1)) for _ in range(4)
        )
        self.narrow = nn.Conv2d(width, width // 2, 3, padding=1)
        self.finish = nn.Conv2d(width // 2, 32, 3, padding=1)
        self.out = nn.Conv2d(32, channels, 1)
        nn.init.normal_(self.out.weight, std=1e-3)
        nn.init.constant_(self.out.bias, 0.0)  # type: ignore[arg-type]

    def forward(self, *taps: Tensor) -> Tensor:
        """The float32 field (N, channels, S, S) of four grids (N, width, g, g), shallowest first."""
        levels = [reassemble(tap) for reassemble, tap in zip(self.reassemble, taps, strict=True)]
        fused = self.fuse[3](levels[3])
        for level in (2, 1, 0):
            fused = self.fuse[level](
                _resize(fused, levels[level].shape[-1]) + self.lateral[level](levels[level])
            )
        fused = self.finish(_resize(self.narrow(fused), self.size // 2)).relu()
        with torch.autocast(fused.device.type, enabled=False):  # bfloat16 would round depth to 3 cm.
            return _resize(self.out(fused.float()), self.size)


class DptHeads(nn.Module):
    """Depth, flow, mask and joints, each regressed directly."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.checkpointing = config.checkpointing
        self.decoders = nn.ModuleList(DptDecoder(config, channels) for channels in (1, 3, 1))
        self.pose = mlp(config.width, config.width, 3)

    def forward(self, taps: list[Tensor], queries: Tensor) -> dict[str, Tensor]:
        """Fields of `Outputs`, from four grids (N, width, g, g) and joint states (N, 24, width)."""
        recompute = self.checkpointing and self.training
        depth, flow, mask = (
            checkpoint(decoder, *taps, use_reentrant=False) if recompute else decoder(*taps)
            for decoder in self.decoders
        )
        with torch.autocast(queries.device.type, enabled=False):
            joints = self.pose(queries.float())
        return {
            "depth": functional.softplus(depth[:, 0] + TYPICAL_DEPTH),
            "flow": flow.permute(0, 2, 3, 1),
            "mask_logits": mask[:, 0],
            "joints": joints + functional.pad(torch.full_like(joints[..., :1], TYPICAL_DEPTH), (2, 0)),
        }
