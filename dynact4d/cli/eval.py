from pathlib import Path
from typing import Any

import click

from dynact4d.cli import _scoring
from dynact4d.cli.options import dataset_argument, execution_options, only_option


@click.command()
@dataset_argument
@click.option("--method", metavar="NAME", help=_scoring.METHOD_HELP)
@click.option("--predictions", type=click.Path(path_type=Path), help="A submission: a folder or a zip.")
@_scoring.protocol_options
@_scoring.method_options
@click.option("--align-scale", is_flag=True, help="Rescale each sequence's predictions to the truth.")
@only_option
@_scoring.result_options
@execution_options
def command(
    dataset: Path,
    pairs: tuple[str, ...],
    checkpoint: str | None,
    json_path: Path | None,
    reports: tuple[Path, ...],
    breakdowns: bool,
    **settings: Any,
) -> None:
    """Score a method or a submission."""
    from dynact4d.pipeline.evaluate import evaluate

    result = evaluate(dataset, options=_scoring.keywords(pairs, checkpoint), **settings)
    _scoring.show_result(result, json_path, reports, breakdowns)
