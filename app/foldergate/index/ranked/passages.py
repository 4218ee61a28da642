"""Cuts a text into the passages that are ranked. They follow its sections, and none crosses a page, slide or sheet."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foldergate.formats.sections import Section, page_in

LONGEST = 3000  # characters
_SHORTEST = 200  # a section with less text, such as a heading alone, stays with the next
_SHORTEST_ON_PAGE = 1500  # a page is short already, and its headings are only guessed from their looks
_SHEET_OF_PAPER = re.compile(r"page \d+$|slide \d+$|sheet ")


class Passage(NamedTuple):
    first: int  # the number of its first line, from 1
    text: str
    headings: str  # a line each, of the sections that it lies in or that begin in it
    labels: list[tuple[int, str]]  # from which line on the text is in which section; "" for none
    column: int = 1  # at which it starts in its first line

    @property
    def last(self) -> int:
        return self.first + self.text.count("\n")

    @property
    def with_headings(self) -> str:
        """The text, after those of its headings that it does not hold itself."""
        return "\n".join([*(title for title in self.headings.split("\n") if title not in self.text), self.text])

    @property
    def page(self) -> int | None:
        return page_in(self.label_at(self.first))

    def label_at(self, line: int) -> str:
        return next((label for first, label in reversed(self.labels) if first <= line), "")


NO_TEXT = Passage(1, "", "", [])  # lets a file be found by its name


class _Run(NamedTuple):
    """Lines that all lie in the same sections."""

    first: int
    text: str
    sections: tuple[Section, ...]  # the outermost first

    @property
    def page(self) -> Section | None:
        return self.sections[0] if self.sections and _SHEET_OF_PAPER.match(self.sections[0].label) else None


def passages_of(text: str, sections: Sequence[Section]) -> Iterator[Passage]:
    held: list[_Run] = []
    size = 0
    for run in _runs(text.removesuffix("\n").split("\n"), sections):
        shortest = _SHORTEST_ON_PAGE if run.page else _SHORTEST
        if held and (run.page != held[0].page or size >= shortest):
            yield from _cut(held)
            held, size = [], 0
        held.append(run)
        size += len(run.text) + 1
    yield from _cut(held)


def _runs(lines: list[str], sections: Sequence[Section]) -> Iterator[_Run]:
    edges = {1, *(section.first for section in sections), *(section.last + 1 for section in sections)}
    starts = sorted(edge for edge in edges if edge <= len(lines))
    around: list[Section] = []
    begun = 0
    for first, end in zip(starts, [*starts[1:], len(lines) + 1], strict=True):
        while begun < len(sections) and sections[begun].first <= first:
            around.append(sections[begun])
            begun += 1
        around = [section for section in around if section.last >= first]
        yield _Run(first, "\n".join(lines[first - 1 : end - 1]), tuple(around))


def _cut(runs: list[_Run]) -> Iterator[Passage]:
    """The runs as one passage, or as several of about the same size."""
    text = "\n".join(run.text for run in runs)
    line, column, start = runs[0].first, 1, 0
    while start < len(text):
        end = _end_of_passage(text, start)
        piece = text[start:end]
        if piece.strip():
            first = line + len(piece) - len(piece.lstrip("\n"))
            yield _passage(first, piece.strip("\n"), runs)._replace(column=column if first == line else 1)
        column = len(piece) - piece.rfind("\n") if "\n" in piece else column + len(piece)
        line, start = line + piece.count("\n"), end


def _end_of_passage(text: str, start: int) -> int:
    rest = len(text) - start
    if rest <= LONGEST:
        return len(text)
    size = rest // -(-rest // LONGEST)
    for gap in ("\n\n", "\n", ". ", "。", " "):
        if (at := text.rfind(gap, start + size * 2 // 3, start + min(LONGEST, size * 5 // 4))) >= 0:
            return at + len(gap)
    return start + size


def _passage(first: int, text: str, runs: list[_Run]) -> Passage:
    last = first + text.count("\n")
    ends = [*(run.first for run in runs[1:]), last + 1]
    runs = [run for run, end in zip(runs, ends, strict=True) if run.first <= last and end > first]
    titles = dict.fromkeys(section.title for run in runs for section in run.sections)
    labels = [(run.first, run.sections[-1].label if run.sections else "") for run in runs]
    return Passage(first, text, "\n".join(titles), labels)
