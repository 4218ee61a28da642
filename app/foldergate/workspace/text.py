"""Turns a file's bytes into text, a block at a time, so that memory does not grow with the file."""

import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from foldergate.disk.files import OpenFile, Stamp
from foldergate.formats.encodings import GZIP_SUFFIXES, Encoding, as_utf8, chosen, detect, ends_lines_in_cr
from foldergate.formats.mixed import census
from foldergate.workspace.amounts import EDITABLE_BYTES
from foldergate.workspace.documents.cache import Stored

BLOCK_BYTES = 2**20
_MOST_LEADING_NULS = 64 * 2**20
_PARAGRAPH_ENDS = ("\n\n", "\n\r\n", " ---\n")  # the last ends the line that starts a page
_LONGEST_PARAGRAPH = 16 * 1024


def content_version(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


class LineMap(NamedTuple):
    starts: list[tuple[int, int]]  # for each block: how many line ends come before it, and its offset
    total: int


@dataclass(slots=True)
class _Facts:
    version: str
    encoding: Encoding
    line_map: LineMap | None = None


_known: dict[Stamp, _Facts] = {}
_MOST_KNOWN = 20_000
# File times are coarse: a second change within one tick would keep the stamp of the first.
_SETTLED_NS = 2_000_000_000


class Text:
    """A file as text. Lines end at LF."""

    def __init__(self, file: OpenFile, encoding: Encoding | None = None, *, encoding_name: str = "") -> None:
        """Given the `encoding`, nothing is examined, and `version` is empty. `encoding_name` is a caller's choice."""
        self.file = file
        self.size = file.size
        self._last_guessed = b""
        if file.path.lower().endswith(GZIP_SUFFIXES):
            encoding = Encoding(None, media_type="application/gzip")
        facts = _Facts("", encoding) if encoding else _known.get(file.stamp)
        # Keeping the bytes that were hashed makes the text shown and its version agree.
        self._content = file.read(0, file.size) if facts is None and file.size <= EDITABLE_BYTES else None
        if facts is None:
            stamp = file.stamp
            if self._content is not None:
                facts = _Facts(content_version(self._content), detect(self._content))
            else:
                facts = _Facts(content_version(repr(stamp[1:]).encode()), detect(_sample(file), is_whole=False))
            if time.time_ns() - stamp.ctime_ns > _SETTLED_NS:
                if len(_known) >= _MOST_KNOWN:
                    _known.clear()
                _known[stamp] = facts
        if encoding_name:
            facts = _Facts(facts.version, chosen(encoding_name, facts.encoding))
        self._facts = facts
        self.version = facts.version
        self.encoding = facts.encoding

    def blocks(self, offset: int = 0) -> Iterator[tuple[int, str]]:
        """Each block's offset and text. A block ends with a line, unless that line is longer than a block."""
        offset = offset or len(self.encoding.mark)
        while data := self._read(offset):
            is_last = len(data) < BLOCK_BYTES or offset + len(data) >= self.size
            if not is_last:
                data = data[: self._last_line_end(data)]
            encoding = self._encoding_of(data, is_last)
            self._last_guessed = data if encoding.is_guessed and not encoding.is_wide else b""
            text, used = encoding.decode(data, is_last)
            yield offset, self._with_lf(text)
            if is_last:
                return
            offset += used

    def last_block_as_utf8(self) -> str:
        """A second reading of the block last given. Old encodings spell UTF-8 by chance, so a guess can miss some."""
        if not self._last_guessed or not census(self._last_guessed).letters:
            return ""
        return self._with_lf(self._last_guessed.decode("utf-8", "replace"))

    def line_map(self, check: Callable[[], None]) -> LineMap:
        """Count the lines, calling `check` between blocks."""
        if self._facts.line_map is None:
            starts, ends, last = [], 0, "\n"
            for offset, block in self.blocks():
                check()
                starts.append((ends, offset))
                ends += block.count("\n")
                last = block[-1:]
            self._facts.line_map = LineMap(starts, ends + (last != "\n"))
        return self._facts.line_map

    @property
    def is_counted(self) -> bool:
        return self._facts.line_map is not None

    def _with_lf(self, block: str) -> str:
        return block.replace("\r", "\n") if ends_lines_in_cr(block) and self._is_all_cr else block

    @cached_property
    def _is_all_cr(self) -> bool:
        if self.size > EDITABLE_BYTES:
            return False
        content = self._content or self.file.read(0, self.size)
        return ends_lines_in_cr(content.decode(self.encoding.codec or "utf-8", "replace"))

    def _read(self, offset: int) -> bytes:
        if self._content is not None:
            return self._content[offset : offset + BLOCK_BYTES]
        return self.file.read(offset, BLOCK_BYTES)

    def _encoding_of(self, block: bytes, is_last: bool) -> Encoding:
        """Only the start of a huge file was examined. Its first accent, or another encoding, may come anywhere."""
        start = self._facts.encoding
        if self.size <= EDITABLE_BYTES or start.is_chosen or start.is_wide or block.isascii():
            return start
        found = as_utf8(block, is_last)
        if found is None and start.codec == "utf-8":
            found = Encoding("utf-8", is_mixed=True)
        elif found is None:
            found = start if start.is_guessed else detect(block, is_last)
        if found.codec and found.label and not found.is_wide:
            self.encoding = found._replace(mark=start.mark)  # so that a header tells of the doubt
        return found

    def _last_line_end(self, data: bytes) -> int:
        """That of a paragraph if one is near, since a search follows a phrase across wraps only within a block."""
        codec = self.encoding.codec or "utf-8"
        newline = "\n".encode(codec)
        for end in (end.encode(codec) for end in _PARAGRAPH_ENDS):
            at = data.rfind(end, -_LONGEST_PARAGRAPH)
            if at >= 0 and at % len(newline) == 0:
                return at + len(end)
        at = data.rfind(newline)
        while at > 0 and at % len(newline):  # in UTF-16 the same bytes can straddle two characters
            at = data.rfind(newline, 0, at + len(newline) - 1)
        return at + len(newline) if at >= 0 else len(data)


def _sample(file: OpenFile) -> bytes:
    """The start of a huge file. A log that was emptied while its writer had it open starts with NULs."""
    for offset in range(0, _MOST_LEADING_NULS, BLOCK_BYTES):
        block = file.read(offset, BLOCK_BYTES)
        if block.count(0) < len(block):
            break
    return block


class DocumentText(Text):
    """The text that was extracted from a document. Its version is the file's."""

    def __init__(self, file: OpenFile, extracted: Stored, encoding: Encoding | None = None) -> None:
        super().__init__(file, encoding)
        self.size = extracted.size
        self.encoding = Encoding("utf-8")
        self._content, self._extracted = None, extracted
        self._facts = _Facts(self.version, self.encoding)
        self._is_all_cr = False

    def _read(self, offset: int) -> bytes:
        return self._extracted.read(offset, BLOCK_BYTES)
