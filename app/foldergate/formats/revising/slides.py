"""Changes the text of slides. PowerPoint has no tracked changes."""

import re

from foldergate.formats import symbols
from foldergate.formats.package import Element, Part, attribute, child, is_set, local_name
from foldergate.formats.revising.editor import (
    Editor,
    NewParagraph,
    ancestor,
    copied,
    made,
    paragraph_of,
    parent,
    remove,
    stretches,
)
from foldergate.formats.revising.words import NEW_LINE, NEW_PARAGRAPH, Change
from foldergate.formats.sources import ParagraphText, RowText
from foldergate.processes.protocol import Unreadable

BREAKS = re.compile(f"([{NEW_LINE}{NEW_PARAGRAPH}])")


class SlideEditor(Editor):
    def __init__(self) -> None:
        super().__init__()
        self._emptied: list[Element] = []  # runs; they stay until the end, since other changes are placed by them

    def replace(self, paragraph: ParagraphText, change: Change) -> None:
        draft = self.draft(paragraph.part)
        runs = []
        for node, start, end in reversed(list(stretches(change.removed))):
            self._check(node)
            draft.change(paragraph_of(node))
            _split(node, end)
            runs.append(_run_of(_split(node, start) if start else node))
        self._emptied += runs
        if not change.text:
            return
        left, right = change.nearest(-1), change.nearest(1)
        place = made(paragraph.elements[0], "r")
        if runs:
            model: Element | None = runs[-1]
            runs[0].addnext(place)
        elif left and left.node is not None and (change.at(change.start - 1) is left or not right):
            _split(left.node, left.end)
            model = _run_of(left.node)
            model.addnext(place)
        elif right and right.node is not None:
            model = _run_of(_split(right.node, right.start) if right.start else right.node)
            model.addprevious(place)
        else:
            model = None
            _append(paragraph.elements[0], place)
        if ancestor(place, "AlternateContent") is not None or local_name(parent(place)) != "p":
            raise Unreadable("the text is in a shape with an equation, which the file stores twice")
        draft.change(paragraph_of(place))
        # Text that is added at the end of a link is not part of it.
        is_in_link = bool(runs) and not change.removes_marks
        is_in_link = is_in_link or (_link(model) == _link(place.getnext()) and change.at(change.end).node is not None)
        properties = _properties(model, paragraph_of(place), keeps_link=is_in_link)
        for piece in reversed(BREAKS.split(change.text)):
            if piece == NEW_PARAGRAPH:
                self._split_paragraph(paragraph.part, place)
            elif piece:
                place.addnext(_run(properties, piece))
        remove(place)

    def add_paragraphs(self, part: Part, beside: Element, new: list[NewParagraph], *, after: bool) -> None:
        if local_name(beside) != "p":
            raise Unreadable("on a slide, a paragraph can be added only next to another in the same shape")
        self._check_structure(part, beside)
        draft = self.draft(part)
        for each in reversed(new) if after else new:
            paragraph = _paragraph(each.model.elements[-1] if each.model else beside, each.text)
            if each.model is None:  # its neighbours are indented or numbered, and it is not
                _unlist(paragraph)
            (draft.add_after if after else draft.add_before)(beside, paragraph)

    def remove_paragraph(self, paragraph: ParagraphText) -> None:
        (element,) = paragraph.elements
        self._check_structure(paragraph.part, element)
        self._emptied.append(element)

    def join(self, first: ParagraphText, second: ParagraphText) -> None:
        (one,), (other,) = first.elements, second.elements
        if parent(one) is not parent(other):
            raise Unreadable("the text of two shapes cannot be joined")
        self.draft(first.part).change(one)
        self.draft(first.part).change(other)
        self.remove_paragraph(second)
        for run in list(other):
            if local_name(run) not in ("pPr", "endParaRPr"):
                _append(one, run)

    def add_row(self, beside: RowText, model: RowText, cells: list[list[NewParagraph]], *, after: bool) -> None:
        self._check_rows(beside)
        draft = self.draft(beside.part)
        row = copied(model.element, "extLst")
        for cell, new in zip(row.iterchildren("{*}tc"), cells, strict=True):
            old = cell.findall("{*}txBody/{*}p")
            if not old and any(each.text for each in new):
                raise Unreadable("the row beside it has a cell that can hold no text")
            for each in new if old else ():
                old[0].addprevious(_paragraph(each.model.elements[-1] if each.model else old[0], each.text))
            for paragraph in old:
                remove(paragraph)
        (draft.add_after if after else draft.add_before)(beside.element, row)

    def remove_row(self, row: RowText) -> None:
        self._check_rows(row)
        if len(parent(row.element).findall("{*}tr")) == 1:
            raise Unreadable("a table on a slide must keep one row")
        self.draft(row.part).change(row.element)
        remove(row.element)

    def finish(self) -> dict[str, bytes | None]:
        for element in self._emptied:
            holder = element.getparent()
            if local_name(element) != "p" or (holder is not None and len(holder.findall("{*}p")) > 1):
                remove(element)
        return super().finish()

    def _split_paragraph(self, part: Part, place: Element) -> None:
        head = paragraph_of(place)
        self._check_structure(part, head)
        tail = made(head, "p")
        tail.extend([*map(copied, head.iterchildren("{*}pPr")), *place.itersiblings()])
        self.draft(part).add_after(head, tail)

    def _check(self, node: Element) -> None:
        if ancestor(node, "fld") is not None:
            raise Unreadable("the change cuts into a field, such as a date, which PowerPoint fills in by itself")
        if ancestor(node, "AlternateContent") is not None or local_name(node) == "oMath":
            raise Unreadable("the text is in a shape with an equation, which the file stores twice")

    def _check_structure(self, part: Part, paragraph: Element) -> None:
        self._check(paragraph)
        shape = ancestor(paragraph, "sp")
        names = None if shape is None else shape.find("*/{*}cNvPr")
        animated = {parent(each).get("spid") for each in part.root.iter("{*}txEl")}
        if names is not None and names.get("id") in animated:
            raise Unreadable("the shape's paragraphs are animated one by one, so none can be added or removed")

    def _check_rows(self, row: RowText) -> None:
        if any(is_set(cell, "vMerge") for cell in parent(row.element).iter("{*}tc")):
            raise Unreadable("rows cannot be added to or removed from a table whose cells are merged across rows")


