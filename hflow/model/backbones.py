"""Image encoders. Each maps normalised images (N, 3, S, S) to feature maps, finest first."""

from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class FrozenDino(nn.Module):
    """A DINOv2 or DINOv3 vision transformer from `transformers`. Its one map is the grid of patch tokens."""

    def __init__(self, vit: nn.Module) -> None:
        super().__init__()
        self.vit = vit.requires_grad_(False).eval()
        self.patch: int = vit.config.patch_size  # type: ignore[union-attr, assignment]
        self.widths: tuple[int, ...] = (vit.config.hidden_size,)  # type: ignore[union-attr, assignment]

    @classmethod
    def pretrained(cls, name: str) -> Self:
        """Load by hub name or from a folder."""
        from transformers import AutoModel

        vit = AutoModel.from_pretrained(name)
        if vit.config.model_type not in ("dinov2", "dinov2_with_registers", "dinov3_vit"):
            raise ValueError(f"it is a {vit.config.model_type}, not a DINOv2 or DINOv3 vision transformer")
        return cls(vit)

    def train(self, mode: bool = True) -> Self:
        # DINOv3 jitters its positions in training mode.
        return super().train(False)

    @torch.no_grad()
    def forward(self, images: Tensor) -> list[Tensor]:
        grid = images.shape[-1] // self.patch
        if images.shape[-1] % self.patch:  # The transformer would drop the ragged edge.
            images = nn.functional.interpolate(images, size=grid * self.patch, mode="bilinear")
        patches = self.vit(pixel_values=images).last_hidden_state[
            :, -grid * grid :
        ]  # After class and registers.
        return [patches.unflatten(1, (grid, grid)).permute(0, 3, 1, 2)]


class SmallResNet(nn.Module):
    """ResNet-18 up to stride 16, with maps at strides 2, 4, 8 and 16."""

    widths = (64, 64, 128, 256)

    def __init__(self) -> None:
        from torchvision.models import resnet18

        super().__init__()
        whole = resnet18()
        self.conv1, self.bn1, self.layer1 = whole.conv1, whole.bn1, whole.layer1
        self.layer2, self.layer3 = whole.layer2, whole.layer3

    def freeze_stem(self) -> None:
        """Stop training the layers up to stride 4, whose backward pass is the dearest."""
        for layer in (self.conv1, self.bn1, self.layer1):
            layer.requires_grad_(False).eval()

    def start_from(self, name: str) -> None:
        """Take the weights of a ResNet-18 in timm's layout, by hub name or from a folder."""
        from huggingface_hub import hf_hub_download

        local = Path(name) / "model.safetensors"
        weights = load_file(local if local.is_file() else hf_hub_download(name, local.name))
        self.load_state_dict({key: weights[key] for key in self.state_dict()})

    def forward(self, images: Tensor) -> list[Tensor]:
        half = self.bn1(self.conv1(images)).relu_()
        quarter = self.layer1(nn.functional.max_pool2d(half, 3, 2, 1))
        eighth = self.layer2(quarter)
        return [half, quarter, eighth, self.layer3(eighth)]
