"""Time `dynact4d render` beside Cycles at one sample with depth and vector passes, on the same cores.

    DYNACT4D_BLENDER=.venv-blender/bin/python python benchmarks/render_speed.py

Ours is the whole command: start-up, motion, cloth, RGB and every file. Cycles is at its fastest: it gets the
finished surface in one material and with no scenery, and its start-up and first frame are left out. CPU time
counts child processes, which Windows does not report.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from copy import copy
from functools import partial
from pathlib import Path

import click
import numpy as np
import yaml

import dynact4d
from dynact4d.base.arrays import Array
from dynact4d.dataset.sequence import Sequence
from dynact4d.engines.blender.cycles import path_trace
from dynact4d.engines.blender.program import blender_command
from dynact4d.engines.native.environments import build_environment
from dynact4d.manifest.schema import EnvironmentSpec

CAMERAS = 8
TAKE = {
    "id": "take",
    "character": "c01",
    "garment": "tshirt_jeans",
    "action": "walk",
    "environment": "studio",
}


def timed(work: Callable[[], object]) -> Array:
    """Seconds of wall time, and of CPU time in this process and its children."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return np.array([time.perf_counter() - wall, sum(os.times()[:4]) - cpu])


def write_manifest(path: Path, seconds: float) -> Path:
    take = {**TAKE, "seconds": seconds, "cameras": {"ring": CAMERAS}}
    path.write_text(
        yaml.safe_dump({"resolution": [1920, 1080], "fps": 60, "takes": [take]}), encoding="utf-8"
    )
    return path


def render(manifest: Path, out: Path, store: str) -> None:
    command = [sys.executable, "-c", "from dynact4d.cli.main import main; main()", "render", "--store", store]
    subprocess.run([*command, "--manifest", manifest, "--out", out], check=True, stdout=subprocess.DEVNULL)


def cycles_per_frame(sequence: Sequence, frames: int, folder: Path) -> Array:
    """The time that `frames` more frames add to a run of one."""
    scene = sequence.take.cameras["cam0"], None, build_environment(EnvironmentSpec(name="none"))
    times = []
    for run, count in enumerate((1, 1, 1 + frames)):  # The first run fills the disk's cache.
        start = copy(sequence.take)
        start.frames = count
        times.append(
            timed(partial(path_trace, folder / f"cycles{run}", start, *scene, samples=1, vectors=True))
        )
    return (times[2] - times[1]) / frames


@click.command(help=__doc__)
@click.option("--seconds", default=15.0, show_default=True, help="The length of the take.")
@click.option("--cycles-frames", default=16, show_default=True, help="How many frames Cycles is timed on.")
def main(seconds: float, cycles_frames: int) -> None:
    blender_command()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        render(write_manifest(folder / "warm.yaml", 2 / 60), folder / "warm", "full")  # Compiles and caches.
        manifest = write_manifest(folder / "take.yaml", seconds)
        ours = {
            store: timed(partial(render, manifest, folder / store, store)) for store in ("full", "compact")
        }
        dataset = dynact4d.load(folder / "compact")
        first = dataset["take/cam0"]
        cycles = cycles_per_frame(first, min(cycles_frames, len(first) - 1), folder)
        pixels = np.mean([len(sequence.pixels(0)) for sequence in dataset.values()])
        click.echo(
            f"{CAMERAS} cameras x {len(first)} frames at 1920x1080 on {os.cpu_count()} cores; "
            f"{len(first.vertices(0)):,} vertices on {pixels:,.0f} pixels"
        )
    rows = {f"render --store {store}": times / (CAMERAS * len(first)) for store, times in ours.items()}
    click.echo(
        f"{'for each camera frame':<26}{'wall ms':>10}{'CPU ms':>10}{'wall speed':>12}{'CPU speed':>12}"
    )
    for label, times in {"Cycles, 1 sample": cycles, **rows}.items():
        (wall, cpu), (wall_speed, cpu_speed) = times * 1000, cycles / times
        click.echo(f"{label:<26}{wall:>10.1f}{cpu:>10.1f}{wall_speed:>11.1f}x{cpu_speed:>11.1f}x")


if __name__ == "__main__":
    main()
