"""Which encoding a text file is in."""

import codecs
from typing import NamedTuple

import chardet

# Coloured logs and paged source hold these control characters, which chardet takes for signs of binary data.
_CONTROLS_AS_SPACES = bytes.maketrans(b"\x07\x08\x0b\x0c\x1a\x1b", b"      ")
# Python's codecs of these names would drop the mark, forget its byte order, and write one of their own.
_MARKS = {
    "utf-8-sig": {codecs.BOM_UTF8: "utf-8"},
    "utf-16": {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"},
    "utf-32": {codecs.BOM_UTF32_LE: "utf-32-le", codecs.BOM_UTF32_BE: "utf-32-be"},
}
# chardet takes a short one for UTF-16, in which gzip's signature is a character. Like documents, these go by name.
GZIP_SUFFIXES = (".gz", ".tgz", ".svgz")


class Encoding(NamedTuple):
    codec: str | None  # None for a binary file; "ascii" holds only for the bytes that were examined
    mark: bytes = b""  # the byte order mark
    media_type: str = "text/plain"

    @property
    def label(self) -> str:
        """How a header names the encoding; empty for plain UTF-8."""
        name = (self.codec or "").replace("cp125", "windows-125").replace("-le", "le").replace("-be", "be")
        if self.mark:
            return f"{name} with BOM"
        return f"{name} (guessed)" if self.is_guessed else ""

    @property
    def is_guessed(self) -> bool:
        return not self.mark and self.codec not in ("ascii", "utf-8")


def detect(data: bytes) -> Encoding:
    found = chardet.detect(
        data.translate(_CONTROLS_AS_SPACES) if data[:8].isascii() else data,  # PNG's signature holds one, too
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) or 1,
        prefer_superset=True,
        compat_names=False,
    )
    codec = found["encoding"]
    for mark, exact in _MARKS.get(codec or "", {}).items():
        if data.startswith(mark):
            return Encoding(exact, mark)
    if codec == "cp1252" and data.isascii():
        codec = "ascii"  # the superset's name would make an added accent Windows-1252
    return Encoding(codec, media_type=found["mime_type"] or "application/octet-stream")


def ends_lines_in_cr(text: str) -> bool:
    """As Excel's "CSV (Macintosh)" does. In a file that has any LF, a CR on its own ends no line."""
    return "\n" not in text and "\r" in text
