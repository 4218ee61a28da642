"""A server's side of the index: sees to it that somebody keeps one, and asks what it is good for before each search."""

import fcntl
import hashlib
import json
import os
import shutil
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, NamedTuple

import structlog

from foldergate.access.policy import Policy
from foldergate.config.settings import Settings
from foldergate.workspace.search.private import PrivatePaths
from foldergate.workspace.search.process import Helper, Recipe
from foldergate.workspace.search.source import Place
from foldergate.workspace.search.walk import Trail, Walker
from foldergate.workspace.tree import Tree

if TYPE_CHECKING:
    from foldergate.workspace.search.table import Table

log = structlog.get_logger()

SOCKET = "socket"
FEWEST_FILES = 250  # fewer are scanned about as fast as an index is asked
_ANSWER_SECONDS = 1
_RECOUNT_SECONDS = 15
_LONGEST_PAUSE_SECONDS = 600
_ABANDONED_SECONDS = 30 * 24 * 3600


class IndexStatus(NamedTuple):
    state: Literal["building", "ready", "scanning"]
    reason: str = ""  # why searches scan
    files: int = 0
    size: int = 0  # bytes on disk


def index_status(settings: Settings) -> IndexStatus:
    """The state of the index for these settings. Any process may ask."""
    return _ask(_folder_of(settings))[2]


def _folder_of(settings: Settings) -> Path:
    roots = repr(sorted((name, os.fspath(root.path)) for name, root in settings.roots.items()))
    return settings.state_path / "cache" / "index" / hashlib.sha256(roots.encode()).hexdigest()[:16]


def _ask(folder: Path) -> tuple[str | None, list[str], IndexStatus]:
    """The current table's name, the paths that have changed since it was written, and the state."""
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as asker:
        asker.settimeout(_ANSWER_SECONDS)
        with socket_address(folder) as address:
            asker.connect(address)
        name, changed, status = json.loads(b"".join(iter(lambda: asker.recv(65536), b"")))
        return name, changed, IndexStatus(*status)
    return None, [""], IndexStatus("scanning", "no process keeps an index; the log says why")


@contextmanager
def socket_address(folder: Path) -> Iterator[str]:
    """A short way to the socket, because its own path may be longer than an address can be."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{handle}/{SOCKET}"
    finally:
        os.close(handle)


class Index:
    def __init__(self, settings: Settings, place: Place) -> None:
        self._settings, self._place = settings, place
        self._folder = _folder_of(settings)
        self.status = IndexStatus("scanning", "the server is starting")
        self._is_wanted = False
        self.table: Table | None = None
        self._loading = threading.Lock()
        self._keeper: tuple[IO[bytes], Helper] | None = None  # the lock and the process, if this server has them
        self._not_before = 0.0
        self._pause = 0.25

    def current(self) -> "tuple[Table | None, list[str]]":
        """The table, and the paths for which it cannot be trusted at this moment. "" stands for the whole tree."""
        for _ in range(2 * self._is_wanted):  # a table can be replaced between the answer and its opening
            name, changed, _ = _ask(self._folder)
            if name is None:
                break
            if table := self._load(name):
                return table, changed + table.survey.unwatched
        return self.table, [""]

    def tend(self) -> None:
        """Call it a few times a second, from one thread."""
        if self._keeper and not self._keeper[1].is_alive():
            lived = time.monotonic() - self._keeper[1].since
            self.close()
            self._pause = 0.25 if lived > _LONGEST_PAUSE_SECONDS else min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
            self._not_before = time.monotonic() + self._pause
        if not self._is_wanted and time.monotonic() >= self._not_before:
            if reason := self._reason_to_scan():
                self._not_before = time.monotonic() + _RECOUNT_SECONDS
                self._report(IndexStatus("scanning", reason))
            self._is_wanted = not reason
        if not self._is_wanted:
            return
        try:
            if not self._keeper and time.monotonic() >= self._not_before:
                self._stand_for_keeper()
        except OSError as error:
            self._report(IndexStatus("scanning", f"the index cannot be kept: {error.strerror}"))
            return
        name, _, status = _ask(self._folder)
        if name and not self._load(name):  # now, so that no search has to wait for it
            status = IndexStatus("building")
        if status.state == "scanning" and not name:  # nobody answered
            is_paused = time.monotonic() < self._not_before
            status = IndexStatus("scanning", "the index's process stopped") if is_paused else IndexStatus("building")
        self._report(status)

    def close(self) -> None:
        if self._keeper:
            (lock, process), self._keeper = self._keeper, None
            with lock:
                process.end()

    def _report(self, status: IndexStatus) -> None:
        if status[:2] != self.status[:2]:
            log.info("search index", **{name: value for name, value in status._asdict().items() if value})
        self.status = status

    def _reason_to_scan(self) -> str | None:
        tree = self._place.tree
        if not sys.platform.startswith("linux"):
            return "this system has no inotify"
        if not any(root.is_local for root in tree.roots.values()):
            return "changes on a network or FUSE mount cannot be watched"
        private = PrivatePaths(Policy(self._settings))

        def may_enter(folder: str) -> bool:
            root, _ = tree.split(folder)
            return root is None or (root.is_local and folder not in private)

        with Trail(tree) as trail:
            if len(list(islice(Walker(trail, may_enter).walk(""), FEWEST_FILES))) < FEWEST_FILES:
                return f"there are fewer than {FEWEST_FILES} local files"
        return None

    def _stand_for_keeper(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = _locked(self._folder)
        if lock is None:
            return
        for other in self._folder.parent.iterdir():  # left by servers of other roots
            if time.time() - other.stat().st_mtime > _ABANDONED_SECONDS and (unused := _locked(other)):
                with unused:
                    shutil.rmtree(other)
        for name, root in self._place.tree.roots.items():
            if not root.is_local:
                log.info("search scans a root", root=name, reason="changes on its mount cannot be watched")
        process = Helper(Recipe(self._place, f"{__package__}.indexer:keep_index"))
        self._keeper = lock, process
        # A new Tree, because mounts may have changed since the server started.
        place = Place(Tree(self._settings.roots), self._place.documents_cache)
        process.start((self._settings, place, self._folder), seconds=0)

    def _load(self, name: str) -> "Table | None":
        from foldergate.workspace.search.sealed import Damaged  # numpy is slow to load, and a small tree never needs it
        from foldergate.workspace.search.table import Table

        with self._loading, suppress(Damaged):
            if not (self.table and self.table.name == name and self.table.intact()):
                self.table = Table(self._folder / name, self.table)
            return self.table
        return None


def _locked(folder: Path) -> IO[bytes] | None:
    lock = open(folder / "lock", "ab")  # noqa: SIM115 (the lock lasts as long as the file is open)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock
