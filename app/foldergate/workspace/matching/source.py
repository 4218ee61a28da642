"""A file's text as the matcher and the index both see it: whole lines that end in LF, whatever the format.

This runs in helper processes. They open served files only with `open_file`, and only those of their batch.
"""

import errno
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from foldergate.disk.files import OpenFile, open_regular
from foldergate.disk.handles import FolderHandles
from foldergate.disk.tree import Tree
from foldergate.errors import Refusal, TimedOut
from foldergate.formats.encodings import Encoding
from foldergate.formats.names import is_document
from foldergate.index.entries import NO_STAMP, Task
from foldergate.workspace.documents import text_job
from foldergate.workspace.documents.cache import Stored, key_of, look_up
from foldergate.workspace.text import BLOCK_BYTES, DocumentText, Text

LONGEST_LINE = 128 * 2**20


class Batch(NamedTuple):
    """Files that a walk found and, for a search, that the caller's view cleared."""

    tree: Tree
    cache_folder: Path
    tasks: list[Task]


class NotExtracted(Exception):
    """A document's text is not in the cache. The job stops there, and its owner sees to the extraction."""


def open_file(handles: FolderHandles, path: str) -> OpenFile:
    folder, _, name = path.rpartition("/")
    file = open_regular(handles.open(folder), name, path)
    if file is None:
        raise OSError(errno.ENOENT, "no longer a regular file")
    return file


def plain_ascii(file: OpenFile, task: Task) -> bytes | None:
    """The bytes of a small file that is already known to be ASCII, if they are its text just as they stand."""
    _, stamp, encoding = task
    if encoding and encoding.codec == "ascii" and file.size < BLOCK_BYTES and stamp == file.stamp.number:
        content = os.pread(file.handle, file.size, 0)
        if content.isascii() and b"\r" not in content:
            return content
    return None


class Source:
    """Raises Refusal for a file that cannot be read as text after all, NotExtracted and TimedOut."""

    def __init__(self, batch: Batch, handed: int | None, file: OpenFile, task: Task, deadline: float) -> None:
        """`handed` is a handle on the text of the batch's first file, if the owner has just had that extracted."""
        path, stamp, encoding = task
        self.stamp = file.stamp.number if file.stamp.is_settled() else NO_STAMP
        self.encoding: Encoding | None = None  # a document has none
        self.document: Stored | None = None
        self.whole: str | None = None  # set unless the text is too large to hold
        self._deadline = deadline
        if handed is not None and task is batch.tasks[0]:
            self.document = Stored(os.dup(handed))
        elif is_document(path):
            self.document = look_up(batch.cache_folder, key_of(text_job(path), file.stamp))
            if self.document is None:
                raise NotExtracted
        if self.document:
            self._text: Text = DocumentText(file, self.document, Encoding("utf-8"))
        else:
            self._text = Text(file, encoding if stamp == self.stamp != NO_STAMP else None)
            self.encoding = self._text.encoding
        if self._text.size < BLOCK_BYTES and not self.is_binary:
            self.whole = _without_carriage_returns("".join([block for _, block in self._text.blocks()]))

    @property
    def is_binary(self) -> bool:
        return self.encoding is not None and self.encoding.codec is None

    def last_block_as_utf8(self) -> str:
        """Empty unless that block's encoding was guessed, and some of it may be UTF-8."""
        return _without_carriage_returns(self._text.last_block_as_utf8())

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
                yield _joined(pieces)
            elif len(pieces) * BLOCK_BYTES > LONGEST_LINE:
                raise Refusal("A line is too long to search.")
        if pieces:
            yield _joined(pieces)


def _joined(pieces: list[str]) -> str:
    """Empties the list, so that a very long line is not held twice while it is matched."""
    block = "".join(pieces)
    pieces.clear()
    return _without_carriage_returns(block)


def _without_carriage_returns(text: str) -> str:
    return text.replace("\r\n", "\n") if "\r" in text else text
