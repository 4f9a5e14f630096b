"""2D optical flow: a callable from two RGB images (h, w, 3) uint8 to pixel offsets (h, w, 2), x then y."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError

OpticalFlow = Callable[[Array, Array], Array]


class Dis:
    """OpenCV's dense inverse search (Kroeger et al., ECCV 2016), down to single pixels."""

    def __call__(self, first: Array, second: Array) -> Array:
        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        search.setFinestScale(0)
        grey = [cv2.cvtColor(_pad(image, 1, 32), cv2.COLOR_RGB2GRAY) for image in (first, second)]
        flow: Any = None
        return np.asarray(search.calc(grey[0], grey[1], flow))[: first.shape[0], : first.shape[1]]


class Raft:
    """torchvision's large RAFT (Teed and Deng, ECCV 2020), with its default weights or those in a file."""

    def __init__(self, weights: str | Path | None = None) -> None:
        self._weights = weights

    @cached_property
    def _model(self) -> Any:
        import torch
        from torchvision.models.optical_flow import Raft_Large_Weights, raft_large

        try:
            model = raft_large(weights=None if self._weights else Raft_Large_Weights.DEFAULT)
            if self._weights:
                model.load_state_dict(torch.load(self._weights, map_location="cpu", weights_only=True))
        except (OSError, RuntimeError, pickle.UnpicklingError) as error:
            source = self._weights or Raft_Large_Weights.DEFAULT.url
            raise InputError(
                f"cannot load RAFT's weights from {source} ({error}); name a file with --checkpoint"
            ) from error
        return model.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def __call__(self, first: Array, second: Array) -> Array:
        import torch

        pair = torch.from_numpy(np.stack([_pad(image, 8, 128) for image in (first, second)]))
        pair = pair.to(next(self._model.parameters()).device).permute(0, 3, 1, 2).contiguous() / 127.5 - 1
        with torch.inference_mode():
            flow = self._model(pair[:1], pair[1:])[-1][0]
        return np.asarray(flow.permute(1, 2, 0).cpu().numpy()[: first.shape[0], : first.shape[1]])


def _pad(image: Array, multiple: int, least: int) -> Array:
    """Repeat the right and bottom edges, up to sides that the algorithm accepts."""
    extra = [max(least - side, -side % multiple) for side in image.shape[:2]]
    return np.pad(image, ((0, extra[0]), (0, extra[1]), (0, 0)), mode="edge")
