"""Colours for flow, depth and error."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from dynact4d.base.arrays import Array

_RGB_FROM_FLOW = (np.array([[2, 0, -1], [-1, 1, -1], [-1, -1, -1]]) / np.sqrt([6, 2, 3])).astype(np.float32)


@dataclass(frozen=True)
class Scale:
    """What the ends of the colour ranges mean, in metres. One scale keeps a video's frames comparable."""

    depth_span: float
    flow_limit: float

    @classmethod
    def fit(cls, depth: Array, flow: Array | None) -> Scale:
        """Round figures that cover nearly all of the subject's depth (N,) and flow (N, 3)."""
        depth = depth[np.isfinite(depth)]
        speed = np.zeros(0) if flow is None else np.linalg.norm(flow, axis=-1)
        speed = speed[np.isfinite(speed)]
        span = 2 * np.percentile(np.abs(depth - np.median(depth)), 98) if depth.size else 0
        limit = np.percentile(speed, 90) if speed.size else 0
        return cls(_round_up(max(float(span), 0.1)), _round_up(max(float(limit), 0.001)))

    @classmethod
    def typical(cls, scales: Iterable[Scale]) -> Scale:
        """One scale for several frames: wide enough for three in four of them."""
        pairs = [(scale.depth_span, scale.flow_limit) for scale in scales]
        return cls(*np.percentile(pairs, 75, axis=0, method="higher").tolist())

    def error_limit(self, of_flow: bool) -> float:
        """The top of the error colours: for flow, the error that predicting no motion has at `flow_limit`."""
        return self.flow_limit if of_flow else self.depth_span

    def depth_range(self, depth: Array) -> tuple[float, float]:
        """Near and far: the span, centred on the subject's depth (N,) in this frame."""
        depth = depth[np.isfinite(depth)]
        near = max(float(np.median(depth)) - self.depth_span / 2, 0) if depth.size else 0
        return near, near + self.depth_span


def colour_flow(flow: Array, limit: float) -> Array:
    """Flow (..., 3) in camera axes as sRGB (..., 3) uint8. No motion is grey.

    x and y give hue and saturation, and z gives lightness, lighter towards the camera. The ball of radius
    `limit` is stretched over the colour cube, so no two vectors in it share a colour. A longer vector takes
    the colour of its direction. Colour grows as the square root of length, so that slow motion shows.
    """
    offset = np.nan_to_num(flow.astype(np.float32)) @ _RGB_FROM_FLOW.T
    strength = np.sqrt(np.minimum(np.linalg.norm(offset, axis=-1, keepdims=True) / limit, 1))
    offset *= strength / np.maximum(np.abs(offset).max(axis=-1, keepdims=True), 1e-12)
    return np.asarray(np.rint(150 + 105 * offset).astype(np.uint8))


def colour_depth(depth: Array, depth_range: tuple[float, float]) -> Array:
    """Depth (...) as sRGB (..., 3) uint8: yellow when near, violet when far."""
    near, far = depth_range
    return _look_up(cv2.COLORMAP_VIRIDIS, (far - depth) / (far - near))


def colour_error(error: Array, limit: float) -> Array:
    """Error (...) as sRGB (..., 3) uint8: blue at none, through red to yellow at `limit` and above."""
    return _look_up(cv2.COLORMAP_PLASMA, error / limit)


def _look_up(colour_map: int, share: Array) -> Array:
    table = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], colour_map)[:, 0, ::-1]
    return np.asarray(table[np.rint(np.clip(np.nan_to_num(share, nan=1), 0, 1) * 255).astype(np.uint8)])


def _round_up(value: float) -> float:
    decade = 10 ** math.floor(math.log10(value))
    return float(next(step * decade for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * decade >= value))
