"""The folder that `hflow infer` writes, and `dynact4d view` opens."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.files import atomic_path, require_space, write_json
from dynact4d.dataset.importers.films import Film
from dynact4d.viewer.colours import Scale
from dynact4d.viewer.movie import write_movie
from dynact4d.viewer.pictures import compose
from hflow.data import boxes
from hflow.infer.records import Estimate

FORMAT = 1
RECORD, FRAMES, PREVIEW = "inference.json", "frames", "preview.mp4"
PREVIEW_HEIGHT = 384
IMAGES_FPS = 30.0  # of the preview, for a folder of images
_FRAME_FILES = "[0-9]" * 6 + ".npz"


def write_results(
    out: Path, source: Path, film: Film, estimates: Iterable[Estimate], flow_frame: str, *, overwrite: bool
) -> int:
    """Write each frame as it comes, then the preview, then the record. Returns how many show no person."""
    earlier = [path for path in (out / RECORD, out / PREVIEW) if path.exists()]
    earlier += (out / FRAMES).glob(_FRAME_FILES)
    if earlier and not overwrite:
        raise InputError(f"{out} already holds {earlier[0].name}; choose another folder, or pass --overwrite")
    scales, empty = [], 0
    for number, estimate in enumerate(tqdm(estimates, total=film.count, unit="frame", disable=None)):
        arrays = {name: value for name, value in vars(estimate).items() if value is not None}
        arrays["mask"] = estimate.mask.astype(np.float16)
        if number == 0:  # Only now is the input known to be good.
            for path in earlier:
                path.unlink()
            require_space(out, film.count * sum(array.nbytes for array in arrays.values()))
        with atomic_path(_frame_path(out, number)) as partial:
            np.savez(partial, **arrays)
        subject = estimate.mask > 0.5
        empty += not subject.any()
        if number % (film.count // 64 + 1) == 0:
            scales.append(
                Scale.fit(estimate.depth[subject], None if estimate.flow is None else estimate.flow[subject])
            )
    fps = film.fps or IMAGES_FPS
    write_movie(out / PREVIEW, _pictures(out, film, Scale.typical(scales)), fps)
    facts = {"fps": fps, "frames": film.count, "width": film.width, "height": film.height}
    write_json(out / RECORD, {"format": FORMAT, **facts, "flow_frame": flow_frame, "video": str(source)})
    return empty


def _frame_path(out: Path, number: int) -> Path:
    return out / FRAMES / f"{number:06d}.npz"


def _pictures(out: Path, film: Film, scale: Scale) -> Iterator[Array]:
    """RGB, depth and flow in each frame's box, which follows the person for `crop` heads."""
    for number in range(film.count):
        with np.load(_frame_path(out, number)) as frame:
            width, height = boxes.sides(frame["box"])
            size = (max(round(PREVIEW_HEIGHT * width / height), 1), PREVIEW_HEIGHT)
            flow = frame["flow"] if "flow" in frame else np.zeros((1, 1, 3), np.float32)
            maps = (frame["rgb"], frame["depth"], flow, frame["mask"].astype(np.float32))
        rgb, depth, flow, mask = (cv2.resize(x, size, interpolation=cv2.INTER_LINEAR) for x in maps)
        yield compose(rgb, depth, flow, mask > 0.5, scale, height=PREVIEW_HEIGHT)
