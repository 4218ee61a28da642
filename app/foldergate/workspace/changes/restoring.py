"""Putting back a version from the history."""

from datetime import UTC, datetime

from foldergate.errors import Refusal
from foldergate.workspace.changes import disk, history
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.snapshots import take_to_replace
from foldergate.workspace.changes.targets import Aim, claimed
from foldergate.workspace.files import show_size
from foldergate.workspace.paths import readings, show
from foldergate.workspace.resolving import Location
from foldergate.workspace.view import View

_MOST_LISTED = 10


def restore(view: View, file_path: str, version: str) -> str:
    with claimed(view, Aim(file_path, "write")) as (location,):
        meant = location.path if location.status else _deleted_path(view, file_path, location.path)
        if meant == location.path:
            return _restore(view, location, version)
    with claimed(view, Aim(meant, "write", is_exact=True)) as (location,):
        return _restore(view, location, version)


def _deleted_path(view: View, text: str, reached: str) -> str:
    """The disk tells what an escape or a look-alike in `text` stands for only while the file is there."""
    for path in (reached, *(readings(text) if "\\" in text else ())):
        spellings = _spellings(view, path)
        if path in spellings:
            return path
        if len(spellings) == 1:
            return spellings[0]
    return reached


def _spellings(view: View, path: str) -> list[str]:
    """Of `path` and its look-alikes, those that have versions and that the caller may read."""
    found = history.look_alikes(view.workspace.store, view.workspace.settings, history.host_path(view.tree, path))
    return [
        spelling for one in found if (spelling := history.tree_path(view.tree, one)) and view.access.can_read(spelling)
    ]


def _restore(view: View, location: Location, version: str) -> str:
    store, settings = view.workspace.store, view.workspace.settings
    name = show(location.path)
    old = take_to_replace(view, location) if location.status else None
    if old and version == old.version:
        return f"{name} is at that version already. version={version}"
    # A change that failed has kept a version without replacing it, so the newest may be the present one.
    on_host, present = history.host_path(view.tree, location.path), old.version if old else ""
    chosen = next(iter(history.newest(store, settings, on_host, 1, but=present, only=version)), None)
    if chosen is None:
        others = history.newest(store, settings, on_host, _MOST_LISTED + 1, but=present)
        raise Refusal(_no_such_version(name, others, settings.history.retention_days), "no such version")
    if old and chosen.kind != "file":
        raise Refusal(f"That version is a {chosen.kind}, and {name} is a file now. Delete it first.", "exists")
    new = history.load(store, chosen)
    with recorded(view, location, destroys=old, makes=new.version):
        if old:
            disk.replace(location, old, new)
        else:
            disk.create(location, new)
    size = f" ({show_size(chosen.size)})" if chosen.kind == "file" else ""
    was = f" (was {old.version})" if old else ""
    return f"Restored the {chosen.kind} {name}{size} as it was until {_when(chosen)}. version={new.version}{was}"


def _no_such_version(name: str, kept: list[history.Version], days: float) -> str:
    if not kept:
        return (
            f"The history has no earlier version of {name}. It holds what was overwritten or deleted through this "
            f"server in the last {days:g} days, under the path that it had then."
        )
    lines = [f"{row.version} until {_when(row)} ({row.operation})" for row in kept[:_MOST_LISTED]]
    older = ["[and older ones]"] if len(kept) > _MOST_LISTED else []
    return "\n".join([f"{name} has no such version. These are kept, newest first:", *lines, *older])


def _when(row: history.Version) -> str:
    return f"{datetime.fromtimestamp(row.time, UTC):%Y-%m-%d %H:%M:%S} UTC"
