"""A window of numbered lines out of a text of any size."""

import bisect
from collections.abc import Callable, Iterator
from typing import NamedTuple

from foldergate.errors import Refusal
from foldergate.workspace.files import EDITABLE_BYTES
from foldergate.workspace.text import Text


def _labels(numbers: range) -> list[str]:
    return [f"\n{number}\t" for number in numbers]


# Formatting the numbers would take longer than reading the file.
_LABELS = _labels(range(5000))


class Window(NamedTuple):
    numbered: str
    first: int
    last: int  # below `first` if the text is empty
    total: int | None  # None if a huge file was not counted
    has_more: bool
    next_column: int | None = None  # where the last line goes on, if it was cut


def read_window(
    text: Text, check: Callable[[], None], *, start_line: int, start_column: int, max_lines: int, max_bytes: int
) -> Window:
    """Whole lines while they fit in `max_bytes`. Only a first line that does not fit is cut."""
    total = None
    if start_line < 0 or text.size <= EDITABLE_BYTES or text.is_counted:
        total = text.line_map(check).total
        if start_line < 0:
            start_line = max(1, total + start_line + 1)

    if total is not None and start_line > max(total, 1):
        raise _past_the_end(start_line, total)

    ahead = ""
    for piece in _from_column(_from_line(text, check, start_line), start_line, start_column):
        ahead += piece[: max_bytes + 1]
        if len(ahead) > max_bytes:
            break
    if not ahead and start_line > 1 and start_column == 1:
        raise _past_the_end(start_line, text.line_map(check).total)

    # If `ahead` stops in mid-line, that line cannot fit with its number, so it is never taken for a whole one.
    lines = ahead.replace("\r\n", "\n").split("\n", max_lines) if "\r" in ahead else ahead.split("\n", max_lines)
    is_cut = len(ahead) > max_bytes
    if not lines[-1] or (is_cut and 1 < len(lines) <= max_lines):
        lines.pop()
    shown = min(len(lines), max_lines)
    numbered = _numbered(lines[:shown], start_line)
    if len(numbered) * 4 > max_bytes and len(encoded := numbered.encode()) > max_bytes:
        fitting = encoded[: max_bytes + 1].rpartition(b"\n")[0]
        if not fitting:
            numbered = encoded[:max_bytes].decode(errors="ignore")
            next_column = start_column + len(numbered.partition("\t")[2])
            return Window(numbered, start_line, start_line, total, True, next_column)
        numbered = fitting.decode()
        shown = numbered.count("\n") + 1
    last = start_line + shown - 1
    has_more = last < total if total is not None else is_cut or shown < len(lines)
    return Window(numbered, start_line, last, total, has_more)


def _past_the_end(line: int, total: int) -> Refusal:
    return Refusal(f"start_line {line} is past the end: the file has {total} line{'s' * (total != 1)}.", "past the end")


def _numbered(lines: list[str], first: int) -> str:
    end = first + len(lines)
    parts = lines * 2
    parts[0::2] = _LABELS[first:end] if end <= len(_LABELS) else _labels(range(first, end))
    parts[1::2] = lines
    return "".join(parts)[1:]


def _from_line(text: Text, check: Callable[[], None], line: int) -> Iterator[str]:
    to_skip, offset = line - 1, 0
    if to_skip and text.is_counted and (starts := text.line_map(check).starts):
        ends_before, offset = starts[bisect.bisect_left(starts, (to_skip, 0)) - 1]
        to_skip -= ends_before
    for _, block in text.blocks(offset):
        check()
        if to_skip:
            ends = block.count("\n")
            if ends < to_skip:
                to_skip -= ends
                continue
            block, to_skip = after_lines(block, to_skip), 0
        yield block


def after_lines(block: str, count: int) -> str:
    """What follows the first `count` line ends. Halving first avoids making a string of each line passed."""
    start, step = 0, len(block) // 2
    while step > 1024:
        ends = block.count("\n", start, start + step)
        if ends < count:
            start, count = start + step, count - ends
        step //= 2
    return block[start:].split("\n", count)[-1]


def _from_column(pieces: Iterator[str], line: int, column: int) -> Iterator[str]:
    to_skip = column - 1
    for piece in pieces if to_skip else ():
        end = piece.find("\n", 0, to_skip + 1)
        if end >= 0:
            to_skip -= len(piece[:end].removesuffix("\r"))
            break
        if to_skip < len(piece):
            yield piece[to_skip:]
            yield from pieces
            return
        to_skip -= len(piece)
    if column > 1:
        length = column - 1 - to_skip
        raise Refusal(f"start_column {column} is past the end: line {line} has {length} characters.", "past the end")
    yield from pieces
