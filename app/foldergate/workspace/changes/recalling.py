"""A file's earlier versions, to be read without being restored."""

import os
from contextlib import suppress
from dataclasses import replace

from foldergate.disk.files import HeldFile, OpenFile
from foldergate.errors import Denied
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes.history import contents, versions
from foldergate.workspace.changes.history.past import Past, deleted_path, no_such_version, past_of
from foldergate.workspace.paths import show
from foldergate.workspace.results import FileVersion
from foldergate.workspace.text import Text


def versions_of(call: FileCall, file_path: str) -> list[FileVersion]:
    """Newest first, from the present one on. A deleted file has only earlier ones."""
    past, present = _find(call, file_path)[1:]
    found = [
        FileVersion(row.version, row.author, row.size, row.time, row.user_name, row.operation)
        for row in past.open
        if row.kind == "file"
    ]
    if present:
        with present:
            version = Text(present).version
        found.insert(0, FileVersion(version, versions.author_of(version, past.files, None), present.size))
    return found


def open_version(call: FileCall, file_path: str, version: str) -> OpenFile:
    path, past, present = _find(call, file_path)
    if present:
        with present:
            if Text(present).version == version:
                return replace(present, handle=os.dup(present.handle))
    kept = [row for row in past.open if row.kind == "file"]
    chosen = next((row for row in kept if row.version == version), None)
    if chosen is None:
        raise no_such_version(call, show(path), kept)
    call.record.version_before = version
    return HeldFile.of(path, contents.load(call.workspace.store, chosen))


def _find(call: FileCall, file_path: str) -> tuple[str, Past, OpenFile | None]:
    """The path, its history, and the file that is there. With neither versions nor a file, it answers as missing."""
    call.expect_slow_work()
    with suppress(Denied), call.clear(Aim(file_path, must_exist=False)) as location:
        is_missing = location.status is None and not location.members
        if is_missing and call.rights.can_read(location.asked) and call.rights.can_read(location.path):
            path = deleted_path(call, file_path, location.path)
            if (past := past_of(call, path)).open:
                return path, past, None
    with call.clear(Aim(file_path)) as location:
        past = past_of(call, location.path) if location.status and not location.is_folder else Past([], [], [], [])
        return location.path, past, call.open_at(location)
