"""Rectangles of cells."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

from foldergate.formats.sheet_edits.entries import MAX_ROWS
from foldergate.formats.sheets.cells import MAX_COLUMNS, Area

WHOLE_SHEET = Area(1, 1, MAX_ROWS, MAX_COLUMNS)
Item = TypeVar("Item")


def overlap(one: Area, other: Area) -> bool:
    return one.top <= other.bottom and other.top <= one.bottom and one.left <= other.right and other.left <= one.right


def around(*areas: Area) -> Area:
    tops, lefts, bottoms, rights = zip(*areas, strict=True)
    return Area(min(tops), min(lefts), max(bottoms), max(rights))


def holds(area: Area, row: int, column: int) -> bool:
    return area.top <= row <= area.bottom and area.left <= column <= area.right


def places(area: Area) -> Iterator[tuple[int, int]]:
    for row in range(area.top, area.bottom + 1):
        for column in range(area.left, area.right + 1):
            yield row, column


class AreaIndex(Generic[Item]):
    """Finds the items whose area holds a cell, in a time that does not grow with the number of areas.

    An area is filed under blocks whose sides are powers of two. A cell lies in only one block of each size.
    """

    def __init__(self) -> None:
        self._blocks: defaultdict[tuple[int, int], defaultdict[int, list[Item]]] = defaultdict(
            lambda: defaultdict(list)
        )

    def add(self, area: Area, item: Item) -> None:
        for width, across in _runs(area.left - 1, area.right):
            for height, down in _runs(area.top - 1, area.bottom):
                self._blocks[height, width][down * MAX_COLUMNS + across].append(item)

    def take(self, row: int, column: int) -> Iterator[Item]:
        """What has been given for one cell may not be given again for another."""
        for (height, width), blocks in self._blocks.items():
            yield from blocks.pop(((row - 1) >> height) * MAX_COLUMNS + ((column - 1) >> width), ())


def _runs(start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cuts range(start, end) into aligned runs. Gives the power of two that is the length of each, and its index."""
    power = 0
    while start < end:
        if start % 2:
            yield power, start
            start += 1
        if end % 2:
            yield power, end - 1
        start, end, power = start // 2, end // 2, power + 1
