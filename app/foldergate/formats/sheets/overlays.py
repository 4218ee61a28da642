"""What a sheet shows besides values: comments, pictures in cells, and all that is drawn on top of them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from lxml import etree

from foldergate.formats import charts, drawings, marks
from foldergate.formats.package import Element, Part, child, is_set, local_name
from foldergate.formats.sheets.cells import Area

# Excel puts this before its copy of a thread of comments, for older programs.
THREAD_NOTICE = re.compile(r"^\[.{0,600}?linkid=870924 ")


def comment(address: str, text: str) -> str:
    return f"[comment on {address}: {THREAD_NOTICE.sub('', ' '.join(text.split()))}]"


def overlay(kind: str, place: Area | None, text: str = "") -> str:
    label = f"{kind} over {place}" if place else kind
    return f"[{label}: {' ↵ '.join(text.strip().splitlines())}]" if text.strip() else f"[{label}]"


def choice(place: Area | None, label: str, is_checked: bool, is_option: bool) -> str:
    """A check box, or one of a group of option buttons."""
    return overlay("option" if is_option else "check box", place, f"{'☑' if is_checked else '☐'} {label}")


def drawn_on(sheet: Part, is_edited: bool = False) -> Iterator[str]:
    """For XLSX and XLSB, which keep their drawings in the same XML."""
    for drawing in sheet.related("drawing"):
        yield from _shapes(drawing.root, drawing, None, is_edited)
    for drawing in sheet.related("vmlDrawing"):
        yield from _controls(drawing)


def cell_pictures(workbook: Part) -> dict[str, str]:
    """Markers for pictures in cells, by a cell's `vm`. Such a cell stores #VALUE!, for programs that know no better."""
    kinds = ("sheetMetadata", "rdRichValue", "rdRichValueStructure")
    parts = [part for kind in kinds for part in workbook.related(kind)]
    if len(parts) != len(kinds):
        return {}
    metadata, values, structures = (list(part.root) for part in parts)
    markers = {}
    indexes = [int(each.get("i", 0)) for block in metadata for each in block.iter("{*}rvb")]
    records = (record for block in metadata for record in block.iterfind("{*}bk/{*}rc") if _holds_values(block))
    for number, record in enumerate(records, 1):
        with suppress(IndexError):
            value = values[indexes[int(record.get("v", 0))]]
            structure = structures[int(value.get("s", 0))]
            fields = dict(zip((key.get("n") for key in structure), value.iterchildren("{*}v"), strict=False))
            texts = (fields[name].text or "" for name in ("Text", "_DisplayString") if name in fields)
            if "image" in structure.get("t", "").lower():
                markers[str(number)] = overlay("image", None, next(texts, ""))
            elif text := next(texts, ""):  # a linked data type, such as a share or a country
                markers[str(number)] = text
    return markers


def _holds_values(block: Element) -> bool:
    return local_name(block) == "valueMetadata"


def _shapes(parent: Element, drawing: Part, place: Area | None, is_edited: bool) -> Iterator[str]:
    for element in parent:
        name = local_name(element)
        properties = element.find("*/{*}cNvPr")
        lines: list[str] = []
        if name == "sp":
            if element.find(".//{*}compatExt") is not None:  # a stand-in for a control, which is read from its VML
                continue
            text = "\n".join(drawings.paragraphs(element))
            lines = [overlay("text box" if text else "shape", place, text)]
        elif name == "cxnSp":
            lines = [overlay("line", place)]
        elif name == "pic":
            lines = [overlay("image", place, drawings.description(properties))]
        elif name == "graphicFrame":
            data = child(element, "graphic", "graphicData")
            if chart := charts.linked(data, drawing):
                if is_edited:
                    charts.forget_values(chart)
                lines = [overlay("chart", place, charts.title(chart)), *charts.series(chart)]
            else:
                lines = [overlay("drawing", place, "\n".join(drawings.diagram(data, drawing)))]
        elif name != "Fallback":
            lines = list(_shapes(element, drawing, _anchor(element) or place, is_edited))
        yield from map(marks.hidden, lines) if is_set(properties, "hidden") else lines


def _anchor(anchor: Element) -> Area | None:
    corners = [
        (int(corner.findtext("{*}row") or 0) + 1, int(corner.findtext("{*}col") or 0) + 1)
        for corner in anchor.iterchildren("{*}from", "{*}to")
    ]
    return Area(*corners[0], *corners[-1]) if corners else None


def _controls(drawing: Part) -> Iterator[str]:
    """Check boxes and option buttons. Excel's VML is often not well formed, so its faults are passed over."""
    root = etree.fromstring(drawing.read() or b"<xml/>", etree.XMLParser(recover=True, resolve_entities=False))
    for control in () if root is None else root.iter("{*}ClientData"):
        if (kind := control.get("ObjectType")) in ("Checkbox", "Radio"):
            shape = next(control.iterancestors())
            label = " ".join(word for box in shape.iter("{*}textbox") for word in "".join(box.itertext()).split())
            numbers = [int(number) for number in control.findtext("{*}Anchor", "").split(",") if number.strip()]
            place = Area(numbers[2] + 1, numbers[0] + 1, numbers[6] + 1, numbers[4] + 1) if len(numbers) == 8 else None
            is_checked = control.findtext("{*}Checked", "").strip() == "1"
            yield choice(place, label, is_checked, kind == "Radio")
