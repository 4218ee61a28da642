"""From text at positions on a page to paragraphs and tables, in reading order. PDF text and OCR both come through here.

Runs become phrases (`phrases`), ruled tables are taken out (`grids`), the rest is divided into columns of text
(`columns`), and each column into tables without rules (`cells`, `tables`) and paragraphs (`paragraphs`).
"""

from collections.abc import Sequence

from foldergate.formats.layout import cells, columns, direction, grids, paragraphs, phrases, tables
from foldergate.formats.layout.model import Block, Box, Row, Run, rows_of


def arrange(runs: list[Run], rules: Sequence[Box] = ()) -> list[Block]:
    """The blocks of one page. `rules` are the horizontal and vertical lines that are drawn on it."""
    found = grids.find(rules)
    text = "".join([run.text for run in runs])
    right_to_left = direction.is_right_to_left(text)
    items = phrases.from_runs(runs, found, direction.has_right_to_left(text), right_to_left)
    for grid in found:
        items = grids.take_table(grid, items, right_to_left)
    if right_to_left:  # in a mirror, such a page has the layout of any other
        for item in items:
            item.left, item.right = -item.right, -item.left
    blocks: list[Block] = []
    for column in columns.divide(rows_of(items)):
        paragraphs.continue_in_next_column(blocks, _blocks(column))
    return blocks


def _blocks(rows: list[Row]) -> list[Block]:
    rows = [phrases.tidy(row) for row in cells.unwrap(rows)]
    margin = max(row[-1].right for row in rows)
    blocks: list[Block] = []
    done = 0
    for start, end, table in tables.find(rows):
        blocks += [*paragraphs.from_rows(rows[done:start], margin), table]
        done = end
    return blocks + paragraphs.from_rows(rows[done:], margin)
