"""A take's vertex positions on disk: rounded to a grid, then stored without loss in chunks of frames.

A chunk is one Zstandard frame. It holds the second differences in time of the grid coordinates, as
zigzag-coded uint32 in four byte planes, each of shape (frames, 3, V). Its first frame is stored whole, and
its second as a first difference.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.jit import kernel
from dynact4d.base.limits import MAX_COORDINATE_M
from dynact4d.dataset.layout import damaged, frame_file


def chunk_length(vertex_count: int) -> int:
    """Frames in a chunk: 16, or fewer for a mesh so large that 16 would be slow to reach one."""
    return min(max(2**21 // vertex_count, 2), 16)


def to_grid(vertices: Array, grid_bits: int, where: str) -> Array:
    """Positions in metres as int32 multiples of 2^-grid_bits m."""
    reach = np.abs(vertices).max()
    if not np.isfinite(reach):
        raise InputError(f"{where}: a vertex is not finite")
    if reach > MAX_COORDINATE_M:
        raise InputError(
            f"{where}: a vertex is {reach:.0f} m from the origin; the limit is {MAX_COORDINATE_M:.0f} m"
        )
    return np.rint(np.asarray(vertices, np.float64) * 2.0**grid_bits).astype(np.int32)


def write_chunk(folder: Path, first_frame: int, frames: list[Array]) -> None:
    """Store consecutive frames, each (V, 3) from `to_grid`."""
    import zstandard

    planes = _to_planes(np.stack([frame.T for frame in frames]).reshape(len(frames), -1))
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    frame_file(folder, first_frame, ".zst").write_bytes(compressor.compress(planes.tobytes()))


class SurfaceReader:
    """Reads frames in any order, keeping the last few chunks decoded."""

    def __init__(self, folder: Path, vertex_count: int, grid_bits: int, chunk_frames: int) -> None:
        self._folder, self._vertex_count, self._chunk_frames = folder, vertex_count, chunk_frames
        self._step = 2.0**-grid_bits
        self._chunk = lru_cache(maxsize=3)(self._read_chunk)

    def vertices(self, frame: int) -> Array:
        """(V, 3) float64 world positions in metres."""
        offset = frame % self._chunk_frames
        return _to_metres(self._chunk(frame - offset)[offset].reshape(3, -1), self._step)

    def _read_chunk(self, first_frame: int) -> Array:
        import zstandard

        path = frame_file(self._folder, first_frame, ".zst")
        try:
            planes = np.frombuffer(zstandard.decompress(path.read_bytes()), np.uint8)
            return _from_planes(planes.reshape(4, -1, 3 * self._vertex_count))
        except (OSError, ValueError, zstandard.ZstdError) as error:
            raise damaged(path, error) from error


@kernel
def _to_planes(grid: Array) -> Array:
    planes = np.empty((4, *grid.shape), np.uint8)
    position, velocity = np.zeros(grid.shape[1], np.int32), np.zeros(grid.shape[1], np.int32)
    for frame in range(len(grid)):
        for i in range(grid.shape[1]):
            change = np.int32(grid[frame, i] - position[i] - velocity[i])
            velocity[i] = grid[frame, i] - position[i] if frame else 0
            position[i] = grid[frame, i]
            zigzag = (change << 1) ^ (change >> 31)
            for byte in range(4):
                planes[byte, frame, i] = (zigzag >> 8 * byte) & 0xFF
    return planes


@kernel
def _from_planes(planes: Array) -> Array:
    grid = np.empty((planes.shape[1], planes.shape[2]), np.int32)
    position, velocity = np.zeros(grid.shape[1], np.int32), np.zeros(grid.shape[1], np.int32)
    for frame in range(len(grid)):
        a, b, c, d, out = planes[0, frame], planes[1, frame], planes[2, frame], planes[3, frame], grid[frame]
        for i in range(len(out)):
            zigzag = np.int64(a[i]) | np.int64(b[i]) << 8 | np.int64(c[i]) << 16 | np.int64(d[i]) << 24
            velocity[i] += (zigzag >> 1) ^ -(zigzag & 1)
            position[i] += velocity[i]
            out[i] = position[i]
        if frame == 0:
            velocity[:] = 0
    return grid


@kernel
def _to_metres(grid: Array, step: float) -> Array:
    vertices = np.empty((grid.shape[1], 3))
    for i in range(grid.shape[1]):
        for axis in range(3):
            vertices[i, axis] = grid[axis, i] * step
    return vertices
