"""Turns a table of texts into typed Parquet.

The first pass stores each column twice: as `c`, the values in its plain spelling, converted; and as `x`, any other
text. For a clean table that is the result. Otherwise Python reads the other texts, and a second pass joins them in.
"""

import csv
import io
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from foldergate.counts import counted
from foldergate.formats.tables import columns, conventions, totals
from foldergate.formats.tables.columns import Plain, Tally
from foldergate.formats.tables.conventions import Choice
from foldergate.formats.tables.engine import Engine
from foldergate.formats.tables.grid import Grid
from foldergate.formats.tables.model import Column, Options, Table
from foldergate.formats.tables.values import PERCENTAGES
from foldergate.formats.tables.words import excerpt, identifier, literal

SAMPLE_ROWS = 500
MAX_ROW_BYTES = 2**21
_KEYWORDS = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
_EXAMPLES = 3
_MOST_COMPARED = 5000
_MOST_LABELS = SAMPLE_ROWS // 2  # with more different texts in its sample, a column is not one to group by


class Texts(NamedTuple):
    sql: str  # gives `_row`, and `v0`, `v1` and so on
    names: dict[int, str]  # of the columns that are wanted
    samples: dict[int, list[str]]
    rows: int | None = None  # how many the SQL must give, if that is in doubt


class WrongRowCount(Exception):
    pass


@dataclass
class _Plan:
    index: int
    tally: Tally
    plain: Plain | None
    readings: str = ""  # the path of a CSV that has each of the other texts with its two readings

    @property
    def is_text(self) -> bool:
        return self.tally.kind in ("text", "empty")


def convert(engine: Engine, texts: Texts, grid: Grid, options: Options) -> tuple[Table, bytes]:
    plans = [_plan(index, name, texts.samples[index], grid) for index, name in texts.names.items()]
    while True:  # again only if a column turns out to be other than its sample said
        parquet = engine.as_parquet(_first_pass(texts.sql, plans), len(plans))
        path = engine.give(parquet)
        counts = ", ".join(f"[count(c{plan.index}), count(x{plan.index})]" for plan in plans)
        [(rows, *filled)] = engine.rows(f"SELECT count(*), {counts} FROM read_parquet({path})")
        if texts.rows not in (None, rows):
            engine.forget(path)
            raise WrongRowCount
        checked = [_checked(engine, path, plan, grid, *count) for plan, count in zip(plans, filled, strict=True)]
        if all(new is old for new, old in zip(checked, plans, strict=True)):
            break
        plans = checked
        engine.forget(path)

    tallies = [plan.tally for plan in plans]
    choices = [conventions.choose(tally, tallies, grid.separator, options) for tally in tallies]
    if any(plan.readings for plan in plans):
        parquet = engine.as_parquet(_second_pass(path, plans, choices), len(plans))
        engine.forget(path, *(plan.readings for plan in plans))
        path = engine.give(parquet)

    found = totals.find(engine, _shape(path, plans))
    table = Table(grid.name, grid.hidden, notes=found.notes, total_rows=found.rows)
    for plan, choice in zip(plans, choices, strict=True):
        notes = [*_assumptions(plan.tally), *filter(None, [choice.note]), *grid.column_notes[plan.index]]
        sql_type = plan.tally.type(choice.is_other)
        table.columns.append(Column(plan.tally.name, sql_type, f"c{plan.index}", notes=notes, refusal=choice.refusal))
    data = f"(SELECT * FROM read_parquet({path}) WHERE NOT {table.is_total()})"
    add_counts_and_examples(engine, table, data)
    for plan, column in zip(plans, table.columns, strict=True):
        _add_gaps(engine, data, plan, column, table.rows, grid)
        if plan.is_text and len(set(texts.samples[plan.index])) <= _MOST_LABELS:
            _add_label_notes(engine, data, column, table.rows, is_first=plan is plans[0])
    engine.forget(path)
    return table, parquet


