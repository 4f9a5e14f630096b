"""Videos of RGB, depth and flow that play in any browser or player."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from tqdm import tqdm

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path, require_space
from dynact4d.viewer.footage import Footage, survey
from dynact4d.viewer.pictures import compose, crop_around

_BT709 = 1
_SIGNATURE = "DynAct4D viewer"
_BYTES_PER_FRAME = 30_000


def write_footage(path: Path, footage: Footage) -> None:
    """Write RGB, depth and flow side by side, at the footage's own speed. Replaces no video but ours."""
    if path.exists() and not _is_ours(path):
        raise InputError(f"{path}: exists, and is not a video that the viewer wrote; choose another name")
    require_space(path.parent, len(footage.frames) * _BYTES_PER_FRAME)
    pictures = tqdm(_pictures(footage), "video", len(footage.frames), unit="frame", disable=None)
    write_movie(path, pictures, footage.fps / footage.frames.step)


def _pictures(footage: Footage) -> Iterator[Array]:
    """A picture for each of the footage's frames, all with one crop and one scale."""
    scale, covered = survey(footage, samples=32)
    crop = crop_around(covered)
    for frame in footage.frames:
        shot = footage.shot(frame)
        yield compose(shot.rgb, shot.depth, shot.flow, shot.mask, scale, crop, guess=shot.guess)


def write_movie(path: Path, pictures: Iterable[Array], fps: float) -> None:
    """Write pictures (h, w, 3) uint8, of one size with even sides, as H.264 in 4:2:0."""
    with atomic_path(path) as partial, av.open(str(partial.absolute()), "w", format="mp4") as container:
        stream: Any = container.add_stream(
            "libx264", rate=Fraction(fps).limit_denominator(1001), options={"preset": "veryfast", "crf": "18"}
        )
        container.metadata["comment"] = _SIGNATURE
        stream.pix_fmt, stream.codec_context.colorspace = "yuv420p", _BT709
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            container.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace="ITU709")))
        container.mux(stream.encode())


def _is_ours(path: Path) -> bool:
    try:
        with av.open(str(path.absolute())) as container:
            return container.metadata.get("comment") == _SIGNATURE
    except av.FFmpegError:
        return False
