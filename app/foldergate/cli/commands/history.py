"""foldergate history list | restore"""

import sys

import click

from foldergate.access import audit
from foldergate.access.caller import Caller
from foldergate.access.policy import ACTIONS, Policy
from foldergate.access.record import CallRecord
from foldergate.cli.options import admin_options, echo_table, opened_store, show_time
from foldergate.config.loading import Launch
from foldergate.config.policy import Rule
from foldergate.config.settings import Settings
from foldergate.errors import Refusal
from foldergate.workspace.changes import history
from foldergate.workspace.changes.restoring import restore
from foldergate.workspace.files import show_size
from foldergate.workspace.paths import readings, show
from foldergate.workspace.tree import Tree
from foldergate.workspace.view import View
from foldergate.workspace.workspace import Workspace

# No user can have this name.
_OPERATOR = Caller("(operator)")


@click.group("history")
def command() -> None:
    """List and restore what was overwritten or deleted."""


@command.command("list")
@click.argument("path", default="")
@admin_options
def list_(launch: Launch, path: str) -> None:
    """List the kept versions of PATH, or of all under it, newest first."""
    settings = launch.settings()
    tree = Tree(settings.roots)
    tops = readings(tree.from_host_path(path) or path)
    with opened_store(settings) as store:
        versions = history.versions(store, settings)
    rows = [
        (show(kept), row.version, show_time(row.time), row.user_name, row.operation, _size(row))
        for row in versions
        if (kept := history.tree_path(tree, row.host_path))
        and any(not top or f"{kept}/".startswith(f"{top}/") for top in tops)
    ]
    echo_table(("PATH", "VERSION", "UNTIL", "USER", "OPERATION", "SIZE"), rows)


@command.command("restore")
@click.argument("path")
@admin_options
@click.option("--version", default="", help="Default: the one most recently replaced or deleted.")
def restore_(launch: Launch, path: str, version: str) -> None:
    """Bring back a version of PATH, whatever the rules and quotas say. What it replaces is kept too."""
    settings = _unrestricted(launch.settings())
    record = CallRecord("history restore")
    record.identify(_OPERATOR)
    with opened_store(settings) as store:
        view = View(Workspace(settings, store, takes_host_paths=True), Policy(settings).access(_OPERATOR), record)
        try:
            try:
                click.echo(restore(view, path, version))
            except OSError as error:
                raise Refusal(f"{path} cannot be restored: {error.strerror}.", error.strerror or "") from None
        except Refusal as refusal:
            record.refuse(refusal)
            raise
        finally:
            with store.write() as connection:
                audit.append(store, connection, [record.row()])


def _unrestricted(settings: Settings) -> Settings:
    """After an accident the roots may have been made read-only, or the history be full. Neither stops the repair."""
    return settings.model_copy(
        update={
            "rules": (Rule(who=("*",), allow=ACTIONS, paths=("**",)),),
            "secrets": ("!*",),
            "roots": {name: root.model_copy(update={"writable": True}) for name, root in settings.roots.items()},
            "history": settings.history.model_copy(
                update={"max_bytes": sys.maxsize, "max_bytes_per_user": sys.maxsize}
            ),
        }
    )


def _size(row: history.Version) -> str:
    return show_size(row.size) if row.kind == "file" else str(row.kind)
