"""The journal of changes: who did what to which path. It is what `list_changes` shows and `undo_changes` reverses."""

import os
import stat
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row, select

from foldergate.disk.handles import FolderHandles
from foldergate.store.tables.history import history_changes, history_files, history_readers
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes.history import places, versions
from foldergate.workspace.changes.history.places import File
from foldergate.workspace.results import EntryType

_MOST_SEARCHED = 200_000


class Deed(NamedTuple):
    """What a change does at one path."""

    action: Literal["created", "replaced", "moved", "deleted"]
    path: str
    before: str = ""  # versions
    after: str = ""
    kind: EntryType = "file"
    source: str = ""
    new_folders: int = 0
    modified: float = 0


def kind_of(status: os.stat_result) -> EntryType:
    return "folder" if stat.S_ISDIR(status.st_mode) else "link" if stat.S_ISLNK(status.st_mode) else "file"


def as_made(call: FileCall, deeds: Iterable[Deed]) -> list[Deed]:
    """The deeds with the kind and the time of what each has left on the disk."""
    made = []
    with FolderHandles(call.tree) as handles:
        for deed in deeds:
            with suppress(OSError):
                status = handles.status(deed.path)
                # A rename keeps the time, which then still tells of whoever wrote the file.
                is_kept = deed.action == "moved" and deed.modified == status.st_mtime
                deed = deed._replace(kind=kind_of(status), modified=0 if is_kept else status.st_mtime)
            made.append(deed)
    return made


def add(connection: Connection, call: FileCall, deeds: Sequence[Deed], file_ids: Sequence[str]) -> None:
    """Record one change that was made. The history must be locked."""
    paths = {path for deed in deeds for path in (deed.path, deed.source) if path}
    readers = {path: call.access.readers(path) for path in paths}
    ids = {one: versions.add_readers(call.workspace.store, connection, one) for one in set(readers.values())}
    common = {"time": time.time(), "user_name": call.record.user, "operation": call.record.operation}
    rows = [
        {
            **common,
            "action": deed.action,
            "kind": deed.kind,
            "file_id": file_id,
            "path": os.fsencode(deed.path),
            "readers_id": ids[readers[deed.path]],
            "source": os.fsencode(deed.source),
            "source_readers_id": ids[readers[deed.source]] if deed.source else "",
            "new_folders": deed.new_folders,
            "version_before": deed.before,
            "version_after": deed.after,
            "modified": deed.modified,
        }
        for deed, file_id in zip(deeds, file_ids, strict=True)
    ]
    connection.execute(history_changes.insert(), rows)


class Journal:
    """Everybody's changes since a time, oldest first, and what the caller may know of them."""

    def __init__(self, call: FileCall, since: float) -> None:
        self._call = call
        changes = history_changes.c
        is_recent = changes.time >= max(since, versions.oldest_kept(call.workspace.settings.history))
        with call.workspace.store.read() as connection:
            self.rows = connection.execute(select(history_changes).where(is_recent).order_by(changes.id)).all()
            query = select(history_files).where(history_files.c.id.in_(select(changes.file_id).where(is_recent)))
            self._file_rows = {row.id: row for row in connection.execute(query)}
            readers = connection.execute(select(history_readers)).all()
        self._among = {
            row.id for row in readers if versions.is_operator(call.access) or call.access.is_among(row.readers)
        }

    def could_read(self, readers_id: str) -> bool:
        return readers_id in self._among

    def files(self, rows: Iterable[Row[Any]]) -> dict[str, File]:
        """Where the files of these changes are now, by id. Those of a folder that is no longer served are left out."""
        wanted = [self._file_rows[one] for one in {row.file_id for row in rows} if one in self._file_rows]
        return {file.row.id: file for file in places.follow(self._call.tree, wanted, _MOST_SEARCHED, {})}


def can_read(call: FileCall, handles: FolderHandles, path: str) -> bool:
    """For a path that came from the history. Opening the folders on its way finds the denies that follow them."""
    with suppress(OSError):
        handles.open(path)
    return call.rights.can_read(path)
