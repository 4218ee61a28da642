"""Matchers for prose, where a phrase may be set otherwise than it is typed, and may go on in the next line."""

from collections.abc import Iterator
from functools import lru_cache

from foldergate.errors import Refusal
from foldergate.index.prose import Style, widened
from foldergate.index.syntax import in_either_form
from foldergate.workspace.matching.matcher import Line, Matcher, compiled

_MOST_WRAPS = 64


@lru_cache(maxsize=16)  # a search comes in many batches
def matcher_for(pattern: str, style: Style) -> Matcher:
    """Raises a Refusal if the pattern is not valid."""
    if style is Style.EXACT:
        return Matcher(in_either_form(pattern))
    exact, wide = matcher_for(pattern, Style.EXACT), widened(pattern, style)
    if wide is None:
        return exact
    try:
        if style is Style.DOCUMENT:
            return Matcher(in_either_form(wide.pattern))
        return WrapMatcher(in_either_form(wide.pattern), min(2 + len(pattern) // 4, _MOST_WRAPS))
    except Refusal:  # widening took it past the engine's limits
        return exact


class WrapMatcher(Matcher):
    """A match belongs to the line where it starts, and may run through `wraps` more."""

    def __init__(self, pattern: str, wraps: int) -> None:
        super().__init__(pattern, allow_line_breaks=True)
        self._wraps = wraps
        self._starts_in_first_line = compiled(rf"\A[^\n]*?(?:{pattern})")

    def match_end(self, line: str, start: int) -> int | None:
        end = super().match_end(line, start)
        return len(line) if end is None and start == 0 else end  # it ends in the next line

    def _matches_in(self, block: str, start: int, end: int, number: int) -> Iterator[Line]:
        own = block.count("\n", start, end) + 1
        lines = block[start : self._reach(block, end)].split("\n")
        for index, line in enumerate(lines[:own]):
            run = lines[index : index + self._wraps + 1]
            if self._starts_in_first_line("\n".join(run)):
                wraps = next(n for n in range(len(run)) if self._starts_in_first_line("\n".join(run[: n + 1])))
                yield Line(number + index, start, line, wraps)
            start += len(line) + 1

    def _reach(self, block: str, end: int) -> int:
        last = len(block) - block.endswith("\n")
        for _ in range(self._wraps):
            end = block.find("\n", end + 1, last)
            if end < 0:
                return last
        return end
