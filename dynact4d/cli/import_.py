from pathlib import Path
from typing import Any

import click

from dynact4d.cli.options import execution_options, only_option


@click.command("import")
@click.argument("kind", type=click.Choice(["listing", "fit3d", "3dpw"], case_sensitive=False))
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out", required=True, metavar="DIR", type=click.Path(path_type=Path), help="The dataset to write."
)
@click.option(
    "--body-models",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Holds your SMPL-X model for fit3d, or your SMPL models for 3dpw.",
)
@click.option("--split", metavar="NAME", help="test (the default), train, or for 3dpw validation.")
@click.option(
    "--rgb",
    type=click.Choice(["mp4", "png"]),
    default="mp4",
    show_default=True,
    help="png is lossless, and large.",
)
@click.option("--overwrite", is_flag=True, help="Replace takes whose files have changed.")
@only_option
@execution_options
def command(
    kind: str, source: Path, out: Path, body_models: Path | None, split: str | None, **options: Any
) -> None:
    """Make a dataset of real footage with a mesh per frame. Run it again to resume.

    SOURCE is the YAML listing of your own videos, meshes and cameras, or the folder of Fit3D or 3DPW.
    """
    from dynact4d.dataset.importers import fit3d, pw3d
    from dynact4d.pipeline import listing
    from dynact4d.pipeline.importing import import_footage

    if kind == "listing":
        if body_models or split:
            raise click.UsageError(
                "--body-models and --split are for fit3d and 3dpw; choose takes with --only"
            )
        collection = listing.find(source)
    elif body_models is None:
        raise click.UsageError(f"{kind} needs --body-models, the folder of your own model files")
    else:
        find = fit3d.find if kind == "fit3d" else pw3d.find
        collection = find(source.absolute(), body_models.absolute(), split or "test")
    for note in collection.notes:
        click.echo(note, err=True)
    names = import_footage(collection, out, **options)
    click.echo(f"{len(names):,} sequences of {collection.name} are in {out}")
