"""What is anchored in a paragraph: text boxes, pictures, charts, diagrams, watermarks and embedded files."""

from collections.abc import Callable, Iterable

from foldergate.formats import charts, drawings, embedded, marks
from foldergate.formats.package import Element, Part, attribute, child, is_set, local_name


def lines(parent: Element, part: Part, read_box: Callable[[Element], list[str]]) -> Iterable[str]:
    for element in parent:
        name = local_name(element)
        found: Iterable[str] = ()
        if name == "txbxContent":
            found = read_box(element)
        elif name == "OLEObject":
            found = embedded.lines(element.get("ProgID", ""), attribute(element, "id"), part)
        elif name == "textpath" and element.get("string"):
            found = [f"[watermark or WordArt: {element.get('string')}]"]
        elif name == "imagedata" and child(parent.getparent(), "OLEObject") is None:
            found = [drawings.picture(parent.get("alt", ""))]
        elif name == "pic":
            frame = next(element.iterancestors("{*}inline", "{*}anchor"), None)
            own = drawings.description(child(element, "nvPicPr", "cNvPr"))
            found = [drawings.picture(drawings.description(child(frame, "docPr")) or own)]
        elif name == "graphicData" and (chart := charts.linked(element, part)):
            found = charts.lines(chart)
        elif name != "Fallback":
            found = [*drawings.diagram(element, part), *lines(element, part, read_box)]
        is_hidden = is_set(child(element, "docPr"), "hidden") or "visibility:hidden" in element.get("style", "")
        yield from map(marks.hidden, found) if is_hidden else found
