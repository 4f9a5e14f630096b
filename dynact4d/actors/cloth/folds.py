"""Self-collision: which vertices of one cloth are about to pass through each other."""

import numpy as np

from dynact4d.actors.cloth.vector import dot, load
from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel

_CELLS = 1 << 14
_MOST_PAIRS = 8  # for each vertex, on average
_LOOKAHEAD = 1.4  # pairs are listed from this multiple of the gap


@kernel(inline="always")
def _cell(i: int, j: int, k: int) -> int:
    """Cells that follow each other in k are neighbours in the table."""
    return (i * 7919 + j * 613 + k) & (_CELLS - 1)


@kernel
def close_pairs(x: Array, rest: Array, members: Array, gap: float) -> Array:
    """(P, 2) `members` that are near `gap` apart at positions `x` (V, 4), but far apart at `rest` (V, 4)."""
    reach = _LOOKAHEAD * gap
    cells = np.empty((len(members), 3), np.int64)
    starts = np.zeros(_CELLS + 2, np.int32)
    for m in range(len(members)):
        for axis in range(3):
            cells[m, axis] = np.floor(x[members[m], axis] / reach)
        starts[_cell(cells[m, 0], cells[m, 1], cells[m, 2]) + 2] += 1
    for cell in range(_CELLS):
        starts[cell + 2] += starts[cell + 1]
    ordered = np.empty(len(members), np.uint32)
    for m in range(len(members)):
        cell = _cell(cells[m, 0], cells[m, 1], cells[m, 2])
        ordered[starts[cell + 1]] = members[m]
        starts[cell + 1] += 1

    pairs, count = np.empty((_MOST_PAIRS * len(members) + 1, 2), np.uint32), 0
    for m in range(len(members)):
        a = members[m]
        here, home = load(x, a), load(rest, a)
        # Half of the nine columns around a vertex: the other half find it in their turn.
        for i, j in ((0, 0), (0, 1), (1, -1), (1, 0), (1, 1)):
            middle = _cell(cells[m, 0] + i, cells[m, 1] + j, cells[m, 2])
            for entry in range(starts[max(middle - 1, 0)], starts[min(middle + 2, _CELLS)]):
                b = ordered[entry]
                span, apart = load(x, b) - here, load(rest, b) - home
                near = (dot(span, span) < reach * reach) & (dot(apart, apart) > 4 * gap * gap)
                pairs[count, 0], pairs[count, 1] = a, b
                count += near & ((i != 0) | (j != 0) | (a < b)) & (count < len(pairs) - 1)
    return pairs[:count]
