"""H-Flow: a backbone, a projector, a trunk that patches and queries share, and the heads."""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from hflow.config import RESNET, ModelConfig
from hflow.model.attention import Layer, mlp
from hflow.model.backbones import IMAGENET_MEAN, IMAGENET_STD, FrozenDino, SmallResNet
from hflow.model.camera import STILL, anchored, cell_centres
from hflow.model.conditioning import CameraEncoder, PromptEncoder
from hflow.model.crop_heads import CropHeads
from hflow.model.dpt import DptHeads
from hflow.model.records import Inputs, Outputs
from hflow.skeleton import JOINTS


class HFlowNetwork(nn.Module):
    """Maps clips to depth, flow, mask, joints and camera for every frame."""

    mean: Tensor
    std: Tensor
    still: Tensor

    def __init__(self, config: ModelConfig, backbone: FrozenDino | SmallResNet | None = None) -> None:
        """Build it untrained. A DINO backbone is fetched by `config.backbone`, unless one is given."""
        super().__init__()
        self.config = config
        width, heads = config.width, config.attention_heads
        if backbone is None:
            backbone = SmallResNet() if config.backbone == RESNET else FrozenDino.pretrained(config.backbone)
        self.backbone = backbone
        self.embed = nn.Linear(backbone.widths[-1], width)
        self.projector = nn.Sequential(
            *(Layer(width, heads, temporal=False) for _ in range(config.projector_layers))
        )
        self.queries = nn.Parameter(torch.randn(JOINTS + 1, width))
        self.camera_encoder = CameraEncoder(config)
        self.prompt_encoder = PromptEncoder(config)
        self.trunk = nn.ModuleList(Layer(width, heads, temporal=True) for _ in range(config.trunk_layers))
        self.norm = nn.LayerNorm(width)
        self.heads = CropHeads(config, backbone.widths) if config.crops else DptHeads(config)
        self.camera_head = mlp(width, width, 13)
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN)[:, None, None], persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD)[:, None, None], persistent=False)
        self.register_buffer("still", torch.tensor(STILL), persistent=False)

    @property
    def taps(self) -> list[int]:
        """The trunk layers, counted from 1, that the dense heads read."""
        layers = len(self.trunk)
        return [layers] if self.config.crops else [-(-layers * quarter // 4) for quarter in (1, 2, 3, 4)]

    def forward(self, inputs: Inputs) -> Outputs:
        batch = inputs.images.shape[:2]
        images = (inputs.images.flatten(0, 1) - self.mean) / self.std
        maps = self.backbone(images.contiguous(memory_format=torch.channels_last))
        grid = maps[-1].shape[-1]
        tokens = self._tokens(maps[-1].flatten(2).mT.unflatten(0, batch), grid, inputs)

        states = {}
        for number, layer in enumerate(self.trunk, 1):
            recompute = self.config.checkpointing and self.training
            tokens = checkpoint(layer, tokens, use_reentrant=False) if recompute else layer(tokens)
            if number in self.taps:
                states[number] = self.norm(tokens).flatten(0, 1)
        grids = [
            states[tap][:, : grid * grid].unflatten(1, (grid, grid)).permute(0, 3, 1, 2) for tap in self.taps
        ]
        queries = states[len(self.trunk)][:, grid * grid :]

        if self.config.crops:
            motion = None if inputs.motion is None else inputs.motion.flatten(0, 1)
            fields = self.heads(
                [*maps[:-1], *grids], queries[:, :JOINTS], inputs.camera.flatten(0, 1), motion
            )
        else:
            fields = self.heads(grids, queries[:, :JOINTS])
        camera = self._camera(queries[:, JOINTS].unflatten(0, batch))
        return Outputs(camera=camera, **{name: value.unflatten(0, batch) for name, value in fields.items()})

    def _tokens(self, patches: Tensor, grid: int, inputs: Inputs) -> Tensor:
        """Each frame's patches, 24 joint queries, camera query and prompts, in that order."""
        patches = self.projector(
            self.embed(patches) + self.prompt_encoder.locate(cell_centres(grid, patches.device))
        )
        joints = self.queries[:JOINTS].expand(*patches.shape[:2], -1, -1)
        camera = self.queries[JOINTS] + self.camera_encoder(inputs.camera, inputs.camera_known)
        return torch.cat([patches, joints, camera[:, :, None], self.prompt_encoder(inputs.prompts)], 2)

    def _camera(self, state: Tensor) -> Tensor:
        """Cameras (B, T, 13). Zero output is a still, centred camera with a focal length of one side."""
        with torch.autocast(state.device.type, enabled=False):
            pose, focal, centre = self.camera_head(state.float()).split([9, 2, 2], -1)
            return anchored(torch.cat([self.still + 0.1 * pose, focal.clamp(-5, 5).exp(), centre + 0.5], -1))
