"""Word's elements for tracked changes, and the cutting of runs that they need."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import count

from foldergate.formats import symbols
from foldergate.formats.package import Element, Part, attribute, child, local_name, setting
from foldergate.formats.revising.editor import Stretch, ancestor, copied, made, parent, remove
from foldergate.formats.revising.words import NEW_LINE
from foldergate.formats.word.runs import CHANGES, NOTES

PRESERVE = "{http://www.w3.org/XML/1998/namespace}space"
WITH_IDS = (*CHANGES, "rPrChange", "pPrChange")
# What a copy of some formatting must not take along, since it is somebody's tracked change.
REVISIONS = (
    *WITH_IDS,
    "numberingChange",
    "trPrChange",
    "tcPrChange",
    "tblPrExChange",
    "cellIns",
    "cellDel",
    "cellMerge",
)
DELETED_NAMES = {"t": "delText", "instrText": "delInstrText"}
SIGNS = {"\t": "tab", NEW_LINE: "br"}


def set_attribute(element: Element, name: str, value: str) -> None:
    element.set(str(element.tag).removesuffix(local_name(element)) + name, value)


def valued(like: Element, name: str, **attributes: str) -> Element:
    element = made(like, name)
    for key, value in attributes.items():
        set_attribute(element, key, value)
    return element


class Tracker:
    """Makes the marks of one author's edit, and remembers them."""

    def __init__(self, main: Part, author: str) -> None:
        self.author = author
        self.date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self.marks: list[Element] = []
        self._run_tag = made(main.root, "r").tag
        self._own: set[Element] = set()
        kinds = ("header", "footer", *(f"{note}s" for note in NOTES))
        parts = [main, *(part for kind in kinds for part in main.related(kind))]
        used = {int(number) for part in parts for number in re.findall(rb""":id=["'](\d{1,10})""", part.read())}
        self._ids = (number for number in count(1) if number not in used)

    def new_id(self) -> str:
        return str(next(self._ids))

    def mark(self, like: Element, name: str) -> Element:
        return self._remember(valued(like, name, id=self.new_id(), author=self.author, date=self.date))

    def _remember(self, mark: Element) -> Element:
        self.marks.append(mark)
        self._own.add(mark)
        return mark

    def renumbered(self, copy: Element) -> Element:
        for change in copy.iter(*(f"{{*}}{name}" for name in WITH_IDS)):
            if attribute(change, "id"):
                set_attribute(change, "id", self.new_id())
        return copy

    def split_before(self, element: Element) -> None:
        """Cuts the run or the tracked change that holds the element in two, unless the element is its first."""
        holder = parent(element)
        if any(local_name(each) != "rPr" for each in element.itersiblings(preceding=True)):
            tail = holder.makeelement(holder.tag, holder.attrib)
            tail.extend(map(copied, holder.iterchildren("{*}rPr")))
            holder.addnext(self.renumbered(tail))
            tail.extend([element, *element.itersiblings()])
            if holder in self._own:
                self._remember(tail)

    def split_after(self, element: Element) -> None:
        if (following := element.getnext()) is not None:
            self.split_before(following)

    def run_until(self, node: Element, end: int) -> Element:
        """Makes a run end at this place in the node, and returns it."""
        node = _in_run(node)
        _split_text(node, end)
        self.split_after(node)
        return parent(node)

    def run_from(self, node: Element, start: int) -> Element:
        node = _split_text(_in_run(node), start)
        self.split_before(node)
        return parent(node)

    def isolate(self, stretch: Stretch) -> Element:
        self.run_until(stretch.node, stretch.end)
        return self.run_from(stretch.node, stretch.start)

    def lift(self, element: Element) -> None:
        """Takes the element out of the tracked changes that hold it, which are cut in two around it."""
        while local_name(parent(element)) in CHANGES:
            self.split_after(element)
            holder = parent(element)
            holder.addnext(element)
            if len(holder) == 0:
                remove(holder)

    def delete(self, runs: Iterable[Element]) -> None:
        for run in runs:
            is_in_equation = run.tag != self._run_tag  # it goes with the row or the note that holds it
            if is_in_equation or ancestor(run, "del", "moveFrom") is not None:
                continue
            for node in run:
                if name := DELETED_NAMES.get(local_name(node)):
                    node.tag = made(node, name).tag
            if not self.marks or run.getprevious() is not self.marks[-1] or local_name(self.marks[-1]) != "del":
                run.addprevious(self.mark(run, "del"))
            self.marks[-1].append(run)

    def mark_paragraph(self, paragraph: Element, name: str) -> None:
        """Says that the mark at its end is inserted or deleted."""
        properties = properties_of(paragraph, "pPr")
        if (look := child(properties, "rPr")) is None:
            look = made(paragraph, "rPr")
            properties.insert(len(properties) - len(list(properties.iterchildren("{*}sectPr", "{*}pPrChange"))), look)
        if child(look, name) is None:
            look.insert(0 if child(look, "ins") is None else 1, self.mark(paragraph, name))


def properties_of(element: Element, name: str) -> Element:
    """The properties of a paragraph or a row, which are made if it has none."""
    properties = child(element, name)
    if properties is None:
        properties = made(element, name)
        element.insert(0 if child(element, "tblPrEx") is None else 1, properties)
    return properties


def new_run(like: Element, look: Element | None, text: str) -> Element:
    """`look` is the rPr whose formatting it takes."""
    run = made(like, "r")
    if look is not None:
        run.append(copied(look, *REVISIONS))
        if symbols.is_symbol_font(attribute(child(look, "rFonts"), "ascii")):
            run[0] = copied(run[0], "rFonts")
        if setting(look, "rStyle") == "PlaceholderText":
            run[0] = copied(run[0], "rStyle")
    for piece in filter(None, re.split(f"([{''.join(SIGNS)}])", text)):
        run.append(made(like, SIGNS.get(piece, "t")))
        if piece not in SIGNS:
            _set_text(run[-1], piece)
    return run


def _in_run(node: Element) -> Element:
    """An emoji is stored in two forms, within an element that holds both."""
    while local_name(parent(node)) != "r":
        node = parent(node)
    return node


def _split_text(node: Element, offset: int) -> Element:
    """Returns the element that starts at the offset."""
    text = node.text or ""
    if not 0 < offset < len(text):
        return node
    tail = node.makeelement(node.tag)
    _set_text(node, text[:offset])
    _set_text(tail, text[offset:])
    node.addnext(tail)
    return tail


def _set_text(node: Element, text: str) -> None:
    node.text = text
    node.set(PRESERVE, "preserve")
