"""Writing a dataset so that a run may stop at any moment, and several may share a folder."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import imageio.v3 as iio
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.files import json_digest, remove_partials, write_json
from dynact4d.base.video import VideoWriter
from dynact4d.dataset import layout
from dynact4d.dataset.exr import write_exr
from dynact4d.dataset.layout import Layout, Record, describe_files, frame_file
from dynact4d.dataset.sequence import Sequence
from dynact4d.dataset.statistics import Tally
from dynact4d.dataset.surface import chunk_length, to_grid, write_chunk
from dynact4d.dataset.take import StoredTake
from dynact4d.geometry.camera import Box, CameraPath
from dynact4d.geometry.mesh import Mesh, Topology

COARSE_GRID_BITS = 17
FINE_GRID_BITS = 20


@dataclass(frozen=True)
class TakeSettings:
    """How a take is stored.

    Attributes:
        attributes: its "character", "garment", "action", "environment" and "clip", where known.
        recipe: a digest of all that the take is made from. A take stored with another is out of date.
        camera_recipes: the same for each camera, so that a change to one spares the others' RGB.
        grid_bits: vertices are rounded to multiples of 2^-grid_bits m.
        has_flow: False where the meshes are fits whose vertices do not follow the surface.
    """

    fps: float
    attributes: Mapping[str, str] = field(default_factory=dict)
    recipe: str = ""
    camera_recipes: Mapping[str, str] = field(default_factory=dict)
    rgb: Literal["mp4", "png"] = "mp4"
    store: Literal["full", "compact"] = "compact"
    grid_bits: int = FINE_GRID_BITS
    has_flow: bool = True


@dataclass(frozen=True)
class DatasetWriter:
    """Hands out the writers of a dataset's takes. Creating one changes nothing on disk; `open` does."""

    root: Path

    @classmethod
    def open(
        cls,
        root: Path,
        *,
        name: str,
        version: str,
        engine: str,
        sequences: list[str],
        overwrite: bool = False,
    ) -> Self:
        """Start or continue the dataset that is to hold `sequences`, each named "take/camera"."""
        writer = cls(root)
        writer.require_compatible(name=name, version=version, engine=engine, overwrite=overwrite)
        index = {"format": layout.FORMAT, "name": name, "version": str(version), "engine": engine}
        with Layout(root).lock(".index"):
            remove_partials(root)
            write_json(root / layout.INDEX, {**index, "labels": True, "sequences": sequences})
        return writer

    def require_compatible(self, *, name: str, version: str, engine: str, overwrite: bool) -> None:
        """Refuse a folder that holds another dataset, or something else where this one's files would go."""
        if self.root.is_file():
            raise InputError(f"{self.root}: is a file, and the output must be a folder")
        has_takes = (self.root / layout.TAKES).exists()
        if not (self.root / layout.INDEX).exists():
            if has_takes:
                raise InputError(
                    f"{self.root}: holds a {layout.TAKES!r} folder but no dataset; choose another"
                )
            return
        index = Layout(self.root).index()
        if not index["labels"]:
            raise InputError(f"{self.root}: holds a dataset packed without labels; choose another folder")
        same = (index["name"], index["version"], index["engine"]) == (name, str(version), engine)
        if (
            not same
            and not overwrite
            and any(self.root.glob(f"{layout.TAKES}/*/*/*/{layout.SEQUENCE_RECORD}"))
        ):
            raise InputError(
                f"{self.root}: holds {index['name']} version {index['version']} ({index['engine']}), "
                f"not {name} version {version} ({engine}); choose another folder, or pass --overwrite"
            )

    def has_take(self, take_id: str) -> bool:
        return Layout(self.root).take_record(take_id) is not None

    def take(self, take_id: str, settings: TakeSettings) -> "TakeWriter":
        return TakeWriter(Layout(self.root), take_id, settings)


