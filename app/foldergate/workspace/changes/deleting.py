"""Deleting a file, a link or an empty folder."""

from foldergate.errors import Refusal
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes import disk
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.snapshots import Snapshot, take
from foldergate.workspace.changes.targets import claimed
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Change


def delete(call: FileCall, file_path: str) -> Change:
    with claimed(call, Aim(file_path, "delete", follow=False)) as (location,):
        name = show(location.path)
        if location.is_folder and not disk.is_empty(location):
            raise Refusal(f"{name} is a folder that is not empty. Delete what it holds first.", "folder not empty")
        old = take(call, location)
        remove(call, location, old)
    return Change("deleted", location.path, old.version, kind=old.kind)


def remove(call: FileCall, location: Location, old: Snapshot) -> None:
    """Delete `old`, which is at the claimed location."""
    with recorded(call, location, destroys=old):
        disk.remove(location, old)
