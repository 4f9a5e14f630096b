"""Colours as manifests write them: a CSS name or `#rrggbb`."""

import colorsys
from typing import Annotated

import numpy as np
from PIL import ImageColor
from pydantic import AfterValidator

from dynact4d.base.arrays import Array


def _as_hex(colour: str) -> str:
    return "#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(colour)[:3])


Colour = Annotated[str, AfterValidator(_as_hex)]


def srgb(colour: str) -> Array:
    """The colour as (3,) float32 sRGB, from 0 to 255."""
    return np.array(ImageColor.getrgb(colour)[:3], np.float32)


def random_colour(rng: np.random.Generator) -> str:
    """A colour that clothes are dyed in: any hue, more often muted than vivid."""
    channels = colorsys.hsv_to_rgb(rng.random(), rng.beta(1.2, 1.6), rng.uniform(0.12, 0.92))
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
