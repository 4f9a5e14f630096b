"""Clutter behind the subject. A network that knows only tidy rooms takes any object for a person."""

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from hflow.data.boxes import PADDING

MOST_SHAPES = 80
PORTRAIT_SHARE = 0.2


def _shapes(side: int, rng: np.random.Generator) -> Array:
    """RGBA (side, side, 4) uint8: boxes, blobs and poles in muted colours, the largest at the back."""
    count = int(rng.integers(15, MOST_SHAPES))
    sizes = side * np.sort(0.02 * 30 ** rng.random(count) ** 1.5)[::-1]
    widths = np.maximum(sizes * 0.04 ** rng.random(count) ** 2, 1)
    angles = (
        rng.normal(0, 12)
        + 90 * rng.integers(2, size=count)
        + rng.normal(0, 50, count) * rng.random(count) ** 2
    )
    tints = rng.normal(0, 70, (count, 3)) * rng.random((count, 1)) ** 2
    colours = (rng.uniform(0, 255, (count, 1)) + tints + rng.normal((8, 0, -10), 10)).clip(0, 255)
    centres, layer = rng.uniform(0, side, (count, 2)), np.zeros((side, side, 4), np.uint8)
    for *shape, colour, is_round in zip(
        centres.tolist(),
        np.c_[sizes, widths].tolist(),
        angles.tolist(),
        colours.tolist(),
        rng.random(count) < 0.3,
    ):
        if is_round:
            cv2.ellipse(layer, tuple(shape), (*colour, 255), -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(
                layer, cv2.boxPoints(tuple(shape)).astype(np.int32), (*colour, 255), cv2.LINE_AA
            )
    return layer


def cluttered(images: Array, masks: Array, rng: np.random.Generator) -> Array:
    """Images (T, S, S, 3) uint8 with one set of shaded shapes behind the subject of masks (T, G, G)."""
    size = images.shape[1:3]
    layer = _shapes(size[0], rng).astype(np.float32)
    for knots, strength in ((6, 0.2), (40, 0.12 * rng.random())):
        shading = cv2.resize(rng.standard_normal((knots, knots), np.float32), size)
        layer[..., :3] *= 1 + strength * shading[..., None]
    if rng.random() < PORTRAIT_SHARE:  # The padding beside an upright video.
        left, right = rng.integers(1, size[0] // 4, 2)
        layer[:, :left] = layer[:, -right:] = (*PADDING, 255)
    behind = 1 - np.stack([cv2.resize(mask, size) for mask in np.nan_to_num(masks, nan=1)])[..., None]
    mixed = images * (1 - behind * layer[..., 3:] / 255) + behind * layer[..., :3]
    softness = rng.uniform(0.2, 0.8)
    return np.stack([cv2.GaussianBlur(x, (3, 3), softness) for x in mixed.clip(0, 255).astype(np.uint8)])
