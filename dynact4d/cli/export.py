from pathlib import Path
from typing import Any

import click

from dynact4d.cli.options import dataset_argument, execution_options, only_option


@click.command("export")
@dataset_argument
@click.option(
    "--format", "kind", required=True, metavar="NAME", help="npz, flo, kitti, pfm, ply or tapvid3d."
)
@click.option("--out", required=True, metavar="DIR", type=click.Path(path_type=Path), help="Where to write.")
@click.option(
    "--stride", default=1, show_default=True, metavar="S", help="Frames ahead; negative looks back."
)
@click.option(
    "--flow-frame",
    type=click.Choice(["camera", "camera_to_camera", "world"]),
    default="camera",
    show_default=True,
    help="Of the scene flow in npz and pfm.",
)
@click.option("--subject-only", is_flag=True, help="Mark the scenery's pixels as unknown.")
@click.option("--rgb/--no-rgb", default=True, help="Write PNG frames beside npz, flo, kitti and pfm.")
@only_option
@execution_options
def command(dataset: Path, out: Path, kind: str, **options: Any) -> None:
    """Write labels in a format that other tools read. Run it again to resume."""
    from dynact4d.pipeline.export import export

    names = export(dataset, out, kind, **options)
    click.echo(f"{len(names):,} sequences are in {out} as {kind}")
