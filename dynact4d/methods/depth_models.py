"""Metric depth from any `transformers` depth model, cached on disk by the image's content."""

from __future__ import annotations

import contextlib
import hashlib
import inspect
import time
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path, cache_dir, json_digest

DEPTH_MODELS = {"depthpro": "apple/DepthPro-hf", "zoedepth": "Intel/zoedepth-nyu-kitti"}
LONGEST_SIDE = 768
CACHE_BYTES = 20 * 10**9
_WRITES_BETWEEN_TRIMS = 256
_ENCODER_PARTS = ("backbone", "neck", "relative_head", "depth_pro", "fusion_stage")


def reduced_size(width: int, height: int, longest: int) -> tuple[int, int]:
    """(width, height) shrunk, if need be, until neither exceeds `longest`."""
    scale = min(1, longest / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


class MetricDepth:
    """Call it with RGB (H, W, 3) uint8 for depth (h, w) float32 in metres, at most 768 cells a side.

    Args:
        model: `depthpro`, `zoedepth`, a name on the Hugging Face hub, or a folder. It loads on first use.
        fast: run the encoder in bfloat16 where the hardware has it. The depth head stays in float32, since
            bfloat16 has steps of 3 cm at 4 m.

    Attributes:
        seconds_saved: what the last call would have taken, if it was answered from the cache.
    """

    def __init__(self, model: str = "zoedepth", *, fast: bool = True) -> None:
        self.model, self._fast = DEPTH_MODELS.get(model, model), fast
        self.seconds_saved = 0.0
        self._writes = 0
        folder = Path(self.model)
        files = sorted(folder.iterdir()) if folder.is_dir() else []
        self._key = json_digest([self.model, fast, [(file.name, file.stat().st_mtime_ns) for file in files]])

    def __call__(self, rgb: Array) -> Array:
        digest = hashlib.sha256(f"{self._key}{rgb.shape}".encode())
        digest.update(np.ascontiguousarray(rgb).data)
        path = cache_dir() / "depth" / f"{digest.hexdigest()[:32]}.npz"
        with contextlib.suppress(FileNotFoundError), np.load(path) as cached:
            self.seconds_saved = float(cached["seconds"])
            return np.asarray(cached["depth"], np.float32)
        network = self._network
        start = time.perf_counter()
        # Rounded as it is stored, so that a cached run repeats the first exactly.
        depth = np.minimum(self._infer(*network, rgb), np.finfo(np.float16).max).astype(np.float16)
        self.seconds_saved = 0.0
        with atomic_path(path) as partial:
            np.savez(partial, depth=depth, seconds=time.perf_counter() - start)
        if self._writes % _WRITES_BETWEEN_TRIMS == 0:
            _trim(path.parent)
        self._writes += 1
        return np.asarray(depth, np.float32)

    @cached_property
    def _network(self) -> tuple[Any, Any]:
        import torch
        from transformers import AutoImageProcessor, AutoModelForDepthEstimation
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        try:
            processor = AutoImageProcessor.from_pretrained(self.model)
            model = AutoModelForDepthEstimation.from_pretrained(self.model, dtype=torch.float32)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the depth model {self.model!r}: {error}") from error
        if getattr(model.config, "depth_estimation_type", "metric") != "metric":
            raise InputError(f"{self.model!r} gives relative depth, and metric depth is needed")
        device = "cuda" if torch.cuda.is_available() else "cpu"
        model.to(device).eval()
        native = torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
        if self._fast and native:
            for name, part in model.named_children():
                if name in _ENCODER_PARTS:
                    _run_in_bfloat16(part, device)
        return processor, model

    @staticmethod
    def _infer(processor: Any, model: Any, rgb: Array) -> Array:
        import torch

        height, width = rgb.shape[:2]
        finish = processor.post_process_depth_estimation
        sizes = {"target_sizes": [reduced_size(width, height, LONGEST_SIDE)[::-1]]}
        if "source_sizes" in inspect.signature(finish).parameters:  # ZoeDepth pads its input.
            sizes["source_sizes"] = [(height, width)]
        with torch.inference_mode():
            inputs = processor(images=rgb.copy(), return_tensors="pt", input_data_format="channels_last")
            depth = finish(model(**inputs.to(model.device)), **sizes)[0]["predicted_depth"]
        # Bicubic resizing can undershoot at a depth edge.
        return np.asarray(depth.clamp(min=1e-3).cpu().numpy())


def _run_in_bfloat16(part: Any, device: str) -> None:
    """Make a module compute under autocast, and hand float32 to the next."""
    import torch
    from torch.utils._pytree import tree_map_only

    for layer in part.modules():
        if isinstance(layer, (torch.nn.Linear, torch.nn.Conv2d)):
            layer.bfloat16()
        elif type(layer).__name__ == "BeitRelativePositionBias" and device == "cpu":
            # ZoeDepth's depends only on the image's size, yet takes a fifth of each frame's time to build.
            layer.forward = lru_cache(maxsize=1)(layer.bfloat16().forward)
    part.forward = torch.autocast(device, torch.bfloat16)(part.forward)
    part.register_forward_hook(lambda _, __, output: tree_map_only(torch.Tensor, torch.Tensor.float, output))


def _trim(folder: Path) -> None:
    """Delete the oldest maps beyond the cache's size. Other workers may be doing the same."""
    with contextlib.suppress(OSError):
        stats = {path: path.stat() for path in folder.iterdir()}
        total = 0
        for path in sorted(stats, key=lambda path: -stats[path].st_mtime):
            total += stats[path].st_size
            if total > CACHE_BYTES:
                path.unlink()
