"""One call's way to the files: its caller's rights, its deadline, its record, and where its paths lead."""

import os
import stat
import time
from collections.abc import Generator
from contextlib import suppress
from typing import NamedTuple

from foldergate.access.patterns import plain
from foldergate.access.policy import Access
from foldergate.access.record import CallRecord, printable
from foldergate.config.policy import Action
from foldergate.disk.files import OpenFile, open_regular
from foldergate.disk.handles import FolderHandles
from foldergate.disk.walk import Category, Walker
from foldergate.errors import Denied, Refusal, TimedOut, WouldBlock
from foldergate.processes.helper import Deadline
from foldergate.workspace.hints import hint, not_hidden
from foldergate.workspace.members import Members
from foldergate.workspace.paths import readings, show
from foldergate.workspace.resolving import Hidden, Location, resolve
from foldergate.workspace.results import Entry
from foldergate.workspace.rights import Rights
from foldergate.workspace.workspace import Workspace

# Reasons for a refusal that the policy has no part in.
NOT_FOUND, A_ROOT = "not found", "a root"


class Aim(NamedTuple):
    text: str  # the path as the caller wrote it
    action: Action = "read"
    must_exist: bool = True
    follow: bool = True  # whether a link at the end stands for its target
    is_exact: bool = False  # whether `text` is a path of the tree already, in which a backslash is part of a name


