"""The job that runs a caller's SQL over tables that have been loaded."""

import re
from collections.abc import Sequence
from typing import Any

import duckdb

from foldergate.errors import Refusal
from foldergate.formats.tables import advice
from foldergate.formats.tables.engine import Engine, Region, is_out_of_memory, started
from foldergate.formats.tables.model import Column, Rows, Source
from foldergate.formats.tables.statement import Statement
from foldergate.formats.tables.words import identifier, literal
from foldergate.processes.protocol import Reply

TOTALS_SUFFIX = "_totals"
_LONGEST_VALUE = 2000
_REFUSED = "refused column: "

# Each name that SQL may use, with the tables that are stacked under it.
Tables = dict[str, list[Source]]


def run(handles: Sequence[int], tables: Tables, name_notes: dict[str, str], sql: str, most_bytes: int) -> Reply:
    """The details are Rows, with at least `most_bytes` of rows if there are so many.

    Each of `name_notes` is given if the query uses that name.
    """
    used = tables
    with started() as engine:
        try:
            statement = Statement(engine, sql)
            wanted = {name.removesuffix(TOTALS_SUFFIX) for name in statement.tables} | statement.tables
            used = {name: sources for name, sources in tables.items() if name.lower() in wanted}
            views = set()
            for name, sources in used.items():
                views |= _create_views(engine, handles, name, sources, statement)
            text = statement.text(views)
            engine.lock()
            notes = [note for name, note in name_notes.items() if name in used] + _notes(used, statement)
            return Reply(_result(engine, text, most_bytes)._replace(notes=notes))
        except duckdb.Error as error:
            if is_out_of_memory(error):
                raise
            if refused := re.search(f"{_REFUSED}(.*)", str(error)):
                raise Refusal(refused[1], "ambiguous column") from None
            columns = [column for sources in used.values() for column in sources[0].table.columns]
            raise Refusal(advice.explained(str(error), sql, list(tables), columns), "bad sql") from None


def _create_views(
    engine: Engine, handles: Sequence[int], name: str, sources: list[Source], statement: Statement
) -> set[str]:
    for source in sources:
        if source.table.refusal or not source.table.columns:
            raise Refusal(f"{_title(source)} cannot be queried: {source.table.refusal or 'it is empty'}.", "no table")
    types = _common_types(sources)
    data, totals = [], []
    for source in sources:
        path = engine.give(Region(handles[source.file], source.start, source.size))
        own = {column.name.lower(): column for column in source.table.columns}
        values = [
            f"{_value(source, own[name.lower()], sql_type)} AS {identifier(name)}" for name, sql_type in types.items()
        ]
        origin = {"_row": "_row" if source.table.place else "file_row_number + 1", "_file": literal(source.path)}
        values += [f"{origin[column]} AS {column}" for column in statement.source_columns]
        select = f"SELECT {', '.join(values)} FROM read_parquet({path}) WHERE"
        data.append(f"{select} NOT {source.table.is_total()}")
        totals.append(f"{select} {source.table.is_total()}")
    views = {name: data}
    if (name + TOTALS_SUFFIX).lower() in statement.tables:
        views[name + TOTALS_SUFFIX] = totals
    for view, parts in views.items():
        # A sheet that is really called so replaces the totals of another.
        create = "CREATE OR REPLACE VIEW" if view == name else "CREATE VIEW IF NOT EXISTS"
        engine.rows(f"{create} {identifier(view)} AS {' UNION ALL '.join(parts)}")
    return {view.lower() for view in views}


def _value(source: Source, column: Column, sql_type: str | None) -> str:
    if column.refusal:
        # DuckDB works out only the columns that a query needs, so no other query meets the error.
        message = literal(f"{_REFUSED}Column {identifier(column.name)} of {_title(source)} {column.refusal}.")
        return f"error({message})::{column.type if column.empty < source.table.rows else 'DOUBLE'}"
    if column.empty == source.table.rows and source.table.place:
        return "NULL"  # which fits any use, and any other file's type
    return identifier(column.stored_as) + (f"::{sql_type}" if sql_type else "")


