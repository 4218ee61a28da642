"""Walks and globs run in the server's own interpreter, where every busy thread delays all other calls.

So one user's calls start one after another, their long ones take turns, and together they weigh as one.
"""

import threading
import time

from foldergate.workspace.view import View

_START_SECONDS = 0.002
_TURN_SECONDS = 0.004
_FREE_SECONDS = 0.002  # of work, which is enough for most calls


class Turns:
    def __init__(self) -> None:
        self._free_at: dict[tuple[str, float], float] = {}
        self._lock = threading.Lock()

    def take(self, user: str, seconds: float) -> float:
        """Wait for the user's next turn of that length, and tell when it began. Each length has its own queue."""
        with self._lock:
            now = time.monotonic()
            self._free_at = {queue: free_at for queue, free_at in self._free_at.items() if free_at > now}
            start = self._free_at.get((user, seconds), now)
            self._free_at[user, seconds] = start + seconds
        if start > now:
            time.sleep(start - now)
        return start


class Pace:
    """For one call, in one thread. A call that is its user's only one hardly waits."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._turns, self._user = view.workspace.searcher.turns, view.access.caller.user
        self._turns.take(self._user, _START_SECONDS)
        self._turn_ends = 0.0
        self._free_until = time.thread_time() + _FREE_SECONDS

    def keep(self) -> None:
        """Call it between small steps. Raises TimedOut past the deadline."""
        if (now := time.monotonic()) < self._turn_ends:
            return
        self._view.check_deadline()
        is_free = time.thread_time() <= self._free_until
        self._turn_ends = (now if is_free else self._turns.take(self._user, _TURN_SECONDS)) + _TURN_SECONDS
