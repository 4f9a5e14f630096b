"""Rankings of many results. Only those measured in the same way share one."""

from __future__ import annotations

from collections.abc import Iterable

from dynact4d.scoring import report
from dynact4d.scoring.documents import Cell, Document, Table, number
from dynact4d.scoring.metrics import TASKS
from dynact4d.scoring.result import Result

# Table 2 of the H-Flow paper (arXiv 2605.22629): EPE, 1-cos, AccS and AccR on its DynAct4D, then on Fit3D.
_PUBLISHED = {
    "H-Flow": (28.2, 0.14, 0.82, 0.88, 24.2, 0.11, 0.88, 0.92),
    "Depth Pro + H-MoRe": (42.2, 0.20, 0.72, 0.81, 38.3, 0.18, 0.81, 0.88),
    "SAM 3D Body": (56.8, 0.25, 0.66, 0.70, 49.6, 0.26, 0.78, 0.82),
    "WHAM": (62.5, 0.32, 0.58, 0.62, 57.2, 0.33, 0.58, 0.74),
    "Self-Mono-SF": (68.0, 0.39, 0.28, 0.32, 50.2, 0.31, 0.38, 0.40),
    "ZeroMSF": (78.5, 0.42, 0.33, 0.42, 59.9, 0.33, 0.41, 0.48),
    "Depth Pro + RAFT": (122.1, 0.58, 0.16, 0.27, 85.3, 0.41, 0.35, 0.47),
}


def leaderboard(results: Iterable[Result]) -> Document:
    results = list(results)
    rankings: dict[tuple, list[Result]] = {}
    for result in results:
        benchmark = result.benchmark.name, result.benchmark.version, not result.complete, result.content_hash
        for task in result.tasks:
            setting = result.scale_aligned, list(TASKS).index(task), result.protocol, result.stride
            track = list(report.TRACKS).index(result.method.track)
            rankings.setdefault((*benchmark, *setting, result.variant(task), track, task), []).append(result)
    return Document(
        title="DynAct4D leaderboard",
        facts={
            "Ranking": "flow by nEPE (EPE over that of predicting no motion); depth by MAE; pose by MPJPE",
            "Tables": "each holds results on the same data, under the same protocol, of the same track",
        },
        tables=[*(_ranking(rankings[key], key[-1]) for key in sorted(rankings)), _published()],
        records=[record for result in results for record in report.records(result, breakdowns=False)],
        warnings=[f"{result.method.method}: {warning}" for result in results for warning in result.warnings],
    )


def _ranking(results: list[Result], task: str) -> Table:
    first = results[0]
    lead, *rest = TASKS[task]
    # Missed frames count against flow, but are absent from depth and pose, which would then be flattered.
    scores = [one.figures[lead].value if task == "flow" or not one.missed_share else None for one in results]
    ranks = [
        None if score is None else 1 + sum(other is not None and other < score for other in scores)
        for score in scores
    ]
    ranked = sorted(zip(ranks, results), key=lambda pair: (pair[0] is None, pair[0], pair[1].method.method))
    rows: list[list[Cell]] = [
        [
            number(rank, "d"),
            result.method.method,
            *report.values(result.figures, [lead]),
            report.interval(result.figures[lead], lead),
            *report.values(result.figures, rest),
            number(result.missed_share, ".1%"),
            number(result.seconds_per_frame, ".3f"),
            report.inputs(result),
        ]
        for rank, result in ranked
    ]
    note = ". ".join(report.conditions(first).values()) + "."
    if task == "flow":
        blank, still = number(None, ""), report.values(first.no_motion, TASKS[task])
        rows.append([blank, report.NO_MOTION, still[0], blank, *still[1:], blank, blank, "none"])
    elif None in ranks:
        note += " A method that missed frames is scored on the others, and has no rank."
    if task == "pose" and first.method.shared_joints:
        note += f" Joints: {', '.join(first.method.shared_joints)}."
    title = (
        f"{report.task_title(first, task)}: {first.benchmark.name}{'' if first.complete else ' (in part)'}, "
        f"{first.protocol}, stride {first.stride}, {report.TRACKS[first.method.track]}"
    )
    headers = ["Rank", "Method", *report.titles([lead]), "95% interval", *report.titles(rest)]
    return Table(title, [*headers, "Missed", "s/frame", "Inputs"], rows, note)


def _published() -> Table:
    metrics = report.titles(["epe_mm", "one_minus_cos", "acc_strict", "acc_relax"])
    return Table(
        "Measured on other data: Table 2 of the H-Flow paper",
        ["Method", *metrics, *(f"Fit3D {title}" for title in metrics)],
        [
            [name, *(number(value, ".2f" if value < 1 else ".1f") for value in figures)]
            for name, figures in _PUBLISHED.items()
        ],
        "As its authors report them (arXiv 2605.22629), on their own unreleased DynAct4D and on Fit3D. "
        "These figures cannot be compared with any above.",
    )
