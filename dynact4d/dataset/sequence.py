"""One take seen by one camera. Every label is computed from the stored surface when it is asked for."""

import operator
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.dataset import layout
from dynact4d.dataset.exr import read_exr
from dynact4d.dataset.pixels import FlowFrame, SubjectPixels
from dynact4d.dataset.take import StoredTake, read_arrays
from dynact4d.geometry.camera import Camera, pixel_centres
from dynact4d.geometry.mesh import Topology
from dynact4d.geometry.raster import Hits, rasterise, trace
from dynact4d.geometry.visibility import visible

_ATTRIBUTES = ("character", "garment", "action", "environment")
_ENGINE_DEPTH_MARGIN_M = 0.005


class GBuffer(NamedTuple):
    """`triangle_id` (H, W) int32, -1 off the subject; `barycentric` (H, W, 3) float32, 0 off it."""

    triangle_id: Array
    barycentric: Array


class Tracks(NamedTuple):
    """N points through T frames: `world` and `camera` (T, N, 3), `image` (T, N, 2), `visible` (T, N) bool."""

    world: Array
    camera: Array
    image: Array
    visible: Array


class Sequence:
    """Frames 0 to len - 1 of a sequence. Lengths are float32 metres unless stated otherwise."""

    def __init__(self, files: layout.Layout, name: str, record: layout.Record, take: StoredTake) -> None:
        take_id, _, camera_id = name.partition("/")
        self.name, self.take, self.record, self.folder = name, take, record, files.sequence(name)
        self.fps = take.fps
        self.width, self.height = take.record["cameras"][camera_id]["resolution"]
        self.digest: str = record["digest"]
        self.notes: dict[str, Any] = record["notes"]
        self.has_flow: bool = take.record["has_flow"]
        self.has_labels = take.labelled
        self.camera_index = list(take.record["cameras"]).index(camera_id)
        self.camera_count = len(take.record["cameras"])
        self.attributes: dict[str, str] = {
            **dict.fromkeys(_ATTRIBUTES, "unknown"),
            "clip": take_id,
            **take.record["attributes"],
            "take": take_id,
            "camera": camera_id,
        }
        self._root, self._camera_id = files.root, camera_id
        self._latest_hits: tuple[int, Hits] | None = None
        self._backdrop: Array | None = None
        self._videos: dict[int, Any] = {}

    def __len__(self) -> int:
        return self.take.frames

    def __repr__(self) -> str:
        return f"<Sequence {self.name}: {len(self)} frames of {self.width}x{self.height} at {self.fps:g} fps>"

    def __reduce__(self) -> tuple[Any, ...]:
        from dynact4d.dataset.reader import Dataset

        return operator.getitem, (Dataset(self._root), self.name)

    @property
    def topology(self) -> Topology:
        return self.take.topology

    @property
    def faces(self) -> Array:
        """(F, 3) int32 indices into `vertices`."""
        return self.take.topology.faces

    @property
    def has_joints(self) -> bool:
        return self.take.joints is not None

    @property
    def camera_is_fixed(self) -> bool:
        return self.take.cameras[self._camera_id].fixed

    @property
    def video(self) -> Path | None:
        """The MP4 file, or None where the RGB is stored as PNG."""
        return self.folder / layout.VIDEO if layout.VIDEO in self.record["files"] else None

    def camera(self, i: int) -> Camera:
        return self.take.cameras[self._camera_id].at(self._checked(i))

    def vertices(self, i: int) -> Array:
        """(V, 3) float64 world positions of the whole subject."""
        return self.take.vertices(self._checked(i))

    def joints(self, i: int) -> Array:
        """(24, 3) SMPL's joints in the camera's frame."""
        if self.take.joints is None:
            raise InputError(f"{self.name}: its surface came with no joints")
        return self.camera(i).to_camera(self.take.joints[i]).astype(np.float32)

    def rgb(self, i: int) -> Array:
        """(H, W, 3) uint8 sRGB. Reading frames in rising order is fastest."""
        i = self._checked(i)
        if self.video is None:
            import imageio.v3 as iio

            path = layout.frame_file(self.folder / layout.PICTURES, i, ".png")
            try:
                return iio.imread(path, plugin="pillow")
            except OSError as error:
                raise layout.damaged(path, error) from error
        # A forked process shares its parent's file position, so each opens the video for itself.
        if os.getpid() not in self._videos:
            from dynact4d.base.video import VideoReader

            self._videos[os.getpid()] = VideoReader(self.video)
        return self._videos[os.getpid()].read(i)

    def pixels(self, i: int) -> SubjectPixels:
        """The labels of frame i at the subject's pixels alone, which is faster than whole images."""
        latest = self._latest_hits
        if latest is None or latest[0] != i:
            hits = rasterise(self.camera(i), self.take.mesh(i), self.take.scenery)
            if hidden := self._hidden(i):
                hits = hits.select(~np.isin(hits.rows * self.width + hits.columns, hidden["pixels"]))
            latest = self._latest_hits = i, hits
        return SubjectPixels(self, i, latest[1])

    def gbuffer(self, i: int) -> GBuffer:
        hits = self.pixels(i).hits
        return GBuffer(hits.dense(hits.triangle, -1), hits.dense(hits.barycentric))

    def mask(self, i: int) -> Array:
        """(H, W) bool: where the subject is seen."""
        return self._image(i, lambda pixels: np.ones(len(pixels), bool))

    def depth(self, i: int) -> Array:
        """(H, W) camera z of subject and scenery; NaN where nothing is hit."""
        pixels, depth = self.pixels(i), self.scenery_depth(i)
        depth[pixels.rows, pixels.columns] = pixels.depth()
        return depth

    def scenery_depth(self, i: int) -> Array:
        """(H, W) camera z of the scenery alone; NaN where there is none, or none is stored."""
        camera, path = self.camera(i), layout.frame_file(self.folder / layout.SCENERY_DEPTH, i, ".exr")
        if self._has(path):
            return read_exr(path)[0]["Z"]
        if self.take.scenery is None:
            depth = np.full((self.height, self.width), np.nan, np.float32)
        elif self.camera_is_fixed:
            if self._backdrop is None:
                self._backdrop = trace(camera, self.take.scenery)[1]
            depth = self._backdrop.copy()
        else:
            depth = trace(camera, self.take.scenery)[1]
        if hidden := self._hidden(i):
            depth.flat[hidden["pixels"]] = hidden["depth"]
        return depth

    def flow(self, i: int, stride: int = 1, *, frame: FlowFrame = "camera") -> Array:
        """(H, W, 3) motion from frame i to i + stride of the point that each pixel sees in frame i.

        Args:
            stride: negative to look back.
            frame: "camera" is the world displacement in camera i's axes, and "world" the same in the
                world's; both are 0 off the subject. "camera_to_camera" is the change of the point's camera
                coordinates, which includes the camera's motion; under a moving camera it is NaN where
                depth is.
        """
        image = self._image(i, lambda pixels: pixels.flow(stride, frame=frame))
        if frame == "camera_to_camera" and not self.camera_is_fixed:
            scenery, before, after = self._scenery_motion(i, stride)
            np.copyto(image, after - before, where=scenery[..., None])
        return image

    def optical_flow(self, i: int, stride: int = 1) -> Array:
        """(H, W, 2) pixels moved right and down. Under a moving camera it is NaN where depth is."""
        image = self._image(i, lambda pixels: pixels.optical_flow(stride))
        if not self.camera_is_fixed:
            scenery, before, after = self._scenery_motion(i, stride)
            camera = self.camera(i)
            np.copyto(image, camera.project(after) - camera.project(before), where=scenery[..., None])
        return image

    def visible(self, i: int, stride: int = 1) -> Array:
        """(H, W) bool: whether each pixel's point is seen in frame i + stride. False where depth is NaN."""
        later, pixels = self.flow_target(i, stride), self.pixels(i)
        if self.camera_is_fixed:
            # A fixed camera's scenery stays on its pixel's ray, so only the subject can come to hide it.
            image = np.isfinite(self.scenery_depth(i)) & ~self.mask(later)
        else:
            points = self.camera(i).to_world(self._scenery_points(i)).reshape(-1, 3)
            image = self.sees(later, points).reshape(self.height, self.width)
        image[pixels.rows, pixels.columns] = pixels.visible(stride)
        return image

    def normals(self, i: int) -> Array:
        """(H, W, 3) the subject's smooth unit normals in the camera's axes; 0 off it."""
        return self._image(i, SubjectPixels.normals)

    def parts(self, i: int) -> Array:
        """(H, W) uint8 body parts, as indices in `dynact4d.geometry.mesh.PARTS`; 0 off the subject."""
        return self._image(i, SubjectPixels.parts)

    def coverings(self, i: int) -> Array:
        """(H, W) uint8 garment labels: indices in `dynact4d.geometry.mesh.COVERINGS`; 0 off the subject."""
        return self._image(i, SubjectPixels.coverings)

    def tracks(self, pixels: ArrayLike, frame: int = 0) -> Tracks:
        """Follow what `pixels` (N, 2), each a row then a column, see in `frame` through the whole sequence.

        Scenery stays where it is. A pixel that sees nothing gives NaN, and is never visible.
        """
        self.flow_target(frame, 0)
        chosen = np.asarray(pixels)
        if chosen.ndim != 2 or chosen.shape[1] != 2 or chosen.dtype.kind not in "iu":
            raise InputError(f"pixels must be integers of shape (N, 2), found {chosen.dtype} {chosen.shape}")
        if ((chosen < 0) | (chosen >= (self.height, self.width))).any():
            raise InputError(
                f"pixels must be (row, column) within {self.height} rows and {self.width} columns"
            )
        rows, columns = chosen.T
        hits, start = self.pixels(frame).hits, self.camera(frame)
        hit = hits.dense(np.arange(len(hits), dtype=np.int32), -1)[rows, columns]
        followed = SubjectPixels(self, frame, hits.select(hit[hit >= 0]))
        world = start.to_world(
            start.unproject(pixel_centres(rows, columns), self.depth(frame)[rows, columns])
        )
        shape = len(self), len(chosen)
        in_world, in_camera, in_image = (np.empty((*shape, size), np.float32) for size in (3, 3, 2))
        tracks = Tracks(in_world, in_camera, in_image, np.empty(shape, bool))
        for i in range(len(self)):
            world[hit >= 0] = followed.world_points(i)
            points = self.camera(i).to_camera(world)
            in_world[i], in_camera[i], in_image[i] = world, points, self.camera(i).project(points)
            tracks.visible[i] = self.sees(i, world)
        return tracks

    def sees(self, i: int, points: Array) -> Array:
        """(N,) bool: which world `points` (N, 3) are in frame i's image with nothing in front of them."""
        camera, scenery = self.camera(i), self.take.scenery
        seen = visible(camera, points, [self.take.mesh(i), *([scenery] if scenery else [])])
        if self._hidden(i):
            inside = camera.to_camera(points[seen])
            columns, rows = camera.project(inside).astype(int).T
            blocker = self.scenery_depth(i)[rows.clip(0, self.height - 1), columns.clip(0, self.width - 1)]
            on_hidden = np.isin(rows * self.width + columns, self._hidden(i)["pixels"])
            seen[seen] = ~on_hidden | (inside[:, 2] <= blocker + _ENGINE_DEPTH_MARGIN_M)
        return seen

    def flow_target(self, i: int, stride: int) -> int:
        """Frame i + stride, if this sequence has flow from frame i to it."""
        if not self.has_flow:
            raise InputError(
                f"{self.name}: has pose and depth only, since its meshes do not follow the surface"
            )
        return self._checked(self._checked(i) + stride)

    def _checked(self, i: int) -> int:
        if not 0 <= operator.index(i) < len(self):
            raise IndexError(f"{self.name} has frames 0 to {len(self) - 1}, not {i}")
        return int(i)

    def _has(self, path: Path) -> bool:
        return f"{path.parent.name}/{path.name}" in self.record["files"]

    def _hidden(self, i: int) -> dict[str, Array]:
        """Flat `pixels` at which an outside engine saw something other than the surface, and its `depth`."""
        path = layout.frame_file(self.folder / layout.HIDDEN, i, ".npz")
        return read_arrays(path) if self._has(path) else {}

    def _image(self, i: int, label: Callable[[SubjectPixels], Array]) -> Array:
        pixels = self.pixels(i)
        return pixels.hits.dense(label(pixels))

    def _scenery_points(self, i: int) -> Array:
        """(H, W, 3) float64 scenery in the camera's frame."""
        centres = pixel_centres(*np.indices((self.height, self.width)))
        return self.camera(i).unproject(centres, self.scenery_depth(i))

    def _scenery_motion(self, i: int, stride: int) -> tuple[Array, Array, Array]:
        """Where the subject is not seen, and the scenery in the frames of cameras i and i + stride."""
        before = self._scenery_points(i)
        return ~self.mask(i), before, self.camera(i + stride).to_camera(self.camera(i).to_world(before))
