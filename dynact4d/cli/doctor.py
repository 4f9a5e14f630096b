import tempfile
import textwrap
from pathlib import Path

import click


@click.command("doctor")
@click.option(
    "--engine", type=click.Choice(["native", "unreal", "blender"]), default="native", show_default=True
)
@click.option(
    "--manifest",
    "source",
    metavar="FILE|NAME",
    default="dynact4d-unreal",
    help="Whose assets Unreal is to have.",
)
def command(engine: str, source: str) -> None:
    """Check that an engine works here, and write a report to attach to a bug."""
    from dynact4d.engines.doctor import examine
    from dynact4d.manifest.load import load_manifest

    manifest = load_manifest(source if engine == "unreal" else "demo", engine=engine)
    report, healthy = Path(tempfile.mkdtemp(prefix="dynact4d-doctor-")) / "report.txt", True
    with report.open("w", encoding="utf-8") as file:
        for ok, text in examine(engine, manifest.takes, report.parent):
            line = ("ok    " if ok else "FAIL  ") + textwrap.indent(text, " " * 8).lstrip()
            click.echo(line)
            click.echo(line, file)
            healthy &= ok
    click.echo(f"This report is in {report}")
    click.get_current_context().exit(0 if healthy else 1)
