"""Chooses the lines of a passage that answer a question best."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from foldergate.index.ranked.passages import Passage
from foldergate.index.ranked.words import count_words

# A query's word or pair in one passage: its weight, and the numbers of the words at which it stands.
Hits = tuple[float, list[int]]

# The rest of a sentence or a line, in pieces that are short enough for any excerpt.
_UNIT = re.compile(r"[^\n]{0,200}?(?:\n+|[.!?] +|[。！？]|\Z)|[^\n]{1,200} |[^\n]{1,100}")
_MOST_CUT = 200
_REPEAT_WEIGHT = 0.1


class Excerpt(NamedTuple):
    text: str
    line: int  # the one that matches best


def excerpt(passage: Passage, hits: Sequence[Hits], size: int) -> Excerpt:
    """About `size` bytes of whole sentences or lines. "…" marks where a line was cut."""
    units = [unit for unit in _UNIT.findall(passage.text) if unit]
    if not units:
        return Excerpt("", passage.first)
    ends = list(accumulate(map(count_words, units)))
    found: list[set[int]] = [set() for _ in units]  # for each unit, the hits in it
    for index, (_, numbers) in enumerate(hits):
        for number in numbers:
            found[min(bisect_right(ends, number), len(units) - 1)].add(index)
    worths = [sum(hits[index][0] for index in sorted(indexes)) for indexes in found]
    offsets = [0, *accumulate(len(unit.encode(errors="replace")) for unit in units)]

    def worth(window: tuple[int, int]) -> float:
        distinct = set[int]().union(*found[window[0] : window[1]])
        densest = max(worths[window[0] : window[1]])
        return sum(hits[i][0] for i in sorted(distinct)) + densest + _REPEAT_WEIGHT * sum(worths[slice(*window)])

    first, end = max(_windows(offsets, worths, size), key=worth)
    best = max(range(first, end), key=worths.__getitem__)
    while first > 0 and offsets[end] - offsets[first - 1] <= size:
        first -= 1
    before, text = "".join(units[:first]), "".join(units[first:end])
    if end < len(units) and not text.endswith("\n"):
        text = text.rstrip() + " …"
    if before and not before.endswith("\n"):
        text = "… " + text
    line = passage.first + "".join(units[:best]).count("\n")
    return Excerpt(_table_head(before, text) + text.strip(), line)


def _windows(offsets: list[int], worths: list[float], size: int) -> Iterator[tuple[int, int]]:
    """Runs of units that start at a hit, since an answer tends to follow the words of its question."""
    for first in [number for number, worth in enumerate(worths) if worth] or [0]:
        yield first, max(first + 1, bisect_right(offsets, offsets[first] + size) - 1)


def _table_head(before: str, text: str) -> str:
    """The first row of the table in which the text starts, without which its figures mean little."""
    rows = []
    if text.startswith("|"):
        for line in reversed(before.splitlines()):
            if not line.startswith("|"):
                break
            rows.append(line)
    if not rows:
        return ""
    return rows[-1][:_MOST_CUT] + ("\n…\n" if len(rows) > 1 else "\n")
