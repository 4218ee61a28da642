"""Finds a table's header among titles and remarks, and names its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from foldergate.formats.sheets.cells import column_name
from foldergate.formats.tables import moments, numbers
from foldergate.formats.tables.grid import Grid, Line, cell, filled, has_gap
from foldergate.formats.tables.values import is_missing
from foldergate.formats.tables.words import RowNumbers, excerpt

_SEARCHED_LINES = 60
_COMPARED_LINES = 25
_UNIT = re.compile(rf"(?i)[(\[].*[)\]]|-|in .*|(?:{numbers.CURRENCY}|{numbers.UNIT})(?:/\w+)?")
_SOURCE_COLUMNS = ("_row", "_file")


class Header(NamedTuple):
    lines: list[Line]  # from the top down; none if the table has no header
    skipped: int  # how many of the grid's lines come before the data
    typed: dict[int, str]  # the columns that hold mostly numbers or dates, and which of the two
    notes: list[str]


@lru_cache(maxsize=4096)
def sort_of(text: str) -> str:
    """ "number", "date" or "label"; empty for a cell that says nothing."""
    if is_missing(text):
        return ""
    if numbers.read(text):
        return "number"
    return "date" if moments.read_date(text) or moments.read_time(text) else "label"


def find(head: list[Line], grid: Grid, header_row: int | None) -> Header:
    """`head` is the grid's first lines, or those from `header_row` on."""
    if grid.names is not None or header_row == 0 or not head:
        return Header([], 0, _typed(head), [])
    start = 0 if header_row else _start(head)
    notes = []
    if header_row is None and _is_data(head[start][1], head[start + 1 :]):
        end = start
        notes.append("No header was found, so the columns go by their letters. Pass header_row if there is one")
    else:
        end = start + 1
        while (
            not header_row
            and end < min(len(head) - 1, start + 3)
            and _continues(head[end - 1], head[end], head[end + 1 :], grid)
        ):
            end += 1
        if start and _groups(head[start - 1], head[start], grid):
            start -= 1
    lines = head[start:end]
    if start:
        above = f'{RowNumbers(number for number, _ in head[:start])} ("{excerpt(" ".join(head[0][1]))}")'
        notes.append(f"Left out, above the table: {above}")
    if len(lines) > 1:
        notes.append(f"The header is {RowNumbers(number for number, _ in lines)}. Pass header_row if it is not")
    if lines and end < len(head) - 1 and _holds_units(head[end][1], _typed(head[end + 1 :])):
        notes.append(f'Left out, as units: row {head[end][0]} ("{excerpt(" ".join(head[end][1]))}")')
        end += 1
    typed = _typed(head[end:])
    if len(lines) == 1 and header_row is None and not typed and end < len(head):
        notes.append(f"Row {lines[0][0]} was taken as the header. Pass header_row=0 if there is none")
    return Header(lines, end, typed, notes)


def names(header: Header, grid: Grid, width: int) -> list[str]:
    """A name for each column, or an empty one. A group's name is added only where two names would be alike."""
    if grid.names is not None:
        return [" ".join(name.split()) for name in grid.names[:width]]
    levels = [_spread(line, grid, width, is_last=line is header.lines[-1]) for line in header.lines]
    paths = [list(dict.fromkeys(level[index] for level in levels if level[index])) for index in range(width)]
    counts = Counter(path[-1].casefold() for path in paths if path)
    return [path[-1] if path and counts[path[-1].casefold()] == 1 else " ".join(path) for path in paths]


def unique(given: dict[int, str]) -> dict[int, str]:
    """A column with no name goes by its letter, and a second `Amount` becomes `Amount_2`."""
    wanted = {name.lower() for name in given.values()}
    taken, result = set(_SOURCE_COLUMNS), {}
    for index, own in given.items():
        name = base = own or column_name(index + 1)
        count = 1
        while name.lower() in taken or (name != own and name.lower() in wanted):
            count += 1
            name = f"{base}_{count}"
        taken.add(name.lower())
        result[index] = name
    return result


def _spread(line: Line, grid: Grid, width: int, is_last: bool) -> list[str]:
    """A merged cell names all its columns. Saved as CSV, it leaves the cells to its right empty."""
    number, cells = line
    texts = [" ".join(cell(cells, index).split()) for index in range(width)]
    has_merges = any((number, index) in grid.spans for index in range(width))
    for index, following in pairwise([*filled(texts), width]):
        last = grid.spans.get((number, index), index if is_last or has_merges else width)
        for covered in range(index + 1, min(following, last + 1)):
            texts[covered] = texts[index]
    return texts


def _nearest(lines: list[Line]) -> list[Sequence[str]]:
    """The first few, up to a gap, since another table may follow that."""
    lines = lines[:_COMPARED_LINES]
    gaps = (index for index in range(2, len(lines)) if has_gap(lines[index - 1], lines[index]))
    return [cells for _, cells in lines[: next(gaps, None)]]


def _typed(lines: list[Line]) -> dict[int, str]:
    sorts: dict[int, Counter[str]] = {}
    for cells in _nearest(lines):
        for index in filled(cells):
            if sort := sort_of(cells[index]):
                sorts.setdefault(index, Counter())[sort] += 1
    commonest = {index: max(("number", "date"), key=counts.__getitem__) for index, counts in sorts.items()}
    return {index: sort for index, sort in commonest.items() if sorts[index][sort] > sorts[index].total() / 2}


