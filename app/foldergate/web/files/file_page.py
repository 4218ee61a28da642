"""The page of a file: its text in the form that suits it, with the lines that a link names marked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from foldergate.errors import Refusal, ServerFault
from foldergate.web.files import blocks, markdown
from foldergate.web.files.blocks import Block
from foldergate.web.files.excerpts import Excerpt, Pager, marked_lines, number_in
from foldergate.web.files.folder_page import Listing, listing_of
from foldergate.workspace.content import Binary, Content
from foldergate.workspace.view import View

_MARKDOWN = (".md", ".markdown")
_DELIMITED = (".csv", ".tsv")
# Markdown can be formatted only as a whole. A longer file is paged like a document.
_MOST_MARKDOWN_LINES = 5000
_PART = re.compile(r"(page|sheet) (.*)")


class Part(NamedTuple):
    """A page of a PDF, or a sheet of a workbook."""

    number: int
    kind: str
    name: str
    first: int
    last: int


@dataclass
class Shown:
    marked: range
    excerpt: Excerpt | None = None
    parts: list[Part] = field(default_factory=list)
    part: Part | None = None
    # The text comes as one of these two, or else as the excerpt's plain lines.
    html: str | None = None
    blocks: list[Block] | None = None
    can_format: bool = False
    has_picture: bool = False
    members: Listing | None = None  # of an archive or a mail
    notice: str = ""
    problem: str = ""


def shown_of(view: View, file: Content, query: Mapping[str, str], *, may_list: bool) -> Shown:
    shown = Shown(marked_lines(query))
    try:
        if file.is_container and may_list:
            shown.members = listing_of(view, file.path, number_in(query, "offset"))
            if file.is_archive:
                return shown
        shown.has_picture = file.picture() is not None
        # An image has text only by OCR, which is worth showing where a link cites it.
        if not shown.has_picture or shown.marked or file.picture_pages() > 1:
            _read(view, file, query, shown)
            shown.has_picture |= file.is_pdf and shown.part is not None
    except Binary:
        if not shown.has_picture:
            shown.problem = "This kind of file cannot be shown here. Download it to open it."
    except ServerFault:
        raise
    except Refusal as refusal:  # a damaged or encrypted file can still be downloaded
        shown.problem = str(refusal)
    if shown.problem and not shown.has_picture:
        view.note_left_out([file.path])
    return shown


def _read(view: View, file: Content, query: Mapping[str, str], shown: Shown) -> None:
    is_document, name = view.is_document(file), file.path.lower()
    pager = Pager(file, view.max_result_bytes)
    start, line = number_in(query, "start"), shown.marked.start
    if is_document and (parts := _parts(file)):
        shown.parts, shown.part = parts, _chosen(parts, start or line, number_in(query, "page"))
        pager = pager._replace(first=shown.part.first, last=shown.part.last)
    shown.can_format = is_document or name.endswith(_MARKDOWN + _DELIMITED)
    is_formatted = shown.can_format and not query.get("plain")

    if is_formatted and not is_document and name.endswith(_MARKDOWN) and not start:
        whole = pager.at(1, most=_MOST_MARKDOWN_LINES)
        if whole.is_whole:
            shown.html = markdown.as_html("\n".join(line.text for line in whole.lines), file.path, shown.marked)
            shown.excerpt = whole
    if not shown.html:
        shown.excerpt = _excerpt(pager, start, number_in(query, "column"), line)
    assert shown.excerpt is not None
    lines = shown.excerpt.lines
    if line and not start and not any(one.number == line for one in lines):
        shown.notice = f"The link names line {line}, which this file does not have. It may have changed since."
    elif line and shown.part and shown.part.kind == "page" and number_in(query, "page") not in (0, shown.part.number):
        shown.notice = f"Line {line} is not on the page that the link names. The file may have changed since."
    if is_formatted and lines and not shown.html:
        if shown.part and shown.part.kind == "sheet":
            shown.blocks = list(blocks.of_sheet(lines))
        elif is_document or name.endswith(_MARKDOWN):
            shown.blocks = list(blocks.of_document(lines))
        elif shown.excerpt.column == 1:
            shown.blocks = blocks.of_csv(lines, file.lines(max_lines=1).lines[0])


def _excerpt(pager: Pager, start: int, column: int, line: int) -> Excerpt:
    try:
        return pager.at(start, column or 1) if start else pager.around(line)
    except Refusal as refusal:
        if refusal.reason != "past the end":
            raise
        return pager.at(1)


def _parts(file: Content) -> list[Part]:
    """Together they hold every line, also those before the first and after the last."""
    # A heading may read "page 2" as well, but its title starts with #.
    tops = [section for section in file.outline().sections if section.depth == 0 and section.title[:1] != "#"]
    named = [(found, section.first) for section in tops if (found := _PART.fullmatch(section.label))]
    if not named:
        return []
    starts = [1, *(first for _, first in named[1:]), 10**15]
    return [
        Part(index + 1, found[1], found[2], starts[index], starts[index + 1] - 1)
        for index, (found, _) in enumerate(named)
    ]


def _chosen(parts: list[Part], line: int, number: int) -> Part:
    """The line decides, since it is what gets marked."""
    if line:
        return next(part for part in reversed(parts) if part.first <= line)
    return parts[min(max(number, 1), len(parts)) - 1]
