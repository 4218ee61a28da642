"""The paragraphs, lists, tables and drawings of an OpenDocument text or slide."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from foldergate.formats import symbols
from foldergate.formats.drawings import link
from foldergate.formats.marks import PLAIN, Look, Span, marked
from foldergate.formats.opendocument.styles import MAX_LEVEL, Counter, Styles
from foldergate.formats.package import Element, Package, Part, attribute, child, local_name
from foldergate.formats.prose.lines import MAX_COLUMNS, Cell, Line, prefixed, table

_SPACES = re.compile(r"[ \t\r\n]+")
_MAX_REPEATS = 1000
_NOT_TEXT = ("tracked-changes", "notes", "forms", "number", "title", "desc", "change-info", "ruby-text")


class Reader:
    def __init__(self, package: Package, common: Element, own: Element, tracked_changes: bool) -> None:
        self.styles = Styles(common, own)
        self.appendices: dict[str, list[Line]] = {"footnotes": [], "endnotes": [], "comments": []}
        regions = own.iterfind("{*}body/{*}text/{*}tracked-changes/{*}changed-region")
        self.changes = {attribute(region, "id"): each for region in regions for each in region[:1]}
        self._package = package
        self._is_slides = child(own, "body", "presentation") is not None
        self._tracked_changes = tracked_changes
        self._open_changes: list[Element] = []
        self._headings = Counter()
        self._counters: dict[str, Counter] = {}  # by the list's id, and by its style for the latest list that has it
        self._notes = dict.fromkeys(self.appendices, 0)

    def lines(self, elements: Iterable[Element], look: Look = PLAIN) -> Iterator[Line]:
        for element in elements:
            match name := local_name(element):
                case "p" | "h":
                    yield from self._paragraph(element, look)
                case "list":
                    yield from self._list(element, look)
                case "table":
                    yield from table(self._rows(element, look))
                case "frame":
                    yield from self._frame(element, look)
                case "annotation":
                    yield Line(f"[comment: {' '.join(line.text for line in self.lines(element))}]")
                case "change" | "change-start" | "change-end":
                    if text := marked(self._change(element, look)):
                        yield Line(text)
                case _ if name not in _NOT_TEXT and not name.endswith(("-source", "-decls")):
                    is_hidden = attribute(element, "display") == "none" or attribute(element, "is-hidden") == "true"
                    yield from self.lines(element, look._replace(hidden=True) if is_hidden else look)

    def _paragraph(self, element: Element, look: Look, label: str | None = None) -> Iterator[Line]:
        style = attribute(element, "style-name")
        level = min(int(attribute(element, "outline-level") or 1), MAX_LEVEL) if local_name(element) == "h" else 0
        if label is None and level and self._is_numbered_heading(element):
            label = self._headings.next_label(self.styles.outline, level, attribute(element, "start-value"))
        look = self.styles.look("paragraph", style, look)
        if any(attribute(each, "is-hidden") == "true" for each in element.iterchildren("{*}hidden-paragraph")):
            look = look._replace(hidden=True)
        drawn: list[Line] = []
        font = self.styles.of("paragraph", style).get("font-name", "")
        if text := marked(self._spans(element, look, font, drawn)).strip():
            yield Line((label or "") + text, level)
        yield from drawn

    def _is_numbered_heading(self, heading: Element) -> bool:
        is_switched_off = self.styles.of("paragraph", attribute(heading, "style-name")).get("list-style-name") == ""
        return (
            self.styles.outline is not None and not is_switched_off and attribute(heading, "is-list-header") != "true"
        )

    def _spans(self, element: Element, look: Look, font: str, drawn: list[Line]) -> Iterator[Span]:
        """Text boxes and pictures go to `drawn`, to follow their paragraph."""
        yield from self._text(_SPACES.sub(" ", element.text or ""), look, font)
        for inner in element:
            match name := local_name(inner):
                case "s":
                    yield from self._text(" " * min(int(attribute(inner, "c") or 1), _MAX_REPEATS), look)
                case "tab" | "line-break":
                    yield from self._text("\t" if name == "tab" else "\n", look)
                case "note" | "annotation":
                    yield Span(self._note(inner))
                case "change" | "change-start" | "change-end":
                    yield from self._change(inner, look)
                case _ if ":drawing:" in str(inner.tag):
                    drawn += self.lines([inner], Look(hidden=look.hidden))
                case _ if name not in _NOT_TEXT:
                    style = attribute(inner, "style-name")
                    own_font = self.styles.of("text", style).get("font-name", font)
                    spans = list(self._spans(inner, self.styles.look("text", style, look), own_font, drawn))
                    yield from spans
                    if name == "a" and not attribute(inner, "href").startswith("#"):
                        yield from self._text(
                            link("".join(span.text for span in spans), attribute(inner, "href")), look
                        )
            yield from self._text(_SPACES.sub(" ", inner.tail or ""), look, font)

    def _text(self, text: str, look: Look, font: str = "") -> Iterator[Span]:
        for change in self._open_changes:
            if self._tracked_changes:
                look = look._replace(change=_described(change))
            elif local_name(change) == "deletion":
                return
        yield Span(symbols.decode(text, font, only_private=True), look)

    def _change(self, marker: Element, look: Look) -> Iterator[Span]:
        change = self.changes.get(attribute(marker, "change-id"))
        if change is None or local_name(change) == "format-change":
            return
        if local_name(marker) == "change-start":
            self._open_changes.append(change)
        elif change in self._open_changes:
            self._open_changes.remove(change)
        elif self._tracked_changes:  # deleted text is kept apart, and only a marker stands in its place
            paragraphs = (
                each for each in change.iter("{*}p", "{*}h") if local_name(next(each.iterancestors())) != "change-info"
            )
            text = "\n".join(marked(self._spans(each, PLAIN, "", [])) for each in paragraphs)
            yield Span(text, look._replace(change=_described(change)))

    def _note(self, note: Element) -> str:
        kind = attribute(note, "note-class") or "comment"
        self._notes[f"{kind}s"] += 1
        label = f"[{kind} {note.findtext('{*}note-citation') or self._notes[f'{kind}s']}]"
        author = note.findtext("{*}creator")
        self.appendices[f"{kind}s"] += list(
            prefixed(f"{label} {author}: " if author else f"{label} ", self.lines(note))
        )
        return label

    def _list(
        self, element: Element, look: Look, style: str = "", counter: Counter | None = None, level: int = 1
    ) -> Iterator[Line]:
        style = attribute(element, "style-name") or style
        counter = counter or self._counter(element, style)
        for item in element:
            is_numbered = local_name(item) == "list-item"
            for inner in item:
                if local_name(inner) == "list":
                    yield from self._list(inner, look, style, counter, level + 1)
                elif local_name(inner) in ("p", "h"):
                    usual = self.styles.of("paragraph", attribute(inner, "style-name")).get("list-style-name", "")
                    numbering = self.styles.list_style(attribute(item, "style-override") or style or usual)
                    label = counter.next_label(numbering, level, attribute(item, "start-value")) if is_numbered else ""
                    yield from self._paragraph(inner, look, label)
                    is_numbered = False

    def _counter(self, element: Element, style: str) -> Counter:
        previous = element.getprevious()
        if self._is_slides and previous is not None and local_name(previous) == "list":
            continued = "latest"  # on a slide, a list is split wherever its style changes
        elif attribute(element, "continue-numbering") == "true":
            continued = attribute(element, "continue-list") or f"style {style}"
        else:
            continued = attribute(element, "continue-list")
        counter = self._counters.get(continued) or Counter()
        self._counters |= dict.fromkeys((attribute(element, "id") or "latest", f"style {style}", "latest"), counter)
        return counter

    def _rows(self, parent: Element, look: Look) -> Iterator[list[Cell]]:
        for row in parent:
            if local_name(row) != "table-row":
                yield from self._rows(row, look)  # a group of rows
                continue
            cells: list[Cell] = []
            for cell in row.iterchildren("{*}table-cell"):
                spans = (_count(cell, f"number-{way}-spanned") for way in ("columns", "rows"))
                cells += [Cell(list(self.lines(cell, look)), *spans)] * _count(cell, "number-columns-repeated")
            yield from [cells[:MAX_COLUMNS]] * _count(row, "number-rows-repeated")

    def _frame(self, frame: Element, look: Look) -> Iterator[Line]:
        """A frame shows the first thing in it. The others are stand-ins for programs that cannot show that."""
        if attribute(frame, "class") == "page-number" or len(frame) == 0:
            return
        description = " ".join((frame.findtext("{*}desc") or frame.findtext("{*}title") or "").split())
        match local_name(frame[0]):
            case "image":
                yield Line(f"[image: {description}]" if description else "[image]")
                yield from self.lines(frame[0], look)
            case "object" | "object-ole" | "plugin":
                yield from self._object(posixpath.normpath(f"{attribute(frame[0], 'href')}/content.xml"))
            case _:
                yield from self.lines(frame[:1], look)

    def _object(self, name: str) -> Iterator[Line]:
        root = Part(self._package, name).root if name in self._package else None
        if root is not None and local_name(root) == "math":
            formula = root.findtext(".//{*}annotation") or " ".join(root.itertext())
            yield Line(f"[formula: {' '.join(formula.split())}]")
        elif (chart := child(root, "body", "chart", "chart")) is not None:
            title = " ".join(line.text for each in chart.iterchildren("{*}title") for line in self.lines(each))
            yield Line(f"[chart: {title}]" if title else "[chart]")
            yield from self.lines(chart.iterchildren("{*}table"))
        else:
            yield Line("[embedded object not shown]")


def _described(change: Element) -> str:
    verb, author = "deleted" if local_name(change) == "deletion" else "inserted", change.findtext(".//{*}creator")
    return f"{verb} by {author}" if author else verb


def _count(element: Element, name: str) -> int:
    return min(int(attribute(element, name) or 1), _MAX_REPEATS)
