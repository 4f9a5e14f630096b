"""What a method says about one frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dynact4d.base.arrays import Array

ARRAYS = ("flow", "depth", "mask", "joints", "intrinsics", "box")
SCORED = ("flow", "depth", "joints")
_SHAPES: dict[str, tuple[tuple[int | None, ...], ...]] = {
    "flow": ((None, None, 3),),
    "depth": ((None, None),),
    "mask": ((None, None),),
    "joints": ((24, 3),),
    "intrinsics": ((3, 3), (4,)),
    "box": ((4,),),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction:
    """One frame's outputs; any subset will do. The maps may have any size, and cover the image or `box`.

    Attributes:
        flow: (h, w, 3) metres moved by the next frame played, in the method's `flow_frame`.
        depth: (h, w) camera z in metres.
        mask: (h, w) the subject, as booleans or probabilities. Kept, not scored.
        joints: (24, 3) SMPL's joints in the camera's frame, in metres.
        intrinsics: (3, 3) or (fx, fy, cx, cy), in the pixels of the whole image. Kept, not scored.
        box: (x0, y0, x1, y1) the part of the image that the maps cover, in the image's pixels.
        missed: the method found no subject. The frame is scored as no motion.
        seconds: the time that the frame took. A method is timed, so it gives only time that a cache saved.
    """

    flow: Array | None = None
    depth: Array | None = None
    mask: Array | None = None
    joints: Array | None = None
    intrinsics: Array | None = None
    box: Array | None = None
    missed: bool = False
    seconds: float | None = None

    def __post_init__(self) -> None:
        for name, array in self.arrays().items():
            object.__setattr__(self, name, np.asarray(array))

    def arrays(self) -> dict[str, Array]:
        """The arrays that are present, by name."""
        return {name: getattr(self, name) for name in ARRAYS if getattr(self, name) is not None}

    def problems(self) -> dict[str, str]:
        """What is wrong with each array's type or shape, by name; empty if all is well."""
        found = {name: _problem(name, array) for name, array in self.arrays().items()}
        return {name: f"{name} {problem}" for name, problem in found.items() if problem}


def _problem(name: str, array: Array) -> str | None:
    if array.dtype.kind not in {"mask": "fiub", "box": "fiu", "intrinsics": "fiu"}.get(name, "f"):
        return f"has type {array.dtype}; expected float16 or float32"
    if not any(_fits(array.shape, shape) for shape in _SHAPES[name]):
        return f"has shape {array.shape}; expected {_describe(name)}{_advice(name, array.shape)}"
    if name == "box" and not (np.isfinite(array).all() and (array[2:] > array[:2]).all()):
        return "is not (x0, y0, x1, y1) with x0 < x1 and y0 < y1"
    return None


def _fits(found: tuple[int, ...], wanted: tuple[int | None, ...]) -> bool:
    return len(found) == len(wanted) and all(
        size > 0 and want in (None, size) for size, want in zip(found, wanted, strict=True)
    )


def _describe(name: str) -> str:
    return " or ".join(str(shape).replace("None, None", "h, w") for shape in _SHAPES[name])


def _advice(name: str, shape: tuple[int, ...]) -> str:
    if name == "flow" and len(shape) >= 3 and shape[-3] == 3 and shape[-1] != 3:
        return ". It looks channels-first: use np.moveaxis(flow, -3, -1)"
    if name == "flow" and shape[-1:] == (2,):
        return ". It looks like 2D optical flow, and scene flow is 3D"
    if any(_fits(tuple(size for size in shape if size != 1), wanted) for wanted in _SHAPES[name]):
        return ". Squeeze out the axis of length 1"
    return ""


def sample(grid: Array, box: Array | None, rows: Array, columns: Array, size: tuple[int, int]) -> Array:
    """Read, for each pixel, the cell that contains its centre, or the nearest edge cell.

    Only those cells are touched, so a memory-mapped grid is mostly never read.

    Args:
        grid: (h, w) or (h, w, C), covering `box`, or the whole image if that is None.
        rows, columns: (N,) pixels of an image of `size` = (width, height).

    Returns:
        (N,) or (N, C), of the grid's type.
    """
    x0, y0, x1, y1 = (0, 0, *size) if box is None else box.tolist()
    cell_rows = _cells(size[1], y0, y1, grid.shape[0]).take(rows)
    cell_columns = _cells(size[0], x0, x1, grid.shape[1]).take(columns)
    if not grid.flags.c_contiguous:
        return grid[cell_rows, cell_columns]
    # Seen as opaque cells, an array that lies unaligned in its file is gathered without first being copied.
    cells = grid.reshape(-1).view(f"V{grid[0, 0].nbytes}")
    picked = cells.take(cell_rows * grid.shape[1] + cell_columns)
    return picked.view(grid.dtype).reshape(len(rows), *grid.shape[2:])


def _cells(pixels: int, start: float, stop: float, cells: int) -> Array:
    """(pixels,) the cell of each pixel along one axis. Dividing last keeps cell borders exact."""
    position = (np.arange(pixels) + 0.5 - start) * cells / (stop - start)
    return np.clip(np.floor(position), 0, cells - 1).astype(np.intp)
