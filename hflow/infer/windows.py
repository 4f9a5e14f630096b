"""Any length in constant memory: windows of 16 frames, of which neighbours share and average 4."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from dynact4d.base.arrays import Array

WINDOW, OVERLAP = 16, 4
Item = TypeVar("Item")
Fields = dict[str, Array]


def slide(
    items: Iterable[Item], run: Callable[[list[Item], Fields | None], list[Fields]]
) -> Iterator[tuple[Item, Fields]]:
    """Each item with its results.

    Args:
        run: From a window, and the previous window's results for its first frame, to each frame's results.
            Their `camera_from_world` takes that first frame as the world, and is chained here.

    A window's last frame has no next one to flow to, so its `flow` is dropped: the following window gives it.
    """
    items = iter(items)
    window: list[Item] = []
    shared: list[Fields] = []
    while fresh := list(itertools.islice(items, WINDOW - len(window))):
        window += fresh
        results = run(window, shared[0] if shared else None)
        del results[-1]["flow"]
        if shared:
            for result in results:
                result["camera_from_world"] = result["camera_from_world"] @ shared[0]["camera_from_world"]
            results[:OVERLAP] = map(_mean, shared, results)
        yield from zip(window[:-OVERLAP], results[:-OVERLAP], strict=True)
        window, shared = window[-OVERLAP:], results[-OVERLAP:]
    yield from zip(window, shared, strict=True)


def _mean(earlier: Fields, later: Fields) -> Fields:
    mean = {name: (earlier.get(name, value) + value) / 2 for name, value in later.items()}
    left, _, right = np.linalg.svd(mean["camera_from_world"][:3, :3])
    mean["camera_from_world"][:3, :3] = left @ right
    return mean
