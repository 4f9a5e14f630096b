from pathlib import Path

import click

from dynact4d.cli.options import dataset_argument, only_option, workers_option


@click.command("pack")
@dataset_argument
@click.option("--out", required=True, metavar="DIR", type=click.Path(path_type=Path), help="A new folder.")
@click.option("--labels/--no-labels", default=True, help="Without labels, it is a hidden test set.")
@only_option
@workers_option
def command(dataset: Path, out: Path, labels: bool, only: str | None, workers: int | None) -> None:
    """Copy a dataset in its compact form, with checksums and a dataset card."""
    from dynact4d.base.files import size_text
    from dynact4d.pipeline.pack import pack

    size, frames = pack(dataset, out, labels=labels, only=only, workers=workers)
    click.echo(
        f"Packed {frames:,} frames into {out}: {size_text(size)}, or {size_text(size / frames)} a frame"
    )
