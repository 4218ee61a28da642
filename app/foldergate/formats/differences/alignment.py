"""Finds the stretches in which two sequences differ."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

# The longest common subsequence keeps the most, but takes a bit of memory for each pair of items.
_MOST_PAIRS = 2**28


class Hunk(NamedTuple):
    """`old[old_start:old_end]` has become `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def hunks(old: Sequence[Hashable], new: Sequence[Hashable], *, join_within: int = 0) -> list[Hunk]:
    """In order. Hunks with at most `join_within` equal items between them become one: such a match is often chance."""
    numbers: dict[Hashable, int] = {}
    first, second = ([numbers.setdefault(item, len(numbers)) for item in items] for items in (old, new))
    found: list[Hunk] = []
    old_start = new_start = 0
    for old_end, new_end in chain(_matches(first, second), [(len(first), len(second))]):
        if (old_start, new_start) != (old_end, new_end):
            if found and old_start - found[-1].old_end <= join_within:
                found[-1] = found[-1]._replace(old_end=old_end, new_end=new_end)
            else:
                found.append(Hunk(old_start, old_end, new_start, new_end))
        old_start, new_start = old_end + 1, new_end + 1
    return [_trimmed(hunk, first, second) for hunk in found]


def _matches(old: list[int], new: list[int]) -> Iterator[tuple[int, int]]:
    """The positions of the items that stay. Those that only one side has are set aside first, which saves most time."""
    shared = set(old) & set(new)
    old_positions, new_positions = ([at for at, item in enumerate(items) if item in shared] for items in (old, new))
    first, second = [old[at] for at in old_positions], [new[at] for at in new_positions]
    if len(first) * len(second) <= _MOST_PAIRS:
        edits = Indel.editops(first, second)
    else:
        edits = Levenshtein.editops(first, second, score_hint=64)
    for block in edits.as_matching_blocks():
        yield from zip(
            old_positions[block.a : block.a + block.size], new_positions[block.b : block.b + block.size], strict=True
        )


def _trimmed(hunk: Hunk, old: list[int], new: list[int]) -> Hunk:
    old_start, old_end, new_start, new_end = hunk
    while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
        old_start, new_start = old_start + 1, new_start + 1
    while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    return Hunk(old_start, old_end, new_start, new_end)
