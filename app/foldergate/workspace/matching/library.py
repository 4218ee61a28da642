"""What all the questions in one worker share: the ranked index, and the files that were read ahead of it."""

import math
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import nullcontext

from foldergate.config.settings import Settings
from foldergate.config.values import MIB
from foldergate.disk.paths import is_within
from foldergate.index.entries import NO_STAMP, Task
from foldergate.index.ranked.building import Found, is_slow
from foldergate.index.ranked.client import RankedIndex
from foldergate.index.ranked.passages import NO_TEXT
from foldergate.index.ranked.segments import Coverage, File, Segment, SegmentBuilder, merged
from foldergate.processes.helper import Deadline
from foldergate.processes.pool import BACKGROUND, Pool
from foldergate.workspace.matching.searcher import Searcher, Unread

_MOST_CONTAINER_BYTES = 32 * MIB  # of index for the members of one archive, which are held in memory together
_MOST_RECENT_BYTES = 16 * MIB
_MOST_RECENT_SEGMENTS = 256


class Library:
    def __init__(self, settings: Settings, pool: Pool, searcher: Searcher) -> None:
        self._pool, self._searcher = pool, searcher
        self.index = RankedIndex(settings, searcher.index, self._read_in_background)
        self._recent: dict[tuple[str, int], Future[Segment]] = {}  # by a file's path and stamp
        self._lock = threading.Lock()
        self._one_document = threading.Lock()  # so that the caller's next calls find a helper free
        # More at once would be no faster, and each takes memory in proportion to the index.
        self.scoring = threading.BoundedSemaphore(4)

    def tend(self, closing_down: threading.Event) -> None:
        """Call it a few times a second, from one thread."""
        self.index.tend(closing_down)
        if self._recent:
            snapshot = self.index.snapshot()
            with self._lock:
                self._recent = {key: future for key, future in self._recent.items() if not snapshot.has_read(*key)}

    def recent(self, file: Found) -> Future[Segment] | None:
        """The segment that holds this version of the file, if a search has had it read."""
        return self._recent.get((file.path, file.stamp))

    def read_ahead(self, batch: list[Found], user: str, deadline: Deadline) -> Future[Segment]:
        """The reading outlives the search that started it, so that the next one finds it done."""
        keys = [(file.path, file.stamp) for file in batch if file.stamp != NO_STAMP]

        def read() -> Segment:
            try:
                with self._one_document if is_slow(batch[0].path) else nullcontext():
                    return self._read(batch, user, deadline)
            except BaseException:
                with self._lock:
                    for key in keys:
                        self._recent.pop(key, None)
                raise

        with self._lock:
            done = [
                future.result() for future in set(self._recent.values()) if future.done() and not future.exception()
            ]
            if len(done) > _MOST_RECENT_SEGMENTS or sum(segment.size for segment in done) > _MOST_RECENT_BYTES:
                self._recent = {}
            future = self._pool.threads.submit(read)
            self._recent.update(dict.fromkeys(keys, future))
        return future

    def _read_in_background(self, batches: Iterable[list[Found]]) -> Iterator[Segment]:
        return self._pool.map(lambda batch: self._read(batch, BACKGROUND, lambda: math.inf), batches)

    def _read(self, batch: list[Found], user: str | None, deadline: Deadline) -> Segment:
        """The files with all their members. One that cannot be read is there too, by its name alone."""
        holders = {file.path: file for file in batch}
        tasks: list[Task] = [(path, NO_STAMP, None) for path in holders]
        segments: list[Segment] = []
        unread, is_cut = set(holders), False

        def is_wanted(path: str) -> bool:
            return path in holders or path not in self.index.private

        for reply in self._searcher.read("indexing:index", tasks, tuple, user, deadline, is_wanted):
            if isinstance(reply, Unread):
                unread.add(reply.path)
            elif len(batch) == 1 and sum(segment.size for segment in segments) > _MOST_CONTAINER_BYTES:
                is_cut = True
                break
            else:
                segments.append(Segment.from_bytes(*reply))
        others = SegmentBuilder()
        for path in sorted(unread.difference(file.path for segment in segments for file in segment.files)):
            holder = holders.get(path) or next(file for file in batch if is_within(path, file.path))
            others.add(File(path, holder.path, holder.stamp, int(holder.modified), Coverage.UNREADABLE), [NO_TEXT])
        segments = [segment for segment in (*segments, others.segment()) if segment.files]
        whole = segments[0] if len(segments) == 1 else merged([(one, [True] * len(one.files)) for one in segments])
        if is_cut:
            whole.files[0] = whole.files[0]._replace(coverage=Coverage.START)
        return whole
