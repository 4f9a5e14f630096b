"""Training footage: the videos and image folders under a folder, or the RGB of a rendered dataset.

Videos are decoded with OpenCV, which can seek, and which a bare GPU image is likelier to have than PyAV.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.dataset import layout
from dynact4d.dataset.importers.films import IMAGE_SUFFIXES, Film
from dynact4d.dataset.reader import Dataset, matching
from dynact4d.geometry.camera import CameraPath

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg")
GENERATOR_ENGINES = ("native", "blender", "unreal")


@dataclass(frozen=True)
class Footage:
    """One camera's frames.

    Attributes:
        name: "folder/video", or a dataset's "take/camera": the name under which teachers store it.
        film: Its files and size.
        seekable: False where the frame rate varies, so that a frame is found only by counting up to it.
        cameras: The true cameras, which only a dataset has.
        generated: Whether this project's generator rendered it.
    """

    name: str
    film: Film
    seekable: bool = True
    cameras: CameraPath | None = None
    generated: bool = False

    @property
    def length(self) -> int:
        return self.film.count

    @property
    def size(self) -> tuple[int, int]:
        return self.film.width, self.film.height

    def identity(self) -> list[object]:
        """JSON that changes when the frames do."""
        return [self.name, [(stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, self.film.files)]]

    def read(self, frames: range) -> Iterator[Array]:
        """Those frames, as upright RGB (H, W, 3) uint8."""
        if self.film.fps is None:
            yield from (next(self.film.frames(frame, 1)) for frame in frames)
            return
        capture, first = _capture(self.film.files[0]), frames.start if self.seekable else 0
        if first:
            capture.set(cv2.CAP_PROP_POS_FRAMES, first)
        for frame in range(first, frames[-1] + 1):
            if not capture.grab():
                raise InputError(f"{self.film.files[0]}: frame {frame} is missing or damaged")
            if frame in frames:
                yield cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)


def _capture(path: Path) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    if not capture.isOpened():
        raise InputError(f"{path}: cannot read this video; --skip leaves it out")
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return capture


def _open_video(name: str, path: Path) -> Footage:
    """Count a video's frames by its packets, since its header may be wrong and decoding is slow."""
    decoded, first = _capture(path).read()
    if not decoded:
        raise InputError(f"{path}: cannot read this video; --skip leaves it out")
    packets, stamps = _capture(path), []
    packets.set(cv2.CAP_PROP_FORMAT, -1)
    while packets.grab():
        stamps.append(packets.get(cv2.CAP_PROP_PTS))  # In frames, at the nominal rate.
    shown = np.sort([stamp for stamp in stamps if stamp >= 0] or stamps)
    film = Film((path,), len(shown), first.shape[1], first.shape[0], packets.get(cv2.CAP_PROP_FPS))
    return Footage(name, film, seekable=np.array_equal(shown, np.arange(len(shown))))


def _sources(root: Path) -> dict[str, Path]:
    """Videos and image folders by name. Names that start with "." or "_" are passed over.

    That leaves out Human3.6M's ``_ALL`` videos, which repeat its others.
    """
    if root.is_file():
        return {f"videos/{root.stem}": root}
    found: dict[str, Path] = {}
    for folder, subfolders, names in os.walk(root, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if name[0] not in "._")
        files = sorted(Path(folder, name) for name in names if name[0] not in "._")
        paths = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
        if not paths and sum(file.suffix.lower() in IMAGE_SUFFIXES for file in files) > 1:
            paths = [Path(folder)]
        for path in paths:
            *parents, last = path.relative_to(root).parts or (root.resolve().name,)
            name = f"{'+'.join(parents) or 'videos'}/{last if path.is_dir() else path.stem}"
            if found.setdefault(name, path) != path:
                raise InputError(f"{found[name]} and {path} would both be named {name!r}; rename one")
    return found


def is_dataset(root: Path) -> bool:
    return (root / layout.INDEX).is_file()


def _of_sequence(dataset: Dataset, name: str) -> Footage:
    sequence = dataset[name]
    if sequence.video is None:
        film = Film.open(sequence.folder / layout.PICTURES)
    else:
        film = Film((sequence.video,), len(sequence), sequence.width, sequence.height, sequence.fps)
    cameras = sequence.take.cameras[sequence.attributes["camera"]]
    return Footage(name, film, cameras=cameras, generated=dataset.engine in GENERATOR_ENGINES)


def find_footage(root: Path, only: str | None = None, skip: Sequence[str] = ()) -> list[Footage]:
    """The footage at `root` whose name, or its first half, matches the pattern `only` and none of `skip`."""
    if not root.exists():
        raise InputError(f"{root}: no such file or folder")
    dataset = Dataset(root) if is_dataset(root) else None
    sources = _sources(root) if dataset is None else dict.fromkeys(dataset.select(None), root)
    if not sources:
        raise InputError(f"{root}: holds no video or folder of frames")
    found = []
    for name in matching(sources, only):
        if any(fnmatchcase(part, pattern) for pattern in skip for part in (name, name.partition("/")[0])):
            continue
        if dataset is not None:
            found.append(_of_sequence(dataset, name))
        else:
            path = sources[name]
            found.append(Footage(name, Film.open(path)) if path.is_dir() else _open_video(name, path))
    if not found:
        raise InputError(f"{root}: --skip leaves nothing")
    return found
