"""A workbook's sheets as grids. Numbers keep their stored value, whatever their format shows."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from foldergate.formats.numbers import dates
from foldergate.formats.numbers.digits import general
from foldergate.formats.numbers.number_formats import NumberFormat
from foldergate.formats.sheets.cells import Area, Block, BlockColumn, Cell, NoValue, RichText, Row, Sheet, Style, Value
from foldergate.formats.tables.grid import Grid, Line
from foldergate.formats.tables.numbers import CURRENCY
from foldergate.formats.tables.values import PERCENTAGES, as_text
from foldergate.formats.tables.words import RowNumbers

_UNCALCULATED = "[formula with no stored value]"
_EXACT_LENGTH = 15  # a stored number of more characters may end in the noise of binary fractions
_MOST_REMEMBERED = 50_000
_MOST_SPANS = 10_000  # only those of the header matter


def grid(sheet: Sheet) -> Grid:
    found = Grid(iter(()), sheet.name, sheet.hidden)
    found.lines = _Reader(found).lines(sheet)
    return found


class _Reader:
    def __init__(self, found: Grid) -> None:
        self._grid = found
        self._hidden, self._struck = RowNumbers(), RowNumbers()
        self._merged: dict[int, tuple[Area, str]] = {}  # by column: a value that also stands for the rows below it
        self._repeated: set[int] = set()
        self._counted_once: set[int] = set()
        self._formats: defaultdict[int, set[NumberFormat]] = defaultdict(set)
        self._texts: dict[tuple[str | None, Style], dict[str, str]] = {}

    def lines(self, sheet: Sheet) -> Iterator[Line]:
        for part in sheet.rows:
            if isinstance(part, Row):
                yield from self._row(part)
            elif not part.hidden and not any(each.style.font.look.struck for each in part.columns):
                yield from self._block(part)
            else:
                yield from (line for row in part.rows() for line in self._row(row))
        self._add_notes()

    def _block(self, block: Block) -> Iterator[Line]:
        columns = [[""] * len(block.numbers)] * max((each.column for each in block.columns), default=0)
        for each in block.columns:
            columns[each.column - 1] = self._column(each)
        lines = zip(block.numbers, zip(*columns, strict=True), strict=False)
        return (line for line in lines if any(line[1]))

    def _column(self, column: BlockColumn) -> list[str]:
        number_format = column.style.number_format
        if column.holds_numbers:
            self._formats[column.column - 1].add(number_format)
            if not number_format.has_moments and not _pads_with_zeros(number_format):
                return [
                    stored if len(stored) <= _EXACT_LENGTH else _text(column.value(stored), column.style)
                    for stored in column.stored
                ]
        known = self._texts.setdefault((column.kind, column.style), {})
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        for stored in set(column.stored).difference(known):
            known[stored] = _text(column.value(stored), column.style)
        return [known[stored] for stored in column.stored]

    def _row(self, row: Row) -> Iterator[Line]:
        texts = {each.column - 1: text for each in row.cells if (text := self._cell(each, row.number))}
        if not texts:
            return
        for index, (area, text) in list(self._merged.items()):
            if row.number > area.bottom:
                del self._merged[index]
            elif index not in texts:
                texts[index] = text
                self._repeated.add(index)
        for each in row.cells:
            if each.merged and each.column - 1 in texts:
                self._merge(each, each.merged, texts)
        if row.hidden:
            self._hidden.add(row.number)
        if any(each.style.font.look.struck and each.column - 1 in texts for each in row.cells):
            self._struck.add(row.number)
        yield row.number, [texts.get(index, "") for index in range(max(texts) + 1)]

    def _cell(self, cell: Cell, row: int) -> str:
        if isinstance(cell.value, NoValue) and cell.value.text.endswith(_UNCALCULATED):
            self._grid.uncalculated[cell.column - 1].add(row)
            return ""
        if isinstance(cell.value, float):
            self._formats[cell.column - 1].add(cell.style.number_format)
        return _text(cell.value, cell.style)

    def _merge(self, cell: Cell, area: Area, texts: dict[int, str]) -> None:
        index = cell.column - 1
        if area.right > area.left and len(self._grid.spans) < _MOST_SPANS:
            self._grid.spans[area.top, index] = area.right - 1
        if area.bottom > area.top:
            # An amount would be counted once for each row, but a number that starts its row is a label, like a year.
            is_amount = isinstance(cell.value, float) and not (
                index == min(texts) and cell.style.number_format.is_general
            )
            if is_amount:
                self._counted_once.add(index)
            else:
                self._merged[index] = area, texts[index]

    def _add_notes(self) -> None:
        if self._hidden:
            self._grid.notes.append(f"Hidden or filtered out in the sheet, but included here: {self._hidden}")
        if self._struck:
            self._grid.notes.append(f"Struck through in the sheet, but included here: {self._struck}")
        notes = self._grid.column_notes
        for index in self._repeated:
            notes[index].append("has merged cells, whose value is repeated in each of their rows")
        for index in self._counted_once:
            notes[index].append("has merged numbers, each counted once, in its first row")
        for index, formats in self._formats.items():
            shown = [each.show(1.0) for each in formats]
            if len(currencies := {found[0] for text in shown if (found := re.search(CURRENCY, text))}) > 1:
                notes[index].append(
                    f"is formatted in several currencies ({', '.join(sorted(currencies))}), not converted"
                )
            if any("%" in text for text in shown):
                notes[index].append(PERCENTAGES)


def _text(value: Value, style: Style) -> str:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        is_code = value.is_integer() and value >= 0 and _pads_with_zeros(style.number_format)
        return as_text(style.number_format.show(value)) if is_code else general(value)
    if isinstance(value, RichText):
        return as_text("".join(text for text, _ in value.runs))
    return value.text if isinstance(value, NoValue) else dates.written(value)


@lru_cache(maxsize=1024)
def _pads_with_zeros(number_format: NumberFormat) -> bool:
    """As the formats for postal codes and account numbers do."""
    return not number_format.has_moments and bool(re.fullmatch(r"0[0 -]*1", number_format.show(1.0)))
