"""A stored take: the surface, cameras and scenery from which every label is computed."""

from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.dataset import layout
from dynact4d.dataset.surface import SurfaceReader
from dynact4d.geometry.camera import CameraPath
from dynact4d.geometry.mesh import COVERINGS, PARTS, Mesh, Topology


class StoredTake:
    """Reads a take's files as they are needed."""

    def __init__(self, folder: Path, record: layout.Record, *, labelled: bool = True) -> None:
        self.folder, self.record, self.labelled = folder, record, labelled
        self.frames: int = record["frames"]
        self.fps: float = record["fps"]

    @cached_property
    def cameras(self) -> dict[str, CameraPath]:
        arrays = read_arrays(self.folder / layout.CAMERAS)
        return {
            name: CameraPath(arrays[f"K_{k}"], arrays[f"camera_from_world_{k}"], *camera["resolution"])
            for k, (name, camera) in enumerate(self.record["cameras"].items())
        }

    @cached_property
    def topology(self) -> Topology:
        arrays = self._geometry
        return Topology(arrays["faces"], arrays["parts"], arrays["coverings"], arrays.get("body_faces"))

    @cached_property
    def scenery(self) -> Mesh | None:
        arrays = self._geometry
        return (
            Mesh(arrays["scenery_vertices"], arrays["scenery_faces"]) if "scenery_faces" in arrays else None
        )

    @property
    def joints(self) -> Array | None:
        """(T, 24, 3) world positions, where the take has them."""
        return self._geometry.get("joints")

    def vertices(self, frame: int) -> Array:
        """(V, 3) float64 world positions in metres."""
        return self._surface.vertices(frame)

    def mesh(self, frame: int) -> Mesh:
        return Mesh(self.vertices(frame), self.topology.faces)

    @cached_property
    def _geometry(self) -> dict[str, Array]:
        self._require_labels()
        path = self.folder / layout.GEOMETRY
        arrays = read_arrays(path)
        # The compiled loops do not check their indices, and a dataset may come from anyone.
        counts = {"scenery_faces": len(arrays.get("scenery_vertices", ()))}
        for name in arrays.keys() & {"faces", "body_faces", "scenery_faces"}:
            faces, count = arrays[name], counts.get(name, self.record["surface"]["vertex_count"])
            if faces.shape[1:] != (3,) or not ((faces >= 0) & (faces < count)).all():
                raise layout.damaged(path, ValueError(f"{name} are not triangles of its vertices"))
        for name, labels in (("parts", PARTS), ("coverings", COVERINGS)):
            values = arrays[name]
            if (
                values.dtype != np.uint8
                or values.shape != (len(arrays["faces"]),)
                or values.max() >= len(labels)
            ):
                raise layout.damaged(path, ValueError(f"{name} are not a label for each face"))
        return arrays

    @cached_property
    def _surface(self) -> SurfaceReader:
        self._require_labels()
        return SurfaceReader(self.folder / layout.SURFACE, **self.record["surface"])

    def _require_labels(self) -> None:
        if not self.labelled:
            raise InputError(
                f"{self.folder}: this dataset was packed without labels; it has RGB and cameras only"
            )


def read_arrays(path: Path) -> dict[str, Array]:
    """Every array of an NPZ file, read-only because callers share them."""
    try:
        with np.load(path) as file:
            arrays = dict(file)
    except (OSError, ValueError, EOFError, BadZipFile, ZlibError) as error:
        raise layout.damaged(path, error) from error
    for array in arrays.values():
        array.flags.writeable = False
    return arrays
