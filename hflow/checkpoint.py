"""Checkpoints: one safetensors file that holds the trained weights, the recipe and what it was trained on."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path
from hflow.config import RESNET, ModelConfig, Recipe
from hflow.model.backbones import SmallResNet
from hflow.model.network import HFlowNetwork
from hflow.recipes import changed, flatten

FORMAT = 1
BUNDLED = Path(__file__).parent / "weights" / "plus.safetensors"
MODEL_FILE = "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    """A trained network.

    Attributes:
        weights: All but a frozen DINO backbone's, which are fetched by name.
        steps: Optimiser steps behind it, those of the checkpoint that it was fine-tuned from included.
        saw_generator: Whether any of them used this generator's output.
    """

    recipe: Recipe
    weights: dict[str, Tensor]
    steps: int
    saw_generator: bool

    def save(self, path: Path) -> None:
        half = self.recipe.train.half_weights
        weights = {
            key: (x.half() if half and x.ndim > 1 else x).contiguous() for key, x in self.weights.items()
        }
        facts = {"format": FORMAT, "recipe": flatten(self.recipe), "steps": self.steps}
        with atomic_path(path) as partial:
            partial.write_bytes(
                save(weights, {"hflow": json.dumps(facts | {"saw_generator": self.saw_generator})})
            )

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """Read a checkpoint, or the one in a training run's folder."""
        path = path / MODEL_FILE if path.is_dir() else path
        if not path.is_file():
            raise InputError(f"{path}: no such checkpoint")
        try:
            with safe_open(path, "pt") as file:
                facts = json.loads((file.metadata() or {})["hflow"])
                if facts["format"] > FORMAT:
                    raise InputError(
                        f"format {facts['format']} is newer than this version reads: upgrade dynact4d"
                    )
                weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            if not all(torch.isfinite(weight).all() for weight in weights.values()):
                raise InputError("some weights are not finite")
            return cls(changed(Recipe(), facts["recipe"]), weights, facts["steps"], facts["saw_generator"])
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except (SafetensorError, KeyError, TypeError, ValueError, OSError) as error:
            raise InputError(f"{path}: not an H-Flow checkpoint, or a damaged one ({error!r})") from error


def own_weights(network: HFlowNetwork) -> dict[str, Tensor]:
    """The weights that a checkpoint holds, on the CPU."""
    frozen = () if network.config.backbone == RESNET else ("backbone.",)
    return {key: x.cpu() for key, x in network.state_dict().items() if not key.startswith(frozen)}


def build_network(config: ModelConfig, weights: dict[str, Tensor] | None) -> HFlowNetwork:
    """The network with `weights`, which must fill it exactly; with None, as training starts."""
    try:
        network = HFlowNetwork(config)
        if weights is None and isinstance(network.backbone, SmallResNet) and config.backbone_weights:
            network.backbone.start_from(config.backbone_weights)
    except (OSError, ValueError, KeyError) as error:
        name = config.backbone_weights or config.backbone
        raise InputError(f"cannot load the backbone {name!r}: {error}") from error
    if weights is not None:
        wanted = {key: x.shape for key, x in own_weights(network).items()}
        found = {key: x.shape for key, x in weights.items()}
        if misfits := sorted({key for key, _ in wanted.items() ^ found.items()}):
            raise InputError(
                f"the checkpoint does not fit the model: {len(misfits)} weights differ, as {misfits[0]}"
            )
        network.load_state_dict(weights, strict=False)
    return network.to(memory_format=torch.channels_last)
