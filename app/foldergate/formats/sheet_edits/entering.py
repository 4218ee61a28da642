"""Puts a block of text into cells, each as a number, a date, a formula or text."""

from foldergate.formats.sheet_edits import entries, formulas, guards, markup, styles, typed_formulas
from foldergate.formats.sheet_edits.areas import overlap
from foldergate.formats.sheet_edits.growth import Growth
from foldergate.formats.sheet_edits.guards import Block
from foldergate.formats.sheet_edits.markup import Tag
from foldergate.formats.sheet_edits.workbook import Workbook
from foldergate.formats.sheet_edits.worksheet import Stored, Worksheet
from foldergate.formats.sheets.cells import Area

_DATE_CODE = "yyyy-mm-dd"
Cells = dict[tuple[int, int], Stored]


def enter(workbook: Workbook, sheet: Worksheet, block: Block, with_formulas: bool) -> Cells:
    """Gives the cells as they were."""
    whole = guards.bounds(block)
    by_column = styles.column_styles(sheet, whole.right)
    columns = set(range(whole.left, whole.right + 1))
    old = {(row, column): cell for row, column, cell in sheet.cells(whole.top, whole.bottom, columns)}
    old = {place: cell for place, cell in old.items() if place in block}
    replaced = [cell.formula for cell in old.values() if cell.formula]
    if shared := {tag.attributes["si"] for tag in replaced if tag.content and "si" in tag.attributes}:
        formulas.unshare(workbook, sheet, shared)
    if replaced:
        workbook.drop_calculation_order()
    widths: dict[int, int] = {}
    typed = {place: text for place, text in block.items() if with_formulas and text.startswith("=")}
    for (row, column), text in sorted(block.items(), key=lambda entry: entry[0] in typed):
        if (row, column) == next(iter(typed), None):
            sheet.commit()  # a formula's format can depend on the cells that came with it
        if (row, column) in old:
            style = old[row, column].style
        elif (of_row := sheet.row_attributes(row)).get("customFormat") in ("1", "true"):
            style = int(of_row.get("s") or 0)
        else:
            style = by_column.get(column, 0)
        guards.check_unlocked(workbook, sheet, row, column, style)
        entries.check_length(text, str(Area(row, column, row, column)))
        if (row, column) in typed:
            cell = _formula(workbook, (sheet.name, row, column), style, text)
        else:
            cell = _constant(workbook, sheet, style, text)
        if cell.style != style and "t" not in cell.attributes:
            widths[column] = max(widths.get(column, 0), len(_DATE_CODE if cell.formula else text) + 2)
        if text or (row, column) in old:
            sheet.put(row, column, cell)
    for column, width in widths.items():
        styles.widen(sheet, column, width)
    sheet.commit()
    for table in workbook.tables:
        if table.sheet == sheet.name and table.part.root.get("insertRow") and overlap(table.body, whole):
            table.note_data()
    return old


def _styled(style: int) -> dict[str, str]:
    return {"s": str(style)} if style else {}


def _formula(workbook: Workbook, place: formulas.Place, style: int, text: str) -> Stored:
    tag = typed_formulas.stored(workbook, place, text)
    if workbook.styles.code(style) == "General" and typed_formulas.gives_date(workbook, place[0], text):
        style = workbook.styles.derived(style, _DATE_CODE)
    return Stored(_styled(style), tag)


def _constant(workbook: Workbook, sheet: Worksheet, style: int, text: str) -> Stored:
    if not text:
        return Stored(_styled(style))
    code = workbook.styles.code(style)
    shows_moments = workbook.styles.shows_moments(style)
    number = entries.number(text, workbook.from_1904) or (entries.time_of_day(text) if shows_moments else None)
    if number is None or code == "@":  # as in Excel, a cell that is formatted as text takes everything as text
        style = workbook.styles.derived(style, wraps=True) if "\n" in text else style
        return Stored(_styled(style) | {"t": "inlineStr"}, None, markup.text_element(text, sheet.prefix))
    if number.code and (not shows_moments if number.is_date else code == "General"):
        style = workbook.styles.derived(style, number.code)
    return Stored(_styled(style), None, markup.number(number.value))


def fill_calculated_columns(workbook: Workbook, sheet: Worksheet, growth: Growth) -> None:
    """As Excel does in the new rows of a table, where they were given no value."""
    if not (table := growth.table):
        return
    for column, (text, is_array) in table.formulas.items():
        # A table keeps the formula as it stands in its first row.
        family = formulas.Family(
            workbook, (sheet.name, table.body.top, column), typed_formulas.spelled(text, table.name)
        )
        for row in range(growth.rows.top, growth.rows.bottom + 1):
            cell = sheet.row(row).get(column, Stored({}))
            if not cell.has_content and (filled := family.text_at(row, column)):
                listed = {"t": "array", "ref": str(Area(row, column, row, column))} if is_array else {}
                sheet.put(row, column, cell._replace(formula=Tag(listed, markup.escaped_formula(filled))))
    sheet.commit()
