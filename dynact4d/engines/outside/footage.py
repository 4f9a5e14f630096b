"""The images that an engine leaves for one camera."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.dataset.exr import read_exr

SKY_M = 5000.0
"""Engines give the sky a huge depth or draw it on a dome. Past this distance nothing counts as hit."""


@dataclass(frozen=True)
class Footage:
    """Folders of `000012.png` for colour and `000012.exr` for 32-bit camera z.

    Attributes:
        size: The width and height of the sequence.
        metres_per_unit: The unit of depth.
        supersampling: An odd number of rendered pixels along each side of one of the sequence's.
    """

    colour: Path
    depths: Path
    size: tuple[int, int]
    metres_per_unit: float = 1.0
    supersampling: int = 1
    depth_channel: ClassVar[str] = "R"

    def rgb(self, frame: int) -> Array:
        """(H, W, 3) uint8."""
        path = _existing(self.colour / f"{frame:06d}.png")
        bgr = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR) if path.stat().st_size else None
        if bgr is None:
            raise InputError(f"{path}: the engine left this image unreadable")
        self._require_size(path, bgr)
        return cv2.cvtColor(cv2.resize(bgr, self.size, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)

    def depth(self, frame: int) -> Array:
        """(H, W) float32 metres at the pixel centres, NaN where nothing is hit."""
        path = _existing(self.depths / f"{frame:06d}.exr")
        values = read_exr(path)[0][self.depth_channel]
        if values.dtype != np.float32:
            raise InputError(
                f"{path}: depth must be 32-bit, but it is {values.dtype}, which steps by millimetres"
            )
        self._require_size(path, values)
        centres = slice(self.supersampling // 2, None, self.supersampling)
        metres = values[centres, centres] * np.float32(self.metres_per_unit)
        return np.where((metres > 0) & (metres < SKY_M), metres, np.float32(np.nan))

    def _require_size(self, path: Path, image: Array) -> None:
        width, height = (side * self.supersampling for side in self.size)
        if image.shape[:2] != (height, width):
            raise InputError(f"{path}: expected {width}x{height}, found {image.shape[1]}x{image.shape[0]}")


def _existing(path: Path) -> Path:
    if not path.is_file():
        nearest = next(folder for folder in path.parents if folder.is_dir())
        found = ", ".join(sorted(entry.name for entry in nearest.iterdir())[:12]) or "nothing"
        raise InputError(f"{path}: the engine did not write this file. {nearest} holds {found}")
    return path