class TakeWriter:
    """Writes one take: `write_surface`, then `finish`, then each `sequence`. Hold `lock` meanwhile."""

    def __init__(self, files: Layout, take_id: str, settings: TakeSettings) -> None:
        self.id, self.settings = take_id, settings
        self._files, self._folder = files, files.take(take_id)
        self._geometry: dict[str, Any] = {}
        self._record: Record = {}

    @property
    def scratch(self) -> Path:
        """A folder for an engine's own files. `write_surface` leaves it alone; `clear_scratch` removes it."""
        path = self._folder / layout.SCRATCH
        path.mkdir(parents=True, exist_ok=True)
        return path

    def clear_scratch(self) -> None:
        shutil.rmtree(self._folder / layout.SCRATCH, ignore_errors=True)

    def discard(self) -> None:
        """Forget that the take was staged, so that the next run stages it anew."""
        (self._folder / layout.TAKE_RECORD).unlink(missing_ok=True)

    def lock(self, camera: str | None = None) -> Any:
        """A context manager that waits until no other process writes this take's surface, or one camera."""
        return self._files.lock(f"{self.id}/{camera}" if camera else self.id)

    def is_staged(self) -> bool:
        """Whether the surface and cameras are stored, from this recipe."""
        record = self._files.take_record(self.id)
        return record is not None and record["recipe"] == self.settings.recipe

    def is_filmed(self, camera: str) -> bool:
        """Whether a camera's sequence is complete, from this recipe."""
        record = self._files.take_record(self.id)
        current = record is not None and record["recipe"] == self.settings.recipe
        return current and self._files.sequence_record(f"{self.id}/{camera}", record) is not None

    def would_replace_work(self) -> bool:
        """Whether the folder holds finished sequences of this take from another recipe."""
        record = self._files.take_record(self.id)
        if record is None or record["recipe"] == self.settings.recipe:
            return False
        return any(self._files.sequence_record(f"{self.id}/{camera}", record) for camera in record["cameras"])

    def write_surface(self, topology: Topology, frames: Iterable[tuple[Array, Array | None]]) -> Array:
        """Store each frame's world vertices (V, 3) and joints (24, 3) or None. Returns bounds (T, 2, 3)."""
        self.discard()
        folder = _emptied(self._folder / layout.SURFACE)
        remove_partials(self._folder)
        tally, chunk, bounds, skeletons = Tally(), [], [], []
        for frame, (vertices, joints) in enumerate(frames):
            chunk.append(to_grid(vertices, self.settings.grid_bits, f"{self.id}, frame {frame}"))
            tally.add(vertices)
            bounds.append([(axis.min(), axis.max()) for axis in chunk[-1].T])
            if joints is not None:
                skeletons.append(np.array(joints, np.float32))
            if len(chunk) == chunk_length(len(vertices)):
                write_chunk(folder, frame + 1 - len(chunk), chunk)
                chunk = []
        if not bounds:
            raise InputError(f"{self.id}: the surface has no frames")
        if chunk:
            write_chunk(folder, len(bounds) - len(chunk), chunk)
        statistics = tally.summary()
        count = statistics["vertices"]
        self._geometry = {
            "faces": topology.faces.astype(np.int32),
            "parts": topology.parts.astype(np.uint8),
            "coverings": topology.coverings.astype(np.uint8),
            "body_faces": None if topology.body_faces is None else topology.body_faces.astype(np.int32),
            "joints": np.stack(skeletons) if len(skeletons) == len(bounds) else None,
        }
        surface = {
            "vertex_count": count,
            "grid_bits": self.settings.grid_bits,
            "chunk_frames": chunk_length(count),
        }
        self._record = {"frames": len(bounds), "surface": surface, "statistics": statistics}
        return np.swapaxes(bounds, 1, 2) * 2.0**-self.settings.grid_bits

    def finish(self, cameras: Mapping[str, CameraPath], scenery: Mesh | None) -> None:
        """Store the cameras and the scenery, and mark the take as staged."""
        geometry = {name: array for name, array in self._geometry.items() if array is not None}
        if scenery is not None:
            geometry["scenery_vertices"] = scenery.vertices.astype(np.float32)
            geometry["scenery_faces"] = scenery.faces.astype(np.int32)
        np.savez_compressed(self._folder / layout.GEOMETRY, **geometry)
        labels = describe_files(self._folder, layout.GEOMETRY, layout.SURFACE)
        arrays: dict[str, Any] = {}
        entries = {}
        for k, (name, path) in enumerate(cameras.items()):
            K, poses = np.asarray(path.K, np.float64), np.asarray(path.camera_from_world, np.float64)
            arrays |= {f"K_{k}": K, f"camera_from_world_{k}": poses}
            resolution = [int(path.width), int(path.height)]
            view = json_digest([labels, float(self.settings.fps), K.tolist(), poses.tolist(), resolution])
            source = json_digest([view, self.settings.camera_recipes.get(name, self.settings.recipe)])
            entries[name] = {"resolution": resolution, "view": view, "source": source}
        np.savez_compressed(self._folder / layout.CAMERAS, **arrays)
        record = {
            **self._record,
            "fps": self.settings.fps,
            "has_flow": self.settings.has_flow,
            "attributes": dict(self.settings.attributes),
            "recipe": self.settings.recipe,
            "cameras": entries,
            "files": labels | describe_files(self._folder, layout.CAMERAS),
        }
        layout.write_record(self._folder / layout.TAKE_RECORD, record)
        for folder in (self._folder / layout.SEQUENCES).glob("*"):
            if not self._files.sequence_record(f"{self.id}/{folder.name}", record):
                shutil.rmtree(folder, ignore_errors=True)

    def stored(self) -> StoredTake:
        record = self._files.take_record(self.id)
        if record is None or record["recipe"] != self.settings.recipe:
            raise InputError(f"{self._folder}: another run has replaced this take")
        return StoredTake(self._folder, record)

    def filmed(self, camera: str) -> Sequence:
        """A complete sequence of this take, for reading."""
        take, name = self.stored(), f"{self.id}/{camera}"
        record = self._files.sequence_record(name, take.record)
        if record is None:
            raise InputError(f"{name}: another run has removed this sequence")
        return Sequence(self._files, name, record, take)

    @contextmanager
    def sequence(self, camera: str) -> Iterator["SequenceWriter"]:
        """Write a camera's frames. The sequence is complete once the block ends without an error."""
        take = self.stored()
        entry, folder = take.record["cameras"][camera], self._files.sequence(f"{self.id}/{camera}")
        (folder / layout.SEQUENCE_RECORD).unlink(missing_ok=True)
        with ExitStack() as stack:
            writer = SequenceWriter(_emptied(folder), Box(0, 0, *entry["resolution"]), self.settings, stack)
            yield writer
        if writer.frames != take.frames:
            raise InputError(f"{self.id}/{camera}: has {writer.frames} pictures for {take.frames} frames")
        files = describe_files(folder, layout.VIDEO, layout.PICTURES, layout.HIDDEN)
        record = {
            "source": entry["source"],
            "digest": json_digest([entry["view"], files]),
            "notes": writer.notes,
            "files": files | describe_files(folder, layout.SCENERY_DEPTH),
        }
        layout.write_record(folder / layout.SEQUENCE_RECORD, record)


