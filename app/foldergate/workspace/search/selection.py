"""The files that a call covers, in path order and under the caller's policy: from the index, a walk, or both."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from foldergate.disk.handles import FolderHandles
from foldergate.disk.paths import is_within, order
from foldergate.disk.walk import Category, Walker
from foldergate.globs import Glob
from foldergate.index.entries import NO_STAMP, Task
from foldergate.index.requirements import Requirement
from foldergate.workspace.view import View

if TYPE_CHECKING:
    from foldergate.workspace.search.narrowing import Narrowing


class Selection:
    def __init__(self, view: View, handles: FolderHandles, top: str, glob: Glob | None, include_ignored: bool) -> None:
        self._view, self._top, self._glob = view, top, glob
        self._handles, self._include_ignored = handles, include_ignored
        self._counts: Counter[int] = Counter()
        self._narrowing: Narrowing | None = None
        self._to_walk = [top]
        for root in view.tree.roots.values():
            if is_within(root.name, top):
                view.rights.enter(root)
        self._table, changed = view.workspace.searcher.index.current()
        if self._table is None or any(is_within(top, path) for path in changed):
            return
        if view.rights.has_denied_folders and not view.access.reads_all_under(""):
            # No walk will pass the folders in the table, so denied ones that seem to have moved are looked at now.
            view.rights.load()
            for known in view.workspace.denied_folders.known:
                for folder in self._table.folders_by_inode.get(known.identity.inode, ()):
                    if folder == known.path or any(is_within(folder, path) for path in changed):
                        continue
                    try:
                        view.rights.meet(folder, handles.open(folder))
                    except OSError:
                        changed = [*changed, folder]
            if any(is_within(top, path) for path in changed):
                return
        span = self._table.span(top)
        if span.start == span.stop or self._table.paths[span.start] == top:
            return  # a single file, or a place that the index leaves out because it is ignored
        from foldergate.workspace.search import narrowing  # numpy is slow to load, and a small tree never needs it

        if include_ignored:
            changed = changed + self._table.ignored(span)
        self._to_walk = _outermost([path for path in changed if is_within(path, top) and self._may_reach(path)])
        self._narrowing = narrowing.Narrowing(view, self._table, glob)
        self._narrowing.cover(span, but=self._to_walk)

    def files(self, requirement: Requirement | None) -> Iterator[Task]:
        """At least the files that meet `requirement`; with None, every file, link and special file."""
        walked = self._walked(requirement is not None)
        if self._narrowing is None:
            return walked
        indexed = self._narrowing.files(requirement)
        return heapq.merge(indexed, walked, key=lambda task: order(task[0])) if self._to_walk else indexed

    def others(self) -> Counter[int]:
        """Once all `files` have been drawn: how many of each kind were left out. TEXT is known to hold no match."""
        return self._counts + self._narrowing.others() if self._narrowing else self._counts

    @property
    def gone(self) -> int:
        """How many folders have so far vanished before the walk reached them."""
        return self._counts[Category.GONE]

    def _walked(self, for_reading: bool) -> Iterator[Task]:
        view, glob = self._view, self._glob
        learned = view.workspace.searcher.learned
        from_table = self._table.finder() if self._table and for_reading else None
        walker = Walker(self._handles, self._may_enter, include_ignored=self._include_ignored)
        for top in self._to_walk:
            for path, kind in walker.walk(top, even_if_ignored=top == self._top):
                self._view.check_deadline()
                if glob and kind < Category.IGNORED and not glob.matches(path):
                    continue
                # A root that is unavailable concerns all who may enter it, even if only for one folder inside.
                is_for_all = kind is Category.GONE or (kind is Category.UNREADABLE and path in view.tree.roots)
                if not view.rights.can_read(path) and not is_for_all:
                    continue
                if kind >= Category.IGNORED or (for_reading and kind is not Category.FILE):
                    self._counts[kind] += 1
                    continue
                task = from_table(path) if from_table else None
                yield learned.get(path) or task or (path, NO_STAMP, None)

    def _may_enter(self, folder: str) -> bool:
        rights = self._view.rights
        if not self._may_reach(folder):
            return False
        if rights.has_denied_folders and self._view.tree.split(folder)[1]:
            rights.meet(folder, self._handles.open(folder))
        return self._may_reach(folder)

    def _may_reach(self, path: str) -> bool:
        self._view.check_deadline()
        return not path or self._view.rights.can_enter(path)


def _outermost(paths: list[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted(paths, key=order):
        if not kept or not is_within(path, kept[-1]):
            kept.append(path)
    return kept
