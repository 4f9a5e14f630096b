"""Options and output shared by the scoring commands."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from dynact4d.scoring.documents import Document
    from dynact4d.scoring.result import Result
    from dynact4d.submission.protocols import Protocol

Decorator = Callable[[Any], Any]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
METHOD_HELP = "A built-in name such as zero or dis+depthpro, package.module:Class, or file.py:Class."


def _together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _check_reports(
    _context: click.Context, _option: click.Parameter, paths: tuple[Path, ...]
) -> tuple[Path, ...]:
    """A wrong name is refused before the work, not after it."""
    if paths:
        from dynact4d.scoring.documents import renderer

        for path in paths:
            renderer(path)
    return paths


protocol_options = _together(
    click.option(
        "--protocol", type=click.Choice(["full", "lite"]), help="All frames (the default), or 16 a sequence."
    ),
    click.option(
        "--stride", type=click.IntRange(min=1), metavar="S", help="Play every S-th frame. [default: 1]"
    ),
)
method_options = _together(
    click.option(
        "--option", "-o", "pairs", multiple=True, metavar="KEY=VALUE", help="Passed to the method's class."
    ),
    click.option("--checkpoint", metavar="PATH", help="Short for --option checkpoint=PATH."),
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Discard a submission that is already in --out."
)
report_option = click.option(
    "--report",
    "reports",
    multiple=True,
    type=NEW_FILE,
    callback=_check_reports,
    help="Write an .html, .csv, .md, .tex or .txt report. May be repeated.",
)
result_options = _together(
    click.option(
        "--json", "json_path", type=NEW_FILE, help="Write the result, for leaderboard, compare and merge."
    ),
    report_option,
    click.option("--breakdowns", is_flag=True, help="Print the breakdowns too. Files always have them."),
)


def protocol_of(protocol: Any, stride: int | None) -> Protocol:
    from dynact4d.submission.protocols import Protocol

    return Protocol(protocol or "full", stride or 1)


def keywords(pairs: Iterable[str], checkpoint: str | None) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is a number, true, false or a list if it reads as JSON, and otherwise text."""
    options: dict[str, Any] = {}
    if checkpoint is not None:
        # A cluster's workers start in another folder.
        options["checkpoint"] = str(Path(checkpoint).absolute()) if Path(checkpoint).exists() else checkpoint
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE", param_hint="--option")
        try:
            options[key] = json.loads(text.lower() if text in ("True", "False") else text)
        except ValueError:
            options[key] = text
    return options


def show(document: Document, reports: Iterable[Path], *, details: bool = False) -> None:
    from dynact4d.scoring.documents import as_text

    click.echo(as_text(document, details=details), nl=False)
    for path in reports:
        document.save(path)
        click.echo(f"Wrote {path}")


def show_result(result: Result, json_path: Path | None, reports: Iterable[Path], breakdowns: bool) -> None:
    """The figures are printed even if a file cannot be written."""
    from dynact4d.scoring.report import report

    try:
        if json_path is not None:
            result.save(json_path)
    finally:
        show(report(result), reports, details=breakdowns)
