"""Deleting a file, a link or an empty folder."""

from foldergate.errors import Refusal
from foldergate.workspace.changes import disk
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.snapshots import take
from foldergate.workspace.changes.targets import Aim, claimed
from foldergate.workspace.paths import show
from foldergate.workspace.view import View


def delete(view: View, file_path: str) -> str:
    with claimed(view, Aim(file_path, "delete", must_exist=True, follow=False)) as (location,):
        name = show(location.path)
        if location.is_folder and not disk.is_empty(location):
            raise Refusal(f"{name} is a folder that is not empty. Delete what it holds first.", "folder not empty")
        old = take(view, location)
        with recorded(view, location, destroys=old):
            disk.remove(location, old)
    days = view.workspace.settings.history.retention_days
    return f"Deleted the {old.kind} {name}. restore_file can bring it back for {days:g} days. version={old.version}"
