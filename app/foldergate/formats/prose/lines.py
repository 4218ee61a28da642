"""Paragraphs, tables and notes on their way into a transcript, written as they are for a DOCX."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from foldergate.formats.drawings import MERGED_LEFT, MERGED_UP, table_row
from foldergate.formats.transcript import Transcript

MAX_COLUMNS = 1000


class Line(NamedTuple):
    text: str
    level: int = 0  # of a heading


class Cell(NamedTuple):
    lines: list[Line]
    width: int = 1
    height: int = 1


def write(lines: Iterable[Line], transcript: Transcript) -> None:
    for text, level in lines:
        if level:
            transcript.heading(level, text)
        else:
            transcript.add(text)


def write_appendices(appendices: Mapping[str, list[Line]], transcript: Transcript) -> None:
    """What stands beside the main text, by its kind: footnotes, comments, headers."""
    for label, lines in appendices.items():
        if lines:
            transcript.mark(label)
            transcript.extend(line.text for line in lines)


def prefixed(prefix: str, lines: Iterable[Line]) -> Iterator[Line]:
    """The lines of a list's item or a note, with its number before the first."""
    for line in lines:
        yield line._replace(text=prefix + line.text)
        prefix = ""


def table(rows: Iterable[Iterable[Cell]]) -> Iterator[Line]:
    """A line for each row. The rows leave out the places that a merged cell covers."""
    last_covered: dict[int, int] = {}  # for a column, the last row that a cell from above reaches
    for number, cells in enumerate(map(list, rows)):
        texts: list[list[str]] = []
        for cell in cells:
            while last_covered.get(len(texts), -1) >= number:
                texts.append([MERGED_UP])
            width = max(1, min(cell.width, MAX_COLUMNS - len(texts)))
            if cell.height > 1:
                last_covered |= dict.fromkeys(range(len(texts), len(texts) + width), number + cell.height - 1)
            texts += [[line.text for line in cell.lines], *[[MERGED_LEFT]] * (width - 1)]
        while last_covered.get(len(texts), -1) >= number:
            texts.append([MERGED_UP])
        if any(cell.lines for cell in cells):
            yield Line(table_row(texts))
