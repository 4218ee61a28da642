"""Tables that are held together only by the alignment of their cells."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from foldergate.formats.drawings import table_row
from foldergate.formats.layout.hyphens import join_lines
from foldergate.formats.layout.model import AMOUNT, WRAPPED_LINE, Block, Row, Run, is_wordy

# In multiples of the font's size.
MAX_ROW_DISTANCE = 4
BLANK_LINE = 2.2
CLEAR_GAP = 1.8

MAX_LONE_CELLS = 6  # rows in succession
YEAR = re.compile(r"(19|20)\d\d")


@dataclass(slots=True)
class Column:
    left: float
    right: float
    cells: dict[int, list[Run]]  # by the row's index

    def absorb(self, other: "Column") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.cells |= other.cells

    def holds_figures(self) -> bool:
        return any(_is_figure(cell[0].text) for cell in self.cells.values())


def as_block(rows: list[list[str]], top: float) -> Block:
    return Block("\n".join(table_row([(text,) for text in row]) for row in rows), top)


def find(rows: list[Row]) -> Iterator[tuple[int, int, Block]]:
    """Each table, with the range of rows that it takes."""
    start = 0
    while start < len(rows):
        end = _end(rows, start) if _has_cells(rows[start]) else start + 1
        if end - start > 1 and (table := _table(rows[start:end])):
            yield start, end, table
        start = end


def _has_cells(row: Row) -> bool:
    return len(row) > 1 and not any(run.table for run in row)


def _end(rows: list[Row], start: int) -> int:
    end, widest = start + 1, rows[start]
    for index in range(start + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        distance = (row[0].baseline - above[0].baseline - above[0].depth) / row[0].size
        if distance > MAX_ROW_DISTANCE or index - end >= MAX_LONE_CELLS or any(run.table for run in row):
            break
        if len(row) > 1:
            if (distance > BLANK_LINE or index > end) and not _fits(row, widest):
                break
            if index > end + 1 and distance > BLANK_LINE:  # the notes under one table, and then another
                break
            end, widest = index + 1, max(row, widest, key=len)
        elif end > start + 1 and row[0].size > 1.15 * rows[end - 1][0].size:
            break
        elif _covered(row[0], widest) > 1:  # a remark between the rows, or else the text after the table
            if len(widest) < 3 or index - end > 1 or distance > BLANK_LINE:
                break
        elif index == end and distance < BLANK_LINE and _is_last_cell(row[0], above, distance):
            end = index + 1
    return end


def _is_last_cell(run: Run, above: Row, distance: float) -> bool:
    is_wrapped = distance < WRAPPED_LINE and (run.text[0].islower() or run.left > above[0].right)
    return is_wrapped or (run.left > above[0].right and AMOUNT.fullmatch(run.text) is not None)


def _covered(run: Run, row: Row) -> int:
    return sum(other.left < run.right and run.left < other.right for other in row)


def _fits(row: Row, other: Row) -> bool:
    return all(_covered(run, other) < 2 for run in row) and all(_covered(run, row) < 2 for run in other)


def _table(rows: list[Row]) -> Block | None:
    full = [row for row in rows if len(row) > 1]
    if not (all(map(_has_clear_gap, full)) or _line_up(full)):
        return None
    columns = _columns(rows)
    shared = [column for column in columns if len(column.cells) > 1]
    if len(columns) < 2 or not shared:
        return None
    lines = [[column.cells.get(index, []) for column in columns] for index in range(len(rows))]
    table: list[list[str]] = []
    first_line = rows[0]  # of the table's last row so far
    for index, line in enumerate(lines):
        texts = [cell[0].text if len(cell) == 1 else " ".join(run.text for run in cell) for cell in line]
        if index and (_is_centred(rows, index, table[-1], texts) or _continues(line, lines[index - 1], first_line)):
            table[-1] = [join_lines(filter(None, parts)) for parts in zip(table[-1], texts, strict=True)]
        else:
            table.append(texts)
            first_line = rows[index]
    block = as_block(table, rows[0][0].baseline - rows[0][0].size)
    block.columns = [(column.left, column.right) for column in columns]
    return block


def keep_columns(earlier: Block, table: Block) -> None:
    """Give a table that goes on from the page before any columns that happen to be empty on its own page."""
    places = [
        [index for index, (start, end) in enumerate(earlier.columns) if start < right and left < end]
        for left, right in table.columns
    ]
    kept = [indexes[0] for indexes in places if len(indexes) == 1]
    if len(set(kept)) != len(places) or len(places) == len(earlier.columns):
        return
    rows = [dict(zip(kept, line[2:-2].split(" | "), strict=True)) for line in table.text.split("\n")]
    lines = (" | ".join(row.get(index, "") for index in range(len(earlier.columns))) for row in rows)
    table.text, table.columns = "\n".join(f"| {line} |" for line in lines), earlier.columns


def _has_clear_gap(row: Row) -> bool:
    return any(after.left - before.right > CLEAR_GAP * after.size for before, after in pairwise(row))


def _line_up(rows: list[Row]) -> bool:
    """Whether most gaps are wide, or share an edge with one in the row above, as the gaps in prose do not."""
    votes = [
        after.left - before.right > CLEAR_GAP * after.size
        or any(abs(after.left - other.left) < 1 for other in above[1:])
        or any(abs(before.right - other.right) < 1 for other in above[:-1])
        or AMOUNT.fullmatch(after.text) is not None
        for above, row in pairwise(rows)
        for before, after in pairwise(row)
    ]
    return len(votes) > 1 and sum(votes) > len(votes) / 2


def _columns(rows: list[Row]) -> list[Column]:
    """The fullest rows set the columns. A cell that reaches over several of them goes into the first."""
    columns: list[Column] = []
    rights: list[float] = []
    for index in sorted(range(len(rows)), key=lambda index: -len(rows[index])):
        for run in rows[index]:
            first = last = bisect_left(rights, run.left)
            while last < len(columns) and columns[last].left < run.right:
                last += 1
            if first == last:
                columns.insert(first, Column(run.left, run.right, {}))
                rights.insert(first, run.right)
            elif last - first == 1:
                columns[first].left = min(columns[first].left, run.left)
                columns[first].right = rights[first] = max(columns[first].right, run.right)
            elif AMOUNT.fullmatch(run.text) or (index in columns[first].cells and not is_wordy(run)):
                first = last - 1  # figures line up on the right
            columns[first].cells.setdefault(index, []).append(run)
    return _with_their_headings(columns, rows)


def _with_their_headings(columns: list[Column], rows: list[Row]) -> list[Column]:
    """A heading on the left of its column and figures on the right of it do not overlap, yet belong together."""
    with_figures = (index for index, row in enumerate(rows) if any(_is_figure(run.text) for run in row[1:]))
    first_entry = next(with_figures, 1)
    joined: list[Column] = []
    for column in columns:
        before = joined[-1] if joined else None
        if before and before.cells.keys().isdisjoint(column.cells) and _are_one(before, column, first_entry):
            before.absorb(column)
        else:
            joined.append(column)
    return joined


def _is_figure(text: str) -> bool:
    return AMOUNT.fullmatch(text) is not None and not YEAR.fullmatch(text)


def _are_one(before: Column, after: Column, first_entry: int) -> bool:
    if max(before.cells) < first_entry <= max(after.cells):
        return True
    if max(before.cells) < min(after.cells) and before.cells[min(before.cells)][-1].right > after.left:
        return True  # the heading's first line reaches over the figures, and its short second line does not
    size = next(iter(after.cells.values()))[0].size
    return after.left - before.right < 2 * size and not (before.holds_figures() and after.holds_figures())


def _is_centred(rows: list[Row], index: int, above: list[str], texts: list[str]) -> bool:
    """Whether the line's cells only sit lower than their neighbours, in the middle of a taller row."""
    return are_half_a_line_apart(rows[index - 1], rows[index]) and not any(map(all, zip(above, texts, strict=True)))


def are_half_a_line_apart(above: Row, row: Row) -> bool:
    return row[0].baseline - above[0].baseline < 0.8 * row[0].size


def _continues(line: list[list[Run]], above: list[list[Run]], first_line: Row) -> bool:
    """Whether the line holds nothing but the rest of cells that were too long for the line above."""
    if line[0] and above[0] and not any(above[1:]):  # a long label, with its figures beside its last line
        label = line[0][0]
        if label.text.lstrip("(")[:1].islower() and label.baseline - above[0][0].baseline < WRAPPED_LINE * label.size:
            return True
    for cell, upper in zip(line, above, strict=True):
        if not cell:
            continue
        run = cell[0]
        if not upper or run.baseline - upper[0].baseline > WRAPPED_LINE * run.size or AMOUNT.fullmatch(run.text):
            return False
        drawn_before_next_cell = upper[0].order < run.order < first_line[-1].order
        runs_on = run.text[0].islower() and " " in upper[0].text and (not all(line) or is_wordy(upper[0]))
        if not (runs_on or (drawn_before_next_cell and not all(line))):
            return False
    return True
