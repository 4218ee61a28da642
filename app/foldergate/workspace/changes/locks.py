"""Locks on paths that hold across threads, workers and replicas, and that end when their process does."""

import fcntl
import hashlib
import os
import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sqlalchemy import func, select

from foldergate.access.patterns import folded
from foldergate.errors import TimedOut
from foldergate.store.database import Store, StoreError
from foldergate.store.postgresql import allow_idling
from foldergate.workspace.call import FileCall

# Paths share a fixed set of locks, so that lock files never pile up.
_LOCKS = 4096
# A deeper path is locked by its folder at this depth, since each lock takes a file handle.
_DEEPEST = 16
_ADVISORY_CLASS = 0x466F6C64
# A change on PostgreSQL holds one connection for its locks and needs a second; all must fit in the pool.
_advisory_turns = threading.BoundedSemaphore(8)
# A process's waiters for one lock sleep in a queue, and only the first of them polls.
_queues = [threading.Lock() for _ in range(_LOCKS)]


@contextmanager
def locked(call: FileCall, paths: Sequence[str]) -> Iterator[None]:
    """Keep out every other change to these paths, to anything under them, and to the folders above them."""
    locks = _locks_for(paths)
    with ExitStack() as held:
        # These come first on PostgreSQL too, so that a machine's waiters for one file take no connections.
        for number, is_exclusive in locks:
            if is_exclusive:
                held.enter_context(turn(call, _queues[number]))
            handle = _open_lock(call.workspace.settings.state_path / "locks", number)
            held.callback(os.close, handle)
            mode = fcntl.LOCK_EX if is_exclusive else fcntl.LOCK_SH
            for _ in _attempts(call):
                if _try_flock(handle, mode):
                    break
        if locks and not call.workspace.store.is_sqlite:
            held.enter_context(_advisory_locks(call, call.workspace.store, locks))
        yield


@contextmanager
def turn(call: FileCall, lock: "threading.Lock | threading.Semaphore") -> Iterator[None]:
    """Hold `lock`, waiting for it no longer than the call's deadline, which a cancellation brings forward."""
    while not lock.acquire(timeout=0.1):
        if call.is_late():
            raise _busy()
    try:
        yield
    finally:
        lock.release()


def _locks_for(paths: Sequence[str]) -> list[tuple[int, bool]]:
    """Each lock's number and whether it is exclusive, in the one order that rules out deadlock."""
    locks: dict[int, bool] = {}
    for path in paths:
        names = folded(path).split("/")[:_DEEPEST]
        for depth in range(1, len(names) + 1):
            number = int.from_bytes(hashlib.sha256(os.fsencode("/".join(names[:depth]))).digest()[:4]) % _LOCKS
            locks[number] = locks.get(number, False) or depth == len(names)
    return sorted(locks.items())


def _open_lock(folder: Path, number: int) -> int:
    if not folder.is_dir():
        folder.mkdir(mode=0o700, exist_ok=True)
    return os.open(f"{folder}/{number}", os.O_CREAT | os.O_RDWR, 0o600)


def _try_flock(handle: int, mode: int) -> bool:
    try:
        fcntl.flock(handle, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _attempts(call: FileCall) -> Iterator[None]:
    """Go on until the call's deadline. A waiting flock cannot time out, and would hang on a stopped worker."""
    began = time.monotonic()
    while not call.is_late():
        yield
        time.sleep(random.uniform(0, min(0.05, 0.002 + (time.monotonic() - began) / 4)))
    raise _busy()


def _busy() -> TimedOut:
    return TimedOut("Other changes kept this path busy, so nothing was changed. Try again.")


@contextmanager
def _advisory_locks(call: FileCall, store: Store, locks: list[tuple[int, bool]]) -> Iterator[None]:
    with turn(call, _advisory_turns), store.read() as connection:
        # This connection is idle throughout the change, and one that has begun may run past the call's deadline.
        allow_idling(connection, call.access.limits.call_timeout_seconds + 60)
        for number, is_exclusive in locks:
            take = func.pg_try_advisory_xact_lock if is_exclusive else func.pg_try_advisory_xact_lock_shared
            for _ in _attempts(call):
                if connection.scalar(select(take(_ADVISORY_CLASS, number))):
                    break
        try:
            yield
        finally:
            # If the database went away, so did the locks; that must not hide what became of the change.
            with suppress(StoreError):
                connection.rollback()
