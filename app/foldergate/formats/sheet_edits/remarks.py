"""What the caller should know after an edit, since it is not what they may expect."""

import re
from collections.abc import Iterator
from itertools import islice

from foldergate.formats.package import Part, child
from foldergate.formats.sheet_edits import entries
from foldergate.formats.sheet_edits.analysis import Analysis
from foldergate.formats.sheet_edits.areas import holds, overlap
from foldergate.formats.sheet_edits.formulas import Formula, Place
from foldergate.formats.sheet_edits.growth import Growth
from foldergate.formats.sheet_edits.guards import Block
from foldergate.formats.sheet_edits.references import Range, address
from foldergate.formats.sheet_edits.workbook import Workbook
from foldergate.formats.sheet_edits.worksheet import Worksheet
from foldergate.formats.sheets.cells import Area

_EXAMPLES = 5
_LIKE_A_NUMBER = re.compile(r"\s*[-+(]?[$€£¥]?\s?\d[\d.,/ ]*\s?[%$€£)]?\s*")


def charted(workbook: Workbook) -> Iterator[tuple[str, Area]]:
    """The cells that charts show."""
    for name, part in workbook.parts.items():
        for drawing in part.related("drawing"):
            for chart in drawing.related("chart") + drawing.related("chartEx"):
                for source in chart.root.iter("{*}f"):
                    for read in Analysis(workbook, name, 1, 1, source.text or "").reads:
                        yield read.sheet, read.range.area()


def by_address(workbook: Workbook, sheet: str, formulas: list[Formula]) -> Iterator[tuple[Formula | None, Area]]:
    """The cells of a sheet that each formula, or with None a chart, refers to other than through a table's name."""
    for formula in formulas:
        for read in formula.family.analysis.reads:
            if read.sheet == sheet and read.is_by_address:
                yield formula, read.range.area(*formula.offset)
    yield from ((None, area) for name, area in charted(workbook) if name == sheet)


def reader_name(formula: Formula | None) -> str:
    return address(formula.family.sheet, formula.area) if formula else "a chart"


def on_growth(workbook: Workbook, sheet: Worksheet, growth: Growth, formulas: list[Formula]) -> Iterator[str]:
    rows, last = growth.rows, growth.rows.top - 1
    if growth.table:
        moved = ", and its totals row moved down" if growth.old_totals else ""
        yield f"The table {growth.table.name} is now {growth.table.area}{moved}."
    in_last_row = {formula.column: formula for formula in formulas if formula.place[:2] == (sheet.name, last)}
    with_ranges = [formula for formula in formulas if formula.family.analysis.reads_ranges]
    short = (
        f"{reader_name(formula)} reads {area}"
        for formula, area in by_address(workbook, sheet.name, with_ranges)
        if area.top < area.bottom == last
        and overlap(area._replace(bottom=rows.top), rows)
        and not (formula and formula.place[:2] == (sheet.name, last))  # a running total
    )
    if listed := _some(short):
        yield f"These end above the new rows, so they leave them out: {listed}."
    if any(_adds_up_its_column(formula) for formula in in_last_row.values()):
        yield f"Row {last} has totals, and the new rows are below it, so it does not count them."
        return
    filled = {column for column, cell in sheet.row(rows.top).items() if cell.has_content}
    missing = (
        f"{Area(rows.top, column, rows.top, column)} would be ={formula.family.text_at(rows.top, column)}"
        for column, formula in in_last_row.items()
        if column not in filled and not formula.family.array
    )
    if listed := _some(missing):
        yield f"Row {last} has formulas that the new rows lack: {listed}. Enter them with formulas=true."


def _adds_up_its_column(formula: Formula) -> bool:
    above = formula.row - 1, formula.column
    areas = (area for sheet, area in formula.reads() if sheet == formula.family.sheet)
    return any(area.top < area.bottom < formula.row and holds(area, *above) for area in areas)


def on_entries(workbook: Workbook, sheet: Worksheet, block: Block, with_formulas: bool) -> Iterator[str]:
    if not with_formulas and (listed := _some(_name(place) for place, text in block.items() if text.startswith("="))):
        yield f"Stored as text, since formulas is not set: {listed}."
    if len({column for _, column in block}) == 1 and all(re.search(r",.*,|\\t", text) for text in block.values()):
        yield "values has no tab characters, so each line went into one cell. restore_file undoes it."
    alike = (
        _name(place)
        for place, text in block.items()
        if _LIKE_A_NUMBER.fullmatch(text) and not text.isdigit() and not entries.number(text)
    )
    if listed := _some(alike):
        advice = "For a number or a date, write 1234.5, 0.15 or 2027-01-31"
        yield f"Stored as text, which sums do not count: {listed}. {advice}."
    for rule in sheet.frame.iterfind("{*}dataValidations/{*}dataValidation[@type='list']"):
        if choices := re.fullmatch('"(.*)"', rule.findtext("{*}formula1", "")):
            allowed = [choice.strip() for choice in choices[1].split(",")]
            areas = [found.area() for text in rule.get("sqref", "").split() if (found := Range.parse(text))]
            others = (place for place, text in block.items() if text and text not in allowed and text[0] != "=")
            if listed := _some(_name(place) for place in others if any(holds(area, *place) for area in areas)):
                yield f"Not among the cell's choices ({', '.join(allowed)}): {listed}."


def on_pivots(workbook: Workbook, changed: list[Place]) -> Iterator[str]:
    pivots = (pivot for sheet in workbook.sheets.values() for pivot in sheet.part.related("pivotTable"))
    names = (pivot.root.get("name", "") for pivot in pivots if _is_outdated(workbook, pivot, changed))
    if listed := _some(names):
        yield f"These pivot tables keep their old figures until somebody refreshes them in Excel: {listed}."


def _is_outdated(workbook: Workbook, pivot: Part, changed: list[Place]) -> bool:
    for cache in pivot.related("pivotCacheDefinition"):
        if (source := child(cache.root, "cacheSource", "worksheetSource")) is not None:
            text = source.get("name") or source.get("ref", "")
            for read in Analysis(workbook, source.get("sheet") or workbook.sheet_names[0], 1, 1, text).reads:
                area = read.range.area()
                if any(sheet == read.sheet and holds(area, row, column) for sheet, row, column in changed):
                    return True
    return False


def _name(place: tuple[int, int]) -> str:
    return str(Area(*place, *place))


def _some(items: Iterator[str]) -> str:
    first: dict[str, None] = {}
    for item in items:
        first[item] = None
        if len(first) > _EXAMPLES:
            break
    return "; ".join(islice(first, _EXAMPLES)) + (" and more" if len(first) > _EXAMPLES else "")
