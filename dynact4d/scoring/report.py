"""One result as a report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from dynact4d.scoring.documents import Cell, Document, Number, Picture, Table, as_text, number
from dynact4d.scoring.metrics import METRICS, TASKS, Figure
from dynact4d.scoring.result import Group, Result

NO_MOTION = "no motion"
TRACKS = {"zero_shot": "zero-shot", "trained": "trained on this generator's output", "oracle": "oracle"}


def terminal_table(result: Result, *, breakdowns: bool = False) -> str:
    """The result as text for a terminal."""
    return as_text(report(result), details=breakdowns)


def report(result: Result) -> Document:
    def pictures() -> list[Picture]:
        from dynact4d.scoring import plots

        return plots.pictures(result)

    card = result.method
    seconds = result.seconds_per_frame
    facts = {
        **conditions(result),
        "Method": f"{TRACKS[card.track]}; inputs: {inputs(result)}"
        + (f"; flow frame: {card.flow_frame}" if "flow" in result.gives else "")
        + ("" if seconds is None else f"; {seconds:.3f} s a frame"),
    }
    if result.missed_share:
        facts["Missed"] = (
            f"{result.missed_share:.2%} of frames, scored as no motion and left out of depth and pose"
        )
    warnings = result.warnings
    if not result.tasks:
        warnings = [*warnings, "nothing was scored: there are no labels for what the method gives"]
    return Document(
        title=card.method,
        facts=facts,
        tables=[_headline(result, task) for task in result.tasks],
        details=[_breakdown(name, groups) for name, groups in result.breakdowns.items() if result.tasks],
        records=records(result),
        warnings=warnings,
        pictures=pictures,
    )


def conditions(result: Result) -> dict[str, str]:
    """What must be equal for two results' figures to be comparable, in words."""
    benchmark, count = result.benchmark, len(result.sequences)
    coverage = f"all {count}" if result.complete else f"only {count} of {benchmark.sequences}"
    return {
        "Benchmark": f"{benchmark.name}, version {benchmark.version}, {benchmark.engine} engine, "
        f"content {result.content_hash[:12]}",
        "Protocol": f"{result.protocol}, stride {result.stride}; {coverage} sequences, "
        + f"{result.frames} frames; "
        + ("SCALE-ALIGNED to the truth" if result.scale_aligned else "metric scale"),
    }


def task_title(result: Result, task: str) -> str:
    """The task, with whatever sets this result's version of it apart."""
    title = task.capitalize()
    if task == "flow" and result.includes_camera_motion:
        title += " that includes the camera's motion"
    if task == "pose" and (joints := result.method.shared_joints):
        title += f" on the {len(joints)} joints shared with SMPL"
    return title + " (scale-aligned)" * result.scale_aligned


def inputs(result: Result) -> str:
    return ", ".join(result.method.inputs) or "none"


def values(figures: dict[str, Figure], names: Iterable[str]) -> list[Cell]:
    return [number(figures[name].value, f".{METRICS[name].digits}f") for name in names]


def interval(figure: Figure, name: str) -> Number:
    if figure.interval is None:
        return Number("-")
    return Number(
        " to ".join(f"{end:.{METRICS[name].digits}f}" for end in figure.interval), figure.interval[0]
    )


def titles(names: Iterable[str]) -> list[str]:
    return [METRICS[name].title for name in names]


def records(result: Result, *, breakdowns: bool = True) -> list[dict[str, Any]]:
    """One record for each figure, with the conditions under which it was measured."""
    rows = [(result.method.method, "", "all", result.figures), (NO_MOTION, "", "all", result.no_motion)]
    for breakdown, groups in result.breakdowns.items() if breakdowns else ():
        rows += [(result.method.method, breakdown, name, group.figures) for name, group in groups.items()]
    return [
        {
            "method": method,
            "breakdown": breakdown,
            "group": group,
            **record(name, figure),
            "task": task_title(result, METRICS[name].task),
            "track": result.method.track,
            "benchmark": result.benchmark.name,
            "version": result.benchmark.version,
            "content_hash": result.content_hash,
            "protocol": result.protocol,
            "stride": result.stride,
            "complete": str(result.complete).lower(),
            "missed_share": result.missed_share,
        }
        for method, breakdown, group, figures in rows
        for name, figure in figures.items()
        if figure.sequences
    ]


def record(name: str, figure: Figure) -> dict[str, Any]:
    low, high = figure.interval or (None, None)
    return {"metric": name, "value": figure.value, "low": low, "high": high, "sequences": figure.sequences}


def _headline(result: Result, task: str) -> Table:
    names = TASKS[task]
    rows: list[list[Cell]] = [[result.method.method, *values(result.figures, names)]]
    if any(result.figures[name].interval for name in names):
        rows.append(["95% interval", *(interval(result.figures[name], name) for name in names)])
    if task == "flow":
        rows.append([NO_MOTION, *values(result.no_motion, names)])
    left_out = {name: len(result.sequences) - result.figures[name].sequences for name in names}
    counts = ", ".join(f"{count} for {METRICS[name].title}" for name, count in left_out.items() if count)
    note = f"Sequences left out, having nothing to measure: {counts}." if counts else ""
    return Table(task_title(result, task), ["Method", *titles(names)], rows, note)


def _breakdown(breakdown: str, groups: dict[str, Group]) -> Table:
    names = [name for name in METRICS if any(group.figures[name].sequences for group in groups.values())]
    lead, rest = names[:1], names[1:]
    rows: list[list[Cell]] = [
        [
            label,
            number(group.pixel_share, ".1%"),
            *values(group.figures, lead),
            *(interval(group.figures[name], name) for name in lead),
            number(group.no_motion_epe_mm, ".2f"),
            *values(group.figures, rest),
        ]
        for label, group in groups.items()
    ]
    headers = [
        "Group",
        "Pixels",
        *titles(lead),
        *["95% interval"] * len(lead),
        "No-motion EPE",
        *titles(rest),
    ]
    return Table(f"By {breakdown}", headers, rows)
