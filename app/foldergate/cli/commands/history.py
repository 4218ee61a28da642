"""foldergate history list | restore | undo | purge | adopt"""

import hashlib
import math
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import click
from sqlalchemy import Row, select

from foldergate.access import audit
from foldergate.access.policy import ACTIONS, Access, Policy
from foldergate.access.record import CallRecord, printable
from foldergate.catalog.changes import describe_restore, describe_undo
from foldergate.catalog.times import beyond_history, exact_time, parse_since
from foldergate.cli.options import admin_options, echo_table, opened_store, show_time
from foldergate.config.loading import Launch
from foldergate.config.policy import Rule
from foldergate.config.settings import Settings
from foldergate.disk.paths import join
from foldergate.disk.tree import Tree
from foldergate.errors import Refusal
from foldergate.store.database import Store
from foldergate.store.tables.history import history_files
from foldergate.workspace.amounts import show_size
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes import restoring, undoing
from foldergate.workspace.changes.history import adopting, places, pruning, versions
from foldergate.workspace.changes.history.contents import Version
from foldergate.workspace.changes.history.places import File
from foldergate.workspace.changes.history.versions import OPERATOR
from foldergate.workspace.paths import readings, show
from foldergate.workspace.workspace import Workspace


@click.group("history")
def command() -> None:
    """List, restore and purge what was overwritten or deleted, and undo a user's changes."""


@command.command("list")
@click.argument("path", default="")
@admin_options
def list_(launch: Launch, path: str) -> None:
    """List the kept versions of PATH, or of all under it, newest first."""
    settings = launch.settings()
    with _opened(settings) as (store, tree):
        paths, unserved = _files_under(store, tree, path)
        with store.read() as connection:
            kept = [row for row in connection.execute(versions.kept(settings.history)) if row.file_id in paths]
    echo_table(("PATH", "VERSION", "UNTIL", "USER", "OPERATION", "AUTHOR", "SIZE"), (_line(paths, row) for row in kept))
    listed = {row.file_id for row in kept}
    for folder, place in {_folder_id(row): row.root_path for row in unserved if row.root and row.id in listed}.items():
        click.echo(
            f"The folder that was at {printable(os.fsdecode(place))} is no longer served. "
            f"To give its history to a copy of it, run: foldergate history adopt {folder}",
            err=True,
        )


@command.command("restore")
@click.argument("path")
@admin_options
@click.option("--version", default="", help="Any file's version. Default: PATH's most recently replaced or deleted.")
def restore_(launch: Launch, path: str, version: str) -> None:
    """Bring back a version at PATH. This ignores the rules and the quotas. What it replaces is kept too."""
    with _operator_call(launch.settings(), "restore") as call:
        try:
            click.echo(describe_restore(restoring.restore(call, path, version)))
        except OSError as error:
            raise Refusal(f"{path} cannot be restored: {error.strerror}.", error.strerror or "") from None


@command.command("undo")
@click.argument("user")
@click.argument("path", default="")
@admin_options
@click.option("--since", required=True, metavar="2h", help="A duration, or a time in UTC.")
@click.option("--dry-run", is_flag=True, help="Show the steps, and change nothing.")
def undo(launch: Launch, user: str, path: str, since: str, dry_run: bool) -> None:
    """Take back USER's changes, to everything or under PATH. Other people's later work is kept."""
    settings = launch.settings()
    with _operator_call(settings, "undo") as call:
        call.deadline = math.inf
        call.record.details["user"] = user
        result = undoing.undo(call, user, parse_since(since), path, dry_run=dry_run, rules=Policy(settings))
    redo = f"foldergate history undo '{OPERATOR.user}' --since {exact_time(result.began)}"
    remarks = beyond_history(parse_since(since), settings.history.retention_days)
    click.echo(describe_undo(result, redo, remarks, sys.maxsize, dry_run=dry_run))


@command.command("purge")
@click.argument("path")
@admin_options
@click.option("--version", default="", help="Default: every version.")
def purge(launch: Launch, path: str, version: str) -> None:
    """Remove for good the versions of PATH, or of all under it. The files themselves stay."""
    if not path:
        raise click.UsageError("PATH is empty. To purge everything, give a full stop as the path.")
    settings = launch.settings()
    with _opened(settings) as (store, tree):
        paths, _ = _files_under(store, tree, path)
        with store.read() as connection:
            rows = [row for row in connection.execute(versions.stored()) if row.file_id in paths]
        purged = [row for row in rows if version in ("", row.version)]
        count = f"{len(purged)} version" if len(purged) == 1 else f"{len(purged)} versions"
        if purged:
            record = _record("purge", details={"versions": len(purged)}, paths=[path], version_before=version)
            with store.write() as connection:
                store.lock(connection, "history")
                pruning.mark_purged(connection, purged)
                audit.append(store, connection, [record.row()])
        if not pruning.complete_purge(store, settings.history):
            raise Refusal("The versions are out of reach, but the database was too busy to erase them. Run this again.")
    if not purged:
        raise Refusal(f"The history has no {'such ' if version else ''}version of {printable(path)}.")
    click.echo(f"Purged {count}.")


