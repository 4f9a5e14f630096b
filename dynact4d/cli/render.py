from datetime import timedelta
from pathlib import Path

import click

from dynact4d.cli.options import execution_options, only_option
from dynact4d.pipeline.jobs import Execution


@click.command("render")
@click.option(
    "--manifest", "source", required=True, metavar="FILE|NAME", help="A file, or a shipped one's name."
)
@click.option(
    "--out", required=True, metavar="DIR", type=click.Path(path_type=Path), help="The dataset's folder."
)
@click.option("--engine", type=click.Choice(["native", "unreal", "blender"]), help="Default: the manifest's.")
@click.option("--store", type=click.Choice(["full", "compact"]), help="`full` also writes G-buffer EXRs.")
@click.option("--rgb", type=click.Choice(["mp4", "png"]), help="Default: the manifest's, or else mp4.")
@only_option
@click.option("--overwrite", is_flag=True, help="Replace finished sequences that the manifest has changed.")
@click.option("--dry-run", is_flag=True, help="Estimate disk and time, and write no dataset.")
@click.option(
    "--json", "json_path", metavar="FILE", type=click.Path(path_type=Path), help="Save the estimate."
)
@execution_options
def command(
    source: str,
    out: Path,
    only: str | None,
    overwrite: bool,
    dry_run: bool,
    json_path: Path | None,
    execution: Execution,
    **overrides: str | None,
) -> None:
    """Render a manifest's takes. Run it again to resume."""
    from dynact4d.base.files import size_text, write_json
    from dynact4d.manifest.load import load_manifest
    from dynact4d.pipeline.planning import measured, plan_render
    from dynact4d.pipeline.render import render

    if json_path and not dry_run:
        raise click.UsageError("--json saves the estimate of --dry-run; give both")
    manifest = load_manifest(source, **overrides)
    if dry_run:
        plan = measured(manifest, plan_render(manifest, out, only=only, execution=execution), execution)
    else:
        plan = render(manifest, out, only=only, execution=execution, overwrite=overwrite)
    summary = (
        f"{manifest.name} version {manifest.version}: {plan.sequences:,} sequences, {plan.frames:,} frames"
    )
    if not dry_run:
        click.echo(f"{summary}, in {out}")
        return
    size, seconds = plan.bytes, round(plan.seconds / execution.local_workers)
    click.echo(summary)
    time = f"{timedelta(seconds=seconds)} on {execution.local_workers} workers"
    click.echo(f"Left to do: about {size_text(size)}, and {time}")
    if json_path:
        write_json(
            json_path, {"sequences": plan.sequences, "frames": plan.frames, "bytes": size, "seconds": seconds}
        )
