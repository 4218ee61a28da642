"""Storing a file of any kind that the caller has sent whole."""

import os
import threading
from collections.abc import Iterator
from typing import IO

from foldergate.access.record import printable
from foldergate.errors import Exists, Refusal
from foldergate.workspace.amounts import EDITABLE_BYTES, show_size, show_time
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes import disk
from foldergate.workspace.changes.history import versions
from foldergate.workspace.changes.history.past import past_of
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.locks import turn
from foldergate.workspace.changes.office_locks import check_is_closed
from foldergate.workspace.changes.snapshots import Snapshot, take_to_replace
from foldergate.workspace.changes.syscalls import flush, rename_to_new
from foldergate.workspace.changes.targets import claimed
from foldergate.workspace.originals import block_version
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Change, Upload
from foldergate.workspace.text import BLOCK_BYTES

_DRAFT = "draft"
# Replacing a file holds the new content in memory, however small the old one is.
_replacements = threading.BoundedSemaphore(2)


def check(call: FileCall, file_path: str, size: int) -> None:
    """Refuse what can be refused before the bytes have been sent."""
    with call.clear(Aim(file_path, "write", must_exist=False)) as location:
        _check_target(file_path, location, size)


def upload(call: FileCall, file_path: str, sent: Upload) -> Change:
    with claimed(call, Aim(file_path, "write", must_exist=False)) as (location,):
        _check_target(file_path, location, sent.size)
        if location.status is None:
            return _create(call, location, sent)
        with turn(call, _replacements):
            return _replace(call, location, sent)


def _blocks(content: IO[bytes]) -> Iterator[bytes]:
    content.seek(0)
    while block := content.read(BLOCK_BYTES):
        yield block


def _check_target(file_path: str, location: Location, size: int) -> None:
    name = show(location.path)
    if location.is_folder or file_path.endswith("/"):
        raise Refusal(f"{name}/ names a folder. Add the file's name to the address.", "a folder")
    if location.status and max(size, location.status.st_size) > EDITABLE_BYTES:
        raise Refusal(
            f"{name} exists, and the history cannot keep a version over {show_size(EDITABLE_BYTES)}, so it was not "
            "replaced. Upload the file under another name.",
            "file too large",
        )


def _create(call: FileCall, location: Location, sent: Upload) -> Change:
    if sent.expected_version:
        message = f"{show(location.path)} was deleted or moved since that version was read, so nothing was written."
        raise Refusal(message, "version changed")
    version = block_version(_blocks(sent.content))
    with disk.hidden_folder(location) as hidden:
        with open(os.open(_DRAFT, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=hidden), "wb") as draft:
            draft.writelines(_blocks(sent.content))
            draft.flush()
            flush(draft.fileno())
        with recorded(call, location, makes=version), disk.parent_of(location) as folder:
            rename_to_new(hidden, _DRAFT, folder, location.names[-1])
            disk.sync(folder)
    return Change("created", location.path, version if sent.size <= EDITABLE_BYTES else "", size=sent.size)


def _replace(call: FileCall, location: Location, sent: Upload) -> Change:
    check_is_closed(call, location)
    old = take_to_replace(call, location)
    new = Snapshot.of_file(b"".join(_blocks(sent.content)))
    # Before the version is checked, so that an upload whose answer was lost can be sent again.
    if new.content == old.content:
        return Change("unchanged", location.path, old.version, size=sent.size)
    if not sent.expected_version:
        _check_is_own_work(call, location, old, sent)
    elif sent.expected_version != old.version:
        message = f"{show(location.path)} has changed since that version, so it was left alone. Look at it again."
        raise Refusal(message, "version changed")
    with recorded(call, location, destroys=old, makes=new.version):
        disk.replace(location, old, new)
    return Change("replaced", location.path, new.version, old.version, size=sent.size)


def _check_is_own_work(call: FileCall, location: Location, old: Snapshot, sent: Upload) -> None:
    """Without a version nothing tells how old the caller's copy is, so nobody else may have had a part in the file."""
    assert location.status is not None
    past = past_of(call, location.path)
    author = versions.author_of(old.version, past.files, past.versions[0] if past.versions else None)
    if sent.only_new or {author, *(version.author for version in past.open)} != {call.record.user}:
        raise Exists(
            f"{show(location.path)} exists, and was last changed by {printable(author) or 'another program'} at "
            f"{show_time(location.status.st_mtime)}.",
            old.version,
        )
