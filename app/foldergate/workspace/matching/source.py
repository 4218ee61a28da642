"""A file's text as the matcher and the index both see it: whole lines that end in LF, whatever the format.

This runs in helper processes. They open served files only with `open_task`, and only those of their batch.
"""

import os
import pkgutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from foldergate.disk.files import OpenFile, open_file
from foldergate.disk.handles import FolderHandles
from foldergate.disk.tree import Tree
from foldergate.errors import Refusal, TimedOut
from foldergate.formats.encodings import Encoding
from foldergate.formats.names import Kind, is_archive, suffix_of
from foldergate.index.entries import NO_STAMP, Task
from foldergate.processes.protocol import Reply
from foldergate.workspace.documents import SMALLEST_FOR_OCR, kind_of_file, text_job, unread_pages
from foldergate.workspace.documents.cache import Stored, key_of, look_up
from foldergate.workspace.documents.containers import LISTING_JOB, Member, MemberFile, member_file
from foldergate.workspace.text import BLOCK_BYTES, DocumentText, Text

LONGEST_LINE = 128 * 2**20


class Batch(NamedTuple):
    """Files that a walk found and, for a search, that the caller's view cleared."""

    tree: Tree
    cache_folder: Path
    tasks: list[Task]
    has_ocr: bool
    members: dict[str, Member]  # those of the tasks that lie inside containers
    # The containers whose members are among the tasks already. None if the job wants no members.
    entered: set[str] | None
    for_ocr: list[str]  # filled as the job meets files with unread pages


class NotExtracted(Exception):
    """A file's text or its members are not at hand. The job stops there, and its owner sees to them."""


def run(handed: int | None, function: str, batch: Batch, *arguments: object) -> Reply:
    """Runs a job, and adds to its reply the files that OCR should read."""
    details, body = pkgutil.resolve_name(function)(handed, batch, *arguments)
    return Reply((*details, batch.for_ocr), body)


def open_task(handles: FolderHandles, batch: Batch, handed: int | None, task: Task) -> OpenFile:
    """A file of the batch, which may be a container's member."""
    member = batch.members.get(task[0])
    if member is None:
        return open_file(handles, task[0])
    if member.problem:
        raise Refusal(member.problem)
    if member.kind is not Kind.PLAIN:  # only its extracted text is read
        return member_file(member, os.open(os.devnull, os.O_RDONLY))
    if handed is not None and task is batch.tasks[0]:
        return member_file(member, os.dup(handed))
    stored = look_up(batch.cache_folder, member.key)
    if stored is None:
        raise NotExtracted
    return member_file(member, os.dup(stored.handle))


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
        member = file.member if isinstance(file, MemberFile) else None
        on_disk = member.holder_stamp if member else file.stamp
        self.holder = member.holder if member else path  # the file on the disk, whose stamp this has
        self.stamp = self.holder_stamp = on_disk.number if on_disk.is_settled() else NO_STAMP
        self.encoding: Encoding | None = None  # a document has none
        self.document: Stored | None = None
        self.whole: str | None = None  # set unless the text is too large to hold
        self.has_members = False
        self.unread_pages = 0  # scanned ones, which OCR has not read
        self._deadline = deadline
        if stamp != self.stamp or stamp == NO_STAMP:
            encoding = None
        # A file whose encoding is known has been found to be no document.
        self.kind = member.kind if member else Kind.PLAIN if encoding else kind_of_file(file)
        self.is_archive = is_archive(path, self.kind)
        if self.kind is Kind.CONTAINER and not member:
            self._check_members(batch, file)
        if self.kind not in (Kind.PLAIN, Kind.LOCK_FILE) and not self.is_archive:
            self._find_document(batch, handed if task is batch.tasks[0] else None, file)
        if self.document:
            self._text: Text = DocumentText(file, self.document, Encoding("utf-8"))
        else:
            self._text = Text(file, encoding if self.kind is Kind.PLAIN else Encoding(None))
            self.encoding = self._text.encoding
        if self._text.size < BLOCK_BYTES and not self.is_binary:
            self.whole = _without_carriage_returns("".join([block for _, block in self._text.blocks()]))

    def _check_members(self, batch: Batch, file: OpenFile) -> None:
        if batch.entered is not None and file.path in batch.entered:
            self.has_members = True
            return
        listing = look_up(batch.cache_folder, key_of(LISTING_JOB, file.stamp))
        self.has_members = self.is_archive or listing is None or bool(listing.details())
        if self.has_members and batch.entered is not None:
            raise NotExtracted

    def _find_document(self, batch: Batch, handed: int | None, file: OpenFile) -> None:
        # The pages of a TIFF have to be counted. Any other picture is left to OCR, and holds up no search.
        is_single_picture = self.kind is Kind.PICTURE and suffix_of(file.path) not in (".tif", ".tiff")
        if is_single_picture and (not batch.has_ocr or file.size < SMALLEST_FOR_OCR):
            return
        if handed is None:
            text = look_up(batch.cache_folder, key_of(text_job(file.path, self.kind), file.stamp))
        else:
            text = Stored(os.dup(handed))
        if text is None and not is_single_picture:
            raise NotExtracted
        self.unread_pages = len(unread_pages(text)) if text else 1
        if text and text.size and not (is_single_picture and self.unread_pages):
            self.document = text
        if self.unread_pages and batch.has_ocr:
            batch.for_ocr.append(file.path)
            self.stamp = NO_STAMP  # its text will change though the file does not, so an index must read it again

    @property
    def is_binary(self) -> bool:
        return self.encoding is not None and self.encoding.codec is None

    def last_block_as_utf8(self) -> str:
        """Empty unless that block's encoding was guessed, and some of it may be UTF-8."""
        return _without_carriage_returns(self._text.last_block_as_utf8())

    def start(self, length: int) -> str:
        """The first so many characters, however long the lines are."""
        text = ""
        for _, piece in self._text.blocks():
            text += _without_carriage_returns(piece)
            if len(text) >= length:
                break
        return text[:length]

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
