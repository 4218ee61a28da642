"""Copying a file or a folder. The copy is made out of sight, and then renamed into place whole."""

import errno
import os
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO, NamedTuple

from foldergate.disk.files import OpenFile
from foldergate.errors import Denied, Refusal, TimedOut
from foldergate.workspace.amounts import EDITABLE_BYTES
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes import disk
from foldergate.workspace.changes.copy_sources import Sources
from foldergate.workspace.changes.history.journal import Deed
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.moving import check_destination
from foldergate.workspace.changes.syscalls import flush, rename_to_new
from foldergate.workspace.changes.targets import claimed
from foldergate.workspace.changes.widening import Transfer
from foldergate.workspace.originals import block_version
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Copy
from foldergate.workspace.text import BLOCK_BYTES

_DRAFT = "copy"  # its name in the hidden folder


class _Made(NamedTuple):
    version: str = ""
    size: int = 0


def copy(call: FileCall, source_path: str, destination_path: str, *, allow_wider_access: bool) -> Copy:
    call.rights.may_make_deck = source_path.lower().rstrip("/").endswith(".key")
    aims = Aim(source_path), Aim(destination_path, "write", must_exist=False, follow=False)
    with claimed(call, *aims) as (source, destination):
        sources = Sources(call, source, unpacks=source_path.endswith("/"))
        entries = sources.entries
        needs_name = destination_path.endswith("/") and entries[0].kind == "file"
        check_destination(source, destination, "copy", names_a_folder=needs_name)
        places = [destination.path + entry.path.removeprefix(source.path) for entry in entries]
        _check_may_write(call, source, destination, places[1:])
        what = f"Copying {show(source.asked)} to {show(destination.asked)}"
        Transfer.copy(call, entries, destination.path, sources.holder).check(
            what, allow_wider_access=allow_wider_access
        )
        try:
            with disk.hidden_folder(destination) as hidden:
                drafts = [_DRAFT + place.removeprefix(destination.path) for place in places]
                made = _draft(call, sources, hidden, drafts)
                inside = [Deed("created", place, after=one.version) for place, one in zip(places, made, strict=True)]
                with (
                    recorded(call, destination, makes=made[0].version, inside=inside[1:]),
                    disk.parent_of(destination) as folder,
                ):
                    rename_to_new(hidden, _DRAFT, folder, destination.names[-1])
                    disk.sync(folder)
        except OSError as error:
            raise Refusal(f"Nothing was copied: {error.strerror}.", error.strerror or "") from None
        except TimedOut:
            raise TimedOut("The call ran out of time, so nothing was copied. Copy less at once.") from None
    call.record.note("copied", (entry.path for entry in entries))
    files = sum(entry.kind == "file" for entry in entries)
    size = sum(one.size for one in made)
    return Copy(source.path, destination.path, entries[0].kind, made[0].version, files, size, sources.left_out)


def _check_may_write(call: FileCall, source: Location, destination: Location, inside: list[str]) -> None:
    call.rights.may_make_deck = True
    for place in inside:
        asked = destination.asked + place.removeprefix(destination.path)
        if denial := call.rights.denial("write", asked) or call.rights.denial("write", place):
            raise Denied(
                f"You may not write {show(asked)}, so nothing of {show(source.asked)} was copied.",
                f"write {show(asked)}: {denial}",
            )


def _draft(call: FileCall, sources: Sources, hidden: int, drafts: list[str]) -> list[_Made]:
    """As with `cp`, a copy's mode is no more open than its original's. It is never read-only."""
    made, folders = [], []
    with closing(sources.read()) as read:
        for draft, (mode, file) in zip(drafts, read, strict=True):
            call.check_deadline()
            if file is None:
                os.mkdir(draft, mode & 0o777 | 0o700, dir_fd=hidden)
                folders.append(draft)
                made.append(_Made())
            else:
                handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode & 0o777 | 0o600, dir_fd=hidden)
                with open(handle, "wb") as copied:
                    made.append(_fill(call, copied, file))
    for folder in folders:
        disk.flush_folder(hidden, folder)
    return made


def _fill(call: FileCall, copied: BinaryIO, file: OpenFile) -> _Made:
    room = os.fstatvfs(copied.fileno())
    if room.f_blocks and file.size > room.f_bavail * room.f_frsize:  # rather than fill the disk for everybody first
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    version = block_version(_written_blocks(call, copied, file))
    copied.flush()
    flush(copied.fileno())
    if file.has_changed():
        message = f"Another program changed {show(file.path)} meanwhile, so nothing was copied. Try again."
        raise Refusal(message, "changed by another program")
    return _Made(version if file.size <= EDITABLE_BYTES else "", file.size)


def _written_blocks(call: FileCall, copied: BinaryIO, file: OpenFile) -> Iterator[bytes]:
    for offset in range(0, file.size, BLOCK_BYTES):
        call.check_deadline()
        block = file.read(offset, BLOCK_BYTES)
        copied.write(block)
        yield block
