"""The depth that the recorded surface predicts for an engine's image."""

from typing import NamedTuple

from dynact4d.base.arrays import Array
from dynact4d.geometry.camera import Camera
from dynact4d.geometry.mesh import Mesh
from dynact4d.geometry.propagate import propagate
from dynact4d.geometry.raster import Hits, rasterise


class View(NamedTuple):
    """The subject's N pixels, and their depth (N,) in metres."""

    hits: Hits
    depth: Array

    def read(self, image: Array) -> Array:
        """(N,) an (H, W) image's values at these pixels."""
        return image[self.hits.rows, self.hits.columns]


def view_of(camera: Camera, subject: Mesh, scenery: Mesh | None) -> View:
    hits = rasterise(camera, subject, scenery)
    return View(hits, propagate(hits, subject.faces, camera.to_camera(subject.vertices)[:, 2:])[:, 0])
