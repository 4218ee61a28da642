"""The files inside archives and mails. Each is unpacked into the cache, and then read like any other file."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from foldergate.disk.files import OpenFile, Stamp
from foldergate.disk.paths import order
from foldergate.errors import Refusal
from foldergate.formats.names import Kind
from foldergate.processes.helper import Deadline
from foldergate.processes.protocol import Reply, Unreadable
from foldergate.workspace.documents import CHANGED, Documents, naming, wait_for
from foldergate.workspace.documents.cache import Stored, key_of, look_up

LISTING_JOB = ("containers.jobs:listing",)
# Each job reads the whole container, so members that will be needed soon are unpacked together.
_BYTES_AT_ONCE = 16 * 2**20


class Member(NamedTuple):
    path: str  # from the top of the tree
    size: int
    kind: Kind
    modified: float
    problem: str  # why it cannot be read, if that is known
    holder: str  # the outermost container, which is a file on the disk
    holder_stamp: Stamp

    @property
    def inner_path(self) -> str:
        return self.path[len(self.holder) + 1 :]

    @property
    def stamp(self) -> Stamp:
        """It changes with the holder's, and a digest in place of the inode tells the members apart."""
        digest = hashlib.sha256(repr((self.holder_stamp, self.inner_path)).encode()).digest()
        return self.holder_stamp._replace(inode=int.from_bytes(digest), size=self.size)

    @property
    def key(self) -> str:
        """Of its bytes in the cache."""
        return key_of(("member",), self.stamp)


@dataclass(slots=True)
class MemberFile(OpenFile):
    """The handle is on the member's entry in the cache, which holds a few more bytes after the member's own."""

    member: Member

    @property
    def size(self) -> int:
        return self.member.size

    @property
    def stamp(self) -> Stamp:
        return self.member.stamp

    @property
    def modified(self) -> float:
        return self.member.modified

    def has_changed(self) -> bool:
        return False


def member_file(member: Member, handle: int) -> MemberFile:
    """Takes over the handle."""
    return MemberFile(member.path, handle, os.fstat(handle), member)


def members_in(listing: Stored, holder: OpenFile) -> list[Member]:
    """In path order."""
    members, stamp = [], holder.stamp
    for path, size, kind, modified, problem in listing.details():
        # An archive names no time zone. Taken as UTC, its dates are shown as it has them.
        seconds = datetime.fromisoformat(modified).replace(tzinfo=UTC).timestamp() if modified else holder.modified
        members.append(Member(f"{holder.path}/{path}", size, Kind(kind), seconds, problem, holder.path, stamp))
    return sorted(members, key=lambda member: order(member.path))


class Containers:
    """It knows no policy: whoever asks must check each member's path."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents

    def members(self, holder: OpenFile, user: str | None, deadline: Deadline) -> list[Member]:
        """All of them, those of containers within it too."""
        return members_in(self._documents.result(LISTING_JOB, holder, user, deadline), holder)

    def open(
        self, holder: OpenFile, member: Member, user: str | None, deadline: Deadline, upcoming: Iterable[Member] = ()
    ) -> MemberFile:
        """`upcoming` are other members of the same holder, in the order in which they will be wanted."""
        if holder.stamp != member.holder_stamp:
            raise Refusal(*CHANGED)
        with naming(member.path):
            if member.problem:
                raise Unreadable(member.problem)
            stored = look_up(self._documents.cache.folder, member.key)
            if stored is None:
                wanted = _bundle(member, upcoming)
                stored = wait_for(
                    self._documents.start(lambda file: self._unpack(file, wanted, user, deadline), holder), deadline
                )
        return member_file(member, os.dup(stored.handle))

    def _unpack(self, holder: OpenFile, members: list[Member], user: str | None, deadline: Deadline) -> Stored:
        """Puts them all in the cache, and gives the first."""
        job = ("containers.jobs:content", *(member.inner_path for member in members))
        try:
            sizes, body = self._documents.run_on(job, holder, user, deadline)
        except Unreadable:
            if len(members) == 1:
                raise
            return self._unpack(holder, members[:1], user, deadline)  # another one may be the damaged one
        if sizes[0] != members[0].size:
            raise Unreadable("it is damaged or cut short")
        cache, start = self._documents.cache, sizes[0]
        first = cache.put(members[0].key, Reply(None, body[:start]))
        for member, size in zip(members[1:], sizes[1:], strict=True):
            if size == member.size:
                cache.put(member.key, Reply(None, body[start : start + size]))
            start += size
        return first


def _bundle(first: Member, upcoming: Iterable[Member]) -> list[Member]:
    members, size = [first], first.size
    for member in upcoming:
        size += member.size
        if size > _BYTES_AT_ONCE:
            break
        if not member.problem:
            members.append(member)
    return members
