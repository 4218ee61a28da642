"""The jobs that list what a container holds and give its members' bytes. Both go through containers within it."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from foldergate.formats.containers import archive, mail, outlook
from foldergate.formats.containers.members import MAX_MEMBERS, TOO_MANY, Member, by_path
from foldergate.formats.names import COMPOUND_FILE, HEAD_BYTES, ZIP, Kind, kind_of
from foldergate.processes.protocol import Reply, Unreadable

MAX_DEPTH = 4  # containers within each other, the outermost too
MAX_MEMBER_BYTES = 128 * 2**20
MAX_UNPACKED_BYTES = 2**30
_DAMAGED = "it is damaged or cut short"


class Listed(NamedTuple):
    path: str  # within the outermost container, such as 2026/mail.eml/invoice.pdf
    size: int
    kind: Kind
    modified: str  # ISO 8601, in whatever time zone the archive was made; empty if not known
    problem: str  # why it cannot be opened, if that is known already; completes "cannot be read: "


def listing(data: bytes) -> Reply:
    """The details are a Listed for each file, a container before its members. Folders are only implied."""
    return Reply(list(_Lister().walk(_members(data), "", 1)))


def content(data: bytes, *paths: str) -> Reply:
    """The body is the bytes of these members, one after the other, and the details are their sizes."""
    pieces = dict(_find(data, list(paths), 1))
    return Reply([len(pieces[path]) for path in paths], b"".join(pieces[path] for path in paths))


class _Lister:
    def __init__(self) -> None:
        self._count = 0
        self._unpacked = 0

    def walk(self, members: dict[str, Member], prefix: str, depth: int) -> Iterator[Listed]:
        self._count += len(members)
        self._unpacked += sum(member.size for member in members.values())
        _check_totals(self._count, self._unpacked)
        for name, member in members.items():
            kind, problem, inner = kind_of(name, b""), "", {}
            try:
                kind = kind_of(name, _read(member, HEAD_BYTES))
                if kind is Kind.CONTAINER:
                    _check_depth(depth + 1)
                    inner = _inner_members(_read(member, member.size))
            except Unreadable as cause:
                problem = str(cause)
            modified = member.modified.isoformat() if member.modified else ""
            yield Listed(prefix + name, member.size, kind, modified, problem)
            yield from self.walk(inner, f"{prefix}{name}/", depth + 1)


def _find(data: bytes, paths: list[str], depth: int) -> Iterator[tuple[str, bytes]]:
    _check_depth(depth)
    members = _members(data)
    wanted: dict[str, list[str]] = {}  # for each member, the paths within it; "" is the member itself
    for path in paths:
        parts = path.split("/")
        leads = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
        name = next((lead for lead in leads if lead in members), None)
        if name is None:
            raise Unreadable("it is not in its container")
        wanted.setdefault(name, []).append(path[len(name) + 1 :])
    _check_size(sum(members[name].size for name in wanted))
    for name, inner in wanted.items():
        body = _read(members[name], members[name].size)
        if "" in inner:
            yield name, body
        if deeper := [path for path in inner if path]:
            if kind_of(name, body[:HEAD_BYTES]) is not Kind.CONTAINER:
                raise Unreadable("it is not in its container")
            yield from ((f"{name}/{path}", found) for path, found in _find(body, deeper, depth + 1))


def _members(data: bytes) -> dict[str, Member]:
    if data.startswith(ZIP):
        members = archive.members(data)
    else:
        members = (outlook.parse(data) if data.startswith(COMPOUND_FILE) else mail.parse(data)).members()
    _check_totals(len(members), sum(member.size for member in members))
    return by_path(members)


def _inner_members(data: bytes) -> dict[str, Member]:
    try:
        return _members(data)
    except (Unreadable, MemoryError):
        raise
    except Exception:  # the parsers fail in many ways, and the files beside this one are still worth listing
        raise Unreadable(_DAMAGED) from None


def _read(member: Member, size: int) -> bytes:
    _check_size(member.size)
    try:
        with member.open() as stream:
            return stream.read(size)  # never more than is declared, and zipfile checks it at the end
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError):
        raise Unreadable(_DAMAGED) from None


def _check_totals(count: int, unpacked: int) -> None:
    if count > MAX_MEMBERS:
        raise Unreadable(TOO_MANY)
    if unpacked > MAX_UNPACKED_BYTES:
        raise Unreadable(f"it would unpack to more than {MAX_UNPACKED_BYTES // 2**30} GiB")


def _check_size(size: int) -> None:
    if size > MAX_MEMBER_BYTES:
        raise Unreadable(f"it would unpack to more than {MAX_MEMBER_BYTES // 2**20} MiB")


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Unreadable(f"it is nested in more than {MAX_DEPTH - 1} archives or mails")
