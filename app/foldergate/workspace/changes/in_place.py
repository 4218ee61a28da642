"""Writes into a file itself, where a rename would lose something, and undoes such a write if a crash cut it short."""

import fcntl
import json
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import structlog

from foldergate.disk.identity import identity_of
from foldergate.workspace.changes.syscalls import flush
from foldergate.workspace.resolving import Location

log = structlog.get_logger()

_JOURNALS = "unfinished"
# A write that is cut short stops at a multiple of this many bytes.
_SECTOR = 512
_FLAGS = os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK


class HalfWritten(Exception):
    """A write failed, and so did undoing it. The message is the cause."""


def write(state_path: Path, location: Location, old: bytes, new: bytes, check: Callable[[], object]) -> None:
    """Change the file from `old` to `new`. `check` runs at the last moment, and raises to call the write off."""
    folder, name = location.folder, location.names[0]
    inside = location.path.removeprefix(location.root.name).lstrip("/")
    header = [str(location.root.path / inside), str(identity_of(folder, name)), len(old), len(new)]
    (state_path / _JOURNALS).mkdir(mode=0o700, exist_ok=True)
    path = state_path / _JOURNALS / os.urandom(12).hex()
    is_whole = True
    with open(path, "xb") as journal:
        try:
            fcntl.flock(journal, fcntl.LOCK_EX)  # tells a worker that is starting that this write is still going on
            journal.writelines([json.dumps(header).encode(), b"\n", old, new])
            journal.flush()
            flush(journal.fileno())
            _flush_folder(path.parent)
            check()
            with open(os.open(name, _FLAGS, dir_fd=folder), "r+b", buffering=0) as file:
                handle = file.fileno()
                is_whole = False
                try:
                    _overwrite(handle, len(old), new)
                except OSError:
                    _undo_failed(handle, old, new)
                    is_whole = True
                    raise
                is_whole = True
        finally:
            if is_whole:
                with suppress(OSError):
                    path.unlink()


def repair(state_path: Path) -> None:
    """Give its old content back to each file that a crash left half written."""
    for path in (state_path / _JOURNALS).glob("*"):
        try:
            with open(path, "rb") as journal:
                fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
                header, content = journal.readline(), journal.read()
                # Without a header, its writer may be about to lock it. Without a link, its writer has finished.
                if header and os.fstat(journal.fileno()).st_nlink:
                    with suppress(ValueError):  # the crash came while the journal was written, so before the write
                        _repair(json.loads(header), content)
                    path.unlink()
        except (BlockingIOError, FileNotFoundError):
            continue
        except OSError as error:
            log.error("interrupted write not repaired", journal=str(path), problem=error.strerror)


def _repair(header: tuple[str, str, int, int], content: bytes) -> None:
    path, identity, old_size, new_size = header
    if len(content) != old_size + new_size:
        return
    old, new = content[:old_size], content[old_size:]
    with suppress(FileNotFoundError), open(os.open(path, _FLAGS), "r+b") as file:
        if str(identity_of(file.fileno())) == identity:
            present = file.read(max(old_size, new_size))
            if present in (old, new):
                return
            if _is_half_written(present, old, new):
                _overwrite(file.fileno(), len(present), old)
                log.warning("interrupted write undone", path=path)
                return
    log.warning("interrupted write left alone, as the file has changed since", path=path)


def _is_half_written(present: bytes, old: bytes, new: bytes) -> bool:
    """Whether `_overwrite` can have left `present`. Anything else is what somebody has saved since."""
    before, after = old + new[len(old) :], new + old[len(new) :]
    if len(present) < len(old) or (len(present) not in (len(old), len(before)) and len(present) % _SECTOR):
        return False
    sectors = (slice(start, min(start + _SECTOR, len(present))) for start in range(0, len(present), _SECTOR))
    return all(present[sector] in (before[sector], after[sector]) for sector in sectors)


def _overwrite(handle: int, size: int, content: bytes) -> None:
    """Put `content` in place of the first `size` bytes, and keep what another program appends meanwhile."""
    mode = stat.S_IMODE(os.fstat(handle).st_mode)
    if mode & (stat.S_ISUID | stat.S_ISGID):
        with suppress(PermissionError):  # then the kernel drops these bits itself
            os.fchmod(handle, mode & ~(stat.S_ISUID | stat.S_ISGID))
    # The file grows first, so that a full disk stops the write before any old byte is gone.
    if len(content) > size:
        _write_at(handle, size, content[size:] + _read_from(handle, size))
    _write_at(handle, 0, content[:size])
    flush(handle)
    if len(content) < size:
        appended = _read_from(handle, size)
        _write_at(handle, len(content), appended)
        os.ftruncate(handle, len(content) + len(appended))
        flush(handle)


def _undo_failed(handle: int, old: bytes, new: bytes) -> None:
    try:
        present = os.pread(handle, max(len(old), len(new)), 0)
        if present != old:
            _overwrite(handle, len(present), old)
    except OSError as error:
        raise HalfWritten(error.strerror) from None


def _read_from(handle: int, offset: int) -> bytes:
    return os.pread(handle, max(0, os.fstat(handle).st_size - offset), offset)


def _write_at(handle: int, offset: int, content: bytes) -> None:
    done = 0
    while done < len(content):
        done += os.pwrite(handle, memoryview(content)[done:], offset + done)


def _flush_folder(path: Path) -> None:
    handle = os.open(path, os.O_RDONLY)
    try:
        flush(handle)
    finally:
        os.close(handle)
