"""Counts calls across workers: each counts into a mapped file of its own, and a scrape adds the files up.

A dead worker's file stays, so no total ever falls. The files have one fixed slot for every series, so nothing that
a caller sends can add one.
"""

import bisect
import itertools
import math
import mmap
import socket
import tempfile
import time
from array import array
from collections.abc import Sequence
from pathlib import Path

from foldergate.access.record import CallRecord
from foldergate.config.policy import LimitSettings
from foldergate.config.settings import Settings

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, math.inf)

_OTHER = "other"
_OUTCOMES = ("ok", "error", "denied", "limited", "unauthorized", "timeout")
_LIMITS = (*(name for name in LimitSettings.model_fields if name != "overrides"), _OTHER)


class Layout:
    """Where a server's workers keep their files, and where each series lies in them."""

    def __init__(self, settings: Settings, operations: Sequence[str]) -> None:
        # Replicas may share a state folder, and each reports only its own calls.
        self.folder: Path = settings.state_path / "metrics" / f"{socket.gethostname()}-{settings.port}"
        slots, names = itertools.count(), (*operations, _OTHER)
        self.calls = {name: {outcome: next(slots) for outcome in _OUTCOMES} for name in names}
        self.buckets = {name: [next(slots) for _ in BUCKETS] for name in names}
        self.seconds = {name: next(slots) for name in names}
        self.limits = {limit: next(slots) for limit in _LIMITS}
        self.bytes_in, self.bytes_out, self.not_recorded = next(slots), next(slots), next(slots)
        self.zeros = array("d", [0.0]) * next(slots)

    def totals(self) -> list[float]:
        contents = (path.read_bytes() for path in self.folder.iterdir())
        # A shorter file is one that a starting worker is still writing.
        workers = [array("d", content) for content in contents if len(content) == len(self.zeros.tobytes())]
        return [sum(column) for column in zip(self.zeros, *workers, strict=True)]


class Metrics:
    """One worker's counts. Use it from the event loop only."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        descriptor, _ = tempfile.mkstemp(dir=layout.folder)
        with open(descriptor, "r+b") as file:
            # Written out in full: touching a mapped hole on a full disk would kill the process.
            file.write(layout.zeros)
            file.flush()
            self._values = memoryview(mmap.mmap(descriptor, 0)).cast("d")

    def count(self, record: CallRecord) -> None:
        if record.outcome not in _OUTCOMES:
            return  # the intent of a change, whose outcome follows
        layout, values = self._layout, self._values
        name = record.operation if record.operation in layout.calls else _OTHER
        seconds = max(0.0, time.time() - record.time)
        values[layout.calls[name][record.outcome]] += 1
        values[layout.buckets[name][bisect.bisect_left(BUCKETS, seconds)]] += 1
        values[layout.seconds[name]] += seconds
        values[layout.bytes_in] += record.bytes_in
        values[layout.bytes_out] += record.bytes_out
        if record.outcome == "limited":
            values[layout.limits.get(record.reason, layout.limits[_OTHER])] += 1

    def count_not_recorded(self, calls: int) -> None:
        self._values[self._layout.not_recorded] += calls
