"""Paragraphs and table rows, as lines."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from foldergate.formats import drawings, marks
from foldergate.formats.marks import Look, Span
from foldergate.formats.package import Element, Part, attribute, child, is_on, local_name, setting
from foldergate.formats.sources import Cell, FigureText, ParagraphText, RowText, Sourced
from foldergate.formats.word.numbering import BULLET, Number, Numbering
from foldergate.formats.word.runs import CHANGES, LEFT_OUT, REMOVALS, Document, Runs, change_label
from foldergate.formats.word.styles import ParagraphFormat, whole_number

MAX_COLUMNS = 63


class Line(NamedTuple):
    text: str
    paragraph: ParagraphFormat | None = None  # None for a table row, a picture and the like
    number: Number = Number()


class Reader:
    def __init__(self, main: Part, document: Document) -> None:
        self._document = document
        self._numbering = Numbering(main)
        self._is_in_deleted_row = False

    def lines(self, flow: Element, part: Part) -> Iterator[Line]:
        """The lines of the body, a note, a header or a text box."""
        runs = Runs(self._document, flow, part, lambda box: [line.text for line in self.lines(box, part)])
        return self._blocks(flow, runs)

    def notes(self, kind: str, part: Part) -> Iterator[str]:
        for note in part.root:
            if lines := [line.text for line in self.lines(note, part)]:
                author = attribute(note, "author")
                yield _joined(f"{self._document.note_mark(kind, note)} {author and author + ': '}", lines)

    def _blocks(self, parent: Element, runs: Runs) -> Iterator[Line]:
        for are_paragraphs, elements in groupby(self._elements(parent), lambda each: local_name(each) == "p"):
            if are_paragraphs:
                yield from self._paragraphs(elements, runs)
                continue
            for element in elements:
                if local_name(element) == "tr":
                    yield from self._row(element, runs)
                else:
                    yield Line("[an embedded document is not shown: open and save the file in Word to merge it]")

    def _paragraphs(self, elements: Iterator[Element], runs: Runs) -> Iterator[Line]:
        """A paragraph whose mark is deleted runs on into the next, and takes the style and number of that one."""
        spans: list[Span] = []
        floating: list[str] = []
        joined: list[Element] = []
        for element in elements:
            joined.append(element)
            properties = child(element, "pPr")
            paragraph = self._document.styles.paragraph(properties)
            own, anchored = runs.read(element, paragraph)
            floating += [
                each if isinstance(each, Sourced) else FigureText(each).of(runs.part, element) for each in anchored
            ]
            removal = _change(child(properties, "rPr"), REMOVALS)
            if removal is None:
                spans += own
                for line in self._numbered(spans, paragraph, properties):
                    label = f"{line.number.text} " if line.number.text else ""
                    yield line._replace(text=ParagraphText(line.text).of(runs.part, joined, spans, label))
                yield from map(Line, floating)
                spans, floating, joined = [], [], []
            elif not self._document.tracked_changes:
                spans += own
            elif spans or any(span.text and not _is_removed(span) for span in own):
                spans += [*own, Span("¶", Look(change=change_label(removal)))]
            else:  # all of it was deleted
                yield from _unnumbered(own)
        yield from _unnumbered(spans)
        yield from map(Line, floating)

    def _elements(self, parent: Element) -> Iterator[Element]:
        """Paragraphs and rows, out of the tables and content controls that hold them."""
        for element in parent:
            name = local_name(element)
            if name in ("p", "tr", "altChunk"):
                yield element
            elif name not in LEFT_OUT and (name not in REMOVALS or self._document.tracked_changes):
                yield from self._elements(element)

    def _numbered(self, spans: list[Span], paragraph: ParagraphFormat, properties: Element | None) -> Iterator[Line]:
        text = _text(spans)
        if not text and child(properties, "sectPr") is not None:  # it only holds a section break
            return
        # An empty or hidden paragraph takes a number. A deleted one does not, so that showing changes moves no number.
        number = Number() if self._is_in_deleted_row else self._numbering.next(paragraph)
        if number.text:
            # A number looks like the paragraph's mark.
            look = self._document.styles.run(child(properties, "rPr"), paragraph.style).look
            if not text.strip() and (look.hidden or number.text.strip() == BULLET):
                return
            text = _text([Span(f"{number.text} ", look._replace(script="")), *spans]).rstrip()
        if text.strip():
            yield Line(text, paragraph, number)

    def _row(self, row: Element, runs: Runs) -> Iterator[Line]:
        properties = child(row, "trPr")
        change = _change(properties, REMOVALS)
        if change is not None and not self._document.tracked_changes:
            return
        skipped = [Cell([])] * _count(setting(properties, "gridBefore"))
        was_in_deleted_row = self._is_in_deleted_row
        self._is_in_deleted_row = was_in_deleted_row or change is not None
        cells = [*skipped, *self._cells(row, runs)]
        text = drawings.table_row(cell.lines for cell in cells)
        self._is_in_deleted_row = was_in_deleted_row
        if change is None:
            change = _change(properties, tuple(CHANGES))
        if change is not None and self._document.tracked_changes:
            text = f"[row {change_label(change)}] {text}"
        is_hidden = is_on(child(properties, "hidden"))
        yield Line(f"[hidden row] {text}" if is_hidden else RowText(text).of(runs.part, row, cells))

    def _cells(self, row: Element, runs: Runs) -> Iterator[Cell]:
        for element in row:
            if local_name(element) != "tc":
                yield from self._cells(element, runs)
                continue
            properties = child(element, "tcPr")
            lines = [line.text for line in self._blocks(element, runs)]
            for name, marker in ("vMerge", drawings.MERGED_UP), ("hMerge", drawings.MERGED_LEFT):
                if child(properties, name) is not None and setting(properties, name) != "restart":
                    lines = [marker, *map(marks.hidden, lines)]  # Word does not show what such a cell holds
            yield Cell(lines, element)
            yield from [Cell([drawings.MERGED_LEFT])] * (_count(setting(properties, "gridSpan")) - 1)


def _text(spans: list[Span]) -> str:
    # Where all of a paragraph is raised or lowered, it stands beside nothing and is only smaller.
    if len({span.look.script for span in spans if span.text.strip()}) == 1:
        spans = [Span(text, look._replace(script="")) if look.script else Span(text, look) for text, look, _ in spans]
    return marks.marked(spans).strip("\n")


def _joined(label: str, lines: list[str]) -> str:
    """The paragraphs of a note, on one line."""
    text = label + " ".join(line.strip() for line in lines)
    paragraphs = [line for line in lines if isinstance(line, ParagraphText)]
    if len(paragraphs) < len(lines):
        return text
    spans = [span for each in paragraphs for span in (Span(" "), Span(each.label), *each.spans)]
    elements = [element for each in paragraphs for element in each.elements]
    return ParagraphText(text).of(paragraphs[0].part, elements, spans[1:], label)


def _unnumbered(spans: list[Span]) -> Iterator[Line]:
    if (text := _text(spans)).strip():
        yield Line(text)


def _change(properties: Element | None, kinds: tuple[str, ...]) -> Element | None:
    return None if properties is None else next(properties.iterchildren(*(f"{{*}}{kind}" for kind in kinds)), None)


def _is_removed(span: Span) -> bool:
    return any(f"{CHANGES[kind]} by " in span.look.change for kind in REMOVALS)


def _count(text: str) -> int:
    return min(whole_number(text) or 0, MAX_COLUMNS)
