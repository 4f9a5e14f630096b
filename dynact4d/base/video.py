"""MP4 files that keep colour detail, come out the same on every run, and seek to the exact frame."""

import threading
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import av
import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError

KEYFRAME_INTERVAL = 60

_BT709, _SRGB_CURVE, _LIMITED_RANGE = 1, 13, 1
_LUMA = np.array([0.2126, 0.7152, 0.0722])
_CHROMA = (np.eye(3)[[2, 0]] - _LUMA) / (2 * (1 - _LUMA[[2, 0], None]))
_YUV_FROM_RGB = np.column_stack([np.vstack([219 * _LUMA, 224 * _CHROMA]) / 255, [16, 128, 128]])
_RGB_FROM_YUV = np.linalg.inv(np.vstack([_YUV_FROM_RGB, [0, 0, 0, 1]]))[:3]


class VideoWriter:
    """Writes H.264 in 4:4:4, tagged BT.709 with the sRGB curve. Use it in a `with` block."""

    def __init__(self, path: Path, width: int, height: int, fps: float) -> None:
        self._container = av.open(str(path), "w", format="mp4")
        # One thread, because x264's pixels change with its thread count. A fixed quantiser, because rate
        # control spends fewest bits on what moves, and that is the subject.
        # A small picture has finer detail in each pixel, and needs a finer quantiser for the same quality.
        quantiser = 19 if min(width, height) >= 1080 else 17
        settings = f"threads=1:qp={quantiser}:ipratio=1:psy=0:keyint={KEYFRAME_INTERVAL}:scenecut=0:bframes=0"
        self._stream: Any = self._container.add_stream(
            "libx264",
            rate=Fraction(fps).limit_denominator(1001),
            options={"preset": "veryfast", "weightp": "none", "x264-params": settings},
        )
        self._stream.width, self._stream.height, self._stream.pix_fmt = width, height, "yuv444p"
        codec = self._stream.codec_context
        codec.colorspace, codec.color_primaries = _BT709, _BT709
        codec.color_trc, codec.color_range = _SRGB_CURVE, _LIMITED_RANGE
        self._frame = av.VideoFrame(width, height, "yuv444p")
        self._planes = _planes(self._frame)
        self._count = 0

    def add(self, rgb: Array, changed: tuple[slice, slice] | None = None) -> None:
        """Append a frame (H, W, 3) uint8. `changed` bounds where it differs from the one before."""
        region = changed if changed and self._count else (slice(None), slice(None))
        if rgb[region].size:
            for plane, values in zip(self._planes, cv2.split(cv2.transform(rgb[region], _YUV_FROM_RGB))):
                plane[region] = values
        self._frame.pts = self._count
        self._count += 1
        self._container.mux(self._stream.encode(self._frame))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        with self._container:
            if error is None:
                self._container.mux(self._stream.encode())


class VideoReader:
    """Reads any frame of a file that `VideoWriter` wrote. Reading forwards is fastest."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        try:
            self._container = av.open(str(path))
        except av.FFmpegError as error:
            raise InputError(f"{path}: cannot open this video: {error.strerror}") from error
        self._stream = self._container.streams.video[0]
        self._stream.thread_count = 1
        self._frames_per_tick = Fraction(self._stream.base_rate or 1) * Fraction(self._stream.time_base or 1)
        self._decoder = self._container.decode(self._stream)
        self._position, self._frame = -1, av.VideoFrame()

    def read(self, index: int) -> Array:
        """Frame `index` as (H, W, 3) uint8 RGB."""
        with self._lock:
            try:
                self._advance(index)
            except (av.FFmpegError, StopIteration) as error:
                raise InputError(f"{self._path}: frame {index} is missing or damaged") from error
            return cv2.transform(cv2.merge(_planes(self._frame)), _RGB_FROM_YUV)

    def _advance(self, index: int) -> None:
        keyframe = index - index % KEYFRAME_INTERVAL
        if not keyframe - 1 <= self._position <= index:
            self._container.seek(
                round((keyframe + Fraction(1, 4)) / self._frames_per_tick), stream=self._stream
            )
            self._decoder = self._container.decode(self._stream)
            self._position = -1
        while self._position != index:
            self._frame = next(self._decoder)
            self._position = round((self._frame.pts or 0) * self._frames_per_tick)


def _planes(frame: av.VideoFrame) -> list[Array]:
    """Views (H, W) of a 4:4:4 frame's three planes."""
    planes: Any = frame.planes
    return [np.frombuffer(plane, np.uint8).reshape(frame.height, -1)[:, : frame.width] for plane in planes]
