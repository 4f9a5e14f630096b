"""The pictures of a result's HTML page."""

from __future__ import annotations

import base64
import io
from typing import Any

import matplotlib
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from dynact4d.scoring import error_maps
from dynact4d.scoring.documents import Picture
from dynact4d.scoring.metrics import METRICS, TASKS
from dynact4d.scoring.result import Result

_STYLE: Any = {"text.parse_math": False, "font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "dynact4d"}
_COLUMNS = 3


def pictures(result: Result) -> list[Picture]:
    """The ranking metric by every breakdown, and the error maps of the worst frames."""
    found = []
    with matplotlib.rc_context(_STYLE):
        if result.tasks and result.breakdowns:
            metric = TASKS[result.tasks[0]][0]
            found.append(
                _picture(f"{METRICS[metric].title} by group, with 95% intervals", _bars(result, metric))
            )
        if result.worst_frames:
            found.append(_picture("Flow error in the worst frames", _maps(result)))
    return found


def _bars(result: Result, metric: str) -> Figure:
    panels = list(result.breakdowns.items())
    lines = [panels[start : start + _COLUMNS] for start in range(0, len(panels), _COLUMNS)]
    heights = [min(max(len(groups) for _, groups in line), 40) + 3 for line in lines]
    figure = Figure(figsize=(11, 0.22 * sum(heights)), layout="constrained")
    grid = figure.add_gridspec(len(lines), _COLUMNS, height_ratios=[height - 2.5 for height in heights])
    for index, (breakdown, groups) in enumerate(panels):
        axes = figure.add_subplot(grid[divmod(index, _COLUMNS)])
        figures = [group.figures[metric] for group in groups.values()]
        axes.barh(range(len(groups)), [one.value or 0 for one in figures], 0.7, color="#8fb4e8")
        for row, one in enumerate(figures):
            if one.interval:
                axes.hlines(row, *one.interval, color="#1c2430", linewidth=1.2)
        if metric == "nepe":
            axes.axvline(1, color="#c0392b", linestyle="--", linewidth=1, label="no motion")
        axes.set_yticks(range(len(groups)), [name.replace("_", " ")[:28] for name in groups])
        axes.invert_yaxis()
        axes.set_title(breakdown.capitalize(), loc="left", fontweight="bold")
        axes.spines[["top", "right"]].set_visible(False)
    if metric == "nepe":
        figure.legend(handles=figure.axes[0].lines, loc="outside upper right", frameon=False)
    return figure


def _maps(result: Result) -> Figure:
    frames = result.worst_frames
    figure = Figure(figsize=(2.5 * len(frames) + 1, 3.6), layout="constrained")
    for axes, (name, worst) in zip(figure.subplots(1, len(frames), squeeze=False)[0], frames):
        errors = error_maps.decode(worst.picture)
        image = axes.imshow(errors, cmap="plasma", norm=LogNorm(*error_maps.RANGE_MM), interpolation="none")
        axes.set_title(f"{name[-40:]}\nframe {worst.frame}, EPE {worst.epe_mm:.1f} mm", fontsize=8)
        axes.set_axis_off()
    figure.colorbar(image, ax=figure.axes, label="error (mm)", format="%g", shrink=0.8)
    return figure


def _picture(title: str, figure: Figure) -> Picture:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return Picture(title, "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode())
