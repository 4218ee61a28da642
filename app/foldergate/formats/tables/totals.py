"""Finds the rows that sum up other rows. A label alone does not make one: Total is also the name of a company."""

import re
from itertools import pairwise
from typing import NamedTuple

from foldergate.formats.tables.engine import Engine
from foldergate.formats.tables.values import AVERAGE_LABEL, SUMMARY_LABEL, TOTAL_LABEL
from foldergate.formats.tables.words import RowNumbers, excerpt, literal

_MOST_COLUMNS = 24
_MOST_CANDIDATES = 100_000  # of one kind; with more, it is the table's usual kind of row
_MOST_COMPARISONS = 200_000  # this bounds how far back a total of subtotals is looked for
_ROUNDING = 0.002  # published totals are often worked out before their parts are rounded
_EXACT = 1e-11

_Group = tuple[int, list[float]]  # how many rows, and their sums


class Shape(NamedTuple):
    """SQL for the parts of a typed table, which has `_row`."""

    table: str
    amounts: list[str]
    labels: list[str]  # each text that could say "Total"
    keys: list[str]  # what says which thing a row is about: its texts and dates, or else its first number


class Totals(NamedTuple):
    rows: list[int]
    notes: list[str]


class _Candidate(NamedTuple):
    number: int
    position: int  # among the table's rows, from 1
    label: str
    keys: int  # how many it has besides its label
    amounts: list[float]
    running: list[float]  # the sums of all rows down to this one


