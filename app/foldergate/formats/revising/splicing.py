"""Writes the changed elements of a part back into its XML, and leaves all other bytes as they were."""

import re
from collections.abc import Iterable, Iterator
from xml.sax.saxutils import quoteattr

from lxml import etree

from foldergate.formats.package import Element, Part
from foldergate.processes.protocol import Unreadable

UNITS = ("p", "tr", "tbl", "sdt", "sdtPr", "footnote", "endnote")
_NOT_MARKUP = r"!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>"
_TAG = re.compile(
    rf"""<(?:{_NOT_MARKUP}|(/?)(?:[\w.-]++:)?({"|".join(UNITS)})(?=[\s/>])(?:[^>"']++|"[^"]*+"|'[^']*+')*+>)""",
    re.DOTALL,
)
_BEFORE, _ITSELF, _AFTER = range(3)


class Draft:
    """A part whose tree is being changed. Each change must be within one of the UNITS, and be reported here."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self._order = {unit: index for index, unit in enumerate(part.root.iter(*(f"{{*}}{name}" for name in UNITS)))}
        self._places: dict[Element, tuple[Element, int]] = {}  # by the unit of the file that each is or stands beside

    def change(self, unit: Element) -> None:
        """Also for one that is removed."""
        if unit in self._order:
            self._places[unit] = unit, _ITSELF

    def add_before(self, unit: Element, new: Element) -> None:
        unit.addprevious(new)
        self._note(unit, new, _BEFORE)

    def add_after(self, unit: Element, new: Element) -> None:
        unit.addnext(new)
        self._note(unit, new, _AFTER)

    def _note(self, unit: Element, new: Element, side: int) -> None:
        if unit in self._order:
            self._places[new] = unit, side
        elif unit in self._places:  # otherwise it is inside a new unit, and is written with that
            self._places[new] = self._places[unit]

    def content(self) -> bytes:
        text, encoding = _decoded(self.part)
        extents = _extents(text)
        if len(extents) != len(self._order):
            raise Unreadable("its XML is written in a form that cannot be changed safely")
        splices: dict[tuple[int, int, int], list[Element]] = {}
        for element, (unit, side) in self._places.items():
            start, end = extents[self._order[unit]]
            # Where two meet, what follows one unit comes before what leads the next.
            key = {_BEFORE: (start, 1, start), _ITSELF: (start, 2, end), _AFTER: (end, 0, end)}[side]
            splices.setdefault(key, []).append(element)
        pieces, done = [], 0
        for (start, _, end), elements in sorted(splices.items()):
            if start >= done:  # otherwise it was written with a unit that holds it
                pieces += [text[done:start], *map(_written, _in_order(elements))]
                done = end
        return "".join([*pieces, text[done:]]).encode(encoding, "xmlcharrefreplace")


def appended(part: Part, element: Element) -> bytes:
    """The part with one more element at the end of its root."""
    text, encoding = _decoded(part)
    is_empty = len(part.root) == 0
    part.root.append(element)
    if is_empty:
        return whole(part.root)
    end = text.rindex("</")
    return (text[:end] + _written(element) + text[end:]).encode(encoding, "xmlcharrefreplace")


def whole(root: Element) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def _decoded(part: Part) -> tuple[str, str]:
    content = part.read()
    encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(content[:2])
    encoding = encoding or part.root.getroottree().docinfo.encoding or "utf-8"
    return content.decode(encoding), encoding


def _extents(text: str) -> list[tuple[int, int]]:
    """Where each unit starts and ends, in the order of their starts."""
    extents: list[tuple[int, int]] = []
    unclosed: list[int] = []
    for tag in _TAG.finditer(text):
        if tag[1]:
            index = unclosed.pop()
            extents[index] = extents[index][0], tag.end()
        elif tag[2]:
            if not tag[0].endswith("/>"):
                unclosed.append(len(extents))
            extents.append(tag.span())
    return extents


def _in_order(elements: Iterable[Element]) -> Iterator[Element]:
    """These are neighbours, unless they were removed."""
    kept = {element for element in elements if element.getparent() is not None}
    for first in [element for element in kept if element.getprevious() not in kept]:
        element: Element | None = first
        while element is not None and element in kept:
            yield element
            element = element.getnext()


def _written(element: Element) -> str:
    """lxml repeats on an element all the namespaces that are declared above it."""
    tag, bracket, rest = etree.tostring(element, encoding="unicode", with_tail=False).partition(">")
    for prefix, address in next(element.iterancestors()).nsmap.items():
        tag = tag.replace(f" xmlns{f':{prefix}' if prefix else ''}={quoteattr(address)}", "", 1)
    return tag + bracket + rest
