"""A file's text as the matcher and the index both see it: whole lines that end in LF, whatever the format."""

import errno
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from foldergate.config.values import MIB
from foldergate.errors import Refusal, TimedOut
from foldergate.formats.encodings import Encoding
from foldergate.formats.names import is_document
from foldergate.formats.sections import Section
from foldergate.workspace.documents import Documents
from foldergate.workspace.files import OpenFile, open_regular
from foldergate.workspace.search.walk import Trail
from foldergate.workspace.text import BLOCK_BYTES, Text
from foldergate.workspace.tree import Tree

LONGEST_LINE = 128 * MIB
NO_STAMP = 0

# A path, and if known the file's stamp and its encoding at that stamp. Finding an encoding costs 30 times a search.
Task = tuple[str, int, Encoding | None]


def stamp_of(status: os.stat_result) -> int:
    """Tells versions of a file apart, across reboots too. A file that changed within the last clock tick has none."""
    tick = 50_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_000_000_000
    if time.time_ns() - status.st_ctime_ns < tick:
        return NO_STAMP
    return _identity(status)


def _identity(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@dataclass(frozen=True)
class Place:
    """What a helper process needs in order to read the tree."""

    tree: Tree
    documents_cache: Path


class Reader:
    """A helper process's way to files. It is given only paths that a walk found and the policy passed."""

    def __init__(self, place: Place) -> None:
        self.tree = place.tree
        self.documents = Documents(place.documents_cache)


def open_file(trail: Trail, path: str) -> OpenFile:
    folder, _, name = path.rpartition("/")
    file = open_regular(trail.open(folder), name, path)
    if file is None:
        raise OSError(errno.ENOENT, "no longer a regular file")
    return file


def plain_ascii(file: OpenFile, task: Task) -> bytes | None:
    """The bytes of a small file that is already known to be ASCII, if they are its text just as they stand."""
    _, stamp, encoding = task
    status = file.status
    if encoding and encoding.codec == "ascii" and status.st_size < BLOCK_BYTES and stamp == _identity(status):
        content = os.pread(file.handle, status.st_size, 0)
        if content.isascii() and b"\r" not in content:
            return content
    return None


class Source:
    """Raises Refusal for a file that cannot be read as text after all, and TimedOut."""

    __slots__ = ("_deadline", "_text", "encoding", "sections", "stamp", "whole")

    def __init__(self, reader: Reader, file: OpenFile, task: Task, deadline: float) -> None:
        path, stamp, encoding = task
        self.stamp = stamp_of(file.status)
        self.encoding: Encoding | None = None  # a document has none
        self.sections: list[Section] | None = None
        self.whole: str | None = None  # set unless the text is too large to hold
        self._deadline = deadline
        if is_document(path):
            document = reader.documents.text(file.handle, path, deadline)
            self.whole, self.sections = document.text.decode(), document.sections
            return
        self._text = Text(file, encoding if stamp == self.stamp != NO_STAMP else None)
        self.encoding = self._text.encoding
        if file.size < BLOCK_BYTES and not self.is_binary:
            self.whole = _without_carriage_returns("".join([block for _, block in self._text.blocks()]))

    @property
    def is_binary(self) -> bool:
        return self.encoding is not None and self.encoding.codec is None

    def blocks(self) -> Iterator[str]:
        if self.whole is not None:
            yield self.whole
            return
        pieces: list[str] = []
        for _, piece in self._text.blocks():
            if time.monotonic() > self._deadline:
                raise TimedOut
            pieces.append(piece)
            if piece.endswith("\n"):
                yield _without_carriage_returns("".join(pieces))
                pieces.clear()
            elif len(pieces) * BLOCK_BYTES > LONGEST_LINE:
                raise Refusal("A line is too long to search.")
        if pieces:
            yield _without_carriage_returns("".join(pieces))


def _without_carriage_returns(text: str) -> str:
    return text.replace("\r\n", "\n") if "\r" in text else text
