"""The smooth step that motion, garments and textures all blend with."""

import numpy as np
from numpy.typing import ArrayLike

from dynact4d.base.arrays import Array


def ramp(values: ArrayLike, start: float | Array, end: float | Array) -> Array:
    """0 at `start` and 1 at `end`, easing between them and constant beyond. `end` may be the smaller."""
    t = np.clip((np.asarray(values) - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)
