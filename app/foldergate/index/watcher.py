"""Knows which paths may have changed since a walk saw them.

inotify queues an event before the writer's call returns. So once the queue has been drained, every change that had
finished by then is known. Every search walks the folders that cannot be watched. Files have no
watch of their own, so a write through a hard link made outside the tree is left for the next sweep to find.
"""

import errno
import os
import re
import select
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import structlog
from inotify_simple import INotify, flags

from foldergate.disk.handles import FolderHandles
from foldergate.disk.paths import join
from foldergate.disk.tree import Tree

log = structlog.get_logger()

_WRITES = flags.ATTRIB | flags.MODIFY | flags.CLOSE_WRITE
_FOLDER_EVENTS = _WRITES | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
_MOST_CHANGES = 20_000


@dataclass
class Changes:
    """What has happened since one walk began. A path stands for all that lies under it too."""

    paths: set[str] = field(default_factory=set)
    has_folders: bool = False
    folders: dict[int, list[str]] = field(default_factory=dict)  # by watch
    out_of_watches: bool = False

    def add(self, path: str, is_folder: bool) -> None:
        if "" in self.paths:
            return
        folder, _, name = path.rpartition("/")
        changes_rules = name in (".gitignore", ".git")
        self.paths.add(folder if changes_rules else path)
        self.has_folders |= is_folder or changes_rules
        if len(self.paths) > _MOST_CHANGES:
            self.paths = {""}


class Watcher:
    """One thread drains and reads `current`; another walks, between `begin` and `commit`."""

    def __init__(self, tree: Tree) -> None:
        self.inotify = INotify()
        self.lock = threading.RLock()
        self.current = Changes({""})
        self.last_event = 0.0
        self._next = Changes()
        self._tree = tree
        self._mount_table = open("/proc/self/mounts")  # noqa: SIM115 (open until `close`)
        self._mount_poll = select.poll()
        self._mount_poll.register(self._mount_table, select.POLLPRI)
        self._mounts = self._mounts_in_roots()
        self._roots = self._root_identities()

    def close(self) -> None:
        self.inotify.close()
        self._mount_table.close()

    def is_on_same_mounts(self) -> bool:
        """inotify says nothing when something is mounted over a folder."""
        return not self._mount_poll.poll(0) or self._mounts_in_roots() == self._mounts

    def drain(self) -> None:
        with self.lock:
            if (roots := self._root_identities()) != self._roots:
                self._roots = roots
                self._lose_track("a served folder was replaced")
            for watch, mask, _, name in self.inotify.read(timeout=0):
                self.last_event = time.monotonic()
                if mask & flags.Q_OVERFLOW:
                    self._lose_track("changes came faster than they could be read")
                for changes in (self.current, self._next):
                    for folder in changes.folders.get(watch, ()):
                        changes.add(join(folder, name) if name else folder, not name or bool(mask & flags.ISDIR))
                        if mask == flags.CREATE and self._is_hard_link(folder, name):
                            changes.add("", True)  # a write to it changes a file that could be anywhere

    def begin(self) -> set[str]:
        """Call it before a walk. Gives the paths that have changed since the last one."""
        with self.lock:
            self.drain()
            self._next = Changes()
            return set(self.current.paths)

    def watch_folder(self, folder: str, handle: int) -> bool:
        """Call it before the folder is listed. False if the folder cannot be watched."""
        with self.lock:
            try:
                watch = self.inotify.add_watch(f"/proc/self/fd/{handle}", _FOLDER_EVENTS)
            except OSError as error:
                self._next.out_of_watches |= error.errno == errno.ENOSPC
                return False
            self._next.folders.setdefault(watch, []).append(folder)
            return True

    def commit(self) -> None:
        """From now on `current` holds what has changed since the last `begin`."""
        with self.lock:
            old, new = self.current, self._next
            self.current = new
            self._unwatch(old.folders.keys() - new.folders.keys())
        if new.out_of_watches and not old.out_of_watches:
            log.warning("search walks some folders each time", reason="fs.inotify.max_user_watches is too low")

    def _is_hard_link(self, folder: str, name: str) -> bool:
        with suppress(OSError), FolderHandles(self._tree) as handles:
            handle = handles.open(folder)
            return os.stat(name, dir_fd=handle, follow_symlinks=False).st_nlink > 1
        return False

    def _unwatch(self, watches: set[int]) -> None:
        for count, watch in enumerate(watches):
            with suppress(OSError):  # it went with its folder
                self.inotify.rm_watch(watch)
            if count % 1000 == 999:  # each removal queues an event
                self.drain()

    def _lose_track(self, reason: str) -> None:
        log.warning("searches scan until the index has caught up", reason=reason)
        for changes in (self.current, self._next):
            changes.add("", True)

    def _root_identities(self) -> list[tuple[int, int] | None]:
        identities: list[tuple[int, int] | None] = []
        for root in self._tree.roots.values():
            try:
                status = os.stat(root.path, follow_symlinks=False) if root.is_local else None
            except OSError:
                status = None
            identities.append(status and (status.st_dev, status.st_ino))
        return identities

    def _mounts_in_roots(self) -> list[list[str]]:
        """Each mount's number, device, folder on that device and mount point. A bind mount differs in the third."""
        roots = [root.path for root in self._tree.roots.values()]
        mounts = []
        for line in os.fsdecode(Path("/proc/self/mountinfo").read_bytes()).split("\n")[:-1]:
            fields = line.split(" ")[:5]
            point = Path(re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), fields[4]))
            if any(point.is_relative_to(root) or root.is_relative_to(point) for root in roots):
                mounts.append(fields)
        return mounts
