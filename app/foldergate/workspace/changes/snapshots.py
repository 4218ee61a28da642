"""Everything that is needed to put a file, a link or an empty folder back."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from foldergate.disk.files import OpenFile, Stamp
from foldergate.disk.tree import FOLDER_FLAGS
from foldergate.errors import Refusal
from foldergate.workspace.amounts import EDITABLE_BYTES, show_size
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes.attributes import Attributes
from foldergate.workspace.changes.syscalls import has_writer
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import EntryType
from foldergate.workspace.text import content_version

_VERSION = re.compile("[0-9a-f]{12}")


class Snapshot(NamedTuple):
    kind: EntryType
    content: bytes  # for a link, its target
    version: str
    attributes: Attributes | None = None  # None: whatever the system gives a new one
    state_path: Path | None = None  # where a write in place keeps its journal; set by `take_to_replace`

    @classmethod
    def of_file(cls, content: bytes, attributes: Attributes | None = None) -> Self:
        return cls("file", content, content_version(content), attributes)


def take(call: FileCall, location: Location) -> Snapshot:
    """A snapshot of what is at `location`. What the history could not keep is refused."""
    assert location.status is not None
    name = location.names[0]
    # Not from the content: a link's version must not let anyone test guesses at its target.
    version = content_version(repr(Stamp.of(location.status)).encode())
    if stat.S_ISLNK(location.status.st_mode):
        return Snapshot("link", os.fsencode(os.readlink(name, dir_fd=location.folder)), version)
    if location.is_folder:
        handle = os.open(name, FOLDER_FLAGS, dir_fd=location.folder)
        try:
            return Snapshot("folder", b"", version, Attributes.of(handle))
        finally:
            os.close(handle)
    with call.open_at(location) as file:
        if file.size > EDITABLE_BYTES:
            raise Refusal(
                f"{show(location.asked)} is {show_size(file.size)}. A file over {show_size(EDITABLE_BYTES)} cannot be "
                "kept in the history, so it can only be read, or moved within its disk.",
                "file too large",
            )
        check_no_writer(location, file)
        return Snapshot.of_file(file.read(0, file.size), Attributes.of(file.handle))


def take_to_replace(call: FileCall, location: Location) -> Snapshot:
    """A snapshot of a file whose content is about to change."""
    assert location.status is not None
    if location.is_folder:
        raise Refusal(f"{show(location.asked)} is a folder. Name a file.", "a folder")
    snapshot = take(call, location)
    # A rename asks only for the right to write the folder, so it would pass over the file's own protection.
    if not location.status.st_mode & 0o222 or not os.access(location.names[0], os.W_OK, dir_fd=location.folder):
        raise Refusal(f"{show(location.asked)} is read-only on the disk, so it was not changed.", "read-only file")
    return snapshot._replace(state_path=call.workspace.settings.state_path)


def check_version(location: Location, old: Snapshot, expected_version: str) -> None:
    if not _VERSION.fullmatch(expected_version):
        message = "expected_version is not a version. Give the 12 characters that follow version= in read_file's reply."
        raise Refusal(message, "not a version")
    if expected_version != old.version:
        # The present version is withheld, or a model would send it back without reading what changed.
        raise Refusal(
            f"{show(location.path)} has changed since that version was read, so nothing was written. Read it again.",
            "version changed",
        )


def check_no_writer(location: Location, file: OpenFile) -> bool:
    """Refuse a file that another program has open for writing. False where the system cannot tell."""
    answer = has_writer(file.handle)
    # NFS and SMB report a writer whenever their server has not lent the file out, and never see another machine's.
    if answer and (location.root.is_local or not _is_on_network_disk(file.status.st_dev)):
        raise Refusal(
            f"Another program has {show(location.asked)} open for writing, and what it writes next would be lost. "
            "Nothing was changed. The file can be changed once that program has closed it.",
            "open for writing",
        )
    return answer is False and location.root.is_local


def _is_on_network_disk(device: int) -> bool:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if mount.fstype.startswith(("nfs", "cifs", "smb"))]
    for mount in mounts:
        with suppress(OSError):
            if os.stat(mount.mountpoint).st_dev == device:
                return True
    return False
