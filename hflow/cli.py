"""The `hflow` command. Torch is imported only once a subcommand runs, so that help is instant."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import click

from dynact4d.base.errors import InputError
from dynact4d.cli.main import PlainErrors
from hflow.recipes import ABLATIONS, RECIPES, changed, flatten, without

_PATH = click.Path(path_type=Path)
_device_option = click.option("--device", help="Such as cpu or cuda:1. [default: a GPU if there is one]")


def _footage_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--skip", multiple=True, metavar="GLOB", help="Leave out these videos.")(command)
    command = click.option("--only", metavar="GLOB", help="Take only these videos, such as 'train-*'.")(
        command
    )
    return click.argument("data", type=_PATH)(command)


@click.group(cls=PlainErrors, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """H-Flow: 3D human scene flow from one video, learnt without flow labels."""


@main.command()
@_footage_options
@click.option("--out", type=_PATH, required=True, help="The submission folder to write.")
@click.option("--depth", metavar="MODEL", help="depthpro, zoedepth, or a metric model's hub name or folder.")
@click.option("--sam3d", type=_PATH, help="SAM 3D Body's saved output, for joints and masks.")
@click.option("--simulated", is_flag=True, help="A rendered dataset's own truth, with noise.")
def teach(
    data: Path,
    only: str | None,
    skip: tuple[str, ...],
    out: Path,
    depth: str | None,
    sam3d: Path | None,
    simulated: bool,
) -> None:
    """Store what one teacher says of DATA: videos, folders of frames, or a rendered dataset."""
    from hflow.data.footage import find_footage
    from hflow.teach import teaching

    if [bool(depth), bool(sam3d), simulated].count(True) != 1:
        raise click.UsageError(
            "give one of --depth, --sam3d and --simulated; each teacher has its own folder"
        )
    footage = find_footage(data, only, skip)
    if depth:
        teacher = teaching.depth_teacher(depth)
    else:
        teacher = teaching.sam3d_teacher(sam3d) if sam3d else teaching.simulated_teacher(data)
    teaching.teach(teacher, footage, out)
    click.echo(f"{out}: {teacher.name} on {len(footage)} videos")


@main.command()
@_footage_options
@click.option(
    "--teacher", "teachers", type=_PATH, multiple=True, required=True, help="A folder from `teach`."
)
@click.option("--out", type=_PATH, required=True, help="The run's folder. An unfinished run there goes on.")
@click.option("--recipe", "name", type=click.Choice(list(RECIPES)), default="plus", show_default=True)
@click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="Change a setting: see `recipe`."
)
@click.option(
    "--without", "ablations", type=click.Choice(list(ABLATIONS)), multiple=True, help="Drop a term."
)
@click.option("--init", type=_PATH, help="Fine-tune this checkpoint, whose architecture is then used.")
@click.option("--cache", type=_PATH, help="Where decoded examples are kept. [default: OUT/cache]")
@click.option(
    "--workers", type=click.IntRange(0), help="Data loading processes. [default: 8 a GPU, 0 on a CPU]"
)
@click.option("--until", type=click.IntRange(1), metavar="STEP", help="Stop there, to go on later.")
@_device_option
def train(
    data: Path,
    only: str | None,
    skip: tuple[str, ...],
    teachers: tuple[Path, ...],
    out: Path,
    name: str,
    settings: tuple[str, ...],
    ablations: tuple[str, ...],
    init: Path | None,
    cache: Path | None,
    workers: int | None,
    until: int | None,
    device: str | None,
) -> None:
    """Train on DATA. For several GPUs: torchrun --nproc-per-node 6 -m hflow train ..."""
    from dataclasses import replace

    from hflow.checkpoint import MODEL_FILE, Checkpoint
    from hflow.data.footage import find_footage
    from hflow.data.teachers import Teachers
    from hflow.train import loop
    from hflow.train.processes import joined

    start = Checkpoint.load(init) if init else None
    recipe = replace(RECIPES[name], model=start.recipe.model) if start else RECIPES[name]
    if recipe.model.heads != RECIPES[name].model.heads:
        raise InputError(f"{init} has {recipe.model.heads} heads, which the recipe {name} does not train")
    recipe = without(changed(recipe, dict(setting.partition("=")[::2] for setting in settings)), ablations)
    footage = find_footage(data, only, skip)
    with joined(device) as process:
        workers = 8 * (process.device.type == "cuda") if workers is None else workers
        loop.train(
            loop.Training(recipe, footage, Teachers(teachers), out, start, cache, workers, until), process
        )
    if process.rank == 0:
        click.echo(out / MODEL_FILE)


@main.command("recipe")
@click.argument("name", type=click.Choice(list(RECIPES)))
def show_recipe(name: str) -> None:
    """List a recipe's settings, as `train --set` takes them."""
    for setting, value in flatten(RECIPES[name]).items():
        click.echo(f"{setting}={','.join(map(str, value)) if isinstance(value, list) else value}")


@main.command()
@click.argument("video", type=_PATH)
@click.option("--out", type=_PATH, help="The folder to write. [default: VIDEO's name, plus -hflow]")
@click.option("--checkpoint", type=_PATH, help="A checkpoint or a run's folder. [default: the bundled model]")
@click.option(
    "--intrinsics", type=float, nargs=4, metavar="FX FY CX CY", help="In pixels of the upright video."
)
@click.option("--box", type=float, nargs=4, metavar="X0 Y0 X1 Y1", help="The subject, in the first frame.")
@click.option(
    "--point", "points", type=float, nargs=3, multiple=True, metavar="X Y 1|0", help="On it, or off it."
)
@click.option("--overwrite", is_flag=True, help="Replace earlier results in the folder.")
@_device_option
def infer(
    video: Path,
    out: Path | None,
    checkpoint: Path | None,
    intrinsics: tuple[float, ...] | None,
    box: tuple[float, ...] | None,
    points: tuple[tuple[float, ...], ...],
    overwrite: bool,
    device: str | None,
) -> None:
    """Estimate flow, depth, mask, joints and cameras for VIDEO, or for a folder of frames."""
    from dynact4d.dataset.importers.films import Film
    from hflow.estimator import HFlow
    from hflow.infer.results import write_results

    film, model = Film.open(video), HFlow(checkpoint, device=device)
    out = out or Path(f"{video.resolve().stem}-hflow")
    estimates = model.video(film, intrinsics=intrinsics, box=box, points=points or None)
    empty = write_results(out, video, film, estimates, model.flow_frame, overwrite=overwrite)
    click.echo(f"{out}: {film.count} frames" + f", with no person found in {empty}" * bool(empty))
