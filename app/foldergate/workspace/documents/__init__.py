"""Documents as text, images at a size that a model can take, and outlines: all that needs a parser for a whole file.

Importing this is cheap: the libraries that know the formats are loaded only in helper processes.
"""

import os
from pathlib import Path
from typing import NamedTuple

from foldergate.formats.names import suffix_of
from foldergate.formats.sections import Outline, Section
from foldergate.processes.protocol import Reply, Unreadable
from foldergate.workspace.documents.jobs import Jobs

MAX_CACHE_BYTES = 2**30


class Document(NamedTuple):
    text: bytes  # UTF-8; every line ends in LF
    sections: list[Section]


class Picture(NamedTuple):
    content: bytes
    media_type: str


class Documents:
    """Blocking and thread-safe; any process may make one for the same cache folder.

    Each call takes a descriptor that the workspace opened (its position is left alone), the name to use in messages
    and a `time.monotonic()` deadline. It raises Refusal for a file that cannot be read, and TimedOut.
    """

    def __init__(self, cache_folder: Path, max_cache_bytes: int = MAX_CACHE_BYTES) -> None:
        self._jobs = Jobs(cache_folder, max_cache_bytes)

    def text(self, fd: int, name: str, deadline: float) -> Document:
        reply = self._result("reading:extract", fd, name, deadline, suffix_of(name))
        return Document(reply.body, [Section(*fields) for fields in reply.details])

    def picture(self, fd: int, name: str, deadline: float) -> Picture:
        reply = self._result("images:fit", fd, name, deadline)
        return Picture(reply.body, reply.details)

    def outline(self, fd: int, name: str, deadline: float, codec: str) -> Outline:
        """The definitions or headings in a source file."""
        reply = self._result("outline.job:outline_bytes", fd, name, deadline, suffix_of(name), codec)
        sections, may_have_gaps = reply.details
        return Outline([Section(*fields) for fields in sections], may_have_gaps)

    def _result(self, job: str, fd: int, name: str, deadline: float, *arguments: str) -> Reply:
        try:
            if os.fstat(fd).st_size == 0:
                raise Unreadable("it is empty (0 bytes)")
            return self._jobs.result(f"foldergate.formats.{job}", arguments, fd, deadline)
        except Unreadable as cause:
            raise Unreadable(f"{name} cannot be read: {cause}.") from None
