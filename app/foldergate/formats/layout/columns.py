"""Divides a page into columns of text, and leaves the columns of a table together."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from foldergate.formats.layout.model import Row, Run, is_wordy

GUTTER = 5  # the least width of the space between two columns
MAX_GUTTERS = 8  # that are tried in one part of the page
MAX_DEPTH = 12


def divide(rows: list[Row], depth: int = 0) -> list[list[Row]]:
    """Parts of the page that each read from top to bottom, in reading order."""
    if len(rows) > 1 and depth < MAX_DEPTH:
        for x in _gutters(rows):
            for start, end in _bands(rows, x):
                left = [part for row in rows[start:end] if (part := [run for run in row if run.left < x])]
                right = [part for row in rows[start:end] if (part := [run for run in row if run.left >= x])]
                if _are_columns(left, right, end - start):
                    parts = rows[:start], left, right, rows[end:]
                    return [column for part in parts for column in divide(part, depth + 1)]
    return [rows] if rows else []


def _gutters(rows: list[Row]) -> list[float]:
    """Where a gutter may begin: on either side of lines of prose that start at the same margin."""
    margins: dict[int, list[Run]] = defaultdict(list)
    for row in rows:
        for run in row:
            if is_wordy(run):
                margins[round(run.left / 4)].append(run)
    first, last = min(row[0].left for row in rows), max(row[-1].left for row in rows)
    places = []
    for lines in sorted(margins.values(), key=len, reverse=True):
        if len(lines) > 1:
            places += [min(line.left for line in lines) - GUTTER - 0.5, max(line.right for line in lines) + 0.5]
    return [x for x in places if first + 3 * GUTTER < x < last][:MAX_GUTTERS]


def _bands(rows: list[Row], x: float) -> Iterator[tuple[int, int]]:
    """The ranges of rows in which nothing crosses the gutter."""
    far_side = x + GUTTER
    crossing = [index for index, row in enumerate(rows) for run in row if run.left < far_side and run.right > x]
    for before, end in pairwise([-1, *crossing, len(rows)]):
        start = before + 1
        while end - start > 2 and _stands_apart(rows, start, 1):
            start += 1
        while end - start > 2 and _stands_apart(rows, end - 1, -1):
            end -= 1
        if end - start > 1:
            yield start, end


def _stands_apart(rows: list[Row], index: int, inwards: int) -> bool:
    """Whether the row at a band's edge is a page's header or footer, or belongs to the text outside the band."""
    run = rows[index][0]
    inner = abs(rows[index + inwards][0].baseline - run.baseline)
    if not 0 <= index - inwards < len(rows):
        return inner > 2.2 * run.size and not any(run.table for run in rows[index])
    outer = abs(rows[index - inwards][0].baseline - run.baseline)
    return len(rows[index]) == 1 and outer < 1.6 * run.size and inner > 1.2 * outer


def _are_columns(left: list[Row], right: list[Row], row_count: int) -> bool:
    fewer = min(len(left), len(right))
    if fewer < 2:
        return False
    side_by_side = (len(left) + len(right) - row_count) / fewer
    left_is_prose, right_is_prose = _is_prose(left), _is_prose(right)
    if not (left_is_prose or right_is_prose):
        return False
    if not (left_is_prose and right_is_prose):  # a sidebar, or else a table's labels or figures
        is_text = _flows(left if left_is_prose else right) and max(len(left), len(right)) > 3
        return (is_text and len(_stretches(left, right)) == 2) or (side_by_side < 0.6 and not _rows_drawn(left, right))
    drawn = _rows_drawn(left, right)
    if drawn >= 0.8 * fewer:  # line by line, which tells nothing
        return _flows(left) and _flows(right)
    return not drawn


def _is_prose(rows: list[Row]) -> bool:
    wordy = sum(len(run.text) for row in rows for run in row if is_wordy(run))
    return wordy > 0.6 * sum(len(run.text) for row in rows for run in row)


def _flows(rows: list[Row]) -> bool:
    """Whether sentences run on from line to line, as they do not from cell to cell."""
    starts = [row[0].text[:1] for row in rows[1:]]
    running_on = sum(start.isalpha() and not start.isupper() for start in starts)
    return running_on >= len(starts) / 2


def _rows_drawn(left: list[Row], right: list[Row]) -> int:
    """How many times the drawing crosses the gutter and stays level, if that is its habit, as in a table. Else 0."""
    stretches = _stretches(left, right)
    longest = max(len(stretch) for side, stretch in stretches if side == 1)
    if longest > 3 and longest > 0.6 * sum(map(len, right)):
        return 0
    crossings = [(first, second) for (side, first), (_, second) in pairwise(stretches) if side == 0]
    level = sum(_are_level(first, second) for first, second in crossings)
    return level if level > 1 and level >= 0.7 * len(crossings) else 0


def _stretches(left: list[Row], right: list[Row]) -> list[tuple[int, list[Run]]]:
    """What is drawn on one side (0 or 1) before the drawing crosses to the other."""
    runs = [(side, run) for side, rows in enumerate((left, right)) for row in rows for run in row]
    runs.sort(key=lambda entry: entry[1].order)
    return [(side, [run for _, run in group]) for side, group in groupby(runs, key=lambda entry: entry[0])]


def _are_level(first: list[Run], second: list[Run]) -> bool:
    own, other = [run.baseline for run in first], [run.baseline for run in second]
    return min(own) < max(other) + first[0].size and min(other) < max(own) + first[0].size