class FileCall:
    """A path that the caller may not read answers exactly as a missing one does."""

    def __init__(self, workspace: Workspace, access: Access, record: CallRecord, *, on_loop: bool = False) -> None:
        self.workspace = workspace
        self.tree = workspace.tree
        self.rights = Rights(access, self.tree, workspace.denied_folders, on_loop=on_loop)
        self.record = record
        self.on_loop = on_loop
        self.deadline = time.monotonic() + access.limits.call_timeout_seconds

    @property
    def access(self) -> Access:
        return self.rights.access

    @property
    def job(self) -> tuple[str, Deadline]:
        """The user and the deadline, for work in a helper process."""
        return self.access.caller.user, lambda: self.deadline

    @property
    def members(self) -> Members:
        return Members(self.workspace.containers, self.rights, self.job)

    def expect_slow_work(self) -> None:
        if self.on_loop:
            raise WouldBlock

    def is_late(self) -> bool:
        return time.monotonic() >= self.deadline

    def check_deadline(self) -> None:
        if self.is_late():
            raise TimedOut

    def clear(self, aim: Aim) -> Location:
        """Where the aim leads, if the caller may act there. Every access to a named path is decided here."""
        try:
            location = self._locate(aim)
        except Hidden as hidden:
            raise self._missing(aim.text, str(hidden)) if aim.must_exist else _forbidden(aim, str(hidden)) from None
        try:
            if location.is_under_file:
                self._enter_container(aim, location)
            if aim.must_exist:
                self._check_visible(aim, location)
            if aim.action != "read":
                self._check_change(aim, location)
        except BaseException:
            os.close(location.folder)
            raise
        return location

    def find_entry(self, text: str) -> Entry:
        """The visible folder or file at `text`, links followed. It may be the top above named roots."""
        if self.tree.has_named_roots and not text.strip("./\\") and ".." not in text:
            self.record.paths.append(".")
            return Entry("", "folder")
        with self.clear(Aim(text)) as location:
            self.record.paths[-1] = location.path or "."
            return Entry(location.path, "folder" if location.is_folder else "file")

    def open_at(self, location: Location) -> OpenFile:
        """Open the file at a location that `clear` returned."""
        if location.is_folder:
            raise Refusal(f"{show(location.asked)} is a folder. Use list_directory.", "a folder")
        if location.members:
            return self.members.open(location)
        file = None
        if location.status is not None and stat.S_ISREG(location.status.st_mode):  # opening a device can set it going
            file = open_regular(location.folder, location.names[0], location.path)
        if file is None:
            raise Refusal(f"{show(location.asked)} is a pipe, socket or device, not a file.", "not a regular file")
        return file

    def holder_of(self, path: str) -> str | None:
        """The file on the disk that `path` names or leads through, if the caller may read it."""
        with suppress(Hidden, Refusal), self._resolve(path, follow=False) as location:
            is_file = location.status is not None and stat.S_ISREG(location.status.st_mode)
            if (is_file or location.is_under_file) and self.rights.can_read(location.holder):
                return location.holder
        return None

    def folder_handles(self) -> FolderHandles:
        """Each folder that is opened through these is shown to the caller's rights first."""
        self.expect_slow_work()
        return FolderHandles(self.tree, self.rights.meet)

    def walker(self, handles: FolderHandles, *, include_ignored: bool) -> Walker:
        """It enters only the folders in which the caller could read something. Its entries are not yet checked."""

        def may_enter(folder: str) -> bool:
            self.check_deadline()
            if self.tree.split(folder)[0] and (not folder or self.rights.can_enter(folder)):
                handles.open(folder)  # which may show it to be a denied folder under a new name
            return not folder or self.rights.can_enter(folder)

        return Walker(handles, may_enter, include_ignored=include_ignored)

    def visible(self, top: str, depth: float, *, include_ignored: bool) -> Generator[tuple[str, Category]]:
        """What the caller can see under a folder that `clear` has passed, level by level."""
        if root := self.tree.split(top)[0]:
            os.close(root.open())  # refuses a root that is unavailable, which would otherwise look empty
        with self.folder_handles() as handles:
            for path, kind in self.walker(handles, include_ignored=include_ignored).by_level(top, depth):
                if self._can_see(handles, path, kind):
                    yield path, kind

    def _can_see(self, handles: FolderHandles, path: str, kind: Category) -> bool:
        self.check_deadline()
        if root := self.tree.roots.get(path):
            self.rights.enter(root)
        elif kind in (Category.FOLDER, Category.IGNORED):
            folder, _, name = path.rpartition("/")
            try:
                self.rights.meet(path, handles.open(folder), name)
            except OSError:
                return False
        return self.rights.can_read(path) or (kind is Category.FOLDER and self._leads_somewhere(path))

    def _leads_somewhere(self, top: str) -> bool:
        """Whether something readable lies under a folder. A rule such as `*/public` must not show every folder."""
        if top and self.rights.can_enter(top):
            with suppress(OSError), self.folder_handles() as handles:
                for path, kind in self.walker(handles, include_ignored=True).by_level(top):
                    if self.rights.can_read(path) and self._can_see(handles, path, kind):
                        return True
        return not top

    def _locate(self, aim: Aim) -> Location:
        noted = len(self.record.paths)
        self.record.paths.append(aim.text)
        paths = [aim.text] if aim.is_exact else self._readings(aim.text)
        path = self.record.paths[noted] = paths[0] if len(paths) == 1 else self._likeliest(paths)
        try:
            location = self._resolve(path, aim.follow)
        except Hidden as hidden:
            if hidden.target:
                self.record.note("denied", [hidden.target])
            raise
        if location.path != path:
            self.record.paths.append(location.path)
            self.record.links[path] = location.path
        return location

    def _enter_container(self, aim: Aim, location: Location) -> None:
        """Find the location's members. One that may not be read, or whose container may not, is left missing."""
        self.expect_slow_work()
        inner = "/".join(location.names[1:])
        # Where a link leads into a container, the path as it was asked names no container.
        asked = location.asked.removesuffix(f"/{inner}")
        if denial := self._denial("read", asked, location.holder):
            raise self._missing(aim.text, denial) if aim.must_exist else _forbidden(aim, denial)
        if aim.action != "read":
            self.members.refuse_change(location)
        elif not self._denial("read", location.asked, location.path):
            self.members.find(location)

    def _denial(self, action: Action, asked: str, *others: str) -> str | None:
        for path in (asked, *others):
            if denial := self.rights.denial(action, path):
                return denial if path == asked else f"leads to {show(path)}: {denial}"
        return None

    def _check_visible(self, aim: Aim, location: Location) -> None:
        denial = self._denial("read", location.asked, location.path)
        if denial and location.is_folder:
            # A link that the caller cannot see must not lead them on, even to a folder that they can.
            is_named = plain(location.asked) == plain(location.path) or self.rights.can_read(location.asked)
            if is_named and self._leads_somewhere(location.path):
                return
        if denial or (location.status is None and not location.members):
            raise self._missing(aim.text, denial)

    def _check_change(self, aim: Aim, location: Location) -> None:
        # A change makes the folders that are missing on its way, so it needs the right to write them too.
        new_folders = (location.path.rsplit("/", count)[0] for count in range(1, len(location.names)))
        if denial := self._denial(aim.action, location.asked, location.path, *new_folders):
            raise _forbidden(aim, denial)
        if location.names == ["."]:
            raise Refusal(f"{show(location.asked)} is the served folder itself. Name something in it.", A_ROOT)

    def _missing(self, text: str, denial: str | None) -> Refusal:
        """The one answer for a path that is not there or that the caller may not see."""
        self.expect_slow_work()
        path = self._readings(text)[-1]
        message = f"No such file or folder: {show(path)}. {hint(path, self.access, self._visible_in)}"
        return Denied(message, denial) if denial else Refusal(message, NOT_FOUND)

    def _visible_in(self, folder: str) -> Generator[tuple[str, Category]]:
        def may_see(path: str) -> bool:
            self.check_deadline()
            return self.rights.can_enter(path)

        with suppress(OSError), self.folder_handles() as handles:
            entries = not_hidden(handles, folder, self.access, may_see)
            yield from (entry for entry in entries if self._can_see(handles, *entry))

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
        # On the loop a missing name ends in `_missing`, which moves the call to a thread to look again.
        return resolve(root, inside, self.rights, follow=follow, respell=not self.on_loop)

    def _likeliest(self, paths: list[str]) -> str:
        """Of the readings of a path with backslashes: the first that exists, else the one most of which exists."""
        self.expect_slow_work()
        depths = dict.fromkeys(reversed(paths), -1)
        for path in paths:
            with suppress(Hidden), self._resolve(path, follow=False) as location:
                is_visible = location.is_folder or not self._denial("read", location.asked, location.path)
                if location.status is not None and is_visible:
                    return path
                depths[path] = location.path.count("/") + 1 - len(location.names)
        return max(depths, key=depths.__getitem__)


def _forbidden(aim: Aim, reason: str) -> Denied:
    """The same whether or not anything is there, and wherever a link leads."""
    return Denied(f"You may not {aim.action} {printable(aim.text)}. Nothing was changed.", reason)
