"""The names in a folder that differ from a given one only in Unicode form or kind of space."""

import functools
import os
import threading
import time

from foldergate.access.patterns import plain
from foldergate.disk.files import Stamp


def look_alikes(handle: int, name: str) -> set[str]:
    """The spellings of `name` that the folder with this handle may hold. The plain one is among them in any case."""
    if name.isascii() and " " not in name:
        return set()
    stamp, wanted = Stamp.of(os.fstat(handle)), plain(name)
    return {wanted, *_odd_names_of(stamp.device, stamp.inode).current(handle).get(wanted, ())}


class _OddNames:
    """The names in one folder that are not plain. Listing a large folder slows all other calls, so it is shared."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_plain_name: dict[str, list[str]] = {}
        self._stamp: Stamp | None = None
        self._listed_at = 0.0

    def current(self, handle: int) -> dict[str, list[str]]:
        asked_at = time.monotonic()
        with self._lock:
            stamp = Stamp.of(os.fstat(handle))
            # A listing that began while this call waited is as good as one of its own.
            if stamp != self._stamp and self._listed_at <= asked_at:
                began, is_settled = time.monotonic(), stamp.is_settled()
                found: dict[str, list[str]] = {}
                for name in os.listdir(handle):
                    if not name.isascii() and plain(name) != name:
                        found.setdefault(plain(name), []).append(name)
                self._by_plain_name, self._listed_at = found, began
                self._stamp = stamp if is_settled else None
            return self._by_plain_name


@functools.lru_cache(maxsize=32)
def _odd_names_of(device: int, inode: int) -> _OddNames:
    return _OddNames()
