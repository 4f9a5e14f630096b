"""Finding every file of a dataset that is missing, cut short or altered, and spot-checking its flow."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dynact4d.base.errors import InputError
from dynact4d.base.files import read_json, sha256
from dynact4d.base.progress import Progress
from dynact4d.dataset import layout
from dynact4d.dataset.exr import read_exr
from dynact4d.dataset.layout import Layout, Record
from dynact4d.dataset.sequence import Sequence
from dynact4d.dataset.take import StoredTake
from dynact4d.geometry.camera import pixel_centres

FLOW_TOLERANCE_M = 1e-5
_GRAZING_SHARE = 1e-3


def verify_take(root: Path, take: str, cameras: list[str], progress: Progress) -> list[str]:
    """Problems with a take and some of its sequences. Progress counts sequences."""
    files = Layout(root)
    labelled, folder = files.index()["labels"], files.take(take)
    try:
        record = files.take_record(take)
    except InputError as error:
        return [str(error)]
    if record is None:
        return [f"{folder / layout.TAKE_RECORD}: missing, so {take} is not rendered"]
    problems = list(_record_problems(folder / layout.TAKE_RECORD, record))
    stored = StoredTake(folder, record) if labelled and not problems else None
    for camera in cameras:
        problems += _sequence_problems(files, f"{take}/{camera}", record, stored)
        progress(1)
    return problems


def _sequence_problems(
    files: Layout, name: str, take_record: Record, take: StoredTake | None
) -> Iterator[str]:
    folder = files.sequence(name)
    try:
        record = files.sequence_record(name, take_record)
        if record is None:
            yield f"{folder / layout.SEQUENCE_RECORD}: missing or out of date, so {name} is not rendered"
            return
        problems = list(_record_problems(folder / layout.SEQUENCE_RECORD, record))
        for cache in sorted(
            {path.parent for path in folder.glob("*/*.exr")} - {folder / layout.SCENERY_DEPTH}
        ):
            path = cache / layout.CACHE_RECORD
            unfinished = [f"{path}: missing, so these label files are not finished"]
            problems += _record_problems(path, read_json(path)) if path.is_file() else unfinished
        yield from problems
        if take and not problems:
            yield from _flow_problems(Sequence(files, name, record, take))
    except InputError as error:
        yield str(error)


def _record_problems(path: Path, record: Record) -> Iterator[str]:
    """Check a record against its own checksum, then the files that it lists."""
    if not layout.is_sealed(record):
        yield f"{path}: altered"
        return
    for name, expected in record["files"].items():
        file = path.parent / name
        if not file.resolve().is_relative_to(path.parent.resolve()):
            yield f"{path}: lists {name!r}, which is outside its folder"
        elif not file.is_file():
            yield f"{file}: missing"
        elif (size := file.stat().st_size) < expected["bytes"]:
            yield f"{file}: truncated to {size:,} of {expected['bytes']:,} bytes"
        elif sha256(file) != expected["sha256"]:
            yield f"{file}: altered"


def _flow_problems(seq: Sequence) -> Iterator[str]:
    """Solve for the middle frame's flow from each pixel's ray, without the rasteriser's barycentrics."""
    if not seq.has_flow or len(seq) < 2:
        return
    i = (len(seq) - 1) // 2
    pixels, camera = seq.pixels(i), seq.camera(i)
    triangles = seq.faces[pixels.hits.triangle]
    now, later = (camera.to_camera(seq.vertices(frame))[triangles] for frame in (i, i + 1))
    rays = camera.unproject(pixel_centres(pixels.rows, pixels.columns), np.ones(len(pixels)))
    volumes = np.einsum("nkc,nc->nk", np.cross(now[:, [1, 2, 0]], now[:, [2, 0, 1]]), rays)
    expected = np.einsum("nk,nkc->nc", volumes / volumes.sum(1, keepdims=True), later - now)
    flows = {f"{seq.name}, frame {i}": pixels.flow()}
    if (path := layout.frame_file(seq.folder / layout.flow_folder(1), i, ".exr")).is_file():
        channels, box = read_exr(path)
        flows[str(path)] = np.dstack([channels[name] for name in "RGB"])[
            pixels.rows - box.y0, pixels.columns - box.x0
        ]
    for source, flow in flows.items():
        wrong = int((~(np.linalg.norm(flow - expected, axis=1) <= FLOW_TOLERANCE_M)).sum())
        if wrong > _GRAZING_SHARE * len(pixels):
            yield f"{source}: flow is off by over {1000 * FLOW_TOLERANCE_M:g} mm on {wrong} pixels"
