"""PPTX: slides in the order shown, with their groups, tables, charts, notes and comments."""

from collections.abc import Iterator
from typing import NamedTuple

from foldergate.formats import charts, drawings, embedded, marks
from foldergate.formats.marks import Span
from foldergate.formats.package import Element, Part, attribute, child, is_set, local_name
from foldergate.formats.sources import Cell, ParagraphText, RowText
from foldergate.formats.transcript import Transcript

TITLES = ("title", "ctrTitle")
FURNITURE = ("sldNum", "sldImg")
MAX_COVERS = 50  # only the largest shapes of a slide are tried as covers, so that many shapes cost linear time


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def holds(self, other: "Box") -> bool:
        return (
            self.left <= other.left
            and self.top <= other.top
            and self.right >= other.right
            and self.bottom >= other.bottom
        )

    def touches(self, other: "Box") -> bool:
        return (
            self.left <= other.right
            and other.left <= self.right
            and self.top <= other.bottom
            and other.top <= self.bottom
        )

    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)


def read(presentation: Part, transcript: Transcript) -> None:
    size = child(presentation.root, "sldSz")
    page = None if size is None else Box(0, 0, int(size.get("cx", 0)), int(size.get("cy", 0)))
    layouts: dict[str, dict[str, Box]] = {}
    for number, entry in enumerate(presentation.root.iterfind("{*}sldIdLst/{*}sldId"), 1):
        slide = presentation.follow(attribute(entry, "id"))
        unseen = _unseen(slide, page, _places(slide, "slideLayout", layouts))
        titles = (shape for shape in slide.root.iter("{*}sp") if is_title(shape))
        topic = " ".join(line for shape in titles for line in drawings.paragraphs(shape))
        transcript.mark(f"slide {number}", "hidden" if slide.root.get("show") in ("0", "false") else "", topic)
        transcript.extend(list(_shapes(slide.root, slide, unseen)) or ["[no text on this slide]"])
        for notes in slide.related("notesSlide"):
            if lines := list(_shapes(notes.root, notes, {})):
                transcript.extend(["[notes]", *lines])
        for comments in slide.related("comments"):
            older = (text.text for text in comments.root.iterfind("{*}cm/{*}text"))
            transcript.extend(f"[comment: {text}]" for text in (*older, *drawings.paragraphs(comments.root)))


def is_title(shape: Element) -> bool:
    return _placeholder(shape) in TITLES


def _shapes(parent: Element, part: Part, unseen: dict[Element, str]) -> Iterator[str]:
    for element in sorted(parent, key=lambda shape: not is_title(shape)):
        reason = "hidden" if is_set(element.find("*/{*}cNvPr"), "hidden") else unseen.get(element)
        for line in _shape(element, part, unseen):
            yield _labelled(reason, line) if reason else line


def _labelled(reason: str, line: str) -> str:
    text = marks.labelled(reason, line)
    if isinstance(line, ParagraphText) and "\n" not in line and line == line.strip():
        spans = [Span(f"[{reason}: {line.label}"), *line.spans, Span("]")]
        return ParagraphText(text).of(line.part, line.elements, spans)
    return text


def _shape(element: Element, part: Part, unseen: dict[Element, str]) -> Iterator[str]:
    match local_name(element):
        case "sp":
            if _placeholder(element) not in FURNITURE:
                yield from drawings.paragraphs(element, part)
        case "pic":
            yield drawings.picture(drawings.description(child(element, "nvPicPr", "cNvPr")))
        case "tr":
            cells = [Cell(_cell(cell, part), cell) for cell in element.iterchildren("{*}tc")]
            yield RowText(drawings.table_row(cell.lines for cell in cells)).of(part, element, cells)
        case "oleObj":
            yield from embedded.lines(element.get("progId", ""), attribute(element, "id"), part)
        case "graphicData":
            if chart := charts.linked(element, part):
                yield from charts.lines(chart)
            yield from drawings.diagram(element, part)
            yield from _shapes(element, part, unseen)
        case "Fallback" | "timing":  # a second copy, for older programs; animations
            pass
        case _:
            yield from _shapes(element, part, unseen)


