"""Time every dataset command and reader call on inputs of very different kinds, as Markdown tables.

Usage: python benchmarks/everything.py [CASE ...]

Commands are timed whole, start-up included, in CPU seconds with one worker. Reader calls are CPU milliseconds
for each frame of a pass in order, and in random order where the name says so.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
import yaml
from tabulate import tabulate
from threadpoolctl import threadpool_limits

import dynact4d
from dynact4d.dataset.sequence import Sequence
from dynact4d.geometry.camera import look_at

PERSON = {"character": "c05", "garment": "robe", "action": "dance_salsa", "environment": "park"}
CLOSE = {"id": "close", "intrinsics": [2600, 2600, 960, 540]}
CLOSE["camera_from_world"] = look_at([0, -1.4, 1.2], [0, 0, 1.1]).tolist()
CASES: dict[str, dict[str, Any]] = {
    "tiny": {**PERSON, "resolution": [160, 90], "cameras": {"ring": 1}},
    "1080p": {**PERSON, "cameras": {"ring": 1}},
    "4K": {**PERSON, "resolution": [3840, 2160], "cameras": {"ring": 1}},
    "close-up": {**PERSON, "cameras": [CLOSE]},
    "moving": {**PERSON, "cameras": {"handheld": 1}},
    "200K scan": {"surface": "scan.npz", "cameras": {"ring": 1}},
}
FRAMES = 64
COMMANDS = {
    "render": "render --manifest case.yaml --out out --store compact",
    "render, nothing to do": "render --manifest case.yaml --out out --store compact",
    "build-flow": "build-flow out",
    "predict": "predict out --method oracle-truth --out truth",
    "eval": "eval out --predictions truth",
    "verify": "verify out",
    "pack": "pack out --out packed",
}
CALLS = ("rgb", "gbuffer", "mask", "depth", "flow", "optical_flow", "visible", "normals", "parts")


def write_scan(path: Path) -> None:
    ball = trimesh.creation.uv_sphere(count=[320, 320])
    x, y, z = ball.vertices.T
    sway = np.sin(4 * z + 0.15 * np.arange(FRAMES)[:, None])
    vertices = np.stack([0.25 * x + 0.08 * sway, 0.2 * y + 0 * sway, 0.9 * z + 0.9 + 0 * sway], -1)
    np.savez(path, vertices=vertices.astype(np.float32), faces=ball.faces)


def command_seconds(arguments: str, folder: Path) -> float:
    before = os.times()
    command = [sys.executable, "-m", "dynact4d", *arguments.split(), "--workers", "1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def milliseconds(call: Callable[[int], object], frames: list[int]) -> float:
    call(FRAMES - 2)
    start = time.process_time()
    for i in frames:
        call(i)
    return 1000 * (time.process_time() - start) / len(frames)


def reader_times(seq: Sequence) -> dict[str, float]:
    scattered = np.random.default_rng(0).permutation(FRAMES - 1)[:8].tolist()
    times = {name: milliseconds(getattr(seq, name), list(range(16))) for name in CALLS}
    times |= {f"{name}, random": milliseconds(getattr(seq, name), scattered) for name in ("rgb", "flow")}
    pixels = seq.pixels(0)
    chosen = np.stack([pixels.rows, pixels.columns], 1)[:: max(len(pixels) // 512, 1)]
    times["512 tracks"] = milliseconds(lambda _: seq.tracks(chosen), [0]) / FRAMES
    return {"(subject's pixels, thousands)": len(pixels) / 1000} | times


def main(*cases: str) -> None:
    commands, calls = {}, {}
    for case in cases or CASES:
        with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
            folder = Path(name)
            if "surface" in CASES[case]:
                write_scan(folder / "scan.npz")
            take = {"id": "case", "seconds": FRAMES / 60, **CASES[case]}
            (folder / "case.yaml").write_text(yaml.safe_dump({"takes": [take]}))
            commands[case] = {step: command_seconds(line, folder) for step, line in COMMANDS.items()}
            calls[case] = reader_times(*dynact4d.load(folder / "out").values())
    for title, table in ((f"Seconds for {FRAMES} frames", commands), ("Milliseconds a frame", calls)):
        rows = [[row, *(table[case][row] for case in table)] for row in next(iter(table.values()))]
        print(tabulate(rows, [title, *table], "github", floatfmt=".1f"), end="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
