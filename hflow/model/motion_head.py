"""Refines optical flow, and infers the motion along the line of sight that a camera cannot see.

For a given pose, that hidden motion is close to linear in the visible motion: a limb that points at the
camera and shortens is swinging towards it. So motion passes through layers without bias or activation, and
appearance only gates them. The head works in units of the person's own speed, so it serves any frame rate,
and a still image gives no motion.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hflow.model.attention import attend
from hflow.model.motion_cues import CUES, joint_cues
from hflow.skeleton import JOINTS

WIDTHS = (16, 32, 64, 96)  # at strides 2, 4, 8 and 16
JOINT_LAYERS, JOINT_HEADS = 3, 6
SLOWEST = 2e-4  # share of the crop; keeps the normalisation finite on a still image
JOINT_REACH = 0.05  # share of the crop over which a joint's motion spreads


def doubled(features: Tensor) -> Tensor:
    """Maps (N, C, h, w) at twice the side."""
    return functional.interpolate(features, scale_factor=2, mode="bilinear")


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)


class _GatedConv(nn.Module):
    """A residual convolution of motion, gated by appearance and by the motion's own magnitude."""

    def __init__(self, width: int, guide: int) -> None:
        super().__init__()
        self.mix = _conv(width, width)
        self.by_guide = nn.Conv2d(guide, width, 1)
        self.by_magnitude = _conv(width, width, 1)
        self.out = _conv(width, width, 1)

    def forward(self, motion: Tensor, guide: Tensor) -> Tensor:
        mixed = self.mix(motion)
        return motion + self.out(mixed * (self.by_guide(guide) + self.by_magnitude(mixed.abs())).tanh())


