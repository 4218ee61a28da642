"""What one caller can see of the files inside a container."""

from collections.abc import Callable

from foldergate.access.patterns import plain
from foldergate.disk.paths import is_within
from foldergate.workspace.documents.containers import Member
from foldergate.workspace.results import Entry


def named(members: list[Member], path: str, can_read: Callable[[str], bool]) -> list[Member]:
    """The readable members at or under `path`, or else under its one look-alike."""
    if exact := [member for member in members if is_within(member.path, path) and can_read(member.path)]:
        return exact
    wanted = plain(path)
    alike = [member for member in members if plain(start_of(member.path, path)) == wanted and can_read(member.path)]
    return alike if len({start_of(member.path, path) for member in alike}) == 1 else []


def start_of(path: str, like: str) -> str:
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
