"""Read a submission, from a folder or a zip, without trusting it. A zip is never unpacked to disk."""

from __future__ import annotations

import difflib
import functools
import json
import math
import unicodedata
import zipfile
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING

from dynact4d.base.errors import InputError
from dynact4d.submission import npz
from dynact4d.submission.layout import HEADER_FILE, SOURCE_FILE, frame_file
from dynact4d.submission.prediction import ARRAYS, SCORED, Prediction

if TYPE_CHECKING:
    from dynact4d.submission.header import Header

MAX_HEADER_BYTES = 1 << 20
MAX_FILES = 2_000_000
MAX_UNPACKED_BYTES = 1 << 45
MISSING = "is missing"
_DECISIVE = (*SCORED, "box", "missed")
"""Arrays that change a score, so that a misspelt one must not pass for an extra."""


class FrameError(InputError):
    """A frame that cannot be read. `cause` does not name the file, so that like problems can be grouped."""

    def __init__(self, file: str, cause: str) -> None:
        super().__init__(f"{file} {cause}")
        self.cause = cause


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def size(self, name: str) -> int | None:
        path = self._root / name
        return path.stat().st_size if path.is_file() else None

    def read(self, name: str) -> memoryview:
        path = (self._root / name).resolve()
        if not path.is_relative_to(self._root):
            raise InputError("is a link that leaves the submission")
        with path.open("rb") as file:
            return npz.map_file(file)


class _Zip:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._buffer = npz.map_file(file)
        try:
            self._archive = npz.open_zip(self._buffer)
        except (*npz.DAMAGE, OSError, ValueError) as error:
            raise InputError(f"{path} is neither a folder nor an intact zip file ({error})") from error
        members = self._archive.infolist()
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} holds more than {MAX_FILES:,} files or {MAX_UNPACKED_BYTES >> 40} TiB")
        self._members: dict[str, zipfile.ZipInfo] = {}
        for member in members:
            name = PurePosixPath(unicodedata.normalize("NFC", member.filename.replace("\\", "/")))
            if ".." in name.parts or PureWindowsPath(member.filename).anchor:
                raise InputError(f"{path}: the path {member.filename!r} leaves the archive")
            if self._members.setdefault(str(name), member) is not member:
                raise InputError(f"{path} holds {member.filename!r} twice")
        # Zipping a folder puts everything one level down.
        headers = [name for name in self._members if name.rpartition("/")[2] == HEADER_FILE]
        if len(headers) > 1 and HEADER_FILE not in headers:
            raise InputError(f"{path} holds {len(headers)} submissions; expected one")
        self._prefix = min(headers, key=len, default="").removesuffix(HEADER_FILE)

    def size(self, name: str) -> int | None:
        member = self._members.get(self._prefix + name)
        return None if member is None else member.file_size

    def read(self, name: str) -> memoryview:
        try:
            member = self._members[self._prefix + name]
            return npz.member_bytes(self._archive, self._buffer, member, checksum=False)
        except npz.DAMAGE as error:
            raise InputError(f"is damaged ({error})") from error


@functools.lru_cache(maxsize=1)
def _open_zip(path: Path, _stamp: tuple[int, int, int]) -> _Zip:
    """A worker lists a large archive once, not once for each sequence."""
    return _Zip(path)


class Submission:
    """A stored submission. `checksum` also tests the CRC of the parts of large arrays that nothing reads."""

    def __init__(self, path: Path | str, *, checksum: bool = False) -> None:
        self.path = Path(path)
        self._checksum = checksum
        self._files: _Folder | _Zip
        if self.path.is_dir():
            self._files = _Folder(self.path)
        elif self.path.is_file():
            stat = self.path.stat()
            self._files = _open_zip(self.path.resolve(), (stat.st_ino, stat.st_size, stat.st_mtime_ns))
        else:
            raise InputError(f"{self.path}: no such folder or zip file")

    @functools.cached_property
    def header(self) -> Header:
        """`submission.json`, validated. Reading frames alone needs nothing beyond NumPy."""
        from dynact4d.base.spec import validate
        from dynact4d.submission.header import Header

        try:
            data = json.loads(self.header_bytes())
        except (InputError, ValueError, RecursionError) as error:
            cause = error if isinstance(error, InputError) else f"is not valid JSON ({error})"
            raise InputError(f"{self.path / HEADER_FILE} {cause}") from error
        return validate(Header, data, self.path / HEADER_FILE)

    def has(self, sequence: str, frame: int) -> bool:
        """Whether there is a file for that frame of "take/camera"."""
        return self._files.size(frame_file(sequence, frame)) is not None

    def source(self, sequence: str) -> str | None:
        """The digest of what a sequence's predictions were made from, if that was recorded."""
        name = f"{sequence}/{SOURCE_FILE}"
        if self._files.size(name) is None:
            return None
        return str(self._bytes(name, MAX_HEADER_BYTES), "utf-8", "replace")

    def header_bytes(self) -> bytes:
        """`submission.json`, as it is."""
        return bytes(self._bytes(HEADER_FILE, MAX_HEADER_BYTES))

    def file_bytes(self, sequence: str, frame: int) -> memoryview:
        """The frame's `.npz` file, as it is."""
        return self._bytes(frame_file(sequence, frame), npz.MAX_FRAME_BYTES)

    def read(self, sequence: str, frame: int) -> Prediction:
        """One frame, with read-only arrays as stored. `Prediction.problems` checks their shapes."""
        try:
            arrays = npz.read_npz(self.file_bytes(sequence, frame), checksum=self._checksum)
            for key in arrays.keys() - set(_DECISIVE):
                near = difflib.get_close_matches(key.lower(), _DECISIVE, 1, 0.8)
                for meant in near or [name for name in _DECISIVE if key.lower().endswith(name)]:
                    if meant not in arrays:
                        raise InputError(f"has an array {key!r}; did you mean {meant!r}?")
            scalars = {key: arrays[key] for key in ("missed", "seconds") if key in arrays}
            for key, value in scalars.items():
                if value.size != 1 or value.dtype.kind not in "fiub" or not 0 <= value.item() < math.inf:
                    raise InputError(f"has a {key!r} that is not one number, zero or more")
        except InputError as error:
            raise FrameError(str(self.path / frame_file(sequence, frame)), str(error)) from error
        return Prediction(
            **{name: arrays[name] for name in ARRAYS if name in arrays},
            missed=bool(scalars.get("missed", False)),
            seconds=float(scalars["seconds"].item()) if "seconds" in scalars else None,
        )

    def _bytes(self, name: str, limit: int) -> memoryview:
        size = self._files.size(name)
        if size is None:
            raise InputError(MISSING)
        if size > limit:
            raise InputError(f"is larger than the limit of {limit >> 20} MiB")
        return self._files.read(name)
