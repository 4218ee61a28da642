"""XLSB: the parts of an XLSX, as binary records in the place of XML. The numbers and offsets are those of [MS-XLSB].

No permissively licensed library gives its number formats, fonts and hidden rows.
"""

import io
import struct
from collections.abc import Iterator

from foldergate.formats.numbers.format_codes import BUILT_IN
from foldergate.formats.numbers.number_formats import number_format
from foldergate.formats.package import Part
from foldergate.formats.sheets import binary, grid, overlays
from foldergate.formats.sheets.cells import Area, Cell, Font, NoValue, RichText, Row, Sheet, Style, Value, rich_text
from foldergate.formats.sheets.layout import Layout
from foldergate.formats.transcript import Transcript

ROW, BLANK, SMALL_NUMBER, ERROR, BOOLEAN, NUMBER, STRING, SHARED_STRING = range(8)
FORMULA_STRING, FORMULA_NUMBER, FORMULA_BOOLEAN, FORMULA_ERROR = range(8, 12)
# The records from 12 to 18 are those from BLANK to SHARED_STRING without a column: each follows the cell before.
SHORT_CELLS = range(12, 19)
STRING_ITEM, FONT, FORMAT, STYLE, RICH_VALUE, COLUMNS, RICH_STRING = 19, 43, 44, 47, 50, 60, 62
WORKBOOK_PROPERTIES, SHEET, MERGE, CELL_STYLES_BEGIN, COMMENT, COMMENT_TEXT = 153, 156, 176, 617, 635, 637
NO_STYLE = Style()
NOT_SHOWN = NoValue("[image, or another kind of value that only Excel can show]")


def read(workbook: Part, transcript: Transcript) -> None:
    grid.write_long(sheets(workbook), transcript)


def sheets(workbook: Part) -> Iterator[Sheet]:
    records = [record for record in _records(workbook) if record[0] in (WORKBOOK_PROPERTIES, SHEET)]
    reader = Reader(workbook, from_1904=any(kind == WORKBOOK_PROPERTIES and data[0] & 1 for kind, data in records))
    for kind, data in records:
        if kind == SHEET:
            link_id, end = _string(data, 8)
            if link_id:  # an old macro module has no part
                sheet = workbook.follow(link_id)
                yield Sheet(_string(data, end)[0], data[0] != 0, reader.rows(sheet), reader.remarks(sheet))


