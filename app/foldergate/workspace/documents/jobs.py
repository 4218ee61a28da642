"""Runs a helper's job on an open file, once for each version of the file."""

import hashlib
import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

from foldergate.errors import Refusal, TimedOut
from foldergate.processes import pool
from foldergate.processes.protocol import Reply, Unreadable
from foldergate.workspace.documents.cache import Cache
from foldergate.workspace.files import Stamp

REVISION = 5  # raise it when a job's output changes, so that older cache entries are passed over
MAX_FILE_BYTES = 256 * 2**20
MAX_HELPERS = 4
PIECE = 2**20
CLOCK_TICK = 0.02  # two writes this close together can leave a file with the same times

_slots = threading.BoundedSemaphore(MAX_HELPERS)


class Jobs:
    """Blocking and thread-safe. Calls for the same version of a file share one run.

    A run outlives a caller whose deadline passes, so that the next call finds the result in the cache.
    """

    def __init__(self, cache_folder: Path, max_cache_bytes: int) -> None:
        self._cache = Cache(cache_folder, max_cache_bytes)
        self._running: dict[str, Future[Reply]] = {}
        self._lock = threading.Lock()

    def result(self, job: str, arguments: Sequence[str], fd: int, deadline: float) -> Reply:
        status = os.fstat(fd)
        if status.st_size > MAX_FILE_BYTES:
            raise Unreadable(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB")
        key = hashlib.sha256(repr((REVISION, job, arguments, Stamp.of(status))).encode()).hexdigest()
        future = self._running.get(key)
        if future is None:
            if reply := self._cache.get(key):
                return reply
            if time.monotonic() >= deadline or not _slots.acquire(timeout=deadline - time.monotonic()):
                raise TimedOut("The call ran out of time before this file could be opened. Try again shortly.")
            future = self._start(key, job, arguments, fd, status)
        try:
            return future.result(deadline - time.monotonic())
        except TimeoutError:
            raise TimedOut("This file is still being opened. Make the same call again shortly.") from None

    def _start(self, key: str, job: str, arguments: Sequence[str], fd: int, status: os.stat_result) -> Future[Reply]:
        """Takes over the caller's slot."""
        future: Future[Reply] = Future()

        def work(own_fd: int) -> None:
            try:
                future.set_result(self._run(key, job, arguments, own_fd, status))
            except Exception as error:
                future.set_exception(error)
            finally:
                with self._lock:
                    del self._running[key]
                os.close(own_fd)
                _slots.release()

        with self._lock:
            try:
                if key not in self._running:
                    threading.Thread(target=work, args=[os.dup(fd)], name="helper job", daemon=True).start()
                    self._running[key] = future
            finally:
                if self._running.get(key) is not future:
                    _slots.release()
            return self._running[key]

    def _run(self, key: str, job: str, arguments: Sequence[str], fd: int, status: os.stat_result) -> Reply:
        def pieces() -> Iterator[bytes]:
            for offset in range(0, status.st_size, PIECE):
                yield os.pread(fd, PIECE, offset)
            if Stamp.of(os.fstat(fd)) != Stamp.of(status):
                raise Refusal("The file changed while it was being read. Try again.", "changed while read")

        if 0 <= time.time() - status.st_ctime < CLOCK_TICK:
            time.sleep(CLOCK_TICK)
        try:
            reply = pool.run(job, arguments, pieces)
        except Unreadable as failure:
            self._cache.put(key, failure)
            raise
        self._cache.put(key, reply)
        return reply
