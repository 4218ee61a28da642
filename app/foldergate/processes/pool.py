"""A worker's helpers: started on demand, reused, and held to the server's bounds on processes and memory.

Each helper has a small, fixed amount of memory. A job that fails in it is run once more in the large helper, which has
all the rest of the budget, and of which the whole server has one at a time.
"""

import resource
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from foldergate.errors import Refusal, TimedOut
from foldergate.processes.helper import POLL_SECONDS, Deadline, Helper, Job
from foldergate.processes.locks import wait_for_lock
from foldergate.processes.protocol import Reply, Unreadable

T = TypeVar("T")
R = TypeVar("R")

BACKGROUND = None  # the user of work that nobody is waiting for
_IDLE_SECONDS = 120
_IDLE_SECONDS_IN_BACKGROUND = 1
_PATIENCE = 4  # times a job's processor time, after which one that may finish is taken to be stuck
_CRASHES = (-signal.SIGABRT, -signal.SIGSEGV, -signal.SIGTRAP, -signal.SIGBUS, -signal.SIGILL)
_FINAL_ENDINGS = ("done", "unreadable", "refused")


class Pool:
    """Blocking and thread-safe."""

    def __init__(self, size: int, small_memory: int, large_memory: int, lock_file: Path) -> None:
        """`size` is this worker's number of helpers. All workers name the same `lock_file`, for the large helper."""
        self.size = size
        self.most_for_a_user = max(1, size // 2)
        self.threads = ThreadPoolExecutor(1024, "job")  # they only wait for helpers, and start when needed
        self._small_memory, self._large_memory, self._lock_file = small_memory, large_memory, lock_file
        self._places = threading.Semaphore(size)
        self._places_by_user: WeakValueDictionary[str | None, threading.Semaphore] = WeakValueDictionary()
        self._idle: list[Helper] = []  # the last used last
        self._busy = 0
        self._lock = threading.Lock()
        self._is_closed = False

    @property
    def memory_limits(self) -> list[int]:
        """Whatever a job's failure for want of memory depends on: the budget, and the operator's limits."""
        return [self._large_memory, *resource.getrlimit(resource.RLIMIT_AS), *resource.getrlimit(resource.RLIMIT_DATA)]

    def run(self, job: Job, user: str | None, deadline: Deadline, *, may_finish: bool = False) -> Reply:
        """Raises Unreadable when the input is to blame, the job's own Refusal, and TimedOut.

        At the deadline the helper is ended, unless the job `may_finish` once it has begun.
        """
        until = self.while_open(deadline)
        with self._place(user, until):
            if may_finish:
                stuck_at = time.monotonic() + _PATIENCE * job.seconds
                until = self.while_open(lambda: stuck_at)
            if not job.is_large:
                ending, reply = self._ask(job, self._small_memory, user is BACKGROUND, until)
        if job.is_large or ending not in _FINAL_ENDINGS:
            with wait_for_lock(self._lock_file, until), self._place(user, until):
                ending, reply = self._ask(job, self._large_memory, user is BACKGROUND, until)
        too_large = f"it needs more than {self._large_memory // 2**20} MiB of memory to open"
        match ending:
            case "done":
                return reply
            case "refused":
                raise Refusal(*reply.details)
            case "out of memory":
                raise Unreadable(too_large)
            case "crashed":
                raise Unreadable(f"it is damaged, or {too_large}")
            case "stopped":
                raise Refusal("The helper process for this call stopped. Try again.", "helper process died")
        raise Unreadable(reply.details)

    def map(
        self, work: Callable[[T], R], items: Iterable[T], may_overlap: Callable[[], bool] = lambda: True
    ) -> Generator[R, None, None]:
        """In order, what `work` gives for each item, with as many under way as one user may have helpers.

        Unless `may_overlap()`, an item is drawn only once all results before it have been used.
        """
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(self.threads.submit(work, item))
            while running and (len(running) >= self.most_for_a_user or running[0].done() or not may_overlap()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def while_open(self, deadline: Deadline) -> Deadline:
        """The same deadline, which also passes when the pool is closed."""
        return lambda: 0 if self._is_closed else deadline()

    def end_idle_helpers(self) -> None:
        """Call it a few times a second."""
        with self._lock:
            for helper in list(self._idle):
                kept_for = _IDLE_SECONDS_IN_BACKGROUND if helper.is_background else _IDLE_SECONDS
                if self._is_closed or time.monotonic() > helper.last_used + kept_for or not helper.is_alive():
                    self._idle.remove(helper)
                    helper.end()

    def close(self) -> None:
        self._is_closed = True
        self.threads.shutdown()
        self.end_idle_helpers()

    @contextmanager
    def _place(self, user: str | None, deadline: Deadline) -> Iterator[None]:
        with self._lock:
            own_places = self._places_by_user.setdefault(user, threading.Semaphore(self.most_for_a_user))
        with _held(own_places, deadline), _held(self._places, deadline):
            yield

    def _ask(self, job: Job, memory: int, is_background: bool, deadline: Deadline) -> tuple[str, Reply]:
        helper = self._take(job, memory, is_background)
        ending = None
        try:
            ending, reply = helper.ask(job, deadline)
            return ending, reply
        except ConnectionError:
            status = helper.end()
            if status == -signal.SIGPROF:
                raise Unreadable(f"it takes more than {job.seconds:.0f} seconds to open") from None
            return "crashed" if status in _CRASHES else "stopped", Reply(None)
        finally:
            is_kept = ending in _FINAL_ENDINGS and memory == self._small_memory and not self._is_closed
            if not is_kept:
                helper.end()
            with self._lock:
                self._busy -= 1
                if is_kept:
                    self._idle.append(helper)

    def _take(self, job: Job, memory: int, is_background: bool) -> Helper:
        with self._lock:
            alike = [one for one in self._idle if (one.sandbox, one.is_background) == (job.sandbox, is_background)]
            if alike and memory == self._small_memory:
                helper = alike[-1]
                self._idle.remove(helper)
            else:
                if self._busy + len(self._idle) >= self.size:
                    self._idle.pop(0).end()
                helper = Helper(job.sandbox, memory, is_background=is_background)
            self._busy += 1
            return helper


@contextmanager
def _held(places: threading.Semaphore, deadline: Deadline) -> Iterator[None]:
    while time.monotonic() < deadline():
        if places.acquire(timeout=POLL_SECONDS):
            try:
                yield
            finally:
                places.release()
            return
    raise TimedOut("The call ran out of time while it waited for a helper process. Try again shortly.")
