"""Lines that remember the elements they were read from, so that an edit of the text can be made in the document.

They are strings, and go through a reader like any other. One that is built anew has no source, and is not edited.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

from foldergate.formats.marks import Span
from foldergate.formats.package import Element, Part


class Sourced(str):
    part: Part
    copies: Sequence[str] = ()  # the same line elsewhere, which is not shown again


class ParagraphText(Sourced):
    elements: Sequence[Element]  # several where a paragraph's mark is deleted, so that it runs on into the next
    spans: Sequence[Span]
    label: str  # what is shown before the spans and not stored, such as an automatic number

    def of(self, part: Part, elements: Sequence[Element], spans: Sequence[Span], label: str = "") -> Self:
        self.part, self.elements, self.spans, self.label = part, elements, spans, label
        return self


class FigureText(Sourced):
    """It stands for a picture or the like, and cannot be changed."""

    anchor: Element  # the paragraph that holds the figure

    def of(self, part: Part, anchor: Element) -> Self:
        self.part, self.anchor = part, anchor
        return self


class Cell(NamedTuple):
    lines: list[str]
    element: Element | None = None  # None where it only stands for a part of its neighbour


class RowText(Sourced):
    element: Element
    cells: Sequence[Cell]

    def of(self, part: Part, element: Element, cells: Sequence[Cell]) -> Self:
        self.part, self.element, self.cells = part, element, cells
        return self
