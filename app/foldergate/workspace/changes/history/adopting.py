"""Ties files to a served folder: those that the first release knew by host path, and those of a copied folder."""

import os
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, exists, select

from foldergate.access.policy import Policy
from foldergate.access.readers import Readers
from foldergate.access.record import CallRecord
from foldergate.disk.paths import join
from foldergate.disk.tree import Tree
from foldergate.store.database import Store
from foldergate.store.tables.history import history, history_files
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes.history import places, versions
from foldergate.workspace.changes.history.identities import MISSING, served, steps_to
from foldergate.workspace.changes.history.places import File
from foldergate.workspace.workspace import Workspace


def match_host_paths(store: Store, tree: Tree) -> None:
    """Find the files that have only a host path. Those outside the served folders wait until theirs is served."""
    with store.read() as connection:
        rows = connection.execute(select(history_files).where(history_files.c.root == "")).all()
    roots = [tree.roots[name] for name in served(tree).values()] if rows else []
    for row in rows:
        on_host = Path(os.fsdecode(row.path))
        for root in roots:
            if root.path in on_host.parents:
                path = join(root.name, str(on_host.relative_to(root.path)))
                steps = steps_to(tree, path)
                # Its folder, or the file itself, may have been renamed, and a deny changed to match.
                is_lost = steps[-2].identity == MISSING or (bool(row.version) and steps[-1].identity == MISSING)
                with store.write(durable=False) as connection:
                    places.save(connection, tree, File(row, path, steps, is_lost))


def add_missing_readers(workspace: Workspace, policy: Policy) -> None:
    """Give the versions that have no readers those of their path. For a server's start: only it has the true rules."""
    store, tree = workspace.store, workspace.tree
    match_host_paths(store, tree)
    lacks_readers = history.c.readers_id == ""
    query = select(history_files).where(exists().where(history.c.file_id == history_files.c.id, lacks_readers))
    with store.read() as connection:
        rows = connection.execute(query.where(history_files.c.root != "", ~history_files.c.is_lost)).all()
    roots = served(tree) if rows else {}
    for file in places.follow(tree, [row for row in rows if row.root in roots], None, {}):
        if not file.is_lost:
            readers = readers_at(workspace, policy, file.path)
            with store.write(durable=False) as connection:
                store.lock(connection, "history")
                update = history.update().where(history.c.file_id == file.row.id, lacks_readers)
                connection.execute(update, {"readers_id": versions.add_readers(store, connection, readers)})


def readers_at(workspace: Workspace, policy: Policy, path: str) -> str:
    """Who may read `path`, where no caller has gone to it under that policy."""
    if policy.secrets.covering(path) or policy.secrets.may_be_key(path):
        return Readers(allows=(), denies=(), groups={}).to_json()
    call = FileCall(workspace, policy.access(versions.OPERATOR), CallRecord())
    with suppress(OSError), call.folder_handles() as handles:
        handles.open(path)  # so that denies which follow a folder on the way are found
    return call.access.readers(path)


def adopt(connection: Connection, tree: Tree, files: list[File]) -> None:
    """Make each file the one that is at its `path`, whatever identities it had."""
    for file in files:
        places.save(connection, tree, file._replace(steps=places.refreshed(tree, file.path, file.steps)))
