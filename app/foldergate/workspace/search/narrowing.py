"""The part of a selection that the index can answer for: the entries that have not changed since it was written."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from foldergate.disk.walk import Category
from foldergate.formats.names import is_named_as_container
from foldergate.globs import Glob, plain_pieces
from foldergate.index.entries import Task
from foldergate.index.requirements import Requirement
from foldergate.index.table import Mask, Numbers, Table
from foldergate.workspace.call import FileCall

_BY_ENDING_ALONE = re.compile(r"\*\*/\*[^*?\[\\/]*")
_CHUNKS = 32, 1024  # the first and the largest: most searches stop early


class Narrowing:
    def __init__(self, call: FileCall, table: Table, glob: Glob | None) -> None:
        self._call, self._table, self._glob = call, table, glob
        self._left = np.zeros(len(table.paths), np.bool_)
        self._sure = np.ones(len(table.paths), np.bool_)  # selected without asking the glob
        self._containers: list[int] = []

    def cover(self, span: slice, but: list[str]) -> None:
        self._left[span] = True
        for path in but:
            self._call.check_deadline()
            self._left[self._table.span(path)] = False
        if self._glob and not self._glob.negated:
            # A container that has members is never signed, and they may match a glob that it does not.
            unsigned = np.flatnonzero(self._left & (self._table.kinds == Category.FILE)).tolist()
            self._containers = [number for number in unsigned if is_named_as_container(self._table.paths[number])]
        if self._glob:
            self._apply(self._glob)

    def files(self, requirement: Requirement | None) -> Iterator[Task]:
        """The files that may meet `requirement`; with None, every file, link and special file."""
        table = self._table
        if requirement is not None:
            self._left[self._containers] = self._sure[self._containers] = True
        wanted = table.kinds < Category.IGNORED if requirement is None else table.may_hold(requirement)
        for numbers in self._selected(self._left & wanted, by_name=requirement is None):
            self._left[numbers] = False
            yield from table.tasks(numbers)

    def others(self) -> Counter[int]:
        """How many of each kind were selected but not among the `files`."""
        counts = np.zeros(len(Category), np.intp)
        for numbers in self._selected(self._left, 8 * _CHUNKS[1]):
            counts += np.bincount(self._table.kinds[numbers], minlength=len(Category))
        return Counter(dict(enumerate(counts.tolist())))

    def _selected(self, mask: Mask, size: int = _CHUNKS[0], *, by_name: bool = False) -> Iterator[Numbers]:
        rest = np.flatnonzero(mask)
        while len(rest):
            self._call.check_deadline()
            numbers, rest = rest[:size], rest[size:]
            size = max(size, min(2 * size, _CHUNKS[1]))
            if self._glob:
                keep = self._sure[numbers]
                keep[~keep] = [self._matches(self._glob, number) for number in numbers[~keep].tolist()]
                numbers = numbers[keep]
            yield self._table.visibility.among(numbers, self._call.access, by_name=by_name)

    def _matches(self, glob: Glob, number: int) -> bool:
        self._call.check_deadline()
        return glob.matches(self._table.paths[number])

    def _apply(self, glob: Glob) -> None:
        """Rule out, all at once, the paths that lack the glob's plain text."""
        if glob.ignore_case:  # the table knows its paths only as they are spelt
            self._sure = self._table.kinds >= Category.IGNORED
            return
        possible = np.zeros(len(self._left), np.bool_)
        certain = possible.copy()
        for alternative in glob.alternatives:
            self._call.check_deadline()
            *inner, last = plain_pieces(alternative)
            mask = self._left.copy()
            if last:
                mask &= self._table.holding(last, at_end=not glob.negated)
            if longest := max(inner, key=len, default=""):
                mask &= self._table.holding(longest)
            possible |= mask
            if _BY_ENDING_ALONE.fullmatch(alternative):
                certain |= mask
        may_be_folder = self._table.kinds >= Category.IGNORED
        self._sure = may_be_folder | (~possible if glob.negated else certain)
        if not glob.negated:
            self._left &= may_be_folder | possible