def find(engine: Engine, shape: Shape) -> Totals:
    amounts = [f"{amount}::DOUBLE" for amount in shape.amounts[-_MOST_COLUMNS:]]
    sums = "".join(f", fsum({amount})" for amount in amounts)
    [(count, *whole)] = engine.rows(f"SELECT count(*){sums} FROM {shape.table}")
    if count < 2:
        return Totals([], [])
    whole = [value or 0.0 for value in whole]
    notes: list[str] = []
    candidates = _candidates(engine, shape, amounts, whole, notes)
    most_groups = max(4, _MOST_COMPARISONS // max(len(candidates), 1))
    labelled = [each for each in candidates if each.label]
    # What a grand total comes to, wherever it stands.
    grand = [value - sum(each.amounts[index] for each in labelled) for index, value in enumerate(whole)]
    usual_keys = _usual_keys(engine, shape, count - len(labelled)) if candidates else 0
    left_out: list[_Candidate] = []
    doubtful: list[_Candidate] = []
    unequal = RowNumbers()
    removed = [0.0] * len(amounts)
    starts = [(0, removed)]  # where each group begins: the rows of data above it, and their sums
    next_labelled = {each.number: following for each, following in pairwise(labelled)}
    for each in candidates:
        above = [total - own - gone for total, own, gone in zip(each.running, each.amounts, removed, strict=True)]
        position = each.position - 1 - len(left_out)
        groups = [(position - start, _minus(above, sums)) for start, sums in (starts[0], *starts[-most_groups:])]
        is_bare = each.keys == 0 and usual_keys > (1 if each.label else 0)
        if each.label:
            following = next_labelled.get(each.number)
            below = _minus(_minus(following.running, following.amounts) if following else whole, each.running)
            groups += [
                (count - len(labelled), grand),
                ((following.position if following else count + 1) - each.position - 1, below),
            ]
            is_known_style = bool(left_out) or is_bare
            is_at_an_end = position == 0 or each.position + len(labelled) > count
            adds_up = _adds_up(each, groups, is_known_style) or (is_at_an_end and _is_average(each, groups))
            is_total = adds_up or is_bare or (is_at_an_end and _is_outdated_total(each, grand))
            if is_total and not adds_up and any(each.amounts) and re.fullmatch(TOTAL_LABEL, each.label):
                unequal.add(each.number)
        else:
            rest = (count - len(labelled) - 1, _minus(grand, each.amounts))  # as for "England" above its regions
            is_total, is_possible = _judge_unlabelled(each, [*groups, rest], is_bare, each.position in (1, count))
            if not is_possible:
                continue
        if is_total:
            left_out.append(each)
            removed = [gone + own for gone, own in zip(removed, each.amounts, strict=True)]
            starts.append((position, above))
        elif re.fullmatch(TOTAL_LABEL, each.label) or (any(each.amounts) and (each.keys < 2 or not each.label)):
            doubtful.append(each)
    if left_out:
        notes.append(f"Left out, as totals: {_named(left_out)}. The table t_totals has them")
    if unequal:
        notes.append(f"The rows do not add up to the file's own total in {unequal}")
    if doubtful:
        notes.append(f"Included, but may be totals: {_named(doubtful)}. If so, exclude them by _row")
    return Totals([each.number for each in left_out], notes)


def _candidates(
    engine: Engine, shape: Shape, amounts: list[str], whole: list[float], notes: list[str]
) -> list[_Candidate]:
    tests = [f"regexp_full_match({text}, {literal(SUMMARY_LABEL)})" for text in shape.labels]
    label = "".join(f"CASE WHEN {test} THEN {text} END, " for test, text in zip(tests, shape.labels, strict=True))
    if amounts:
        tests.append(" AND ".join(f"{key} IS NULL" for key in shape.keys))
        halves = (f"abs(2 * {amount} / '{value}'::DOUBLE - 1)" for amount, value in zip(amounts, whole, strict=True))
        tests.append(" OR ".join(f"{half} < {_ROUNDING}" for half in halves))
    # One test at a time, DuckDB tries each different text once, and not each row.
    counts = {test: engine.rows(f"SELECT count(*) FROM {shape.table} WHERE {test}")[0][0] for test in tests}
    if (most := max((counts[test] for test in tests[: len(shape.labels)]), default=0)) > _MOST_CANDIDATES:
        notes.append(f'Included, but may be totals: {most:,} rows with a label such as "Total". If so, filter them out')
    if not (tests := [test for test in tests if 0 < counts[test] <= _MOST_CANDIDATES]):
        return []
    keys = " + ".join(f"({key} IS NOT NULL AND {key}::VARCHAR <> label)::INT" for key in shape.keys)
    own = [f"coalesce({amount}, 0)" for amount in amounts]
    running = [f"sum({amount}) OVER (ROWS UNBOUNDED PRECEDING)" for amount in own]
    columns = ["_row", "row_number() OVER ()", f"coalesce({label}'') AS label", keys, *own, *running]
    chosen = " OR ".join(f"({test})" for test in tests)
    rows = engine.rows(
        f"SELECT * FROM (SELECT {chosen} AS chosen, {', '.join(columns)} FROM {shape.table}) WHERE chosen"
    )
    middle = 5 + len(amounts)
    return [_Candidate(row[1], row[2], row[3], row[4], list(row[5:middle]), list(row[middle:])) for row in rows]


def _usual_keys(engine: Engine, shape: Shape, rows: int) -> int:
    """How many keys most of the ordinary rows have."""
    [counts] = engine.rows(f"SELECT {', '.join(f'count({key})' for key in shape.keys)} FROM {shape.table}")
    return sum(count > 0.6 * rows for count in counts)


def _judge_unlabelled(row: _Candidate, groups: list[_Group], is_bare: bool, is_at_an_end: bool) -> tuple[bool, bool]:
    """Whether it is a total, and whether it may be one."""
    size, sums = max(groups, key=lambda group: (len(_matches(row, group[1], _EXACT)) if group[0] > 1 else -1, group[0]))
    matches = _matches(row, sums, _EXACT) if size > 1 else []
    # Small whole numbers add up by chance: 1, 2, 3.
    is_telling = len(matches) > 2 or any(len(f"{abs(each):.12g}".replace(".", "").strip("0")) > 3 for each in matches)
    if is_bare:
        is_total = is_telling or len(matches) > 1 or (bool(matches) and is_at_an_end)
    else:
        is_total = is_telling and size > 2 and len(matches) >= sum(map(bool, row.amounts)) / 2
    is_near = any(_matches(row, each, _ROUNDING) for count, each in groups if count > 2)
    return is_total, is_total or is_telling or (is_near and (is_at_an_end or is_bare))


def _adds_up(row: _Candidate, groups: list[_Group], is_known_style: bool) -> bool:
    """A label such as "Total Wine" needs more proof than "Total", unless it is like other totals."""
    if is_known_style or re.fullmatch(TOTAL_LABEL, row.label):
        return any(_matches(row, sums, _ROUNDING) for size, sums in groups if size > 0)
    return any(_matches(row, sums, _EXACT) for size, sums in groups if size > 1)


def _is_average(row: _Candidate, groups: list[_Group]) -> bool:
    averages = ([value / size for value in sums] for size, sums in groups if size > 1)
    return bool(re.fullmatch(AVERAGE_LABEL, row.label)) and any(_matches(row, each, _ROUNDING) for each in averages)


def _is_outdated_total(row: _Candidate, grand: list[float]) -> bool:
    """A row that says just "Total", and has no amounts, or about the right ones."""
    return bool(re.fullmatch(TOTAL_LABEL, row.label)) and (not any(row.amounts) or bool(_matches(row, grand, 0.35)))


def _matches(row: _Candidate, sums: list[float], tolerance: float) -> list[float]:
    """Those of its amounts that equal the sums. These are differences of running sums, and share their error."""
    return [
        own
        for own, value, running in zip(row.amounts, sums, row.running, strict=True)
        if own and abs(own - value) <= tolerance * abs(own) + 1e-13 * abs(running)
    ]


def _minus(left: list[float], right: list[float]) -> list[float]:
    return [one - other for one, other in zip(left, right, strict=True)]


def _named(rows: list[_Candidate]) -> str:
    numbers = RowNumbers(each.number for each in rows)
    return f'{numbers} ("{excerpt(rows[0].label)}")' if rows[0].label else str(numbers)
