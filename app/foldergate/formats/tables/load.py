"""The job that finds the tables in a file."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, dropwhile, islice

import duckdb

from foldergate.counts import counted
from foldergate.formats.tables import body, delimited, header, records
from foldergate.formats.tables.convert import (
    MAX_ROW_BYTES,
    SAMPLE_ROWS,
    Texts,
    WrongRowCount,
    add_counts_and_examples,
    convert,
    read_texts,
)
from foldergate.formats.tables.engine import Engine, Region, is_out_of_memory, started
from foldergate.formats.tables.grid import MAX_COLUMNS, Grid, Line, cell, filled
from foldergate.formats.tables.header import Header
from foldergate.formats.tables.model import SUFFIXES_OF_RECORDS, Column, Options, Table
from foldergate.formats.tables.words import identifier, literal
from foldergate.processes.protocol import Reply, Unreadable

_WORKBOOK_SIGNATURES = (b"PK\3\4", bytes.fromhex("d0cf11e0"))
_LARGE_BYTES = 2**20


def load(handle: int, size: int, suffix: str, settled: str) -> Reply:
    """`settled` is Options as JSON. The details are the tables, and the body is a Parquet file for each."""
    options = Options(*json.loads(settled))
    file = Region(handle, 0, size)
    signature = file.open().read(4)
    with started() as engine:
        # The table is on the left of each join, and streams through it in order.
        engine.rows("SET parquet_metadata_cache = true")  # each column is asked about in turn
        engine.rows("SET disabled_optimizers = 'join_order,build_side_probe_side,join_filter_pushdown'")
        if signature == b"PAR1":
            return Reply([asdict(_parquet_table(engine, file))])
        if signature in _WORKBOOK_SIGNATURES:
            loaded = _sheets(engine, file, options)
        else:
            loaded = [_text_table(engine, file, suffix, options)]
    position = 0
    for table, parquet in loaded:
        table.place = position, len(parquet)
        position += len(parquet)
    return Reply([asdict(table) for table, _ in loaded], b"".join(parquet for _, parquet in loaded))


def _parquet_table(engine: Engine, file: Region) -> Table:
    source = f"read_parquet({engine.give(file)})"
    described = engine.rows(f"DESCRIBE SELECT * FROM {source}")
    names = header.unique({index: row[0] for index, row in enumerate(described)})
    table = Table("", columns=[Column(names[index], row[1], row[0]) for index, row in enumerate(described)])
    add_counts_and_examples(engine, table, source)
    return table


def _sheets(engine: Engine, file: Region, options: Options) -> list[tuple[Table, bytes]]:
    from foldergate.formats.sheets import opening  # a CSV should not wait for these
    from foldergate.formats.tables import workbooks

    loaded = []
    for sheet in opening.sheets(file.open().read()):
        is_chosen = options.sheet in (None, sheet.name)
        try:
            loaded.append(
                _table(engine, workbooks.grid(sheet), options if is_chosen else options._replace(header_row=None))
            )
        except _Unusable as cause:
            loaded.append((Table(sheet.name, sheet.hidden, refusal=str(cause)), b""))
    return loaded


def _text_table(engine: Engine, file: Region, suffix: str, options: Options) -> tuple[Table, bytes]:
    text, notes = delimited.decoded(file.open())
    grid = records.grid(text) if suffix in SUFFIXES_OF_RECORDS else delimited.grid(text, suffix)
    grid.notes += notes
    return _table(engine, grid, options, file if text.encoding == "utf-8" and file.size > _LARGE_BYTES else None)


class _Unusable(Unreadable):
    """What is wrong with one sheet, so that the others can still be queried."""


def _table(engine: Engine, grid: Grid, options: Options, file: Region | None = None) -> tuple[Table, bytes]:
    """`file` is the grid's file, if DuckDB might read that as it is."""
    first = options.header_row if options.header_row and grid.names is None else 0
    lines: Iterator[Line] = dropwhile(lambda line: line[0] < first, grid.lines)
    head = list(islice(lines, SAMPLE_ROWS))
    if first and (not head or head[0][0] != first):
        raise _Unusable(f"header_row is {first}, and that row is empty")
    if not head:
        return Table(grid.name, grid.hidden), b""
    found = header.find(head, grid, options.header_row)
    head = head[found.skipped :]
    notes = list(found.notes)
    loaded = _as_it_is(engine, file, grid, found, head, options) if file and grid.separator else None
    if loaded is None:
        lines = chain(head, lines)
        if grid.names is None:
            lines = body.data_lines(lines, found, notes)
        loaded = _rewritten(engine, lines, grid, found, options)
    table, parquet = loaded
    table.notes = [*table.notes, *notes, *grid.notes]
    return table, parquet


