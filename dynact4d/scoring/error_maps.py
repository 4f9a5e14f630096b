"""A frame's flow errors as a thumbnail that fits in a result file: 8 bits, on one logarithmic scale."""

from __future__ import annotations

import base64
import io
import math

import numpy as np
from PIL import Image

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.geometry.raster import Hits

RANGE_MM = (1.0, 1000.0)
_LONGEST_SIDE = 200
_LEVELS_MM = np.geomspace(*RANGE_MM, 127)


def encode(hits: Hits, errors: Array) -> str:
    """Errors (N,) in metres of `hits`, cropped to them, as a PNG in base64. Level 0 is off the subject."""
    box = hits.box
    step = math.ceil(max(box.shape) / _LONGEST_SIDE)
    millimetres = 1000 * hits.dense(errors, -1, box)[::step, ::step]
    share = np.log(np.clip(millimetres, *RANGE_MM) / RANGE_MM[0]) / math.log(RANGE_MM[1] / RANGE_MM[0])
    levels = np.where(millimetres < 0, 0, 1 + np.rint(share * (len(_LEVELS_MM) - 1)))
    file = io.BytesIO()
    Image.fromarray(levels.astype(np.uint8)).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def decode(picture: str) -> Array:
    """(h, w) errors in millimetres, NaN off the subject."""
    try:
        image = Image.open(io.BytesIO(base64.b64decode(picture)), formats=["PNG"])
        if max(image.size) > _LONGEST_SIDE:
            raise ValueError("too large")
        levels = np.asarray(image.convert("L"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"a result's error map is damaged: {error}") from error
    return np.append(np.nan, _LEVELS_MM).take(levels, mode="clip")
