"""An open file, and its stamp."""

import errno
import hashlib
import os
import stat
import tempfile
import time
from dataclasses import dataclass
from typing import NamedTuple, Self

from foldergate.disk.handles import FolderHandles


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

    @property
    def number(self) -> int:
        """The stamp in 64 bits, for one path. The device is left out, since a reboot can renumber it."""
        return hash(self[1:])

    def is_settled(self) -> bool:
        """File times are coarse, so a file that changed within the last tick could change again and keep its stamp."""
        tick = 50_000_000 if self.ctime_ns % 1_000_000_000 else 2_000_000_000
        return time.time_ns() - self.ctime_ns >= tick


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

    @property
    def modified(self) -> float:
        return self.status.st_mtime

    def has_changed(self) -> bool:
        """Since it was opened."""
        return Stamp.of(os.fstat(self.handle)) != self.stamp

    def read(self, offset: int, size: int) -> bytes:
        """Bytes up to the size that the file had when it was opened, so a growing log still has an end."""
        return os.pread(self.handle, max(0, min(size, self.size - offset)), offset)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.handle)


@dataclass(slots=True)
class HeldFile(OpenFile):
    """Bytes that are not what the disk has at `path`, such as an earlier version. In memory, where the system can."""

    digest: int  # stands for the inode, so that what is cached for these bytes is found again

    @classmethod
    def of(cls, path: str, content: bytes) -> Self:
        digest = int.from_bytes(hashlib.sha256(content).digest())
        with open(os.memfd_create("held"), "wb") if hasattr(os, "memfd_create") else tempfile.TemporaryFile() as file:
            file.write(content)
            file.flush()
            return cls(path, os.dup(file.fileno()), os.fstat(file.fileno()), digest)

    @property
    def stamp(self) -> Stamp:
        return Stamp(0, self.digest, self.size, 0, 0)

    def has_changed(self) -> bool:
        return False


def open_regular(folder: int, name: str, path: str) -> OpenFile | None:
    """The file `name` in the folder with that handle. None if it is no regular file; a pipe does not block."""
    handle = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=folder)
    status = os.fstat(handle)
    if not stat.S_ISREG(status.st_mode):
        os.close(handle)
        return None
    return OpenFile(path, handle, status)


def open_file(handles: FolderHandles, path: str) -> OpenFile:
    folder, _, name = path.rpartition("/")
    file = open_regular(handles.open(folder), name, path)
    if file is None:
        raise OSError(errno.ENOENT, "no longer a regular file")
    return file
