"""Time and memory of real `paper` training steps on one GPU, eager and tuned.

    python benchmarks/hflow_paper_step.py

The backbone is a DINOv3 ViT-L/16 with random weights, which costs the same as the gated ones, and the batch
is random. Nothing is downloaded. `--tiny` shrinks everything, to check the script on a CPU.
"""

import argparse
import time
from collections.abc import Callable

import torch
from transformers import DINOv3ViTConfig, DINOv3ViTModel

from hflow.config import Recipe
from hflow.devices import choose_device
from hflow.losses.objective import Targets, objective
from hflow.model.backbones import FrozenDino
from hflow.model.camera import STILL
from hflow.model.network import HFlowNetwork
from hflow.model.records import Inputs, Outputs
from hflow.recipes import PAPER, changed
from hflow.train.processes import Process
from hflow.train.stepper import Stepper

VARIANTS = {
    "eager, recomputing": {},
    "compiled, recomputing": {"train.compile": True},
    "eager": {"model.checkpointing": False},
    "compiled": {"model.checkpointing": False, "train.compile": True},
}
TINY = {"model.size": 32, "model.width": 32, "model.trunk_layers": 4, "model.fusion_width": 8}


def seconds(work: Callable[[], object], device: torch.device, repeats: int) -> float:
    for _ in range(3):
        work()
    synchronise = torch.get_device_module(device).synchronize
    synchronise()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    synchronise()
    return (time.perf_counter() - start) / repeats


def measure(recipe: Recipe, device: torch.device, repeats: int) -> tuple[float, float]:
    """Seconds for a whole step, and for the losses' forward and backward passes alone."""
    model, batch = recipe.model, (recipe.train.clips, recipe.train.frames)
    maps = (*batch, model.size, model.size)
    vit = DINOv3ViTConfig(
        hidden_size=model.width,
        intermediate_size=4 * model.width,
        num_hidden_layers=model.trunk_layers * 3 // 2,
        num_attention_heads=model.width // 64 or 1,
        num_register_tokens=4,
    )
    with device:
        network = HFlowNetwork(model, FrozenDino(DINOv3ViTModel(vit)))
        camera = torch.tensor([*STILL, 1, 1, 0.5, 0.5]).expand(*batch, 13)
        images, prompts = torch.rand(*maps, 3).movedim(-1, 2), torch.zeros(*batch, 7, 3)
        inputs = Inputs(images, camera, torch.ones(batch[0], dtype=torch.bool), prompts)
        targets = Targets(3 + torch.rand(maps), torch.rand(maps).round(), 3 + torch.rand(*batch, 24, 3))
    stepper = Stepper(network.to(memory_format=torch.channels_last), recipe, Process(device))
    step = seconds(lambda: stepper(0, inputs, targets), device, repeats)
    with torch.no_grad(), torch.autocast(device.type, torch.bfloat16):
        fields = network(inputs)[:5]
    outputs = Outputs(*(field.requires_grad_() for field in fields))
    return step, seconds(
        lambda: objective(inputs, outputs, targets, recipe.loss)[0].backward(), device, repeats
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tiny", action="store_true")
    tiny, device = parser.parse_args().tiny, choose_device(None)
    if device.type != "cuda" and not tiny:
        parser.error("this needs a CUDA GPU, or --tiny")
    print("| Variant | Step (s) | Losses' share | Peak memory (GiB) |\n|---|---|---|---|")
    for name, settings in VARIANTS.items():
        if tiny and "train.compile" in settings:
            continue
        try:
            step, losses = measure(
                changed(PAPER, settings | (TINY if tiny else {})), device, 1 if tiny else 10
            )
        except torch.OutOfMemoryError:
            print(f"| {name} | out of memory | | |")
        else:
            peak = torch.cuda.max_memory_allocated() / 2**30
            print(f"| {name} | {step:.3f} | {losses / step:.1%} | {peak:.1f} |")
        if device.type == "cuda":
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()


if __name__ == "__main__":
    main()
