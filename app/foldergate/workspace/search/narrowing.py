"""The part of a selection that the index can answer for: the entries that have not changed since it was written."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from foldergate.access.policy import Access
from foldergate.workspace.globs import Glob, plain_pieces
from foldergate.workspace.search.needs import Need
from foldergate.workspace.search.source import NO_STAMP, Task, stamp_of
from foldergate.workspace.search.table import Mask, Numbers, Table
from foldergate.workspace.search.turns import Pace
from foldergate.workspace.search.walk import Kind, Trail

_BY_ENDING_ALONE = re.compile(r"\*\*/\*[^*?\[\\/]*")
_CHUNKS = 32, 1024  # the first and the largest: most searches stop early


class Narrowing:
    def __init__(self, access: Access, pace: Pace, trail: Trail, table: Table, glob: Glob | None) -> None:
        self._access, self._pace, self._trail, self._table, self._glob = access, pace, trail, table, glob
        self._left = np.zeros(len(table.paths), np.bool_)
        self._sure = np.ones(len(table.paths), np.bool_)  # selected without asking the glob

    def cover(self, span: slice, but: list[str]) -> None:
        self._left[span] = True
        for path in but:
            self._pace.keep()
            self._left[self._table.span(path)] = False
        if self._glob:
            self._apply(self._glob)

    def files(self, need: Need | None) -> Iterator[Task]:
        """The files that may meet `need`; with None, every file, link and special file."""
        table = self._table
        wanted = table.kinds < Kind.IGNORED if need is None else table.may_hold(need)
        for numbers in self._selected(self._left & (wanted | table.is_unwatched), by_name=need is None):
            keep = wanted[numbers]
            if not keep.all():
                keep[~keep] = [self._has_changed(task) for task in table.tasks(numbers[~keep])]
            self._left[numbers[keep]] = False
            yield from table.tasks(numbers[keep])

    def others(self) -> Counter[int]:
        """How many of each kind were selected but not among the `files`."""
        counts = np.zeros(len(Kind), np.intp)
        for numbers in self._selected(self._left, 8 * _CHUNKS[1]):
            counts += np.bincount(self._table.kinds[numbers], minlength=len(Kind))
        return Counter(dict(enumerate(counts.tolist())))

    def _has_changed(self, task: Task) -> bool:
        self._pace.keep()
        with suppress(OSError):
            return not stamp_of(self._trail.status(task[0])) == task[1] != NO_STAMP
        return True

    def _selected(self, mask: Mask, size: int = _CHUNKS[0], *, by_name: bool = False) -> Iterator[Numbers]:
        rest = np.flatnonzero(mask)
        while len(rest):
            self._pace.keep()
            numbers, rest = rest[:size], rest[size:]
            size = max(size, min(2 * size, _CHUNKS[1]))
            if self._glob:
                keep = self._sure[numbers]
                keep[~keep] = [self._matches(self._glob, number) for number in numbers[~keep].tolist()]
                numbers = numbers[keep]
            yield self._table.visibility.among(numbers, self._access, by_name=by_name)

    def _matches(self, glob: Glob, number: int) -> bool:
        self._pace.keep()
        return glob.matches(self._table.paths[number])

    def _apply(self, glob: Glob) -> None:
        """Rule out, all at once, the paths that lack the glob's plain text."""
        possible = np.zeros(len(self._left), np.bool_)
        certain = possible.copy()
        for alternative in glob.alternatives:
            self._pace.keep()
            *inner, last = plain_pieces(alternative)
            mask = self._left.copy()
            if last:
                mask &= self._table.holding(last, at_end=not glob.negated)
            if longest := max(inner, key=len, default=""):
                mask &= self._table.holding(longest)
            possible |= mask
            if _BY_ENDING_ALONE.fullmatch(alternative):
                certain |= mask
        may_be_folder = self._table.kinds >= Kind.IGNORED
        self._sure = may_be_folder | (~possible if glob.negated else certain)
        if not glob.negated:
            self._left &= may_be_folder | possible
