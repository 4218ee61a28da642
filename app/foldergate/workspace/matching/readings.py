"""Matches a block in both of its readings, where an old encoding was guessed for bytes that may be partly UTF-8."""

import heapq
from collections.abc import Iterator
from itertools import accumulate, groupby
from operator import attrgetter

from foldergate.workspace.matching.matcher import Line, Matcher
from foldergate.workspace.matching.source import Source

_number = attrgetter("number")


def readings(source: Source) -> Iterator[str]:
    """All the text in which a search may find something."""
    for block in source.blocks():
        yield block
        if second := source.last_block_as_utf8():
            yield second


def matching_lines(
    source: Source, matcher: Matcher, pattern: str, block: str, first: int, *, backwards: bool = False
) -> Iterator[Line]:
    """`block` is the one that the source gave last, and `first` the number of its first line."""
    lines = matcher.lines(block, first, backwards=backwards)
    second = source.last_block_as_utf8()
    if not second:
        return lines
    starts = [0, *accumulate(len(line) + 1 for line in block.split("\n"))]
    # In a line that is not UTF-8 throughout, a pattern such as \W would find only the bytes that could not be read.
    others = (
        line._replace(start=starts[min(line.number - first, len(starts) - 2)])
        for line in matcher.lines(second, first, backwards=backwards)
        if "\ufffd" not in line.text or not pattern.isascii()
    )
    merged = heapq.merge(lines, others, key=_number, reverse=backwards)
    return (next(same) for _, same in groupby(merged, _number))
