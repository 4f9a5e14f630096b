"""The picture that shows RGB, depth and flow side by side."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.geometry.camera import Box
from dynact4d.viewer.colours import Scale, colour_depth, colour_error, colour_flow
from dynact4d.viewer.footage import Guess, TrueFootage
from dynact4d.viewer.legends import (
    BACKGROUND,
    LEGEND_SIZE,
    depth_legend,
    error_legend,
    flow_legend,
    title_legend,
)

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence

_NARROWEST_CROP = 0.75  # Width over height. A narrower tile has no room for its legend.


def crop_around(mask: Array) -> Box:
    """The window in which the subject, `mask` (H, W) bool, is large: all of it, with a margin."""
    height, width = mask.shape
    x, y, box_width, box_height = cv2.boundingRect(mask.astype(np.uint8))
    if not box_width:
        return Box(0, 0, width, height)
    margin = max(box_width, box_height) // 8
    crop_height = min(max(box_height + margin, box_width // 2, 16), height)
    crop_width = min(max(box_width + margin, math.ceil(crop_height * _NARROWEST_CROP)), width)
    x0 = min(max(x - (crop_width - box_width) // 2, 0), width - crop_width)
    y0 = min(max(y - (crop_height - box_height) // 2, 0), height - crop_height)
    return Box(x0, y0, x0 + crop_width, y0 + crop_height)


def compose(
    rgb: Array,
    depth: Array,
    flow: Array | None,
    mask: Array,
    scale: Scale,
    crop: Box | None = None,
    height: int = 540,
    guess: Guess | None = None,
) -> Array:
    """RGB, depth and flow side by side above their legend, (h, w, 3) uint8 with even sides.

    Args:
        rgb: (H, W, 3) uint8.
        depth: (H, W) metres, read where `mask` is set.
        flow: (H, W, 3) metres in camera axes, or None to leave that tile out.
        mask: (H, W) bool, the subject.
        scale: The colour ranges.
        crop: The part of the image to show; all of it by default.
        height: Of each tile, in pixels.
        guess: A prediction, whose flow and error get tiles of their own.
    """
    window = crop.slices if crop else np.s_[:, :]
    mask = mask[window]
    subject_depth = depth[window][mask]
    depth_range = scale.depth_range(subject_depth)
    tiles = [rgb[window], paint(mask, colour_depth(subject_depth, depth_range))]
    legends = [title_legend("RGB"), depth_legend(depth_range)]
    if flow is not None:
        tiles.append(paint(mask, colour_flow(flow[window][mask], scale.flow_limit)))
        legends.append(flow_legend(scale.flow_limit))
    if guess:
        if guess.flow is not None:
            tiles.append(paint(mask, colour_flow(guess.flow[window][mask], scale.flow_limit)))
            legends.append(flow_legend(scale.flow_limit, "Predicted"))
        limit = scale.error_limit(guess.flow is not None)
        tiles.append(paint(mask, colour_error(guess.error[window][mask], limit)))
        legends.append(error_legend(limit, guess.measure))
    return side_by_side(tiles, legends, height)


def panel(sequence: Sequence, frame: int, height: int = 540) -> Array:
    """One frame's RGB, depth and flow, cropped to the subject, as `compose` draws them."""
    shot = TrueFootage(sequence).shot(frame)
    return compose(shot.rgb, shot.depth, shot.flow, shot.mask, shot.scale(), crop_around(shot.mask), height)


def paint(mask: Array, colours: Array) -> Array:
    """An image (H, W, 3) uint8 with `colours` (N, 3) on the set pixels of `mask` (H, W)."""
    image = np.full((*mask.shape, 3), BACKGROUND, np.uint8)
    image[mask] = colours
    return image


def side_by_side(tiles: list[Array], legends: list[Array], height: int) -> Array:
    """Tiles of one shape, resized to `height`, each above its legend. Both sides come out even."""
    height += height % 2
    tile_width = max(round(height * tiles[0].shape[1] / tiles[0].shape[0]), 1)
    legend_width = max(round(height * _NARROWEST_CROP), 8)
    legend_height = 2 * math.ceil(legend_width * LEGEND_SIZE[1] / LEGEND_SIZE[0] / 2)
    column = 2 * math.ceil(max(tile_width, legend_width) / 2)
    picture = np.full((height + legend_height, column * len(tiles), 3), BACKGROUND, np.uint8)
    for index, (tile, legend) in enumerate(zip(tiles, legends, strict=True)):
        for image, top, size in [
            (tile, 0, (tile_width, height)),
            (legend, height, (legend_width, legend_height)),
        ]:
            left = index * column + (column - size[0]) // 2
            method = cv2.INTER_AREA if size[1] < len(image) else cv2.INTER_CUBIC
            picture[top : top + size[1], left : left + size[0]] = cv2.resize(
                image, size, interpolation=method
            )
    return picture
