"""The files that a call covers, in path order and under the caller's policy: from the index, a walk, or both."""

import heapq
import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING

from foldergate.disk.handles import FolderHandles
from foldergate.disk.paths import is_within, order, outermost
from foldergate.disk.walk import Category
from foldergate.formats.names import is_named_as_container
from foldergate.globs import Glob
from foldergate.index.entries import NO_STAMP, Task
from foldergate.index.requirements import Requirement
from foldergate.workspace.call import FileCall
from foldergate.workspace.paths import readings
from foldergate.workspace.results import Scope, Skipped
from foldergate.workspace.search import listing

if TYPE_CHECKING:
    from foldergate.workspace.search.narrowing import Narrowing

_COUNTED_AS: dict[int, str] = {
    Category.BINARY: "binary",
    Category.IGNORED: "ignored",
    Category.LINK: "links",
    Category.SPECIAL: "special",
    Category.UNREADABLE: "unreadable_folders",
    Category.GONE: "gone",
}


class Selection:
    def __init__(self, call: FileCall, handles: FolderHandles, scope: Scope, skipped: Skipped) -> None:
        """What a walk passes over is counted in `skipped` as it goes."""
        top, include_ignored = call.find_entry(scope.directory).path, scope.include_ignored
        glob = Glob(scope.glob, top, ignore_case=scope.ignore_case) if scope.glob else None
        self._call, self._top, self._glob, self._skipped = call, top, glob, skipped
        self._start_after = readings(scope.start_after)[0] if scope.start_after else None
        self._walker = call.walker(handles, include_ignored=include_ignored)
        self._narrowing: Narrowing | None = None
        self._last_walked: deque[str] = deque(maxlen=1000)
        self._backwards = False
        holder = call.holder_of(top)
        self._holder = holder if holder != top else None  # the container in which `top` lies
        self._to_walk = [self._holder or top]
        for root in call.tree.roots.values():
            if is_within(root.name, top):
                call.rights.enter(root)
        self._table, changed = call.workspace.searcher.index.current()
        if self._holder or self._table is None or any(is_within(top, path) for path in changed):
            return
        changed = changed + meet_denied_folders(call, handles, self._table.folders_by_inode, changed)
        if any(is_within(top, path) for path in changed):
            return
        span = self._table.span(top)
        if span.start == span.stop or self._table.paths[span.start] == top:
            return  # a single file, or a place that the index leaves out because it is ignored
        from foldergate.workspace.search import narrowing  # numpy is slow to load, and a small tree never needs it

        if include_ignored:
            changed = changed + self._table.ignored(span)
        self._to_walk = outermost([path for path in changed if is_within(path, top) and call.rights.can_enter(path)])
        self._narrowing = narrowing.Narrowing(call, self._table, glob)
        self._narrowing.cover(span, but=self._to_walk)

    def files(self, requirement: Requirement | None, *, backwards: bool = False) -> Iterator[Task]:
        """At least the files that meet `requirement`; with None, every file, link and special file.

        With a requirement, it also gives containers that it does not cover, but some of whose members it may.
        """
        self._backwards = backwards
        if self._holder and requirement is None:
            entries = listing.members(self._call, self._top, math.inf) or ()
            paths = sorted((entry.path for entry in entries if entry.kind == "file"), key=order)
            return ((path, NO_STAMP, None) for path in paths if self.covers(path))
        if self._holder:
            return iter([(self._holder, NO_STAMP, None)])
        walked = self._walked(requirement is not None, None if backwards else self._start_after)
        if self._narrowing is None:
            tasks = self._chosen(walked)
        elif self._to_walk:
            indexed = ((task[0], task) for task in self._narrowing.files(requirement))
            tasks = self._chosen(heapq.merge(indexed, walked, key=lambda step: order(step[0])))
        else:
            tasks = self._narrowing.files(requirement)
        if backwards:
            tasks = reversed(list(tasks))
        if self._start_after is None:
            return tasks
        tasks = (task for task in tasks if self._is_past_start(task[0]))
        # The search before may have stopped among a container's members.
        holder = self._call.holder_of(self._start_after) if requirement is not None and not backwards else None
        return chain([(holder, NO_STAMP, None)], tasks) if holder and is_within(holder, self._top) else tasks

    def covers(self, path: str) -> bool:
        """Whether one of the `files`, or a member of one, is to be searched."""
        is_chosen = is_within(path, self._top) and (not self._glob or self._glob.matches(path))
        return is_chosen and self._is_past_start(path) and self._call.rights.can_read(path)

    def _is_past_start(self, path: str) -> bool:
        if self._start_after is None:
            return True
        return order(path) < order(self._start_after) if self._backwards else order(path) > order(self._start_after)

    def walked_to(self) -> str | None:
        """After a timeout in a walk: a path that the caller may read, up to which all files were given."""
        walked = filter(self._is_past_start, reversed(self._last_walked))
        return next((path for path in walked if self._call.rights.can_read(path)), None)

    def count_the_rest(self) -> int:
        """Once all `files` have been drawn, count what the index left out. Gives how many files it ruled out."""
        counts = self._narrowing.others() if self._narrowing else Counter()
        for kind, count in counts.items():
            self._count(kind, count)
        return counts[Category.TEXT]

    def _count(self, kind: int, count: int = 1) -> None:
        if name := _COUNTED_AS.get(kind):
            setattr(self._skipped, name, getattr(self._skipped, name) + count)

    def _chosen(self, steps: Iterable[tuple[str, Task | None]]) -> Iterator[Task]:
        for path, task in steps:
            self._last_walked.append(path)
            if task:
                yield task

    def _walked(self, for_reading: bool, after: str | None) -> Iterator[tuple[str, Task | None]]:
        """Each path on the way, with its task if it is selected. The others tell how far the walk has come."""
        learned = self._call.workspace.searcher.learned
        from_table = self._table.finder() if self._table and for_reading else None
        for top in self._to_walk:
            for path, kind in self._walker.walk(top, even_if_ignored=top == self._top, after=after):
                self._call.check_deadline()
                if self._selects(path, kind, for_reading):
                    task = from_table(path) if from_table else None
                    yield path, learned.get(path) or task or (path, NO_STAMP, None)
                else:
                    yield path, None

    def _selects(self, path: str, kind: Category, for_reading: bool) -> bool:
        """It also counts what has to be skipped."""
        call, glob = self._call, self._glob
        is_container = (
            glob and not glob.negated and for_reading and kind is Category.FILE and is_named_as_container(path)
        )
        if glob and kind < Category.IGNORED and not is_container and not glob.matches(path):
            return False
        # A root that is unavailable concerns all who may enter it, even if only for one folder inside.
        is_for_all = kind is Category.GONE or (kind is Category.UNREADABLE and path in call.tree.roots)
        if not call.rights.can_read(path) and not is_for_all:
            return False
        if kind >= Category.IGNORED or (for_reading and kind is not Category.FILE):
            self._count(kind)
            return False
        return True


def meet_denied_folders(
    call: FileCall, handles: FolderHandles, folders_by_inode: Mapping[int, list[str]], to_walk: list[str]
) -> list[str]:
    """No walk will pass the folders in an index, so denied ones that seem to have moved are looked at now.

    Gives those that are no longer where the index has them, which must be walked too.
    """
    missing: list[str] = []
    if call.rights.has_denied_folders and not call.access.reads_all_under(""):
        call.rights.load()
        for known in call.workspace.denied_folders.known:
            for folder in folders_by_inode.get(known.identity.inode, ()):
                if folder != known.path and not any(is_within(folder, path) for path in to_walk):
                    try:
                        handles.open(folder)
                    except OSError:
                        missing.append(folder)
    return missing
