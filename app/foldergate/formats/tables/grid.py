"""What every format is read into before a table is looked for in it: rows of texts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from foldergate.formats.tables.words import RowNumbers

MAX_COLUMNS = 1000

# A row's number as read_file shows it, and its cells from column A on, trimmed. Empty rows are not given.
Line = tuple[int, Sequence[str]]


@dataclass
class Grid:
    """Its reader adds to the fields from `names` on as the lines are drawn."""

    lines: Iterator[Line]
    name: str = ""
    hidden: bool = False
    separator: str | None = None  # None for a format that stores numbers as such
    names: list[str] | None = None  # for a format that names its columns, so that no line is a header
    notes: list[str] = field(default_factory=list)
    # The rest go by the index of a column.
    spans: dict[tuple[int, int], int] = field(default_factory=dict)  # by row and column: a merged cell's last column
    column_notes: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    uncalculated: defaultdict[int, RowNumbers] = field(default_factory=lambda: defaultdict(RowNumbers))


def cell(cells: Sequence[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def has_gap(upper: Line, lower: Line) -> bool:
    """Whether an empty row lies between them. In a CSV, a cell with line breaks takes up more lines than one."""
    distance = lower[0] - upper[0]
    return distance > 1 and distance > 1 + sum(text.count("\n") for text in upper[1])


def filled(cells: Sequence[str]) -> list[int]:
    return [index for index, text in enumerate(cells) if text]
