"""One sheet's cells, to read and to replace. Rows and cells that are not replaced keep their bytes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from lxml import etree

from foldergate.formats.package import Element, Part, child, local_name
from foldergate.formats.sheet_edits import markup
from foldergate.formats.sheet_edits.markup import Tag
from foldergate.formats.sheets.cells import Area, column_name, column_number
from foldergate.processes.protocol import Unreadable

_DATA = re.compile(rb"<((?:[\w.-]+:)?)sheetData\s*(/?)>")
_CHILD = re.compile(r"<(?:[\w.-]+:)?(f|v|is)(?=[\s/>])([^<>]*?)(?:/>|>(.*?)</(?:[\w.-]+:)?\1\s*>)", re.DOTALL)
_ROWS_GO_HERE = "foldergate:rows"


class Stored(NamedTuple):
    """A cell as the file has it."""

    attributes: dict[str, str]  # without its address
    formula: Tag | None = None
    value: str | None = None  # the XML inside <v>, or inside <is> for a text that is stored in the cell

    @property
    def style(self) -> int:
        return int(self.attributes.get("s") or 0)

    @property
    def has_content(self) -> bool:
        return self.formula is not None or bool(self.value)

    def holding(self, kind: str, value: str | None) -> "Stored":
        """With another value. `vm` ties the old one to a picture or a linked data type."""
        kept = {name: text for name, text in self.attributes.items() if name not in ("t", "vm")}
        return Stored(kept | {"t": kind} if kind else kept, self.formula, value)


class Worksheet:
    """What is put into it can be read back after `commit`."""

    def __init__(self, name: str, part: Part) -> None:
        self.name, self.part = name, part
        xml = markup.as_plain_utf8(part.read())
        start = _DATA.search(xml)
        self.prefix = start[1].decode() if start else ""
        end = start.end() if start and start[2] else xml.rfind(f"</{self.prefix}sheetData".encode())
        if not start or end < 0:
            raise Unreadable("one of its sheets is damaged")
        after = end if start[2] else xml.index(b">", end) + 1
        empty = Tag({}, _ROWS_GO_HERE).written(f"{self.prefix}sheetData").encode()
        self._around = xml[: start.start()] + empty + xml[after:]
        self._xml = markup.with_positions_first(xml[start.end() : end], self.prefix)
        self._row = re.compile(rf'<{self.prefix}row r="(\d+)"([^<>]*?)(/?)>'.encode())
        self._cell = self._cell_pattern("A-Z")
        self._new_cells: dict[int, dict[int, bytes]] = {}
        self._new_rows: dict[int, dict[str, str]] = {}
        self.is_changed = False

    def _cell_pattern(self, initials: str) -> re.Pattern[bytes]:
        """For the cells whose address starts with one of these letters."""
        cell = rf'<{self.prefix}c r="([{initials}][A-Z]*)(\d+)"([^<>]*?)(?:/>|>(.*?)</{self.prefix}c\s*>)'
        return re.compile(cell.encode(), re.DOTALL)

    @cached_property
    def frame(self) -> Element:
        """All of the sheet but its rows, as a tree that may be changed."""
        return etree.fromstring(self._around, etree.XMLParser(resolve_entities=False, huge_tree=True))

    def add_to_frame(self, name: str, after_rows: bool) -> Element:
        """The element that the schema puts directly before or after the rows, made if it is missing."""
        if (element := child(self.frame, name)) is None:
            data = next(self.frame.iterchildren("{*}sheetData"))
            element = data.makeelement(str(data.tag).removesuffix(local_name(data)) + name)
            self.frame.insert(self.frame.index(data) + (1 if after_rows else 0), element)
        return element

    @cached_property
    def _starts(self) -> list[int]:
        """Where each row starts, and then where the last one ends."""
        return [*(row.start() for row in self._row.finditer(self._xml)), len(self._xml)]

    @cached_property
    def row_numbers(self) -> list[int]:
        numbers = [int(number) for number, _, _ in self._row.findall(self._xml)]
        if numbers != sorted(set(numbers)):
            raise Unreadable(f"the rows of its sheet {self.name} are out of order. Open it in Excel and save it")
        return numbers

    def _span(self, top: int, bottom: int) -> tuple[int, int]:
        return self._starts[bisect_left(self.row_numbers, top)], self._starts[bisect_right(self.row_numbers, bottom)]

    def row(self, number: int) -> dict[int, Stored]:
        cells = self._cell.finditer(self._xml, *self._span(number, number))
        return {column_number(cell[1].decode()): _parsed(cell) for cell in cells}

    def row_attributes(self, number: int) -> dict[str, str]:
        row = self._row.match(self._xml, *self._span(number, number))
        return markup.attributes(row[2].decode()) if row else {}

    def cells(self, top: int, bottom: int, columns: set[int]) -> Iterator[tuple[int, int, Stored]]:
        names = {column_name(column).encode(): column for column in columns}
        pattern = self._cell_pattern("".join(sorted({chr(name[0]) for name in names})))
        for cell in pattern.finditer(self._xml, *self._span(top, bottom)):
            if column := names.get(cell[1]):
                yield int(cell[2]), column, _parsed(cell)

    def formulas(self) -> Iterator[tuple[int, int, Stored]]:
        opening = f'<{self.prefix}c r="'.encode()
        for tag in re.finditer(rf"<{self.prefix}f[\s/>]".encode(), self._xml):
            if cell := self._cell.match(self._xml, self._xml.rfind(opening, 0, tag.start())):
                yield int(cell[2]), column_number(cell[1].decode()), _parsed(cell)

    def count_formulas(self) -> int:
        return sum(self._xml.count(f"<{self.prefix}f{following}".encode()) for following in " >")

    def arrays(self) -> list[Area]:
        """The areas that one formula fills: array formulas, spilled ones and what-if tables."""
        tags = re.findall(rf"""<{self.prefix}f(\s[^<>]*?["'](?:array|dataTable)["'][^<>]*)""".encode(), self._xml)
        return [area for tag in tags if (area := Area.parse(markup.attributes(tag.decode()).get("ref", "")))]

    @cached_property
    def has_hidden_rows(self) -> bool:
        return bool(re.search(rb"""\shidden\s*=\s*["'][1t]""", self._xml))

    def put(self, row: int, column: int, cell: Stored) -> None:
        content = cell.formula.written(f"{self.prefix}f") if cell.formula else ""
        if cell.value is not None:
            name = self.prefix + ("is" if cell.attributes.get("t") == "inlineStr" else "v")
            content += f"<{name}>{cell.value}</{name}>"
        tag = Tag({"r": f"{column_name(column)}{row}"} | cell.attributes, content)
        self._new_cells.setdefault(row, {})[column] = tag.written(f"{self.prefix}c").encode()

    def format_row(self, number: int, attributes: dict[str, str]) -> None:
        self._new_rows[number] = attributes
        self._new_cells.setdefault(number, {})

    def commit(self) -> None:
        if not self._new_cells:
            return
        pieces: list[bytes | memoryview] = []
        numbers, starts = list[int](), list[int]()
        done = position = shift = 0  # of the old rows and bytes, and how far those that follow have moved
        for number in sorted(self._new_cells):
            index, (start, end) = bisect_left(self.row_numbers, number), self._span(number, number)
            pieces += [memoryview(self._xml)[position:start], self._rewritten(number, start, end)]
            numbers += [*self.row_numbers[done:index], number]
            starts += [old + shift for old in self._starts[done : index + 1]]
            done, position, shift = index + 1 if start < end else index, end, shift + len(pieces[-1]) - (end - start)
        self._xml = b"".join([*pieces, memoryview(self._xml)[position:]])
        self.row_numbers = numbers + self.row_numbers[done:]
        self._starts = starts + [old + shift for old in self._starts[done:]]
        self._new_cells, self._new_rows, self.is_changed = {}, {}, True

    def _rewritten(self, number: int, start: int, end: int) -> bytes:
        cells = {column_number(cell[1].decode()): cell[0] for cell in self._cell.finditer(self._xml, start, end)}
        listed = {"r": str(number)} | self._new_rows.get(number, {}) | self.row_attributes(number)
        if not self._new_cells[number].keys() <= cells.keys():
            listed.pop("spans", None)  # an optional hint at the columns in use
        content = b"".join(cell for _, cell in sorted((cells | self._new_cells[number]).items()))
        return Tag(listed, content.decode()).written(f"{self.prefix}row").encode()

    def written(self) -> bytes:
        before, _, after = serialised(self.frame).rpartition(_ROWS_GO_HERE.encode())
        return b"".join([before, self._xml, after])


def serialised(root: Element) -> bytes:
    return b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n' + etree.tostring(root, encoding="utf-8")


def _parsed(cell: re.Match[bytes]) -> Stored:
    attributes = markup.attributes(cell[3].decode())
    formula = value = None
    for name, listed, content in _CHILD.findall(cell[4].decode()) if cell[4] else ():
        if name == "f":
            formula = Tag(markup.attributes(listed), content)
        elif name == "is":
            attributes, value = attributes | {"t": "inlineStr"}, content
        elif value is None:
            value = content
    return Stored(attributes, formula, value)
