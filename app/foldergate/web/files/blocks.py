"""Lines of text as headings, paragraphs and tables. Each keeps its line's number, which is what a link names."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from foldergate.web.files.excerpts import Line

_HEADING = re.compile(r"(#{1,6}) (.*)")
_MARKER = re.compile(r"--- (.*) ---")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"\|[-:| ]*--[-:| ]*")
_HIDDEN_ROW = "[hidden row] "
_FIRST_CELL = re.compile(r"([A-Z]{1,3})([0-9]+)(?::[A-Z]{1,3}[0-9]+ \(merged\))?: ")
_LATER_CELL = re.compile(rf" \| {_FIRST_CELL.pattern}")
# A table has a cell for every row and column, however few of them hold anything.
_MOST_CELLS = 60_000


class Row(NamedTuple):
    lines: range
    cells: Sequence[str]
    label: str = ""


class Table(NamedTuple):
    rows: list[Row]
    header: Row | None = None
    kind: Literal["table"] = "table"


class Paragraph(NamedTuple):
    kind: Literal["text", "heading", "marker"]
    number: int
    text: str
    level: int = 0


Block = Table | Paragraph


def of_document(lines: list[Line]) -> Iterator[Block]:
    for is_table, run in itertools.groupby(lines, lambda line: line.text.startswith("| ") and line.text.endswith("|")):
        if is_table:
            yield Table([_row_between_bars(line) for line in run if not _RULE.fullmatch(line.text)])
        else:
            yield from map(_paragraph, run)


def of_sheet(lines: list[Line]) -> Iterator[Block]:
    """From rows that are written as `A2: North | C2: 17`."""
    rows = {line: _addressed_cells(line.text.removeprefix(_HIDDEN_ROW)) for line in lines}
    used = {column for _, cells in rows.values() for column in cells}
    columns = sorted(used, key=_in_order)
    if len(columns) * len(lines) > _MOST_CELLS:
        yield from map(_paragraph, lines)
        return
    for is_table, run in itertools.groupby(lines, lambda line: bool(rows[line][1])):
        if not is_table:
            yield from map(_paragraph, run)
            continue
        table = Table([], Row(range(0), columns))
        for line in run:
            label, cells = rows[line]
            label += " (hidden)" if line.text.startswith(_HIDDEN_ROW) else ""
            table.rows.append(Row(_only(line), [cells.get(column, "") for column in columns], label))
        yield table


def of_csv(lines: list[Line], first_line: str) -> list[Block] | None:
    """None if the lines are no table, or if the page starts or ends inside a quoted cell."""
    delimiter = max(",;\t|", key=first_line.count)
    reader = csv.reader((f"{line.text}\n" for line in lines), delimiter=delimiter, strict=True)
    rows: list[Row] = []
    try:
        header = Row(range(1, 2), next(csv.reader([first_line], delimiter=delimiter, strict=True), []))
        start = lines[0].number
        for cells in reader:
            end = lines[0].number + reader.line_num
            if start > 1:
                rows.append(Row(range(start, end), cells, str(start)))
            start = end
    except csv.Error:
        return None
    width = max(len(row.cells) for row in (header, *rows))
    if width * len(rows) > _MOST_CELLS:
        return None
    header, *rows = (row._replace(cells=[*row.cells, *[""] * (width - len(row.cells))]) for row in (header, *rows))
    return [Table(rows, header)]


def _only(line: Line) -> range:
    return range(line.number, line.number + 1)


def _paragraph(line: Line) -> Paragraph:
    if heading := _HEADING.fullmatch(line.text):
        return Paragraph("heading", line.number, heading[2], len(heading[1]))
    if marker := _MARKER.fullmatch(line.text):
        return Paragraph("marker", line.number, marker[1])
    return Paragraph("text", line.number, line.text)


def _row_between_bars(line: Line) -> Row:
    return Row(_only(line), [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(line.text)[1:-1]])


def _in_order(column: str) -> tuple[int, str]:
    return len(column), column


def _addressed_cells(text: str) -> tuple[str, dict[str, str]]:
    """A row's number and its cells by column. An address in another row, or further left, is part of a cell's text."""
    first = _FIRST_CELL.match(text)
    if first is None:
        return "", {}
    cells, column, start = {}, first[1], first.end()
    for border in _LATER_CELL.finditer(text, start):
        if border[2] == first[2] and _in_order(border[1]) > _in_order(column):
            cells[column] = text[start : border.start()]
            column, start = border[1], border.end()
    cells[column] = text[start:]
    return first[2], {column: cell.replace(" ↵ ", "\n") for column, cell in cells.items()}
