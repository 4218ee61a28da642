"""How tables and the notes on them are put into words."""

from foldergate.catalog.render import fits, next_call
from foldergate.counts import counted
from foldergate.workspace.paths import show
from foldergate.workspace.results import TABLE_SUFFIXES, Column, NamedTable

_SHORT_BYTES = 1200  # a description gives up examples to stay within this, but not names or notes
_READABLE_LINES = 100
_MOST_COLUMNS_OF_OTHERS = 12


def bracketed(notes: list[str], max_bytes: int) -> list[str]:
    lines: list[str] = []
    for index, note in enumerate(notes):
        max_bytes -= len(note.encode()) + 3
        if max_bytes < 0:
            return [*lines, f"[{counted(len(notes) - index, 'more note')}: query fewer columns or files to see them]"]
        lines.append(f"[{note}]")
    return lines


def description(tables: list[NamedTable], notes: list[str], max_bytes: int) -> str:
    footer = bracketed(notes, max_bytes // 4)
    for examples in (3, 2, 1, 0):
        lines = [line for table in tables for line in _described(table, examples, max_bytes // 4)]
        text = "\n".join([*lines, *footer])
        if fits(text, _SHORT_BYTES if examples > 1 else min(2 * _SHORT_BYTES, max_bytes)):
            break
    return text


def pointer(path: str, lines: int | None) -> list[str]:
    """A note for the result of another tool, if the file is a table too large to read. None is a great many lines."""
    is_table = path.lower().endswith(TABLE_SUFFIXES) and not path.lower().endswith(".json")
    if not is_table or (lines is not None and lines <= _READABLE_LINES):
        return []
    return [f"to total, filter or group it: {next_call('query_table', file_path=show(path))}"]


def _described(named: NamedTable, examples: int, notes_bytes: int) -> list[str]:
    table, is_main = named.table, named.name in ("t", "u")
    files = named.path if named.files == 1 else f"{named.files} files, described by {named.path}"
    sheet = f", sheet {_quoted(table.name)}" if table.name else ""
    title = f"{named.name} ({files}{sheet})" if is_main else f"sheet {_quoted(named.name)}"
    if table.hidden:
        title += " (hidden)"
    if table.refusal or not table.columns:
        return [f"{title}: {table.refusal or 'empty'}"]
    title += f": {counted(named.rows, 'row')}"
    if not is_main:
        columns = [f"{_name(column)} {_type(column)}" for column in table.columns]
        shown = _MOST_COLUMNS_OF_OTHERS if examples else 3
        more = f" and {len(columns) - shown} more" if len(columns) > shown else ""
        return [f"{title}; {', '.join(columns[:shown])}{more}"]
    refusals = [f"{_quoted(column.name)} {column.refusal}" for column in table.columns if column.refusal]
    lines = (_column(column, examples, table.rows) for column in table.columns)
    return [title, *lines, *bracketed([*refusals, *table.notes_on(table.columns)], notes_bytes)]


def _column(column: Column, examples: int, rows: int) -> str:
    line = f"  {_name(column)} {_type(column)}"
    if column.empty:
        line += " (all empty)" if column.empty == rows else f" ({column.empty:,} empty)"
    return f"{line}: {' | '.join(column.examples[:examples])}" if column.examples[:examples] else line


def _type(column: Column) -> str:
    return "DECIMAL" if column.type.startswith("DECIMAL") else column.type


def _name(column: Column) -> str:
    return _quoted(column.name) if column.needs_quotes else column.name


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