def add_counts_and_examples(engine: Engine, table: Table, data: str) -> None:
    stored = [identifier(column.stored_as) for column in table.columns]
    [(table.rows, *counts)] = engine.rows(
        f"SELECT count(*), {', '.join(f'count({name})' for name in stored)} FROM {data}"
    )
    first_rows = engine.rows(
        f"SELECT {', '.join(f'left({name}::VARCHAR, 100)' for name in stored)} FROM {data} LIMIT 30"
    )
    keywords = {word for (word,) in engine.rows(_KEYWORDS)}
    for index, column in enumerate(table.columns):
        column.needs_quotes = not column.name.isidentifier() or column.name.lower() in keywords
        column.empty = table.rows - counts[index]
        if not column.refusal:
            texts = [row[index] for row in first_rows if row[index]]
            if counts[index] and not texts:
                name = stored[index]
                texts = list(
                    engine.rows(f"SELECT left({name}::VARCHAR, 100) FROM {data} WHERE {name} NOTNULL LIMIT 1")[0]
                )
            column.examples = list(dict.fromkeys(excerpt(text, 24) for text in texts))[:_EXAMPLES]


def _plan(index: int, name: str, sample: list[str], grid: Grid) -> _Plan:
    tally = columns.from_sample(name, sample, has_stored_numbers=grid.separator is None)
    plain = columns.plain_spelling(tally, sample)
    tally.was_float = plain is not None and plain.type == "DOUBLE"
    return _Plan(index, tally, plain)


def _first_pass(source: str, plans: list[_Plan]) -> str:
    converted, stored = [], []
    for plan in plans:
        text, value = f"v{plan.index}", f"c{plan.index}"
        if plan.is_text:
            sql = f"nullif(nfc_normalize(trim({text})), '')"
        elif plan.plain:
            cast = f"try_cast({plan.plain.conversion.format(text)} AS {plan.plain.type})"
            sql = f"CASE WHEN regexp_full_match({text}, {literal(plan.plain.pattern)}) THEN {cast} END"
        else:
            sql = "NULL::VARCHAR"
        converted.append(f"{sql} AS {value}")
        other = "NULL::VARCHAR" if plan.is_text else f"CASE WHEN {value} IS NULL THEN {text} END"
        stored.append(f"{value}, {other} AS x{plan.index}")
    return f"SELECT _row, {', '.join(stored)} FROM (SELECT *, {', '.join(converted)} FROM ({source}))"


