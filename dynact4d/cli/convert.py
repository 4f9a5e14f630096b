from pathlib import Path
from typing import Any

import click

from dynact4d.cli import _scoring
from dynact4d.cli.options import dataset_argument, execution_options, only_option


@click.command()
@dataset_argument
@click.argument("saved", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--format",
    "kind",
    required=True,
    metavar="NAME",
    help="zeromsf, self-mono-sf, tracks, camera-tracks, mesh, sam3d-body or wham.",
)
@click.option("--out", required=True, type=_scoring.FOLDER, help="The submission's folder.")
@click.option("--name", help="The method's name in tables.")
@click.option("--track", type=click.Choice(["zero_shot", "trained", "oracle"]), help="[default: zero_shot]")
@click.option("--input", "inputs", multiple=True, help="What the method was given: rgb, intrinsics, box.")
@click.option("--faces", type=_scoring.FILE, help="The body mesh's triangles, (F, 3), as .npy.")
@click.option("--regressor", type=_scoring.FILE, help="For wham: joints from vertices, (24, V), as .npy.")
@click.option("--skeleton", default="smpl", help="For mesh: smpl, smplx, coco17, h36m17 or mhr70.")
@click.option("--allow-pickle", is_flag=True, help="For wham: load its pickles, which can run any code.")
@_scoring.protocol_options
@only_option
@_scoring.overwrite_option
@execution_options
def command(
    dataset: Path, saved: Path, out: Path, protocol: str | None, stride: int | None, **rest: Any
) -> None:
    """Turn another method's outputs, in the folder SAVED, into a submission."""
    from dynact4d.pipeline.predict import convert
    from dynact4d.submission.converters import Source

    files = {key: path.absolute() for key in ("faces", "regressor") if (path := rest.pop(key))}
    source = Source(
        saved.absolute(),
        rest.pop("kind"),
        skeleton=rest.pop("skeleton"),
        allow_pickle=rest.pop("allow_pickle"),
        **files,
    )
    declared = {"method": rest.pop("name"), "track": rest.pop("track"), "inputs": rest.pop("inputs")}
    declared = {key: value for key, value in declared.items() if value}
    count = convert(
        dataset, source, out, protocol=_scoring.protocol_of(protocol, stride), declared=declared, **rest
    )
    click.echo(f"Wrote {count} sequences to {out}")
