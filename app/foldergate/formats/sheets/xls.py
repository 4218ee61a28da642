"""Excel 97 workbooks, through calamine."""

import io
from collections.abc import Iterator

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, PasswordError, SheetVisibleEnum

from foldergate.formats.sheets import grid
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import ENCRYPTED, Unreadable


def read(data: bytes, transcript: Transcript) -> None:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise Unreadable(ENCRYPTED) from None
    for index, entry in enumerate(workbook.sheets_metadata):
        sheet = workbook.get_sheet_by_index(index, load_merged_cells=False)
        grid.add_sheet(transcript, entry.name, entry.visible != SheetVisibleEnum.Visible, _rows(sheet))


def _rows(sheet: CalamineSheet) -> Iterator[grid.Row]:
    top, left = sheet.start or (0, 0)
    for number, row in enumerate(sheet.to_python(preserve_errors=True, empty_as_none=True), top + 1):
        filled = ((column, cell) for column, cell in enumerate(row, left + 1) if cell is not None)
        yield number, [(at, cell.value if isinstance(cell, CellError) else grid.show(cell)) for at, cell in filled]
