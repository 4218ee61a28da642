"""The text inside a paragraph, as spans that each have one look."""

import re
from collections.abc import Callable, Iterator

from foldergate.formats import drawings, equations, marks, symbols
from foldergate.formats.marks import PLAIN, Look, Span
from foldergate.formats.package import Element, Part, attribute, child, is_on, local_name, setting
from foldergate.formats.word import fields, figures
from foldergate.formats.word.styles import ParagraphFormat, RunFormat, Styles, whole_number

CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
CHANGES = {"ins": "inserted", "del": "deleted", "moveTo": "moved here", "moveFrom": "moved away"}
REMOVALS = ("del", "moveFrom")
# Formatting, ruby annotations, and the second copy of a drawing that is kept for older programs.
LEFT_OUT = frozenset(("pPr", "rPr", "sdtPr", "sdtEndPr", "sectPr", "rt", "Fallback"))
BACKDROPS = ("{*}background", "{*}anchor", "{*}pict")
NOTES = ("footnote", "endnote", "comment")
MAX_SHIFTED = 4  # characters; a longer run is moved off the line for the sake of layout


class Document:
    """What all the parts of a document share."""

    def __init__(self, main: Part, tracked_changes: bool) -> None:
        self.styles = Styles(main)
        self.tracked_changes = tracked_changes
        # White text is hidden only if nothing is behind it. Where any shape floats, it may be.
        pages = (main, *main.related("header"), *main.related("footer"))
        self.has_white_pages = not any(True for part in pages for _ in part.root.iter(*BACKDROPS))
        self.fields_around: dict[Element, list[fields.Field]] = {}  # for the text that is a field's result
        self._note_numbers: dict[str, dict[str, int]] = {kind: {} for kind in NOTES}

    def note_mark(self, kind: str, element: Element) -> str:
        """Notes are numbered in reading order, as on the page: their ids are arbitrary."""
        numbers = self._note_numbers[kind]
        return f"[{kind} {numbers.setdefault(attribute(element, 'id'), len(numbers) + 1)}]"


