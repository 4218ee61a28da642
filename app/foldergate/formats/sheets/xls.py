"""Excel 97 workbooks, through xlrd. What xlrd passes over comes from xls_records."""

import io
from collections.abc import Iterator
from typing import Any

import olefile
import xlrd

from foldergate.formats.numbers.format_codes import BUILT_IN
from foldergate.formats.numbers.number_formats import number_format
from foldergate.formats.sheets import binary, grid, overlays, xls_records
from foldergate.formats.sheets.cells import Area, Cell, Font, Row, Sheet, Style, Value, rich_text, uncalculated
from foldergate.formats.sheets.layout import Layout
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import ENCRYPTED, Unreadable

NO_STYLE = Style()


def read(data: bytes, transcript: Transcript) -> None:
    grid.write(sheets(data), transcript)


def sheets(data: bytes) -> Iterator[Sheet]:
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        stream = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    records = xls_records.Workbook(stream)
    if records.is_encrypted:
        raise Unreadable(ENCRYPTED)
    stream = records.with_true_string_count()
    book = xlrd.open_workbook(
        file_contents=stream, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
    )
    reader = Reader(book)
    worksheets = iter(range(book.nsheets))
    for entry in records.sheets:
        if not entry.has_cells:  # xlrd leaves out sheets that are a chart or macros
            yield Sheet(entry.name, entry.is_hidden, iter(()), entry.overlays)
            continue
        index = next(worksheets)
        sheet = book.sheet_by_index(index)
        comments = (
            overlays.comment(str(Area(row + 1, column + 1, row + 1, column + 1)), note.text)
            for (row, column), note in sorted(sheet.cell_note_map.items())
        )
        yield Sheet(sheet.name, entry.is_hidden, reader.rows(sheet, entry.uncalculated), [*comments, *entry.overlays])
        book.unload_sheet(index)


class Reader:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._fonts = {
            index: Font.of(font.name, bool(font.struck_out), binary.SCRIPTS.get(font.escapement, ""))
            for index, font in enumerate(book.font_list)
        }
        codes = BUILT_IN | {each.format_key: each.format_str for each in book.format_list}
        self._styles = {
            index: Style(
                number_format(codes.get(style.format_key, ""), bool(book.datemode)),
                self._fonts.get(style.font_index, Font()),
            )
            for index, style in enumerate(book.xf_list)
        }

    def rows(self, sheet: Any, formulas: dict[tuple[int, int], bytes]) -> Iterator[Row]:
        layout = Layout(Area(top + 1, left + 1, bottom, right) for top, bottom, left, right in sheet.merged_cells)
        for column, settings in sheet.colinfo_map.items():
            if settings.hidden or settings.width == 0:
                layout.hide_columns(column + 1, column + 1)
        for row in range(sheet.nrows):
            cells = []
            for column, kind in enumerate(sheet.row_types(row)):
                if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    style = self._styles.get(sheet.cell_xf_index(row, column), NO_STYLE)
                    if (row, column) in formulas:
                        value: Value = uncalculated(self._formula(formulas[row, column], row, column))
                    else:
                        value = self._value(sheet, row, column, style)
                    cells.append(Cell(column + 1, value, style))
            settings = sheet.rowinfo_map.get(row)
            yield layout.apply(Row(row + 1, cells, bool(settings and settings.hidden)))

    def _value(self, sheet: Any, row: int, column: int, style: Style) -> Value:
        kind, value = sheet.cell_type(row, column), sheet.cell_value(row, column)
        if kind == xlrd.XL_CELL_TEXT:
            changes = sheet.rich_text_runlist_map.get((row, column), ())
            return rich_text(value, ((start, self._fonts.get(font, Font())) for start, font in changes))
        if kind == xlrd.XL_CELL_BOOLEAN:
            return bool(value)
        return binary.error(value) if kind == xlrd.XL_CELL_ERROR else style.number_format.typed(float(value))

    def _formula(self, tokens: bytes, row: int, column: int) -> str:
        try:
            cell = xlrd.formula.FMLA_TYPE_CELL
            text: str = xlrd.formula.decompile_formula(self._book, tokens, len(tokens), cell, row, column)
        except Exception:  # xlrd knows only some of what a formula can hold, and fails in many ways on the rest
            return ""
        return text if text and "?" not in text else ""
