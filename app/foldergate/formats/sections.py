"""Named runs of lines: a document's pages, a source file's definitions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_LABEL = 120


class Section(NamedTuple):
    """Sections come in order of their first line, each after the one that holds it. Lines count from 1."""

    first: int
    last: int
    label: str  # what a search hit is said to be in: "page 7", "HttpRequest.body"
    title: str  # its line in an outline: "page 7: Notice", "def body"
    depth: int = 0
    unread: bool = False  # a scanned page whose text has not been recognised


class Outline(NamedTuple):
    sections: list[Section]
    may_have_gaps: bool = False  # the parser could not read all of the file


def one_line(text: str) -> str:
    text = " ".join(text[: 8 * MAX_LABEL].split())
    return text if len(text) <= MAX_LABEL else text[: MAX_LABEL - 1] + "…"


def from_headings(headings: Iterable[tuple[int, int, str | None, str]], last_line: int) -> list[Section]:
    """Sections for (line, level, label, title) headings: each runs up to the next of its level or above.

    A heading whose label is None only ends sections.
    """
    sections: list[Section] = []
    unfinished: list[tuple[int, int]] = []
    for line, level, label, title in headings:
        while unfinished and unfinished[-1][0] >= level:
            index = unfinished.pop()[1]
            sections[index] = sections[index]._replace(last=line - 1)
        if label is not None:
            sections.append(Section(line, last_line, one_line(label), one_line(title), len(unfinished)))
            unfinished.append((level, len(sections) - 1))
    return sections


def innermost(sections: Sequence[Section], line: int) -> Section | None:
    for index in reversed(range(bisect_right(sections, line, key=lambda section: section.first))):
        if sections[index].last >= line:
            return sections[index]
        if sections[index].depth == 0:
            break
    return None


def page_in(label: str) -> int | None:
    """The number of the page that a label names."""
    found = re.match(r"page (\d{1,9})(?:,|$)", label)
    return int(found[1]) if found else None