@command.command("adopt")
@click.argument("folder_id")
@click.argument("root", default="")
@admin_options
def adopt(launch: Launch, folder_id: str, root: str) -> None:
    """Give the history of a folder that is no longer served to ROOT, its copy. `history list` shows FOLDER_ID."""
    with _opened(launch.settings()) as (store, tree):
        if not root and len(tree.roots) == 1:
            [root] = tree.roots
        if root not in tree.roots:
            raise Refusal(f"Name one of the roots: {', '.join(tree.roots) or 'the only one needs no name'}.")
        rows = [row for row in _files_under(store, tree, "")[1] if row.root and _folder_id(row) == folder_id]
        if not rows:
            raise Refusal(f"No folder has the id {printable(folder_id)}. `foldergate history list` shows the ids.")
        files = [File(row, join(root, os.fsdecode(row.path)), places.steps_of(row), row.is_lost) for row in rows]
        record = _record("adopt", details={"from_path": os.fsdecode(rows[0].root_path)}, paths=[root or "."])
        with store.write() as connection:
            store.lock(connection, "history")
            adopting.adopt(connection, tree, files)
            audit.append(store, connection, [record.row()])
    click.echo(f"The history now belongs to {tree.roots[root].path}.")


@contextmanager
def _opened(settings: Settings) -> Iterator[tuple[Store, Tree]]:
    tree = Tree(settings.roots)
    with opened_store(settings) as store:
        adopting.match_host_paths(store, tree)
        yield store, tree


@contextmanager
def _operator_call(settings: Settings, operation: str) -> Iterator[FileCall]:
    """A call that may change anything. Its outcome goes into the audit trail."""
    record = _record(operation)
    with _opened(settings) as (store, _):
        workspace = Workspace(_unrestricted(settings), store, takes_host_paths=True)
        try:
            with closing(workspace.pool):
                yield FileCall(workspace, _OperatorAccess(workspace, Policy(settings)), record)
        except Refusal as refusal:
            record.refuse(refusal)
            raise
        finally:
            with store.write() as connection:
                audit.append(store, connection, [record.row()])


def _files_under(store: Store, tree: Tree, top: str) -> tuple[dict[str, str], list[Row[Any]]]:
    """The path of each file at or under `top` by its id, and all files of folders that are no longer served.

    Those are named by their last host path, and also match by the path that they had inside their folder.
    """
    with store.read() as connection:
        rows = connection.execute(select(history_files)).all()
    placed = {file.row.id: file.path for file in places.follow(tree, rows, None, {})}
    tops = readings(tree.from_host_path(top) or top)
    paths = {}
    for row in rows:
        path = placed.get(row.id) or os.fsdecode(os.path.join(row.root_path, row.path))
        names = [path] if row.id in placed else [path.lstrip("/"), _path_in_successor(tree, row)]
        if any(not one or f"{name}/".startswith(f"{one}/") for one in tops for name in names):
            paths[row.id] = path
    return paths, [row for row in rows if row.id not in placed]


def _path_in_successor(tree: Tree, row: Row[Any]) -> str:
    """The file's path in the root that is now where its folder was, or else in the only root."""
    names = [name for name, root in tree.roots.items() if os.fsencode(root.path) == row.root_path] or list(tree.roots)
    return join(names[0], os.fsdecode(row.path)) if len(names) == 1 else ""


def _folder_id(row: Row[Any]) -> str:
    return hashlib.sha256(row.root.encode()).hexdigest()[:8]


def _record(operation: str, **fields: Any) -> CallRecord:
    return CallRecord(f"history {operation}", OPERATOR.user, **fields)


class _OperatorAccess(Access):
    """Allows everything. What the operator replaces still gets the readers that the true rules give it."""

    def __init__(self, workspace: Workspace, rules: Policy) -> None:
        super().__init__(Policy(workspace.settings), OPERATOR)
        self._workspace, self._rules = workspace, rules

    def readers(self, path: str) -> str:
        return adopting.readers_at(self._workspace, self._rules, path)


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


def _line(paths: dict[str, str], row: Version) -> tuple[str, ...]:
    size = show_size(row.size) if row.kind == "file" else row.kind
    user, author = printable(row.user_name), printable(row.author) or "(outside)"
    return show(paths[row.file_id]), row.version, show_time(row.time), user, row.operation, author, size
