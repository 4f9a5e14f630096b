from pathlib import Path
from typing import Any

import click

from dynact4d.cli import _scoring
from dynact4d.cli.options import dataset_argument, execution_options, only_option


@click.command()
@dataset_argument
@click.option("--method", required=True, metavar="NAME", help=_scoring.METHOD_HELP)
@click.option("--out", required=True, type=_scoring.FOLDER, help="The submission's folder.")
@_scoring.protocol_options
@_scoring.method_options
@only_option
@_scoring.overwrite_option
@execution_options
def command(
    dataset: Path,
    out: Path,
    protocol: str | None,
    stride: int | None,
    pairs: tuple[str, ...],
    checkpoint: str | None,
    **settings: Any,
) -> None:
    """Store a method's predictions as a submission. Run it again to resume."""
    from dynact4d.pipeline.predict import predict

    plays, options = _scoring.protocol_of(protocol, stride), _scoring.keywords(pairs, checkpoint)
    written, kept = predict(dataset, out=out, protocol=plays, options=options, **settings)
    click.echo(f"Wrote {written} sequences to {out}" + f"; {kept} were already there" * bool(kept))
