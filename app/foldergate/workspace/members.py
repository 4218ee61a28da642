"""What one caller can see of the files inside a container."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from foldergate.access.patterns import plain
from foldergate.disk.files import OpenFile, open_regular
from foldergate.disk.paths import is_within
from foldergate.errors import Refusal
from foldergate.formats.names import Kind
from foldergate.processes.helper import Deadline
from foldergate.processes.protocol import Unreadable
from foldergate.workspace.documents import CHANGED, kind_of_file, naming
from foldergate.workspace.documents.containers import Containers, Member
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Entry
from foldergate.workspace.rights import Rights


class Members:
    """Each method takes a location whose container the caller may read."""

    def __init__(self, containers: Containers, rights: Rights, job: tuple[str, Deadline]) -> None:
        self._containers, self._can_read, self._job = containers, rights.can_read, job

    def find(self, location: Location) -> None:
        """Set the location's members: the readable ones at or under its path, or else under its one look-alike."""
        path, everything = location.path, self._all(location) or []
        found = [member for member in everything if is_within(member.path, path) and self._can_read(member.path)]
        if not found:
            wanted = plain(path)
            alike = (member for member in everything if plain(_start_of(member.path, path)) == wanted)
            found = [member for member in alike if self._can_read(member.path)]
        spellings = {_start_of(member.path, path) for member in found}
        if len(spellings) == 1:
            location.path, location.members = spellings.pop(), found

    def open(self, location: Location) -> OpenFile:
        with _container_at(location) as holder:
            if holder is None:
                raise Refusal(*CHANGED)
            return self._containers.open(holder, location.members[0], *self._job)

    def under(self, location: Location) -> list[Member] | None:
        """The readable ones. None unless the location is a container or a folder in one."""
        if location.members and location.is_folder:
            return list(location.members)
        if location.members:
            first, *inside = location.members
            if first.kind is not Kind.CONTAINER:
                return None
            if first.problem:
                with naming(first.path):
                    raise Unreadable(first.problem)
            return inside
        is_file = location.status is not None and stat.S_ISREG(location.status.st_mode)
        everything = self._all(location) if is_file else None
        return None if everything is None else [member for member in everything if self._can_read(member.path)]

    def refuse_change(self, location: Location) -> None:
        with _container_at(location) as holder:
            if holder:
                raise Refusal(
                    f"{show(location.asked)} is inside an archive or a mail, so it can only be read. "
                    "Nothing was changed.",
                    "inside a container",
                )

    def _all(self, location: Location) -> list[Member] | None:
        with _container_at(location) as holder:
            return self._containers.members(holder, *self._job) if holder else None


@contextmanager
def _container_at(location: Location) -> Iterator[OpenFile | None]:
    """The first of the location's names. None if that is no container."""
    file = open_regular(location.folder, location.names[0], location.holder)
    with file or nullcontext():
        yield file if file and kind_of_file(file) is Kind.CONTAINER else None


def _start_of(path: str, like: str) -> str:
    """As many of the names in `path` as `like` has."""
    return "/".join(path.split("/")[: like.count("/") + 1])


def entries_under(members: list[Member], top: str, depth: float) -> list[Entry]:
    """Level by level. A container within `top` is a file, which is listed by naming it."""
    files = {member.path for member in members}
    entries: dict[str, Entry] = {}
    for member in members:
        if not member.path.startswith(f"{top}/"):
            continue
        path = top
        for level, name in enumerate(member.path[len(top) + 1 :].split("/"), 1):
            path = f"{path}/{name}"
            if level > depth:
                break
            if path == member.path:
                entries[path] = Entry(path, "file", member.size, member.modified)
            elif path in files:
                break
            else:
                entries[path] = Entry(path, "folder")
    return sorted(entries.values(), key=_listed_order)


def _listed_order(entry: Entry) -> tuple[int, str, bool]:
    return entry.path.count("/"), entry.path.rpartition("/")[0], entry.kind != "folder"
