"""read_file: a window of numbered lines."""

from pydantic import Field

from foldergate.catalog.tool import Arguments, Image, Result, tool
from foldergate.config.values import KIB
from foldergate.workspace.content import content_of, describe_binary
from foldergate.workspace.documents import Picture
from foldergate.workspace.paths import show
from foldergate.workspace.reading import Window, read_window
from foldergate.workspace.view import View

_QUICK_BYTES = 64 * KIB
_HEADER_AND_FOOTER_BYTES = 300


class ReadFile(Arguments):
    file_path: str = Field(description="Path from the top of the served tree")
    max_lines: int = Field(default=500, ge=1, le=10**9, description="Most lines to return")
    start_line: int = Field(
        default=1, description="First line, from 1. Negative counts from the end: -20 is the last 20"
    )
    start_column: int = Field(default=1, ge=1, le=10**15, description="Where to go on in a line that was cut")


@tool("Read a file", quick=True)
def read_file(view: View, arguments: ReadFile) -> Result:
    """Read a file as numbered lines. In a long file, find the place with outline_file or search_files first and read
    only that range. Each line starts with its number and a tab, which are not part of the file. PDF, Word, Excel,
    PowerPoint and notebook files are read as text, and images are shown."""
    with view.open(arguments.file_path) as file:
        if file.size > _QUICK_BYTES:
            view.expect_slow_work()
        text = content_of(view, file)
        if isinstance(text, Picture):
            return Image(*text)
        if text.encoding.codec is None:
            return describe_binary(text)
        name = show(file.path)
        window = read_window(
            text,
            view.check_deadline,
            start_line=arguments.start_line or 1,
            start_column=arguments.start_column,
            max_lines=arguments.max_lines,
            max_bytes=max(100, view.max_result_bytes - _HEADER_AND_FOOTER_BYTES - len(name.encode())),
        )
    facts = f"version={text.version}" + (f" encoding={label}" if (label := text.encoding.label) else "")
    if window.last < window.first:
        return f"{name} is empty {facts}"
    total = "" if window.total is None else f" of {window.total}"
    column = f" from column {arguments.start_column}" if arguments.start_column > 1 else ""
    return f"{name} lines {window.first}-{window.last}{total}{column} {facts}\n{window.numbered}{_footer(window)}"


def _footer(window: Window) -> str:
    if window.next_column:
        return f"\n[line {window.last} goes on: read_file(start_line={window.last}, start_column={window.next_column})]"
    if not window.has_more:
        return ""
    count = "" if window.total is None else f"{window.total - window.last} "
    lines = "line" if count == "1 " else "lines"
    return f"\n[{count}more {lines}: read_file(start_line={window.last + 1}), or outline_file]"
