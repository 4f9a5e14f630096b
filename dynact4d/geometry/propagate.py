"""The one routine that carries a per-vertex quantity to the pixels."""

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.geometry.raster import Hits


def propagate(hits: Hits, faces: Array, values: Array, dtype: type = np.float32) -> Array:
    """Per-vertex `values` (V, C) at each of N hits, as (N, C). The sum is taken in float64."""
    result: Array = np.empty((len(hits), values.shape[1]), dtype)
    faces, values = np.ascontiguousarray(faces, np.int32), np.ascontiguousarray(values, np.float64)
    _propagate(hits.triangle, hits.barycentric, faces, values, result)
    return result


@kernel
def _propagate(triangle: Array, barycentric: Array, faces: Array, values: Array, result: Array) -> None:
    for channel in range(values.shape[1]):
        for hit in range(len(triangle)):
            face = np.uint32(triangle[hit])
            a = values[np.uint32(faces[face, 0]), channel]
            b = values[np.uint32(faces[face, 1]), channel]
            c = values[np.uint32(faces[face, 2]), channel]
            # Differences from the first corner keep a constant exact, though float32 weights miss a sum of 1.
            result[hit, channel] = a + barycentric[hit, 1] * (b - a) + barycentric[hit, 2] * (c - a)