class Runs:
    """Reads the paragraphs of one flow of text, in order: the body, a note, a header or a text box."""

    def __init__(self, document: Document, flow: Element, part: Part, read_box: Callable[[Element], list[str]]) -> None:
        self._document = document
        self.part = part
        self._read_box = read_box
        self._fields = fields.Fields()
        self._unfinished = fields.unfinished([each for each in flow.iter("{*}fldChar") if self._is_kept(each)])
        self._styles = "", ""  # of the paragraph that is being read, and of its table
        self._is_on_white = False
        self._floating: list[str] = []

    def read(self, paragraph: Element, settings: ParagraphFormat) -> tuple[list[Span], list[str]]:
        """The paragraph's own text, and the lines of what is anchored in it, such as a text box."""
        holder = next(paragraph.iterancestors("{*}tbl", "{*}txbxContent"), None)
        self._styles = settings.style, setting(holder, "tblPr", "tblStyle")
        self._is_on_white = self._document.has_white_pages and holder is None and not settings.is_shaded
        self._floating = []
        spans = list(self._inside(paragraph, RunFormat(Look(), "", "")))
        return spans, self._floating

    def _inside(self, parent: Element, run: RunFormat) -> Iterator[Span]:
        for element in parent:
            yield from self._spans(element, run)

    def _spans(self, element: Element, run: RunFormat) -> Iterator[Span]:
        name = local_name(element)
        if name == "r":
            own = self._document.styles.run(child(element, "rPr"), *self._styles)
            if own.is_white and self._is_on_white:
                own = own._replace(look=own.look._replace(hidden=True))
            if run.look.change:
                own = own._replace(look=own.look._replace(change=run.look.change))
            yield from self._inside(element, own)
        elif name in ("t", "delText"):
            text = symbols.decode(element.text or "", run.font)
            is_shifted = run.shift and not run.look.script and len(text.strip()) <= MAX_SHIFTED
            yield from self._shown(text, run.look._replace(script=run.shift) if is_shifted else run.look, element)
        elif name in LEFT_OUT:
            pass
        elif name in CHANGES:
            if self._document.tracked_changes:
                # A colleague can delete what another inserted.
                change = ", ".join(filter(None, (run.look.change, change_label(element))))
                yield from self._inside(element, run._replace(look=run.look._replace(change=change)))
            elif name not in REMOVALS:
                yield from self._inside(element, run)
        elif name in ("instrText", "delInstrText"):
            self._fields.shows(element.text or "")
        elif name == "fldChar":
            yield from self._field_mark(element, run)
        elif name in ("hyperlink", "fldSimple"):
            yield from self._link(element, run)
        elif name == "oMath":
            yield from self._shown(
                equations.linear(element, lambda part: self._in_equation(part, run)), run.look, element
            )
        elif (sign := self._sign(element, name, run)) is not None:
            # A marker is not raised, even where the number that it stands for is.
            yield from self._shown(sign, run.look._replace(script="") if sign.startswith("[") else run.look, element)
        elif name in ("drawing", "pict", "object"):
            if not self._fields.is_in_instruction():
                look = Look(hidden=run.look.hidden, change=run.look.change)
                lines = figures.lines(element, self.part, self._read_box)
                self._floating.extend(line if look == PLAIN else marks.marked([Span(line, look)]) for line in lines)
        elif name == "txbxContent":
            self._floating.extend(self._read_box(element))
        else:
            yield from self._inside(element, run)

    def _shown(self, text: str, look: Look, node: Element | None = None) -> Iterator[Span]:
        if self._fields.shows(text):
            if node is not None and (around := self._fields.around()):
                self._document.fields_around[node] = around
            yield Span(text, look, node)

    def _supplement(self, text: str, look: Look, field: Element) -> Iterator[Span]:
        """A link's address goes with its text. Anything else stands for the field itself."""
        return self._shown(text, look, None if text.startswith(" <") else field)

    def _sign(self, element: Element, name: str, run: RunFormat) -> str | None:
        """The text of an element that stands for a character or a marker."""
        if name in ("sym", "symEx"):
            code = attribute(element, "char")
            if not re.fullmatch("(0*10|0*[0-9a-fA-F]?)[0-9a-fA-F]{1,4}", code):
                return "[symbol]"
            return symbols.decode(chr(int(code, 16)), attribute(element, "font") or run.font)
        if (kind := name.removesuffix("Reference")) in NOTES:
            return self._document.note_mark(kind, element)
        return CHARACTERS.get(name)

    def _field_mark(self, mark: Element, run: RunFormat) -> Iterator[Span]:
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            yield from self._shown(_form_value(child(mark, "ffData")), run.look, mark)
            if mark not in self._unfinished:
                self._fields.begin(mark)
        elif kind == "separate":
            self._fields.separate()
        elif kind == "end":
            yield from self._supplement(self._fields.end(mark), run.look._replace(script=""), mark)

    def _link(self, element: Element, run: RunFormat) -> Iterator[Span]:
        """A hyperlink, or a field that is written as one element."""
        spans = [span for span in self._inside(element, run) if span.text]
        yield from spans
        text = "".join(span.text for span in spans)
        look = spans[-1].look._replace(script="") if spans else run.look
        if link := self.part.links.get(attribute(element, "id")):
            address = fields.address_with_anchor(link.target, attribute(element, "anchor"))
            yield from self._shown(drawings.link(text, address), look)
        elif text or next(element.iter("{*}del"), None) is None:
            yield from self._supplement(fields.supplement(attribute(element, "instr"), text), look, element)

    def _in_equation(self, element: Element, run: RunFormat) -> str | None:
        name = local_name(element)
        if name == "r" or (name in CHANGES and self._document.tracked_changes):
            return marks.marked(self._spans(element, run._replace(look=Look())))
        return "" if name in REMOVALS else None

    def _is_kept(self, element: Element) -> bool:
        return self._document.tracked_changes or not any(True for _ in element.iterancestors("{*}del", "{*}moveFrom"))


def change_label(change: Element) -> str:
    return f"{CHANGES[local_name(change)]} by {attribute(change, 'author') or 'an unknown author'}"


def _form_value(form: Element | None) -> str:
    """What a check box or a drop-down list shows. Neither stores a result."""
    if (box := child(form, "checkBox")) is not None:
        state = child(box, "checked")
        return "☒" if is_on(child(box, "default") if state is None else state) else "☐"
    if (choices := child(form, "ddList")) is not None:
        entries = [attribute(entry, "val") for entry in choices.iterchildren("{*}listEntry")]
        chosen = whole_number(setting(choices, "result") or setting(choices, "default")) or 0
        return "".join(entries[chosen : chosen + 1])
    return ""
