"""Word's fields. Each has an instruction, which the page does not show, and then its result. Both can hold others."""

import re
from dataclasses import dataclass, field

from foldergate.formats import drawings, symbols
from foldergate.formats.package import Element, attribute

WORD = re.compile(r'"([^"]*)"|(\S+)')
# Word works these out as it lays out the page, and stores no result.
AUTOMATIC_NUMBERS = ("LISTNUM", "AUTONUM", "AUTONUMLGL", "AUTONUMOUT")
# Programs that write documents often leave these for Word to fill in.
NEED_A_RESULT = ("REF", "SEQ", "MERGEFIELD", "DOCPROPERTY", "DATE", "EQ", "=")
MAX_DEPTH = 100  # Word allows 20


@dataclass(eq=False)
class Field:
    begin: Element
    end: Element | None = None
    instruction: list[str] = field(default_factory=list)
    result: list[str] | None = None  # None while its instruction is being read


class Fields:
    """The fields that are open at a place in the text. One can run over many paragraphs."""

    def __init__(self) -> None:
        self._open: list[Field] = []

    def shows(self, text: str) -> bool:
        """Takes note of text at this place, and says whether the page shows it."""
        for each in reversed(self._open[-MAX_DEPTH:]):
            if each.result is None:
                each.instruction.append(text)
                return False
            each.result.append(text)
        return True

    def is_in_instruction(self) -> bool:
        return bool(self._open) and not self.shows("")

    def around(self) -> list[Field]:
        """Those that hold this place, outermost first."""
        return self._open[-MAX_DEPTH:]

    def begin(self, mark: Element) -> None:
        self._open.append(Field(mark))

    def separate(self) -> None:
        if self._open:
            self._open[-1].result = []

    def end(self, mark: Element) -> str:
        """What the page shows of the field besides its stored result."""
        if not self._open:
            return ""
        ended = self._open.pop()
        ended.end = mark
        return supplement("".join(ended.instruction), "".join(ended.result or ()))


def supplement(instruction: str, result: str) -> str:
    kind, *words = [quoted or bare for quoted, bare in WORD.findall(instruction)] or [""]
    kind = kind.upper()
    switches = {word: value for word, value in zip(words, [*words[1:], ""], strict=False) if word.startswith("\\")}
    if kind == "HYPERLINK":
        values = {switches.get(switch) for switch in ("\\l", "\\o", "\\t")}
        address = next((word for word in words if word not in switches and word not in values), "")
        return drawings.link(result, address_with_anchor(address.replace("\\\\", "\\"), switches.get("\\l", "")))
    if result:
        return ""
    if kind == "SYMBOL" and words and (code := re.fullmatch(r"0x([0-9a-fA-F]{1,4})|(\d{1,5})", words[0])):
        return symbols.decode(chr(int(code[1], 16) if code[1] else int(code[2])), switches.get("\\f", ""))
    if kind in ("MACROBUTTON", "GOTOBUTTON"):
        return " ".join(words[1:])
    if kind in AUTOMATIC_NUMBERS:
        return "[automatic number]"
    return f"[field with no stored value: {instruction.strip()}]" if kind in NEED_A_RESULT else ""


def address_with_anchor(address: str, anchor: str) -> str:
    """Empty for a link within the document."""
    return f"{address}#{anchor}" if address and anchor else address


def unfinished(marks: list[Element]) -> set[Element]:
    """Those of these fldChar elements that begin a field that never ends, and would hide all the text after it."""
    begun = []
    for mark in marks:
        if attribute(mark, "fldCharType") == "begin":
            begun.append(mark)
        elif attribute(mark, "fldCharType") == "end" and begun:
            begun.pop()
    return set(begun)
