"""What a copy is made from: the files that the caller can see in a folder, or in an archive or a mail."""

import math
import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from foldergate.disk.files import OpenFile, open_file
from foldergate.disk.walk import Category
from foldergate.errors import Refusal
from foldergate.workspace.call import FileCall
from foldergate.workspace.documents.containers import Member
from foldergate.workspace.members import entries_under
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Entry

MOST_ENTRIES = 10_000


class Source(NamedTuple):
    mode: int
    file: OpenFile | None = None  # None for a folder


class Sources:
    def __init__(self, call: FileCall, source: Location, *, unpacks: bool) -> None:
        """With `unpacks`, a container stands for a folder of its members."""
        self._call, self._source = call, source
        self.entries = [Entry(source.path, "folder" if source.is_folder else "file")]  # each after its folder
        self.left_out = 0  # links and special files
        # None for what lies on the disk itself.
        self._members: list[Member] | None = list(source.members) or None
        if (source.is_folder or unpacks) and (members := call.members.under(source)) is not None:
            self._members = members
            self.entries = [Entry(source.path, "folder"), *entries_under(members, source.path, math.inf)]
        elif source.is_folder:
            self._walk()
        elif not source.members:
            call.open_at(source).__exit__()  # refuses what is no regular file

    @property
    def holder(self) -> str:
        """The container that the entries are in; "" if they are on the disk."""
        return "" if self._members is None else self._source.holder

    def read(self) -> Generator[Source]:
        """One for each entry. A file is open until the next is asked for."""
        return self._from_disk() if self._members is None else self._from_container(self._members)

    def _walk(self) -> None:
        with closing(self._call.visible(self._source.path, math.inf, include_ignored=True)) as visible:
            for path, kind in visible:
                if kind in (Category.UNREADABLE, Category.GONE):
                    raise Refusal(f"The server cannot look into {show(path)}, so nothing was copied.", "unreadable")
                if kind in (Category.FOLDER, Category.FILE):
                    self.entries.append(Entry(path, "folder" if kind is Category.FOLDER else "file"))
                else:
                    self.left_out += 1
                if len(self.entries) > MOST_ENTRIES + 1:
                    message = f"{show(self._source.asked)} holds over {MOST_ENTRIES:,} entries. Copy it in parts."
                    raise Refusal(message, "too many entries")

    def _from_disk(self) -> Generator[Source]:
        for entry in self.entries:
            if entry.kind == "folder":
                with self._call.folder_handles() as handles:
                    yield Source(os.fstat(handles.open(entry.path)).st_mode)
            else:
                with self._opened(entry.path) as file:
                    yield Source(file.status.st_mode, file)

    def _from_container(self, members: list[Member]) -> Generator[Source]:
        by_path = {member.path: member for member in members}
        files = [by_path[entry.path] for entry in self.entries if entry.kind == "file"]
        with self._opened(self.holder) as holder:
            mode, done = holder.status.st_mode & 0o666, 0
            for entry in self.entries:
                if entry.kind == "folder":
                    yield Source(mode | (mode & 0o444) >> 2)  # whoever may read the container may enter
                    continue
                done += 1
                with self._call.workspace.containers.open(
                    holder, files[done - 1], *self._call.job, files[done:]
                ) as file:
                    yield Source(mode, file)

    @contextmanager
    def _opened(self, path: str) -> Iterator[OpenFile]:
        try:
            with self._call.folder_handles() as handles:
                file = open_file(handles, path)
        except OSError as error:
            message = f"The server cannot read {show(path)} ({error.strerror}), so nothing was copied."
            raise Refusal(message, error.strerror or "") from None
        with file:
            yield file
