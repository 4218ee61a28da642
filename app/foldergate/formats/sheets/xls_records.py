"""What xlrd does not tell of an XLS: its password, its drawings, and which cells are formulas with no value.

The numbers and offsets are those of [MS-XLS].
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from foldergate.formats.sheets.cells import Area
from foldergate.formats.sheets.overlays import choice, overlay

BEGIN, END, CONTINUE, PASSWORD, SHEET, FORMULA, CALCULATED_BY = 0x809, 0x0A, 0x3C, 0x2F, 0x85, 0x06, 0x1C1
DRAWING, OBJECT, OBJECT_TEXT, STRINGS, STRING_CELL = 0xEC, 0x5D, 0x1B6, 0xFC, 0xFD
EXCEL_97 = b"\0\6"  # the version in a BEGIN record
ANCHOR = bytes.fromhex("000010f012000000")  # the header of a shape's position, inside a drawing
EMPTY_RESULT = bytes.fromhex("030000000000ffff")
CHECKED = bytes.fromhex("0a000c000100")  # the part of an OBJECT record that says that its box is checked
OBJECTS = {1: "line", 2: "shape", 3: "shape", 4: "shape", 5: "chart", 6: "shape", 8: "image", 9: "shape", 30: "shape"}
OBJECTS |= {11: "check box", 12: "option"}


@dataclass
class SheetEntry:
    name: str
    is_hidden: bool
    has_cells: bool
    overlays: list[str] = field(default_factory=list)
    uncalculated: dict[tuple[int, int], bytes] = field(default_factory=dict)  # formulas by row and column, from 0


@dataclass
class Shape:
    kind: str
    place: Area | None
    is_checked: bool
    text: str = ""

    def line(self) -> str:
        if self.kind in ("check box", "option"):
            return choice(self.place, self.text, self.is_checked, self.kind == "option")
        return overlay("text box" if self.kind == "shape" and self.text.strip() else self.kind, self.place, self.text)


class Workbook:
    def __init__(self, stream: bytes) -> None:
        self._stream = stream
        self._is_excel_97 = stream[4:6] == EXCEL_97
        self._was_calculated = False
        self._strings_used = 0
        self._strings_offset = 0
        self.is_encrypted = False
        self.sheets: list[SheetEntry] = []
        offsets = []
        for kind, data, position in self._records(0):
            if kind == PASSWORD:
                self.is_encrypted = True
                return
            if kind == CALCULATED_BY:
                self._was_calculated = True
            elif kind == STRINGS:
                self._strings_offset = position
            elif kind == SHEET:
                offset, state, sheet_kind, length = struct.unpack_from("<IBBB", data)
                name = _text(data[7:])[:length] if self._is_excel_97 else data[7 : 7 + length].decode("latin-1")
                self.sheets.append(SheetEntry(name, state & 3 != 0, has_cells=sheet_kind == 0))
                offsets.append(offset)
                if sheet_kind == 2:
                    self.sheets[-1].overlays.append(overlay("chart", None))
        for offset, sheet in dict(zip(offsets, self.sheets, strict=True)).items():
            if sheet.has_cells:
                self._read_sheet(offset, sheet)
        # A program that cannot calculate stores empty text for every formula, as Excel does for one that gives "".
        if self._was_calculated:
            for sheet in self.sheets:
                sheet.uncalculated.clear()

    def with_true_string_count(self) -> bytes:
        """Some programs miscount the shared strings. Excel does not mind, but xlrd trusts the count."""
        if not self._strings_offset:
            return self._stream
        count = self._strings_offset + 4
        return self._stream[:count] + self._strings_used.to_bytes(4, "little") + self._stream[count + 4 :]

    def _read_sheet(self, offset: int, sheet: SheetEntry) -> None:
        shapes: list[Shape] = []
        shape, place, missing_text = None, None, 0
        for kind, data, _ in self._records(offset):
            if kind == STRING_CELL:
                self._strings_used = max(self._strings_used, int.from_bytes(data[6:10], "little") + 1)
            elif kind == FORMULA:
                if data[6:14] == EMPTY_RESULT:
                    sheet.uncalculated[struct.unpack_from("<HH", data)] = data[22:]
                else:
                    self._was_calculated = True
            elif not self._is_excel_97:
                continue
            elif kind == CONTINUE and shape and missing_text > 0:
                shape.text += _text(data)
                missing_text -= (len(data) - 1) // (2 if data[0] & 1 else 1)
            elif kind in (DRAWING, CONTINUE) and 0 <= (start := data.rfind(ANCHOR)) <= len(data) - 26:
                left, top, right, bottom = struct.unpack_from("<2xH2xH2xH2xH", data, start + len(ANCHOR))
                place = Area(top + 1, left + 1, bottom + 1, right + 1)
            elif kind == OBJECT:
                if shape := _shape(data, place):
                    shapes.append(shape)
            elif kind == OBJECT_TEXT:
                missing_text = int.from_bytes(data[10:12], "little")
        sheet.overlays.extend(shape.line() for shape in shapes)

    def _records(self, offset: int) -> Iterator[tuple[int, bytes, int]]:
        """The kind, data and position of each record from a BEGIN to its END, except those of nested charts."""
        depth = 0
        while offset + 4 <= len(self._stream):
            kind, size = struct.unpack_from("<HH", self._stream, offset)
            offset += 4 + size
            if kind == BEGIN:
                depth += 1
            elif kind == END:
                depth -= 1
                if depth <= 0:
                    return
            elif depth == 1:
                yield kind, self._stream[offset - size : offset], offset - size


def _shape(data: bytes, place: Area | None) -> Shape | None:
    """None for comments, which xlrd reads, and for the buttons of filters and lists."""
    kind = int.from_bytes(data[4:6], "little")
    return Shape(OBJECTS[kind], place, CHECKED in data) if kind in OBJECTS else None


def _text(data: bytes) -> str:
    return data[1:].decode("utf-16-le" if data[0] & 1 else "latin-1", "replace")
