"""The lines of a DOC or an RTF file, from the document that anydoc makes of it.

anydoc knows headings, lists, tables, links and notes, but not whether text is hidden, raised or deleted. So each format
first puts that into a form that anydoc keeps, and gives the function that reads it back.
Only `to_document` is used, which has no hosted mode.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Literal

import anydoc

from foldergate.formats.drawings import link
from foldergate.formats.marks import Span, marked
from foldergate.formats.numerals import spell
from foldergate.formats.prose.lines import Cell, Line, prefixed, table
from foldergate.processes.protocol import ENCRYPTED, Unreadable

_NUMERALS = {
    "lower_alpha": "lowerLetter",
    "upper_alpha": "upperLetter",
    "lower_roman": "lowerRoman",
    "upper_roman": "upperRoman",
}


class Converted:
    def __init__(
        self, data: bytes, kind: Literal["doc", "rtf"], spans: Callable[[str, anydoc.Style | None], Iterable[Span]]
    ) -> None:
        try:
            document = anydoc.to_document(data, kind)
        except anydoc.EncryptedError:
            raise Unreadable(ENCRYPTED) from None
        except anydoc.ResourceLimitError:
            raise Unreadable("it is too large or too deeply nested to open") from None
        except anydoc.ConvertError:
            raise Unreadable("it is damaged or cut short") from None
        self._spans = spans
        self._labels: dict[str | None, str] = {}
        self.notes: dict[str, list[Line]] = {}
        for kind_of_note in ("footnote", "endnote"):
            notes = [note for note in document.notes if note.kind == kind_of_note]
            self._labels |= {note.id: f"[{kind_of_note} {number}]" for number, note in enumerate(notes, 1)}
            labelled = (prefixed(f"{self._labels[note.id]} ", self._lines(note.blocks)) for note in notes)
            self.notes[f"{kind_of_note}s"] = [line for lines in labelled for line in lines]
        self.body = list(self._lines(document.blocks))

    def _lines(self, blocks: list[anydoc.Block]) -> Iterator[Line]:
        for block in blocks:
            if (listed := block.list) is not None:
                for number, item in enumerate(listed.items, listed.start):
                    usual = f"{spell(number, _NUMERALS.get(listed.marker, 'decimal'))}."
                    label = "-" if listed.marker == "bullet" else item.marker_label or usual
                    yield from prefixed(f"{label} ", self._lines(item.blocks))
            elif block.table is not None:
                yield from table(map(self._cells, block.table.grid))
            elif block.blocks is not None:
                yield from self._lines(block.blocks)
            else:
                spans = self._inlines(block.content) if block.content else self._spans(block.text or "", None)
                if text := marked(spans).strip():
                    yield Line(text, block.level or 0)

    def _cells(self, row: list[anydoc.CellSlot]) -> list[Cell]:
        cells = (slot.cell for slot in row)
        return [Cell(list(self._lines(cell.blocks)), cell.col_span, cell.row_span) for cell in cells if cell]

    def _inlines(self, inlines: list[anydoc.Inline]) -> Iterator[Span]:
        for _, group in groupby(inlines, _run_key):
            inline, *rest = group
            match inline.kind:
                case "text" | "math":
                    yield from self._spans("".join(each.text or "" for each in (inline, *rest)), inline.style)
                case "link":
                    spans = list(self._inlines(inline.content or []))
                    yield from spans
                    if inline.target and inline.target.kind != "anchor":
                        yield Span(link("".join(span.text for span in spans), inline.target.value))
                case "image":
                    yield Span(f"[image: {inline.alt}]" if inline.alt else "[image]")
                case "note_ref":
                    yield Span(self._labels.get(inline.note_id, ""))
                case "line_break":
                    yield Span("\n")
                case "checkbox":
                    yield Span("☒" if inline.checked else "☐")


def _run_key(inline: anydoc.Inline) -> object:
    """The same for neighbouring pieces of text that look alike, since anydoc may give each character by itself."""
    style = inline.style
    return (style.bold, style.italic, style.strike) if inline.kind == "text" and style else object()
