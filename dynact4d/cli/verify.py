from pathlib import Path

import click

from dynact4d.cli.options import dataset_argument, execution_options, only_option
from dynact4d.pipeline.jobs import Execution


@click.command("verify")
@dataset_argument
@only_option
@execution_options
def command(dataset: Path, only: str | None, execution: Execution) -> None:
    """Name every missing, truncated or altered file, and spot-check the flow."""
    from dynact4d.pipeline.verify import verify

    verdict = verify(dataset, only=only, execution=execution)
    for problem in verdict.problems:
        click.echo(problem)
    if verdict.problems:
        raise click.ClickException(f"{len(verdict.problems)} problems in {dataset}")
    click.echo(f"{verdict.sequences:,} sequences are intact.")
    if verdict.compared:
        click.echo(f"{verdict.compared:,} takes match the statistics shipped with their manifest.")
