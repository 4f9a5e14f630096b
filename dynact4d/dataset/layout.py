"""Where each file of a dataset lives, and which records mark work as finished.

A folder's JSON record is written last and removed first, so a folder without one holds nothing complete.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from dynact4d.base.errors import InputError
from dynact4d.base.files import PARTIAL_PREFIX, json_digest, read_json, sha256, write_json
from dynact4d.base.names import checked_id

FORMAT = 1

INDEX = "dataset.json"
CARD = "README.md"
CHECKSUMS = "SHA256SUMS"
TAKES = "takes"
LOCKS = ".locks"

TAKE_RECORD = "take.json"
CAMERAS = "cameras.npz"
GEOMETRY = "geometry.npz"
SURFACE = "surface"
SEQUENCES = "sequences"
SCRATCH = "scratch"

SEQUENCE_RECORD = "sequence.json"
VIDEO = "rgb.mp4"
PICTURES = "rgb"
HIDDEN = "hidden"
SCENERY_DEPTH = "scenery_depth"

CACHE_RECORD = "cache.json"

Record = dict[str, Any]


@dataclass(frozen=True)
class Layout:
    """The folders of the dataset at `root`. A sequence's name is "take/camera"."""

    root: Path

    def take(self, take: str) -> Path:
        return self.root / TAKES / checked_id(take)

    def sequence(self, name: str) -> Path:
        take, _, camera = name.partition("/")
        return self.take(take) / SEQUENCES / checked_id(camera)

    def lock(self, name: str) -> BaseFileLock:
        """A lock on a take or sequence, between processes. The system releases it if its holder dies."""
        path = self.root / LOCKS / f"{name.replace('/', '@')}.lock"
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(path)

    def index(self) -> Record:
        path = self.root / INDEX
        if not path.is_file():
            raise InputError(f"{self.root}: not a dataset, since it has no {INDEX}")
        index = _read_record(path, "format")
        if index["format"] != FORMAT:
            raise InputError(
                f"{path}: this release reads format {FORMAT}, found {index['format']!r}; upgrade it"
            )
        return _read_record(path, "name", "version", "engine", "labels", "sequences")

    def take_record(self, take: str) -> Record | None:
        """The record of a take whose surface and cameras are complete."""
        path = self.take(take) / TAKE_RECORD
        return _read_record(path, "frames", "fps", "cameras", "files") if path.is_file() else None

    def sequence_record(self, name: str, take_record: Record | None) -> Record | None:
        """The record of a sequence that is complete, and was filmed from the take as it is now."""
        path = self.sequence(name) / SEQUENCE_RECORD
        if take_record is None or not path.is_file():
            return None
        record = _read_record(path, "source", "digest", "files")
        camera = take_record["cameras"].get(name.partition("/")[2])
        return record if camera and camera["source"] == record["source"] else None


def frame_file(folder: Path, frame: int, suffix: str) -> Path:
    return folder / f"{frame:06d}{suffix}"


def flow_folder(stride: int) -> str:
    return f"flow{stride:+d}"


def write_record(path: Path, record: Record) -> None:
    """Mark a folder as finished, with a record that carries its own checksum."""
    write_json(path, _sealed(record))


def is_sealed(record: Record) -> bool:
    """Whether a record is as `write_record` wrote it."""
    return isinstance(record, dict) and record == _sealed(record)


def describe_files(folder: Path, *names: str) -> Record:
    """Size and SHA-256 of the named files, and of the files in the named folders, by path from `folder`."""
    paths = [path for name in names for path in (folder / name, *sorted((folder / name).glob("*")))]
    return {
        path.relative_to(folder).as_posix(): {"bytes": path.stat().st_size, "sha256": sha256(path)}
        for path in paths
        if path.is_file() and not path.name.startswith(PARTIAL_PREFIX)
    }


def damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: missing or damaged ({error}); `dynact4d verify` lists every such file")


def _sealed(record: Record) -> Record:
    content = {key: value for key, value in record.items() if key != "checksum"}
    # The order of a take's cameras matters, so the keys are digested in order as well.
    return content | {"checksum": json_digest(json.dumps(content))}


def _read_record(path: Path, *keys: str) -> Record:
    record = read_json(path)
    for key in keys:
        if not isinstance(record, dict) or key not in record:
            raise damaged(path, ValueError(f"it has no {key!r}"))
    return dict(record)
