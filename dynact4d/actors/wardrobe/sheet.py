"""A garment's mesh while it is being made: lofted from rings, cut open, and eased over the body."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from dynact4d.actors.cloth.constraints import edge_lengths, half_edges, twins, unique_edges
from dynact4d.actors.wardrobe.figure import Limb, Skin
from dynact4d.base.arrays import Array
from dynact4d.geometry.mesh import vertex_normals

Field = Callable[[Array], Array]
"""A function from points (n, 3) to numbers (n,) that is positive inside a region and 0 on its edge."""
_ROW_PITCH = np.sqrt(0.75)
_SHORT = 0.6  # of the spacing


class Sheet:
    """Triangles whose edges are about `spacing` metres long.

    Attributes:
        vertices: (V, 3), and `limbs` (V,) what each is worn on.
        faces: (F, 3), and `panels` (F,) which piece of fabric each is cut from.
    """

    def __init__(self, spacing: float) -> None:
        self.spacing = spacing
        self.vertices, self.limbs = np.zeros((0, 3)), np.zeros(0, int)
        self.faces, self.panels = np.zeros((0, 3), int), np.zeros(0, int)

    def add(self, points: Array, limb: Limb) -> Array:
        """Add vertices (n, 3), and return their indices."""
        self.vertices = np.vstack([self.vertices, points])
        self.limbs = np.concatenate([self.limbs, np.full(len(points), limb)])
        return np.arange(len(self.vertices) - len(points), len(self.vertices))

    def new_panels(self) -> int:
        """The first of two panel numbers that are not in use."""
        return int(self.panels.max(initial=-1)) + 1

    def stitch(self, upper: Array, lower: Array, panel: int) -> None:
        """Fill the strip between two chains of vertices. `upper` runs as it does in the faces it has."""
        faces, i, j = [], 0, 0
        distances = np.linalg.norm(self.vertices[upper][:, None] - self.vertices[lower], axis=2)
        while i < len(upper) - 1 or j < len(lower) - 1:
            if j == len(lower) - 1 or (i < len(upper) - 1 and distances[i + 1, j] < distances[i, j + 1]):
                faces.append((upper[i], lower[j], upper[i + 1]))
                i += 1
            else:
                faces.append((upper[i], lower[j], lower[j + 1]))
                j += 1
        self.faces = np.vstack([self.faces, faces])
        self.panels = np.concatenate([self.panels, np.full(len(faces), panel)])

    def loft(
        self, grid: Array, seams: Sequence[int], limb: Limb, panel: int, start: list[Array] | None = None
    ) -> list[Array]:
        """Cover a tube with rings of triangles, and return its last ring as arcs from seam to seam.

        Args:
            grid: (rows, columns, 3) points on the tube. Seen from its first row, columns run anticlockwise.
            seams: The columns, from 0 up, along which edges run. Half of the arcs between them make `panel`
                and the other half the next.
            start: The arcs of a ring of the sheet, to continue from in place of the first row.
        """
        lengths = arc_lengths(grid)
        rows = max(round(lengths[-1].mean() / (_ROW_PITCH * self.spacing)), 1)
        rings = sample_columns(grid, lengths, np.linspace(0, 1, rows + 1)[:, None] * lengths[-1])
        bounds = list(pairwise([*seams, grid.shape[1]]))
        arcs = start or []
        for row in range(bool(start), rows + 1):
            ring = np.vstack([rings[row], rings[row, :1]])
            stagger = 0.25 - row % 2 / 2
            parts = [self.add(self.divide(ring[a : b + 1], stagger)[:-1], limb) for a, b in bounds]
            lower = [np.append(part, parts[(k + 1) % len(parts)][0]) for k, part in enumerate(parts)]
            for k, upper in enumerate(arcs):
                self.stitch(upper, lower[k], panel + 2 * k // len(arcs))
            arcs = lower
        return arcs

    def divide(self, curve: Array, stagger: float = 0, multiple: int = 1) -> Array:
        """Points along a polyline (n, 3), ends included, with the inner ones shifted by a share of a step."""
        lengths = arc_lengths(curve)
        count = multiple * max(round(lengths[-1] / self.spacing / multiple), 1)
        marks = np.arange(count + 1.0)
        marks[1:-1] += stagger
        return np.column_stack([np.interp(marks * lengths[-1] / count, lengths, axis) for axis in curve.T])

    def border(self) -> Array:
        """(n, 2) the edges that have one face, in that face's direction."""
        return half_edges(self.faces)[twins(self.faces) < 0]

    def loop(self, near: Array) -> Array:
        """The vertices around one opening in order, starting from the one nearest to a point."""
        border = self.border()
        following = dict(border.tolist())
        loop = [border[np.linalg.norm(self.vertices[border[:, 0]] - near, axis=1).argmin(), 0]]
        while (vertex := following.pop(loop[-1])) != loop[0]:
            loop.append(vertex)
        return np.array(loop)

    def cut(self, opening: Field) -> None:
        """Remove the cloth where `opening` is positive, and leave a smooth edge on its outline."""
        old = self.border()
        self._keep(opening(self.vertices[self.faces].mean(axis=1)) < 0)
        for _ in range(2):
            open_edges = (twins(self.faces) < 0) & ~np.isin(half_edges(self.faces), old).all(axis=1)
            self._keep(open_edges.reshape(-1, 3).sum(axis=1) < 2)
        border = self.border()
        fresh = border[~np.isin(border, old).all(axis=1)]
        edge = np.unique(fresh)
        inner = np.intersect1d(fresh[:, 0], fresh[:, 1])
        normals = vertex_normals(self.vertices, self.faces)[edge]
        along = _averaging(fresh, len(self.vertices))
        for _ in range(4):
            self.vertices[inner] += 0.4 * (along @ self.vertices - self.vertices)[inner]
            points = self.vertices[edge]
            value = opening(points)
            slope = np.column_stack([(opening(points + 1e-4 * axis) - value) / 1e-4 for axis in np.eye(3)])
            slope -= normals * (slope * normals).sum(axis=1, keepdims=True)
            step = slope * (value / ((slope**2).sum(axis=1) + 1e-9))[:, None]
            length = np.linalg.norm(step, axis=1, keepdims=True)
            self.vertices[edge] -= step * np.minimum(1, 0.35 * self.spacing / (length + 1e-12))
        self.even_out(self.averaging() @ np.isin(np.arange(len(self.vertices)), edge) > 0)
        self._drop_unused()

    def merge_short_edges(self) -> None:
        """Even out the places where rings crowd together, as they do under an arm."""
        for _ in range(6):
            edges, links = unique_edges(self.faces), self.averaging()
            lengths = edge_lengths(self.vertices, edges)
            fixed = np.isin(np.arange(len(self.vertices)), self.border())
            # A vertex where panels meet stays, so that seams stay straight.
            pairs = np.unique(self.faces * 64 + self.panels[:, None]) // 64
            seam = np.bincount(pairs) > 1
            target, busy = np.arange(len(fixed)), np.zeros(len(fixed), bool)
            for a, b in edges[np.argsort(lengths, kind="stable")[: np.sum(lengths < _SHORT * self.spacing)]]:
                gone, kept = (b, a) if fixed[a] or seam[a] > seam[b] else (a, b)
                rings = [links.indices[links.indptr[v] : links.indptr[v + 1]] for v in (a, b)]
                if fixed[gone] or busy[a] or busy[b] or len(np.intersect1d(*rings)) != 2:
                    continue
                if not fixed[kept] and seam[a] == seam[b]:
                    self.vertices[kept] = (self.vertices[a] + self.vertices[b]) / 2
                target[gone], busy[np.concatenate(rings)] = kept, True
            self.faces = target[self.faces]
            self._keep((self.faces != np.roll(self.faces, 1, axis=1)).all(axis=1))
            self.even_out(busy & ~seam)
            self._drop_unused()

    def _drop_unused(self) -> None:
        used, faces = np.unique(self.faces, return_inverse=True)
        self.vertices, self.limbs, self.faces = self.vertices[used], self.limbs[used], faces.reshape(-1, 3)

    def _keep(self, faces: Array) -> None:
        self.faces, self.panels = self.faces[faces], self.panels[faces]

    def averaging(self) -> sparse.csr_array:
        """(V, V) the matrix that gives each vertex the mean of its neighbours."""
        return _averaging(unique_edges(self.faces), len(self.vertices))

    def even_out(self, chosen: Array) -> None:
        """Slide the `chosen` (V,) inner vertices along the cloth, towards the middle of their neighbours."""
        chosen = chosen & ~np.isin(np.arange(len(chosen)), self.border())
        mean, normals = self.averaging(), vertex_normals(self.vertices, self.faces)
        for _ in range(3):
            step = mean @ self.vertices - self.vertices
            self.vertices[chosen] += (
                0.6 * (step - normals * (step * normals).sum(axis=1, keepdims=True))[chosen]
            )

    def ease_over(self, skin: Skin, gap: float, seams: Array) -> None:
        """Round off the cloth around the vertices `seams`, and lift all of it `gap` metres off the skin."""
        mean = self.averaging()
        blur = np.isin(np.arange(len(self.vertices)), seams).astype(float)
        for _ in range(2):
            blur = np.maximum(blur, mean @ blur)
        blur[self.border()] = 0
        near = np.arange(len(self.vertices))
        for _ in range(5):
            self.vertices += 0.6 * blur[:, None] * (mean @ self.vertices - self.vertices)
            height, normals = skin.clearance(self.vertices[near], self.limbs[near])
            lift = np.zeros_like(self.vertices)
            lift[near] = np.maximum(gap - height, 0)[:, None] * normals
            self.vertices += 0.5 * lift + 0.5 * (mean @ lift)
            near = near[(height < gap + 0.004) | (blur[near] > 0)]


def _averaging(edges: Array, count: int) -> sparse.csr_array:
    rows, columns = np.vstack([edges, edges[:, ::-1]]).T
    return sparse.csr_array((1 / np.bincount(rows)[rows], (rows, columns)), shape=(count, count))


def arc_lengths(curves: Array) -> Array:
    """Distances (n, ...) along polylines (n, ..., 3) from their first points."""
    return np.cumsum(np.linalg.norm(np.diff(curves, axis=0, prepend=curves[:1]), axis=-1), axis=0)


def sample_columns(grid: Array, marks: Array, wanted: Array) -> Array:
    """(n, columns, 3): each column of `grid`, whose rows lie at `marks` (rows, columns), at `wanted`."""
    columns = [
        [np.interp(wanted[:, column], marks[:, column], grid[:, column, axis]) for axis in range(3)]
        for column in range(grid.shape[1])
    ]
    return np.transpose(columns, (2, 0, 1))
