"""Labels at the subject's pixels of one frame, each a per-vertex quantity passed through `propagate`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.geometry.mesh import vertex_normals
from dynact4d.geometry.propagate import propagate
from dynact4d.geometry.raster import Hits

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence

FlowFrame = Literal["camera", "camera_to_camera", "world"]


@dataclass(frozen=True)
class SubjectPixels:
    """The N pixels that see the subject in frame `index`, in row-major order. Values are float32 metres."""

    sequence: "Sequence"
    index: int
    hits: Hits

    def __len__(self) -> int:
        return len(self.hits)

    @property
    def rows(self) -> Array:
        return self.hits.rows

    @property
    def columns(self) -> Array:
        return self.hits.columns

    def depth(self) -> Array:
        """(N,) camera z."""
        return self._spread(self._in_camera(self.index)[:, 2:])[:, 0]

    def points(self) -> Array:
        """(N, 3) positions in the camera's frame."""
        return self._spread(self._in_camera(self.index))

    def world_points(self, frame: int) -> Array:
        """(N, 3) float64 world positions, in any `frame`, of the surface points seen in this one."""
        return self._spread(self.sequence.vertices(frame), np.float64)

    def flow(self, stride: int = 1, *, frame: FlowFrame = "camera") -> Array:
        """(N, 3) motion over `stride` frames. `Sequence.flow` defines the frames."""
        seq, later = self.sequence, self.sequence.flow_target(self.index, stride)
        if frame not in get_args(FlowFrame):
            raise InputError(unknown_name("flow frame", frame, get_args(FlowFrame)))
        if frame == "camera_to_camera":
            return self._spread(self._in_camera(later) - self._in_camera(self.index))
        moved = seq.vertices(later) - seq.vertices(self.index)
        axes = seq.camera(self.index).camera_from_world[:3, :3]
        return self._spread(moved if frame == "world" else moved @ axes.T)

    def optical_flow(self, stride: int = 1) -> Array:
        """(N, 2) pixels moved right and down. NaN where the point ends up behind the camera."""
        before, after = (
            self.sequence.camera(frame).project(self._spread(self._in_camera(frame), np.float64))
            for frame in (self.index, self.sequence.flow_target(self.index, stride))
        )
        return (after - before).astype(np.float32)

    def visible(self, stride: int = 1) -> Array:
        """(N,) bool: whether each point is in the image, with nothing in front of it, `stride` frames on."""
        later = self.sequence.flow_target(self.index, stride)
        return self.sequence.sees(later, self.world_points(later))

    def normals(self) -> Array:
        """(N, 3) smooth unit normals in the camera's axes, on the side of the triangle that is seen."""
        vertices, faces = self._in_camera(self.index), self.sequence.faces
        smooth = self._spread(vertex_normals(vertices, faces), np.float64)
        a, b, c = (vertices[corner] for corner in faces.T)
        flat = np.cross(b - a, c - a)
        towards_camera = -np.sign(np.einsum("fk,fk->f", flat, a))
        # Opposed faces that share their vertices cancel out, which leaves only the face's own normal.
        cancelled = ~smooth.any(1)
        smooth[cancelled] = flat[self.hits.triangle[cancelled]]
        scale = towards_camera[self.hits.triangle] / np.sqrt(np.einsum("nk,nk->n", smooth, smooth))
        return (smooth * scale[:, None]).astype(np.float32)

    def parts(self) -> Array:
        """(N,) uint8 indices in `dynact4d.geometry.mesh.PARTS`."""
        return self.sequence.topology.parts[self.hits.triangle]

    def coverings(self) -> Array:
        """(N,) uint8 indices in `dynact4d.geometry.mesh.COVERINGS`."""
        return self.sequence.topology.coverings[self.hits.triangle]

    def _in_camera(self, frame: int) -> Array:
        return self.sequence.camera(frame).to_camera(self.sequence.vertices(frame))

    def _spread(self, values: Array, dtype: type = np.float32) -> Array:
        return propagate(self.hits, self.sequence.faces, values, dtype)