def _common_types(sources: list[Source]) -> dict[str, str | None]:
    """For each column, the type that all files must be cast to, where DuckDB's own choice could lose something."""
    first = sources[0]
    names = {column.name.lower(): column.name for column in first.table.columns}
    families: dict[str, set[str]] = {name: set() for name in names}
    for source in sources:
        own = {column.name.lower(): column for column in source.table.columns}
        if differing := sorted(own.keys() ^ names.keys()):
            name = own[differing[0]].name if differing[0] in own else names[differing[0]]
            having, lacking = (source, first) if differing[0] in own else (first, source)
            cause = f"{having.path} has a column {identifier(name)}, and {lacking.path} has not"
            raise Refusal(
                f"The files cannot be stacked: {cause}. Narrow the glob, or use join_path.", "different columns"
            )
        for name, column in own.items():
            if column.empty < source.table.rows:
                families[name].add(_family(column.type))
    return {names[name]: "VARCHAR" if len(found) > 1 else None for name, found in families.items()}


def _family(sql_type: str) -> str:
    if re.fullmatch(r"\w*INT|INTEGER|DECIMAL.*|DOUBLE|FLOAT", sql_type):
        return "number"
    return "date" if re.match("DATE|TIMESTAMP", sql_type) else sql_type


def _title(source: Source) -> str:
    return f"sheet {identifier(source.table.name)} in {source.path}" if source.table.name else source.path


def _result(engine: Engine, sql: str, most_bytes: int) -> Rows:
    relation = engine.connection.sql(sql)
    # Floats are rounded here. Everything else is written by DuckDB, which has types that Python lacks.
    shown = (
        f"#{position}" if str(sql_type) == "DOUBLE" else f"left(#{position}::VARCHAR, {_LONGEST_VALUE + 1})"
        for position, sql_type in enumerate(relation.types, 1)
    )
    cursor = engine.connection.execute(relation.project(", ".join(shown)).sql_query())
    rows: list[str] = []
    size = 0
    while size <= most_bytes and (row := cursor.fetchone()) is not None:
        rows.append(_record(row))
        size += len(rows[-1].encode()) + 1
    total = len(rows)
    if size > most_bytes:
        cursor.abort()
        [(total,)] = relation.aggregate("count(*)").fetchall()
    return Rows(_record(relation.columns), rows, total, [])


def _record(values: Sequence[Any]) -> str:
    cells = []
    for value in values:
        # Digits after the fifteenth are the noise of binary fractions.
        text = f"{value:.15g}" if isinstance(value, float) else value or ""
        if len(text) > _LONGEST_VALUE:
            text = f"{text[:_LONGEST_VALUE]}… [cut: substr() gives the rest]"
        cells.append(identifier(text) if re.search(r'[",\r\n]|^\[', text) else text)
    return ",".join(cells) or '""'


def _notes(tables: Tables, statement: Statement) -> list[str]:
    """What was left out or assumed, in the tables and columns that the query uses."""
    stacks = {id(sources[0].table): (name, sources) for name, sources in tables.items()}.values()
    notes = []
    for name, sources in stacks:
        paths: dict[str, list[str]] = {}
        for source in sources:
            columns = [column for column in source.table.columns if statement.may_use(column.name)]
            for note in source.table.notes_on(columns):
                paths.setdefault(
                    note.replace(f"t{TOTALS_SUFFIX} has", f"{_bare(name + TOTALS_SUFFIX)} has"), []
                ).append(source.path)
        for note, where in paths.items():
            if len(sources) > 1:
                others = f" and {len(where) - 1} more" if len(where) > 1 else ""
                note = f"{'Each file' if len(where) == len(sources) else where[0] + others}: {note}"
            notes.append(f"{name}: {note}" if len(stacks) > 1 else note)
        quoted = (column.name for column in sources[0].table.columns if statement.has_as_text(column.name))
        notes += [
            f"{literal(column)} in single quotes is a text. The column is {identifier(column)}" for column in quoted
        ]
        mixed = [
            column for column, sql_type in _common_types(sources).items() if sql_type and statement.may_use(column)
        ]
        notes += [f"{identifier(column)} is text, since its type differs from file to file" for column in mixed]
    return notes


def _bare(name: str) -> str:
    return name if name.isidentifier() else identifier(name)
