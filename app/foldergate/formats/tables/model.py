"""What the server and its helpers say to each other about tables."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from foldergate.formats.tables.words import listed

SUFFIXES_OF_WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".xlsb", ".xls", ".ods")
SUFFIXES_OF_RECORDS = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", *SUFFIXES_OF_WORKBOOKS, *SUFFIXES_OF_RECORDS)


class Options(NamedTuple):
    """What the caller has settled. `header_row` is for `sheet` alone, and 0 says that there is no header."""

    sheet: str | None = None
    header_row: int | None = None
    day_first: bool | None = None
    decimal_comma: bool | None = None


@dataclass
class Column:
    name: str
    type: str  # as DuckDB names it
    stored_as: str  # its name in the Parquet file
    needs_quotes: bool = False
    examples: list[str] = field(default_factory=list)
    empty: int = 0  # how many of its cells are NULL
    notes: list[str] = field(default_factory=list)  # each is a whole sentence but for its subject, the column
    refusal: str = ""  # likewise: why a query cannot use it


@dataclass
class Table:
    name: str  # of the sheet; empty for a file that is one table
    hidden: bool = False
    rows: int = 0
    columns: list[Column] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refusal: str = ""
    total_rows: list[int] = field(default_factory=list)  # they are in the Parquet file, but no part of the table
    # Where its Parquet file lies in the body of the reply. None for a file that is Parquet itself.
    place: tuple[int, int] | None = None

    def is_total(self) -> str:
        """As a condition in SQL."""
        return f"(_row IN (SELECT unnest('{self.total_rows}'::BIGINT[])))" if self.total_rows else "false"

    def notes_on(self, columns: list[Column]) -> list[str]:
        """Its own notes, and those of these columns. What holds for several of them is said once."""
        names: dict[str, list[str]] = {}
        for column in columns:
            for note in column.notes:
                names.setdefault(note, []).append(column.name)
        return self.notes + [
            f"{listed(each, 8)}{': each' if len(each) > 1 else ''} {note}" for note, each in names.items()
        ]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        table = cls(**fields)
        table.columns = [Column(**column) for column in fields["columns"]]
        return table


class Source(NamedTuple):
    """A table in one of the open files that a query is given."""

    path: str  # as the caller knows it
    table: Table
    file: int  # which of the open files
    start: int
    size: int


class Rows(NamedTuple):
    header: str  # this and each row is a record of CSV
    rows: list[str]
    total: int
    notes: list[str]


def main_table(tables: list[Table], sheet: str | None) -> Table | None:
    """The sheet of this name, or else the first with data. A cover sheet of a few lines of text does not count."""
    if sheet is not None:
        named = (table for table in tables if table.name.strip().casefold() == sheet.strip().casefold())
        return next(named, None)

    def rank(table: Table) -> tuple[bool, ...]:
        is_empty = not table.rows and not table.refusal
        is_prose = len(table.columns) == 1 and table.columns[0].type == "VARCHAR"
        return is_empty, not table.columns, table.hidden, is_prose

    return min(tables, key=rank, default=None)
