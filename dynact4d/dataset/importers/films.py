"""Frames from any video, or from a series of images, turned upright as a player would show them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from PIL import Image, ImageOps

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.limits import MAX_FRAMES, MAX_SIDE

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
_ANTICLOCKWISE = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True)
class Film:
    """One camera's frames: `files` is one video or, where `fps` is None, an image for each frame."""

    files: tuple[Path, ...]
    count: int
    width: int
    height: int
    fps: float | None

    def __post_init__(self) -> None:
        if self.count > MAX_FRAMES or max(self.width, self.height) > MAX_SIDE:
            raise InputError(
                f"{self.files[0]}: the limits are {MAX_FRAMES} frames and {MAX_SIDE} pixels a side"
            )

    @classmethod
    def open(cls, path: Path) -> Self:
        """A video, or a folder of images in the order of the numbers in their names."""
        if path.is_dir():
            return cls.of_images(numbered_files(path, IMAGE_SUFFIXES))
        height, width, _ = next(_decode(path)).shape
        with _video(path) as (container, stream):
            # A header's count may be absent, or include frames that an edit list cuts off.
            count = sum(packet.size > 0 and not packet.is_discard for packet in container.demux(stream))
            return cls((path,), count, width, height, float(stream.guessed_rate or 30))

    @classmethod
    def of_images(cls, files: list[Path]) -> Self:
        height, width, _ = _read_image(files[0]).shape
        return cls(tuple(files), len(files), width, height, None)

    def frames(self, first: int, count: int) -> Iterator[Array]:
        """`count` frames (H, W, 3) uint8, starting at `first`."""
        wanted = range(first, first + count)
        if self.fps is None:
            sources: Iterable[tuple[Path, Array]] = (
                (self.files[i], _read_image(self.files[i])) for i in wanted
            )
        else:
            sources = (
                (self.files[0], rgb)
                for i, rgb in zip(range(wanted.stop), _decode(self.files[0]))
                if i >= first
            )
        for path, rgb in sources:
            if rgb.shape[:2] != (self.height, self.width):
                found = f"{rgb.shape[1]}x{rgb.shape[0]}"
                raise InputError(f"{path}: is {found}, but the first frame is {self.width}x{self.height}")
            yield rgb


def numbered_files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The files of `folder` with one of `suffixes`, 2 before 10. Hidden files are passed over."""
    files = [path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.name[0] != "."]
    if not files:
        raise InputError(f"{folder}: holds no {', '.join(suffixes)} file")
    if len(kinds := {path.suffix.lower() for path in files}) > 1:
        raise InputError(
            f"{folder}: mixes {' and '.join(sorted(kinds))} files; keep one kind, a file a frame"
        )
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))


@contextmanager
def _video(path: Path) -> Iterator[tuple[Any, Any]]:
    """An open container and its video stream."""
    import av

    try:
        with av.open(str(path.absolute())) as container:
            if not container.streams.video:
                raise InputError(f"{path}: holds no video")
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot read this video: {error.strerror}") from error


def _decode(path: Path) -> Iterator[Array]:
    """A video's frames. Asking for one past the end is an error."""
    count = 0
    with _video(path) as (container, stream):
        stream.thread_count = 1
        for frame in container.decode(stream):
            count += 1
            rgb, turns = frame.to_ndarray(format="rgb24"), round(frame.rotation / 90) % 4
            yield cv2.rotate(rgb, _ANTICLOCKWISE[turns]) if turns else np.ascontiguousarray(rgb)
    raise InputError(f"{path}: ends early, after {count} frames")


def _read_image(path: Path) -> Array:
    try:
        with Image.open(path) as image:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot read this image: {error}") from error
