"""Making a folder."""

from foldergate.errors import Refusal
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes import disk
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.snapshots import Snapshot
from foldergate.workspace.changes.targets import claimed
from foldergate.workspace.paths import show
from foldergate.workspace.results import Change


def create_folder(call: FileCall, dir_path: str) -> Change:
    with claimed(call, Aim(dir_path, "write", must_exist=False)) as (location,):
        if location.is_folder:
            return Change("unchanged", location.path, "", kind="folder")
        if location.status is not None:
            raise Refusal(f"{show(location.asked)} is a file. Choose another name for the folder.", "exists")
        with recorded(call, location):
            disk.create(location, Snapshot("folder", b"", ""))
    return Change("created", location.path, "", kind="folder")
