"""What an undo acts on: the disk, or for a dry run a record of how the disk would be."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from foldergate.config.policy import Action
from foldergate.disk.paths import is_within
from foldergate.errors import Refusal
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes import deleting, disk, moving, restoring
from foldergate.workspace.changes.history.contents import Version
from foldergate.workspace.changes.history.past import past_of
from foldergate.workspace.changes.snapshots import Snapshot, take, take_to_replace
from foldergate.workspace.changes.targets import claimed
from foldergate.workspace.resolving import Location

NOT_THERE = "it is no longer there"
# Gives a snapshot when it is needed, so that a dry run does not hold every file in memory.
Lazy = Callable[[], Snapshot]


class Disk:
    def __init__(self, call: FileCall) -> None:
        self._call = call

    @contextmanager
    def claimed(self, path: str, action: Action) -> Iterator[tuple[Location, Snapshot | None]]:
        """The location, and what is there."""
        with claimed(self._call, aim_at(path, action)) as (location,):
            yield location, self._snapshot(_direct(location), action)

    def is_empty(self, location: Location) -> bool:
        return disk.is_empty(location)

    def remove(self, location: Location, old: Snapshot) -> None:
        deleting.remove(self._call, location, old)

    def put(self, location: Location, old: Snapshot | None, chosen: Version, new: Lazy) -> None:
        _check_way(location.is_under_file)
        restoring.put_back(self._call, location, past_of(self._call, location.path), chosen, old, new())

    def move(self, source: str, destination: str) -> None:
        with claimed(self._call, aim_at(source, "delete"), aim_at(destination, "write")) as (start, end):
            _check_ends(
                _direct(start).status is not None, _direct(end).status is None or moving.is_respelling(start, end)
            )
            _check_way(end.is_under_file)
            moving.move_claimed(self._call, start, end)

    def _snapshot(self, location: Location, action: Action) -> Snapshot | None:
        if location.status is None:
            return None
        is_replaced = action == "write" and not location.is_folder
        return take_to_replace(self._call, location) if is_replaced else take(self._call, location)


class Rehearsal(Disk):
    """Asks the policy as a real undo does, and changes nothing."""

    def __init__(self, call: FileCall) -> None:
        super().__init__(call)
        # What would be at each path that differs from the disk: something new, nothing, or what is at another path now.
        self._changed: dict[str, Lazy | str | None] = {}

    @contextmanager
    def claimed(self, path: str, action: Action) -> Iterator[tuple[Location, Snapshot | None]]:
        with self._call.clear(aim_at(path, action)) as location:
            found = self._find(_direct(location).path)
            if isinstance(found, str):
                with self._call.clear(aim_at(found, action)) as origin:
                    snapshot = self._snapshot(origin, action)
            else:
                snapshot = found() if found else None
            yield location, snapshot

    def is_empty(self, location: Location) -> bool:
        paths = [path for path in self._changed if path.startswith(f"{location.path}/")]
        if isinstance(origin := self._find(location.path), str):
            with self._call.folder_handles() as handles:
                paths += [f"{location.path}/{name}" for name in os.listdir(handles.open(origin))]
        return not any(map(self._exists, paths))

    def remove(self, location: Location, old: Snapshot) -> None:
        self._set(location.path, None)

    def put(self, location: Location, old: Snapshot | None, chosen: Version, new: Lazy) -> None:
        _check_way(self._is_under_file(location.path))
        self._set(location.path, new)

    def move(self, source: str, destination: str) -> None:
        with self._call.clear(aim_at(source, "delete")), self._call.clear(aim_at(destination, "write")) as end:
            _check_ends(self._exists(source), not self._exists(destination))
            _check_way(self._is_under_file(destination))
            found = self._find(source)
            if isinstance(found, str):
                with self._call.clear(aim_at(found, "read")) as start:
                    moving.check_access(self._call, start, end)
        inside = {path: one for path, one in self._changed.items() if path.startswith(f"{source}/")}
        self._set(source, None)
        self._set(destination, found)
        self._changed |= {destination + path.removeprefix(source): one for path, one in inside.items()}

    def _set(self, path: str, content: Lazy | str | None) -> None:
        folder = path.rpartition("/")[0]
        if content and self._call.tree.split(folder)[1] and not self._exists(folder):
            self._set(folder, lambda: Snapshot("folder", b"", ""))
        if content is None:
            self._changed = {other: one for other, one in self._changed.items() if not is_within(other, path)}
        self._changed[path] = content

    def _find(self, path: str) -> Lazy | str | None:
        """A text is the path on the disk that has the answer."""
        above = path
        while above and above not in self._changed:
            above = above.rpartition("/")[0]
        found = self._changed.get(above, above)
        if isinstance(found, str):
            return found + path.removeprefix(above)
        return found if above == path else None

    def _is_under_file(self, path: str) -> bool:
        above = path.rpartition("/")[0]
        while not self._exists(above):
            above = above.rpartition("/")[0]
        found = self._find(above)
        if not isinstance(found, str):
            return found is not None and found().kind != "folder"
        with self._call.clear(aim_at(found, "read")) as location:
            return not location.is_folder

    def _exists(self, path: str) -> bool:
        found = self._find(path)
        return exists(self._call, found) if isinstance(found, str) else found is not None


def aim_at(path: str, action: Action) -> Aim:
    return Aim(path, action, must_exist=False, follow=False, is_exact=True)


def exists(call: FileCall, path: str) -> bool:
    if not call.tree.split(path)[1]:
        return True
    try:
        with call.folder_handles() as handles:
            handles.status(path)
    except OSError:
        return False
    return True


def _direct(location: Location) -> Location:
    if location.path != location.asked:
        raise Refusal("its path leads somewhere else now")
    return location


def _check_way(is_under_file: bool) -> None:
    if is_under_file:
        raise Refusal("a file has taken the place of its folder")


def _check_ends(has_source: bool, is_free: bool) -> None:
    if not has_source:
        raise Refusal(NOT_THERE)
    if not is_free:
        raise Refusal("something else is at its old path now")
