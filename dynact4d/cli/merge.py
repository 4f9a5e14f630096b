from pathlib import Path

import click

from dynact4d.cli import _scoring


@click.command()
@click.argument("results", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@_scoring.result_options
def command(
    results: tuple[Path, ...], json_path: Path | None, reports: tuple[Path, ...], breakdowns: bool
) -> None:
    """Join the RESULTS of eval --shard, or make reports from one stored result."""
    from dynact4d.scoring.result import load_results, merge

    _scoring.show_result(merge(load_results(results)), json_path, reports, breakdowns)
