"""list_directory: what a folder holds."""

from pydantic import Field

from foldergate.catalog.render import fitted, next_call, with_footer
from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.amounts import show_date, show_size
from foldergate.workspace.paths import show
from foldergate.workspace.results import Entry
from foldergate.workspace.view import View

PAGE_ENTRIES = 500
_LABELS = {"folder": "[DIR]", "file": "[FILE]", "link": "[LINK]", "special": "[SPECIAL]"}


class ListDirectory(Arguments):
    dir_path: str = Field(default="", description="Folder, ZIP or mail to list; empty for the top of the tree")
    depth: int = Field(default=1, ge=1, description="How many levels to list, shallowest first")
    offset: int = Field(default=0, ge=0, le=10**9, description="Entries to skip, to get the next page")
    include_ignored: bool = Field(default=False, description="Also list what .gitignore hides")


@tool("List a folder")
def list_directory(view: View, arguments: ListDirectory) -> str:
    """List a folder's files with their sizes and dates, and its folders. Start here to get your bearings. To look for
    a file by name at any depth, use find_files instead."""
    return listing(view, arguments.dir_path, arguments.depth, arguments.offset, arguments.include_ignored)


def listing(view: View, dir_path: str, depth: int = 1, offset: int = 0, include_ignored: bool = False) -> str:
    page = view.list_folder(dir_path, depth, offset, PAGE_ENTRIES, include_ignored=include_ignored)
    entries, skipped, timed_out = page.entries, page.skipped, page.stopped_at is not None
    lines = [_line(entry) for entry in entries[:PAGE_ENTRIES]]
    left_out: list[Entry] = []

    def render(count: int) -> str:
        left_out[:] = entries[count:]
        notes = ["ran out of time"] if timed_out else []
        if timed_out or count < len(entries):
            options = {"depth": depth if depth > 1 else None, "include_ignored": include_ignored or None}
            call = next_call("list_directory", dir_path=dir_path or ".", **options, offset=offset + count)
            notes.append(f"more entries: {call}")
        elif not entries:
            notes.append(f"no entries from offset {offset}" if offset else "no entries")
        if skipped.ignored:
            notes.append(f"{skipped.ignored} ignored by .gitignore: include_ignored=true shows them")
        if skipped.unreadable_folders:
            notes.append(f"skipped {skipped.unreadable_folders} folders that the server cannot open")
        return with_footer(lines[:count], notes)

    text = fitted(view.max_result_bytes, len(lines), render)
    view.note_left_out(entry.path for entry in left_out)
    return text


def _line(entry: Entry) -> str:
    line = f"{_LABELS[entry.kind]} {show(entry.path)}"
    if entry.size is None:
        return line
    date = "" if entry.modified is None else f", {show_date(entry.modified)}"
    return f"{line} ({show_size(entry.size)}{date})"
