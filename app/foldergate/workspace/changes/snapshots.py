"""Everything that is needed to put a file, a link or an empty folder back."""

import os
import stat
from typing import NamedTuple, Self

from foldergate.errors import Refusal
from foldergate.workspace.changes.attributes import Attributes
from foldergate.workspace.files import EDITABLE_BYTES, Kind, Stamp, show_size
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.text import content_version
from foldergate.workspace.tree import FOLDER_FLAGS
from foldergate.workspace.view import View


class Snapshot(NamedTuple):
    kind: Kind
    content: bytes  # for a link, its target
    version: str
    attributes: Attributes | None = None  # None: whatever the system gives a new one

    @classmethod
    def of_file(cls, content: bytes, attributes: Attributes | None = None) -> Self:
        return cls("file", content, content_version(content), attributes)


def take(view: View, location: Location) -> Snapshot:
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
    with view.open_at(location) as file:
        if file.size > EDITABLE_BYTES:
            raise Refusal(
                f"{show(location.asked)} is {show_size(file.size)}. A file over {show_size(EDITABLE_BYTES)} cannot be "
                "kept in the history, so it can only be read, or moved within its disk.",
                "file too large",
            )
        return Snapshot.of_file(file.read(0, file.size), Attributes.of(file.handle))


def take_to_replace(view: View, location: Location) -> Snapshot:
    """A snapshot of a file whose content is about to change."""
    assert location.status is not None
    if location.is_folder:
        raise Refusal(f"{show(location.asked)} is a folder. Name a file.", "a folder")
    snapshot = take(view, location)
    # A rename asks only for the right to write the folder, so it would pass over the file's own protection.
    if not location.status.st_mode & 0o222 or not os.access(location.names[0], os.W_OK, dir_fd=location.folder):
        raise Refusal(f"{show(location.asked)} is read-only on the disk, so it was not changed.", "read-only file")
    return snapshot
