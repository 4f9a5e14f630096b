"""Reads what the teachers said of a frame, from submission folders, with NumPy alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.files import read_json
from dynact4d.submission import npz
from dynact4d.submission.layout import HEADER_FILE, frame_file
from dynact4d.submission.prediction import Prediction
from hflow.data import boxes
from hflow.data.footage import Footage
from hflow.skeleton import JOINTS

SUBMISSION_FORMAT = 1
_TAUGHT = ("depth", "mask", "joints", "intrinsics", "box")  # Never flow.
_UNKNOWN = np.full((1, 1), np.nan, np.float32)


@dataclass(frozen=True)
class Lesson:
    """The teachers' view of one frame. Maps are float32, each over its own box; NaN is "not known"."""

    depth: Array
    depth_box: Array
    mask: Array
    mask_box: Array
    joints: Array
    lens: Array | None

    def subject_box(self) -> Array | None:
        return boxes.around_mask(self.mask > 0.5, self.mask_box)

    def depth_at(self, positions: Array) -> Array:
        return boxes.look_up_depth(self.depth, self.depth_box, positions)

    def mask_at(self, positions: Array) -> Array:
        return boxes.look_up(self.mask, self.mask_box, positions, outside=0)


class Teachers:
    """Several submissions as one. Where two give the same thing, the first is heard."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self.headers = [read_json(folder / HEADER_FILE) for folder in folders]
        for folder, header in zip(folders, self.headers, strict=True):
            if not isinstance(header, dict) or header.get("format", 1) not in range(SUBMISSION_FORMAT + 1):
                raise InputError(f"{folder}: not a submission in a format that this version reads")

    def check(self, footage: Footage) -> None:
        """Refuse footage that no teacher has seen."""
        if not any((folder / frame_file(footage.name, 0)).is_file() for folder in self._folders):
            raise InputError(
                f"no teacher has {footage.name!r}: run `hflow teach` on it, or leave it out with --skip"
            )

    def identity(self, footage: Footage) -> list[object]:
        """JSON that changes when the teachers' output for `footage` does."""
        files = (file for folder in self._folders for file in (folder / footage.name).glob("*.npz"))
        return [self.headers, sorted(file.stat().st_mtime_ns for file in files)]

    def lesson(self, footage: Footage, frame: int) -> Lesson:
        said = [self._read(folder / frame_file(footage.name, frame)) for folder in self._folders]
        image = boxes.whole(*footage.size)

        def first(name: str) -> tuple[Array | None, Array]:
            teacher = next((one for one in said if getattr(one, name) is not None), Prediction())
            value = getattr(teacher, name)
            box = image if teacher.box is None else teacher.box.astype(float)
            return None if value is None else value.astype(np.float32), box

        (depth, depth_box), (mask, mask_box) = first("depth"), first("mask")
        joints, intrinsics = first("joints")[0], first("intrinsics")[0]
        return Lesson(
            depth=_UNKNOWN if depth is None else np.where((depth > 0) & (depth < np.inf), depth, _UNKNOWN),
            depth_box=depth_box,
            mask=_UNKNOWN if mask is None else mask.clip(0, 1),
            mask_box=mask_box,
            joints=np.full((JOINTS, 3), np.nan, np.float32) if joints is None else joints,
            lens=None if intrinsics is None else boxes.lens_of(intrinsics),
        )

    @staticmethod
    def _read(path: Path) -> Prediction:
        if not path.is_file():
            return Prediction()
        try:
            arrays = npz.read_npz(memoryview(path.read_bytes()), checksum=True)
            prediction = Prediction(**{name: arrays[name] for name in _TAUGHT if name in arrays})  # type: ignore[arg-type]
            if problems := prediction.problems():
                raise InputError("; ".join(problems.values()))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        return Prediction() if arrays.get("missed", False) else prediction
