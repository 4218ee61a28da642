"""foldergate release"""

import click

from foldergate.auth.events import audit_event, by_operator
from foldergate.cli.options import admin_options, opened_store
from foldergate.config.loading import Launch
from foldergate.disk.tree import Tree
from foldergate.errors import SetupError
from foldergate.workspace.denied_folders import DeniedFolders
from foldergate.workspace.paths import readings, show


@click.command("release")
@click.argument("path")
@admin_options
def command(launch: Launch, path: str) -> None:
    """Stop denies from following the folder that was at PATH before it moved or vanished."""
    settings, paths = launch.settings(), readings(path)
    with opened_store(settings) as store:
        folders = DeniedFolders(store, Tree(settings.roots))
        folders.load()
        left = [one for one in folders.known if one.path in paths and folders.identity_at(one.path) != one.identity]
        if not left:
            raise SetupError(f"No deny follows a folder from {show(paths[0])}. `foldergate check` lists those that do.")
        record = by_operator("release")
        record.paths.append(left[0].path)
        audit_event(store, record)
        folders.forget(left)
    click.echo(f"Denies no longer follow the folder that was at {show(left[0].path)}.")
