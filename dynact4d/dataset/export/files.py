"""Which files each format has, and writing those that a sequence's folder lacks."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dynact4d.base.errors import InputError
from dynact4d.base.files import PARTIAL_PREFIX, atomic_path, read_json, write_json
from dynact4d.base.progress import Progress
from dynact4d.dataset.export import codecs
from dynact4d.dataset.export.frames import Frame, Options
from dynact4d.dataset.export.tracks import split_into_clips, tapvid3d_arrays
from dynact4d.dataset.layout import frame_file
from dynact4d.dataset.sequence import Sequence

FORMAT = 1
RECORD = "export.json"


class Layer(NamedTuple):
    """A folder with a file for each frame or, if it `needs_flow`, for each that has flow."""

    folder: str
    suffix: str
    encode: Callable[[Frame], bytes]
    needs_flow: bool = False


_RGB = Layer("rgb", ".png", lambda frame: codecs.encode_png(frame.rgb))
_MASK = Layer("mask", ".png", lambda frame: codecs.encode_png(frame.mask * np.uint8(255)))
_TRACKS = Layer(
    "tapvid3d",
    ".npz",
    lambda frame: codecs.encode_npz(
        tapvid3d_arrays(frame.sequence, _clips(frame.sequence, frame.options)[frame.index]), compress=False
    ),
    needs_flow=True,
)
_LAYERS = {
    "npz": [Layer("npz", ".npz", lambda frame: codecs.encode_npz(frame.arrays())), _RGB],
    "flo": [Layer("flo", ".flo", lambda frame: codecs.encode_flo(frame.optical_flow), True), _MASK, _RGB],
    "kitti": [
        Layer("kitti/flow_occ", ".png", lambda frame: codecs.encode_kitti_flow(frame.optical_flow), True),
        Layer(
            "kitti/flow_noc",
            ".png",
            lambda frame: codecs.encode_kitti_flow(frame.optical_flow, frame.visible),
            True,
        ),
        Layer("kitti/depth", ".png", lambda frame: codecs.encode_kitti_depth(frame.depth)),
        _MASK,
        _RGB,
    ],
    "pfm": [
        Layer("pfm/scene_flow", ".pfm", lambda frame: codecs.encode_pfm(frame.flow), True),
        Layer("pfm/optical_flow", ".pfm", lambda frame: codecs.encode_pfm(frame.optical_flow), True),
        Layer("pfm/depth", ".pfm", lambda frame: codecs.encode_pfm(frame.depth)),
        _MASK,
        _RGB,
    ],
    "ply": [Layer("ply", ".ply", lambda frame: codecs.encode_ply(frame.cloud()))],
    "tapvid3d": [_TRACKS],
}
FORMATS = tuple(_LAYERS)
_FLOW_ONLY = ("flo", "tapvid3d")


class SequenceExport:
    """One sequence in one format. Every file appears whole or not at all, so what exists is done."""

    def __init__(self, sequence: Sequence, out: Path, kind: str, options: Options, *, rgb: bool) -> None:
        self._sequence, self._options, self.folder = sequence, options, out / sequence.name
        self._layers = [layer for layer in _LAYERS[kind] if rgb or layer is not _RGB]
        if sequence.has_flow and abs(options.stride) >= len(sequence):
            raise InputError(
                f"{sequence.name}: has {len(sequence)} frames, so no flow at stride {options.stride}"
            )
        if kind in _FLOW_ONLY:
            sequence.flow_target(0, 0)

    def require_compatible(self) -> None:
        """Refuse a folder whose files would mix with ones that mean something else."""
        path = self.folder / RECORD
        if path.exists():
            found = read_json(path)
            for key, value in self._meaning().items():
                if not isinstance(found, dict) or found.get(key) != value:
                    raise InputError(
                        f"{self.folder}: holds an export with another {key}; choose another folder"
                    )
        elif any(not entry.name.startswith(PARTIAL_PREFIX) for entry in self.folder.glob("*")):
            raise InputError(f"{self.folder}: holds files that are no export; choose another folder")

    def missing(self) -> dict[int, int]:
        """Each frame that lacks a file, and how many frames of work that file stands for."""
        if _TRACKS in self._layers:
            work = {first: len(clip) for first, clip in _clips(self._sequence, self._options).items()}
        else:
            work = dict.fromkeys(range(len(self._sequence)), 1)
        return {frame: count for frame, count in work.items() if self._absent(frame)}

    def size(self, frame: int) -> int:
        """Bytes of the files that a frame lacks."""
        return sum(len(content) for _, content in self._encoded(frame))

    def begin(self) -> None:
        """Record what the files mean, with the cameras."""
        sequence = self._sequence
        cameras = [sequence.camera(i) for i in range(1 if sequence.camera_is_fixed else len(sequence))]
        facts = {"frames": len(sequence), "fps": sequence.fps, "K": cameras[0].K.tolist()}
        poses = [camera.camera_from_world.tolist() for camera in cameras]
        write_json(self.folder / RECORD, self._meaning() | facts | {"camera_from_world": poses})

    def write(self, frames: dict[int, int], progress: Progress) -> None:
        """Write the files of some of the `missing` frames."""
        for layer in self._layers:
            for partial in (self.folder / layer.folder).glob(f"{PARTIAL_PREFIX}*-[0-9]*{layer.suffix}"):
                if int(partial.stem.rpartition("-")[2]) in frames:
                    partial.unlink(missing_ok=True)
        for frame, count in frames.items():
            for path, content in self._encoded(frame):
                with atomic_path(path) as partial:
                    partial.write_bytes(content)
            progress(count)

    def _encoded(self, index: int) -> Iterable[tuple[Path, bytes]]:
        frame = Frame(self._sequence, index, self._options)
        for layer, path in self._absent(index):
            try:
                yield path, layer.encode(frame)
            except OverflowError as error:
                raise InputError(
                    f"{self._sequence.name}, frame {index}: {error}. Use pfm or npz, or try --subject-only"
                ) from error

    def _absent(self, frame: int) -> list[tuple[Layer, Path]]:
        has_flow = self._options.has_flow(self._sequence, frame)
        layers = [layer for layer in self._layers if has_flow or not layer.needs_flow]
        files = [(layer, frame_file(self.folder / layer.folder, frame, layer.suffix)) for layer in layers]
        return [(layer, path) for layer, path in files if not path.exists()]

    def _meaning(self) -> dict[str, Any]:
        return {"format": FORMAT, "source": self._sequence.digest, **asdict(self._options)}


def _clips(sequence: Sequence, options: Options) -> dict[int, range]:
    return {clip[0]: clip for clip in split_into_clips(len(sequence), options.stride)}
