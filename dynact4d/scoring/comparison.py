"""Two methods on the same sequences: paired differences, with intervals."""

from __future__ import annotations

from dynact4d.base.errors import InputError
from dynact4d.scoring import report
from dynact4d.scoring.documents import Cell, Document, Table
from dynact4d.scoring.metrics import METRICS, Figure, Sample
from dynact4d.scoring.result import Result


def differences(first: Result, second: Result) -> dict[str, Figure]:
    """`first` minus `second`, for each metric that both measured in the same way."""
    ours, theirs = report.conditions(first), report.conditions(second)
    if ours != theirs or first.content_hash != second.content_hash:
        raise InputError(
            "the results are not comparable:\n"
            + "\n".join("  " + "; ".join(one.values()) for one in (ours, theirs))
        )
    tasks = [
        task for task in first.tasks if task in second.tasks and first.variant(task) == second.variant(task)
    ]
    if not tasks:
        scored = (", ".join(report.task_title(one, task) for task in one.tasks) for one in (first, second))
        raise InputError("the results share no task: " + "; against ".join(scored))
    figures = Sample.of(first.scores).minus(Sample.of(second.scores))
    return {name: figure for name, figure in figures.items() if METRICS[name].task in tasks}


def comparison(first: Result, second: Result) -> Document:
    figures = differences(first, second)
    rows: list[list[Cell]] = [
        [
            METRICS[name].title,
            *(
                report.values(one, [name])[0]
                for one in (first.figures, second.figures, first.no_motion, figures)
            ),
            report.interval(figure, name),
            _verdict(name, figure),
        ]
        for name, figure in figures.items()
    ]
    headers = ["Metric", "A", "B", report.NO_MOTION, "A - B", "95% interval", "Better"]
    note = "Differences are paired by sequence; intervals come from resampling source clips."
    methods = {
        letter: f"{one.method.method} ({report.TRACKS[one.method.track]}; {one.missed_share or 0:.1%} missed)"
        for letter, one in zip("AB", (first, second))
    }
    return Document(
        title="Paired comparison",
        facts={**methods, **report.conditions(first)},
        tables=[Table("A against B", headers, rows, note)],
        records=[
            {"a": first.method.method, "b": second.method.method, **report.record(name, figure)}
            for name, figure in figures.items()
        ],
    )


def _verdict(name: str, difference: Figure) -> str:
    if difference.interval is None or difference.interval[0] <= 0 <= difference.interval[1]:
        return "not shown"
    return "A" if (difference.interval[1] < 0) == METRICS[name].lower_is_better else "B"
