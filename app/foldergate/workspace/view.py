"""The one door: a caller's view of the tree. Whatever reaches or names a served file goes through it."""

import difflib
import errno
import heapq
import operator
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from foldergate.access.patterns import folded, plain
from foldergate.access.policy import Access
from foldergate.access.record import CallRecord
from foldergate.disk.files import OpenFile, open_regular
from foldergate.disk.paths import join
from foldergate.errors import Denied, Refusal, TimedOut
from foldergate.workspace.files import Entry, kind_of
from foldergate.workspace.paths import readings, show
from foldergate.workspace.resolving import Hidden, Location, resolve
from foldergate.workspace.rights import Rights

if TYPE_CHECKING:
    from foldergate.workspace.workspace import Workspace

_MOST_HINT_CANDIDATES = 100


class WouldBlock(Exception):
    """A call that began on the event loop has met slow work. It is run again in a thread."""


class View:
    """Lives for one call. A path that the caller may not read answers exactly as a missing one does."""

    def __init__(self, workspace: "Workspace", access: Access, record: CallRecord, *, on_loop: bool = False) -> None:
        self.workspace = workspace
        self.tree = workspace.tree
        self.rights = Rights(access, self.tree, workspace.denied_folders, self.expect_slow_work)
        self.record = record
        self.on_loop = on_loop
        self.max_result_bytes = int(access.limits.max_result_bytes)
        self.deadline = time.monotonic() + access.limits.call_timeout_seconds

    @property
    def access(self) -> Access:
        return self.rights.access

    def expect_slow_work(self) -> None:
        if self.on_loop:
            raise WouldBlock

    def is_late(self) -> bool:
        return time.monotonic() >= self.deadline

    def check_deadline(self) -> None:
        if self.is_late():
            raise TimedOut

    def locate(self, text: str, *, follow: bool = True, is_exact: bool = False) -> Location:
        """Where the caller's `text` leads, whether or not anything is there. Raises Hidden or a Refusal.

        The path may be no more than the way to something readable; `read_denial` tells. With `is_exact`, `text` is a
        path of the tree already.
        """
        noted = len(self.record.paths)
        self.record.paths.append(text)
        paths = [text] if is_exact else self._readings(text)
        path = self.record.paths[noted] = paths[0] if len(paths) == 1 else self._likeliest(paths)
        location = self._resolve(path, follow)
        if location.path != path:
            self.record.paths.append(location.path)
        return location

    def read_denial(self, location: Location) -> str | None:
        """Why the caller may not read what is at `location`: both the name asked for and the file reached count."""
        denial = self.rights.denial("read", location.asked)
        if denial is None and location.path != location.asked:
            denial = self.rights.denial("read", location.path)
        return denial

    def find(self, text: str, *, follow: bool = True) -> Location:
        """Where `text` leads, if something that the caller can see is there."""
        try:
            location = self.locate(text, follow=follow)
        except Hidden as hidden:
            raise self.missing(text, str(hidden)) from None
        try:
            denial = self.read_denial(location)
            if denial and location.is_folder:
                # A link that the caller cannot see must not lead them on, even to a folder that they can.
                is_named = plain(location.asked) == plain(location.path) or self.rights.can_read(location.asked)
                if is_named and self._leads_somewhere(location.path):
                    return location
            if denial or location.status is None:
                raise self.missing(text, denial)
        except BaseException:
            os.close(location.folder)
            raise
        return location

    def find_entry(self, text: str) -> Entry:
        """The visible folder or file at `text`, links followed. It may be the top above named roots."""
        if self.tree.has_named_roots and not text.strip("./\\") and ".." not in text:
            self.record.paths.append(".")
            return Entry("", "", "folder")
        with self.find(text) as location:
            self.record.paths[-1] = location.path or "."
            return Entry(location.path.rpartition("/")[2], location.path, "folder" if location.is_folder else "file")

    def open(self, text: str) -> OpenFile:
        """Open the readable file that the caller's `text` names."""
        with self.find(text) as location:
            return self.open_at(location)

    def open_at(self, location: Location) -> OpenFile:
        """Open the file at a location that `find` returned."""
        if location.is_folder:
            raise Refusal(f"{show(location.asked)} is a folder. Use list_directory.", "a folder")
        file = None
        if location.status is not None and stat.S_ISREG(location.status.st_mode):  # opening a device can set it going
            file = open_regular(location.folder, location.names[0], location.path)
        if file is None:
            raise Refusal(f"{show(location.asked)} is a pipe, socket or device, not a file.", "not a regular file")
        return file

    @contextmanager
    def folder(self, path: str) -> Iterator[int]:
        """A handle on the folder at a path that this view gave out. Raises OSError if that has since changed."""
        self.expect_slow_work()
        if root := self.tree.split(path)[0]:
            self.rights.enter(root)
        with self.tree.folder(path, self.rights.meet) as handle:
            if path and not self.rights.can_enter(path):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
            yield handle

    def entries(self, folder: str) -> list[Entry]:
        """What the caller can see in a folder that this view gave out, by name."""
        return sorted(
            entry for entry in self.scan(folder) if self.rights.can_read(entry.path) or self._is_the_way(entry)
        )

    def missing(self, text: str, denial: str | None) -> Refusal:
        """The one answer for a path that is not there or that the caller may not see."""
        self.expect_slow_work()
        path = self._readings(text)[-1]
        message = f"No such file or folder: {show(path)}. {self._hint(path)}"
        return Denied(message, denial) if denial else Refusal(message, "not found")

    def _readings(self, text: str) -> list[str]:
        paths = readings(text)
        if self.workspace.takes_host_paths and text.startswith(("/", "~/")):
            self.expect_slow_work()
            if inside := self.tree.from_host_path(text):
                return readings(inside)
        return paths

    def _resolve(self, path: str, follow: bool) -> Location:
        root, inside = self.tree.split(path)
        if root is None:
            if not path:
                raise Refusal(
                    "That is the top of the tree, which holds only the roots. Use list_directory.", "a folder"
                )
            raise Hidden("no such root")
        if not root.is_local:
            self.expect_slow_work()
        try:
            # On the loop a missing name ends in `missing`, which moves the call to a thread to look again.
            return resolve(root, inside, self.rights, follow=follow, respell=not self.on_loop)
        except OSError as error:
            # An error from the disk would show that something is there.
            raise Hidden(self.rights.denial("read", path) or f"unreachable: {error.strerror}") from None

    def _likeliest(self, paths: list[str]) -> str:
        """Of the readings of a path with backslashes: the first that exists, else the one most of which exists."""
        self.expect_slow_work()
        depths = dict.fromkeys(reversed(paths), -1)
        for path in paths:
            with suppress(Hidden), self._resolve(path, follow=False) as location:
                if location.status is not None and (self.read_denial(location) is None or location.is_folder):
                    return path
                depths[path] = location.path.count("/") + 1 - len(location.names)
        return max(depths, key=depths.__getitem__)

    def scan(self, folder: str) -> Iterator[Entry]:
        """All in a folder, whether or not the caller may see it."""
        if not folder and self.tree.has_named_roots:
            for root in self.tree.roots.values():
                self.rights.enter(root)
                yield Entry(root.name, root.name, "folder")
            return
        with self.folder(folder) as handle, os.scandir(handle) as found:
            for count, entry in enumerate(found):
                if count % 1024 == 0:
                    self.check_deadline()
                path, kind = join(folder, entry.name), kind_of(entry)
                if kind == "folder":
                    try:
                        self.rights.meet(path, handle, entry.name)
                    except FileNotFoundError:
                        continue
                yield Entry(entry.name, path, kind)

    def _is_the_way(self, entry: Entry) -> bool:
        return entry.kind == "folder" and self.rights.can_enter(entry.path) and self._leads_somewhere(entry.path)

    def _leads_somewhere(self, top: str) -> bool:
        """Whether something readable lies under a folder. A rule such as `*/public` must not show every folder."""
        folders = [top]
        while top and folders:
            with suppress(OSError):
                for entry in self.scan(folders.pop()):
                    if self.rights.can_read(entry.path):
                        return True
                    if entry.kind == "folder" and self.rights.can_enter(entry.path):
                        folders.append(entry.path)
        return not top

    def _hint(self, path: str) -> str:
        """The nearest visible path. It is made from listings alone, so it tells nothing that they do not."""
        nearest = Entry("", "", "folder")
        for name in path.split("/"):
            closest = self._closest(nearest.path, name) if nearest.kind == "folder" else None
            if closest is None:
                where = nearest.path if nearest.kind == "folder" else nearest.path.rpartition("/")[0]
                top = "" if where else "Paths start at the top of the served tree. "
                return f'{top}Use list_directory(dir_path="{show(where)}"), or find_files to look for it by name.'
            nearest = closest
        if nearest.path == path:
            return "It is a link that leads to nothing that you can read."
        return f"Did you mean {show(nearest.path)}?"

    def _closest(self, folder: str, name: str) -> Entry | None:
        try:
            entries = self.entries(folder)
        except OSError:
            return None
        by_name = {folded(entry.name): entry for entry in entries} | {entry.name: entry for entry in entries}
        if found := by_name.get(name) or by_name.get(folded(name)):
            return found
        wanted = folded(name[:255])

        def same_letters(other: str) -> int:
            return sum(map(operator.eq, wanted, other)) + sum(map(operator.eq, wanted[::-1], other[::-1]))

        # difflib is slow, and a slip of the hand leaves most letters in place, counted from one end or the other.
        likely = heapq.nlargest(_MOST_HINT_CANDIDATES, by_name, key=same_letters)
        close = difflib.get_close_matches(wanted, likely, n=1, cutoff=0.75)
        return by_name[close[0]] if close else None