def _rewritten(
    engine: Engine, lines: Iterator[Line], grid: Grid, found: Header, options: Options
) -> tuple[Table, bytes]:
    """Hands the lines to DuckDB as a clean CSV."""
    sample = list(islice(lines, SAMPLE_ROWS))
    used = {index for _, cells in (*found.lines[-1:], *sample) for index in filled(cells)} | set(grid.uncalculated)
    known = max(used, default=0) + 1
    unused = [index for index in range(known) if index not in used]
    text = io.TextIOWrapper(io.BytesIO(), "utf-8", "replace", newline="")
    writer = csv.writer(text)  # its lines end in CRLF, so that it quotes a cell that holds either
    for number, cells in chain(sample, lines):
        if len(cells) > known or (unused and any(cell(cells, index) for index in unused)):
            used.update(filled(cells))
            known = max(used) + 1
            unused = [index for index in unused if index not in used]
            cells = cells[:known]
        if known > MAX_COLUMNS:
            break
        writer.writerow((number, *cells))
    if known > MAX_COLUMNS:
        raise _Unusable(f"it has cells beyond the first {MAX_COLUMNS:,} columns")
    used |= set(range(len(grid.names or ())))
    width = max(used, default=0) + 1
    names = header.names(found, grid, width)
    used |= {index for index, name in enumerate(names) if name and len(found.lines) > 1}
    text.flush()
    assert isinstance(text.buffer, io.BytesIO)
    path = engine.give(text.buffer.getvalue())
    text.close()
    more = r", new_line = '\r\n', null_padding = true, parallel = false"
    source = read_texts(path, ["number", *(f"v{index}" for index in range(width))], more=more)
    texts = _texts(f"SELECT number::BIGINT AS _row, * EXCLUDE number FROM {source}", names, sorted(used), sample)
    try:
        table, parquet = convert(engine, texts, grid, options)
    except duckdb.InvalidInputException as error:
        if "Maximum line size" not in str(error):
            raise
        raise _Unusable(f"it has a row of more than {MAX_ROW_BYTES // 2**20} MiB") from None
    engine.forget(path)
    _note_shifted_rows(table, found, sorted(used), grid)
    return table, parquet


def _note_shifted_rows(table: Table, found: Header, indexes: list[int], grid: Grid) -> None:
    """A row with more cells than the header has an unquoted separator in it, and its values are out of place."""
    if grid.separator and found.lines:
        width = max(len(cells) for _, cells in found.lines)
        extra = [column for index, column in zip(indexes, table.columns, strict=True) if index >= width]
        if extra:
            count = max(table.rows - column.empty for column in extra)
            table.notes.append(
                f"Values may be in the wrong columns in {counted(count, 'row')} with more cells than the header. "
                f"WHERE {identifier(extra[0].name)} IS NOT NULL finds them"
            )


def _as_it_is(
    engine: Engine, file: Region, grid: Grid, found: Header, head: list[Line], options: Options
) -> tuple[Table, bytes] | None:
    """Five times as fast, for a large CSV in which each line under the header is one whole row. None for any other."""
    assert grid.separator
    if len(found.lines) != 1 or not head or len(filled(names := found.lines[0][1])) != len(names) or len(names) < 2:
        return None
    if len(names) > MAX_COLUMNS or (counts := delimited.plain_lines(file.open(), grid.separator, head[0][0])) is None:
        return None
    offset, lines = counts
    cells = [f"v{index}" for index in range(len(names))]
    path = engine.give(Region(file.handle, file.start + offset, file.size - offset))
    has_two_values = (
        f"(v0 IS NOT NULL AND v1 IS NOT NULL) OR {' + '.join(f'({each} IS NOT NULL)::INT' for each in cells)} > 1"
    )
    is_data = f"v0 IS DISTINCT FROM {literal(names[0])} AND ({has_two_values})"
    number = f"CASE WHEN {is_data} THEN row_number() OVER () + {head[0][0] - 1} ELSE error('not a row of data') END"
    sql = f"SELECT {number} AS _row, * FROM {read_texts(path, cells, grid.separator)}"
    texts = _texts(sql, header.names(found, grid, len(names)), list(range(len(names))), head)
    try:
        return convert(engine, texts._replace(rows=lines), grid, options)
    except WrongRowCount:  # DuckDB passes over empty lines and takes several lines as one row, so `_row` would be wrong
        return None
    except duckdb.Error as error:
        if is_out_of_memory(error):
            raise
        return None


def _texts(sql: str, names: list[str], indexes: list[int], sample: list[Line]) -> Texts:
    unique = header.unique({index: cell(names, index) for index in indexes})
    samples = {index: [text for _, cells in sample if (text := cell(cells, index))] for index in indexes}
    return Texts(sql, unique, samples)
