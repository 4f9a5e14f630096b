"""Filters along the first axis, which is time.

Each looks only a short way ahead, so that a motion's start does not depend on how long it goes on.
"""

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline

from dynact4d.base.arrays import Array

RATE = 60  # frames a second at which all motion is composed, whatever the clip's or the take's


def steps(values: Array) -> Array:
    """The change since the frame before, which is nothing in the first."""
    return np.diff(values, axis=0, prepend=values[:1])


def smooth(values: Array, sigma: float) -> Array:
    """A Gaussian blur, `sigma` frames wide."""
    return ndimage.gaussian_filter1d(values, sigma, axis=0, mode="nearest")


def low_pass(values: Array, sigma: float) -> Array:
    """A blur that gives back what it takes from slow motion, and keeps the velocity at both ends."""
    margin = int(8 * sigma) + 2
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    blurred = smooth(padded, sigma)
    return (blurred + smooth(padded - blurred, sigma))[margin:-margin]


def cover(values: Array, sigma: float) -> Array:
    """A smooth curve that stays above `values`, to within a few hundredths of a sudden peak."""
    return smooth(ndimage.maximum_filter1d(values, 2 * round(2 * sigma) + 1, axis=0, mode="nearest"), sigma)


def valleys(values: Array, width: int) -> Array:
    """`values` with every peak narrower than `width` frames cut off."""
    return ndimage.grey_opening(values, size=(width,) + (1,) * (values.ndim - 1), mode="nearest")


def resample(values: Array, at: Array, degree: int = 3) -> Array:
    """Spline interpolation at the fractional frames `at`."""
    return make_interp_spline(np.arange(len(values)), values, k=min(degree, len(values) - 1))(at)
