"""Keeps the index for all the workers that share a state folder. It runs in the one that holds the folder's lock.

Whoever connects to its socket is told which table is current and which paths have changed since that was written.
When anything is amiss it simply stops: searches then scan, and the next keeper checks everything afresh.
"""

import json
import select
import socket
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import structlog

from foldergate.disk.tree import Tree
from foldergate.index.array_files import Damaged
from foldergate.index.building import Builder
from foldergate.index.entries import Signer
from foldergate.index.private import PrivatePaths
from foldergate.index.status import SOCKET, IndexStatus, socket_address
from foldergate.index.table import Table
from foldergate.index.watcher import Watcher

log = structlog.get_logger()

SWEEP_SECONDS = 60
_FEW_CHANGES = 16  # files that searches can read afresh each time without slowing
_QUIET_SECONDS = 0.5
_TICK_SECONDS = 0.25


class Keeper:
    def __init__(self, tree: Tree, folder: Path, private: PrivatePaths, sign: Signer) -> None:
        self._folder = folder
        try:
            self._watcher = Watcher(tree)
        except OSError as error:
            raise OSError(f"changes cannot be watched: {error.strerror}") from None
        self._builder = Builder(tree, folder, self._watcher, private, sign)
        self._table: Table | None = None
        self._stopped = threading.Event()

    def run(self, closing_down: threading.Event) -> None:
        """Returns when the server is closing down, and raises OSError or Damaged when something is amiss."""
        (self._folder / SOCKET).unlink(missing_ok=True)
        with closing(self._watcher), socket.socket(socket.AF_UNIX) as listener:
            with socket_address(self._folder) as address:
                listener.bind(address)
            listener.listen(256)
            answering = threading.Thread(target=self._answer, args=[listener], name="index answers", daemon=True)
            answering.start()
            try:
                table = self._saved_table()
                while not closing_down.is_set():
                    table = self._refresh(table)
                    self._rest(table, closing_down)
            finally:
                self._stopped.set()
                answering.join()

    def _answer(self, listener: socket.socket) -> None:
        ready = select.poll()
        ready.register(listener, select.POLLIN)
        ready.register(self._watcher.inotify, select.POLLIN)
        listener.settimeout(0.005)  # a short wait for an asker lets a busy writer's events merge
        with listener:
            while not self._stopped.is_set():
                ready.poll(1000 * _TICK_SECONDS)
                try:
                    asker = listener.accept()[0]
                except OSError:
                    self._catch_up()
                    continue
                with asker, suppress(OSError):
                    asker.settimeout(_TICK_SECONDS)
                    asker.sendall(self._report())

    def _report(self) -> bytes:
        with self._watcher.lock:
            self._catch_up()
            table, changed = self._table, list(self._watcher.current.paths)
        if self._stopped.is_set():
            return b""
        if table is None or "" in changed:
            status = IndexStatus("building")
        elif "" in table.survey.unwatched:
            status = IndexStatus("scanning", "the served folder cannot be watched")
        else:
            status = IndexStatus("ready", "", table.file_count, table.size)
        return json.dumps([table and table.name, changed, status]).encode()

    def _catch_up(self) -> None:
        if not self._watcher.is_on_same_mounts():
            self._stopped.set()
        self._watcher.drain()

    def _saved_table(self) -> Table | None:
        for path in self._folder.glob("table-*"):
            try:
                return Table(path)
            except Damaged as error:
                log.warning("search index is being rebuilt", reason=str(error))
        return None

    def _refresh(self, old: Table | None) -> Table:
        self._sweep_folder(old)  # first, so that a full disk is not kept full by failed attempts
        table = self._builder.refresh(old, self._watcher.begin())
        with self._watcher.lock:
            self._watcher.commit()
            self._table = table
        self._sweep_folder(table)
        return table

    def _sweep_folder(self, table: Table | None) -> None:
        in_use = {table.name, *table.segments} if table else set()
        for path in self._folder.glob("*-*"):
            if path.name not in in_use:
                path.unlink(missing_ok=True)

    def _rest(self, table: Table, closing_down: threading.Event) -> None:
        """Return when a refresh is due. Sweeps take at most 1% of a core, and catching up at most a fifth."""
        since, cost = time.monotonic(), self._builder.walk_seconds
        while not closing_down.wait(_TICK_SECONDS):
            if self._stopped.is_set():
                raise OSError("a file system was mounted or unmounted in a served folder")
            if not table.intact() or not (self._folder / SOCKET).exists():
                raise Damaged("its files were changed or removed")
            changes, rested = self._watcher.current, time.monotonic() - since
            is_quiet = time.monotonic() - self._watcher.last_event > _QUIET_SECONDS or rested > 10
            is_behind = (changes.has_folders or len(changes.paths) > _FEW_CHANGES) and is_quiet
            if rested > (4 * cost if is_behind else max(SWEEP_SECONDS, 100 * cost)):
                return
