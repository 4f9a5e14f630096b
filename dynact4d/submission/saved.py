"""Arrays that another method saved, read with no pickle and checked by shape."""

from __future__ import annotations

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.geometry.camera import intrinsic_matrix


class Saved:
    """An `.npz` file, or an `.npy` file seen as one array named after the file. Arrays load on request."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._names = self._load(None)
        self.empty = not self._names

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def array(self, name: str, *shapes: tuple[int | None, ...]) -> Array:
        """The array, which must have one of `shapes` (None is any length) after leading axes of length 1."""
        if name not in self:
            raise InputError(f"{self.path} has no array {name!r}; it has: {', '.join(self._names) or 'none'}")
        array: Array = self._load(name)
        for shape in shapes:
            extra = array.ndim - len(shape)
            if array.dtype.kind in "fiub" and extra >= 0 and array.size:
                wanted = (1,) * extra + shape
                if all(want in (None, size) for size, want in zip(array.shape, wanted)):
                    return array.reshape(array.shape[extra:])
        expected = " or ".join(str(shape).replace("None", "*") for shape in shapes)
        raise InputError(f"{self.path}: {name} is {array.dtype} {array.shape}; expected numbers {expected}")

    def intrinsics(self, frames: int) -> Array:
        """(frames, 3, 3) from `intrinsics`: one matrix, one for each frame, or fx, fy, cx, cy."""
        found = self.array("intrinsics", (4,), (3, 3), (frames, 3, 3))
        matrices = np.broadcast_to(intrinsic_matrix(*found) if found.ndim == 1 else found, (frames, 3, 3))
        if not (np.isfinite(matrices).all() and (matrices[:, [0, 1], [0, 1]] > 10).all()):
            raise InputError(f"{self.path}: intrinsics must be finite and in pixels, not normalised")
        return matrices.astype(np.float64)

    def _load(self, name: str | None) -> Any:
        """One array, or with no name the list of names."""
        try:
            loaded = np.load(self.path, mmap_mode="r", allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return [self.path.stem] if name is None else np.asarray(loaded)
            with loaded:
                return loaded.files if name is None else loaded[name]
        except FileNotFoundError as error:
            raise InputError(f"{self.path} is missing") from error
        except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{self.path} is damaged, or holds pickled objects, not plain arrays") from error
