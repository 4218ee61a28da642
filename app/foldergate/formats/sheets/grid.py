"""How every kind of spreadsheet is written out: a line a row, and each cell under its own address."""

from collections.abc import Iterable, Iterator

from foldergate.formats import marks
from foldergate.formats.sheets.cells import Cell, Font, NoValue, RichText, Row, Sheet, column_name
from foldergate.formats.transcript import Transcript

ORDINARY = Font()


def write(sheets: Iterable[Sheet], transcript: Transcript) -> None:
    for sheet in sheets:
        transcript.mark(f"sheet {sheet.name}", "hidden" if sheet.hidden else "")
        transcript.extend(lines(sheet))


def lines(sheet: Sheet) -> Iterator[str]:
    is_empty = True
    for row in sheet.rows:
        if line := _line(row):
            yield line
            is_empty = False
    if is_empty:
        yield "[no cells with content]"
    yield from sheet.remarks


def shown(cell: Cell) -> str:
    value, (number_format, font) = cell.value, cell.style
    if isinstance(value, str):
        text = number_format.show_text(value)
    elif isinstance(value, bool):
        text = str(value).upper()
    elif isinstance(value, NoValue):
        return value.text
    elif isinstance(value, RichText):
        return number_format.show_text(marks.marked((own or font).span(text) for text, own in value.runs))
    else:
        text = number_format.show(value)
    if font == ORDINARY:
        return text
    # A whole cell that is raised or lowered stands beside nothing, so that only makes it smaller.
    span = font.span(text) if isinstance(value, str) else marks.Span(text)
    return marks.marked([span._replace(look=marks.Look(struck=font.look.struck))])


def _line(row: Row) -> str:
    entries = []
    for cell in row.cells:
        if text := shown(cell).strip():
            address = f"{cell.merged} (merged)" if cell.merged else f"{column_name(cell.column)}{row.number}"
            entries.append(f"{address}: {marks.hidden(text) if cell.hidden else text}")
    line = " ↵ ".join(" | ".join(entries).splitlines())
    return f"[hidden row] {line}" if line and row.hidden else line
