"""The few numbered lines that a reply shows of a change."""

import re
from collections.abc import Iterable, Iterator

_MOST_LINES = 30
_LINE_CHARACTERS = 240
_LEAD_CHARACTERS = 80
_SURROGATES = re.compile("[\ud800-\udfff]")


def excerpt(text: str, stretches: Iterable[tuple[int, int]], max_bytes: int, first_line: int = 1) -> str:
    """The lines of `text` that the stretches touch, numbered as by read_file. A long line is cut round the place."""
    rows: list[str] = []
    for number, line in _lines(text, stretches, first_line):
        row = f"{number}\t{_SURROGATES.sub(chr(0xFFFD), line)}"
        max_bytes -= len(row.encode()) + 1
        if max_bytes < 0 or len(rows) == _MOST_LINES:
            rows.append(f"[more lines: read_file(start_line={number})]")
            break
        rows.append(row)
    return "\n".join(rows)


def _lines(text: str, stretches: Iterable[tuple[int, int]], first_line: int) -> Iterator[tuple[int, str]]:
    number, unshown = first_line, 0  # the first line that has not been shown, and where it starts
    for start, end in stretches:
        at = max(unshown, min(start, len(text) - 1))
        while at < min(max(end, start + 1), len(text)):
            number += text.count("\n", unshown, at)
            first = text.rfind("\n", 0, at) + 1
            last = text.find("\n", at)
            last = len(text) if last < 0 else last
            left = first if last - first <= _LINE_CHARACTERS else max(first, at - _LEAD_CHARACTERS)
            right = min(last, left + _LINE_CHARACTERS)
            yield number, "…" * (left > first) + text[left:right] + "…" * (right < last)
            number, unshown, at = number + 1, last + 1, last + 1
