"""A mesh's resistance to stretching and bending, laid out for the solver."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel

_CREASE = np.cos(np.radians(65))  # a fold sharper than this at rest is a seam, which turns freely
_BLOCK = 512  # vertices whose edges are solved together, so that they stay in the processor's cache


class Bending(NamedTuple):
    """A sparse symmetric matrix by rows, which turns positions into restoring forces at unit rigidity."""

    starts: Array
    columns: Array
    values: Array


def half_edges(faces: Array) -> Array:
    """(3F, 2): every face's three edges, in the face's direction. Row 3f + k starts at corner k of face f."""
    return faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def unique_edges(faces: Array) -> Array:
    """(E, 2): each edge once, its lower vertex first."""
    low, high = np.sort(half_edges(faces).astype(np.int64), axis=1).T
    return np.column_stack(np.divmod(np.unique(low << 32 | high), 1 << 32))


def twins(faces: Array) -> Array:
    """(3F,): for each half-edge, the one that runs against it in the next face, or -1 on a border."""
    start, end = half_edges(faces).astype(np.int64).T
    keys, wanted = start << 32 | end, end << 32 | start
    order = np.argsort(keys, kind="stable")
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where(keys[found] == wanted, found, -1)


def edge_lengths(vertices: Array, edges: Array) -> Array:
    return np.linalg.norm(vertices[edges[:, 0]] - vertices[edges[:, 1]], axis=1)


def stretch_edges(faces: Array) -> Array:
    """(E, 2) uint32 edges, in an order where neighbours in the list share no vertex and so can overlap."""
    edges = unique_edges(faces)
    return edges[np.lexsort((_colour(edges), edges[:, 0] // _BLOCK))].astype(np.uint32)


@kernel
def _colour(edges: Array) -> Array:
    taken, colours = np.zeros(edges.max() + 1, np.int64), np.zeros(len(edges), np.int64)
    for e in range(len(edges)):
        a, b = edges[e]
        while colours[e] < 62 and (taken[a] | taken[b]) >> colours[e] & 1:
            colours[e] += 1
        taken[a] |= 1 << colours[e]
        taken[b] |= 1 << colours[e]
    return colours


def bending_matrix(vertices: Array, faces: Array, ceiling: float) -> Bending:
    """The quadratic bending energy of Bergou et al. (2006), for cloth that is flat when free.

    Each pair of faces contributes at most `ceiling` (1/m²), so that a small triangle cannot upset a step.
    """
    edges, twin = half_edges(faces), twins(faces)
    first = np.flatnonzero(twin > np.arange(len(twin)))
    apex = faces[:, [2, 0, 1]].ravel()
    corners = np.column_stack([edges[first], apex[first], apex[twin[first]]])
    a, b, *wings = vertices[corners.T]
    length = np.linalg.norm(b - a, axis=1)
    normals = np.cross(b - a, np.array(wings) - a)
    areas = np.maximum(np.linalg.norm(normals, axis=2), 1e-12) / 2
    along = np.einsum("whk,hk->wh", np.array(wings) - a, b - a) / length**2
    lift = length**2 / (2 * areas)
    weights = np.column_stack([-((1 - along) * lift).sum(axis=0), -(along * lift).sum(axis=0), *lift])
    smooth = -np.einsum("hk,hk->h", *normals) > _CREASE * 4 * areas.prod(axis=0)
    scale = smooth * np.minimum(1 / areas.sum(axis=0), ceiling / (weights**2).sum(axis=1))
    hinges = sparse.csr_array(
        ((weights * np.sqrt(scale)[:, None]).ravel(), corners.ravel(), 4 * np.arange(len(corners) + 1)),
        shape=(len(corners), len(vertices)),
    )
    matrix = (hinges.T @ hinges).tocsr()
    return Bending(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data)
