"""Finds the lines that a pattern matches.

The engine is Rust's regex crate, which ripgrep uses too, as pydantic-core carries it. It says only whether a text
matches, so lines are found by trying ever smaller pieces, and columns by halving. One match cannot be interrupted:
use this in a helper process.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import compress
from typing import NamedTuple

from pydantic_core import SchemaError, SchemaValidator, core_schema

from foldergate.errors import Refusal
from foldergate.index import syntax

_Test = Callable[[str | bytes], bool]

_PIECES = 64 * 1024, 6 * 1024, 512  # characters; the lines of the smallest are tried one by one
_AS_TYPED = "To search for the text exactly as typed, pass literal=true."


class Line(NamedTuple):
    number: int
    start: int  # its offset in the block
    text: str
    wraps: int = 0  # how many more lines the match runs through


@lru_cache(maxsize=32)
def compiled(pattern: str) -> _Test:
    """Raises a Refusal if the engine does not take the pattern."""
    schema = core_schema.str_schema(pattern=f"(?m){pattern}", regex_engine="rust-regex")
    try:
        return SchemaValidator(schema).isinstance_python
    except SchemaError as error:
        cause = str(error).rpartition("rror: ")[2].strip().rstrip(".")
        raise _rejected(f"is not a valid regular expression: {cause}. The syntax is ripgrep's. {_AS_TYPED}") from None


def _or_anything(pattern: str) -> _Test:
    """For a pattern made from a valid one, which can still be past the engine's limits of size and nesting."""
    try:
        return compiled(pattern)
    except Refusal:
        return compiled("")


class Matcher:
    def __init__(self, pattern: str, *, allow_line_breaks: bool = False) -> None:
        self._pattern = pattern
        self._matches = compiled(pattern)
        tokens = syntax.tokens(pattern) or []
        characters = "".join(syntax.character(token) for token in tokens if token.kind == "character")
        if "\n" in characters and not allow_line_breaks:
            advice = "Search for one of the lines, with context_lines." if "\n" in pattern else _AS_TYPED
            raise _rejected(f"holds a line break, and lines are matched one at a time. {advice}")

        self._plain = characters if len(characters) == len(tokens) else None

    def may_match(self, lines: str | bytes) -> bool:
        """False only if none of the lines matches. Bytes must be ASCII."""
        if isinstance(lines, bytes) or lines.isascii():
            return self._ascii_sieve(lines)
        return self._plain in lines if self._plain else self._unicode_sieve(lines)  # the engine needs a copy in UTF-8

    def lines(self, block: str, number: int = 1, *, backwards: bool = False) -> Iterator[Line]:
        """The matching lines of `block`, whose first line has that `number`."""
        if self._plain and not backwards:
            return _lines_holding(self._plain, block, number)
        return self._matching_lines(block, number, backwards)

    def _matching_lines(self, block: str, number: int, backwards: bool) -> Iterator[Line]:
        position = 0
        for start, end in self._sifted(block, 0, len(block) - block.endswith("\n"), backwards) if block else ():
            number += block.count("\n", position, start) - block.count("\n", start, position)
            position = start
            lines = self._matches_in(block, start, end, number)
            yield from reversed(list(lines)) if backwards else lines

    def _matches_in(self, block: str, start: int, end: int, number: int) -> Iterator[Line]:
        piece = block[start:end]
        lines = piece.split("\n")
        # The sieve goes first, because it is the faster even on one line.
        sieve = self._ascii_sieve if piece.isascii() else self.may_match
        for index in compress(range(len(lines)), map(sieve, lines)):
            if self._matches(lines[index]):
                yield Line(number + index, start + sum(map(len, lines[:index])) + index, lines[index])

    def _reach(self, block: str, end: int) -> int:
        """How far a match can go that starts in the line which ends at `end`."""
        return end

    def match_end(self, line: str, start: int) -> int | None:
        """Where the earliest match that begins at `start` or later ends."""
        # A character on either side of the match keeps ^, $ and \b from taking a cut for the line's edge.
        lead, line, start = ("(?s:.)", line[start - 1 :], start - 1) if start else ("", line, 0)
        if not _or_anything(f"{lead}(?:{self._pattern})")(line):
            return None
        followed = _or_anything(f"{lead}(?:{self._pattern})(?s:.)")
        reach = 256
        while reach < len(line) and not followed(line[: reach + 1]):
            reach *= 4
        return start + bisect_left(range(min(reach, len(line))), True, key=lambda end: followed(line[: end + 1]))

    def _sifted(self, block: str, start: int, end: int, backwards: bool, level: int = 0) -> Iterator[tuple[int, int]]:
        """Where the small runs of whole lines that may match start and end."""
        spans = []
        while (cut := block.find("\n", start + _PIECES[level], end)) >= 0:
            spans.append((start, cut))
            start = cut + 1
        spans.append((start, end))
        for start, end in reversed(spans) if backwards else spans:
            if len(spans) > 1 and not self.may_match(block[start : self._reach(block, end)]):
                continue
            if level + 1 < len(_PIECES):
                yield from self._sifted(block, start, end, backwards, level + 1)
            else:
                yield start, end

    @cached_property
    def _ascii_sieve(self) -> _Test:
        return _or_anything(syntax.sieve(self._pattern, ascii_only=True))

    @cached_property
    def _unicode_sieve(self) -> _Test:
        return _or_anything(syntax.sieve(self._pattern, ascii_only=False))


def _lines_holding(text: str, block: str, number: int) -> Iterator[Line]:
    """Most patterns are plain text, which can be found without trying pieces."""
    start = end = 0
    while (at := block.find(text, end)) >= 0:
        number += block.count("\n", start, at)
        start, end = block.rfind("\n", 0, at) + 1, block.find("\n", at) % (len(block) + 1)
        yield Line(number, start, block[start:end])


def _rejected(why: str) -> Refusal:
    return Refusal(f"The pattern {why}", "invalid pattern")
