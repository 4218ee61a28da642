"""The job behind edit_cells."""

from itertools import islice

from foldergate.errors import Refusal
from foldergate.formats.sheet_edits import calculation, entering, entries, formulas, growth, guards, markup, remarks
from foldergate.formats.sheet_edits.areas import around, holds, overlap, places
from foldergate.formats.sheet_edits.formulas import Formula, Place
from foldergate.formats.sheet_edits.guards import Block
from foldergate.formats.sheet_edits.references import Range, address, split_sheet
from foldergate.formats.sheet_edits.workbook import Workbook
from foldergate.formats.sheet_edits.worksheet import Stored, Worksheet
from foldergate.formats.sheets.cells import MAX_COLUMNS, Area
from foldergate.processes.protocol import Reply

MAX_CELLS = 200_000
_LISTED, _LONGEST = 20, 80


def edit(data: bytes, values: str, cell: str = "", sheet_name: str = "", with_formulas: str = "") -> Reply:
    """Gives what was done, with the first few cells of each kind, and the new file.

    Without `cell` the rows are appended. `with_formulas` is on unless it is empty.
    """
    workbook = Workbook(data)
    named, cell = split_sheet(cell.strip())
    sheet = workbook.sheet(named or sheet_name)
    if named and sheet_name and workbook.sheet(sheet_name) is not sheet:
        raise Refusal("cell and sheet name different sheets. Give the sheet once.")
    block = _block(workbook, sheet, entries.clipboard(values), cell)
    whole = guards.bounds(block)
    block = guards.writable(workbook, sheet, block, is_appended=not cell)
    filled = {place: text for place, text in block.items() if text}
    grown = growth.grow(workbook, sheet, guards.bounds(filled), is_appended=not cell) if filled else None
    old = entering.enter(workbook, sheet, block, bool(with_formulas)) if block else {}
    changed = [(sheet.name, *place) for place in block]
    if grown and grown.table:
        entering.fill_calculated_columns(workbook, sheet, grown)
        changed += [(sheet.name, *place) for place in places(grown.rows._replace(bottom=grown.table.area.bottom))]
    _extend_dimension(sheet, [whole, grown.table.area] if grown and grown.table else [whole])

    every = formulas.all_formulas(workbook)
    if grown and grown.old_totals:
        _check_moved_totals(workbook, sheet, grown, every)
    outdated = formulas.dependents(every, changed)
    results = calculation.calculate(workbook, every, outdated)
    calculation.store(workbook, outdated, results)
    changed += outdated
    if outdated or _is_charted(workbook, changed):
        workbook.ask_for_recalculation()

    replaced = {place: each for place, each in old.items() if each.has_content}
    # Totals are what a caller most wants to see, and they tend to be on other sheets or at the end.
    ranked = sorted(results, key=lambda place: (place[0] == sheet.name and not holds(whole, *place[1:]), -place[1]))
    uncalculated = sorted(place for place in outdated if place not in results)
    outcome = {
        "sheet": sheet.name,
        "area": str(whole),
        "replaced": [
            f"{Area(*place, *place)}: {_shown(workbook, each)}" for place, each in islice(replaced.items(), _LISTED)
        ],
        "replaced_count": len(replaced),
        "calculated": [_result(workbook, place) for place in sorted(ranked[:_LISTED])],
        "calculated_count": len(results),
        "uncalculated": [remarks.reader_name(outdated[place]) for place in uncalculated[:_LISTED]],
        "uncalculated_count": len(uncalculated),
        "notes": [
            *(remarks.on_growth(workbook, sheet, grown, every) if grown else ()),
            *remarks.on_entries(workbook, sheet, block, bool(with_formulas)),
            *remarks.on_pivots(workbook, changed),
        ],
    }
    return Reply(outcome, workbook.saved())


def _block(workbook: Workbook, sheet: Worksheet, rows: list[list[str]], cell: str) -> Block:
    height, width = len(rows), max(map(len, rows))
    if height * width > MAX_CELLS:
        raise Refusal(f"values has {height:,} rows of {width:,} cells. One call can set {MAX_CELLS:,} cells.")
    if not cell:
        if not any(map(any, rows)):
            raise Refusal("values is empty, so there is nothing to append. To clear a cell, give cell too.")
        top, left = growth.append_place(workbook, sheet)
    else:
        found = Range.parse(cell)
        if not found or not found.rows or not found.columns:
            raise Refusal(f"cell {cell!r} is not an address. Give the top left cell of the block, such as B7.")
        top, left, bottom, right = found.area()
        is_one = found.is_one_cell or found.area() in guards.merges(sheet)
        if not is_one and (bottom - top + 1, right - left + 1) != (height, width):
            raise Refusal(f"values has {height} rows of {width} cells, which is not the shape of {cell}.")
    if top + height - 1 > entries.MAX_ROWS or left + width - 1 > MAX_COLUMNS:
        raise Refusal("values would reach past the last row or column that a sheet can have.")
    return {(row, column): text for row, texts in enumerate(rows, top) for column, text in enumerate(texts, left)}


def _extend_dimension(sheet: Worksheet, added: list[Area]) -> None:
    """Some readers stop at the size that a sheet declares."""
    for element in sheet.frame.iterchildren("{*}dimension"):
        if declared := Area.parse(element.get("ref", "")):
            element.set("ref", str(around(declared, *added)))


def _check_moved_totals(workbook: Workbook, sheet: Worksheet, grown: growth.Growth, every: list[Formula]) -> None:
    """Addresses do not follow a row that moves here, as they would in Excel."""
    assert grown.table and grown.old_totals
    table, before = grown.table, grown.old_totals
    for formula, area in remarks.by_address(workbook, sheet.name, every):
        place = formula.place if formula else ("", 0, 0)
        if place[0] == sheet.name and holds(grown.rows, *place[1:]):
            continue
        is_total = place[:2] == (sheet.name, table.area.bottom)
        misses_rows = is_total and area.bottom == before.top - 1
        if misses_rows or (overlap(area, before) and area.bottom < table.area.bottom):
            reader = "that row" if is_total else remarks.reader_name(formula)
            raise growth.immovable(table, f"{reader} refers to {area} by address")
    workbook.drop_calculation_order()


def _is_charted(workbook: Workbook, changed: list[Place]) -> bool:
    shown = set(remarks.charted(workbook))
    return any(name == sheet and holds(area, row, column) for name, area in shown for sheet, row, column in changed)


def _result(workbook: Workbook, place: Place) -> str:
    sheet, row, column = place
    shown = workbook.shown(workbook.sheets[sheet].row(row)[column])
    return f"{address(sheet, Area(row, column, row, column))}: {_short(shown)}"


def _shown(workbook: Workbook, cell: Stored) -> str:
    if cell.formula:
        return _short(f"={markup.unescaped(cell.formula.content)}" if cell.formula.content else "a formula")
    return _short(workbook.shown(cell))


def _short(text: str) -> str:
    text = " ↵ ".join(text.splitlines())
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
