from pathlib import Path
from typing import Any

import click

from dynact4d.cli import _scoring
from dynact4d.cli.options import dataset_argument, execution_options, only_option


@click.command()
@dataset_argument
@click.argument("predictions", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=_scoring.NEW_FILE, help="The zip to write. [default: a folder's name with .zip]")
@only_option
@_scoring.result_options
@execution_options
def command(
    dataset: Path,
    predictions: Path,
    out: Path | None,
    json_path: Path | None,
    reports: tuple[Path, ...],
    breakdowns: bool,
    **settings: Any,
) -> None:
    """Validate, score and pack the submission PREDICTIONS. Nothing is sent anywhere."""
    from dynact4d.pipeline.evaluate import submit

    if out is None and predictions.is_dir():
        out = Path(f"{predictions.resolve()}.zip")
    result = submit(dataset, predictions, out, **settings)
    _scoring.show_result(result, json_path, reports, breakdowns)
    click.echo("The submission is valid" + ("" if out is None else f", and is packed in {out}"))
