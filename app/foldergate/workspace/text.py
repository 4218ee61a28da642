"""Turns a file's bytes into text, a block at a time, so that memory does not grow with the file."""

import codecs
import hashlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from foldergate.disk.files import OpenFile, Stamp
from foldergate.formats.encodings import GZIP_SUFFIXES, Encoding, detect, ends_lines_in_cr
from foldergate.workspace.amounts import EDITABLE_BYTES
from foldergate.workspace.documents.cache import Stored

BLOCK_BYTES = 2**20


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

    def __init__(self, file: OpenFile, encoding: Encoding | None = None) -> None:
        """Given the `encoding`, nothing is examined, and `version` is empty."""
        self.file = file
        self.size = file.size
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
                facts = _Facts(content_version(repr(stamp[1:]).encode()), detect(file.read(0, BLOCK_BYTES)))
            if time.time_ns() - stamp.ctime_ns > _SETTLED_NS:
                if len(_known) >= _MOST_KNOWN:
                    _known.clear()
                _known[stamp] = facts
        self._facts = facts
        self.version = facts.version
        self.encoding = facts.encoding

    def blocks(self, offset: int = 0) -> Iterator[tuple[int, str]]:
        """Each block's offset and text. A block ends with a line, unless that line is longer than a block."""
        offset = offset or len(self.encoding.mark)
        while data := self._read(offset):
            if len(data) < BLOCK_BYTES or offset + len(data) >= self.size:
                yield offset, self._with_lf(data.decode(self._codec(data), "replace"))
                return
            data = data[: self._last_line_end(data)]
            decoder = codecs.getincrementaldecoder(self._codec(data))("replace")
            yield offset, self._with_lf(decoder.decode(data))
            offset += len(data) - len(decoder.getstate()[0])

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

    def _codec(self, block: bytes) -> str:
        if self.encoding.codec == "ascii" and not block.isascii():
            # Only the start of a huge file was examined; its first accent may come anywhere.
            return detect(block).codec or "utf-8"
        return self.encoding.codec or "utf-8"

    def _last_line_end(self, data: bytes) -> int:
        newline = "\n".encode(self.encoding.codec or "utf-8")
        at = data.rfind(newline)
        while at > 0 and at % len(newline):  # in UTF-16 the same bytes can straddle two characters
            at = data.rfind(newline, 0, at + len(newline) - 1)
        return at + len(newline) if at >= 0 else len(data)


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
