"""Text that is partly UTF-8, as when two programs have written to one file.

Its UTF-8 is always read as UTF-8, so that a search finds what grep finds. The other bytes, the strays, are read as
Windows-1252, which is what they most often are.
"""

import codecs
import re
from typing import NamedTuple

# Python's "surrogateescape" keeps a stray byte as one of the characters U+DC80 to U+DCFF.
_STRAYS = {0xDC00 + byte: bytes([byte]).decode("cp1252", "surrogateescape") for byte in range(0x80, 0x100)}
_ASCII, _STRAY = "\0-\x7f", "\udc80-\udcff"
_LONE_STRAY = re.compile(f"[{_STRAY}](?<![^{_ASCII}].)(?![^{_ASCII}])")
_LETTER = f"[^{_ASCII}{_STRAY}]"
# Older encodings spell valid UTF-8 by chance: Latin ones seldom and as odd characters, others often but never for long.
_AMONG_LATIN = re.compile(
    f"(?<![^{_ASCII}])(?:[\xa0-\u017f\u2010-\u27bf\U0001f300-\U0001faff]|{_LETTER}{{2}}){_LETTER}*(?![^{_ASCII}])"
)
_WORD = "(?:[\u3040-\u9fff\uac00-\ud7a3]{3}|[A-Za-z][\xc0-\u017f][a-z])"
_LONG_LINE = re.compile(f"^(?=[^\n{_STRAY}]*+$)(?:(?:[\0-\t\v-\x7f]*+{_LETTER}){{6}}|.*?{_WORD})", re.MULTILINE)


class Census(NamedTuple):
    letters: int  # characters beyond ASCII that are valid UTF-8
    strays: int


def census(data: bytes, is_whole: bool = True) -> Census:
    letters = strays = 0
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    for start in range(0, len(data), 2**16):  # in pieces, since a text can take four times the room of its bytes
        piece = data[start : start + 2**16]
        text = decoder.decode(piece)
        letters += len(text) - len(text.encode("ascii", "ignore"))
        strays += len(piece) - len(text.encode())
    return Census(letters, strays if is_whole else strays - len(decoder.getstate()[0]))


def holds_utf8(data: bytes, count: Census) -> bool:
    """Whether some of these bytes, which are not valid UTF-8 as a whole, were written as UTF-8."""
    if count.letters == 0:
        return False
    if count.letters > count.strays:
        return True
    text = data.decode("utf-8", "surrogateescape")
    is_latin = 4 * _LONE_STRAY.subn("", text)[1] > count.strays  # accents stand alone; other scripts fill whole words
    return bool((_AMONG_LATIN if is_latin else _LONG_LINE).search(text))


def with_strays_shown(text: str) -> str:
    """Text that was decoded with "surrogateescape", as it is shown. The length stays the same."""
    return text.translate(_STRAYS)


def decode(data: bytes, is_whole: bool) -> tuple[str, int]:
    """The text and the number of bytes used."""
    try:
        return codecs.utf_8_decode(data, "strict", is_whole)
    except UnicodeDecodeError:
        text, used = codecs.utf_8_decode(data, "surrogateescape", is_whole)
        return re.sub(f"[{_STRAY}]", "\ufffd", with_strays_shown(text)), used  # five bytes have no character
