"""A page of a folder's listing."""

import os
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from foldergate.disk.files import Stamp
from foldergate.disk.handles import FolderHandles
from foldergate.disk.walk import Category
from foldergate.errors import Refusal, TimedOut
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.members import entries_under
from foldergate.workspace.paths import show
from foldergate.workspace.results import Entry, EntryType, Page, Skipped

ENTRY_TYPES: dict[int, EntryType] = {
    Category.FOLDER: "folder",
    Category.FILE: "file",
    Category.LINK: "link",
    Category.SPECIAL: "special",
}
# A later page is taken from a walk that went this many times as far, so that paging costs linear time in all.
_READ_AHEAD = 16
_KEPT_SECONDS = 60
_MOST_KEPT = 4


@dataclass
class _Walk:
    entries: list[tuple[str, Category]] = field(default_factory=list)
    skipped: Counter[int] = field(default_factory=Counter)
    is_whole: bool = False
    stamps: dict[str, Stamp] = field(default_factory=dict)  # of the folders that were listed
    began: float = field(default_factory=time.monotonic)

    def can_give(self, count: int) -> bool:
        return (self.is_whole or len(self.entries) >= count) and time.monotonic() - self.began < _KEPT_SECONDS


_kept: dict[Any, _Walk] = {}


def list_folder(call: FileCall, dir_path: str, depth: int, offset: int, limit: int, include_ignored: bool) -> Page:
    top = call.find_entry(dir_path)
    call.record.note("listed", [top.path or "."])
    if (inside := members(call, top.path, depth)) is not None:
        return Page(inside[offset : offset + limit + 1], Skipped())
    if top.kind != "folder":
        raise Refusal(f"{show(top.path)} is a file. Use read_file.", "not a folder")
    key, end = (call.access, top.path, depth, include_ignored), offset + limit + 1
    with call.folder_handles() as handles:
        walk = _kept.pop(key, None) if offset else None
        has_changed = walk is not None and not _is_unchanged(walk, handles)
        if walk is None or has_changed or not walk.can_give(end):
            # In a folder that keeps changing, what is read ahead would only be thrown away.
            most = _READ_AHEAD * end if offset and not has_changed else end
            walk = _walk(call, handles, top.path, depth, include_ignored, most)
        page = walk.entries[offset:end]
        if not page and not walk.is_whole:
            raise TimedOut
        if offset and len(page) > limit:
            _kept[key] = walk
            for old in list(_kept)[:-_MOST_KEPT]:
                _kept.pop(old, None)
        entries = [_entry(handles, path, kind) for path, kind in page]
    skipped = Skipped(ignored=walk.skipped[Category.IGNORED], unreadable_folders=walk.skipped[Category.UNREADABLE])
    return Page(entries, skipped, page[-1][0] if not walk.is_whole and len(page) <= limit else None)


def members(call: FileCall, top: str, depth: float) -> list[Entry] | None:
    """What lies in a container or in a folder within one, level by level. None if `top` is neither."""
    if call.holder_of(top) is None:
        return None
    call.expect_slow_work()
    noted = len(call.record.paths)
    with call.clear(Aim(top, is_exact=True)) as location:
        del call.record.paths[noted:]  # it was noted when it was given out
        found = call.members.under(location)
    return None if found is None else entries_under(found, top, depth)


def _walk(call: FileCall, handles: FolderHandles, top: str, depth: int, include_ignored: bool, most: int) -> _Walk:
    walk = _Walk()
    with suppress(OSError):
        walk.stamps[top] = _stamp(handles, top)
    with suppress(TimedOut), closing(call.visible(top, depth, include_ignored=include_ignored)) as visible:
        for path, kind in visible:
            if kind not in ENTRY_TYPES:
                walk.skipped[kind] += 1
                continue
            walk.entries.append((path, kind))
            if kind is Category.FOLDER and depth > 1:
                with suppress(OSError):
                    walk.stamps[path] = _stamp(handles, path)
            if len(walk.entries) == most:
                return walk
        walk.is_whole = True
    return walk


def _is_unchanged(walk: _Walk, handles: FolderHandles) -> bool:
    with suppress(OSError):
        return all(_stamp(handles, path) == stamp for path, stamp in walk.stamps.items())
    return False


def _stamp(handles: FolderHandles, folder: str) -> Stamp:
    return Stamp.of(os.fstat(handles.open(folder)))


def _entry(handles: FolderHandles, path: str, kind: Category) -> Entry:
    if kind is Category.FILE:
        with suppress(OSError):  # a file that went away meanwhile is listed without its size and time
            status = handles.status(path)
            return Entry(path, "file", status.st_size, status.st_mtime)
    return Entry(path, ENTRY_TYPES[kind])
