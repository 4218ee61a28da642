"""What one caller can see of the files inside a container."""

from foldergate.access.patterns import plain
from foldergate.disk.paths import is_within
from foldergate.workspace.documents.containers import Member
from foldergate.workspace.results import Entry


def spelled(members: list[Member], path: str) -> str | None:
    """The member or the implied folder that `path` names, as the container spells it. None if there is none."""
    if any(is_within(member.path, path) for member in members):
        return path
    depth, wanted = path.count("/") + 1, plain(path)
    starts = {"/".join(member.path.split("/")[:depth]) for member in members}
    twins = [start for start in starts if plain(start) == wanted]
    return twins[0] if len(twins) == 1 else None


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
