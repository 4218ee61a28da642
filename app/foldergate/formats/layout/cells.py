"""Finds wrapped cells in a table without rules, by the order of drawing: a program finishes one cell before the next.

Positions alone cannot tell to which row a line belongs when a short cell is centred beside a tall one.
"""

from dataclasses import replace
from itertools import pairwise

from foldergate.formats.layout.hyphens import join_lines
from foldergate.formats.layout.model import AMOUNT, CLAUSE_NUMBER, LIST_MARKER, WRAPPED_LINE, Row, Run, rows_of

Cell = list[Run]  # its lines


def unwrap(rows: list[Row]) -> list[Row]:
    """The rows, with each such cell as one run, on the first baseline of its row."""
    runs: list[Run] = []
    has_changed = False
    for cells in _side_by_side(_stacks(sorted((run for row in rows for run in row), key=lambda run: run.order))):
        lines = [line for cell in cells for line in cell]
        if 1 < len(cells) < len(lines) and _is_table_row(cells):
            top, bottom = min(line.baseline for line in lines), max(line.baseline for line in lines)
            lines, has_changed = [_as_one(cell, top, bottom) for cell in cells], True
        runs += lines
    return rows_of(runs) if has_changed else rows


def _stacks(runs: list[Run]) -> list[Cell]:
    stacks = [runs[:1]]
    for above, run in pairwise(runs):
        is_below = 0 < run.baseline - above.baseline < WRAPPED_LINE * run.size
        if is_below and run.left < above.right and above.left < run.right and not AMOUNT.fullmatch(run.text):
            stacks[-1].append(run)
        else:
            stacks.append([run])
    return stacks


def _side_by_side(cells: list[Cell]) -> list[list[Cell]]:
    groups = [cells[:1]]
    for before, cell in pairwise(cells):
        reach = cell[0].size
        is_level = cell[0].baseline < before[-1].baseline + reach and before[0].baseline < cell[-1].baseline + reach
        if is_level and max(line.right for line in before) < min(line.left for line in cell):
            groups[-1].append(cell)
        else:
            groups.append([cell])
    return groups


def _is_table_row(cells: list[Cell]) -> bool:
    first = cells[0][0].text
    if any(line.table for cell in cells for line in cell):
        return False
    if len(cells) == 2 and (LIST_MARKER.fullmatch(first) or CLAUSE_NUMBER.fullmatch(first)):
        return False
    # Whole columns that are drawn one after the other look the same, but their lines do not run on.
    breaks = [(above, line) for cell in cells for above, line in pairwise(cell)]
    running_on = sum(" " in above.text and line.text[0].islower() for above, line in breaks)
    return running_on >= len(breaks) / 2


def _as_one(cell: Cell, top: float, bottom: float) -> Run:
    left, right = min(line.left for line in cell), max(line.right for line in cell)
    text = join_lines(line.text for line in cell)
    return replace(cell[0], text=text, left=left, right=right, baseline=top, depth=bottom - top)
