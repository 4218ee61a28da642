"""The one process that keeps the index for all the servers that share a state folder.

Whoever connects to its socket is told which table is current and which paths have changed since that was written.
When anything is amiss it simply ends: searches then scan, and the next one to start checks everything afresh.
"""

import json
import os
import select
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import structlog

from foldergate.access.policy import Policy
from foldergate.config.settings import Settings
from foldergate.logs import configure_logging
from foldergate.workspace.search.building import Builder
from foldergate.workspace.search.index import SOCKET, IndexStatus, socket_address
from foldergate.workspace.search.private import PrivatePaths
from foldergate.workspace.search.sealed import Damaged
from foldergate.workspace.search.source import Place, Reader
from foldergate.workspace.search.table import Table
from foldergate.workspace.search.watcher import Watcher

log = structlog.get_logger()

SWEEP_SECONDS = 60
_FEW_CHANGES = 16  # files that searches can read afresh each time without slowing
_QUIET_SECONDS = 0.5
_TICK_SECONDS = 0.25


def keep_index(_: Reader, settings: Settings, place: Place, folder: Path) -> NoReturn:
    configure_logging(settings)
    sys.setswitchinterval(0.0002)  # a search waits for the answering thread while the other one walks
    try:
        indexer = _Indexer(settings, place, folder)
    except OSError as error:
        _give_up(f"changes cannot be watched: {error.strerror}")
    threading.Thread(target=indexer.build, name="builder", daemon=True).start()
    indexer.answer()


def _give_up(reason: str) -> NoReturn:
    log.warning("search index stopped; searches scan until it is back", reason=reason)
    os._exit(1)


class _Indexer:
    def __init__(self, settings: Settings, place: Place, folder: Path) -> None:
        self._folder = folder
        self._watcher = Watcher(place.tree)
        self._builder = Builder(place, folder, self._watcher, PrivatePaths(Policy(settings)))
        self._table: Table | None = None
        (folder / SOCKET).unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        with socket_address(folder) as address:
            self._listener.bind(address)
        self._listener.listen(256)

    def answer(self) -> NoReturn:
        while True:
            ready = select.select([self._listener, self._watcher.inotify], [], [], _TICK_SECONDS)[0]
            # A short wait lets a busy writer's events merge.
            if self._listener in ready or select.select([self._listener], [], [], 0.005)[0]:
                with suppress(OSError), self._listener.accept()[0] as asker:
                    asker.settimeout(_TICK_SECONDS)
                    asker.sendall(self._report())
            else:
                self._catch_up()

    def _report(self) -> bytes:
        with self._watcher.lock:
            self._catch_up()
            table, changed = self._table, list(self._watcher.current.paths)
        if table is None or "" in changed:
            status = IndexStatus("building")
        elif "" in table.survey.unwatched:
            status = IndexStatus("scanning", "the served folder cannot be watched")
        else:
            status = IndexStatus("ready", "", table.file_count, table.size)
        return json.dumps([table and table.name, changed, status]).encode()

    def _catch_up(self) -> None:
        if not self._watcher.is_on_same_mounts():
            _give_up("a file system was mounted or unmounted in a served folder")
        self._watcher.drain()

    def build(self) -> NoReturn:
        try:
            table = self._saved_table()
            while True:
                table = self._refresh(table)
                self._rest(table)
        except (OSError, Damaged) as error:
            _give_up(str(error))
        except Exception:
            log.exception("search index crashed")
            os._exit(1)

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

    def _rest(self, table: Table) -> None:
        """Return when a refresh is due. Sweeps take at most 1% of a core, and catching up at most a fifth."""
        since, cost = time.monotonic(), self._builder.walk_seconds
        while (rested := time.monotonic() - since) < max(SWEEP_SECONDS, 100 * cost):
            changes = self._watcher.current
            is_quiet = time.monotonic() - self._watcher.last_event > _QUIET_SECONDS or rested > 10
            if (changes.has_folders or len(changes.paths) > _FEW_CHANGES) and is_quiet and rested > 4 * cost:
                return
            if not table.intact() or not (self._folder / SOCKET).exists():
                _give_up("its files were changed or removed")
            self._builder.pool.keep(0, idle_seconds=10)
            time.sleep(_TICK_SECONDS)
