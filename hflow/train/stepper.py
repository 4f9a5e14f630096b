"""One optimisation step: forward in bf16, losses in float32, backward, update."""

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from hflow.config import Recipe
from hflow.losses.objective import Targets, objective
from hflow.model.backbones import SmallResNet
from hflow.model.network import HFlowNetwork
from hflow.model.records import Inputs
from hflow.train.optimiser import Optimiser
from hflow.train.processes import Process


class Stepper:
    """Holds the network as it is trained: on its device, compiled and shared between processes as asked."""

    def __init__(self, network: HFlowNetwork, recipe: Recipe, process: Process) -> None:
        self.network, self._recipe, self._device = network.to(process.device).train(), recipe, process.device
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d) and not recipe.train.batch_statistics:
                module.eval()
        if recipe.train.frozen_stem and isinstance(network.backbone, SmallResNet):
            network.backbone.freeze_stem()
        if recipe.train.compile:
            for block in (*network.projector, *network.trunk, network.backbone):
                block.compile()
        self.optimiser = Optimiser(network, recipe.train)
        self._forward: nn.Module = network
        if process.count > 1:  # Ablations and single frames leave some layers unused.
            self._forward = DistributedDataParallel(network, find_unused_parameters=True)

    def __call__(self, step: int, inputs: Inputs, targets: Targets) -> dict[str, Tensor]:
        """Train on a batch. Returns each term, their `total` and the `gradient_norm`, still on the device."""
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._recipe.train.bf16):
            outputs = self._forward(inputs)
        total, terms = objective(inputs, outputs, targets, self._recipe.loss)
        total.backward()
        terms |= {"total": total, "gradient_norm": self.optimiser.step(step)}
        return {name: value.detach() for name, value in terms.items()}