def _start(head: list[Line]) -> int:
    """The first line that is about as wide as the table, unless it is one of some details above a clear header."""
    widths = [0 if _is_comment(cells) else len(filled(cells)) for _, cells in head[: 4 * _SEARCHED_LINES]]
    usual = sorted(widths)[len(widths) * 3 // 4]
    least = max(min(2, max(widths[:_SEARCHED_LINES])), usual / 2) if usual > 1 or len(head) < 9 else 1
    first = next((index for index, width in enumerate(widths[:_SEARCHED_LINES]) if width >= least), 0)
    if first == 1 and widths[0] == 1 and usual == 2 and head[0][0] + 1 == head[1][0] and not head[0][1][0]:
        return 0 if _is_data(head[1][1], head[2:]) else 1  # the corner of a table of two columns is blank
    for index in range(first + 1, min(len(head) - 1, _SEARCHED_LINES)):
        widest_above = max(widths[first:index])
        follows_gap = has_gap(head[index - 1], head[index])
        are_details = all(head[above][1][filled(head[above][1])[0]].endswith(":") for above in range(first, index))
        is_wider = widths[index] > widest_above and (widest_above <= 2 or follows_gap)
        if (is_wider or (are_details and follows_gap)) and _is_all_labels(head[index][1]):
            is_table_above = index - first > 2 and _names_typed_columns(head[first][1], _typed(head[first + 1 : index]))
            if not is_table_above and (follows_gap or _names_typed_columns(head[index][1], _typed(head[index + 1 :]))):
                return index
    return first


def _is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith("# ") and len(filled(cells)) <= 2 and not cells[0].lower().startswith("# of")


def _is_all_labels(cells: Sequence[str]) -> bool:
    return all(sort_of(cells[index]) == "label" or _is_year(cells[index]) for index in filled(cells))


def _is_year(text: str) -> bool:
    return bool(re.fullmatch(r" ?(1[7-9]|20)\d\d", text))


def _names_typed_columns(cells: Sequence[str], typed: dict[int, str]) -> bool:
    sorts = [(sort_of(cell(cells, index)), sort) for index, sort in typed.items() if cell(cells, index)]
    return bool(sorts) and all(own and own != sort for own, sort in sorts)


def _is_data(cells: Sequence[str], below: list[Line]) -> bool:
    typed = _typed(below)
    alike = [index for index, sort in typed.items() if sort_of(cell(cells, index)) == sort]
    if not alike or any(sort_of(cell(cells, index)) not in ("", sort) for index, sort in typed.items()):
        return False
    if any(not cell(cells, index) for index in filled(below[0][1])[:1]) and len(alike) > 1:
        return False  # the blank corner of a table that has names down its side too
    texts = [cells[index].strip() for index in alike]
    are_years = all(map(_is_year, texts)) and not all(_is_year(cell(below[0][1], index)) for index in alike)
    are_counted = len(texts) > 2 and texts in ([str(n + first) for n in range(len(texts))] for first in (0, 1))
    return not are_years and not are_counted


def _has_groups(line: Line, lower: Sequence[str], grid: Grid) -> bool:
    """Whether some of its cells stand over more than one name."""
    number, cells = line
    if any((number, index) in grid.spans for index in filled(cells)):
        return True
    over = [cell(cells, index) for index in filled(lower) if index >= filled(cells)[0]]
    return "" in over or any(left == right for left, right in pairwise(over))


def _continues(upper: Line, line: Line, below: list[Line], grid: Grid) -> bool:
    """Whether this line is a lower level of the header."""
    cells = line[1]
    typed = _typed(below)
    is_merged = any((upper[0], index) in grid.spans for index in filled(upper[1]))
    if has_gap(upper, line):
        return False
    if len(filled(cells)) < 2 or not _has_groups(upper, cells, grid) or _holds_units(cells, typed):
        return False
    if sum(bool(cell(cells, index)) for index in typed) < 2:
        return is_merged and _is_all_labels(cells)
    return _names_typed_columns(cells, typed) or (_is_all_labels(cells) and not _is_data(cells, below) and is_merged)


def _groups(upper: Line, line: Line, grid: Grid) -> bool:
    """Whether the line above the header names groups of its columns, and is no title."""
    columns, below = filled(upper[1]), filled(line[1])
    is_over_names = set(columns) <= set(below) and columns[-1] > below[0] and not upper[1][columns[0]].endswith(":")
    repeats = len({line[1][index] for index in below}) < len(below)
    is_merged = any((upper[0], index) in grid.spans for index in columns)
    return not has_gap(upper, line) and is_over_names and (repeats or is_merged)


def _holds_units(cells: Sequence[str], typed: dict[int, str]) -> bool:
    units = [cells[index] for index in filled(cells)]
    over_numbers = [index for index in typed if sort_of(cell(cells, index)) == "label"]
    has_values = any(sort_of(cell(cells, index)) == sort for index, sort in typed.items())
    return bool(over_numbers) and not has_values and all(map(_UNIT.fullmatch, units))
