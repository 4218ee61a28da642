"""foldergate backup"""

from pathlib import Path

import click

from foldergate.cli.options import admin_options
from foldergate.config.loading import Launch
from foldergate.config.values import absolute
from foldergate.store.backup import back_up


@click.command("backup")
@click.argument("destination", type=click.Path(path_type=Path))
@admin_options
def command(launch: Launch, destination: Path) -> None:
    """Copy the state and its key into the new folder DESTINATION. The server can keep running.

    To restore, stop the server and put that folder in the place of the state folder. Served files are not copied.
    """
    settings = launch.settings()
    back_up(settings, absolute(destination))
    click.echo(f"Copied {settings.state_path} to {destination}. It holds the key and file contents: keep it private.")
