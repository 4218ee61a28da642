"""What changed under a folder: the journal's changes, and the files whose times tell of other programs."""

import math
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from sqlalchemy import Row

from foldergate.access.patterns import folded
from foldergate.disk.handles import FolderHandles
from foldergate.disk.paths import is_within
from foldergate.disk.walk import Category
from foldergate.errors import Refusal, TimedOut
from foldergate.formats.names import is_lock_file
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes.history.journal import Journal, can_read
from foldergate.workspace.changes.history.places import File
from foldergate.workspace.paths import readings
from foldergate.workspace.results import Event, Events


def list_changes(call: FileCall, directory: str, since: float, user: str) -> Events:
    """Newest first. `directory` may also be a file, or something that was deleted."""
    call.expect_slow_work()
    top, missing = find_top(call, directory)
    events, explained = [], set()
    with call.folder_handles() as handles:
        for row, event in _journalled(call, handles, since):
            explained.add((event.now_at or event.path, row.modified))
            if any(is_within(path, top) for path in (event.path, event.now_at, event.source) if path):
                events.append(event)
        if missing and not events:
            raise missing
        events = _without_contents_of_copies(events)
        is_whole = True
        if user:
            events = [event for event in events if folded(event.user) == folded(user)]
        elif not missing:
            try:
                for path, modified in _times(call, handles, top):
                    if modified >= since and (path, modified) not in explained:
                        events.append(Event(modified, "modified", path))
            except TimedOut:
                is_whole = False
            except NotADirectoryError:
                raise Refusal(
                    "What an archive or a mail holds has no changes of its own. Name the whole file."
                ) from None
    return Events(sorted(events, key=lambda event: event.time, reverse=True), is_whole)


def find_top(call: FileCall, directory: str) -> tuple[str, Refusal | None]:
    """Its path, and the answer to give if nothing is there and the journal knows of nothing either."""
    try:
        return call.find_entry(directory).path, None
    except TimedOut:
        raise
    except Refusal as refusal:
        return readings(directory)[0], refusal


def _journalled(call: FileCall, handles: FolderHandles, since: float) -> Iterator[tuple[Row[Any], Event]]:
    """The caller must have been among a file's readers then, and be able to read it where it is now."""
    journal = Journal(call, since)
    rows = [row for row in reversed(journal.rows) if journal.could_read(row.readers_id)]
    files = journal.files(rows)
    for row in rows:
        call.check_deadline()
        file = files.get(row.file_id)
        if file is None or not _is_open(call, handles, row, file):
            continue
        path, source = os.fsdecode(row.path), os.fsdecode(row.source)
        if not can_read(call, handles, path):
            path = file.path
        if source and not (journal.could_read(row.source_readers_id) and can_read(call, handles, source)):
            source = ""
        event = Event(row.time, row.action, path, row.kind, row.user_name, row.operation, source)
        now_at = file.path if file.path != path else ""
        yield row, event._replace(version=row.version_after, old_version=row.version_before, now_at=now_at)


def _is_open(call: FileCall, handles: FolderHandles, row: Row[Any], file: File) -> bool:
    # A file that was lost may have been moved to a place that is denied.
    return (not file.is_lost or row.user_name == call.access.caller.user) and can_read(call, handles, file.path)


def _without_contents_of_copies(events: list[Event]) -> list[Event]:
    folders = {(event.time, event.path) for event in events if event.action == "created" and event.kind == "folder"}
    return [event for event in events if (event.time, event.path.rpartition("/")[0]) not in folders]


def _times(call: FileCall, handles: FolderHandles, top: str) -> Iterator[tuple[str, float]]:
    if call.find_entry(top).kind == "file":
        yield top, handles.status(top).st_mtime
        return
    with closing(call.visible(top, math.inf, include_ignored=False)) as visible:
        for path, kind in visible:
            if kind is Category.FILE and not is_lock_file(path):
                with suppress(OSError):
                    yield path, handles.status(path).st_mtime
