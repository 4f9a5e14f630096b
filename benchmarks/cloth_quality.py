"""Simulates every take of a manifest at full length, and reports the worst take on each measure.

    python benchmarks/cloth_quality.py [MANIFEST] [--only GLOB] [--workers N] [--statistics FILE]

A take's result is kept in the user's cache until the take or the code changes, so a run can be resumed.
"""

import hashlib
import sys
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from cloth_measures import Inspection

import dynact4d
from dynact4d.actors.actor import build_actor
from dynact4d.base.files import cache_dir, read_json, write_json
from dynact4d.base.progress import Progress
from dynact4d.cli.options import only_option, workers_option
from dynact4d.dataset.statistics import Tally
from dynact4d.manifest.load import load_manifest
from dynact4d.manifest.rigs import place_cameras
from dynact4d.manifest.schema import Take
from dynact4d.motion.perform import perform
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.runner import run_jobs

MEASURES = {
    "strained_percent": ("Edges over 10% from rest length, % of the take", 1.0),
    "strained_frame_percent": ("The same in the take's worst frame", None),
    "inside_percent": ("Vertices over 5 mm inside the body, % of the take", 0.5),
    "stray_percent": ("The same, less those between two parts of the body that overlap", None),
    "inside_frame_percent": ("All those inside, in the take's worst frame", None),
    "slip_mm": ("Lost: furthest that a waistband or neckline strays, mm", None),
    "snag_s": ("Caught: longest time with 10 edges stretched by half, s", None),
    "pierced_s": ("Caught: longest time with a limb's bone through the cloth, s", None),
    "hitched_mm": ("Caught: highest above a fresh drape, 1.5 s after the end, mm", None),
    "rest_mean_mm": ("Frozen pose: mean step, mm a frame", 0.1),
    "rest_max_mm": ("Frozen pose: largest step of any vertex, mm", None),
    "outside_views": ("Fixed views that the subject leaves", 1),
    "cpu_ms": ("Processor time for the whole subject, ms a frame", None),
}
"""Each measure's title, and the limit that it must stay under."""


def inspect(take: Take, record: Path, progress: Progress) -> dict[str, Any]:
    """One take's measures, and the statistics that `dynact4d verify` compares."""
    if not record.exists():
        assert take.character and take.garment and take.action
        actor = build_actor(take.character, take.garment)
        motion = perform(take.action, actor.rig, frames=take.frames, fps=take.fps, seed=take.seed)
        inspection, tally, boxes = Inspection(actor, motion), Tally(), []
        for vertices in inspection.play():
            tally.add(vertices)
            boxes.append([[axis.min() for axis in vertices.T], [axis.max() for axis in vertices.T]])
        measures = inspection.result | {"outside_views": views_left(take, np.array(boxes))}
        write_json(record, {"measures": measures, "statistics": tally.summary()})
    progress(take.frames)
    return read_json(record)


def views_left(take: Take, boxes: np.ndarray) -> int:
    """How many fixed cameras ever miss a corner of the subject's box, `boxes` (T, 2, 3)."""
    corners = np.concatenate([boxes[:, sides, [0, 1, 2]] for sides in np.ndindex(2, 2, 2)])
    left = 0
    for path in place_cameras(take, boxes).values():
        if path.fixed:
            points = path.at(0).to_camera(corners)
            pixels = path.at(0).project(points)
            left += not ((points[:, 2] > 0).all() and ((pixels > 0) & (pixels < take.resolution)).all())
    return left


def code_digest() -> str:
    package, digest = Path(dynact4d.__file__).parent, hashlib.sha256()
    for folder in (package / "actors", package / "motion"):
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes())
    digest.update(Path(__file__).with_name("cloth_measures.py").read_bytes())
    return digest.hexdigest()


@click.command(help=__doc__)
@click.argument("name", metavar="[MANIFEST]", default="dynact4d")
@only_option
@workers_option
@click.option("--statistics", type=click.Path(path_type=Path), help="Write the statistics for `verify` here.")
def main(name: str, only: str | None, workers: int | None, statistics: Path | None) -> None:
    manifest, code, folder = load_manifest(name), code_digest(), cache_dir() / "cloth-quality"
    folder.mkdir(parents=True, exist_ok=True)
    takes = [take for take in manifest.takes if take.garment and not take.garment.file]
    takes = [take for take in takes if fnmatch(take.id, only or "*")]
    if not takes:
        raise click.UsageError("no take with a simulated garment matches")
    jobs = []
    for take in takes:
        record = folder / f"{hashlib.sha256((code + take.model_dump_json()).encode()).hexdigest()[:20]}.json"
        jobs.append(Job(take.id, partial(inspect, take, record), take.frames))
    results = run_jobs(jobs, Execution(workers), title="Simulating")
    if statistics:
        summaries = {take: result["statistics"] for take, result in results.items()}
        write_json(statistics, {"version": str(manifest.version), "takes": summaries})

    print(f"{len(takes)} takes, {sum(take.frames for take in takes)} frames, all finite\n")
    print("| Measure | Limit | Takes over it | Median | Worst | Worst take |\n|---|---|---|---|---|---|")
    failures = 0
    for key, (title, limit) in MEASURES.items():
        values = {take: result["measures"][key] for take, result in results.items()}
        worst, over = (
            max(values, key=values.__getitem__),
            sum(value >= limit for value in values.values() if limit),
        )
        bounds = f"under {limit:g} | {over}" if limit else " | "
        median = np.median(list(values.values()))
        print(f"| {title} | {bounds} | {median:.3g} | {values[worst]:.3g} | `{worst}` |")
        failures += over
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
