from pathlib import Path

import click

from dynact4d.cli.options import dataset_argument, execution_options, only_option
from dynact4d.pipeline.jobs import Execution


@click.command("build-flow")
@dataset_argument
@click.option(
    "--stride", default=1, show_default=True, metavar="S", help="Frames ahead; negative looks back."
)
@only_option
@execution_options
def command(dataset: Path, stride: int, only: str | None, execution: Execution) -> None:
    """Write flow and depth as EXR files. Run it again to resume."""
    from dynact4d.pipeline.build_flow import build_flow

    names = build_flow(dataset, stride=stride, only=only, execution=execution)
    click.echo(f"Flow at stride {stride} and depth of {len(names):,} sequences are in {dataset}")
