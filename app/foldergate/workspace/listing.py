"""A page of a folder's listing, as text."""

import itertools
import os
from collections.abc import Iterable, Iterator

from foldergate.errors import Refusal, TimedOut
from foldergate.workspace.files import Entry, show_size
from foldergate.workspace.paths import show
from foldergate.workspace.view import View
from foldergate.workspace.walking import Skipped, breadth_first

PAGE_ENTRIES = 500
_FOOTER_BYTES = 300
_LABELS = {"folder": "[DIR]", "file": "[FILE]", "link": "[LINK]", "special": "[SPECIAL]"}


def listing(view: View, dir_path: str, depth: int = 1, offset: int = 0, include_ignored: bool = False) -> str:
    top = view.find_entry(dir_path)
    if top.kind != "folder":
        raise Refusal(f"{show(top.path)} is a file. Use read_file.", "not a folder")
    skipped = Skipped()
    walk = itertools.islice(breadth_first(view, top.path, depth, include_ignored, skipped), offset, None)
    page: list[Entry] = []
    notes = []
    try:
        page.extend(itertools.islice(walk, PAGE_ENTRIES + 1))
    except TimedOut:
        if not page:
            raise
        notes.append("ran out of time")

    lines: list[str] = []
    room = view.max_result_bytes - _FOOTER_BYTES - len(show(top.path).encode())
    for line in _lines(view, page[:PAGE_ENTRIES]):
        room -= len(line.encode()) + 1
        if room < 0 and lines:
            break
        lines.append(line)

    if notes or len(lines) < len(page):
        same = (f", depth={depth}" if depth > 1 else "") + (", include_ignored=true" if include_ignored else "")
        notes.append(f'more entries: list_directory(dir_path="{show(top.path)}"{same}, offset={offset + len(lines)})')
    elif not lines:
        notes.append(f"no entries from offset {offset}" if offset else "no entries")
    if skipped.ignored:
        notes.append(f"{skipped.ignored} ignored by .gitignore: include_ignored=true shows them")
    if skipped.unreadable:
        notes.append(f"skipped {skipped.unreadable} folders that the server cannot open")
    return "\n".join(lines + [f"[{'; '.join(notes)}]"] * bool(notes))


def _lines(view: View, entries: Iterable[Entry]) -> Iterator[str]:
    for folder, group in itertools.groupby(entries, key=lambda entry: entry.path.rpartition("/")[0]):
        siblings = list(group)
        sizes = _sizes(view, folder, [entry.name for entry in siblings if entry.kind == "file"])
        for entry in siblings:
            size = f" ({show_size(sizes[entry.name])})" if entry.name in sizes else ""
            yield f"{_LABELS[entry.kind]} {show(entry.path)}{size}"


def _sizes(view: View, folder: str, names: list[str]) -> dict[str, int]:
    sizes = {}
    try:
        with view.folder(folder) as handle:
            for name in names:
                sizes[name] = os.stat(name, dir_fd=handle, follow_symlinks=False).st_size
    except OSError:
        pass  # a file that went away meanwhile is listed without its size
    return sizes
