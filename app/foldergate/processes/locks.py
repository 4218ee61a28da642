"""Locks on files, which hold between the threads of a worker and between workers alike, and end with their holder."""

import fcntl
import time
from pathlib import Path
from typing import IO

from foldergate.errors import TimedOut
from foldergate.processes.helper import Deadline

_RETRY_SECONDS = 0.02


def try_lock(path: Path) -> IO[bytes] | None:
    """The lock lasts until the file is closed. None if somebody else has it."""
    lock = open(path, "ab")  # noqa: SIM115
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock


def wait_for_lock(path: Path, deadline: Deadline) -> IO[bytes]:
    while (lock := try_lock(path)) is None:  # flock itself has no timeout
        if time.monotonic() > deadline():
            raise TimedOut("The call ran out of time while it waited for other files to be opened. Try again shortly.")
        time.sleep(_RETRY_SECONDS)
    return lock
