"""The history of one path, as far as a caller may have it."""

from typing import NamedTuple

from foldergate.access.patterns import plain
from foldergate.access.record import printable
from foldergate.errors import Refusal
from foldergate.workspace.amounts import show_time
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes.history import places, versions
from foldergate.workspace.changes.history.contents import Version
from foldergate.workspace.changes.history.places import File
from foldergate.workspace.paths import readings

MOST_LISTED = 10
_MOST_SEARCHED = 2_000_000


class Past(NamedTuple):
    """The history of one path."""

    near: list[File]  # with the files that have left the path, and those at paths that look like it
    files: list[File]
    versions: list[Version]  # newest first
    open: list[Version]  # those that the caller may have


def past_of(call: FileCall, path: str, near: list[File] | None = None) -> Past:
    store = call.workspace.store
    if near is None:
        near = places.near(store, call.tree, path, _MOST_SEARCHED)
    files = [file for file in near if file.path == path]
    with store.read() as connection:
        kept = list(connection.execute(versions.of_files(call.workspace.settings.history, files)))
        return Past(near, files, kept, versions.open_to(connection, call.access, files, kept))


def deleted_path(call: FileCall, text: str, reached: str) -> str:
    """The disk tells what an escape or a look-alike in `text` stands for only while the file is there."""
    for path in dict.fromkeys([reached, *(readings(text) if "\\" in text else ())]):
        root, inside = call.tree.split(path)
        near = places.near(call.workspace.store, call.tree, path, _MOST_SEARCHED) if root and inside else []
        alike = {file.path for file in near if plain(file.path) == plain(path)}
        spellings = [one for one in alike if call.rights.can_read(one) and past_of(call, one, near).open]
        if path in spellings:
            return path
        if len(spellings) == 1:
            return spellings[0]
    return reached


def no_such_version(call: FileCall, name: str, kept: list[Version]) -> Refusal:
    return Refusal(_kept_versions(name, kept, call.workspace.settings.history.retention_days), "no such version")


def _kept_versions(name: str, kept: list[Version], days: float) -> str:
    if not kept:
        return (
            f"The history has no earlier version of {name}. It holds what was overwritten or deleted through this "
            f"server in the last {days:g} days. A file that was moved has its versions at its new path."
        )
    lines = [
        f"{row.version} by {shown_user(row.author)}, until {show_time(row.time)} "
        f"({row.operation} by {shown_user(row.user_name)})"
        for row in kept[:MOST_LISTED]
    ]
    older = ["[and older ones]"] if len(kept) > MOST_LISTED else []
    return "\n".join([f"{name} has no such version. These are kept, newest first:", *lines, *older])


def shown_user(user: str) -> str:
    return printable(user) or "somebody outside Foldergate"
