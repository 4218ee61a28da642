"""The few numbered lines that a reply shows of a change."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from foldergate.workspace.results import MOST_CHANGED_LINES

_LINE_CHARACTERS = 240
_LEAD_CHARACTERS = 80
_SURROGATES = re.compile("[\ud800-\udfff]")


def touched_lines(text: str, stretches: Iterable[tuple[int, int]], first_line: int = 1) -> list[tuple[int, str]]:
    """The lines that the stretches touch, and one more than is shown. A long line is cut round the place."""
    lines = islice(_lines(text, stretches, first_line), MOST_CHANGED_LINES + 1)
    return [(number, _SURROGATES.sub("\ufffd", line)) for number, line in lines]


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
