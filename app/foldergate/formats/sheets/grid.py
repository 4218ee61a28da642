"""How every kind of spreadsheet is written out: a line a row, and each cell under its own address."""

from collections.abc import Iterable, Iterator

from foldergate.formats import marks
from foldergate.formats.sheets.cells import Block, BlockColumn, Cell, Font, NoValue, RichText, Row, Sheet, column_name
from foldergate.formats.transcript import Transcript

ORDINARY = Font()
_MOST_BYTES_OF_LONG_SHEETS = 200 * 2**20  # a million rows of about ten columns


def write(sheets: Iterable[Sheet], transcript: Transcript) -> None:
    for sheet in sheets:
        transcript.mark(f"sheet {sheet.name}", "hidden" if sheet.hidden else "")
        transcript.extend(lines(sheet))


def write_long(sheets: Iterable[Sheet], transcript: Transcript) -> None:
    """For the formats that are read fast enough to get through a million rows."""
    transcript.raise_limit(_MOST_BYTES_OF_LONG_SHEETS, "query_table shows any of its rows: WHERE _row BETWEEN 1 AND 50")
    write(sheets, transcript)


def lines(sheet: Sheet) -> Iterator[str]:
    is_empty = True
    for part in sheet.rows:
        for line in [_line(part)] if isinstance(part, Row) else _block_lines(part):
            if line:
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
        if text := _entry(cell):
            address = f"{cell.merged} (merged)" if cell.merged else f"{column_name(cell.column)}{row.number}"
            entries.append(f"{address}: {text}")
    return _joined(entries, row.hidden)


def _block_lines(block: Block) -> Iterator[str]:
    columns = [_block_entries(column, block.numbers) for column in block.columns]
    return (_joined(filter(None, entries), block.hidden) for entries in zip(*columns, strict=True))


def _block_entries(column: BlockColumn, numbers: list[int]) -> list[str]:
    name = column_name(column.column)
    texts = {each: _entry(Cell(0, column.value(each), column.style, column.hidden)) for each in set(column.stored)}
    return [
        texts[each] and f"{name}{number}: {texts[each]}" for number, each in zip(numbers, column.stored, strict=True)
    ]


def _entry(cell: Cell) -> str:
    text = shown(cell).strip()
    return marks.hidden(text) if text and cell.hidden else text


def _joined(entries: Iterable[str], is_hidden: bool) -> str:
    line = " ↵ ".join(" | ".join(entries).splitlines())
    return f"[hidden row] {line}" if line and is_hidden else line
