"""Collects a document's lines and sections."""

import re
import unicodedata
from collections.abc import Iterable

from foldergate.formats.sections import from_headings, one_line
from foldergate.processes.protocol import Reply, Unreadable

MAX_TEXT_BYTES = 64 * 2**20
LINE_BREAK = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\xad\ufeff\ufffe\uffff]")


class Transcript:
    def __init__(self) -> None:
        self._text = bytearray()
        self._lines = 0
        self._headings: list[tuple[int, int, str, str]] = []

    def add(self, text: str) -> None:
        """Add the text as one or more whole lines."""
        if not text.isprintable():
            text = UNPRINTABLE.sub("", LINE_BREAK.sub("\n", text))
        data = unicodedata.normalize("NFC", text).encode(errors="replace") + b"\n"  # as a search would type it
        self._text += data
        self._lines += data.count(b"\n")
        if len(self._text) > MAX_TEXT_BYTES:
            raise Unreadable(f"it holds more than {MAX_TEXT_BYTES // 2**20} MiB of text")

    def extend(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.add(line)

    def mark(self, label: str, remark: str = "", topic: str = "") -> None:
        """Start a top-level section with a marker line. The topic shows only in the outline."""
        marker = one_line(f"{label} ({remark})" if remark else label)
        self._headings.append((self._lines + 1, 0, label, f"{marker}: {topic}" if topic else marker))
        self.add(f"--- {marker} ---")

    def heading(self, level: int, text: str) -> None:
        line = f"{'#' * level} {' '.join(text.split())}"
        self._headings.append((self._lines + 1, level, text, line))
        self.add(line)

    def reply(self) -> Reply:
        if not self._text:
            self.add("[this document holds no text]")
        return Reply(from_headings(self._headings, self._lines), bytes(self._text))
