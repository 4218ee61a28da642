"""An open file, and what lies in a folder."""

import os
import stat
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from foldergate.config.values import MIB

EDITABLE_BYTES = 16 * MIB

Kind = Literal["folder", "file", "link", "special"]


class Entry(NamedTuple):
    name: str
    path: str
    kind: Kind


class Stamp(NamedTuple):
    """Tells one version of a file from another without reading it."""

    device: int
    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@dataclass(slots=True)
class OpenFile:
    """A regular file, open for reading. It owns `handle`, so use it in a `with`."""

    path: str
    handle: int
    status: os.stat_result

    @property
    def size(self) -> int:
        return self.status.st_size

    @property
    def stamp(self) -> Stamp:
        return Stamp.of(self.status)

    def read(self, offset: int, size: int) -> bytes:
        """Bytes up to the size that the file had when it was opened, so a growing log still has an end."""
        return os.pread(self.handle, max(0, min(size, self.status.st_size - offset)), offset)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.handle)


def open_regular(folder: int, name: str, path: str) -> OpenFile | None:
    """The file `name` in the folder with that handle. None if it is no regular file; a pipe does not block."""
    handle = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=folder)
    status = os.fstat(handle)
    if not stat.S_ISREG(status.st_mode):
        os.close(handle)
        return None
    return OpenFile(path, handle, status)


def kind_of(entry: os.DirEntry[str]) -> Kind:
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
