"""RTF's source as braces, control words and text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from foldergate.formats.encodings import decoded

_TOKEN = re.compile(rb"(\\\*[\r\n ]*)?\\([a-zA-Z]+)(-?[0-9]{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_CHARACTERS = {
    "tab": "\t", "emdash": "—", "endash": "–", "bullet": "•", "emspace": " ", "enspace": " ",
    "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”",
}  # fmt: skip
_NOT_IN_HTML = ("fonttbl", "colortbl", "stylesheet", "pntext", "info")


class Token(NamedTuple):
    source: bytes
    start: int
    word: str = ""
    number: int | None = None
    is_optional: bool = False  # it starts a group that a reader may skip
    is_text: bool = False


def tokens(data: bytes, start: int = 0) -> Iterator[Token]:
    while found := _TOKEN.match(data, start):
        source, end = found[0], found.end()
        if found[2]:
            word, number = found[2].decode(), int(found[3]) if found[3] else None
            end += max(0, number or 0) if word == "bin" else 0
            # Each word ends in a space, so that it cannot run into text when what stood between them is left out.
            source = data[start:end] if word == "bin" else source.rstrip() + b" "
            is_optional = bool(found[1]) and data[max(0, start - 4) : start].rstrip().endswith(b"{")
            if found[1] and not is_optional:  # OpenOffice wrote \* before a style's number, in the midst of text
                source = source.removeprefix(found[1])
            yield Token(source, start, word, number, is_optional, word == "u" or word in _CHARACTERS)
        elif source in (b"\\\n", b"\\\r"):
            yield Token(b"\\par ", start, "par")
        elif source.strip(b"\r\n"):
            yield Token(source, start, is_text=source not in (b"{", b"}"))
        start = end


def group(data: bytes, word: str, start: int = 0) -> bytes:
    """The source of the first group that starts with this control word; empty if there is none."""
    found = re.compile(rb"\{(\\\*)?\\%b\b" % word.encode()).search(data, max(0, start))
    depth = 0
    for token in tokens(data, found.start()) if found else ():
        depth += {b"{": 1, b"}": -1}.get(token.source, 0)
        if depth == 0 and found:
            return data[found.start() : token.start + 1]
    return b""


def text_of(data: bytes) -> str:
    """The characters of some RTF. Of an Outlook message that came as HTML, they are that HTML ([MS-OXRTFEX])."""
    code_page = re.search(rb"\\ansicpg([0-9]+)", data[:1000])
    codec = f"cp{int(code_page[1])}" if code_page else "cp1252"
    pieces: list[str] = []
    pending = bytearray()  # in the code page, where a character may take two bytes
    is_skipped, is_rtf_only, stand_ins, to_skip = False, False, 1, 0
    outer: list[tuple[bool, bool, int]] = []
    for token in tokens(data):
        if token.source == b"{":
            outer.append((is_skipped, is_rtf_only, stand_ins))
        elif token.source == b"}" and outer:
            is_skipped, is_rtf_only, stand_ins = outer.pop()
        elif token.word in _NOT_IN_HTML or (token.is_optional and token.word not in ("htmltag", "revtbl")):
            is_skipped = True
        elif token.word == "htmlrtf":
            is_rtf_only = token.number != 0
        elif token.word == "htmltag":
            is_rtf_only = False
        elif token.word == "uc":
            stand_ins = token.number or 0
        elif is_skipped or is_rtf_only:
            continue
        elif token.is_text and not token.word:
            raw = _bytes(token.source)
            pending += raw[to_skip:]
            to_skip = max(0, to_skip - len(raw))
        elif token.is_text or token.word in ("par", "line"):
            is_unicode = token.word == "u"
            character = chr((token.number or 0) % 0x10000) if is_unicode else _CHARACTERS.get(token.word, "\n")
            pieces += (decoded(bytes(pending), codec), character)
            pending.clear()
            to_skip = stand_ins if is_unicode else 0
    text = "".join([*pieces, decoded(bytes(pending), codec)])
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")  # joins the halves of a pair


def _bytes(source: bytes) -> bytes:
    if source.startswith(b"\\'") and len(source) == 4:
        return bytes.fromhex(source[2:].decode())
    if source.startswith(b"\\"):
        return {b"~": b" ", b"_": b"-", b"-": b""}.get(source[1:], source[1:])
    return source.translate(None, b"\r\n")
