"""Has the library formualizer calculate some formulas.

The library is given only these formulas and the cells that they read. Given the file, it would calculate every other
formula again as well, including those that it gets wrong.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

import formualizer

from foldergate.formats.sheet_edits import functions
from foldergate.formats.sheet_edits.analysis import FIFTEEN_DIGITS
from foldergate.formats.sheet_edits.areas import WHOLE_SHEET
from foldergate.formats.sheet_edits.formulas import Formula, Place, dependents
from foldergate.formats.sheet_edits.workbook import Scalar, Workbook
from foldergate.formats.sheets.cells import Area, NoValue, column_name

MAX_INPUTS = 1_000_000
_RUN_ROWS = 512
_MILLISECONDS = 10_000
_ERROR_KINDS = {"#DIV/0!": "Div", "#N/A": "NA", "#VALUE!": "Value", "#REF!": "Ref", "#NAME?": "Name", "#NUM!": "Num"}
# Any other error may only mean that the library cannot do what Excel can.
_TRUSTED_ERRORS = {"Div": NoValue("#DIV/0!"), "Na": NoValue("#N/A")}


def evaluate(workbook: Workbook, formulas: dict[Place, Formula]) -> dict[Place, Scalar]:
    """A formula for which the library has no answer to trust is missing, or has None."""
    try:
        return _evaluate(workbook, formulas)
    except (RuntimeError, ValueError, formualizer.ExcelEvaluationError):  # such as running out of its time
        return {}


def _evaluate(workbook: Workbook, formulas: dict[Place, Formula]) -> dict[Place, Scalar]:
    settings = formualizer.EvaluationConfig()
    settings.enable_parallel, settings.max_eval_time_ms = False, _MILLISECONDS
    settings.date_system = "1904" if workbook.from_1904 else "1900"
    mode = formualizer.WorkbookMode.Ephemeral
    engine = formualizer.Workbook(config=formualizer.WorkbookConfig(mode=mode, eval_config=settings))
    engine.set_temporal_egress("serial")
    engine.register_function(FIFTEEN_DIGITS, _fifteen_digits, min_args=1, max_args=1)
    aliases = {name: f"Sheet_{number}" for number, name in enumerate(workbook.sheets)}
    for alias in aliases.values():
        engine.add_sheet(alias)
    inputs = dict(islice(_inputs(workbook, formulas), MAX_INPUTS + 1))
    if len(inputs) > MAX_INPUTS:
        return {}
    for (sheet, row, column), run in _runs(inputs).items():
        engine.set_values_batch(aliases[sheet], row, column, run)
    targets = {}
    for (sheet, row, column), formula in formulas.items():
        pieces = (
            piece if isinstance(piece, str) else f"{aliases[piece.sheet]}!{_cells(piece.range.area(*formula.offset))}"
            for piece in formula.family.analysis.pieces
        )
        try:
            engine.set_formula(aliases[sheet], row, column, "=" + "".join(pieces))
        except RuntimeError:  # it reads its own cell
            continue
        targets[formula.place] = aliases[sheet], row, column
    values = dict(zip(targets, map(_from_engine, engine.evaluate_cells(list(targets.values()))), strict=True))
    for place, (alias, row, column) in targets.items():
        if formulas[place].family.analysis.functions & {"INDEX", "XLOOKUP"}:  # they can give a whole row
            report = engine.inspect_cell(f"{alias}!{Area(row, column, row, column)}")
            if report.cell.spill:
                return {}  # and what it spilled may have been read as the content of empty cells
    errors = [place for place, value in chain(inputs.items(), values.items()) if isinstance(value, NoValue)]
    unsure = [each for each in formulas.values() if each.family.analysis.functions & functions.UNSURE_OF_ERRORS]
    return values | dict.fromkeys(dependents(unsure, errors))


def _cells(area: Area) -> str:
    if (area.top, area.bottom) == (WHOLE_SHEET.top, WHOLE_SHEET.bottom):  # the library is faster with this form
        return f"{column_name(area.left)}:{column_name(area.right)}"
    return str(area)


def _inputs(workbook: Workbook, formulas: dict[Place, Formula]) -> Iterator[tuple[Place, Scalar]]:
    """The values that the formulas read, other than each other's."""
    areas = sorted({(sheet, area.left, area.right, area) for each in formulas.values() for sheet, area in each.reads()})
    joined: list[tuple[str, Area]] = []
    for sheet, left, right, area in areas:
        name, last = joined[-1] if joined else ("", area)
        if (name, last.left, last.right) == (sheet, left, right) and area.top <= last.bottom + 1:
            joined[-1] = sheet, last._replace(bottom=max(last.bottom, area.bottom))
        else:
            joined.append((sheet, area))
    columns: defaultdict[tuple[str, int, int], set[int]] = defaultdict(set)
    for sheet, area in joined:
        columns[sheet, area.top, area.bottom].update(range(area.left, area.right + 1))
    for (sheet, top, bottom), listed in columns.items():
        for row, column, cell in workbook.sheets[sheet].cells(top, bottom, listed):
            if (sheet, row, column) not in formulas and (value := workbook.value(cell)) is not None:
                yield (sheet, row, column), value


def _runs(inputs: dict[Place, Scalar]) -> dict[Place, list[list[object]]]:
    """Stretches of a column, by their first cell. The library takes long over each call, however small."""
    runs: dict[Place, list[list[object]]] = defaultdict(list)
    for (sheet, row, column), value in inputs.items():
        stretch, position = divmod(row - 1, _RUN_ROWS)
        run = runs[sheet, stretch * _RUN_ROWS + 1, column]
        run += [[None]] * (position + 1 - len(run))
        run[position] = [_for_engine(value)]
    return runs


def _fifteen_digits(value: object) -> object:
    if isinstance(value, list):
        return [_fifteen_digits(item) for item in value]
    return float(f"{value:.15g}") if isinstance(value, float) else value


def _for_engine(value: Scalar) -> object:
    if isinstance(value, NoValue):
        return formualizer.LiteralValue.error(_ERROR_KINDS.get(value.text, "Value"), None)
    return value


def _from_engine(result: object) -> Scalar:
    if isinstance(result, dict):
        return _TRUSTED_ERRORS.get(result.get("kind", ""))
    if isinstance(result, bool | str):
        return result
    return float(result) if isinstance(result, int | float) and math.isfinite(result) else None
