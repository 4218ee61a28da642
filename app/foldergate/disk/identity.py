"""Tells whether two names, perhaps seen days apart, are the same file or folder."""

import ctypes
import os
import struct
import sys
from typing import NamedTuple

_statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
_NO_FOLLOW, _EMPTY_PATH = 0x100, 0x1000
_BIRTH_TIME = 0x800
_FIELDS = struct.Struct("=I76xqI164x")  # of `struct statx`: which fields are filled in, and the time of birth


class Identity(NamedTuple):
    """It survives a rename and a reboot, but not a copy. The device is left out, since a reboot can renumber it."""

    inode: int
    born_ns: int  # tells a reused inode from its former owner; 0 where the file system keeps no such time

    def __str__(self) -> str:
        return f"{self.inode}:{self.born_ns}"


def identity_of(handle: int, name: str = "") -> Identity:
    """That of `name` in the folder with this handle or, without a name, of the handle itself. Raises OSError."""
    status = os.stat(name, dir_fd=handle, follow_symlinks=False) if name else os.fstat(handle)
    born_ns = int(getattr(status, "st_birthtime", 0) * 1e9)  # Python has it on macOS, but not on Linux
    buffer = ctypes.create_string_buffer(_FIELDS.size)
    if _statx and _statx(handle, os.fsencode(name), _NO_FOLLOW | _EMPTY_PATH, _BIRTH_TIME, buffer) == 0:
        filled, seconds, nanoseconds = _FIELDS.unpack(buffer.raw)
        if filled & _BIRTH_TIME:
            born_ns = seconds * 10**9 + nanoseconds
    return Identity(status.st_ino, born_ns)
