"""read_file: a window of numbered lines, a page, or a picture."""

from pydantic import Field

from foldergate.catalog.lines import Shown, fitted_lines
from foldergate.catalog.render import next_call, with_footer
from foldergate.catalog.tables import pointer
from foldergate.catalog.tool import Arguments, Result, tool
from foldergate.counts import counted
from foldergate.errors import Refusal
from foldergate.workspace.content import Binary, Content
from foldergate.workspace.paths import show
from foldergate.workspace.results import Window
from foldergate.workspace.view import View

_LONGEST_HELD = 400  # characters


class ReadFile(Arguments):
    file_path: str = Field(description="Path from the top of the served tree")
    max_lines: int = Field(default=500, ge=1, le=10**9, description="Most lines to return")
    start_line: int = Field(
        default=1, description="First line, from 1. Negative counts from the end: -20 is the last 20"
    )
    start_column: int = Field(default=1, ge=1, le=10**15, description="Where to go on in a line that was cut")
    page: int | None = Field(default=None, ge=1, le=10**9, description="Only this PDF or TIFF page, or slide")
    as_image: bool | None = Field(
        default=None, description="true shows a PDF page as a picture; false gives the text recognised in an image"
    )
    tracked_changes: bool = Field(default=False, description="Show insertions and deletions, with their authors")
    encoding: str = Field(default="", description="Only if the text looks wrong: its encoding, such as windows-1251")
    version: str = Field(default="", description="An earlier version, as list_changes shows")


@tool("Read a file", quick=True)
def read_file(view: View, arguments: ReadFile) -> Result:
    """Read a file as numbered lines. In a long file, find the place with outline_file or search_files first and read
    only that range. Each line starts with its number and a tab, which are not part of the file. Documents and mail are
    read as text, and images are shown. Attachments and archived files are paths: mail.eml/invoice.pdf."""
    with view.open(arguments.file_path, arguments.version) as file:
        if _wants_picture(file, arguments):
            return file.page_picture(arguments.page or 1)
        try:
            if arguments.page:
                return _page(view, file, arguments, arguments.page)
            return _lines(view, file, arguments)
        except Binary as binary:
            if file.is_archive:
                return with_footer([str(binary)], _held(view, file, "holds"))
            return with_footer([str(binary)], pointer(file.path, None))


def _wants_picture(file: Content, arguments: ReadFile) -> bool:
    if arguments.as_image is not None or not file.is_picture:
        return bool(arguments.as_image)
    if arguments.start_line not in (0, 1):  # as a search hit in its recognised text names
        return False
    # One picture would pass for the whole of a TIFF that has more pages.
    return arguments.page is not None or file.picture_pages() == 1


def _page(view: View, file: Content, arguments: ReadFile, number: int) -> str:
    if arguments.tracked_changes:
        file.text(tracked_changes=True)
    page = file.page(
        number, start_line=arguments.start_line or 1, start_column=arguments.start_column, max_lines=arguments.max_lines
    )
    place = f"{show(file.path)} {page.name} {number}" + (f" of {page.last_page}" if page.last_page else "")
    notes = _scan_notes(file, file.unread_pages().count(number))
    if page.last_page is None and number > 1:
        notes.append("the other pages are still being read, so these lines count from the start of this page")

    def render(shown: Shown) -> str:
        rest = []
        if shown.next_line:
            call = next_call("read_file", page=number, start_line=shown.next_line, start_column=shown.next_column)
            rest.append(f"the {page.name} goes on: {call}")
        header = f"{place}, lines {page.window.first}-{shown.last} version={page.version}"
        return with_footer([header, shown.numbered], [*notes, *rest])

    return fitted_lines(page.window, view.max_result_bytes, render)


def _lines(view: View, file: Content, arguments: ReadFile) -> str:
    text = file.text(arguments.encoding, tracked_changes=arguments.tracked_changes)
    window = file.lines(
        start_line=arguments.start_line or 1, start_column=arguments.start_column, max_lines=arguments.max_lines
    )
    notes = [
        *_scan_notes(file, len(file.unread_pages())),
        *_held(view, file, "attached"),
        *pointer(file.path, window.total),
    ]
    name = show(file.path)
    facts = f"version={text.version}" + (f" encoding={label}" if (label := text.encoding.label) else "")
    if not window.lines:
        return f"{name} is empty {facts}"
    total = "" if window.total is None else f" of {window.total}"
    column = f" from column {window.column}" if window.column > 1 else ""

    def render(shown: Shown) -> str:
        header = f"{name} lines {window.first}-{shown.last}{total}{column} {facts}"
        return with_footer([header, shown.numbered], [*notes, *_rest(window, shown, arguments)])

    return fitted_lines(window, view.max_result_bytes, render)


def _scan_notes(file: Content, unread: int) -> list[str]:
    if not unread or not file.has_ocr:
        return []
    return [f"OCR has yet to read {counted(unread, 'scanned page')}: call again shortly"]


def _held(view: View, file: Content, label: str) -> list[str]:
    """A container's text cannot name its members, since that text is the same for every caller."""
    if file.is_container and file.is_earlier:
        return ["the files inside an earlier version are not listed"]
    try:
        entries = view.entries(file.path) if file.is_container else []
    except Refusal as refusal:
        if file.is_archive:
            raise
        return [f"its attachments could not be listed: {refusal}"]
    if not entries:
        return []
    named = ", ".join(show(entry.path) for entry in entries)
    if len(named) > _LONGEST_HELD:
        named = f"{counted(len(entries), 'entry', 'entries')}, which list_directory on this file shows"
    return [f"{label}: {named}"]


def _rest(window: Window, shown: Shown, arguments: ReadFile) -> list[str]:
    if shown.next_line is None:
        return []
    changes = arguments.tracked_changes or None  # with them, the lines have other numbers
    call = next_call("read_file", start_line=shown.next_line, start_column=shown.next_column, tracked_changes=changes)
    if shown.next_column:
        return [f"line {shown.last} goes on: {call}"]
    left = None if window.total is None else window.total - shown.last
    amount = {None: "more lines", 1: "1 more line"}.get(left, f"{left} more lines")
    return [f"{amount}: {call}, or outline_file"]
