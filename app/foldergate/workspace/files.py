"""What lies in a folder."""

import os
from typing import Literal, NamedTuple

EDITABLE_BYTES = 16 * 2**20

EntryType = Literal["folder", "file", "link", "special"]


class Entry(NamedTuple):
    name: str
    path: str
    kind: EntryType


def kind_of(entry: os.DirEntry[str]) -> EntryType:
    if entry.is_file(follow_symlinks=False):
        return "file"
    if entry.is_dir(follow_symlinks=False):
        return "folder"
    return "link" if entry.is_symlink() else "special"


def show_size(size: float) -> str:
    if size < 1024:
        return f"{size} B"
    for unit in ("KB", "MB", "GB", "TB"):  # noqa: B007 (the unit is used after the loop)
        size /= 1024
        if size < 1023.95:
            break
    return f"{size:.1f} {unit}"
