"""Write a submission, frame by frame, and pack one into a zip."""

from __future__ import annotations

import fnmatch
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path, require_space, write_json
from dynact4d.base.spec import validate
from dynact4d.submission.header import Header
from dynact4d.submission.layout import HEADER_FILE, SOURCE_FILE, frame_file
from dynact4d.submission.prediction import Prediction
from dynact4d.submission.reader import Submission

_FRAME_FILES = "[0-9]" * 6 + ".npz"


class SubmissionWriter:
    """Writes to a folder, which may hold an earlier part of the same submission.

    Every file appears whole or not at all, and several processes may write different sequences at once.

    Args:
        half: store the maps in float16, unless a value is too large for it.
        overwrite: discard the frames of a different submission in the folder. Otherwise it is refused.
        header: the keys of `submission.json`: `method`, and any others of `Header`.
    """

    def __init__(
        self, root: Path | str, *, half: bool = True, overwrite: bool = False, **header: Any
    ) -> None:
        self.root, self._half = Path(root), half
        path = self.root / HEADER_FILE
        self.header = validate(Header, {"flow_frame": "camera", **header}, path)
        if self.root.is_file():
            raise InputError(f"{self.root} is a file; a submission is written to a folder")
        has_frames = any(self._own(_FRAME_FILES))
        if has_frames and not path.exists():
            raise InputError(
                f"{self.root} holds numbered .npz files but no {HEADER_FILE}; choose another folder"
            )
        if path.exists():
            old = Submission(self.root).header
            changed = [name for name, value in self.header if value != getattr(old, name)]
            if not changed and not overwrite:
                return
            if has_frames and not overwrite:
                what = ", ".join(changed).replace("fingerprint", "the method's code or options")
                raise InputError(
                    f"{self.root} holds another submission (it differs in {what}); "
                    "choose another folder, or pass --overwrite"
                )
            for file in [*self._own(SOURCE_FILE), *self._own(_FRAME_FILES)]:
                file.unlink()
        write_json(path, self.header.model_dump(mode="json", exclude_none=True))

    def write(self, sequence: str, frame: int, prediction: Prediction) -> None:
        """Store the prediction for a frame of "take/camera"."""
        path = self._folder(sequence) / Path(frame_file(sequence, frame)).name
        if problems := prediction.problems():
            raise InputError(f"{path}: " + "; ".join(problems.values()))
        arrays: dict[str, Any] = {
            name: self._pack(name, array) for name, array in prediction.arrays().items()
        }
        if prediction.missed:
            arrays["missed"] = True
        if prediction.seconds is not None:
            arrays["seconds"] = np.float32(prediction.seconds)
        with atomic_path(path) as temporary:
            np.savez(temporary, **arrays)

    def write_sequence(
        self, sequence: str, predictions: Iterable[tuple[int, Prediction]], source: str
    ) -> None:
        """Store (frame, prediction) pairs, then record that they were all made from `source`, a digest."""
        marker = self._folder(sequence) / SOURCE_FILE
        marker.unlink(missing_ok=True)
        for frame, prediction in predictions:
            self.write(sequence, frame, prediction)
        with atomic_path(marker) as temporary:
            temporary.write_text(source, encoding="utf-8")

    def finished(self, sequence: str, frames: Iterable[int], source: str) -> bool:
        """Whether `write_sequence` completed for this `source`, and `frames` are all still there."""
        stored = Submission(self.root)
        return stored.source(sequence) == source and all(stored.has(sequence, frame) for frame in frames)

    def _own(self, pattern: str) -> Iterator[Path]:
        """The files that match, leaving out any other submission that lies inside this one."""
        for folder, inner, files in os.walk(self.root):
            if HEADER_FILE in files and Path(folder) != self.root:
                inner.clear()
            else:
                yield from (Path(folder, name) for name in fnmatch.filter(files, pattern))

    def _folder(self, sequence: str) -> Path:
        folder = self.root / sequence
        if self.root.resolve() not in folder.resolve().parents:
            raise InputError(f"{sequence!r} is not a sequence's name; expected 'take/camera'")
        return folder

    def _pack(self, name: str, array: Array) -> Array:
        if self._half and name in ("flow", "depth", "mask"):
            try:
                with np.errstate(over="raise", under="ignore"):
                    return array.astype(np.float16, order="C")
            except FloatingPointError:
                pass
        return array.astype(np.float32, order="C")


def pack(submission: Submission, frames: Mapping[str, Iterable[int]], path: Path) -> None:
    """Zip what scoring needs for the given frames of each sequence, and nothing else."""
    wanted = [(sequence, frame) for sequence, numbers in frames.items() for frame in numbers]
    require_space(path.parent, sum(len(submission.file_bytes(*key)) for key in wanted))
    with (
        atomic_path(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(HEADER_FILE, submission.header_bytes())
        for sequence in frames:
            if source := submission.source(sequence):
                archive.writestr(f"{sequence}/{SOURCE_FILE}", source)
        for key in wanted:
            archive.writestr(frame_file(*key), submission.file_bytes(*key))
