"""Generate a benchmark for dense 3D human scene flow, and score any method on it."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from dynact4d.base.errors import InputError

if TYPE_CHECKING:
    from dynact4d.dataset.reader import Dataset

__all__ = ["InputError", "load"]


def load(path: str | PathLike[str]) -> Dataset:
    """Open a rendered, imported or packed dataset as a mapping from "take/camera" to a sequence."""
    from dynact4d.dataset.reader import Dataset

    return Dataset(path)
