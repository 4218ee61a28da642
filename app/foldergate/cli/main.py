"""The entry point."""

import gc
import importlib
import pkgutil
from typing import Any

import click

from foldergate.cli import commands
from foldergate.errors import Refusal, SetupError


class _Commands(click.Group):
    """Imports only the command that is run: the server's libraries alone take a second."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (SetupError, Refusal) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="foldergate")
def main() -> None:
    """Serve folders to AI assistants over MCP, with sign-in, policy, limits and audit."""


def run() -> None:
    """The installed program. Collecting garbage during the imports and at exit would add a quarter to its start."""
    gc.set_threshold(100_000)
    try:
        main()
    finally:
        gc.freeze()
