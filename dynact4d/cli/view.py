from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

from dynact4d.cli.options import dataset_argument, only_option


@click.command("view")
@dataset_argument
@click.option(
    "--predictions",
    metavar="PATH",
    type=click.Path(path_type=Path),
    help="A submission to show beside the truth.",
)
@click.option(
    "--stride", type=click.IntRange(1), metavar="S", help="Frames that a flow vector spans. Default: 1."
)
@only_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    help="On 127.0.0.1; the next free one if it is taken.",
)
@click.option(
    "--video",
    metavar="FILE.mp4",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Instead, write RGB, depth and flow of the first chosen sequence as a video.",
)
def command(
    dataset: Path,
    predictions: Path | None,
    stride: int | None,
    only: str | None,
    port: int,
    video: Path | None,
) -> None:
    """Look at a dataset, or at the output of `hflow infer`, in 3D in a browser."""
    from dynact4d.viewer.library import open_library

    if video and video.suffix.lower() != ".mp4":
        raise click.BadParameter(f"expected a file that ends in .mp4, found {video}", param_hint="--video")
    library = open_library(dataset, only=only, stride=stride, predictions=predictions)
    if video:
        from dynact4d.viewer.movie import write_footage

        name = next(iter(library))
        write_footage(video, library[name]())
        click.echo(f"{name} is in {video}" + "; choose another sequence with --only" * (len(library) > 1))
        return
    if find_spec("viser") is None:
        raise click.ClickException("the 3D viewer needs viser: pip install 'dynact4d[viewer]'")
    from dynact4d.viewer.page import Page

    page = Page(library, port)
    click.echo(f"Open {page.url} in a browser. Ctrl-C stops.")
    with suppress(KeyboardInterrupt):
        page.run()
