"""A window of a file's lines as numbered text."""

from collections.abc import Callable
from typing import NamedTuple

from foldergate.catalog.render import fits, fitted
from foldergate.workspace.results import Window

# Formatting the numbers would take longer than reading the file.
_LABELS = [f"\n{number}\t" for number in range(5000)]


class Shown(NamedTuple):
    """The part of a window that a result has room for."""

    numbered: str
    last: int
    # Where to go on, if there is more. The column is set only if the last line was cut.
    next_line: int | None
    next_column: int | None = None


def fitted_lines(window: Window, max_bytes: int, render: Callable[[Shown], str]) -> str:
    """As many whole lines as fit with what `render` puts around them. Only a first line that does not fit is cut."""

    def with_lines(count: int) -> str:
        last = window.first + count - 1
        has_more = window.has_more or count < len(window.lines)
        return render(Shown(numbered(window.lines[:count], window.first), last, last + 1 if has_more else None))

    def with_characters(count: int) -> str:
        start = numbered([window.lines[0][:count]], window.first)
        return render(Shown(start, window.first, window.first, window.column + count))

    text = fitted(max_bytes, len(window.lines), with_lines)
    if fits(text, max_bytes) or not window.lines or len(window.lines[0]) < 2:
        return text
    return fitted(max_bytes, len(window.lines[0]) - 1, with_characters)


def numbered(lines: list[str], first: int) -> str:
    end = first + len(lines)
    parts = lines * 2
    parts[0::2] = _LABELS[first:end] if end <= len(_LABELS) else [f"\n{number}\t" for number in range(first, end)]
    parts[1::2] = lines
    return "".join(parts)[1:]
