"""Runs the network on views, from NumPy to NumPy."""

from collections.abc import Sequence

import numpy as np
import torch

from dynact4d.base.arrays import Array
from hflow.data.augment import mirrored
from hflow.data.batches import to_inputs
from hflow.data.views import View
from hflow.model.network import HFlowNetwork
from hflow.model.records import Outputs


class Runner:
    """The network on its device: bf16 on a GPU, and float32 on a CPU, so that all CPUs agree."""

    def __init__(self, network: HFlowNetwork, device: torch.device) -> None:
        self.config, self._device = network.config, device
        self._network = network.to(device).eval()

    def masks(self, views: Sequence[View], cameras: Array, prompts: Array) -> Array:
        """Masks (N, G, G) in unrelated views, with cameras (N, 13) and prompts (N, 7, 3)."""
        frames = {"images": np.stack([view.image for view in views]), "camera": cameras, "prompts": prompts}
        outputs = self._run({name: values[:, None] for name, values in frames.items()}, known=True)
        return outputs.mask_logits[:, 0].sigmoid().cpu().numpy()

    def window(
        self, views: Sequence[View], cameras: Array, prompts: Array, *, known: bool
    ) -> dict[str, Array]:
        """Depth, flow, mask, joints and camera, each (T, ...), of consecutive views.

        `crop` heads are cheap, so they also see the clip in a mirror, and the two answers are averaged.
        """
        clip = {"images": np.stack([view.image for view in views]), "camera": cameras, "prompts": prompts}
        if not self.config.crops:
            return self._clip(clip, known)
        clip["motion"] = np.stack([view.motion for view in views])  # type: ignore[misc]
        direct, reflected = self._clip(clip, known), mirrored(self._clip(mirrored(clip), known))
        return {name: (direct[name] + reflected[name]) / 2 for name in direct}

    def _clip(self, clip: dict[str, Array], known: bool) -> dict[str, Array]:
        outputs = self._run({name: values[None] for name, values in clip.items()}, known=known)
        fields = {name: getattr(outputs, name) for name in ("depth", "flow", "joints", "camera")}
        return {
            name: x[0].cpu().numpy() for name, x in (fields | {"mask": outputs.mask_logits.sigmoid()}).items()
        }

    def _run(self, clips: dict[str, Array], *, known: bool) -> Outputs:
        batch = {name: torch.from_numpy(np.ascontiguousarray(values)) for name, values in clips.items()}
        batch["camera_known"] = torch.full((len(batch["images"]),), known)
        half = torch.autocast(self._device.type, torch.bfloat16, enabled=self._device.type == "cuda")
        with torch.inference_mode(), half:
            return self._network(to_inputs(batch, self._device))
