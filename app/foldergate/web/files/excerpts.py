"""Which lines of a file one page shows, and where the pages before and after it start."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from foldergate.workspace.content import Content

LINES_A_PAGE = 300
_MOST_CHARACTERS = 200_000
# So many lines are shown before a marked one that lies too far down for the first page.
_LEAD_LINES = 20


class Line(NamedTuple):
    number: int
    text: str


class Position(NamedTuple):
    start: int
    column: int | None = None  # in a line that is longer than a page


class Excerpt(NamedTuple):
    lines: list[Line]
    total: int | None  # None if a huge file was not counted
    column: int = 1
    before: Position | None = None
    after: Position | None = None

    @property
    def is_whole(self) -> bool:
        return self.before is None and self.after is None


def number_in(query: Mapping[str, str], name: str) -> int:
    """0 if it is not there or is no number: a link that lost a character on its way should still open the file."""
    found = re.match(r"[0-9]{1,15}", query.get(name, ""))
    return int(found[0]) if found else 0


def marked_lines(query: Mapping[str, str]) -> range:
    """`line=212`, or `line=212-240`."""
    found = re.match(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", query.get("line", ""))
    if not found or not int(found[1]):
        return range(0)
    first = int(found[1])
    return range(first, max(first, int(found[2] or 0)) + 1)


class Pager(NamedTuple):
    """Pages through a file, or through the lines from `first` to `last` of it."""

    file: Content
    longest_line: int
    first: int = 1
    last: int = 10**15

    def around(self, line: int) -> Excerpt:
        """Long lines fill a page early, so a page that starts before the line may not reach it."""
        lead = self.first if line - self.first < LINES_A_PAGE - _LEAD_LINES else line - _LEAD_LINES
        excerpt = self.at(lead)
        if excerpt.after and excerpt.after.start <= line:
            return self.at(line)
        return excerpt

    def at(self, start: int, column: int = 1, most: int = LINES_A_PAGE) -> Excerpt:
        start = min(max(start, self.first), self.last)
        end = min(start + most, self.last + 1)
        before = None
        if column > 1:
            before = Position(start, max(1, column - self.longest_line))
        elif start > self.first:
            before = Position(max(self.first, start - most))
        lines: list[Line] = []
        after, size, total = Position(start, column), 0, None
        while after.start < end and size < _MOST_CHARACTERS:
            window = self.file.lines(
                start_line=after.start, start_column=after.column or 1, max_lines=end - after.start
            )
            total = window.total
            if window.lines and len(window.lines[0]) > self.longest_line:
                lines.append(Line(window.first, window.lines[0][: self.longest_line]))
                return Excerpt(lines, total, column, before, Position(window.first, window.column + self.longest_line))
            lines += [Line(number, text) for number, text in enumerate(window.lines, window.first)]
            size += sum(map(len, window.lines))
            after = Position(window.first + len(window.lines))
            if not window.has_more or after.start > self.last:
                return Excerpt(lines, total, column, before)
        return Excerpt(lines, total, column, before, after)
