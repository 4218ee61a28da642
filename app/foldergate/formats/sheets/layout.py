"""Merged cells and hidden columns, which Excel's formats list apart from the cells."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from foldergate.formats.sheets.cells import MAX_COLUMNS, Area, Block, Cell, Row


class Layout:
    def __init__(self, merges: Iterable[Area]) -> None:
        self._waiting = sorted((area for area in merges if area[:2] != area[2:]), reverse=True)
        self._begun: list[Area] = []  # by their left column; some have ended
        self._lowest = 0  # the last row that any of those reaches
        self._hidden_columns = bytearray()

    def hide_columns(self, first: int, last: int) -> None:
        first, last = max(first, 1), min(last, MAX_COLUMNS)
        if first <= last:
            self._hidden_columns = self._hidden_columns or bytearray(MAX_COLUMNS + 1)
            self._hidden_columns[first : last + 1] = b"\1" * (last + 1 - first)

    def apply(self, row: Row) -> Row:
        """The row with its cells' `hidden` and `merged` set. Rows come from the top down."""
        while self._waiting and self._waiting[-1].top <= row.number:
            area = self._waiting.pop()
            self._lowest = max(self._lowest, area.bottom)
            # Merged cells cannot overlap, so those that began in these columns have ended.
            start, end = (
                bisect_left(self._begun, area.left, key=_left),
                bisect_right(self._begun, area.right, key=_left),
            )
            self._begun[start:end] = [area]
        if not self._begun and not self._hidden_columns:
            return row
        return row._replace(cells=[self._placed(cell, row.number) for cell in row.cells])

    def apply_to_block(self, block: Block) -> Iterator[Row | Block]:
        if (self._waiting and self._waiting[-1].top <= max(block.numbers)) or self._lowest >= min(block.numbers):
            yield from map(self.apply, block.rows())
        else:
            columns = [each._replace(hidden=self._are_hidden(each.column, each.column)) for each in block.columns]
            yield block._replace(columns=columns)

    def _placed(self, cell: Cell, row: int) -> Cell:
        index = bisect_right(self._begun, cell.column, key=_left)
        area = self._begun[index - 1] if index else None
        if area is None or cell.column > area.right or not area.top <= row <= area.bottom:
            return cell._replace(hidden=True) if self._are_hidden(cell.column, cell.column) else cell
        if (row, cell.column) == (area.top, area.left):
            return cell._replace(merged=area, hidden=self._are_hidden(area.left, area.right))
        return cell._replace(hidden=True)

    def _are_hidden(self, first: int, last: int) -> bool:
        return last < len(self._hidden_columns) and self._hidden_columns.find(0, first, last + 1) < 0


def _left(area: Area) -> int:
    return area.left
