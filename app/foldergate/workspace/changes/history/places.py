"""Where the files that have a history are now.

Each file's row holds the identities of the file and of the folders above it. A rename by another program is noticed
when the history of the old or the new path is next needed: the file is wherever the deepest of those identities is.
"""

import hashlib
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from foldergate.access.patterns import plain
from foldergate.disk.paths import join
from foldergate.disk.tree import Tree
from foldergate.store.database import Store
from foldergate.store.tables.history import history_files
from foldergate.workspace.changes.history.identities import MISSING, UNKNOWN, Step, search, served, steps_to

# An editor renames the file to such a name and writes a new one, which is the same file to its user.
_BACKUP_SUFFIXES = ("~", ".bak", ".orig")


class File(NamedTuple):
    row: Row[Any]
    path: str  # in the tree
    steps: list[Step]
    # Another program removed it, or moved it to a place that was not found. That may be a place that is denied.
    is_lost: bool


def near(store: Store, tree: Tree, path: str, most_searched: int | None) -> list[File]:
    """The files that are or were at `path`, or at a path that looks like it, each with its present path."""
    here = steps_to(tree, path)
    condition = history_files.c.name == _name_digest(path)
    if here[-1].identity not in (MISSING, UNKNOWN):
        condition |= history_files.c.identity == here[-1].identity
    with store.read() as connection:
        rows = [row for row in connection.execute(select(history_files).where(condition)) if _may_be(row, path, here)]
    return follow(tree, rows, most_searched, _paths_by_identity(path, here))


def under(store: Store, tree: Tree, folder: str) -> list[File]:
    """The files that were last seen in the folder that is at this path, at any depth."""
    here, (root, inside) = steps_to(tree, folder), tree.split(folder)
    assert root is not None
    path, prefix = history_files.c.path, os.fsencode(inside)
    query = select(history_files).where(path > prefix + b"/", path < prefix + b"0")  # "0" comes next after "/"
    with store.read() as connection:
        rows = connection.execute(query.where(history_files.c.root == here[0].identity)).all()
    files = [File(row, join(root.name, os.fsdecode(row.path)), steps_of(row), row.is_lost) for row in rows]
    return [file for file in files if file.steps[len(here) - 1].identity in (here[-1].identity, MISSING, UNKNOWN)]


def follow(tree: Tree, rows: Sequence[Row[Any]], most_searched: int | None, known: dict[str, str]) -> list[File]:
    """Those of these files that are in a served folder. `known` has paths by identity that need no search."""
    roots = served(tree) if rows else {}
    sightings = []
    wanted = set()
    for row in rows:
        seen = known | roots
        if row.root in roots:
            path = join(roots[row.root], os.fsdecode(row.path))
            seen |= _paths_by_identity(path, steps_to(tree, path))
        sightings.append(seen)
        for step in reversed(steps_of(row)):
            if step.identity in seen:
                break
            wanted.add(step.identity)
    found = search(tree, wanted - {MISSING, UNKNOWN}, most_searched)
    files = [_placed(tree, row, found | seen) for row, seen in zip(rows, sightings, strict=True)]
    return [file for file in files if file]


def refreshed(tree: Tree, path: str, old: Sequence[Step]) -> list[Step]:
    """The steps to `path`. Folders that are missing keep the attributes that `old` has for them."""
    steps = steps_to(tree, path)
    for back in range(1, min(len(steps), len(old)) + 1):
        if steps[-back].identity == MISSING:
            steps[-back] = Step(MISSING, old[-back].attributes)
    return steps


def columns(tree: Tree, path: str, steps: Sequence[Step]) -> dict[str, Any]:
    """What a file's row says of its place."""
    root, inside = tree.split(path)
    assert root is not None
    return {
        "root": steps[0].identity,
        "root_path": os.fsencode(root.path),
        "path": os.fsencode(inside),
        "name": _name_digest(path),
        "identity": steps[-1].identity,
        "steps": steps,
    }


def save(connection: Connection, tree: Tree, file: File) -> None:
    values = columns(tree, file.path, file.steps)
    if file.is_lost:
        values["is_lost"] = True
    connection.execute(history_files.update().where(history_files.c.id == file.row.id), values)


def steps_of(row: Row[Any]) -> list[Step]:
    return [Step(*step) for step in row.steps]


def _placed(tree: Tree, row: Row[Any], paths: dict[str, str]) -> File | None:
    names, old = os.fsdecode(row.path).split("/"), steps_of(row)
    leads = [
        "/".join(filter(None, [paths[step.identity], *names[depth:]]))
        for depth, step in enumerate(old)
        if step.identity in paths
    ]
    if not leads or not tree.split(leads[-1])[1]:  # a folder that has become a root has no versions to restore
        return None
    path = leads[-1]
    for earlier in leads[-2:-1]:
        if path.removeprefix(earlier) in _BACKUP_SUFFIXES and steps_to(tree, earlier)[-1].identity != MISSING:
            path = earlier
    steps = refreshed(tree, path, old)
    has_vanished = bool(row.version) and row.identity != MISSING and steps[-1].identity == MISSING
    return File(row, path, steps, row.is_lost or has_vanished)


def _may_be(row: Row[Any], path: str, here: Sequence[Step]) -> bool:
    """Whether the file's path and `path` go through one folder and on by like names, or end at one file."""
    names, wanted = plain(os.fsdecode(row.path)).split("/"), plain(path).split("/")
    for back, (old, new) in enumerate(zip(reversed(steps_of(row)), reversed(here), strict=False)):
        if back and names[-back] != wanted[-back]:
            break
        if old.identity == new.identity and new.identity not in (MISSING, UNKNOWN):
            return True
    return False


def _paths_by_identity(path: str, steps: Sequence[Step]) -> dict[str, str]:
    paths = {}
    for step in reversed(steps):
        if step.identity not in (MISSING, UNKNOWN):
            paths[step.identity] = path
        path = path.rpartition("/")[0]
    return paths


def _name_digest(path: str) -> bytes:
    return hashlib.sha256(os.fsencode(plain(path.rpartition("/")[2]))).digest()[:16]
