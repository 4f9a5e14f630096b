"""Arguments and options that several commands share."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dynact4d.pipeline.jobs import Execution

dataset_argument = click.argument("dataset", metavar="DIR", type=click.Path(path_type=Path))
only_option = click.option(
    "--only", metavar="GLOB", help="Only the sequences whose take, or take/camera, matches."
)
workers_option = click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Default: one for each core."
)


def execution_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --workers, --ray and --shard, and pass them on as `execution`."""

    @workers_option
    @click.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster.")
    @click.option("--shard", metavar="I/N", callback=_parse_shard, help="Do share I of N, counting from 0.")
    @functools.wraps(command)
    def wrapper(
        *, workers: int | None, ray: str | None, shard: tuple[int, int] | None, **others: Any
    ) -> None:
        command(execution=Execution(workers, ray, shard), **others)

    return wrapper


def _parse_shard(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise click.BadParameter(f"expected I/N with I from 0 to N - 1, such as 0/8, found {text!r}")
    return int(match[1]), int(match[2])
