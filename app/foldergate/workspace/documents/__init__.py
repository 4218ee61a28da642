"""Documents as text, images at a size that a model can take, and outlines: all that needs a parser for a whole file.

Importing this is cheap: the libraries that know the formats are loaded only in helper processes.
"""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from foldergate.disk.files import OpenFile, Stamp
from foldergate.errors import Refusal, TimedOut
from foldergate.formats.names import HEAD_BYTES, Kind, kind_of, suffix_of
from foldergate.formats.sections import Outline, Section
from foldergate.processes.helper import POLL_SECONDS, Deadline, Job
from foldergate.processes.locks import wait_for_lock
from foldergate.processes.pool import BACKGROUND, Pool
from foldergate.processes.protocol import Reply, Unreadable
from foldergate.processes.sandbox import Sandbox
from foldergate.workspace.documents.cache import Cache, Stored, key_of, look_up
from foldergate.workspace.paths import show
from foldergate.workspace.results import Picture

T = TypeVar("T")

MAX_FILE_BYTES = 256 * 2**20
CHANGED = "The file changed while it was being read. Try again.", "changed while read"
SMALLEST_FOR_OCR = 1024  # bytes; a smaller picture is an icon
TABLES_JOB = "tables.load:load"
_LARGE_TABLE_BYTES = 4 * 2**20
_CLOCK_TICK = 0.02  # two writes this close together can leave a file with the same times


class StillOpening(TimedOut):
    def __init__(self) -> None:
        super().__init__("This file is still being opened. Make the same call again shortly.")


def kind_of_file(file: OpenFile) -> Kind:
    return kind_of(file.path, file.read(0, HEAD_BYTES))


def text_job(path: str, kind: Kind, *, tracked_changes: bool = False) -> tuple[str, ...]:
    """The function in `formats` that extracts this file's text, and all its arguments but what OCR has recognised."""
    if kind is Kind.PICTURE:
        return ("ocr:extract_image",)
    return "reading:extract", suffix_of(path), "on" if tracked_changes else ""


def sections_of(text: Stored) -> list[Section]:
    return [Section(*fields) for fields in text.details()]


def unread_pages(text: Stored) -> list[int]:
    """The scanned pages that OCR has not read."""
    return [int(section.label.removeprefix("page ")) for section in sections_of(text) if section.unread]


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Makes a whole sentence of the cause for which a file cannot be read."""
    try:
        yield
    except Unreadable as cause:
        raise Unreadable(f"{show(path)} cannot be read: {cause}.") from None


def wait_for(running: Future[T], deadline: Deadline) -> T:
    while not wait([running], POLL_SECONDS).done:
        if time.monotonic() > deadline():
            raise StillOpening
    return running.result()


class Documents:
    """Blocking and thread-safe. Each call raises Refusal for a file that cannot be read, and TimedOut.

    A job runs once for each version of a file, whichever calls and workers want it. It outlives a caller whose
    deadline passes, so that the next call finds its result in the cache.
    """

    def __init__(self, pool: Pool, cache: Cache, sandbox: Callable[[], Sandbox]) -> None:
        self._pool, self.cache, self._sandbox = pool, cache, sandbox
        self.last_awaited = 0.0  # when a job that somebody waits for last began or ended

    def picture(self, file: OpenFile, user: str | None, deadline: Deadline, page: int, *, is_pdf: bool) -> Picture:
        stored = self.result(("pdf:page_image" if is_pdf else "images:fit", str(page)), file, user, deadline)
        return Picture(stored.read(0, stored.size), stored.details())

    def outline(self, file: OpenFile, user: str | None, deadline: Deadline, codec: str) -> Outline:
        """The definitions or headings in a source file."""
        job = "outline.job:outline_bytes", suffix_of(file.path), codec
        sections, may_have_gaps = self.result(job, file, user, deadline).details()
        return Outline([Section(*fields) for fields in sections], may_have_gaps)

    def run(self, job: str, content: bytes, arguments: tuple[str, ...], user: str | None, deadline: Deadline) -> Reply:
        """For a job that changes or makes a document. Its result is not cached, and it ends at the deadline."""
        call = content, f"foldergate.formats.{job}", *arguments
        return self._pool.run(Job("foldergate.processes.protocol:with_bytes", call, self._sandbox()), user, deadline)

    def result(self, job: tuple[str, ...], file: OpenFile, user: str | None, deadline: Deadline) -> Stored:
        """What the job gives for the file's bytes. Extracted text is UTF-8, and every line in it ends in LF."""
        with naming(file.path):
            if file.size == 0:
                raise Unreadable("it is empty (0 bytes)")
            if file.size > MAX_FILE_BYTES:
                raise Unreadable(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB")
            return self._cached(job, file.stamp) or wait_for(self.start_job(job, file, user, deadline), deadline)

    def start_job(self, job: tuple[str, ...], file: OpenFile, user: str | None, deadline: Deadline) -> Future[Stored]:
        return self.start(lambda copy: self._run_once(job, copy, user, deadline), file)

    def start(self, work: Callable[[OpenFile], T], file: OpenFile) -> Future[T]:
        """The work goes on in a thread, with a handle of its own, even if the caller stops waiting."""
        copy = replace(file, handle=os.dup(file.handle))

        def work_and_close() -> T:
            with copy:
                return work(copy)

        return self._pool.threads.submit(work_and_close)

    def has_run(self, job: tuple[str, ...], stamp: Stamp) -> bool:
        """Whether its result or its failure is in the cache."""
        return any(look_up(self.cache.folder, key) for key in (key_of(job, stamp), self._failure_key(job, stamp)))

    def _note_use(self, user: str | None) -> None:
        if user is not BACKGROUND:
            self.last_awaited = time.monotonic()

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
        key = key_of(job, file.stamp)
        lock = self.cache.folder / f"{key}.lock"
        self.cache.make_folder()
        with ExitStack() as held:
            with suppress(OSError):  # where the lock cannot be written, neither can a result to share
                held.enter_context(wait_for_lock(lock, self._pool.while_open(deadline)))
                held.callback(lock.unlink, missing_ok=True)
            if stored := self._cached(job, file.stamp):
                return stored
            try:
                return self.cache.put(key, self.run_on(job, file, user, deadline))
            except Unreadable as failure:
                self.cache.put(self._failure_key(job, file.stamp), Reply(str(failure)))
                raise

    def run_on(self, job: tuple[str, ...], file: OpenFile, user: str | None, deadline: Deadline) -> Reply:
        """Without the cache. Once it has begun, it runs past the deadline."""
        if 0 <= time.time() - file.stamp.ctime_ns / 1e9 < _CLOCK_TICK:
            time.sleep(_CLOCK_TICK)
        function = f"foldergate.formats.{job[0]}"
        if job[0] == TABLES_JOB:  # it reads the file piece by piece
            is_large = file.size > _LARGE_TABLE_BYTES
            parse = Job(function, (file.size, *job[1:]), self._sandbox(), file.handle, is_large=is_large)
        else:
            arguments = file.size, function, *job[1:]
            parse = Job("foldergate.processes.protocol:with_content", arguments, self._sandbox(), file.handle)
        self._note_use(user)
        try:
            return self._pool.run(parse, user, deadline, may_finish=True)
        finally:
            self._note_use(user)
            if file.has_changed():
                raise Refusal(*CHANGED)
