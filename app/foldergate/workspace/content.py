"""The one route from a file's bytes to a caller: as text, as a picture, as an outline or as they are."""

from concurrent.futures import wait
from typing import Self

from foldergate.disk.files import HeldFile, OpenFile
from foldergate.errors import Denied, Refusal
from foldergate.formats.names import HEAD_BYTES, PDF, TIFF, Kind, is_archive, kind_of
from foldergate.formats.outline import has_outline
from foldergate.formats.sections import Outline, Section, innermost, page_in
from foldergate.processes.protocol import Unreadable
from foldergate.workspace.amounts import EDITABLE_BYTES, show_size
from foldergate.workspace.call import FileCall
from foldergate.workspace.documents import SMALLEST_FOR_OCR, sections_of, text_job, unread_pages
from foldergate.workspace.documents.cache import Stored
from foldergate.workspace.documents.containers import MemberFile
from foldergate.workspace.paths import show
from foldergate.workspace.reading import read_window
from foldergate.workspace.results import PageWindow, Picture, Window
from foldergate.workspace.text import DocumentText, Text

_OTHER_DOCUMENTS = (".pages", ".numbers")
_QUICK_BYTES = 64 * 1024
_LONG_PDF_BYTES = 128 * 1024  # a smaller one is read whole about as fast as one page of it
_WAIT_FOR_WHOLE_SECONDS = 0.25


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
        self._job = file, *call.job
        self._text: Text | None = None
        self._extracted: Stored | None = None
        self._head = file.read(0, HEAD_BYTES)
        self.path, self.size, self.modified = file.path, file.size, file.modified
        self.kind = kind_of(file.path, self._head)
        self.is_earlier = isinstance(file, HeldFile)  # a version from the history, which OCR and member paths miss
        self.has_ocr = call.workspace.recogniser.is_on and not self.is_earlier
        call.record.note("shown", [file.path])

    @property
    def is_picture(self) -> bool:
        return self.kind is Kind.PICTURE

    @property
    def is_document(self) -> bool:
        return self.kind is Kind.DOCUMENT

    @property
    def is_container(self) -> bool:
        return self.kind is Kind.CONTAINER

    @property
    def is_archive(self) -> bool:
        return is_archive(self.path, self.kind)

    @property
    def is_pdf(self) -> bool:
        is_named = self.path.lower().endswith(".pdf")
        return self._head.startswith(PDF) or (is_named and PDF in self._file.read(0, 1024))

    def text(self, encoding: str = "", *, tracked_changes: bool = False) -> Text:
        """Raises Binary if the file has none. `encoding` is the caller's choice; a document needs none.

        What the first call chooses holds for `lines` and `page` too.
        """
        if self._text is None:
            if self.size > _QUICK_BYTES or self.kind is not Kind.PLAIN:
                self._call.expect_slow_work()
            if self.kind is Kind.LOCK_FILE:
                message = f"{show(self.path)} is a lock file, which an office program keeps while a document is open."
                raise Binary(f"{message} Read the document itself.", "application/octet-stream")
            if self.is_archive:
                raise Binary(f"{show(self.path)} is a ZIP archive. list_directory shows its files.", "application/zip")
            self._extracted = self._extract(tracked_changes)
            if self._extracted:
                self._text = DocumentText(self._file, self._extracted)
            else:
                self._text = Text(self._file, encoding_name=encoding)
        if self._text.encoding.codec is None:
            raise self._binary(self._text.encoding.media_type)
        return self._text

    def lines(self, *, start_line: int = 1, start_column: int = 1, max_lines: int = 10**9) -> Window:
        """As many lines as one result could hold."""
        return self._window(self.text(), start_line, start_column, max_lines)

    def page(self, number: int, *, start_line: int = 1, start_column: int = 1, max_lines: int = 10**9) -> PageWindow:
        """Lines of a page or a slide. `start_line` is a line of the whole file, and 1 stands for the page's first."""
        if (start_line, start_column) == (1, 1) and (alone := self._page_alone(number, max_lines)):
            return alone
        text = self.text()
        name, pages = self._pages()
        if number > len(pages):
            message = f"{show(self.path)} has no {name} {number}. Its last {name} is {len(pages)}."
            raise Refusal(message, "past the end")
        # What a document says of itself comes before its first page.
        first, last = pages[number - 1].first if number > 1 else 1, pages[number - 1].last
        if start_line == 1 or start_line < 0:
            start_line = first if start_line == 1 else max(first, last + start_line + 1)
        if not first <= start_line <= last:
            message = f"start_line {start_line} is not on {name} {number}, which has lines {first}-{last}."
            raise Refusal(message, "past the end")
        window = self._window(text, start_line, start_column, min(max_lines, last + 1 - start_line))
        has_more = window.first + len(window.lines) <= last
        return PageWindow(window._replace(has_more=has_more), name, text.version, len(pages))

    def unread_pages(self) -> list[int]:
        """The scanned pages that `text` lacks."""
        return unread_pages(self._extracted) if self._extracted and (self.is_pdf or self.is_picture) else []

    def picture_pages(self) -> int:
        """How many pictures the file is: none, one, or the pages of a TIFF."""
        if not self._head.startswith(TIFF):
            return int(self.is_picture)
        self._call.expect_slow_work()
        return int(self._documents.result(("images:count_pages",), *self._job).details())

    def picture(self, page: int = 1) -> Picture | None:
        """The image at a size that a model can take; None if the file is no image."""
        return self.page_picture(page) if self.is_picture else None

    def page_picture(self, page: int) -> Picture:
        """A page of a PDF or of an image."""
        if not self.is_picture and not self.is_pdf:
            message = f"as_image shows only PDFs and images, and {show(self.path)} is neither. Leave it out."
            raise Refusal(message, "no picture")
        self._call.expect_slow_work()
        return self._documents.picture(*self._job, page, is_pdf=not self.is_picture)

    def outline(self) -> Outline:
        if extracted := self._extract():
            return Outline(sections_of(extracted))
        name, instead = show(self.path), "Use search_files or read_file."
        if not has_outline(self.path):
            kinds = "Python, JavaScript, TypeScript, Go, Rust, Java, C, C++, C#, Ruby, Markdown and documents"
            raise Refusal(f"{name} has no outline: there are outlines for {kinds}. {instead}", "no outline")
        if self.size > EDITABLE_BYTES:
            raise Refusal(f"{name} is too large to outline (over {show_size(EDITABLE_BYTES)}). {instead}", "too large")
        return self._documents.outline(*self._job, str(self.text().encoding.codec)) if self.size else Outline([])

    def page_at(self, line: int) -> int | None:
        """The number of the page that holds a line, in a document that has pages."""
        section = innermost(self.outline().sections, line) if isinstance(self.text(), DocumentText) else None
        return page_in(section.label) if section else None

    def original(self, offset: int, size: int) -> bytes:
        return self._file.read(offset, size)

    def check_all_is_readable(self) -> None:
        """A container's own bytes hold its members, so the caller gets them only if no member is denied."""
        if not self.is_container:
            return
        try:
            members = self._call.workspace.containers.members(*self._job)
            denials = [self._call.rights.denial("read", member.path) for member in members]
        except Unreadable as cause:
            denials = [None if self._call.access.reads_all_under(self.path) else f"not listed: {cause.reason}"]
        if denial := next(filter(None, denials), None):
            message = f"{show(self.path)} may hold files that are kept from you, so it cannot be downloaded whole."
            raise Denied(f"{message} Download the files in it one by one.", f"a member: {denial}")

    def _extract(self, tracked_changes: bool = False) -> Stored | None:
        """The text of a document, or what OCR has made of a picture. Pages that are unread go to OCR next."""
        if self.kind in (Kind.PLAIN, Kind.LOCK_FILE) or self.is_archive:
            return None
        if self.is_picture and not self._may_hold_words():
            return None
        job = text_job(self.path, self.kind, tracked_changes=tracked_changes and not self.is_pdf)
        try:
            extracted = self._documents.result(job, *self._job)
        except Unreadable:
            if self.is_picture:
                return None
            raise
        if self.has_ocr and (self.is_pdf or self.is_picture) and unread_pages(extracted):
            member = self._file.member if isinstance(self._file, MemberFile) else None
            self._call.workspace.recogniser.ask_for(self.path, member, is_urgent=True)
        return extracted if extracted.size else None

    def _may_hold_words(self) -> bool:
        return self._head.startswith(TIFF) or (self.has_ocr and self.size >= SMALLEST_FOR_OCR)

    def _pages(self) -> tuple[str, list[Section]]:
        sections = sections_of(self._extracted) if self._extracted else []
        for name in "page", "slide":
            pages = [section for section in sections if section.depth == 0 and section.label.startswith(f"{name} ")]
            # A heading in a Word file may say "page 1" too.
            if pages and self._window(self.text(), pages[0].first, 1, 1).lines[0].startswith(f"--- {name} 1"):
                return name, pages
        raise Refusal(
            f"{show(self.path)} has no pages: only PDFs, slides and TIFFs do. Use outline_file and start_line.",
            "no pages",
        )

    def _page_alone(self, number: int, max_lines: int) -> PageWindow | None:
        """A page of a long PDF that has not been read yet, without waiting for all the others."""
        if self.size < _LONG_PDF_BYTES or not self.is_pdf:
            return None
        self._call.expect_slow_work()
        job = text_job(self.path, self.kind)
        if self._documents.has_run(job, self._file.stamp):
            return None
        extracted = self._documents.result(("pdf:extract_page", str(number)), *self._job)
        if wait([self._documents.start_job(job, *self._job)], _WAIT_FOR_WHOLE_SECONDS).done:
            return None
        text = DocumentText(self._file, extracted)
        window = self._window(text, 1, 1, max_lines)
        # A page that needs a second call, or OCR, must have the line numbers of the whole file.
        if window.has_more or text.size > self._call.access.limits.max_result_bytes // 2 or unread_pages(extracted):
            return None
        return PageWindow(window, "page", text.version)

    def _window(self, text: Text, start_line: int, start_column: int, max_lines: int) -> Window:
        return read_window(
            text,
            self._call.check_deadline,
            start_line=start_line,
            start_column=start_column,
            max_lines=max_lines,
            max_length=self._call.access.limits.max_result_bytes,
        )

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
