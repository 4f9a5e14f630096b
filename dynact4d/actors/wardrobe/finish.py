"""The mesh that is drawn: a sheet with its fabric laid on, and with bands, pockets and buttons inlaid."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from dynact4d.actors.cloth.constraints import half_edges
from dynact4d.actors.wardrobe.figure import normalised
from dynact4d.actors.wardrobe.sheet import Field, Sheet
from dynact4d.base.arrays import Array

FABRIC, TRIM, BUTTON = range(3)
_UV_PER_METRE = 2.0
_SLIVER = 0.04  # an inlay's outline that comes within this share of an edge's end goes through that end


def flatten(vertices: Array, faces: Array, grain: Array) -> Array:
    """(F, 3, 2) positions in metres on flat fabric, as rigid as possible (Liu et al. 2008).

    The second coordinate follows the faces' `grain` (F, 3) as nearly as it can.
    """
    used, corners = np.unique(faces, return_inverse=True)
    edges = half_edges(corners.reshape(-1, 3))
    spans = (vertices[used][edges[:, 1]] - vertices[used][edges[:, 0]]).reshape(-1, 3, 3)
    normals = normalised(np.cross(spans[:, 0], spans[:, 1]))
    across = normalised(np.cross(normals, grain))
    local = np.einsum("fek,fk->fe", spans, across + 1j * np.cross(across, normals))
    difference = sparse.csr_array(
        (np.tile([-1.0, 1.0], len(edges)), edges.ravel(), 2 * np.arange(len(edges) + 1))
    )
    solver = splu((difference.T @ difference + 1e-9 * sparse.eye_array(len(used))).tocsc())
    turns = np.ones(len(faces), complex)
    for _ in range(8):
        wanted = difference.T @ (local * turns[:, None]).ravel()
        flat = solver.solve(np.column_stack([wanted.real, wanted.imag]))
        turns = (local.conj() * (difference @ (flat @ [1, 1j])).reshape(-1, 3)).sum(axis=1)
        turns /= np.abs(turns) + 1e-30
    return flat[corners.reshape(-1, 3)]


class Finish:
    """A sheet's faces, split along the outlines of inlays. New vertices lie on the sheet.

    Attributes:
        blend: (V', V) sparse weights that give the drawn vertices from the sheet's.
        faces: (F', 3), with `uv` (F', 3, 2), `material` (F',) and `parent` (F',), their uncut faces.
    """

    def __init__(self, sheet: Sheet, grain: Array) -> None:
        self.sheet = sheet
        self.blend = sparse.eye_array(len(sheet.vertices), format="csr")
        self.faces, self.parent = sheet.faces.copy(), np.arange(len(sheet.faces))
        self.material = np.full(len(sheet.faces), FABRIC)
        self.uv = np.zeros((len(sheet.faces), 3, 2))
        for panel in np.unique(sheet.panels):
            own = sheet.panels == panel
            self.uv[own] = _UV_PER_METRE * flatten(sheet.vertices, sheet.faces[own], grain[own])

    def inlay(self, material: int, sides: Sequence[Field | Array], where: Array | None = None) -> None:
        """Give a material to the region where all `sides` are positive.

        Args:
            sides: Fields, or values (V,) at the sheet's vertices. Each must be about linear on a face.
            where: (F,) the sheet's faces that may change; all of them if None.
        """
        inside = np.ones(len(self.faces), bool) if where is None else where[self.parent]
        for side in sides:
            inside &= (self._values(side)[self.faces] > 0).any(axis=1)
        for side in sides:
            inside = self._split(self._values(side), inside)
        self.material[inside] = material

    def leave_out(self, hidden: Array) -> None:
        """Do not draw the sheet's faces `hidden` (F,), which other cloth always covers."""
        drawn = ~hidden[self.parent]
        used, faces = np.unique(self.faces[drawn], return_inverse=True)
        self.blend, self.faces = self.blend[used], faces.reshape(-1, 3)
        self.uv, self.material, self.parent = self.uv[drawn], self.material[drawn], self.parent[drawn]

    def _values(self, side: Field | Array) -> Array:
        return side(self.blend @ self.sheet.vertices) if callable(side) else self.blend @ side

    def _split(self, values: Array, chosen: Array) -> Array:
        """Split the `chosen` faces where `values` change sign. Returns those on the positive side."""
        edges = np.unique(np.sort(half_edges(self.faces[chosen]), axis=1), axis=0)
        edges = edges[values[edges].prod(axis=1) < 0]
        share = values[edges[:, 0]] / (values[edges[:, 0]] - values[edges[:, 1]])
        values = values.copy()
        values[edges[share < _SLIVER, 0]] = values[edges[share > 1 - _SLIVER, 1]] = 0
        crossed = values[edges].prod(axis=1) < 0
        edges, share, count = edges[crossed], share[crossed], len(values)
        between = sparse.csr_array(
            (np.column_stack([1 - share, share]).ravel(), edges.ravel(), 2 * np.arange(len(edges) + 1)),
            (len(edges), count),
        )
        self.blend = sparse.vstack([self.blend, between @ self.blend], format="csr")
        cuts = {}
        for new, ((a, b), along) in enumerate(zip(edges.tolist(), share, strict=True), count):
            cuts[a, b], cuts[b, a] = (new, along), (new, 1 - along)

        # The neighbours of chosen faces are split too, so that the mesh has no cracks.
        touched = np.isin(self.faces, edges).sum(axis=1) >= 2
        pending = [(face, self.faces[face].tolist(), self.uv[face]) for face in np.flatnonzero(touched)]
        sources, faces, uvs = [np.flatnonzero(~touched)], [self.faces[~touched]], [self.uv[~touched]]
        while pending:
            face, corners, uv = pending.pop()
            for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
                if (corners[i], corners[j]) in cuts:
                    new, along = cuts[corners[i], corners[j]]
                    middle = uv[i] + along * (uv[j] - uv[i])
                    pending.append((face, [corners[i], new, corners[k]], np.array([uv[i], middle, uv[k]])))
                    pending.append((face, [new, corners[j], corners[k]], np.array([middle, uv[j], uv[k]])))
                    break
            else:
                sources.append(np.array([face]))
                faces.append(np.array([corners]))
                uvs.append(uv[None])
        source, self.faces, self.uv = np.concatenate(sources), np.vstack(faces), np.vstack(uvs)
        self.material, self.parent = self.material[source], self.parent[source]
        return chosen[source] & (np.pad(values, (0, len(edges)))[self.faces].sum(axis=1) > 0)
