"""Tells whether Office or LibreOffice has a file open. Its next save would silently undo a change made meanwhile."""

import os
import stat
from contextlib import suppress

from foldergate.access.record import printable
from foldergate.disk.files import open_regular
from foldergate.errors import Refusal
from foldergate.workspace.call import FileCall
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location

_OWNER_BYTES = 512
_LONGEST_NAME = 52
# The owner's name comes twice: in the system's code page, and then as UTF-16. Word starts that a byte earlier.
_UNICODE_STARTS = (54, 55)


def check_is_closed(call: FileCall, location: Location) -> None:
    name = location.names[0]
    for lock in _lock_names(name):
        try:
            status = os.stat(lock, dir_fd=location.folder, follow_symlinks=False)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            path = location.path.removesuffix(name) + lock
            is_readable = call.rights.can_read(path)
            owner = _owner(location.folder, lock, path) if is_readable else ""
            advice = f" If it is not open, {show(path)} was left by a crash and can be deleted." if is_readable else ""
            raise Refusal(
                f"{owner or 'Somebody'} has {show(location.path)} open in Office, and their next save would undo a "
                f"change. Nothing was changed. Ask them to close it.{advice}",
                "open in Office",
            )


def _lock_names(name: str) -> list[str]:
    names = [f"~${name}", f".~lock.{name}#"]
    stem, _, suffix = name.rpartition(".")
    if suffix.lower().startswith("do") and len(stem) > 6:  # Word keeps a long name's length, and drops its start
        names.append(f"~${name[1 if len(stem) == 7 else 2 :]}")
    return names


def _owner(folder: int, lock: str, path: str) -> str:
    content = b""
    with suppress(OSError):  # Windows may hold it so that nobody else can read it
        if file := open_regular(folder, lock, path):
            with file:
                content = file.read(0, _OWNER_BYTES)
    if lock.startswith(".~"):  # full name, computer, account, time
        fields = content.decode(errors="replace").split(",")
        return printable(next(filter(None, fields[:2]), "")[:60])
    length = content[0] if content else 0
    for start in _UNICODE_STARTS:
        count = int.from_bytes(content[start : start + 2], "little")
        if 0 < count <= _LONGEST_NAME:
            return printable(content[start + 2 :][: 2 * count].decode("utf-16-le", "replace").strip())
    return printable(content[1:][: min(length, _LONGEST_NAME)].decode("cp1252", "replace").strip("\0 "))
