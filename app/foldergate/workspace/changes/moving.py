"""Moving a file, a link or a folder. A move never overwrites, so it has nothing to keep."""

import errno
import os
import stat
from collections.abc import Iterator

from foldergate.access.patterns import folded
from foldergate.access.policy import UNFINISHED_PREFIX
from foldergate.config.policy import Action
from foldergate.disk.paths import is_within, join
from foldergate.disk.walk import Category, Walker
from foldergate.errors import Denied, Refusal
from foldergate.workspace.amounts import EDITABLE_BYTES
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes import disk
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.snapshots import take
from foldergate.workspace.changes.syscalls import rename_to_new
from foldergate.workspace.changes.targets import claimed
from foldergate.workspace.changes.widening import Transfer
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Change, Entry
from foldergate.workspace.text import content_version


def move(call: FileCall, source_path: str, destination_path: str, *, allow_wider_access: bool = False) -> Change:
    call.rights.may_make_deck = source_path.lower().rstrip("/").endswith(".key")
    aims = Aim(source_path, "delete", follow=False), Aim(destination_path, "write", must_exist=False, follow=False)
    with claimed(call, *aims) as (source, destination):
        if not is_respelling(source, destination):
            check_destination(source, destination, "move", names_a_folder=destination_path.endswith("/"))
        return move_claimed(call, source, destination, allow_wider_access=allow_wider_access)


def move_claimed(
    call: FileCall, source: Location, destination: Location, *, allow_wider_access: bool = False
) -> Change:
    check_access(call, source, destination, allow_wider_access=allow_wider_access)
    version = call.record.version_before = _version(call, source)
    with recorded(call, source, makes=version, moves_to=destination):
        if is_respelling(source, destination):
            os.rename(source.names[0], destination.names[0], src_dir_fd=source.folder, dst_dir_fd=source.folder)
            disk.sync(source.folder)
        else:
            _carry(call, source, destination)
    return Change("moved", destination.path, version, source=source.path)


def check_access(call: FileCall, source: Location, destination: Location, *, allow_wider_access: bool = False) -> None:
    """Refuse unless the caller may move all that a folder holds, and the move opens it to nobody new."""
    inside = _checked_contents(call, source, destination) if source.is_folder else []
    moved = Entry(source.path, "folder" if source.is_folder else "file")
    what = f"Moving {show(source.asked)} to {show(destination.asked)}"
    Transfer.move(call, [moved, *inside], destination.path).check(what, allow_wider_access=allow_wider_access)


def is_respelling(source: Location, destination: Location) -> bool:
    """Whether only the letter case changes, on a disk that takes both spellings for one name."""
    return (
        source.status is not None
        and destination.status is not None
        and folded(source.path) == folded(destination.path)
        and os.path.samestat(source.status, destination.status)
        and os.path.sameopenfile(source.folder, destination.folder)
        and destination.names[0] not in os.listdir(destination.folder)
    )


def check_destination(source: Location, destination: Location, verb: str, *, names_a_folder: bool) -> None:
    name = show(destination.path)
    inside = show(join(destination.path, source.path.rpartition("/")[2]))
    if destination.path == source.path:
        raise Refusal(f"The source and the destination are both {name}.", "same path")
    if is_within(destination.path, source.path):
        raise Refusal(f"You cannot {verb} {show(source.path)} into itself.", "into itself")
    if destination.is_folder:
        raise Refusal(f'{name} is a folder that exists. To {verb} into it, use destination_path="{inside}".', "exists")
    if destination.status is not None:
        raise Refusal(
            f"{name} exists, and a {verb} never overwrites. Choose another name, or delete it first.", "exists"
        )
    if names_a_folder and not source.is_folder:
        raise Refusal(f'Give the whole new path, as in destination_path="{inside}".', "no file name")


def _checked_contents(call: FileCall, source: Location, destination: Location) -> list[Entry]:
    """All in a folder. Its move deletes each of them from one path and writes it at another."""
    call.rights.may_make_deck = True
    entries = []
    needs: dict[tuple[Action, str], None] = dict.fromkeys(
        [("delete", source.asked), ("delete", source.path), ("write", destination.asked), ("write", destination.path)]
    )
    for entry in under(call, source.path):
        inside = entry.path.removeprefix(source.path)
        for action, top in needs:
            if denial := call.rights.denial(action, top + inside):
                raise Denied(
                    f"You may not move all that {show(source.asked)} holds to {show(destination.asked)}, so nothing "
                    "was moved. Move what you need from it one by one.",
                    f"{action} {show(top + inside)}: {denial}",
                )
        entries.append(entry)
    return entries


def under(call: FileCall, top: str) -> Iterator[Entry]:
    """Everything under a folder, seen by the caller or not."""
    with call.folder_handles() as handles:
        for path, kind in Walker(handles, lambda _: True, include_ignored=True).by_level(top):
            call.check_deadline()
            if kind in (Category.UNREADABLE, Category.GONE):
                raise Refusal(f"The server cannot look into all of {show(top)}, so nothing was moved.", "unreadable")
            if kind is Category.FOLDER:
                handles.open(path)  # which shows it to the caller's rights
                yield Entry(path, "folder")
            elif not path.rpartition("/")[2].startswith(UNFINISHED_PREFIX):  # a stray is hidden wherever it goes
                yield Entry(path, "file")


def _version(call: FileCall, source: Location) -> str:
    """The version of a file, which a move keeps. Nothing else has one that would last."""
    assert source.status is not None
    if source.is_folder or stat.S_ISLNK(source.status.st_mode) or source.status.st_size > EDITABLE_BYTES:
        return ""
    with call.open_at(source) as file:
        return content_version(file.read(0, file.size))


def _carry(call: FileCall, source: Location, destination: Location) -> None:
    try:
        with disk.parent_of(destination) as folder:
            rename_to_new(source.folder, source.names[0], folder, destination.names[-1])
            disk.sync(folder)
            disk.sync(source.folder)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copy_and_remove(call, source, destination)


def _copy_and_remove(call: FileCall, source: Location, destination: Location) -> None:
    """A move between disks. The copy is durable before the original goes, so a crash can only leave both."""
    if source.is_folder:
        message = f"{show(destination.asked)} is on another disk, where a folder cannot go at once. Move its files."
        raise Refusal(message, "folder across file systems")
    snapshot = take(call, source)
    disk.create(destination, snapshot)
    try:
        disk.remove(source, snapshot)
    except disk.NotDurable:
        raise
    except (OSError, Refusal) as error:
        cause = error.reason if isinstance(error, Refusal) else error.strerror
        message = f"{show(source.asked)} was copied to {show(destination.asked)}, but is still there too: {cause}."
        raise Refusal(message, f"copied but not removed: {cause}") from None
