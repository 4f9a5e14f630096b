"""The `dynact4d` command. Each subcommand is the `command` of the module with its name."""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from dynact4d.base.errors import InputError

_FIRST = ("demo", "render", "build-flow", "eval")
_MODULES = {
    module.name.rstrip("_").replace("_", "-"): module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name not in ("main", "options")
    and not module.name.startswith("_")
    and "options" not in module.name
}


class PlainErrors(click.Group):
    """A group whose commands report what the user can put right as a message, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


class _Commands(PlainErrors):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_FIRST, *sorted(_MODULES.keys() - _FIRST)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"dynact4d.cli.{_MODULES[cmd_name]}").command if cmd_name in _MODULES else None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="dynact4d")
def main() -> None:
    """Generate a benchmark for dense 3D human scene flow, and score any method on it."""
