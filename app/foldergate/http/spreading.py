"""Spreads new connections over the workers."""

import time

_PAUSE_SECONDS = 0.0002
_BURST_SECONDS = 1.0


class Spreader:
    """Workers share one socket, and the first to wake would accept a whole burst and then serve it alone.

    So a worker pauses whenever it reaches a new high in open connections, which lets another take the next. Clients
    that connect anew for each call reach no new high, and cost no pause.
    """

    def __init__(self) -> None:
        self._open = self._high = 0
        self._last_opened = 0.0

    def opened(self) -> None:
        now = time.monotonic()
        if now - self._last_opened > _BURST_SECONDS:
            self._high = self._open
        self._open, self._last_opened = self._open + 1, now
        if self._open > self._high:
            self._high = self._open
            time.sleep(_PAUSE_SECONDS)

    def closed(self) -> None:
        self._open -= 1
