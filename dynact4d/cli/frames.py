from pathlib import Path
from typing import Any

import click

from dynact4d.cli import _scoring
from dynact4d.cli.options import dataset_argument, execution_options, only_option


@click.command()
@dataset_argument
@_scoring.protocol_options
@click.option("--out", type=_scoring.FOLDER, help="Extract the frames here, with their intrinsics.")
@click.option("--video", is_flag=True, help="With --out: an MP4 for each sequence, not PNG files.")
@only_option
@execution_options
def command(
    dataset: Path,
    protocol: str | None,
    stride: int | None,
    out: Path | None,
    video: bool,
    only: str | None,
    execution: Any,
) -> None:
    """List or extract the frames that a protocol plays. All but the last of each sequence are scored."""
    from dynact4d.dataset.reader import Dataset
    from dynact4d.pipeline.predict import extract_frames

    plays = _scoring.protocol_of(protocol, stride)
    if out is not None:
        count = extract_frames(dataset, out, plays, only=only, video=video, execution=execution)
        click.echo(f"Wrote {count} frames to {out}")
    elif video:
        raise click.UsageError("--video needs --out")
    else:
        sequences = Dataset(dataset)
        for name in execution.share(sequences.select(only)):
            click.echo(" ".join([name, *map(str, plays.played(sequences[name]))]))
