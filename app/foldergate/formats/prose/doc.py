"""Word 97 to 2003. anydoc reads a copy in which bold stands for hidden, italic for raised, and deleted text is gone."""

import io
import re
import struct
from collections.abc import Iterator

import anydoc
import olefile

from foldergate.formats import symbols
from foldergate.formats.marks import RAISED, Look, Span
from foldergate.formats.prose.converted import Converted
from foldergate.formats.prose.doc_structure import Structure, properties
from foldergate.formats.prose.lines import Line, write, write_appendices
from foldergate.formats.transcript import Transcript
from foldergate.formats.word import CHANGES_ACCEPTED

# The properties of characters and paragraphs, by their numbers in [MS-DOC].
_DELETED, _INSERTED, _BOLD, _ITALIC, _STRUCK, _HIDDEN = 0x0800, 0x0801, 0x0835, 0x0836, 0x0837, 0x083C
_SHADOW, _SCRIPT, _DOUBLY_STRUCK, _SYMBOL, _IN_TABLE, _LIST = 0x0839, 0x2A48, 0x2A53, 0x6A09, 0x2416, 0x460B
_RENAMED = {_BOLD: _SHADOW, _ITALIC: _SHADOW, _HIDDEN: _BOLD, _DOUBLY_STRUCK: _STRUCK}
_FONT = 0x4A4F
_PRIVATE_CODES = re.compile(rb"(?:.\xf0)+", re.DOTALL)
_ON = (b"\x01", b"\x81")
_STAND_INS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
_FIELD_WITHOUT_TEXT = re.compile(r"\x13\s*(EMBED|LINK|EQ|SYMBOL|FORMCHECKBOX|FORMDROPDOWN)\b")
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*+[\x14\x15]")


def read(data: bytes, transcript: Transcript, tracked_changes: bool = False) -> None:
    copy = io.BytesIO(data)
    with olefile.OleFileIO(copy, write_mode=True) as file:
        structure = Structure(file)
        rewriter = _Rewriter(structure)
        structure.save()
        document = Converted(copy.getvalue(), "doc", rewriter.spans)
    if rewriter.has_changes:
        transcript.add(CHANGES_ACCEPTED)
        if tracked_changes:
            transcript.add("[to see the changes and their authors, save this file as DOCX]")
    if any(_is_numbered_in_table(each) for each in structure.paragraph_properties()):
        transcript.add(
            "[list numbers and bullets within tables are not shown or counted: save this file as DOCX for them]"
        )
    stories = dict(structure.stories())
    if any(map(_FIELD_WITHOUT_TEXT.search, stories.values())):
        transcript.add("[embedded objects, form choices and symbol fields are not shown: save this file as DOCX]")
    write(document.body, transcript)
    del stories["body"]
    others = {label: list(dict.fromkeys(_lines(text))) for label, text in stories.items()}  # anydoc leaves these out
    write_appendices(document.notes | others, transcript)


class _Rewriter:
    def __init__(self, structure: Structure) -> None:
        self.has_changes = False
        self._structure = structure
        self._stand_ins: dict[str, str] = {}  # for each symbol, the bold and italic letter that takes its place
        runs = list(structure.character_runs())
        for text, formatting in runs:
            self._rewrite_text(text, {kind: bytes(value[2:]) for kind, value in properties(formatting)})
        for formatting in structure.character_properties():
            _rewrite_properties(formatting)
        structure.drop_quick_emphasis()
        self._symbols = {ord(letter): symbol for symbol, letter in self._stand_ins.items()}

    def spans(self, text: str, style: anydoc.Style | None) -> Iterator[Span]:
        if style is None:
            yield Span(text)
        elif style.bold and style.italic and all(ord(letter) in self._symbols for letter in text):
            yield Span(text.translate(self._symbols), Look(struck=style.strike))
        else:
            yield Span(symbols.decode(text, ""), Look(RAISED if style.italic else "", style.strike, style.bold))

    def _rewrite_text(self, text: memoryview, values: dict[int, bytes]) -> None:
        self.has_changes |= values.get(_DELETED) in _ON or values.get(_INSERTED) in _ON
        if values.get(_DELETED) in _ON:
            text[:] = bytes(len(text))  # anydoc leaves out NULs
        elif _SYMBOL in values:  # its text is only a bracket
            font, code = struct.unpack("<HH", values[_SYMBOL])
            symbol = symbols.decode(chr(code), self._structure.font(font))
            letter = self._stand_ins.setdefault(symbol, _STAND_INS[len(self._stand_ins) % len(_STAND_INS)])
            text[:] = bytes(letter.encode()[0] if byte else 0 for byte in text)
        elif _FONT in values and _PRIVATE_CODES.fullmatch(text):  # typed in a font of symbols
            font = self._structure.font(int.from_bytes(values[_FONT], "little"))
            signs = symbols.decode(bytes(text).decode("utf-16-le"), font).encode("utf-16-le")
            if len(signs) == len(text):
                text[:] = signs


def _rewrite_properties(formatting: memoryview) -> None:
    for kind, whole in properties(formatting):
        if kind in _RENAMED and (kind != _DOUBLY_STRUCK or whole[2]):
            struct.pack_into("<H", whole, 0, _RENAMED[kind])
        elif kind == _SCRIPT:
            struct.pack_into("<HB", whole, 0, _ITALIC, whole[2] == 1)
        elif kind == _SYMBOL:
            struct.pack_into("<HBHB", whole, 0, _BOLD, 1, _ITALIC, 1)


def _is_numbered_in_table(formatting: memoryview) -> bool:
    values = {kind: any(whole[2:]) for kind, whole in properties(formatting)}
    return values.get(_IN_TABLE, False) and values.get(_LIST, False)


def _lines(text: str) -> Iterator[Line]:
    count = 1
    while count:  # a field's code may hold other fields
        text, count = _FIELD_CODE.subn("", text)
    for paragraph in text.replace("\x07\x07", "\r").replace("\x07", " | ").split("\r"):
        if words := re.sub("[\0-\x08\x0c-\x1f]", "", paragraph.replace("\x1e", "-")).strip():
            yield Line(words)
