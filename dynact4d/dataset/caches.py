"""Per-frame EXR files of labels, for tools that do not use the reader. The reader never needs them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.files import remove_partials
from dynact4d.base.progress import Progress
from dynact4d.dataset import layout
from dynact4d.dataset.exr import encode_exr, write_exr
from dynact4d.dataset.sequence import Sequence
from dynact4d.geometry.camera import Box

Image = tuple[dict[str, Array], Box]
_SCENERY = "scenery.exr"


@dataclass(frozen=True)
class Cache:
    """One kind of label file: the folder's name, the frames that have one, and how to compute it."""

    name: str
    frames: range
    image: Callable[[int], Image]


def gbuffer_cache(seq: Sequence) -> Cache:
    """R and G are the weights of a face's second and third vertex, and B is the triangle id plus 1."""

    def image(i: int) -> Image:
        hits = seq.pixels(i).hits
        values, box = (*hits.barycentric.T[1:], (hits.triangle + 1).astype(np.float32)), hits.box
        return {name: hits.dense(column, 0, box) for name, column in zip("RGB", values)}, box

    return Cache("gbuffer", range(len(seq)), image)


def flow_cache(seq: Sequence, stride: int) -> Cache:
    """R, G and B are x, y and z."""

    def image(i: int) -> Image:
        pixels = seq.pixels(i)
        flow, box = pixels.flow(stride), pixels.hits.box
        return {name: pixels.hits.dense(flow[:, k], 0, box) for k, name in enumerate("RGB")}, box

    return Cache(layout.flow_folder(stride), range(max(-stride, 0), len(seq) - max(stride, 0)), image)


def depth_cache(seq: Sequence) -> Cache:
    """Z is depth. Where all that lies outside the subject's box stays the same, it is stored once."""

    def image(i: int) -> Image:
        box = seq.pixels(i).hits.box if has_still_backdrop(seq) else seq.camera(i).box
        return {"Z": seq.depth(i)[box.slices]}, box

    return Cache("depth", range(len(seq)), image)


def has_still_backdrop(seq: Sequence) -> bool:
    return seq.camera_is_fixed and all(name.startswith(layout.PICTURES) for name in seq.record["files"])


def missing_frames(seq: Sequence, cache: Cache) -> list[int]:
    folder = seq.folder / cache.name
    present = {path.name for path in folder.glob("*.exr")}
    return [i for i in cache.frames if layout.frame_file(folder, i, ".exr").name not in present]


def is_complete(seq: Sequence, cache: Cache) -> bool:
    return (seq.folder / cache.name / layout.CACHE_RECORD).is_file() and not missing_frames(seq, cache)


def missing_bytes(seq: Sequence, caches: list[Cache]) -> float:
    """About how large the files that are not there yet will be, going by one frame of each kind."""
    total = 0.0
    for cache in caches:
        if frames := missing_frames(seq, cache):
            total += len(frames) * len(encode_exr(*cache.image(frames[len(frames) // 2]), seq.camera(0).box))
    return total


def write_caches(seq: Sequence, caches: list[Cache], progress: Progress) -> None:
    """Write the files that are not there yet, rasterising each frame once. Hold the sequence's lock."""
    todo = [(cache, set(missing_frames(seq, cache))) for cache in caches if not is_complete(seq, cache)]
    whole = seq.camera(0).box
    for i in range(len(seq)):
        for cache, frames in todo:
            if i in frames:
                write_exr(layout.frame_file(seq.folder / cache.name, i, ".exr"), *cache.image(i), whole)
        progress(1)
    for cache, _ in todo:
        folder = seq.folder / cache.name
        if cache.name == "depth" and has_still_backdrop(seq):
            write_exr(folder / _SCENERY, {"Z": seq.scenery_depth(0)}, whole, whole)
        _mark_complete(folder)


def _mark_complete(folder: Path) -> None:
    remove_partials(folder)
    files = layout.describe_files(folder, *sorted(path.name for path in folder.glob("*.exr")))
    layout.write_record(folder / layout.CACHE_RECORD, {"files": files})