def _cell(cell: Element, part: Part) -> list[str]:
    if is_set(cell, "vMerge"):
        return [drawings.MERGED_UP]
    return [drawings.MERGED_LEFT] if is_set(cell, "hMerge") else list(drawings.paragraphs(cell, part))


def _unseen(slide: Part, page: Box | None, inherited: dict[str, Box]) -> dict[Element, str]:
    """The shapes that the audience cannot see, and why. Later shapes are drawn on top of earlier ones."""
    shapes = [(shape, box) for shape in slide.root.iterfind("{*}cSld/{*}spTree/*") if (box := _box(shape, inherited))]
    covers = [(order, box, kind) for order, (shape, box) in enumerate(shapes) if (kind := _cover(shape))]
    covers = sorted(covers, key=lambda cover: cover[1].area(), reverse=True)[:MAX_COVERS]
    reasons = {}
    for order, (shape, box) in enumerate(shapes):
        if page and page.area() and not page.touches(box):
            reasons[shape] = "off the slide"
        elif kind := next((kind for above, cover, kind in covers if above > order and cover.holds(box)), ""):
            reasons[shape] = f"behind {kind}"
    return reasons


def _cover(shape: Element) -> str:
    """What to call the shape if it hides what is behind it."""
    properties = child(shape, "spPr")
    if properties is None or is_set(shape.find("*/{*}cNvPr"), "hidden") or properties.find("{*}xfrm[@rot]") is not None:
        return ""
    if local_name(shape) == "pic":
        return "" if shape.find(".//{*}alphaModFix[@amt]") is not None else "a picture"
    fill = next((each for each in properties if local_name(each).endswith("Fill")), None)
    if fill is None:
        is_opaque = (
            shape.find("{*}style/{*}fillRef[@idx]") is not None and shape.find(".//{*}fillRef[@idx='0']") is None
        )
    else:
        is_opaque = local_name(fill) != "noFill" and fill.find(".//{*}alpha") is None
    outline = child(properties, "prstGeom")
    return "a shape" if is_opaque and outline is not None and outline.get("prst") in ("rect", "roundRect") else ""


def _box(shape: Element, inherited: dict[str, Box]) -> Box | None:
    frame = next((each for path in ("{*}xfrm", "*/{*}xfrm") for each in shape.iterfind(path)), None)
    corner, size = child(frame, "off"), child(frame, "ext")
    if corner is None or size is None:
        return next((inherited[key] for key in _placeholder_keys(shape) if key in inherited), None)
    left, top = _length(corner, "x"), _length(corner, "y")
    box = Box(left, top, left + _length(size, "cx"), top + _length(size, "cy"))
    return box if box.area() > 0 else None  # text flows out of a box that has no size


def _length(element: Element, name: str) -> int:
    text = element.get(name, "")
    return int(text) if text.removeprefix("-").isdecimal() else 0


def _places(part: Part, kind: str, known: dict[str, dict[str, Box]]) -> dict[str, Box]:
    """Where a slide's layout, or a layout's master, puts the placeholders."""
    for model in part.related(kind)[:1]:
        if model.name not in known:
            above = _places(model, "slideMaster", known) if kind == "slideLayout" else {}
            by_type = {key: box for key, box in above.items() if not key.isdecimal()}
            shapes = ((shape, _box(shape, by_type)) for shape in model.root.iter("{*}sp"))
            known[model.name] = {key: box for shape, box in shapes if box for key in _placeholder_keys(shape)}
        return known[model.name]
    return {}


def _placeholder_keys(shape: Element) -> list[str]:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return [] if placeholder is None else [placeholder.get("idx", "0"), placeholder.get("type", "body")]


def _placeholder(shape: Element) -> str | None:
    placeholder = child(shape, "nvSpPr", "nvPr", "ph")
    return None if placeholder is None else placeholder.get("type")
