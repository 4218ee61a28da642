"""A window of lines out of a text of any size."""

import bisect
from collections.abc import Callable, Iterator

from foldergate.errors import Refusal
from foldergate.workspace.amounts import EDITABLE_BYTES
from foldergate.workspace.results import Window
from foldergate.workspace.text import Text


def read_window(
    text: Text, check: Callable[[], None], *, start_line: int, start_column: int, max_lines: int, max_length: int
) -> Window:
    """The lines within about `max_length` characters. A first line that is longer is cut somewhere past that length."""
    total = None
    if start_line < 0 or text.size <= EDITABLE_BYTES or text.is_counted:
        total = text.line_map(check).total
        if start_line < 0:
            start_line = max(1, total + start_line + 1)

    if total is not None and start_line > max(total, 1):
        raise _past_the_end(start_line, total)

    ahead = ""
    for piece in _from_column(_from_line(text, check, start_line), start_line, start_column):
        ahead += piece[: max_length + 1]
        if len(ahead) > max_length:
            break
    if not ahead and start_line > 1 and start_column == 1:
        raise _past_the_end(start_line, text.line_map(check).total)

    lines = ahead.replace("\r\n", "\n").split("\n", max_lines) if "\r" in ahead else ahead.split("\n", max_lines)
    is_cut = len(ahead) > max_length
    if not lines[-1] or (is_cut and 1 < len(lines) <= max_lines):
        lines.pop()
    shown = min(len(lines), max_lines)
    has_more = start_line + shown <= total if total is not None else is_cut or shown < len(lines)
    return Window(lines[:shown], start_line, start_column, total, has_more)


def _past_the_end(line: int, total: int) -> Refusal:
    return Refusal(f"start_line {line} is past the end: the file has {total} line{'s' * (total != 1)}.", "past the end")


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
