from pathlib import Path

import click


@click.command("install-plugin")
@click.argument("project", type=click.Path(path_type=Path))
def command(project: Path) -> None:
    """Install the Unreal plugin into PROJECT, a .uproject file or its folder."""
    from dynact4d.engines.unreal.project import VARIABLE, Project

    target = Project.at(project)
    if kept := target.install_plugin():
        click.echo(f"The plugin that was there differs, and is kept in {kept}")
    click.echo(f"Installed in {target.plugin}")
    click.echo(f"Next, set {VARIABLE} to {target.file} and run: dynact4d doctor --engine unreal")
