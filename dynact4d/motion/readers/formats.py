"""Opens a clip in any format that is supported."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dynact4d.base.errors import InputError
from dynact4d.motion.readers.acclaim import read_amc, read_asf
from dynact4d.motion.readers.bvh import read_bvh
from dynact4d.motion.readers.capture import Capture
from dynact4d.motion.readers.companions import find_skeleton
from dynact4d.motion.readers.fbx import read_fbx
from dynact4d.motion.readers.gltf import read_gltf

MAX_BYTES = 2**30
_SCENE_READERS = {".fbx": read_fbx, ".glb": read_gltf, ".gltf": read_gltf, ".vrma": read_gltf}
_SUFFIXES = (".amc", ".bvh", *_SCENE_READERS)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn what goes wrong while a file's content is used into an `InputError` that names the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        MemoryError,
        RecursionError,
        struct.error,
    ) as error:
        raise InputError(
            f"{path}: it is not a valid {path.suffix} file ({type(error).__name__}: {error})"
        ) from error


def read_capture(path: Path, *, skeleton: Path | None = None, animation: str | None = None) -> Capture:
    """Read a clip by its suffix. `skeleton` is an .amc's .asf, and `animation` chooses among a scene's."""
    suffix = path.suffix.lower()
    with blaming(path):
        if suffix not in _SUFFIXES:
            raise InputError(f"a clip's name must end in one of {', '.join(_SUFFIXES)}")
        if (size := path.stat().st_size) > MAX_BYTES:
            raise InputError(f"it has {size:,} bytes, and the limit is {MAX_BYTES:,}")
        if skeleton is not None and suffix != ".amc":
            raise InputError("it holds its own skeleton; `skeleton` is for .amc files")
        if suffix in _SCENE_READERS:
            return _SCENE_READERS[suffix](path).capture(animation)
        if animation is not None:
            raise InputError("it holds one animation; `animation` is for FBX and glTF files")
        text = _read_text(path)
        if suffix == ".bvh":
            return read_bvh(text)
        skeleton = skeleton or find_skeleton(path)
        if skeleton is None:
            expected = f"{path.stem.partition('_')[0]}.asf"
            raise InputError(
                f"its skeleton is not beside it as {expected}; name the .asf file with `skeleton`"
            )
        with blaming(skeleton):
            bones = read_asf(_read_text(skeleton))
        return read_amc(text, bones)


def _read_text(path: Path) -> str:
    # An accent in another encoding can only be in a name or a comment, where it does no harm.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text[:100]:
        raise InputError("it is not UTF-8 text; save it as UTF-8")
    return text
