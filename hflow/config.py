"""Every setting of the network, the losses and training. The defaults are the paper's."""

from dataclasses import dataclass, field
from typing import Literal

RESNET = "resnet18"


@dataclass(frozen=True)
class ModelConfig:
    """The network's shape.

    Attributes:
        backbone: A DINOv2 or DINOv3 hub name or folder, which stays frozen, or ``resnet18``.
        backbone_weights: Hub name or folder that a ``resnet18`` starts training from; empty for none.
        heads: ``dpt`` regresses each field on the whole frame. ``crop`` works on a crop around the person,
            and refines and lifts classical optical flow.
        size: Side of the square input, in pixels.
        motion_size: Side of the crop on which ``crop`` heads have their optical flow computed.
        checkpointing: Recompute activations in the backward pass, to save memory.
    """

    backbone: str = "facebook/dinov3-vitl16-pretrain-lvd1689m"
    backbone_weights: str = ""
    heads: Literal["dpt", "crop"] = "dpt"
    size: int = 512
    motion_size: int = 192
    width: int = 1024
    attention_heads: int = 16
    projector_layers: int = 2
    trunk_layers: int = 16
    fusion_width: int = 256
    camera_dropout: float = 0.5
    point_dropout: float = 0.3
    box_dropout: float = 0.5
    checkpointing: bool = True

    @property
    def crops(self) -> bool:
        """Whether the network sees a crop that follows the person, and optical flow with it."""
        return self.heads == "crop"

    @property
    def output_size(self) -> int:
        """Side of the dense outputs, in cells."""
        return self.size // 2 if self.crops else self.size


@dataclass(frozen=True)
class LossWeights:
    """The weight of each term; a term with weight 0 is not computed.

    The paper's six come first. ``mask`` and ``camera_anchor`` keep alive the outputs that those leave free.
    The rest are for ``crop`` heads.
    """

    silhouette: float = 0.01
    skeleton: float = 1.0
    support: float = 0.1
    effort: float = 0.1
    distillation: float = 1.0
    camera: float = 1.0
    mask: float = 1.0
    camera_anchor: float = 1.0
    shape: float = 0.0
    heatmaps: float = 0.0
    optical_flow: float = 0.0
    depth_change: float = 0.0
    teacher_skeleton: float = 0.0


@dataclass(frozen=True)
class TrainConfig:
    """Sampling and optimisation.

    Attributes:
        clips: Clips in each process's batch.
        frames: Frames in a clip.
        strides: Frame gaps, one of which is drawn for each clip.
        wide_share: Share of clips seen from afar, from which ``crop`` heads learn to find the person.
        colour_jitter: Strength of the colour augmentation, 0 to 1.
        clutter_share: Share of clips with random shapes drawn behind the subject, for ``crop`` heads.
        batch_statistics: Whether batch normalisation learns; turn it off for batches of few clips.
        frozen_stem: Whether a ``resnet18`` keeps its first layers as they are.
        cache: Decode and crop every frame once, to disk. Each frame then keeps one random crop.
        half_weights: Save weight matrices in float16.
    """

    steps: int = 400_000
    warmup: int = 5_000
    clips: int = 2
    frames: int = 16
    strides: tuple[int, ...] = (1, 2, 3, 4)
    wide_share: float = 0.0
    colour_jitter: float = 0.3
    clutter_share: float = 0.0
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: float = 4e-5
    backbone_rate_share: float = 0.3
    weight_decay: float = 0.05
    gradient_clip: float = 1.0
    bf16: bool = True
    batch_statistics: bool = True
    frozen_stem: bool = True
    compile: bool = False
    cache: bool = False
    half_weights: bool = False
    seed: int = 0
    save_every: int = 2_000
    log_every: int = 50


@dataclass(frozen=True)
class Recipe:
    """All that defines a training run, apart from its data."""

    model: ModelConfig = field(default_factory=ModelConfig)
    loss: LossWeights = field(default_factory=LossWeights)
    train: TrainConfig = field(default_factory=TrainConfig)
