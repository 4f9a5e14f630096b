from pathlib import Path

import click

from dynact4d.cli.options import workers_option
from dynact4d.pipeline.jobs import Execution


@click.command("demo")
@click.option("--out", default="demo", show_default=True, metavar="DIR", type=click.Path(path_type=Path))
@workers_option
def command(out: Path, workers: int | None) -> None:
    """Render built-in content, build its flow, score H-Flow on it and draw a picture."""
    import imageio.v3 as iio
    import numpy as np

    from dynact4d import load
    from dynact4d.base.files import atomic_path, shipped
    from dynact4d.manifest.load import load_manifest
    from dynact4d.pipeline.build_flow import build_flow
    from dynact4d.pipeline.evaluate import evaluate
    from dynact4d.pipeline.render import render
    from dynact4d.scoring.report import terminal_table
    from dynact4d.viewer.pictures import panel

    click.echo("The first run also compiles the inner loops, which takes about a minute.", err=True)
    execution = Execution(workers)
    render(load_manifest(shipped("manifests") / "demo.yaml"), out, execution=execution)
    build_flow(out, execution=execution)
    click.echo(terminal_table(evaluate(out, method="hflow", protocol="lite", execution=execution)))
    seq = next(iter(load(out).values()))
    liveliest = max(range(len(seq) - 1), key=lambda i: np.abs(seq.vertices(i + 1) - seq.vertices(i)).sum())
    with atomic_path(out / "demo.png") as partial:
        iio.imwrite(partial, panel(seq, liveliest))
    click.echo(f"RGB, depth and flow side by side: {out / 'demo.png'}")
