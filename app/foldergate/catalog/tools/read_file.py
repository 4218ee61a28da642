"""read_file: a window of numbered lines."""

from pydantic import Field

from foldergate.catalog.lines import Shown, fitted_lines
from foldergate.catalog.render import next_call, with_footer
from foldergate.catalog.tool import Arguments, Result, tool
from foldergate.workspace.content import Binary
from foldergate.workspace.paths import show
from foldergate.workspace.results import Window
from foldergate.workspace.view import View


class ReadFile(Arguments):
    file_path: str = Field(description="Path from the top of the served tree")
    max_lines: int = Field(default=500, ge=1, le=10**9, description="Most lines to return")
    start_line: int = Field(
        default=1, description="First line, from 1. Negative counts from the end: -20 is the last 20"
    )
    start_column: int = Field(default=1, ge=1, le=10**15, description="Where to go on in a line that was cut")
    encoding: str = Field(default="", description="Only if the text looks wrong: its encoding, such as windows-1251")


@tool("Read a file", quick=True)
def read_file(view: View, arguments: ReadFile) -> Result:
    """Read a file as numbered lines. In a long file, find the place with outline_file or search_files first and read
    only that range. Each line starts with its number and a tab, which are not part of the file. PDF, Word, Excel,
    PowerPoint and notebook files are read as text, and images are shown."""
    with view.open(arguments.file_path) as file:
        try:
            text = file.text(arguments.encoding)
        except Binary as binary:
            return file.picture() or str(binary)
        window = file.lines(
            start_line=arguments.start_line or 1, start_column=arguments.start_column, max_lines=arguments.max_lines
        )
    name = show(file.path)
    facts = f"version={text.version}" + (f" encoding={label}" if (label := text.encoding.label) else "")
    if not window.lines:
        return f"{name} is empty {facts}"
    total = "" if window.total is None else f" of {window.total}"
    column = f" from column {window.column}" if window.column > 1 else ""

    def render(shown: Shown) -> str:
        header = f"{name} lines {window.first}-{shown.last}{total}{column} {facts}"
        return with_footer([header, shown.numbered], _rest(window, shown))

    return fitted_lines(window, view.max_result_bytes, render)


def _rest(window: Window, shown: Shown) -> list[str]:
    if shown.next_line is None:
        return []
    call = next_call("read_file", start_line=shown.next_line, start_column=shown.next_column)
    if shown.next_column:
        return [f"line {shown.last} goes on: {call}"]
    left = None if window.total is None else window.total - shown.last
    amount = {None: "more lines", 1: "1 more line"}.get(left, f"{left} more lines")
    return [f"{amount}: {call}, or outline_file"]
