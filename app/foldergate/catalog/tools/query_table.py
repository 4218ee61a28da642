"""query_table: one SQL query over a spreadsheet or a data file."""

from pydantic import Field

from foldergate.catalog.render import fitted
from foldergate.catalog.tables import bracketed, description
from foldergate.catalog.tool import Arguments, tool
from foldergate.counts import counted
from foldergate.errors import Refusal
from foldergate.workspace.results import TableRequest
from foldergate.workspace.view import View

_LONGEST_SQL = 20_000


class QueryTable(Arguments):
    file_path: str = Field(description="A file, or a glob to stack files")
    sql: str = Field(default="", description="One DuckDB SELECT")
    sheet: str = Field(default="", description="The sheet to be t")
    join_path: str = Field(default="", description="A second file, table u")
    header_row: int | None = Field(default=None, ge=0, description="If misread; 0 for none")
    day_first: bool | None = Field(default=None, description="03/04 is 3 April")
    decimal_comma: bool | None = Field(default=None, description="1,234 is about one")


@tool("Query a table")
def query_table(view: View, arguments: QueryTable) -> str:
    """Total, filter, group or join CSV, Excel, ODS, Parquet or JSON Lines with SQL, at any size. Without sql it
    describes the columns: do that first. The table is t, and each sheet also goes by its name. _row and _file give a
    row's source. Totals rows are left out. Heed the notes in brackets."""
    if len(arguments.sql) > _LONGEST_SQL:
        raise Refusal(f"sql is longer than {_LONGEST_SQL:,} characters.", "invalid arguments")
    settled = arguments.header_row, arguments.day_first, arguments.decimal_comma
    with view.tables(
        TableRequest(arguments.file_path, arguments.join_path, arguments.sheet or None, *settled)
    ) as tables:
        if not arguments.sql.strip():
            return description(tables.described(), tables.notes, view.max_result_bytes)
        header, rows, total, notes = tables.query(arguments.sql)
    # The notes say how far the numbers can be trusted, so rows give way to them.
    footer = bracketed([*tables.notes, *notes], view.max_result_bytes // 2)

    def render(count: int) -> str:
        if count < total:
            rest = f"add ORDER BY and OFFSET {count} for the next, or group or filter them"
            return "\n".join([header, *rows[:count], f"[{count:,} of {counted(total, 'row')}: {rest}]", *footer])
        return "\n".join([header, *(rows or ["[no rows]"]), *footer])

    return fitted(view.max_result_bytes, len(rows), render)
