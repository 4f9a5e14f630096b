"""A user's own surface (.npz) and camera poses (.npy), checked, and read a frame at a time."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.limits import MAX_FACES, MAX_FRAMES, MAX_VERTICES
from dynact4d.geometry.camera import rigidity_fault

_ARRAYS = ("vertices", "faces", "joints")


class _Header(NamedTuple):
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype


class UserSurface:
    """An NPZ file of `vertices` (T, V, 3), `faces` (F, 3) and optionally `joints` (T, 24, 3), in metres."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(path, "an NPZ file, as numpy.savez writes"), ZipFile(path) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            headers = {name: _header(archive.open(f"{name}.npy")) for name in _ARRAYS if name in names}
        for name in _ARRAYS[:2]:
            if name not in headers:
                others = "; ".join(
                    unknown_name("array", other, _ARRAYS) for other in names[:5] if other not in _ARRAYS
                )
                raise InputError(f"{path}: has no array {name!r}. {others}")
        self._headers = headers
        self.frames, self.vertex_count, _ = self._shape("vertices", "(T, V, 3)", (None, None, 3))
        face_count, _ = self._shape("faces", "(F, 3)", (None, 3))
        if "joints" in headers:
            self._shape("joints", f"({self.frames}, 24, 3)", (self.frames, 24, 3))
        for count, limit, what in (
            (self.frames, MAX_FRAMES, "frames"),
            (self.vertex_count, MAX_VERTICES, "vertices"),
            (face_count, MAX_FACES, "faces"),
        ):
            if count > limit:
                raise InputError(f"{path}: has {count:,} {what}; the limit is {limit:,}")

    def faces(self) -> Array:
        """(F, 3) int32."""
        with _reading(self.path, "a whole NPZ file"), np.load(self.path) as arrays:
            faces = arrays["faces"]
        if not (faces == np.floor(faces)).all():
            raise InputError(f"{self.path}: faces must be whole numbers")
        if faces.min() < 0 or faces.max() >= self.vertex_count:
            raise InputError(
                f"{self.path}: faces must count vertices from 0 to {self.vertex_count - 1}, "
                f"found {faces.min()} to {faces.max()}"
            )
        return faces.astype(np.int32)

    def __iter__(self) -> Iterator[tuple[Array, Array | None]]:
        """Each frame's vertices (V, 3), and its joints (24, 3) or None."""
        joints = self._frames_of("joints") if "joints" in self._headers else None
        for vertices in self._frames_of("vertices"):
            yield vertices, next(joints) if joints else None

    def _frames_of(self, name: str) -> Iterator[Array]:
        with _reading(self.path, "a whole NPZ file"), ZipFile(self.path) as archive:
            file = archive.open(f"{name}.npy")
            shape, fortran_order, dtype = _header(file)
            whole = np.frombuffer(file.read(), dtype).reshape(shape, order="F") if fortran_order else None
            size = math.prod(shape[1:]) * dtype.itemsize
            for i in range(shape[0]):
                frame = (
                    np.frombuffer(file.read(size), dtype).reshape(shape[1:]) if whole is None else whole[i]
                )
                if not np.isfinite(frame).all():
                    raise InputError(f"{self.path}: {name} of frame {i} are not all finite")
                yield frame.astype(np.float64)

    def _shape(self, name: str, wanted: str, sizes: tuple[int | None, ...]) -> tuple[int, ...]:
        shape, _, dtype = self._headers[name]
        fits = len(shape) == len(sizes) and all(n > 0 and size in (None, n) for n, size in zip(shape, sizes))
        if not fits or dtype.kind not in "fiu":
            raise InputError(f"{self.path}: {name} must be numbers of shape {wanted}, found {dtype} {shape}")
        return shape


def read_poses(path: Path) -> Array:
    """`camera_from_world` from an NPY file of shape (4, 4) or (T, 4, 4), as `rigid_poses` returns it."""
    with _reading(path, "an NPY file, as numpy.save writes"):
        poses = np.lib.format.open_memmap(path, "r")
    return rigid_poses(poses, str(path))


def rigid_poses(poses: Array, source: str) -> Array:
    """Check transforms (4, 4) or (T, 4, 4). Returns (T, 4, 4), with rounded rotations made exact."""
    if poses.ndim > 3 or poses.shape[-2:] != (4, 4) or poses.dtype.kind not in "fiu" or not poses.size:
        raise InputError(
            f"{source}: must be numbers of shape (4, 4) or (T, 4, 4), found {poses.dtype} {poses.shape}"
        )
    poses = np.array(poses, np.float64).reshape(-1, 4, 4)
    if fault := rigidity_fault(poses):
        raise InputError(f"{source}: {fault}")
    left, scales, right = np.linalg.svd(poses[:, :3, :3])
    if np.abs(scales - 1).max() > 1e-6:
        poses[:, :3, :3] = left @ right
    return poses


def _header(file: IO[bytes]) -> _Header:
    major, _ = np.lib.format.read_magic(file)
    read = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    return _Header(*read(file))


@contextmanager
def _reading(path: Path, expected: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, EOFError, KeyError, BadZipFile, ZlibError) as error:
        raise InputError(f"{path}: not {expected} ({error})") from error