def _checked(engine: Engine, path: str, plan: _Plan, grid: Grid, plain: int, others: int) -> _Plan:
    """Reads the values that are not plain. Gives a new plan if they show this one to be wrong."""
    tally, index, source = plan.tally, plan.index, f"read_parquet({path})"
    if tally.kind == "empty" and plain:
        distinct = f"SELECT c{index} FROM {source} WHERE c{index} IS NOT NULL GROUP BY 1 ORDER BY min(_row)"
        sample = [value for (value,) in engine.rows(f"{distinct} LIMIT {SAMPLE_ROWS}")]
        better = _plan(index, tally.name, sample, grid)
        if not better.is_text:
            return better
        tally.kind, tally.remarks = "text", better.tally.remarks
    if not others:
        return plan
    was_mixed = bool(tally.usual and tally.other)
    tally.misfits = 0
    readings = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    writer = csv.writer(readings, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(["", "", ""])  # so that every row of the table has a partner, and the join keeps their order
    for text, count in engine.stream(f"SELECT x{index}, count(*) FROM {source} WHERE x{index} <> '' GROUP BY 1"):
        reading = tally.add(text, count)
        writer.writerow([text, reading.under(False), reading.under(True)] if reading else [text, "", ""])
    if reason := tally.why_text(plain + others):
        return _Plan(index, Tally(tally.name, "text", tally.has_stored_numbers, remarks={reason}), None)
    if plan.plain and tally.usual and tally.other and not was_mixed:
        return _Plan(index, tally, None)  # what passed as plain may be in the other convention
    if plan.plain and plain and tally.kind == "number":
        [(largest,)] = engine.rows(f"SELECT max(abs(c{index})) FROM {source}")
        tally.whole = [max(digits, len(str(int(largest)))) for digits in tally.whole]
    engine.forget(plan.readings)
    readings.seek(0)
    plan.readings = engine.give(readings.buffer.read())
    return plan


def _second_pass(path: str, plans: list[_Plan], choices: list[Choice]) -> str:
    values, joins = [], []
    for plan, choice in zip(plans, choices, strict=True):
        index, sql_type = plan.index, plan.tally.type(choice.is_other)
        value = f"c{index}::{sql_type}"
        if plan.readings:
            reading = f"r{index}.{'other' if choice.is_other else 'usual'}"
            value = f"coalesce({value}, {reading}::{sql_type})"
            readings = read_texts(plan.readings, ["text", "usual", "other"])
            joins.append(f"JOIN {readings} r{index} ON coalesce(x{index}, '') = coalesce(r{index}.text, '')")
            values.append(
                f"{value} AS c{index}, CASE WHEN {reading} IS NULL THEN nullif(trim(x{index}), '') END AS x{index}"
            )
        else:
            values.append(f"{value} AS c{index}, x{index}")
    return f"SELECT _row, {', '.join(values)} FROM read_parquet({path}) {' '.join(joins)}"


def read_texts(path: str, names: list[str], separator: str = ",", more: str = "") -> str:
    """The SQL that reads a CSV with no guessing."""
    types = ", ".join(f"{name}: 'VARCHAR'" for name in names)
    return (
        f"read_csv({path}, columns = {{{types}}}, auto_detect = false, header = false, delim = {literal(separator)}, "
        f"quote = '\"', escape = '\"', buffer_size = {2 * MAX_ROW_BYTES}, max_line_size = {MAX_ROW_BYTES}{more})"
    )


def _shape(path: str, plans: list[_Plan]) -> totals.Shape:
    amounts = [f"c{plan.index}" for plan in plans if plan.tally.kind == "number"]
    labels = [f"{'c' if plan.is_text else 'x'}{plan.index}" for plan in plans if plan.is_text or plan.readings]
    keys = [f"c{plan.index}" for plan in plans if plan.tally.kind != "number"] or amounts[:1]
    return totals.Shape(f"read_parquet({path})", amounts, labels, keys)


def _assumptions(tally: Tally) -> list[str]:
    notes = sorted(tally.remarks)
    unit = max(tally.units, default="")
    if unit == "%":
        notes.append(PERCENTAGES)
    elif unit:
        notes.append(f"is in {unit}" + (", though not every cell says so" if "" in tally.units else ""))
    return notes


def _add_gaps(engine: Engine, data: str, plan: _Plan, column: Column, rows: int, grid: Grid) -> None:
    """Notes on the cells that are NULL though they are not empty in the file."""
    if plan.readings:
        text = f"x{plan.index}"
        found = engine.rows(
            f"SELECT {text}, min(_row), sum(count(*)) OVER () FROM {data} WHERE {text} IS NOT NULL "
            f"GROUP BY 1 ORDER BY 2 LIMIT {_EXAMPLES}"
        )
        if found:
            examples = ", ".join(f'"{excerpt(value)}" in row {row}' for value, row, _ in found)
            column.notes.insert(
                0, f"has {counted(found[0][2], 'cell')} with no {plan.tally.kind}, taken as NULL: {examples}"
            )
    if formulas := grid.uncalculated.get(plan.index):
        cause = f"has formulas with no stored value in {formulas}"
        if column.empty == rows:
            column.refusal = (
                f"{cause}. Work it out from the other columns, or have the file saved by a spreadsheet program"
            )
        else:
            column.notes.insert(0, f"{cause}, taken as NULL")


def _add_label_notes(engine: Engine, data: str, column: Column, rows: int, is_first: bool) -> None:
    """Notes on what would split a group in two. The texts themselves stay as they are."""
    spellings: dict[str, str] = {}
    for (text,) in engine.rows(f"SELECT DISTINCT {column.stored_as} FROM {data} ORDER BY 1 LIMIT {_MOST_COMPARED}"):
        folded = " ".join(
            unicodedata.normalize("NFKC", text or "").casefold().replace("\u200b", "").rstrip(".").split()
        )
        if text and len(folded) > 1 and (other := spellings.setdefault(folded, text)) != text:
            column.notes.append(
                f'has spellings that count as different, such as "{excerpt(other)}" and "{excerpt(text)}"'
            )
            break
    if is_first and rows / 4 < column.empty < rows:
        filled_down = f"last_value({identifier(column.name)} IGNORE NULLS) OVER (ORDER BY _row)"
        column.notes.append(f'is empty in {counted(column.empty, "row")}. If that means "as above", use {filled_down}')
