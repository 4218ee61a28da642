"""A worker's side of the ranked index: has the latest snapshot at hand, and keeps the index if no other worker does.

The pattern index's watcher tells when to look at the tree again. What it cannot watch is polled.
"""

import math
import os
import threading
import time
from contextlib import suppress
from typing import IO

import structlog

from foldergate.access.policy import Policy
from foldergate.config.settings import Settings
from foldergate.disk.paths import is_within
from foldergate.disk.tree import Tree
from foldergate.index.array_files import Damaged
from foldergate.index.client import Index
from foldergate.index.entries import NO_STAMP
from foldergate.index.private import PrivatePaths
from foldergate.index.ranked.building import LOOKED, Builder, Reader
from foldergate.index.ranked.meaning import Meaning
from foldergate.index.ranked.segments import Coverage
from foldergate.index.ranked.snapshot import MANIFEST, Snapshot
from foldergate.index.status import index_folder
from foldergate.index.table import Table
from foldergate.processes.locks import try_lock
from foldergate.processes.memory import return_free_memory

log = structlog.get_logger()

POLL_SECONDS = 10
_LEAST_REST_SECONDS = 1
_PASS_SECONDS = 60  # a long build stops after this to look for new changes
_RETRY_SECONDS = 3600  # for files that could not be read; they are also tried at each start
_SLOW_TO_LOAD = 10_000  # files; a search then goes on with the snapshot before, until `tend` has loaded the latest
_PAUSE_SECONDS = 30  # after a failure


class RankedIndex:
    def __init__(self, settings: Settings, patterns: Index, read: Reader) -> None:
        self._settings, self._patterns, self._read = settings, patterns, read
        self._folder = index_folder(settings) / "ranked"
        self.private = PrivatePaths(Policy(settings))
        model = settings.search.embedding_model
        self.meaning = Meaning(model, self._folder, settings.state_path / "cache" / "models") if model else None
        self._snapshot = Snapshot.empty()
        self._loading = threading.Lock()
        self._compared: tuple[Table | None, Snapshot | None, list[str]] = None, None, []
        self._not_before = 0.0

    def snapshot(self) -> Snapshot:
        with self._loading:
            if not (self._snapshot.is_latest() and self._snapshot.is_intact()):
                for _ in range(2):  # a segment can be merged away between the reading of the manifest and its own
                    with suppress(Damaged):
                        self._snapshot = Snapshot.load(self._folder, self._snapshot)
                        break
                else:
                    self._snapshot = self._snapshot if self._snapshot.is_empty else Snapshot.empty()
            return self._snapshot

    def current(self) -> tuple[Snapshot, list[str]]:
        """The snapshot, and the paths for which its listing cannot be trusted now. "" stands for the whole tree."""
        snapshot = self._snapshot
        if len(snapshot.paths) < _SLOW_TO_LOAD or not snapshot.is_usable():
            snapshot = self.snapshot()
        table, changed = self._patterns.current()
        if table is None or "" in changed or snapshot.is_empty:
            return snapshot, [""]
        return snapshot, changed + self._differences(table, snapshot)

    def age(self) -> float:
        """In seconds, of the last look at the tree."""
        try:
            return time.time() - (self._folder / LOOKED).stat().st_mtime
        except OSError:
            return 0  # the first look has only just ended

    def tend(self, closing_down: threading.Event) -> None:
        """Call it a few times a second, from one thread."""
        if self.meaning:
            self.meaning.start_loading()
        if (self._folder / MANIFEST).exists() and time.monotonic() >= self._not_before:
            self.snapshot()  # now, so that no search has to wait for it
        if time.monotonic() < self._not_before or self._patterns.status.state == "building":
            return
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            if lock := try_lock(self._folder / "lock"):
                threading.Thread(target=self._keep, args=[lock, closing_down], name="ranked", daemon=True).start()
        except OSError as error:
            self._pause(error)

    def _differences(self, table: Table, snapshot: Snapshot) -> list[str]:
        """The files of which the pattern index, whose changes are watched, and the snapshot do not know the same."""
        compared_table, compared_snapshot, paths = self._compared
        if compared_table is not table or compared_snapshot is not snapshot:
            watched, listed = table.watched_stamps(), snapshot.listing.stamps
            paths = [path for path, stamp in watched.items() if stamp == NO_STAMP or listed.get(path) != stamp]
            roots = [path for path in table.survey.unwatched if "/" not in path]
            paths += [path for path in listed.keys() - watched.keys() if not any(is_within(path, r) for r in roots)]
            self._compared = table, snapshot, paths
        return paths

    def _keep(self, lock: IO[bytes], closing_down: threading.Event) -> None:
        stopped = threading.Event()
        with lock:
            embedding = self.meaning.start_embedding(self.snapshot, stopped) if self.meaning else None
            try:
                self._refresh_until(closing_down)
            except Exception as error:
                if not closing_down.is_set():
                    self._pause(error)
            stopped.set()
            if embedding:
                embedding.join()

    def _refresh_until(self, closing_down: threading.Event) -> None:
        builder = Builder(Tree(self._settings.roots), self._folder, self.private, self._read)
        retry_at, ocr_at, was_complete = 0.0, 0.0, False
        while not closing_down.is_set():
            seen, old = self._news(), self.snapshot()
            os.utime(self._folder.parent)  # or another server would take it to be abandoned
            started, again = time.monotonic(), set()
            if started > retry_at:
                retry_at = started + _RETRY_SECONDS
                again |= old.holders_of(Coverage.UNREADABLE, Coverage.NO_SCANS)
            if is_ocr_due := started > ocr_at:
                again |= old.holders_of(Coverage.AWAITS_OCR)  # their text changes, though the files do not
            is_complete = builder.refresh(old, again, started + _PASS_SECONDS)
            if is_ocr_due:
                ocr_at = time.monotonic() + (10 * (time.monotonic() - started) if again else 0)
            snapshot = self.snapshot()
            if snapshot is not old:
                return_free_memory()
            if is_complete and not was_complete:
                passages = snapshot.collection.passage_counts[snapshot.live].sum()
                log.info("ranked index ready", files=len(snapshot.listing.stamps), passages=int(passages))
            was_complete = is_complete
            if is_complete:
                awaits_ocr = snapshot.holders_of(Coverage.AWAITS_OCR)
                self._rest(seen, builder.walk_seconds, ocr_at if awaits_ocr else math.inf, closing_down)

    def _news(self) -> tuple[str, list[str]] | None:
        """Differs from before when the watcher has seen a change. None if a root has to be polled."""
        table, changed = self._patterns.current()
        if table is None or {"", *self._settings.roots}.intersection(table.survey.unwatched):
            return None
        return table.name, sorted(changed)

    def _rest(
        self, seen: tuple[str, list[str]] | None, cost: float, until: float, closing_down: threading.Event
    ) -> None:
        """Return when a refresh is due. Walks take at most a tenth of the time."""
        poll_at = time.monotonic() + POLL_SECONDS
        closing_down.wait(10 * cost)
        while not closing_down.wait(_LEAST_REST_SECONDS):
            if not (self._folder / "lock").exists():
                raise Damaged("its folder was removed")
            news = self._news()
            if time.monotonic() > max(until, poll_at) or self.snapshot().is_empty:
                return
            if news != seen if news else time.monotonic() > poll_at:
                return

    def _pause(self, error: Exception) -> None:
        log.warning("ranked index stopped; it is tried again shortly", reason=str(error))
        self._not_before = time.monotonic() + _PAUSE_SECONDS
