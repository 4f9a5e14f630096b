"""The heads of `plus`, which see a crop around the person and leave to geometry all that it can supply.

The network says how many metres the crop spans, and how far each cell and joint lies before or behind the
pelvis. The focal length turns that into depth, and depth turns image motion into scene flow.
"""

import torch
from torch import Tensor, nn

from hflow.config import ModelConfig
from hflow.model.attention import mlp
from hflow.model.camera import NEAREST_DEPTH, cell_centres, intrinsics, unproject
from hflow.model.motion_head import MotionHead, doubled

TYPICAL_SPAN = 2.0  # metres across a crop
RELIEF = 0.15  # a unit of relative depth, as a share of the span
WIDTHS = (16, 48, 96)  # of the decoder, at strides 2, 4 and 8


class _Up(nn.Module):
    """Doubles a map's side, and merges the backbone's map of that side into it."""

    def __init__(self, coarse: int, skip: int, width: int) -> None:
        super().__init__()
        self.coarse = nn.Conv2d(coarse, width, 1, bias=False)
        self.skip = nn.Conv2d(skip, width, 1, bias=False)
        self.merge = nn.Sequential(
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, width, 3, padding=1, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
        )

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return self.merge(doubled(self.coarse(coarse)) + self.skip(skip))


class CropHeads(nn.Module):
    """One decoder for mask, depth and joint heatmaps, whose features then steer the motion head."""

    def __init__(self, config: ModelConfig, skip_widths: tuple[int, ...]) -> None:
        super().__init__()
        coarser = (*WIDTHS[1:], config.width)
        self.ups = nn.ModuleList(_Up(*widths) for widths in zip(coarser, skip_widths, WIDTHS, strict=False))
        self.fine = nn.Conv2d(WIDTHS[0], 2, 3, padding=1)
        self.middle = nn.Conv2d(WIDTHS[1], 2, 1)
        self.joint_filters = nn.Linear(config.width, WIDTHS[1])
        self.joint_keys = nn.Conv2d(WIDTHS[1], WIDTHS[1], 1)
        self.joint_relief = mlp(config.width, config.width, 1)
        self.span = mlp(config.width, config.width, 1)
        self.motion = MotionHead((*WIDTHS, config.width))

    def forward(
        self, maps: list[Tensor], queries: Tensor, camera: Tensor, motion: Tensor | None
    ) -> dict[str, Tensor]:
        """Fields of `Outputs`, for N frames.

        Args:
            maps: The backbone's maps at strides 2, 4 and 8, then the trunk's grid.
            queries: (N, 24, width) joint states.
            camera: (N, 13).
            motion: (N, 6, G, G), or None when only the person's place is wanted: the flow is then zero.
        """
        features = [maps[-1]]
        for level in (2, 1, 0):
            features.insert(0, self.ups[level](features[0], maps[level]))
        mask_logits, relief = (
            self.fine(features[0]).float() + doubled(self.middle(features[1]).float())
        ).unbind(1)
        keys = self.joint_keys(features[1])
        heatmaps = (self.joint_filters(queries) @ keys.flatten(2)).float().mul(0.5).log_softmax(-1)

        with torch.autocast(camera.device.type, enabled=False):
            queries = queries.float()
            span = TYPICAL_SPAN * self.span(queries.mean(1)).clamp(-4, 4).exp()
            distance = span * intrinsics(camera)[:, :1]
            positions = heatmaps.exp() @ cell_centres(keys.shape[-1], keys.device)
            joint_relief = RELIEF * self.joint_relief(queries)[..., 0]
            joints = unproject(positions, (distance + span * joint_relief).clamp(min=NEAREST_DEPTH), camera)
            depth = (distance + span * RELIEF * relief.flatten(1)).clamp(min=NEAREST_DEPTH)

        heatmaps = heatmaps.unflatten(-1, keys.shape[-2:])
        if motion is None:
            change = relief.new_zeros(*depth.shape, 3)
        else:
            pose = torch.cat([positions - 0.5, joint_relief[..., None]], -1).detach()
            surface = torch.stack([mask_logits.sigmoid(), relief], 1).detach()
            change = self.motion(motion, features, queries, surface, pose)

        # The flow's losses must not bend depth: an error of scale would be a cheap way to shrink them.
        cells, start = cell_centres(relief.shape[-1], relief.device), depth.detach()
        end = unproject(cells + change[..., :2], start + span.detach() * change[..., 2], camera)
        return {
            "depth": depth.view_as(relief),
            "flow": (end - unproject(cells, start, camera)).unflatten(1, relief.shape[1:]),
            "mask_logits": mask_logits,
            "joints": joints,
            "heatmaps": heatmaps,
            "image_motion": change[..., :2].unflatten(1, relief.shape[1:]),
        }
