"""Legends for the colours, each an image of `LEGEND_SIZE`, (h, w, 3) uint8."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dynact4d.base.arrays import Array
from dynact4d.viewer.colours import colour_depth, colour_error, colour_flow

BACKGROUND = (24, 25, 29)
LEGEND_SIZE = (640, 150)
_INK = (232, 232, 236)
_TITLE, _LABEL = 32, 25


@cache
def title_legend(title: str) -> Array:
    """A title alone."""
    return np.asarray(_sheet(title))


def depth_legend(depth_range: tuple[float, float]) -> Array:
    """A bar from near to far, in metres."""
    near, far = depth_range
    sheet = _sheet("Depth")
    _bar(sheet, colour_depth(np.linspace(near, far, 400), depth_range), 120, f"{near:.2f} m", f"{far:.2f} m")
    return np.asarray(sheet)


@cache
def error_legend(limit: float, title: str) -> Array:
    """A bar from no error to `limit` metres."""
    sheet = _sheet(title)
    _bar(sheet, colour_error(np.linspace(0, 1, 400), 1), 120, "0", f"{limit * 1000:g} mm")
    return np.asarray(sheet)


@cache
def flow_legend(limit: float, title: str = "Scene flow") -> Array:
    """A disc for motion across the image and a bar for motion in depth, both out to `limit` metres."""
    sheet = _sheet(f"{title}, to {limit * 1000:g} mm", centre=385)
    x, y = np.meshgrid(np.linspace(-1, 1, 124), np.linspace(-1, 1, 124))
    disc = Image.fromarray(colour_flow(np.dstack([x, y, np.zeros_like(x)]), 1))
    inside = np.clip((1 - np.hypot(x, y)) * 62, 0, 1)
    sheet.paste(disc, (24, 13), Image.fromarray((inside * 255).astype(np.uint8)))
    _bar(sheet, colour_flow(np.outer(np.linspace(-1, 1, 360), (0, 0, 1)), 1), 205, "towards", "away")
    return np.asarray(sheet)


def _sheet(title: str, centre: int = LEGEND_SIZE[0] // 2) -> Image.Image:
    sheet = Image.new("RGB", LEGEND_SIZE, BACKGROUND)
    ImageDraw.Draw(sheet).text((centre, 50), title, _INK, _font(_TITLE), anchor="ms")
    return sheet


def _bar(sheet: Image.Image, colours: Array, left: int, first: str, last: str) -> None:
    sheet.paste(Image.fromarray(np.tile(colours, (26, 1, 1))), (left, 70))
    draw = ImageDraw.Draw(sheet)
    draw.text((left, 128), first, _INK, _font(_LABEL), anchor="ls")
    draw.text((left + len(colours), 128), last, _INK, _font(_LABEL), anchor="rs")


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
