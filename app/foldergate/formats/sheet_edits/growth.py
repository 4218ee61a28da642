"""What new rows under a list or a table bring with them: the formats above, the table's area, its rules."""

from typing import NamedTuple

from foldergate.formats.package import Element, child
from foldergate.formats.sheet_edits import guards
from foldergate.formats.sheet_edits.areas import overlap
from foldergate.formats.sheet_edits.entries import MAX_ROWS
from foldergate.formats.sheet_edits.references import Range, split_sheet
from foldergate.formats.sheet_edits.tables import Table
from foldergate.formats.sheet_edits.workbook import Workbook
from foldergate.formats.sheet_edits.worksheet import Stored, Worksheet
from foldergate.formats.sheets.cells import Area, column_name

_ROW_FORMAT = ("s", "customFormat", "ht", "customHeight")
_ROWS_LOOKED_AT = 50


class Growth(NamedTuple):
    """Rows that continue a list."""

    rows: Area
    table: Table | None
    old_totals: Area | None = None  # where the table's totals row was, if it had to make room


def last_row(sheet: Worksheet) -> int:
    """The last that has content. Many sheets have formats far below that."""
    return next((number for number in reversed(sheet.row_numbers) if _used_columns(sheet, number)), 0)


def append_place(workbook: Workbook, sheet: Worksheet) -> tuple[int, int]:
    last = last_row(sheet)
    for table in sorted(workbook.tables, key=lambda table: table.area.left):
        if table.sheet == sheet.name and table.area.top <= last <= table.area.bottom:
            body = table.body
            rows = range(body.bottom, body.top - 1, -1)
            used = (row for row in rows if _has_entries(sheet, row, table))
            return next(used, body.top - 1) + 1, body.left
    lefts = []
    for number in range(last, max(0, last - _ROWS_LOOKED_AT), -1):
        if not (columns := _used_columns(sheet, number)):
            break
        lefts.append(min(columns))
    return last + 1, min(lefts, default=1)


def _has_entries(sheet: Worksheet, row: int, table: Table) -> bool:
    """An empty row of a table still has the formulas of its calculated columns."""
    cells = [(column, cell) for column, cell in sheet.row(row).items() if column in table.headers]
    return any(cell.has_content and not (cell.formula and column in table.formulas) for column, cell in cells)


def _used_columns(sheet: Worksheet, row: int) -> list[int]:
    return [column for column, cell in sheet.row(row).items() if cell.has_content]


def grow(workbook: Workbook, sheet: Worksheet, block: Area, is_appended: bool) -> Growth | None:
    """Prepare the rows of the block that continue a table or the sheet's last rows, if it has any."""
    is_protected = guards.is_protected(sheet)  # the formats above could unlock cells
    for table in workbook.tables:
        body = table.body
        reaches_on = body.top <= block.top <= body.bottom + 1 <= block.bottom
        if table.sheet == sheet.name and reaches_on and block.left <= body.right and body.left <= block.right:
            rows = body._replace(top=body.bottom + 1, bottom=block.bottom)
            if is_appended or (not table.has_totals and not is_protected and _is_free(workbook, sheet, rows, table)):
                return _grow_table(workbook, sheet, table, rows)
    last = last_row(sheet)
    if is_protected or not last or not block.top <= last + 1 <= block.bottom:
        return None
    columns = sheet.row(last)
    rows = Area(last + 1, min(columns), block.bottom, max(columns))
    if not _is_header(workbook, sheet, last):
        _copy_formats(workbook, sheet, rows)
        _extend_rules(workbook, sheet, rows)
    return Growth(rows, None)


def _is_header(workbook: Workbook, sheet: Worksheet, row: int) -> bool:
    cells = [cell for cell in sheet.row(row).values() if cell.has_content]
    return not _used_columns(sheet, row - 1) and all(isinstance(workbook.value(cell), str) for cell in cells)


def _is_free(workbook: Workbook, sheet: Worksheet, area: Area, table: Table) -> bool:
    others = [each.area for each in workbook.tables if each.sheet == sheet.name and each is not table]
    cells = sheet.cells(area.top, area.bottom, set(table.headers))
    is_empty = not any(cell.has_content for _, _, cell in cells)
    return is_empty and not any(overlap(area, other) for other in [*others, *guards.merges(sheet)])


