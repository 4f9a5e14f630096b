"""Files: atomic writes, JSON, checksums, free space, and where cached and shipped data live."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from dynact4d.base.errors import InputError

PARTIAL_PREFIX = ".partial-"
_IN_WHEEL = {"manifests": "manifest/presets", "ue_plugin": "engines/unreal/plugin"}


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(folder: Path) -> None:
    """Delete what a killed `atomic_path` left in `folder`. The caller must be its only writer."""
    for partial in folder.glob(f"{PARTIAL_PREFIX}*"):
        partial.unlink()


def write_json(path: Path, content: Any) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(json.dumps(content, indent=1, allow_nan=False).encode() + b"\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_digest(content: Any) -> str:
    """SHA-256 of JSON content, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def free_space(folder: Path) -> int:
    """Bytes free on the disk that holds, or will hold, `folder`."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    return shutil.disk_usage(existing).free


def require_space(folder: Path, needed: float) -> None:
    if needed > (free := free_space(folder)):
        raise InputError(f"{folder}: this needs about {size_text(needed)}, but {size_text(free)} is free")


def size_text(count: float) -> str:
    """A number of bytes as people read it, such as "1.5 GB"."""
    from tqdm import tqdm

    return tqdm.format_sizeof(count, "B")


def cache_dir() -> Path:
    """The user's cache folder, or the one that DYNACT4D_CACHE names."""
    import platformdirs

    return Path(os.environ.get("DYNACT4D_CACHE") or platformdirs.user_cache_path("dynact4d"))


def shipped(name: Literal["manifests", "ue_plugin"]) -> Path:
    """A folder that a wheel holds inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    installed = package / _IN_WHEEL[name]
    return installed if installed.is_dir() else package.parent / name
