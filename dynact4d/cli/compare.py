from pathlib import Path

import click

from dynact4d.cli import _scoring


@click.command()
@click.argument("a", type=_scoring.FILE)
@click.argument("b", type=_scoring.FILE)
@_scoring.report_option
def command(a: Path, b: Path, reports: tuple[Path, ...]) -> None:
    """Test whether two results from eval --json differ, pairing them by sequence."""
    from dynact4d.scoring.comparison import comparison
    from dynact4d.scoring.result import load_result

    _scoring.show(comparison(load_result(a), load_result(b)), reports)