def _grow_table(workbook: Workbook, sheet: Worksheet, table: Table, rows: Area) -> Growth:
    if guards.is_protected(sheet):
        raise guards.refusal(f"The sheet {sheet.name} is protected, so its table {table.name} cannot grow.")
    needed = rows._replace(top=rows.top + 1, bottom=rows.bottom + 1) if table.has_totals else rows
    if needed.bottom > MAX_ROWS or not _is_free(workbook, sheet, needed, table):
        raise guards.refusal(f"The table {table.name} cannot grow, as {needed} is not free.")
    old_totals = rows._replace(bottom=rows.top) if table.has_totals else None
    if old_totals:
        for row, column, cell in sheet.cells(rows.top, rows.top, set(table.headers)):
            if cell.formula and cell.formula.attributes.get("ref"):
                raise immovable(table, f"{column_name(column)}{row} has a shared or array formula")
            sheet.put(needed.bottom, column, cell)
            sheet.put(row, column, Stored({}))
        sheet.commit()
    _copy_formats(workbook, sheet, rows)
    _extend_rules(workbook, sheet, rows)
    table.grow(rows.bottom)
    return Growth(rows, table, old_totals)


def immovable(table: Table, cause: str) -> Exception:
    return guards.refusal(f"The totals row of the table {table.name} cannot move down: {cause}. Insert rows in Excel.")


def _copy_formats(workbook: Workbook, sheet: Worksheet, rows: Area) -> None:
    """A cell that was formatted beforehand stays so, unless only the cell above says how to show a number."""
    above = {
        column: cell.style for column, cell in sheet.row(rows.top - 1).items() if rows.left <= column <= rows.right
    }
    row_format = {name: value for name, value in sheet.row_attributes(rows.top - 1).items() if name in _ROW_FORMAT}
    if "customHeight" not in row_format:
        row_format.pop("ht", None)
    code = workbook.styles.code
    for row in range(rows.top, rows.bottom + 1):
        cells = sheet.row(row)
        sheet.format_row(row, row_format)
        for column, style in above.items():
            own = cells[column].style if column in cells else 0
            if style and (not own or code(own) == "General" != code(style)):
                sheet.put(row, column, Stored({"s": str(style)}))
    sheet.commit()


def _extend_rules(workbook: Workbook, sheet: Worksheet, rows: Area) -> None:
    """Validation, conditional formats and the filter, where they ended with the list."""
    for kind in ("dataValidation", "conditionalFormatting"):
        rules = list(sheet.frame.iter(f"{{*}}{kind}"))
        # Excel takes two validations of one cell for damage.
        taken = [area for rule in rules for area in _areas(rule)] if kind == "dataValidation" else []
        for rule in rules:
            areas = _areas(rule)
            extended = [_extended(area, rows, taken) for area in areas]
            if extended != areas:
                listed = " ".join(map(str, extended))
                if (element := child(rule, "sqref")) is not None:  # in the extensions of Excel 2010
                    element.text = listed
                else:
                    rule.set("sqref", listed)
    for element in sheet.frame.iterchildren("{*}autoFilter"):
        if area := Area.parse(element.get("ref", "")):
            element.set("ref", str(_extended(area, rows, [])))
    defined = workbook.names.get((sheet.name, "_xlnm._filterdatabase"))
    if defined is not None and defined.text and (found := Range.parse(cells := split_sheet(defined.text)[1])):
        extended_filter = _extended(found.area(), rows, [])
        if extended_filter != found.area():
            defined.text = defined.text.removesuffix(cells) + str(Range.fixed(extended_filter))
            workbook.note_change()


def _areas(rule: Element) -> list[Area]:
    listed = rule.get("sqref") or rule.findtext("{*}sqref", "")
    return [found.area() for text in listed.split() if (found := Range.parse(text))]


def _extended(area: Area, rows: Area, taken: list[Area]) -> Area:
    added = area._replace(top=area.bottom + 1, bottom=rows.bottom)
    ends_with_list = area.top < rows.top <= added.top <= rows.bottom and overlap(added, rows)
    if ends_with_list and not any(overlap(added, other) for other in taken):
        return area._replace(bottom=rows.bottom)
    return area
