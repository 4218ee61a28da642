"""Which encoding a text file is in."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

import chardet

from foldergate.errors import Refusal
from foldergate.formats import mixed

# Python's codecs "utf-16" and "utf-8-sig" would drop the mark, forget its byte order, and write one of their own.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Coloured logs and paged source hold these control characters, which chardet takes for signs of binary data.
_CONTROLS_AS_SPACES = bytes.maketrans(b"\x07\x08\x0b\x0c\x1a\x1b", b"      ")
_NUL_RUN = re.compile(b"\0{8}\0*")  # what a crash or a rotation leaves in a log
# Windows-1252's € £ ¥ ° § © dashes, quotes and the like beside a word, and its apostrophe in an English one.
_SIGN = rb"[\x80\x85\x91-\x97\x99\xa0\xa2\xa3\xa5\xa7\xa9\xab\xae\xb0-\xb3\xb5\xbb-\xbe]"
_WINDOWS_SIGN = re.compile(rb"%b(?:(?<![A-Za-z].)|(?![A-Za-z]))|\x92(?=(?:[stdm]|re|ll|ve)\b)" % _SIGN)
# What programs really use when they declare these.
_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "euc_kr": "cp949", "shift_jis": "cp932"}
# chardet takes a short one for UTF-16, in which gzip's signature is a character.
GZIP_SUFFIXES = (".gz", ".tgz", ".svgz")


class Encoding(NamedTuple):
    codec: str | None  # None for a binary file; "ascii" holds only for the bytes that were examined
    mark: bytes = b""  # the byte order mark
    media_type: str = "text/plain"
    is_mixed: bool = False  # UTF-8 with bytes of another encoding in it
    is_chosen: bool = False  # by the caller

    @property
    def name(self) -> str:
        return (self.codec or "").replace("cp125", "windows-125").replace("-le", "le").replace("-be", "be")

    @property
    def label(self) -> str:
        """How a header names the encoding; empty for plain UTF-8."""
        name = f"{self.name} with BOM" if self.mark else self.name
        if self.is_mixed:
            return f"{name} (mixed with other bytes, shown as windows-1252; if that looks wrong, pass encoding)"
        if self.is_guessed:
            return f"{name} (guessed)"
        return name if self.mark or self.is_chosen else ""

    @property
    def is_guessed(self) -> bool:
        return not self.mark and not self.is_chosen and self.codec not in ("ascii", "utf-8")

    @property
    def is_wide(self) -> bool:
        return (self.codec or "").startswith(("utf-16", "utf-32"))

    def decode(self, data: bytes, is_whole: bool = True) -> tuple[str, int]:
        """The text and the number of bytes used. Unless `is_whole`, a character that the end cuts is left over."""
        if self.codec is None or self.codec in ("ascii", "utf-8"):
            return mixed.decode(data, is_whole)
        decoder = codecs.getincrementaldecoder(self.codec)("replace")
        text = decoder.decode(data, is_whole)
        return text, len(data) - len(decoder.getstate()[0])


def detect(data: bytes, is_whole: bool = True) -> Encoding:
    """The encoding of a file, from all of its bytes or from a piece of them."""
    for mark, marked in _MARKS.items():
        if data.startswith(mark):
            return Encoding(marked, mark, is_mixed=marked == "utf-8" and mixed.census(data, is_whole).strays > 0)
    found = chardet.detect(
        _without_log_controls(data),
        encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,
        max_bytes=len(data) or 1,
        prefer_superset=True,
        compat_names=False,
    )
    guess = Encoding(found["encoding"], media_type=found["mime_type"] or "application/octet-stream")
    if guess.codec is None or guess.is_wide:
        return guess
    if data.isascii():  # under any other name, an accent that is added would not be UTF-8
        return guess._replace(codec="ascii")
    if utf8 := as_utf8(data, is_whole):
        return utf8._replace(media_type=guess.media_type)
    if _WINDOWS_SIGN.sub(b"", data[: 2**18]).isascii() and not data[: 2**18].isascii():
        return guess._replace(codec="cp1252")  # chardet goes by letters, and with none it reads £5 as Ł5 or μ5
    return guess


def as_utf8(data: bytes, is_whole: bool = True) -> Encoding | None:
    """UTF-8, if the bytes are that throughout or in part."""
    count = mixed.census(data, is_whole)
    if count.strays == 0:
        return Encoding("utf-8")
    return Encoding("utf-8", is_mixed=True) if mixed.holds_utf8(data, count) else None


def chosen(name: str, detected: Encoding) -> Encoding:
    """The encoding that a caller names for a file. Raises a Refusal if it is unknown, or the file's mark denies it."""
    try:
        codec = codecs.lookup(name.strip().lower().replace("macintosh", "mac-roman")).name.removesuffix("-sig")
        "a".encode(codec)  # base64 and the like are codecs too
    except (LookupError, ValueError):
        codec = ""
    if not codec or codec in ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "charmap"):
        examples = "utf-8, windows-1252, cp850, mac-roman, shift_jis or utf-16le"
        raise Refusal(f"encoding {name!r} is not known. Give a name such as {examples}.", "unknown encoding")
    if codec in ("utf-16", "utf-32"):
        codec = str(detected.codec) if str(detected.codec).startswith(codec) else f"{codec}-le"
    if codec == "ascii":
        codec = "utf-8"
    encoding = Encoding(codec, detected.mark, is_mixed=detected.is_mixed and codec == "utf-8", is_chosen=True)
    if detected.mark and codec != detected.codec and (encoding.is_wide or not detected.is_mixed):
        raise Refusal(f"The file's byte order mark says that it is {detected.name}. Leave out encoding.", "marked")
    return encoding


def decoded(data: bytes, declared: str = "") -> str:
    """The text of a part of a document, in the encoding that it declares if it is valid in that."""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(declared).name
        return data.decode(_SUPERSETS.get(codec, codec)).removeprefix("\ufeff")
    encoding = detect(data)
    return encoding.decode(data[len(encoding.mark) :])[0]


def ends_lines_in_cr(text: str) -> bool:
    """As Excel's "CSV (Macintosh)" does. In a file that has any LF, a CR on its own ends no line."""
    return "\n" not in text and "\r" in text


def _without_log_controls(data: bytes) -> bytes:
    if b"\0" in data:
        rest = _NUL_RUN.sub(b"", data)
        if rest and b"\0" not in rest:  # binary files have single ones too
            data = rest
    return data.translate(_CONTROLS_AS_SPACES) if data[:8].isascii() else data  # PNG's signature holds one, too