class _GatedAttention(nn.Module):
    """Joints exchange motion. Pose decides who listens to whom, and with which sign."""

    def __init__(self, width: int, guide: int) -> None:
        super().__init__()
        self.steer = nn.Linear(guide, 4 * width)
        self.by_magnitude = nn.Linear(width, 2 * width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.mix = nn.Linear(2 * width, 2 * width, bias=False)
        self.out = nn.Linear(2 * width, width, bias=False)

    def forward(self, motion: Tensor, guide: Tensor) -> Tensor:
        query, key, *gate = self.steer(guide).chunk(4, -1)
        split = (x.unflatten(-1, (JOINT_HEADS, -1)).transpose(1, 2) for x in (query, key, self.value(motion)))
        heard = attend(*split).transpose(1, 2).flatten(2)
        gates = (torch.cat(gate, -1) + self.by_magnitude(motion.abs())).tanh()
        return motion + self.out(self.mix(torch.cat([motion, heard], -1)) * gates)


class _JointMotion(nn.Module):
    """Gathers motion at the joints, reasons over the skeleton, and spreads the result over the image."""

    def __init__(self, guide: int) -> None:
        super().__init__()
        width = WIDTHS[3]
        self.gather = nn.Linear(WIDTHS[1] + CUES, width, bias=False)
        self.whole_pose = nn.Linear(3 * JOINTS, guide)
        self.own_pose = nn.Linear(3, guide)
        self.guide = nn.Sequential(nn.GELU(), nn.Linear(guide, guide), nn.LayerNorm(guide))
        self.habit = nn.Linear(guide, width)  # What a pose suggests by itself: people mostly walk forwards.
        nn.init.zeros_(self.habit.weight)
        self.layers = nn.ModuleList(_GatedAttention(width, guide) for _ in range(JOINT_LAYERS))
        self.scatter = nn.Linear(width, WIDTHS[1], bias=False)

    def forward(self, motion: Tensor, seen: Tensor, queries: Tensor, pose: Tensor) -> Tensor:
        """An update of the features `motion`. `seen` holds the two flows and the mask, on the same grid."""
        side = motion.shape[-1]
        steps = (torch.arange(side, device=motion.device) + 0.5) / side - 0.5
        across, down = (((steps - pose[..., axis, None]) / JOINT_REACH).square() for axis in (0, 1))
        nearness = (-0.5 * (down[..., None] + across[..., None, :])).flatten(2).clamp(min=-20)
        with torch.autocast(motion.device.type, enabled=False):
            cues = joint_cues(seen[:, :4], seen[:, 4:], nearness, pose)

        whole = self.whole_pose(8 * (pose - pose[:, :1]).flatten(1))[:, None]
        guide = self.guide(queries + whole + self.own_pose(4 * pose))
        tokens = self.gather(torch.cat([(2 * nearness).softmax(2) @ motion.flatten(2).mT, cues], -1))
        tokens = tokens + 0.1 * self.habit(guide)
        for layer in self.layers:
            tokens = layer(tokens, guide)
        return (nearness.softmax(1).mT @ self.scatter(tokens)).unflatten(1, (side, side)).permute(0, 3, 1, 2)


class MotionHead(nn.Module):
    """A gated U-Net over optical flow, with a path through the skeleton."""

    def __init__(self, guides: tuple[int, ...]) -> None:
        super().__init__()
        self.enter = _conv(10, WIDTHS[0])
        self.clues = _conv(5, guides[0])
        self.downs = nn.ModuleList(_conv(WIDTHS[i], WIDTHS[i + 1], 4, 2) for i in range(3))
        self.encode = nn.ModuleList(_GatedConv(WIDTHS[i], guides[i]) for i in (1, 2, 3))
        self.joints = _JointMotion(guides[3])
        self.ups = nn.ModuleList(_conv(WIDTHS[i + 1], WIDTHS[i], 1) for i in range(3))
        self.decode = nn.ModuleList(_GatedConv(WIDTHS[i], guides[i]) for i in range(3))
        self.out = _conv(WIDTHS[0], 3)
        nn.init.zeros_(self.out.weight)

    def forward(
        self,
        motion: Tensor,
        guides: list[Tensor],
        queries: Tensor,
        surface: Tensor,
        pose: Tensor,
    ) -> Tensor:
        """Image motion and depth change (N, G * G, 3), in shares of the crop.

        Args:
            motion: (N, 6, G, G), as in `Inputs`.
            guides: Appearance maps at strides 2, 4, 8 and 16.
            queries: (N, 24, width) joint states.
            surface: (N, 2, G, G): the mask's probability, and relative depth.
            pose: (N, 24, 3): each joint's place from the crop's centre, and its relative depth.
        """
        mask = surface[:, :1]
        share = mask / (mask.sum((2, 3), keepdim=True) + 1e-3)
        speed = (motion[:, :2].square().sum(1, keepdim=True).sqrt() * share).sum((2, 3), keepdim=True)
        unit = motion / (speed + SLOWEST)
        flows = 4 * (unit[:, :4] / 4).asinh()
        local = (flows[:, :2] - (flows[:, :2] * share).sum((2, 3), keepdim=True)) * mask
        pace = ((speed + SLOWEST).log() / 2 + 2.5).expand_as(mask)
        clues = torch.cat([(4 * unit[:, 4:]).log1p(), mask, surface[:, 1:] * mask, pace], 1)
        seen = torch.cat([flows, flows * mask, local], 1)
        guides = [guides[0] + self.clues(clues.contiguous(memory_format=torch.channels_last)), *guides[1:]]

        levels = [self.enter(seen.contiguous(memory_format=torch.channels_last))]
        for down, encode, guide in zip(self.downs, self.encode, guides[1:], strict=True):
            levels.append(encode(down(levels[-1]), guide))
        levels[1] = levels[1] + self.joints(
            levels[1], functional.avg_pool2d(torch.cat([flows, mask], 1), 2), queries, pose
        )
        merged = levels[3]
        for level in (2, 1, 0):
            merged = self.decode[level](levels[level] + doubled(self.ups[level](merged)), guides[level])
        change = self.out(merged).float() * speed + functional.pad(motion[:, :2], (0, 0, 0, 0, 0, 1))
        return change.flatten(2).mT
