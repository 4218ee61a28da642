"""Tables whose cells have lines around them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from foldergate.formats.drawings import MERGED_LEFT, MERGED_UP
from foldergate.formats.layout import tables
from foldergate.formats.layout.hyphens import join_lines
from foldergate.formats.layout.model import AMOUNT, Box, Run, rows_of

TOLERANCE = 3  # lines this close together are one line
MAX_LINES = 600  # more than this is a drawing

Line = tuple[float, float, float]  # its place on one axis, and its two ends on the other
Cell = tuple[int, int]  # row and column


@dataclass
class Grid:
    xs: list[float]
    ys: list[float]
    verticals: list[Line]
    horizontals: list[Line]

    def walls_at(self, y: float) -> list[float]:
        return [x for x, top, bottom in self.verticals if top <= y <= bottom]

    def owners(self) -> dict[Cell, Cell]:
        """For each cell, the first cell of the merged area to which it belongs."""
        floors = defaultdict(list)
        for y, left, right in self.horizontals:
            floors[y].append((left, right))
        owners: dict[Cell, Cell] = {}
        for row, top in enumerate(self.ys[:-1]):
            walls = self.walls_at((top + self.ys[row + 1]) / 2)
            for column, left in enumerate(self.xs[:-1]):
                middle = (left + self.xs[column + 1]) / 2
                if column and left not in walls:
                    owners[row, column] = owners[row, column - 1]
                elif row and not any(start <= middle <= end for start, end in floors[top]):
                    owners[row, column] = owners[row - 1, column]
                else:
                    owners[row, column] = row, column
        return owners


def find(rules: Sequence[Box]) -> list[Grid]:
    """The sets of lines that cross each other, smallest first, so that a table comes before a frame around it."""
    flat = [rule for rule in rules if rule.right - rule.left > rule.bottom - rule.top]
    upright = [rule for rule in rules if rule.right - rule.left <= rule.bottom - rule.top]
    horizontals = _lines(((rule.top + rule.bottom) / 2, rule.left, rule.right) for rule in flat)
    verticals = _lines(((rule.left + rule.right) / 2, rule.top, rule.bottom) for rule in upright)
    if len(horizontals) + len(verticals) > MAX_LINES:
        return []
    groups: list[tuple[set[Line], set[Line]]] = []
    for vertical in verticals:
        x, top, bottom = vertical
        own = {vertical}
        crossed = {
            line
            for line in horizontals
            if top - TOLERANCE <= line[0] <= bottom + TOLERANCE and line[1] - TOLERANCE <= x <= line[2] + TOLERANCE
        }
        for group in [group for group in groups if not group[1].isdisjoint(crossed)]:
            groups.remove(group)
            own |= group[0]
            crossed |= group[1]
        if crossed:
            groups.append((own, crossed))
    grids = [Grid(_edges(own, crossed), _edges(crossed, own), sorted(own), sorted(crossed)) for own, crossed in groups]
    grids = [grid for grid in grids if len(grid.xs) > 2 and len(grid.ys) > 2]
    return sorted(grids, key=lambda grid: (grid.xs[-1] - grid.xs[0]) * (grid.ys[-1] - grid.ys[0]))


def _lines(pieces: Iterable[Line]) -> list[Line]:
    """Whole lines, from the pieces in which a program draws them."""
    levels: list[tuple[float, list[tuple[float, float]]]] = []
    for place, start, end in sorted(pieces):
        if not levels or place - levels[-1][0] > TOLERANCE:
            levels.append((place, []))
        levels[-1][1].append((start, end))
    lines: list[Line] = []
    for place, spans in levels:
        for start, end in sorted(spans):
            if lines and lines[-1][0] == place and start <= lines[-1][2] + TOLERANCE:
                lines[-1] = place, lines[-1][1], max(end, lines[-1][2])
            else:
                lines.append((place, start, end))
    return [line for line in lines if line[2] - line[1] > 2 * TOLERANCE]


def _edges(lines: set[Line], across: set[Line]) -> list[float]:
    """The lines' places, and the table's outer edges where no border is drawn."""
    places = sorted({line[0] for line in lines})
    start, end = min(line[1] for line in across), max(line[2] for line in across)
    if start < places[0] - 3 * TOLERANCE:
        places.insert(0, start)
    if end > places[-1] + 3 * TOLERANCE:
        places.append(end)
    return places


def take_table(grid: Grid, phrases: list[Run], right_to_left: bool) -> list[Run]:
    """The phrases, with one that holds the table in place of those inside the grid."""
    owners = grid.owners()
    cells: dict[Cell, list[Run]] = defaultdict(list)
    outside = []
    for phrase in phrases:
        row = bisect_left(grid.ys, phrase.baseline - phrase.size / 3) - 1
        column = bisect_right(grid.xs, min(phrase.left + phrase.size, (phrase.left + phrase.right) / 2)) - 1
        if owner := owners.get((row, column)):
            cells[owner].append(phrase)
        else:
            outside.append(phrase)
    rows, columns = sorted({row for row, _ in cells}), range(len(grid.xs) - 1)
    if len(rows) < 2 or len({column for _, column in cells}) < 2 or _is_frame(cells):
        return phrases

    # A column with no text of its own is a gap between double lines, unless it is wide enough for text.
    used = {column for _, column in cells}
    kept = [column for column in columns if column in used or grid.xs[column + 1] - grid.xs[column] > 20]
    table: list[list[str]] = []
    for row in rows:
        own = [cells.get((row, column), []) for column in kept]
        for line in _records(own):
            texts = []
            for column, parts in zip(kept, line, strict=True):
                owner = owners[row, column]
                if owner != (row, column) and owner in cells:
                    texts.append(MERGED_LEFT if owner[0] == row else MERGED_UP)
                else:
                    texts.append(_text(parts, right_to_left))
            table.append(_from_the_right(texts) if right_to_left else texts)
    inside = [phrase for parts in cells.values() for phrase in parts]
    size, order = inside[0].size, min(phrase.order for phrase in inside)
    block = tables.as_block(table, grid.ys[0])
    return [*outside, Run("", grid.xs[0], grid.xs[-1], grid.ys[0] + size, size, order, table=block)]


def _is_frame(cells: dict[Cell, list[Run]]) -> bool:
    """Whether the lines only frame parts of the page, which have tables and columns of their own."""
    for parts in cells.values():
        if len(parts) > 1 and any(part.table for part in parts):
            return True
        if len(parts) > 5 and sum(len(row) > 1 and row[1].left - row[0].right > 20 for row in rows_of(parts)) > 2:
            return True
    return any(parts[0].table for parts in cells.values())


def _records(cells: list[list[Run]]) -> list[list[list[Run]]]:
    """A statement has lines between its columns but none between its entries. Then each line of text is a row."""
    if all(len(parts) < 2 for parts in cells):
        return [cells]
    lines = rows_of(part for parts in cells for part in parts)
    with_amounts = [line for line in lines if any(AMOUNT.fullmatch(part.text) for part in line)]
    if len(with_amounts) < 2 or sum(len(line) > 1 for line in lines) < 2:
        return [cells]
    column_of = {id(part): column for column, parts in enumerate(cells) for part in parts}
    records: list[list[list[Run]]] = []
    for index, line in enumerate(lines):
        is_beside = index and tables.are_half_a_line_apart(lines[index - 1], line)
        if not is_beside or any(records[-1][column_of[id(part)]] for part in line):
            records.append([[] for _ in cells])
        for part in line:
            records[-1][column_of[id(part)]].append(part)
    return records


def _text(parts: list[Run], right_to_left: bool) -> str:
    if len(parts) < 2:
        return parts[0].text if parts else ""
    rows = rows_of(parts)
    return join_lines(" ".join(part.text for part in (row[::-1] if right_to_left else row)) for row in rows)


def _from_the_right(texts: list[str]) -> list[str]:
    cells: list[list[str]] = []
    for text in texts:
        if text == MERGED_LEFT and cells:
            cells[-1].append(text)
        else:
            cells.append([text])
    return [text for cell in reversed(cells) for text in cell]
