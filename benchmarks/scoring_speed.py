"""Time `eval --predictions`, with every breakdown, beside a plain NumPy scorer of the four headline metrics.

    python benchmarks/scoring_speed.py DATASET

The first sequence of DATASET is used; keep it to a second or so, at 40 MB of scratch files a frame.
Set OMP_NUM_THREADS=1. Both sides run in this process, on one thread,
with files in the page cache, and are measured in CPU time. The plain scorer reads dense truth from `.npz`
files, compressed or not; ours works it out from the dataset.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import dynact4d
from dynact4d.pipeline.evaluate import evaluate
from dynact4d.pipeline.jobs import Execution

REPEATS = 2


def plain(truth: Path, predictions: Path) -> list[float]:
    """EPE, 1-cos, AccS and AccR."""
    totals, counts = np.zeros(4), np.zeros(4)
    for path in sorted(truth.iterdir()):
        with np.load(path) as file:
            mask = file["mask"]
            true = file["flow"][mask].astype(np.float64)
        with np.load(predictions / path.name) as file:
            grid = file["flow"]
        if grid.shape[:2] == mask.shape:
            flow = grid[mask].astype(np.float64)
        else:
            cells = [
                (at + 0.5) * small // large
                for at, small, large in zip(mask.nonzero(), grid.shape, mask.shape)
            ]
            flow = grid[cells[0].astype(int), cells[1].astype(int)].astype(np.float64)
        error, length = np.linalg.norm(flow - true, axis=1), np.linalg.norm(true, axis=1)
        moving = length >= 0.001
        cosine = (flow * true).sum(axis=1) / np.maximum(np.linalg.norm(flow, axis=1) * length, 1e-30)
        totals += 1000 * error.sum(), (1 - cosine[moving]).sum(), (error < 0.05).sum(), (error < 0.1).sum()
        counts += len(error), moving.sum(), len(error), len(error)
    return list(totals / counts)


def ours(root: Path, name: str, submission: Path) -> list[float]:
    summary = evaluate(root, predictions=submission, only=name, execution=Execution(workers=1)).summary()
    return [summary["flow"][key] for key in ("epe_mm", "one_minus_cos", "acc_strict", "acc_relax")]


def timed(run: Callable[[], list[float]]) -> tuple[float, list[float]]:
    """The least CPU time of a few runs, the first of which also warms the caches."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        figures = run()
        times.append(time.process_time() - start)
    return min(times), figures


def main(root: Path, folder: Path) -> None:
    name, seq = next(iter(dynact4d.load(root).items()))
    frames = range(len(seq) - 1)
    sizes = {"full": (seq.width, seq.height), "small": (512, 288)}
    rng = np.random.default_rng(0)
    for place in ("compressed", "uncompressed", *(f"{size}/{name}" for size in sizes)):
        (folder / place).mkdir(parents=True)
    noise = rng.normal(0, 0.005, (seq.height, seq.width, 3)).astype(np.float32)
    for i in frames:
        flow, mask, file = seq.flow(i), seq.mask(i), f"{i:06d}.npz"
        np.savez_compressed(folder / "compressed" / file, flow=flow, mask=mask)
        np.savez(folder / "uncompressed" / file, flow=flow, mask=mask)
        for size, shape in sizes.items():
            np.savez(folder / size / name / file, flow=cv2.resize(flow + noise, shape).astype(np.float16))
    pixels = np.mean([len(seq.pixels(i)) for i in frames])
    print(f"{seq}, {len(seq.vertices(0)):,} vertices on {pixels:,.0f} pixels; CPU ms a frame")
    for size, shape in sizes.items():
        (folder / size / "submission.json").write_text(json.dumps({"method": size, "flow_frame": "camera"}))
        seconds, figures = timed(partial(ours, root, name, folder / size))
        print(f"{shape[0]}x{shape[1]} predictions: dynact4d {1000 * seconds / len(frames):.1f}")
        for truth in ("compressed", "uncompressed"):
            peer, expected = timed(partial(plain, folder / truth, folder / size / name))
            np.testing.assert_allclose(figures, expected, rtol=0, atol=1e-6)
            print(f"  plain NumPy, {truth} truth: {1000 * peer / len(frames):.1f} ({peer / seconds:.1f}x)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
