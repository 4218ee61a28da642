"""Brings the ranked index up to date. The first build, a restart, a catch-up and a poll are all this one pass."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import structlog

from foldergate.config.values import MIB
from foldergate.disk.files import Stamp
from foldergate.disk.handles import FolderHandles
from foldergate.disk.paths import is_within
from foldergate.disk.tree import Tree
from foldergate.disk.walk import Category, Walker
from foldergate.formats.names import is_document, is_named_as_container
from foldergate.index.entries import NO_STAMP
from foldergate.index.private import PrivatePaths
from foldergate.index.ranked.segments import MOST_PASSAGES, Segment, merged
from foldergate.index.ranked.snapshot import Listing, SavedSegment, Snapshot, live_files, write_manifest

log = structlog.get_logger()

LOOKED = "looked"  # a file whose time is that at which the last walk began
_SEGMENT_BYTES = 16 * MIB  # bounds the memory that a merge takes
_LEAST_IN_USE = 0.7
_BATCH_BYTES, _BATCH_FILES = MIB, 256
_PUBLISH_SECONDS = 3
_PROGRESS_SECONDS = 5


class Found(NamedTuple):
    path: str
    stamp: int
    size: int
    modified: float

    @classmethod
    def of(cls, path: str, status: os.stat_result) -> Self:
        stamp = Stamp.of(status)
        return cls(path, stamp.number if stamp.is_settled() else NO_STAMP, status.st_size, status.st_mtime)


def is_slow(path: str) -> bool:
    """Whether a parser has to open the file."""
    return is_document(path) or is_named_as_container(path)


# Reads batches of files in the background, and gives segments that hold them all.
Reader = Callable[[Iterable[list[Found]]], Iterator[Segment]]


def batches(files: Iterable[Found]) -> Iterator[list[Found]]:
    """Text files come first, since they are quick, and of each kind the newest. A document is a batch by itself."""
    batch: list[Found] = []
    size = 0
    for file in sorted(files, key=lambda file: (is_slow(file.path), -file.modified)):
        if batch and (size + file.size > _BATCH_BYTES or len(batch) == _BATCH_FILES or is_slow(file.path)):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.size
    if batch:
        yield batch


class Builder:
    def __init__(self, tree: Tree, folder: Path, private: PrivatePaths, read: Reader) -> None:
        self._tree, self._folder, self._private, self._read = tree, folder, private, read
        self.walk_seconds = 0.0

    def refresh(self, old: Snapshot, again: set[str], until: float) -> bool:
        """Read what has changed, and the files in `again`. False if that was cut short because the time was up."""
        started, began_at = time.monotonic(), time.time()
        listing, unread = self._survey(old, again)
        self.walk_seconds = time.monotonic() - started
        segments = list(old.segments)
        if listing != old.listing or old.is_empty:
            segments = self._publish(segments, [], listing)
        (self._folder / LOOKED).touch()
        os.utime(self._folder / LOOKED, (began_at, began_at))
        return self._read_all(unread, segments, listing, until + 10 * self.walk_seconds)

    def _survey(self, old: Snapshot, again: set[str]) -> tuple[Listing, list[Found]]:
        listing = Listing({}, {}, [], self._private.digest)
        unread, pending = [], again.union(old.pending)

        def may_enter(folder: str) -> bool:
            if self._tree.split(folder)[0] is None:  # the top, above named roots
                return True
            if folder in self._private:
                return False
            listing.inodes[folder] = os.fstat(handles.open(folder)).st_ino
            return True

        with FolderHandles(self._tree) as handles:
            for path, kind in Walker(handles, may_enter).walk(""):
                if kind is Category.UNREADABLE:
                    listing.unreachable.append(path)
                elif kind is Category.FILE and not self._is_private(path, old.listing):
                    with suppress(OSError):
                        if stat.S_ISREG((status := handles.status(path)).st_mode):
                            file = Found.of(path, status)
                            listing.stamps[path] = file.stamp
                            if file.stamp == NO_STAMP or file.stamp != old.listing.stamps.get(path) or path in pending:
                                unread.append(file)
        if old.listing.private_digest == listing.private_digest:
            for folder in listing.unreachable:  # a share that is down for a while must not have to be read again
                known = (path for path in old.paths[old.span(folder)] if path in old.listing.stamps)
                listing.stamps.update({path: old.listing.stamps[path] for path in known})
                listing.inodes.update({p: inode for p, inode in old.listing.inodes.items() if is_within(p, folder)})
        return listing, unread

    def _is_private(self, path: str, known: Listing) -> bool:
        if known.private_digest == self._private.digest and path in known.stamps:
            return False
        return path in self._private

    def _read_all(self, unread: list[Found], segments: list[SavedSegment], listing: Listing, until: float) -> bool:
        fresh: list[Segment] = []
        done, started = 0, time.monotonic()
        publish_at, report_at = started + _PUBLISH_SECONDS, started + 1

        def in_time() -> Iterator[list[Found]]:
            for batch in batches(unread):
                yield batch
                if time.monotonic() > until:
                    return

        for segment in self._read(in_time()):
            fresh.append(segment)
            stamps = {file.holder: file.stamp for file in segment.files}
            listing.stamps.update(stamps)  # a file may have changed again since the walk
            done += len(stamps)
            if sum(one.size for one in fresh) > _SEGMENT_BYTES:
                segments, fresh = [*segments, self._save([(one, [True] * len(one.files)) for one in fresh])], []
            if time.monotonic() > publish_at:
                segments, fresh = self._publish(segments, fresh, listing), []
                # Every worker loads each manifest, which costs about as much as a walk.
                publish_at = time.monotonic() + max(_PUBLISH_SECONDS, 10 * self.walk_seconds)
            if time.monotonic() > report_at:
                report_at = time.monotonic() + _PROGRESS_SECONDS
                log.info(
                    "ranked index progress", done=len(listing.stamps) - len(unread) + done, files=len(listing.stamps)
                )
        if unread:
            self._publish(segments, fresh, listing)
        return done >= len(unread)

    def _publish(self, segments: list[SavedSegment], fresh: list[Segment], listing: Listing) -> list[SavedSegment]:
        """Save the fresh segments as one, which takes in the small and the wasteful ones. That keeps segments few."""
        everything = [*segments, *fresh]
        is_live = dict(zip(everything, live_files(everything, listing.stamps), strict=True))
        kept = [one for one in segments if any(is_live[one])]
        taken: list[Segment] = list(fresh)
        for one in reversed(kept):
            size = sum(other.size for other in taken)
            is_wasteful = _share_in_use(one, is_live[one]) < _LEAST_IN_USE
            fits = size + one.size <= 2 * _SEGMENT_BYTES or not taken
            has_room = sum(len(other.arrays.lengths) for other in (one, *taken)) < MOST_PASSAGES
            if fits and has_room and (is_wasteful or one.size <= min(2 * size, _SEGMENT_BYTES)):
                taken.append(one)
        kept = [one for one in kept if one not in taken]
        if taken:
            kept.append(self._save([(one, is_live[one]) for one in taken]))
        write_manifest(self._folder, kept, listing)
        in_use = {one.file.path for one in kept}
        for path in set(self._folder.glob("segment-*")) - in_use:
            path.unlink(missing_ok=True)
        return kept

    def _save(self, parts: list[tuple[Segment, list[bool]]]) -> SavedSegment:
        return SavedSegment.of(merged(parts), self._folder)


def _share_in_use(segment: Segment, is_live: list[bool]) -> float:
    sizes = [file.passages + 1 for file in segment.files]
    return sum(size for size, flag in zip(sizes, is_live, strict=True) if flag) / sum(sizes)
