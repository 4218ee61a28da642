"""Brings the index up to date. The first build, a restart, a catch-up and the periodic sweep are all this one pass."""

import heapq
import mmap
import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import structlog

from foldergate.config.values import MIB
from foldergate.disk.files import Stamp
from foldergate.disk.handles import FolderHandles
from foldergate.disk.tree import Tree
from foldergate.disk.walk import Category, Walker
from foldergate.index.entries import NO_STAMP, Signer
from foldergate.index.private import PrivatePaths
from foldergate.index.table import Row, Survey, Table, write_segment, write_table
from foldergate.index.watcher import Watcher

log = structlog.get_logger()

LARGEST_SIGNED = 64 * MIB  # a larger file would set every bit
_SEGMENT_BYTES = 64 * MIB  # bounds the memory that a build takes
_SMALL_TREE_BYTES = 128 * MIB  # its index is small whatever we do, so it is made for speed
_LEAST_IN_USE = 0.8
_PROGRESS_SECONDS = 5
_MANY_FILES = 1000  # the start of so much work is logged too
# A write through mmap changes a file's times only if its page was clean, which it is again within this long.
_DIRTY_NS = 40_000_000_000
_MOST_DIRTY = 64


class Builder:
    def __init__(self, tree: Tree, folder: Path, watcher: Watcher, private: PrivatePaths, sign: Signer) -> None:
        self._tree, self._folder, self._watcher, self._private, self._signer = tree, folder, watcher, private, sign
        self.walk_seconds = 0.0
        self._tree_bytes = 0
        self._inodes: dict[str, int] = {}
        self._stamps: dict[str, int] = {}  # of the files to sign

    def refresh(self, old: Table | None, changed: set[str]) -> Table:
        """A table of the tree as it is now, which is `old` itself if nothing differs.

        The `changed` files are read again whatever their stamps say.
        """
        started, began_at = time.monotonic(), time.time_ns()
        known = {row.path: row for row in old.rows()} if old else {}
        rows, unsigned, unwatched = self._survey(known, changed, old.survey.began_at if old else began_at)
        self.walk_seconds = time.monotonic() - started
        # A file that could not be read last time is tried again, but that alone is no reason to write anything.
        new_files = sum(rows[n] != known.get(rows[n].path) for n in unsigned)
        segments = _worth_keeping(old, rows, new_files) if old else []
        unsigned += [n for n, row in enumerate(rows) if row.segment and row.segment not in segments]
        segments += self._sign(rows, sorted(unsigned))
        stamps = {
            row.path: self._stamps[row.path] for row in rows if row.stamp == NO_STAMP and row.path in self._stamps
        }
        survey = Survey(began_at, self._private.digest, unwatched, self._inodes, stamps)
        if old and not new_files and survey[1:] == old.survey[1:] and rows == list(known.values()):
            return old
        return Table(self._folder / write_table(self._folder, rows, segments, survey), old)

    def _survey(
        self, known: dict[str, Row], changed: set[str], known_at: int
    ) -> tuple[list[Row], list[int], list[str]]:
        """Walk and watch the tree. Gives its rows, the numbers of those to sign, and the folders left out."""
        rows: list[Row] = []
        unsigned: list[int] = []
        unwatched: list[str] = []
        maybe_dirty: list[tuple[int, int]] = []
        self._tree_bytes, self._inodes, self._stamps = 0, {}, {}

        def may_enter(folder: str) -> bool:
            root, _ = self._tree.split(folder)
            if root is None:  # the top, above named roots
                return True
            is_wanted = root.is_local and folder not in self._private
            with suppress(OSError):
                if is_wanted and self._watcher.watch_folder(folder, handles.open(folder)):
                    self._inodes[folder] = os.fstat(handles.open(folder)).st_ino
                    return True
            unwatched.append(folder)
            return False

        with FolderHandles(self._tree) as handles:
            for path, kind in Walker(handles, may_enter).walk(""):
                row = Row(path, kind)
                if kind is Category.GONE:
                    continue
                if kind is Category.UNREADABLE or (kind is Category.FILE and self._private.depends_on_content(path)):
                    unwatched.append(path)
                    continue
                if kind is Category.FILE and (status := self._status_if_signable(handles, path)):
                    self._tree_bytes += status.st_size
                    if path in known and path not in changed and known[path].stamp == Stamp.of(status).number:
                        row = known[path]
                        if status.st_ctime_ns > known_at - _DIRTY_NS:
                            maybe_dirty.append((status.st_ctime_ns, len(rows)))
                    else:
                        unsigned.append(len(rows))
                        if Stamp.of(status).is_settled():
                            self._stamps[path] = Stamp.of(status).number
                rows.append(row)
        for _, number in heapq.nlargest(_MOST_DIRTY, maybe_dirty):
            rows[number] = Row(rows[number].path, Category.FILE)
            unsigned.append(number)
        return rows, unsigned, unwatched

    def _status_if_signable(self, handles: FolderHandles, path: str) -> os.stat_result | None:
        with suppress(OSError):
            status = handles.status(path)
            # Through another hard link a file can change unseen.
            if status.st_nlink == 1 and status.st_size <= LARGEST_SIGNED and stat.S_ISREG(status.st_mode):
                return None if path in self._private else status
        return None

    def _sign(self, rows: list[Row], numbers: list[int]) -> Iterator[str]:
        """Fill in those rows, and give the names of the segments written for them."""
        roomy = self._tree_bytes < _SMALL_TREE_BYTES
        results = self._signer([(rows[n].path, rows[n].stamp, rows[n].encoding) for n in numbers], roomy)
        signed: dict[int, memoryview] = {}
        # Unlike as many small objects, a mapping goes back to the system when it is dropped.
        room = memoryview(mmap.mmap(-1, _SEGMENT_BYTES + MIB, mmap.MAP_PRIVATE))
        size, report_at = 0, time.monotonic() + _PROGRESS_SECONDS * (len(numbers) < _MANY_FILES)
        for done, (number, result) in enumerate(zip(numbers, results, strict=True), 1):
            path = rows[number].path
            rows[number] = Row(path, Category.FILE)
            if result:
                stamp, encoding, bits = result
                rows[number] = Row(path, Category.TEXT if bits else Category.BINARY, stamp, encoding)
                if bits:
                    signed[number] = room[size : size + len(bits)]
                    signed[number][:] = bits
                    size += len(bits)
            if signed and (size > _SEGMENT_BYTES or done == len(numbers)):
                segment, slots = write_segment(self._folder, signed)
                for key, slot in slots.items():
                    rows[key] = rows[key]._replace(segment=segment, slot=slot)
                signed, size = {}, 0
                yield segment
            if time.monotonic() >= report_at:
                report_at = time.monotonic() + _PROGRESS_SECONDS
                log.info("search index progress", done=done, files=len(numbers))


def _worth_keeping(old: Table, rows: list[Row], new_files: int) -> list[str]:
    """Small and wasteful segments are made again along with the new files, which keeps segments few."""
    slots = defaultdict(list)
    for row in rows:
        slots[row.segment].append(row.slot)
    segments = [name for name in old.segments if old.share_in_use(name, slots[name]) > _LEAST_IN_USE]
    while segments and len(slots[segments[-1]]) <= new_files:
        new_files += len(slots[segments.pop()])
    return segments
