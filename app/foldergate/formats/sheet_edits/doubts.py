"""The formulas for which the calculating library might give another value than Excel."""

from functools import cache
from itertools import pairwise

from foldergate.formats.sheet_edits.areas import overlap
from foldergate.formats.sheet_edits.formulas import Formula, Place
from foldergate.formats.sheet_edits.workbook import Workbook
from foldergate.formats.sheets.cells import Area


def doubtful(workbook: Workbook, every: list[Formula], wanted: dict[Place, Formula]) -> list[Place]:
    if workbook.calculation is not None and workbook.calculation.get("fullPrecision") in ("0", "false"):
        return list(wanted)  # the workbook rounds each value to what its cell shows
    subtotals = [formula for formula in every if formula.family.analysis.functions & {"SUBTOTAL", "AGGREGATE"}]

    @cache
    def ascends(sheet: str, area: Area) -> bool:
        cells = list(workbook.sheets[sheet].cells(area.top, area.bottom, set(range(area.left, area.right + 1))))
        if any((sheet, row, column) in wanted for row, column, _ in cells):
            return False
        values = [workbook.value(cell) for _, _, cell in cells if cell.has_content]
        return all(
            isinstance(one, float) and isinstance(other, float) and one < other for one, other in pairwise(values)
        )

    def is_filled(sheet: str, area: Area) -> bool:
        return any(cell.has_content for _, _, cell in workbook.sheets[sheet].cells(area.top, area.top, {area.left}))

    def counts_every_cell(sheet: str, area: Area) -> bool:
        """SUBTOTAL leaves out hidden rows and other subtotals, of which the library is not told."""
        has_subtotal = any(other.family.sheet == sheet and overlap(area, other.area) for other in subtotals)
        return not has_subtotal and not workbook.sheets[sheet].has_hidden_rows

    def is_sure(formula: Formula) -> bool:
        analysis, area = formula.family.analysis, formula.area
        if not analysis.is_reliable or analysis.spills or (area.top, area.left) != (area.bottom, area.right):
            return False
        if analysis.needs_array and not formula.family.array:
            return False  # Excel takes, of each range, only the cell in the formula's own row or column
        if "SUBTOTAL" in analysis.functions and not all(counts_every_cell(*read) for read in formula.reads()):
            return False
        return all(ascends(read.sheet, read.range.area(*formula.offset)) for read in analysis.must_ascend) and all(
            is_filled(read.sheet, read.range.area(*formula.offset)) for read in analysis.must_be_filled
        )

    return [place for place, formula in wanted.items() if not is_sure(formula)]
