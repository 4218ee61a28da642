"""Reads scanned pages and pictures with OCR in the background, a page at a time for the whole server.

Each page's text is cached by itself, so a restart loses little. From time to time the file's cached text is replaced
by one that holds the pages so far, and that is all that reads and searches look at.
"""

import json
import math
import threading
import time
from collections import OrderedDict
from contextlib import ExitStack, suppress
from pathlib import Path

import structlog

from foldergate.disk.files import OpenFile, Stamp, open_file
from foldergate.disk.handles import FolderHandles
from foldergate.disk.tree import Tree
from foldergate.errors import Refusal
from foldergate.formats import ocr
from foldergate.formats.names import Kind
from foldergate.processes.helper import POLL_SECONDS
from foldergate.processes.locks import wait_for_lock
from foldergate.processes.pool import BACKGROUND, Pool
from foldergate.processes.protocol import Reply, Unreadable
from foldergate.workspace.documents import Documents, kind_of_file, text_job, unread_pages
from foldergate.workspace.documents.cache import key_of, look_up
from foldergate.workspace.documents.containers import Containers, Member

log = structlog.get_logger()

_MOST_WAITING = 100_000  # the others are asked for again by the next search that meets them
_QUIET_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 30
_PUBLISH_SECONDS = 10
_TURN_SECONDS = 60  # after which a long scan lets other files go first


def _never() -> float:
    return math.inf


class Recogniser:
    def __init__(
        self, tree: Tree, pool: Pool, documents: Documents, containers: Containers, lock_file: Path, *, is_wanted: bool
    ) -> None:
        self.is_on = is_wanted and ocr.is_available()
        self._tree, self._pool, self._documents, self._containers = tree, pool, documents, containers
        self._lock_file = lock_file
        self._waiting: OrderedDict[str, Member | None] = OrderedDict()
        self._without_room: set[Stamp] = set()
        self._is_running = False
        self._lock = threading.Lock()

    def ask_for(self, path: str, member: Member | None = None, *, is_urgent: bool = False) -> None:
        """Have the file's unread pages read. It returns at once."""
        with self._lock:
            if not self.is_on or (len(self._waiting) >= _MOST_WAITING and not is_urgent):
                return
            self._waiting[path] = member
            if is_urgent:
                self._waiting.move_to_end(path, last=False)
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._work, name="ocr", daemon=True).start()

    def _work(self) -> None:
        until = self._pool.while_open(_never)
        while True:
            with self._lock:
                if not self._waiting or not until():
                    self._is_running = False
                    return
                path, member = self._waiting.popitem(last=False)
            self._give_way()
            try:
                # A file that has changed or gone is asked for again by whoever meets it next.
                with suppress(OSError, Refusal), wait_for_lock(self._lock_file, until):
                    if not self._open_and_read(path, member):
                        self.ask_for(path, member)
            except Exception:
                if until():
                    log.exception("OCR failed")

    def _open_and_read(self, path: str, member: Member | None) -> bool:
        with FolderHandles(self._tree) as handles, ExitStack() as opened:
            file = opened.enter_context(open_file(handles, member.holder if member else path))
            if member:
                file = opened.enter_context(self._containers.open(file, member, BACKGROUND, _never))
            return file.stamp in self._without_room or self._read(file)

    def _read(self, file: OpenFile) -> bool:
        """False if its turn ended before its last page."""
        kind = kind_of_file(file)
        job = text_job(file.path, kind)
        try:
            if not unread_pages(self._documents.result(job, file, BACKGROUND, _never)):
                return True
        except Unreadable:
            if kind is Kind.PICTURE:
                self._publish(file, kind, {})
            return True
        # The cached text may hold some pages already, so only a fresh one tells which pages are scans.
        pages = unread_pages(self._documents.result((*job, "{}"), file, BACKGROUND, _never))
        texts: dict[int, str] = {}
        started = published = time.monotonic()
        for page in pages:
            texts[page] = self._recognise(file, kind, page)
            is_turn_over = time.monotonic() > started + _TURN_SECONDS
            if page == pages[-1] or is_turn_over or time.monotonic() > published + _PUBLISH_SECONDS:
                if not self._publish(file, kind, texts, is_whole=page == pages[-1]):
                    self._without_room.add(file.stamp)  # its pages would be read again and again, to no end
                    return True
                if is_turn_over:
                    return page == pages[-1]
                published = time.monotonic()
        return True

    def _give_way(self) -> None:
        """Documents that somebody waits for go first. OCR would take their processor and push their helpers out."""
        until = self._pool.while_open(lambda: self._documents.last_awaited + _QUIET_SECONDS)
        at_the_latest = time.monotonic() + _LONGEST_PAUSE_SECONDS
        while time.monotonic() < min(until(), at_the_latest):
            time.sleep(POLL_SECONDS)

    def _recognise(self, file: OpenFile, kind: Kind, page: int) -> str:
        job = "ocr:recognise_image" if kind is Kind.PICTURE else "pdf:recognise_page", str(page)
        if not self._documents.has_run(job, file.stamp):
            self._give_way()
        try:
            stored = self._documents.result(job, file, BACKGROUND, _never)
        except Unreadable:
            return f"[OCR failed on this page: see {ocr.picture_call(page)}]"
        return stored.read(0, stored.size).decode()

    def _publish(self, file: OpenFile, kind: Kind, texts: dict[int, str], *, is_whole: bool = True) -> bool:
        """False if the cache had no room."""
        job, cache = text_job(file.path, kind), self._documents.cache
        # Without words there is only our own note on each page, and a photo should match no search.
        if kind is Kind.PICTURE and is_whole and not any("\n" in text.strip() for text in texts.values()):
            reply = Reply([])
        else:
            reply = self._documents.run_on((*job, json.dumps(texts)), file, BACKGROUND, _never)
        key = key_of(job, file.stamp)
        cache.put(key, reply)
        return look_up(cache.folder, key) is not None
