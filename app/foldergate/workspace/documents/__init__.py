"""Documents as text, images at a size that a model can take, and outlines: all that needs a parser for a whole file.

Importing this is cheap: the libraries that know the formats are loaded only in helper processes.
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from dataclasses import replace

from foldergate.disk.files import OpenFile, Stamp
from foldergate.errors import Refusal, TimedOut
from foldergate.formats.names import suffix_of
from foldergate.formats.sections import Outline, Section
from foldergate.processes.helper import POLL_SECONDS, Deadline, Job
from foldergate.processes.locks import wait_for_lock
from foldergate.processes.pool import Pool
from foldergate.processes.protocol import Reply, Unreadable
from foldergate.processes.sandbox import Sandbox
from foldergate.workspace.documents.cache import Cache, Stored, key_of, look_up
from foldergate.workspace.paths import show
from foldergate.workspace.results import Picture

MAX_FILE_BYTES = 256 * 2**20
_CLOCK_TICK = 0.02  # two writes this close together can leave a file with the same times


def text_job(path: str) -> tuple[str, ...]:
    """The function in `formats` that extracts this document's text, and its arguments."""
    return "reading:extract", suffix_of(path)


def sections_of(text: Stored) -> list[Section]:
    return [Section(*fields) for fields in text.details()]


class Documents:
    """Blocking and thread-safe. Each call raises Refusal for a file that cannot be read, and TimedOut.

    A job runs once for each version of a file, whichever calls and workers want it. It outlives a caller whose
    deadline passes, so that the next call finds its result in the cache.
    """

    def __init__(self, pool: Pool, cache: Cache, sandbox: Callable[[], Sandbox]) -> None:
        self._pool, self.cache, self._sandbox = pool, cache, sandbox

    def text(self, file: OpenFile, user: str | None, deadline: Deadline) -> Stored:
        """The body is UTF-8, and every line in it ends in LF."""
        return self._result(text_job(file.path), file, user, deadline)

    def picture(self, file: OpenFile, user: str | None, deadline: Deadline) -> Picture:
        stored = self._result(("images:fit",), file, user, deadline)
        return Picture(stored.read(0, stored.size), stored.details())

    def outline(self, file: OpenFile, user: str | None, deadline: Deadline, codec: str) -> Outline:
        """The definitions or headings in a source file."""
        job = "outline.job:outline_bytes", suffix_of(file.path), codec
        sections, may_have_gaps = self._result(job, file, user, deadline).details()
        return Outline([Section(*fields) for fields in sections], may_have_gaps)

    def run(self, job: str, content: bytes, arguments: tuple[str, ...], user: str | None, deadline: Deadline) -> Reply:
        """For a job that changes or makes a document. Its result is not cached, and it ends at the deadline."""
        call = content, f"foldergate.formats.{job}", *arguments
        return self._pool.run(Job("foldergate.processes.protocol:with_bytes", call, self._sandbox()), user, deadline)

    def _result(self, job: tuple[str, ...], file: OpenFile, user: str | None, deadline: Deadline) -> Stored:
        try:
            if file.size == 0:
                raise Unreadable("it is empty (0 bytes)")
            if file.size > MAX_FILE_BYTES:
                raise Unreadable(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB")
            if stored := self._cached(job, file.stamp):
                return stored
            copy = replace(file, handle=os.dup(file.handle))
            running = self._pool.threads.submit(self._run_once, job, copy, user, deadline)
            while not wait([running], POLL_SECONDS).done:
                if time.monotonic() > deadline():
                    raise TimedOut("This file is still being opened. Make the same call again shortly.")
            return running.result()
        except Unreadable as cause:
            raise Unreadable(f"{show(file.path)} cannot be read: {cause}.") from None

    def _cached(self, job: tuple[str, ...], stamp: Stamp) -> Stored | None:
        """Raises a remembered failure."""
        stored = look_up(self.cache.folder, key_of(job, stamp))
        if not stored and (failure := look_up(self.cache.folder, self._failure_key(job, stamp))):
            raise Unreadable(failure.details())
        return stored

    def _failure_key(self, job: tuple[str, ...], stamp: Stamp) -> str:
        """Any failure may come of too little memory, so it holds only under the limits at which it was seen."""
        return key_of((*job, f"failed under {self._pool.memory_limits}"), stamp)

    def _run_once(self, job: tuple[str, ...], file: OpenFile, user: str | None, deadline: Deadline) -> Stored:
        """Closes the file."""
        key = key_of(job, file.stamp)
        lock = self.cache.folder / f"{key}.lock"
        self.cache.make_folder()
        with file, ExitStack() as held:
            with suppress(OSError):  # where the lock cannot be written, neither can a result to share
                held.enter_context(wait_for_lock(lock, self._pool.while_open(deadline)))
                held.callback(lock.unlink, missing_ok=True)
            if stored := self._cached(job, file.stamp):
                return stored
            try:
                return self.cache.put(key, self._run(job, file, user, deadline))
            except Unreadable as failure:
                self.cache.put(self._failure_key(job, file.stamp), Reply(str(failure)))
                raise

    def _run(self, job: tuple[str, ...], file: OpenFile, user: str | None, deadline: Deadline) -> Reply:
        if 0 <= time.time() - file.status.st_ctime < _CLOCK_TICK:
            time.sleep(_CLOCK_TICK)
        arguments = file.size, f"foldergate.formats.{job[0]}", *job[1:]
        parse = Job("foldergate.processes.protocol:with_content", arguments, self._sandbox(), file.handle)
        try:
            return self._pool.run(parse, user, deadline, may_finish=True)
        finally:
            if Stamp.of(os.fstat(file.handle)) != file.stamp:
                raise Refusal("The file changed while it was being read. Try again.", "changed while read")
