"""Where a Word 97 file keeps its text and formatting, as [MS-DOC] describes. The views that it gives can be changed."""

import struct
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

import olefile

from foldergate.processes.protocol import ENCRYPTED, Unreadable

MAIN_STREAM = "WordDocument"
_WORD_97 = 0xC0
_IS_ENCRYPTED, _USES_TABLE_1 = 0x0100, 0x0200
# Places in the file's header, each with the offset and length of a structure in the table stream.
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _FONTS, _PIECES = 0xA2, 0xFA, 0x102, 0x112, 0x1A2
_STORY_LENGTHS = 0x4C
# In the order of their text. Those without a name are notes, which anydoc reads, and macros.
_STORIES = ("body", "", "headers and footers", "", "comments", "", "text boxes", "text boxes in headers and footers")
_PAGE_BYTES = 512
_IS_ONE_BYTE_WIDE = 0x40000000
_VALUE_BYTES = (1, 1, 2, 4, 2, 2, None, 3)  # by the top three bits of a property's number
_QUICK_BOLD, _QUICK_ITALIC = 0x55 << 1, 0x56 << 1


def properties(formatting: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Each property's number, and its bytes: two for that number and then its value."""
    at = 0
    while at + 3 <= len(formatting):
        kind = _short(formatting, at)
        end = at + 2 + (_VALUE_BYTES[kind >> 13] or formatting[at + 2] + 1)
        if end <= len(formatting):
            yield kind, formatting[at:end]
        at = end


class Structure:
    def __init__(self, file: olefile.OleFileIO) -> None:
        self._file = file
        self._main = memoryview(bytearray(file.openstream(MAIN_STREAM).read()))
        if _short(self._main, 2) < _WORD_97:
            raise Unreadable("it is in the format of Word 95 or older. Save it as DOCX")
        flags = _short(self._main, 10)
        if flags & _IS_ENCRYPTED:
            raise Unreadable(ENCRYPTED)
        self._table_name = "1Table" if flags & _USES_TABLE_1 else "0Table"
        has_table = file.exists(self._table_name)
        self._table = memoryview(bytearray(file.openstream(self._table_name).read() if has_table else b""))

    def save(self) -> None:
        self._file.write_stream(MAIN_STREAM, bytes(self._main))
        if self._table:
            self._file.write_stream(self._table_name, bytes(self._table))

    def character_runs(self) -> Iterator[tuple[memoryview, memoryview]]:
        """The bytes of each stretch of text that has formatting of its own, and that formatting."""
        for page, count in self._pages(_CHARACTER_PAGES):
            for index in range(count):
                start, end = struct.unpack_from("<II", page, 4 * index)
                if at := 2 * page[4 * (count + 1) + index]:
                    yield self._main[start:end], page[at + 1 : at + 1 + page[at]]

    def character_properties(self) -> Iterator[memoryview]:
        """All formatting of characters, each once: that of runs, of styles, and of quick saves."""
        for page, count in self._pages(_CHARACTER_PAGES):
            places = {2 * half for half in page[4 * (count + 1) :][:count] if half}
            yield from (page[at + 1 : at + 1 + page[at]] for at in places)
        yield from self._style_properties()
        yield from self._piece_table[0]

    def paragraph_properties(self) -> Iterator[memoryview]:
        for page, count in self._pages(_PARAGRAPH_PAGES):
            for at in {2 * page[4 * (count + 1) + 13 * index] for index in range(count)} - {0}:
                start, size = (at + 1, 2 * page[at] - 1) if page[at] else (at + 2, 2 * page[at + 1])
                yield page[start + 2 : start + size]  # after the number of its style

    def drop_quick_emphasis(self) -> None:
        """A quick save can make a whole piece bold or italic with a short code."""
        for _, descriptor in self._pieces():
            if descriptor[6] in (_QUICK_BOLD, _QUICK_ITALIC):
                descriptor[6:8] = b"\0\0"

    def font(self, number: int) -> str:
        return self._fonts[number] if number < len(self._fonts) else ""

    def stories(self) -> Iterator[tuple[str, str]]:
        """The name and the text of each part, without formatting."""
        units = bytearray()  # UTF-16, since that is what the lengths count
        for length, descriptor in self._pieces():
            (at,) = struct.unpack_from("<I", descriptor, 2)
            if at & _IS_ONE_BYTE_WIDE:
                piece = self._main[(at - _IS_ONE_BYTE_WIDE) // 2 :][:length]
                units += bytes(piece).decode("cp1252", "replace").encode("utf-16-le")
            else:
                units += self._main[at : at + 2 * length]
        lengths = struct.unpack_from("<8I", self._main, _STORY_LENGTHS)
        for name, length, end in zip(_STORIES, lengths, accumulate(lengths), strict=True):
            if name:
                yield name, units[2 * (end - length) : 2 * end].decode("utf-16-le", "replace")

    def _part(self, place: int) -> memoryview:
        start, length = struct.unpack_from("<II", self._main, place)
        return self._table[start : start + length]

    def _pages(self, place: int) -> Iterator[tuple[memoryview, int]]:
        """Each page of formatting, and how many runs or paragraphs it is for."""
        index = self._part(place)
        for (number,) in struct.iter_unpack("<I", index[len(index) // 8 * 4 + 4 :]):
            page = self._main[(number & 0x3FFFFF) * _PAGE_BYTES :][:_PAGE_BYTES]
            yield page, page[-1]

    def _style_properties(self) -> Iterator[memoryview]:
        sheet = self._part(_STYLES)
        header_bytes, count, name_at = struct.unpack_from("<3H", sheet) if sheet else (0, 0, 0)
        at = 2 + header_bytes
        for _ in range(count):
            style = sheet[at + 2 : at + 2 + _short(sheet, at)]
            at += 2 + len(style)
            if style and (kind := style[2] & 0xF) in (1, 2):  # for paragraphs, or for characters
                start = name_at + 4 + 2 * _short(style, name_at)
                if kind == 1:  # the paragraph's own formatting comes first, padded to an even length
                    start += 2 + (_short(style, start) + 1) // 2 * 2
                yield style[start + 2 : start + 2 + _short(style, start)]

    @cached_property
    def _piece_table(self) -> tuple[list[memoryview], memoryview]:
        """The formatting that quick saves added, and the list of the text's pieces."""
        rest, added = self._part(_PIECES), []
        while rest and rest[0] == 1:
            added.append(rest[3 : 3 + _short(rest, 1)])
            rest = rest[3 + len(added[-1]) :]
        return added, rest[5:]

    def _pieces(self) -> Iterator[tuple[int, memoryview]]:
        """Each piece's number of characters, and the eight bytes that say where it is."""
        table = self._piece_table[1]
        count = len(table) // 12
        for index in range(count):
            start, end = struct.unpack_from("<II", table, 4 * index)
            yield end - start, table[4 * (count + 1) + 8 * index :][:8]

    @cached_property
    def _fonts(self) -> list[str]:
        rest, names = self._part(_FONTS)[4:], []
        while rest:
            names.append(bytes(rest[40 : 1 + rest[0]]).decode("utf-16-le", "replace").partition("\0")[0])
            rest = rest[1 + rest[0] :]
        return names


def _short(data: memoryview, at: int) -> int:
    return int.from_bytes(data[at : at + 2], "little")