def _run_of(node: Element) -> Element:
    return parent(node) if local_name(node) == "t" else node


def _split(node: Element, offset: int) -> Element:
    """Cuts a run in two, and returns the text element of the second half."""
    text = node.text or ""
    if not 0 < offset < len(text):
        return node
    if local_name(parent(node)) == "fld":
        raise Unreadable("the change cuts into a field, such as a date, which PowerPoint fills in by itself")
    tail = copied(parent(node))
    parent(node).addnext(tail)
    second = next(tail.iterchildren("{*}t"))
    node.text, second.text = text[:offset], text[offset:]
    return second


def _link(run: Element | None) -> str:
    return attribute(child(run, "rPr", "hlinkClick"), "id")


def _properties(run: Element | None, paragraph: Element, *, keeps_link: bool = False) -> Element:
    properties = made(paragraph, "rPr")
    model = child(paragraph, "endParaRPr") if run is None else child(run, "rPr")
    if model is not None:
        properties.attrib.update({name: value for name, value in model.items() if name != "err"})  # a spelling mark
        for each in model:
            is_signs = local_name(each) == "latin" and symbols.is_symbol_font(each.get("typeface", ""))
            if not is_signs and (keeps_link or not local_name(each).startswith("hlink")):
                properties.append(copied(each))
    return properties


def _run(properties: Element, text: str) -> Element:
    run = made(properties, "br" if text == NEW_LINE else "r")
    run.append(copied(properties))
    if text != NEW_LINE:
        run.append(made(run, "t"))
        run[-1].text = text
    return run


def _paragraph(model: Element, text: str) -> Element:
    paragraph = made(model, "p")
    paragraph.extend(map(copied, model.iterchildren("{*}pPr")))
    longest = max(model.iterchildren("{*}r"), key=lambda run: len(run.findtext("{*}t", "")), default=None)
    if text:
        paragraph.append(_run(_properties(longest, model), text))
    return paragraph


def _unlist(paragraph: Element) -> None:
    for properties in paragraph.findall("{*}pPr"):
        remove(properties)


def _append(paragraph: Element, run: Element) -> None:
    if (end := child(paragraph, "endParaRPr")) is not None:
        end.addprevious(run)
    else:
        paragraph.append(run)
