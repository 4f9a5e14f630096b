"""Extract the frames that a protocol plays, for methods that run outside this package."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path, read_json, write_json
from dynact4d.base.progress import Progress
from dynact4d.base.video import VideoWriter
from dynact4d.submission.layout import frame_file

if TYPE_CHECKING:
    from dynact4d.dataset.sequence import Sequence


def extract(out: Path, video: bool, sequence: Sequence, played: range, progress: Progress) -> None:
    """Write TAKE/CAMERA/000012.png, or TAKE/CAMERA.mp4, and then TAKE/CAMERA.json to describe them."""
    record_path = out / f"{sequence.name}.json"
    record = {
        "frames": list(played),
        "fps": sequence.fps / played.step,
        "resolution": [sequence.width, sequence.height],
        "intrinsics": sequence.camera(0).K.tolist(),
        "digest": sequence.digest,
    }
    pictures = [(out / frame_file(sequence.name, frame)).with_suffix(".png") for frame in played]
    files = [out / f"{sequence.name}.mp4"] if video else pictures
    if record_path.is_file():
        if read_json(record_path) != record:
            raise InputError(f"{record_path} describes other frames; choose another folder")
        if all(file.is_file() for file in files):
            progress(len(played))
            return
    if video:
        with (
            atomic_path(files[0]) as partial,
            VideoWriter(partial, sequence.width, sequence.height, sequence.fps / played.step) as writer,
        ):
            for frame in played:
                writer.add(sequence.rgb(frame))
                progress(1)
    else:
        for frame, file in zip(played, files):
            with atomic_path(file) as partial:
                Image.fromarray(sequence.rgb(frame)).save(partial, compress_level=1)
            progress(1)
    write_json(record_path, record)