class SequenceWriter:
    """Takes one camera's frames in order. `notes` are JSON facts that are stored with the sequence."""

    def __init__(self, folder: Path, image: Box, settings: TakeSettings, stack: ExitStack) -> None:
        self.frames = 0
        self.notes: Record = {}
        self._folder, self._image, self._store = folder, image, settings.store
        self._video = None
        if settings.rgb == "mp4":
            self._video = stack.enter_context(
                VideoWriter(folder / layout.VIDEO, image.x1, image.y1, settings.fps)
            )

    def add(
        self,
        rgb: Array,
        changed: Box | None = None,
        hidden: Array | None = None,
        scenery_depth: Array | None = None,
    ) -> None:
        """Append a frame.

        Args:
            rgb: (H, W, 3) uint8.
            changed: bounds the pixels that differ from the frame before, to save time.
            hidden: (H, W) bool, the surface's pixels at which an outside engine saw something else.
            scenery_depth: (H, W) that engine's depth in metres, NaN where it saw nothing. The full store
                keeps all of it, and the compact store its values at `hidden`.
        """
        if rgb.shape != (*self._image.shape, 3):
            raise InputError(
                f"{self._folder}: frame {self.frames} has shape {rgb.shape}, not {self._image.shape}"
            )
        if self._video:
            self._video.add(rgb, changed.slices if changed else None)
        else:
            iio.imwrite(self._file(layout.PICTURES, ".png"), rgb, compress_level=2)
        if hidden is not None and hidden.any():
            pixels = np.flatnonzero(hidden).astype(np.int32)
            depth = np.full(len(pixels), np.nan) if scenery_depth is None else scenery_depth[hidden]
            np.savez_compressed(
                self._file(layout.HIDDEN, ".npz"), pixels=pixels, depth=depth.astype(np.float32)
            )
        if scenery_depth is not None and self._store == "full":
            write_exr(
                self._file(layout.SCENERY_DEPTH, ".exr"), {"Z": scenery_depth}, self._image, self._image
            )
        self.frames += 1

    def _file(self, kind: str, suffix: str) -> Path:
        (self._folder / kind).mkdir(exist_ok=True)
        return frame_file(self._folder / kind, self.frames, suffix)


def _emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder
