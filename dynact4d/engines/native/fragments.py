"""Fragments: the parts of pixels that see one face, gathered in batches for shading.

Shading runs as a chain of short loops over a batch. The loops that only fetch stay scalar, and LLVM
vectorises those that only compute, which together is about twice as fast as one long loop.
"""

from typing import Any

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel

SIZE = 128
BATCH = np.dtype(
    [
        ("face", np.uint32, SIZE),
        ("x", np.float32, SIZE),  # The image point to shade.
        ("y", np.float32, SIZE),
        ("opacity", np.int32, SIZE),  # In 256ths, over the pixel as the fragments before left it.
        ("corners", np.float32, (9, SIZE)),  # Homogeneous image points.
        ("corner_uv", np.float32, (6, SIZE)),
        ("texture", np.int32, (3, SIZE)),  # A row of `Atlas.layout`.
        ("barycentric", np.float32, (2, SIZE)),
        ("back", np.uint32, SIZE),
        ("uv", np.float32, (2, SIZE)),
        ("smear", np.float32, (2, SIZE)),  # The stretch of uv along which taps are spread.
        ("level", np.int32, SIZE),  # In 256ths.
        ("texels", np.uint32, (4, SIZE)),  # Where they are in the atlas, then their values.
        ("between", np.uint32, (2, SIZE)),
        ("albedo", np.float32, (3, SIZE)),
    ],
    align=True,
)
Batch = np.recarray
Integer = Any
"""A kernel's integer, whose NumPy type is chosen for speed."""


@kernel
def collect(
    batch: Batch,
    ids: Array,
    depths: Array,
    material: Array,
    merge_within: float,
    x0: int,
    y0: int,
    start: Integer,
) -> tuple[Integer, Integer]:
    """Fill a batch from pixel number `start` on. Returns how many it holds, and the pixel to go on from.

    `ids` and `depths` hold two by two samples for each pixel from (x0, y0). Faces of one `material` whose
    depths differ by a share under `merge_within` count as one.
    """
    width, count = ids.shape[1] // 2, np.uint64(0)
    one, first_column = np.uint64(1), start % width
    for row in range(start // width, len(ids) // 2):
        r = np.uint64(2 * row)
        for column in range(first_column, width):
            c = np.uint64(2 * column)
            p, q, s, t = ids[r, c], ids[r, c + one], ids[r + one, c], ids[r + one, c + one]
            if p & q & s & t < 0:
                continue
            if count > SIZE - 4:
                return np.int64(count), row * width + column
            x, y = x0 + column + 0.5, y0 + row + 0.5
            whole = (p ^ q) | (s ^ t) | (p ^ s) == 0
            if merge_within > 0 and p | q | s | t >= 0:
                kind = material[np.uint32(p)]
                mixed = kind ^ material[np.uint32(q)] | kind ^ material[np.uint32(s)]
                step = abs(depths[r, c] - depths[r + one, c + one])
                step += abs(depths[r + one, c] - depths[r, c + one])
                whole |= (mixed | kind ^ material[np.uint32(t)] == 0) & (step < merge_within * depths[r, c])
            if whole:
                batch.face[count], batch.x[count], batch.y[count], batch.opacity[count] = p, x, y, 256
                count += one
                continue
            under = int(p < 0) + int(q < 0) + int(s < 0) + int(t < 0)
            while under < 4:
                face = max(p, q, s, t)
                in_p, in_q, in_s, in_t = int(p == face), int(q == face), int(s == face), int(t == face)
                samples = in_p + in_q + in_s + in_t
                under += samples
                batch.face[count], batch.opacity[count] = face, 256 * samples / under
                batch.x[count] = x + 0.25 * (in_q + in_t - in_p - in_s) / samples
                batch.y[count] = y + 0.25 * (in_s + in_t - in_p - in_q) / samples
                p, q, s, t = p | -in_p, q | -in_q, s | -in_s, t | -in_t
                count += one
        first_column = 0
    return np.int64(count), -1


@kernel
def fetch(
    batch: Batch, count: int, points: Array, faces: Array, uv: Array, material: Array, layout: Array
) -> None:
    """Copy in each face's corners from `points` (V, 3), its `uv` (F, 3, 2) and its material's `layout`."""
    points, faces = points.reshape(points.size), faces.reshape(faces.size)
    uv, layout = uv.reshape(uv.size), layout.reshape(layout.size)
    for n in range(count):
        face = np.int64(batch.face[n])
        texture = 3 * np.int64(material[face])
        for corner in range(3):
            vertex = np.int64(faces[3 * face + corner])
            for axis in range(3):
                batch.corners[3 * corner + axis, n] = points[3 * vertex + axis]
            batch.texture[corner, n] = layout[texture + corner]
        for k in range(6):
            batch.corner_uv[k, n] = uv[6 * face + k]


@kernel(fastmath=True)
def locate(batch: Batch, count: int, most_taps: int) -> Integer:
    """Find each fragment's place in its face and its footprint in its texture. Returns the taps needed."""
    one, reach, needed = np.float32(1), np.float32(1 / (most_taps + 0.3) ** 2), np.int32(1)
    for n in range(count):
        x, y, corner, uv = batch.x[n], batch.y[n], batch.corners, batch.corner_uv
        aw, bw, cw = corner[2, n], corner[5, n], corner[8, n]
        ax, bx, cx = corner[0, n] - x * aw, corner[3, n] - x * bw, corner[6, n] - x * cw
        ay, by, cy = corner[1, n] - y * aw, corner[4, n] - y * bw, corner[7, n] - y * cw
        first, second = cx * ay - cy * ax, ax * by - ay * bx
        total = bx * cy - by * cx + first + second
        scale = one / np.copysign(max(abs(total), np.float32(1e-18)), total)
        s, t = _near_face(first * scale), _near_face(second * scale)
        batch.barycentric[0, n], batch.barycentric[1, n], batch.back[n] = s, t, total > 0

        u1, v1, u2, v2 = uv[2, n] - uv[0, n], uv[3, n] - uv[1, n], uv[4, n] - uv[0, n], uv[5, n] - uv[1, n]
        batch.uv[0, n], batch.uv[1, n] = uv[0, n] + s * u1 + t * u2, uv[1, n] + s * v1 + t * v2
        per_pixel = (aw + s * (bw - aw) + t * (cw - aw)) * scale
        column_u, column_v = u1 * (cy - ay) - u2 * (by - ay), v1 * (cy - ay) - v2 * (by - ay)
        row_u, row_v = u2 * (bx - ax) - u1 * (cx - ax), v2 * (bx - ax) - v1 * (cx - ax)
        width = np.float32(np.int32(1 << batch.texture[1, n])) * per_pixel
        height = np.float32(np.int32(1 << batch.texture[2, n])) * per_pixel
        wide, tall = (
            (column_u * width) ** 2 + (column_v * height) ** 2,
            (row_u * width) ** 2 + (row_v * height) ** 2,
        )
        longest = min(max(wide, tall, one), np.float32(1e12))
        covered = max(min(wide, tall, longest), longest * reach, one)
        # A float's bits are a piecewise linear log2. The 85 makes the texture a third of a level sharper.
        batch.level[n] = max((np.float32(covered).view(np.int32) >> 16) - 127 * 128 - 85, 0)
        stretch = np.sqrt(longest / covered)
        needed = max(needed, np.int32(stretch + np.float32(0.6)))
        spread = max(one - np.float32(1.4) / stretch, np.float32(0)) * per_pixel
        batch.smear[0, n] = spread * (column_u if wide > tall else row_u)
        batch.smear[1, n] = spread * (column_v if wide > tall else row_v)
    return min(needed, most_taps)


@kernel(fastmath=True, forceinline=True)
def _near_face(weight: np.float32) -> np.float32:
    """A merged fragment lies a little outside its face. One seen edge on must not be followed far."""
    return min(max(weight, np.float32(-0.6)), np.float32(1.6))
