"""Real footage with a mesh per frame, whatever its source, and how it is stored as a take."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.progress import Progress
from dynact4d.base.video import VideoWriter
from dynact4d.dataset.export.codecs import encode_png
from dynact4d.dataset.importers.films import Film
from dynact4d.dataset.writer import TakeWriter
from dynact4d.geometry.camera import Camera, CameraPath, pixel_centres
from dynact4d.geometry.mesh import Mesh, Topology
from dynact4d.geometry.raster import trace

ENGINE = "import"
Z_UP_FROM_Y_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_LARGEST_SUBJECT_M = 30
_PROBES = 256

Surface = tuple[Topology, Iterator[tuple[Array, Array | None]]]
"""A topology, and each frame's world vertices (V, 3) and joints (24, 3) or None, in metres with Z up."""


@dataclass(frozen=True)
class View:
    """One camera's footage, from frame `first` of its film.

    Attributes:
        distort: where the lens puts rays (..., 2), both as x/z and y/z. None for a pinhole.
    """

    film: Film
    K: Array
    camera_from_world: Array
    first: int = 0
    distort: Callable[[Array], Array] | None = None

    @property
    def path(self) -> CameraPath:
        return CameraPath(self.K, self.camera_from_world, self.film.width, self.film.height)

    def pictures(self, count: int) -> Iterator[Array]:
        """Frames (H, W, 3) uint8 as the pinhole camera `path` would have taken them."""
        frames = self.film.frames(self.first, count)
        if self.distort is None:
            return frames
        camera = self.path.at(0)
        rays = camera.unproject(pixel_centres(*np.indices(camera.box.shape)), np.ones(camera.box.shape))
        rays[..., :2] = self.distort(rays[..., :2])
        sources = (camera.project(rays) - 0.5).astype(np.float32)  # OpenCV's pixel centres are integers.
        return (cv2.remap(rgb, sources, None, cv2.INTER_CUBIC) for rgb in frames)


@dataclass(frozen=True)
class Capture:
    """A take that has been checked but not yet read through. It is small, and can be pickled.

    Attributes:
        sources: the files that the surface is made from.
        details: whatever else decides the surface, as JSON.
        bystanders: each frame's other person, who may hide the subject, or None.
    """

    frames: int
    fps: float
    vertex_count: int
    surface: Callable[[], Surface]
    views: Mapping[str, View]
    sources: list[Path]
    details: Any = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    has_flow: bool = True
    bystanders: Callable[[], Iterator[Mesh | None]] | None = None


@dataclass(frozen=True)
class Recording:
    """A take that an importer has found. `load` is picklable, and may be slow."""

    id: str
    cameras: list[str]
    load: Callable[[], Capture]


@dataclass(frozen=True)
class Collection:
    """What an importer has found, with `notes` on anything that it had to leave out."""

    name: str
    recordings: list[Recording]
    version: str = "1"
    notes: list[str] = field(default_factory=list)

    @property
    def sequences(self) -> list[str]:
        return [f"{recording.id}/{camera}" for recording in self.recordings for camera in recording.cameras]


def bytes_per_pixel(capture: Capture, rgb: str) -> float:
    """The stored size of the footage, from a trial on its first frames."""
    view, count = next(iter(capture.views.values())), min(capture.frames, 30)
    width, height = view.film.width, view.film.height
    if rgb == "png":
        return len(encode_png(next(view.pictures(1)))) / (width * height)
    with TemporaryDirectory() as folder:
        with VideoWriter(trial := Path(folder, "trial.mp4"), width, height, capture.fps) as video:
            for picture in view.pictures(count):
                video.add(picture)
        return trial.stat().st_size / (count * width * height)


def store_surface(capture: Capture, writer: TakeWriter, progress: Progress) -> None:
    """Store the meshes and cameras, unless they plainly do not belong together."""
    topology, frames = capture.surface()
    unseen = {name: view.path for name, view in capture.views.items()}

    def checked() -> Iterator[tuple[Array, Array | None]]:
        for index, (vertices, joints) in enumerate(frames):
            probes = vertices[:: len(vertices) // _PROBES + 1]
            if (size := np.ptp(probes, axis=0).max()) > _LARGEST_SUBJECT_M:
                raise InputError(
                    f"{writer.id}: the mesh of frame {index} is {size:.0f} m across; check its units"
                )
            for name in [name for name, path in unseen.items() if _may_see(path.at(index), probes)]:
                del unseen[name]
            yield vertices, joints
            progress(1)

    writer.write_surface(topology, checked())
    if unseen:
        raise InputError(
            f"{writer.id}: the mesh is never in view of {', '.join(unseen)}. A pose must take world points "
            "into the camera's frame, with x right, y down and z forward, in the meshes' units"
        )
    writer.finish({name: view.path for name, view in capture.views.items()}, None)


def store_view(capture: Capture, writer: TakeWriter, camera: str, progress: Progress) -> None:
    """Store one camera's pictures, and the subject's pixels that a bystander hides."""
    view, take = capture.views[camera], writer.stored()
    bystanders = capture.bystanders() if capture.bystanders else repeat(None)
    with writer.sequence(camera) as out:
        for index, (rgb, bystander) in enumerate(zip(view.pictures(capture.frames), bystanders)):
            hidden = depth = None
            if bystander is not None:
                depth = trace(view.path.at(index), bystander)[1]
                hidden = depth < trace(view.path.at(index), take.mesh(index))[1]
            out.add(rgb, hidden=hidden, scenery_depth=depth)
            progress(1)


def rotated_world(camera_from_world: Array, new_from_old: Array) -> Array:
    """Poses (T, 4, 4) for a world that has been turned by `new_from_old` (3, 3)."""
    poses = camera_from_world.copy()
    poses[:, :3, :3] = poses[:, :3, :3] @ new_from_old.T
    return poses


def checked_array(path: Path, name: str, read: Callable[[], Any], shape: tuple[int, ...]) -> Array:
    """The finite numbers that `read` takes from a file's content, in `shape`, where -1 is any size."""
    try:
        array = np.asarray(read(), np.float64).reshape(shape)
    except (LookupError, TypeError, ValueError) as error:
        wanted = str(shape).replace("-1", "T")
        raise InputError(f"{path}: {name} is missing, or is not numbers of shape {wanted}") from error
    if not array.size or not np.isfinite(array).all():
        raise InputError(f"{path}: {name} is empty, or not all finite")
    return array


def _may_see(camera: Camera, points: Array) -> bool:
    """Whether the box around the points in front of the camera meets the image."""
    image = camera.project(camera.to_camera(points))
    return bool((image > 0).any(axis=0).all() and (image < (camera.width, camera.height)).any(axis=0).all())
