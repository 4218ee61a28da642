"""The files that count for one question: those that the caller may read, as they are on the disk now."""

import time
from concurrent.futures import Future, wait
from contextlib import nullcontext, suppress
from itertools import islice

import numpy as np

from foldergate.disk.files import open_regular
from foldergate.disk.handles import FolderHandles
from foldergate.disk.paths import is_within, outermost
from foldergate.disk.walk import Category, Walker, is_gone
from foldergate.index.client import FEWEST_FILES
from foldergate.index.ranked.building import Found, batches, is_slow
from foldergate.index.ranked.collection import Collection, Mask
from foldergate.index.ranked.segments import File, Segment
from foldergate.workspace.call import FileCall
from foldergate.workspace.matching.library import Library
from foldergate.workspace.search.selection import meet_denied_folders

# These keep a search under two seconds while an index is being built.
_WALK_SECONDS = 0.6
_READ_SECONDS = 1.2  # from its start
_MOST_BATCHES = 8  # that one search starts to read
_MOST_PENDING = 500  # that one search looks at
_MOST_AWAITED = 20
_READ_AHEAD_SECONDS = 60


class CurrentFiles:
    def __init__(self, call: FileCall, library: Library, handles: FolderHandles) -> None:
        self._call, self._library, self._handles = call, library, handles
        self._started = time.monotonic()
        self._snapshot, changed = library.index.current()
        self._is_current = np.ones(len(self._snapshot.paths), np.bool_)  # for each of the snapshot's entries
        self._changed: dict[str, Found] = {}
        self._reading: dict[str, Future[Segment]] = {}  # for those of the changed files that are read for this search
        self.is_polled = False  # whether any of it is known only from the last look at the tree
        self.is_unfinished = False  # whether there was no time to look at all that may have changed
        self.unreachable: set[str] = set()
        for root in call.tree.roots.values():
            call.rights.enter(root)
        tops = self._to_walk(changed)
        tops += meet_denied_folders(call, handles, self._snapshot.folders_by_inode, tops)
        pending = islice((path for path in self._snapshot.pending if not is_slow(path)), _MOST_PENDING)
        self._look_at([*tops, *pending], time.monotonic() + _WALK_SECONDS)

    def files(self) -> tuple[Collection, Mask, int]:
        """A collection, which of its files count, and how many more the caller may read that are not read yet."""
        snapshot, rights = self._snapshot, self._call.rights
        entries = snapshot.visibility.among(np.flatnonzero(self._is_current), rights.access, by_name=False)
        numbers = snapshot.file_numbers[entries]
        counts = np.zeros(len(snapshot.collection.files), np.bool_)
        counts[numbers[numbers >= 0]] = True
        counts &= counts[snapshot.holders]  # a member is read through its container
        read = {path: one.result() for path, one in self._reading.items() if one.done() and not one.exception()}
        segments = list(dict.fromkeys(read.values()))
        fresh = [read.get(file.holder) is one and self._may_read(file) for one in segments for file in one.files]
        pending = np.count_nonzero(numbers < 0) + sum(map(rights.can_read, self._changed.keys() - read.keys()))
        collection = Collection(segments, snapshot.collection) if segments else snapshot.collection
        return collection, np.concatenate([counts, np.array(fresh, np.bool_)]), int(pending)

    def confirm(self, files: set[File]) -> bool:
        """Whether these files are still as they were read, and the caller's to read. If not, ask for `files` again."""
        gone, changed = set(), set()
        for file in files:
            folder, _, name = file.holder.rpartition("/")
            try:
                # Opening makes a network share check its attributes, which asking for them alone does not.
                opened = open_regular(self._handles.open(folder), name, file.holder)
            except OSError:
                gone.add(self._first_missing(file.holder))
                continue
            with opened or nullcontext():
                if opened is None or not self._may_read(file):
                    gone.add(file.holder)
                elif opened.stamp.number != file.stamp and file.holder not in self._changed:
                    changed.add(file.holder)
        for path in gone | changed:
            self._forget(path)
        self._look_at(sorted(changed), self._call.deadline)
        return not gone and not changed

    def _first_missing(self, path: str) -> str:
        """The outermost folder on the way to a file that cannot be opened, or else the file.

        Leaving out all of a folder at once spares ranking afresh for each ten of its files.
        """
        names = path.split("/")
        for count in range(self._call.tree.has_named_roots, len(names)):
            folder = "/".join(names[:count])
            try:
                self._handles.open(folder)
            except OSError as error:
                if not is_gone(error):
                    self.unreachable.add(folder)
                return folder
        return path

    def _look_at(self, tops: list[str], until: float) -> None:
        """Walk these paths, and read the files that differ from the snapshot."""
        walker = self._call.walker(self._handles, include_ignored=False)
        found: list[Found] = []
        for top in outermost(tops):
            if top and not self._call.rights.can_enter(top):
                continue
            if not self._compare(walker, top, until, found):
                self.is_unfinished = True
                break
        self._read(found)

    def _compare(self, walker: Walker, top: str, until: float, found: list[Found]) -> bool:
        """Add the files under `top` that the snapshot has not read as they are now. False if the time ran out."""
        unchanged = []
        for path, kind in walker.walk(top, even_if_ignored=False):
            if time.monotonic() > until:
                return False
            if kind is Category.UNREADABLE:
                self.unreachable.add(path)
            elif kind is Category.FILE and self._call.rights.can_read(path):
                with suppress(OSError):
                    file = Found.of(path, self._handles.status(path))
                    if self._snapshot.has_read(path, file.stamp):
                        unchanged.append(path)
                    else:
                        self._is_current[self._snapshot.span(path)] = False
                        found.append(file)
        self._is_current[self._snapshot.span(top)] = False  # which leaves out those that are gone
        for path in unchanged:
            self._is_current[self._snapshot.span(path)] = True
        return True

    def _to_walk(self, changed: list[str]) -> list[str]:
        """A large network share is too slow to walk, so there the index's last look has to do."""
        roots = self._call.tree.roots
        polled = []
        for name, root in roots.items():
            span = self._snapshot.span(name)
            if not root.is_local and span.stop - span.start >= FEWEST_FILES:
                polled.append(name)
        self.is_polled = any(not name or self._call.rights.can_enter(name) for name in polled)
        self.unreachable.update(self._snapshot.listing.unreachable)
        tops = list(roots) if "" in changed else changed
        tops = [top for top in tops if not any(is_within(top, name) for name in polled)]
        self.unreachable -= {path for path in self.unreachable for top in tops if is_within(path, top)}
        return tops

    def _read(self, files: list[Found]) -> None:
        """Text files that were just saved are waited for. Documents, and a backlog, get only a moment."""
        self._changed.update((file.path, file) for file in files)
        known = {file.path: future for file in files if (future := self._library.recent(file))}
        self._reading |= known
        # A document that the index has listed is about to be read in any case.
        listed = self._snapshot.listing.stamps
        wanted = (f for f in files if f.path not in known and not (is_slow(f.path) and listed.get(f.path) == f.stamp))
        user, read_by = self._call.access.caller.user, time.monotonic() + _READ_AHEAD_SECONDS
        for batch in islice(batches(wanted), _MOST_BATCHES):
            future = self._library.read_ahead(batch, user, lambda: read_by)
            self._reading.update((file.path, future) for file in batch)
        texts = [file for file in files if not is_slow(file.path)]
        if len(texts) < _MOST_PENDING and not self.is_unfinished:
            newest = sorted(texts, key=lambda file: -file.modified)[:_MOST_AWAITED]
            awaited = {self._reading[file.path] for file in newest if file.path in self._reading}
            wait(awaited, max(0, self._call.deadline - time.monotonic()))
        wait(set(self._reading.values()), max(0, self._started + _READ_SECONDS - time.monotonic()))

    def _may_read(self, file: File) -> bool:
        return self._call.rights.can_read(file.holder) and self._call.rights.can_read(file.path)

    def _forget(self, path: str) -> None:
        self._is_current[self._snapshot.span(path)] = False
        self._changed = {other: file for other, file in self._changed.items() if not is_within(other, path)}
        self._reading = {other: future for other, future in self._reading.items() if other in self._changed}
