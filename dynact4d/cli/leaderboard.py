from pathlib import Path

import click

from dynact4d.cli import _scoring


@click.command()
@click.argument("results", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    multiple=True,
    default=["leaderboard.html"],
    show_default=True,
    type=_scoring.NEW_FILE,
    help="An .html, .csv, .md, .tex or .txt file. May be repeated.",
)
def command(results: tuple[Path, ...], out: tuple[Path, ...]) -> None:
    """Rank RESULTS, which are files from eval --json or folders of them, on a static page."""
    from dynact4d.scoring.leaderboard import leaderboard
    from dynact4d.scoring.result import load_results

    _scoring.show(leaderboard(load_results(results)), out)
