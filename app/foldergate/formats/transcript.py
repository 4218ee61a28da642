"""Collects a document's lines and sections."""

import io
import re
import unicodedata
from collections.abc import Iterable

from foldergate.formats.sections import from_headings, one_line
from foldergate.processes.protocol import Reply, Unreadable

MAX_TEXT_BYTES = 64 * 2**20
LINE_BREAK = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\xad\ufeff\ufffe\uffff]")


def cleaned(text: str) -> str:
    if not text.isprintable():
        text = UNPRINTABLE.sub("", LINE_BREAK.sub("\n", text))
    return unicodedata.normalize("NFC", text)  # as a search would type it


class Transcript:
    def __init__(self) -> None:
        self.unread_pages: list[int] = []  # scanned pages that need OCR, each begun with mark(f"page {number}")
        self._most_bytes, self._advice = MAX_TEXT_BYTES, ""
        self._text = io.BytesIO()  # which, unlike a bytearray, becomes bytes without a second copy
        self._lines = 0
        self._headings: list[tuple[int, int, str | None, str]] = []

    def raise_limit(self, most_bytes: int, advice: str) -> None:
        """`advice` is a sentence, without its full stop, on what to do about a file that holds even more."""
        self._most_bytes, self._advice = most_bytes, f". {advice}"

    def add(self, text: str) -> None:
        """Add the text as one or more whole lines."""
        data = cleaned(text).encode(errors="replace") + b"\n"
        self._text.write(data)
        self._lines += data.count(b"\n")
        if self._text.tell() > self._most_bytes:
            raise Unreadable(f"it holds more than {self._most_bytes // 2**20} MiB of text{self._advice}")

    def extend(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.add(line)

    def mark(self, label: str, remark: str = "", topic: str = "") -> None:
        """Start a top-level section with a marker line. The topic shows only in the outline."""
        marker = one_line(f"{label} ({remark})" if remark else label)
        self.start_section(0, label, f"{marker}: {topic}" if topic else marker)
        self.add(f"--- {marker} ---")

    def heading(self, level: int, text: str) -> None:
        line = f"{'#' * level} {' '.join(text.split())}"
        self.start_section(level, text, line)
        self.add(line)

    def start_section(self, level: int, label: str, title: str = "") -> None:
        """Start a section at the next line, without adding one. Its line in an outline is the title, or the label."""
        self._headings.append((self._lines + 1, level, label, title or label))

    def end_section(self, level: int) -> None:
        """End the open sections of this level and deeper, so that the next line belongs to the one above them."""
        self._headings.append((self._lines + 1, level, None, ""))

    def reply(self) -> Reply:
        if not self._text.tell():
            self.add("[this document holds no text]")
        unread = {f"page {number}" for number in self.unread_pages}
        sections = [
            section._replace(unread=True) if section.depth == 0 and section.label in unread else section
            for section in from_headings(self._headings, self._lines)
        ]
        return Reply(sections, self._text.getvalue())
