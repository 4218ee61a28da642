"""New values for the formulas that a change has outdated. One that cannot be relied on is left without a value."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import groupby
from operator import itemgetter

from foldergate.formats.sheet_edits import engine, markup
from foldergate.formats.sheet_edits.areas import places
from foldergate.formats.sheet_edits.doubts import doubtful
from foldergate.formats.sheet_edits.formulas import Formula, Place, dependents
from foldergate.formats.sheet_edits.workbook import Scalar, Workbook
from foldergate.formats.sheet_edits.worksheet import Stored, Worksheet
from foldergate.formats.sheets.cells import NoValue

MAX_CALCULATED = 30_000
_ROWS_AT_ONCE = 50_000


def calculate(workbook: Workbook, formulas: list[Formula], outdated: dict[Place, Formula]) -> dict[Place, Scalar]:
    """The values that could be found."""
    needed = _with_valueless_inputs(formulas, outdated) if len(outdated) <= MAX_CALCULATED else outdated
    if len(needed) > MAX_CALCULATED:
        return {}
    possible = _without(needed, doubtful(workbook, formulas, needed))
    values = engine.evaluate(workbook, possible) if possible else {}
    kept = _without(possible, [place for place in possible if values.get(place) is None])
    return {place: values[place] for place in kept if place in outdated}


def _without(formulas: dict[Place, Formula], failed: list[Place]) -> dict[Place, Formula]:
    lost = dependents(formulas.values(), failed) if failed else {}
    return {place: formula for place, formula in formulas.items() if place not in lost}


def _with_valueless_inputs(formulas: list[Formula], outdated: dict[Place, Formula]) -> dict[Place, Formula]:
    """Programs that cannot calculate leave formulas without values. Those that are read have to be calculated too."""
    valueless = {
        (formula.family.sheet, *place): formula
        for formula in formulas
        if not formula.has_value and formula.place not in outdated
        for place in places(formula.area)
    }
    rows: defaultdict[str, dict[int, list[int]]] = defaultdict(dict)
    for sheet, row, column in sorted(valueless):
        rows[sheet].setdefault(column, []).append(row)
    needed, waiting = dict(outdated), list(outdated.values())
    while valueless and waiting and len(needed) <= MAX_CALCULATED:
        for sheet, area in waiting.pop().reads():
            for column, numbers in rows[sheet].items():
                if area.left <= column <= area.right:
                    inside = slice(bisect_left(numbers, area.top), bisect_right(numbers, area.bottom))
                    for formula in (valueless[sheet, row, column] for row in numbers[inside]):
                        if formula.place not in needed:
                            needed[formula.place] = formula
                            waiting.append(formula)
                    del numbers[inside]
    return needed


def store(workbook: Workbook, outdated: dict[Place, Formula], values: dict[Place, Scalar]) -> None:
    """Every outdated formula gets its new value, or loses its old one."""
    cells = sorted((formula.family.sheet, *place) for formula in outdated.values() for place in places(formula.area))
    for count, ((name, number), in_row) in enumerate(groupby(cells, key=itemgetter(0, 1)), 1):
        sheet = workbook.sheets[name]
        for row, column, cell in sheet.cells(number, number, {place[2] for place in in_row}):
            if (updated := _holding(cell, values.get((name, row, column)))) != cell:
                sheet.put(row, column, updated)
        if count % _ROWS_AT_ONCE == 0:
            sheet.commit()  # rows that wait for it take several times the memory
    for sheet in workbook.sheets.values():
        sheet.commit()
    for name in {place[0] for place in outdated if place not in values}:
        _ask_for_calculation(workbook.sheets[name])


def _holding(cell: Stored, value: Scalar) -> Stored:
    if value is None:
        return cell.holding("", None)
    if isinstance(value, NoValue):
        return cell.holding("e", value.text)
    if isinstance(value, str):
        return cell.holding("str", markup.escaped(value))
    if isinstance(value, bool):
        return cell.holding("b", str(int(value)))
    # Zero is written as 0.0, since a bare 0 is what programs that cannot calculate store for every formula.
    return cell.holding("", markup.number(value) if value else "0.0")


def _ask_for_calculation(sheet: Worksheet) -> None:
    """This holds even in a workbook that is otherwise calculated only on request."""
    if sheet.is_changed:
        sheet.add_to_frame("sheetCalcPr", after_rows=True).set("fullCalcOnLoad", "1")
