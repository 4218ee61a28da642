"""A worker's side of the index: sees to it that somebody keeps one, and asks what it is good for before each search."""

import shutil
import sys
import threading
import time
from contextlib import suppress
from itertools import islice
from typing import IO, TYPE_CHECKING

import structlog

from foldergate.access.policy import Policy
from foldergate.config.settings import Settings
from foldergate.disk.handles import FolderHandles
from foldergate.disk.tree import Tree
from foldergate.disk.walk import Walker
from foldergate.index.entries import Signer
from foldergate.index.private import PrivatePaths
from foldergate.index.status import IndexStatus, ask, index_folder
from foldergate.processes.locks import try_lock

if TYPE_CHECKING:  # numpy is slow to load, and a small tree never needs it
    from foldergate.index.table import Table

log = structlog.get_logger()

FEWEST_FILES = 250  # fewer are scanned about as fast as an index is asked
_RECOUNT_SECONDS = 15
_LONGEST_PAUSE_SECONDS = 600
_ABANDONED_SECONDS = 30 * 24 * 3600


class Index:
    def __init__(self, settings: Settings, tree: Tree, sign: Signer) -> None:
        self._settings, self._tree, self._sign = settings, tree, sign
        self._folder = index_folder(settings)
        self.status = IndexStatus("scanning", "the server is starting")
        self._is_wanted = False
        self._table: Table | None = None
        self._loading = threading.Lock()
        self._not_before = 0.0
        self._pause = 0.25

    def current(self) -> "tuple[Table | None, list[str]]":
        """The table, and the paths for which it cannot be trusted at this moment. "" stands for the whole tree."""
        for _ in range(2 * self._is_wanted):  # a table can be replaced between the answer and its opening
            name, changed, _ = ask(self._folder)
            if name is None:
                break
            if table := self._load(name):
                return table, changed + table.survey.unwatched
        return self._table, [""]

    def tend(self, closing_down: threading.Event) -> None:
        """Call it a few times a second, from one thread."""
        is_paused = time.monotonic() < self._not_before
        if not self._is_wanted and not is_paused:
            if reason := self._reason_to_scan():
                self._not_before = time.monotonic() + _RECOUNT_SECONDS
                self._report(IndexStatus("scanning", reason))
            self._is_wanted = not reason
        if not self._is_wanted:
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not is_paused and (lock := try_lock(self._folder / "lock")):
                threading.Thread(target=self._keep, args=[lock, closing_down], name="index", daemon=True).start()
        except OSError as error:
            self._report(IndexStatus("scanning", f"the index cannot be kept: {error.strerror}"))
            return
        name, _, status = ask(self._folder)
        if not (name and self._load(name)):  # now, so that no search has to wait for it
            status = IndexStatus("scanning", "the index has stopped") if is_paused else IndexStatus("building")
        self._report(status)

    def _report(self, status: IndexStatus) -> None:
        if status[:2] != self.status[:2]:
            log.info("search index", **{name: value for name, value in status._asdict().items() if value})
        self.status = status

    def _reason_to_scan(self) -> str | None:
        if not sys.platform.startswith("linux"):
            return "this system has no inotify"
        if not any(root.is_local for root in self._tree.roots.values()):
            return "changes on a network or FUSE mount cannot be watched"
        private = PrivatePaths(Policy(self._settings))

        def may_enter(folder: str) -> bool:
            root, _ = self._tree.split(folder)
            return root is None or (root.is_local and folder not in private)

        with FolderHandles(self._tree) as handles:
            if len(list(islice(Walker(handles, may_enter).walk(""), FEWEST_FILES))) < FEWEST_FILES:
                return f"there are fewer than {FEWEST_FILES} local files"
        return None

    def _keep(self, lock: IO[bytes], closing_down: threading.Event) -> None:
        started = time.monotonic()
        with lock:
            try:
                from foldergate.index.keeper import Keeper

                self._remove_abandoned_indexes()
                tree = Tree(self._settings.roots)  # a new one, because mounts may have changed since the start
                for name, root in tree.roots.items():
                    if not root.is_local:
                        log.info("search scans a root", root=name, reason="changes on its mount cannot be watched")
                Keeper(tree, self._folder, PrivatePaths(Policy(self._settings)), self._sign).run(closing_down)
            except Exception as error:
                if not closing_down.is_set():
                    log.warning("search index stopped; searches scan until it is back", reason=str(error))
            has_lasted = time.monotonic() - started > _LONGEST_PAUSE_SECONDS
            self._pause = 0.25 if has_lasted else min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
            self._not_before = time.monotonic() + self._pause

    def _remove_abandoned_indexes(self) -> None:
        for other in self._folder.parent.iterdir():  # left by servers of other roots
            if time.time() - other.stat().st_mtime > _ABANDONED_SECONDS and (unused := try_lock(other / "lock")):
                with unused:
                    shutil.rmtree(other)

    def _load(self, name: str) -> "Table | None":
        from foldergate.index.array_files import Damaged
        from foldergate.index.table import Table

        with self._loading, suppress(Damaged):
            if not (self._table and self._table.name == name and self._table.intact()):
                self._table = Table(self._folder / name, self._table)
            return self._table
        return None
