"""The one route from a file's bytes to a caller: as text, as a picture, as an outline or as they are."""

import re
from typing import Self

from foldergate.disk.files import OpenFile
from foldergate.errors import Refusal
from foldergate.formats.names import is_document
from foldergate.formats.outline import has_outline
from foldergate.formats.sections import Outline
from foldergate.workspace.amounts import EDITABLE_BYTES, show_size
from foldergate.workspace.call import FileCall
from foldergate.workspace.documents import sections_of
from foldergate.workspace.paths import show
from foldergate.workspace.reading import read_window
from foldergate.workspace.results import Picture, Window
from foldergate.workspace.text import DocumentText, Text

_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_OTHER_DOCUMENTS = (".pages", ".numbers")
_QUICK_BYTES = 64 * 1024


class Binary(Refusal):
    """The file has no text."""

    def __init__(self, message: str, media_type: str) -> None:
        super().__init__(message, "binary file")
        self.media_type = media_type


class Content:
    """What a file that the caller may read holds. It keeps the file open, so use it in a `with`."""

    def __init__(self, call: FileCall, file: OpenFile) -> None:
        self._call, self._file = call, file
        self._documents = call.workspace.documents
        self._job = file, call.access.caller.user, lambda: call.deadline
        self._text: Text | None = None
        self.path, self.size, self.modified = file.path, file.size, file.status.st_mtime

    def text(self, encoding: str = "") -> Text:
        """Raises Binary if the file has none. `encoding` is the caller's choice; a document needs none."""
        if self._text is None:
            if self.size > _QUICK_BYTES or is_document(self.path):
                self._call.expect_slow_work()
            if is_document(self.path):
                self._text = DocumentText(self._file, self._documents.text(*self._job))
            else:
                self._text = Text(self._file, encoding_name=encoding)
        if self._text.encoding.codec is None:
            raise self._binary(self._text.encoding.media_type)
        return self._text

    def lines(self, *, start_line: int = 1, start_column: int = 1, max_lines: int = 10**9) -> Window:
        """As many lines as one result could hold."""
        return read_window(
            self.text(),
            self._call.check_deadline,
            start_line=start_line,
            start_column=start_column,
            max_lines=max_lines,
            max_length=self._call.access.limits.max_result_bytes,
        )

    def picture(self) -> Picture | None:
        """The image at a size that a model can take; None if the file is no image."""
        if not _PICTURE.match(self._file.read(0, 12)):
            return None
        self._call.expect_slow_work()
        return self._documents.picture(*self._job)

    def outline(self) -> Outline:
        if is_document(self.path):
            return Outline(sections_of(self._documents.text(*self._job)))
        name, instead = show(self.path), "Use search_files or read_file."
        if not has_outline(self.path):
            kinds = "Python, JavaScript, TypeScript, Go, Rust, Java, C, C++, C#, Ruby, Markdown and documents"
            raise Refusal(f"{name} has no outline: there are outlines for {kinds}. {instead}", "no outline")
        if self.size > EDITABLE_BYTES:
            raise Refusal(f"{name} is too large to outline (over {show_size(EDITABLE_BYTES)}). {instead}", "too large")
        return self._documents.outline(*self._job, str(self.text().encoding.codec)) if self.size else Outline([])

    def original(self, offset: int, size: int) -> bytes:
        return self._file.read(offset, size)

    def _binary(self, media_type: str) -> Binary:
        name, size = show(self.path), show_size(self.size)
        if name.lower().endswith(_OTHER_DOCUMENTS):
            advice = "Save it as DOCX, XLSX, PPTX or PDF."
            return Binary(f"{name} ({size}) is in a format that cannot be read. {advice}", media_type)
        return Binary(f"{name} is a binary file ({media_type}, {size}), so it has no text to show.", media_type)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.__exit__()


def text_of(_view: object, file: Content) -> Text:
    """The text of a file that `view.open` gave. Raises a Refusal if it has none."""
    return file.text()