class Reader:
    def __init__(self, workbook: Part, from_1904: bool) -> None:
        self._fonts: dict[int, Font] = {}
        self._styles: dict[int, Style] = {}
        for styles in workbook.related("styles"):
            self._read_styles(styles, from_1904)
        items = (record for part in workbook.related("sharedStrings") for record in _records(part))
        self._strings = [self._rich_string(data) for kind, data in items if kind == STRING_ITEM]

    def rows(self, sheet: Part) -> Iterator[Row]:
        layout = Layout(_area(data, 0) for kind, data in _records(sheet) if kind == MERGE)
        row, column = Row(0, []), 0
        is_rich = False  # the next cell's #VALUE! only stands in for its true content
        for kind, data in _records(sheet, again=True):
            if kind == ROW:
                yield layout.apply(row)
                number, height, flags = struct.unpack_from("<I4xHH", data)
                row, column = Row(number + 1, [], bool(flags & 0x1000) or (height == 0 and bool(flags & 0x2000))), 0
            elif kind == RICH_VALUE:
                is_rich = True
            elif kind == COLUMNS:
                first, last, width, flags = struct.unpack_from("<III4xH", data)
                if flags & 1 or width == 0:
                    layout.hide_columns(first + 1, last + 1)
            elif kind < SHORT_CELLS.stop or kind == RICH_STRING:
                if kind in SHORT_CELLS:
                    kind, column = kind - SHORT_CELLS.start + BLANK, column + 1
                else:
                    column, data = int.from_bytes(data[:4], "little") + 1, data[4:]
                if kind != BLANK:
                    style = self._styles.get(int.from_bytes(data[:3], "little"), NO_STYLE)
                    value = self._value(kind, data[4:], style)
                    row.cells.append(
                        Cell(column, NOT_SHOWN if is_rich and isinstance(value, NoValue) else value, style)
                    )
                is_rich = False
        yield layout.apply(row)

    def remarks(self, sheet: Part) -> Iterator[str]:
        for comments in sheet.related("comments"):
            address = ""
            for kind, data in _records(comments):
                if kind == COMMENT:
                    address = str(_area(data, 4))
                elif kind == COMMENT_TEXT:
                    yield overlays.comment(address, grid.shown(Cell(0, self._rich_string(data))))
        yield from overlays.drawn_on(sheet)

    def _value(self, kind: int, data: bytes, style: Style) -> Value:
        if kind in (NUMBER, FORMULA_NUMBER):
            return style.number_format.typed(struct.unpack_from("<d", data)[0])
        if kind == SMALL_NUMBER:
            return style.number_format.typed(_small_number(data))
        if kind == SHARED_STRING:
            return self._strings[int.from_bytes(data[:4], "little")]
        if kind in (BOOLEAN, FORMULA_BOOLEAN):
            return data[0] != 0
        if kind in (ERROR, FORMULA_ERROR):
            return binary.error(data[0])
        return self._rich_string(data) if kind == RICH_STRING else _string(data, 0)[0]

    def _rich_string(self, data: bytes) -> str | RichText:
        text, end = _string(data, 1)
        if not data[0] & 1:
            return text
        count = int.from_bytes(data[end : end + 4], "little")
        changes = struct.iter_unpack("<HH", data[end + 4 : end + 4 + 4 * count])
        return rich_text(text, ((start, self._fonts.get(font, Font())) for start, font in changes))

    def _read_styles(self, styles: Part, from_1904: bool) -> None:
        codes = dict(BUILT_IN)
        are_cell_styles = False  # named styles come first, in records of the same kind
        for kind, data in _records(styles):
            if kind == FORMAT:
                codes[int.from_bytes(data[:2], "little")] = _string(data, 2)[0]
            elif kind == FONT:
                flags, script = struct.unpack_from("<2xH2xH", data)
                font = Font.of(_string(data, 21)[0], bool(flags & 8), binary.SCRIPTS.get(script, ""))
                self._fonts[len(self._fonts)] = font
            elif kind == CELL_STYLES_BEGIN:
                are_cell_styles = True
            elif kind == STYLE and are_cell_styles:
                code, font_index = struct.unpack_from("<2xHH", data)
                style = Style(number_format(codes.get(code, ""), from_1904), self._fonts.get(font_index, Font()))
                self._styles[len(self._styles)] = style


def _records(part: Part, again: bool = False) -> Iterator[tuple[int, bytes]]:
    with part.package.open(part.name, again) as packed:
        stream = io.BufferedReader(packed)  # type: ignore[type-var]

        def number(byte: bytes) -> int:
            """Seven bits to a byte, the lowest first. The top bit says that another byte follows."""
            value = 0
            for shift in (0, 7, 14):
                if byte[0] < 0x80:
                    return value | byte[0] << shift
                value |= (byte[0] & 0x7F) << shift
                byte = stream.read(1)
            return value | (byte[0] & 0x7F) << 21

        while first := stream.read(1):
            kind, size = number(first), number(stream.read(1))
            data = stream.read(size)
            if len(data) < size:
                raise EOFError
            yield kind, data


def _string(data: bytes, offset: int) -> tuple[str, int]:
    """The string at this offset, and the offset after it."""
    (length,) = struct.unpack_from("<i", data, offset)  # -1 stands for no string
    end = offset + 4 + 2 * max(length, 0)
    return data[offset + 4 : end].decode("utf-16-le", "replace"), end


def _area(data: bytes, offset: int) -> Area:
    top, bottom, left, right = struct.unpack_from("<IIII", data, offset)
    return Area(top + 1, left + 1, bottom + 1, right + 1)


def _small_number(data: bytes) -> float:
    """Thirty bits of an integer or of a double's upper half. Two flags say which, and whether it is in hundredths."""
    (bits,) = struct.unpack_from("<i", data)
    value = float(bits >> 2) if bits & 2 else struct.unpack("<d", struct.pack("<ii", 0, bits & ~3))[0]
    return value / 100 if bits & 1 else value
