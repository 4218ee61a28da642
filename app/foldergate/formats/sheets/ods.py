"""OpenDocument spreadsheets, whose empty and repeated cells are stored as runs."""

import re
from collections.abc import Iterator
from datetime import timedelta

from foldergate.formats.package import Element, Part, attribute, child, local_name
from foldergate.formats.sheets import grid
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import Unreadable

DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")


def read(content: Part, transcript: Transcript) -> None:
    spreadsheet = child(content.root, "body", "spreadsheet")
    if spreadsheet is None:
        raise Unreadable("it is an OpenDocument file, but not a spreadsheet")
    hidden = {
        attribute(style, "name")
        for style in content.root.iterfind("{*}automatic-styles/{*}style")
        if attribute(child(style, "table-properties"), "display") == "false"
    }
    for table in spreadsheet.iterchildren("{*}table"):
        grid.add_sheet(transcript, attribute(table, "name"), attribute(table, "style-name") in hidden, _rows(table))
        for comment in table.iter("{*}annotation"):
            transcript.add(f"[comment: {' '.join(_paragraphs(comment).split())}]")


def _rows(table: Element) -> Iterator[grid.Row]:
    number = 1
    for row in table.iter("{*}table-row"):
        column = 1
        cells: list[tuple[int, str]] = []
        for cell in row:
            width = int(attribute(cell, "number-columns-repeated") or 1)
            if text := _text(cell):
                cells += ((column + offset, text) for offset in range(width))
            column += width
        height = int(attribute(row, "number-rows-repeated") or 1)
        if cells:
            yield from ((number + offset, cells) for offset in range(height))
        number += height


def _text(cell: Element) -> str:
    kinds = {
        value for key, value in cell.items() if key.endswith("}value-type")
    }  # LibreOffice adds "error" as a second
    value = attribute(cell, "value")
    if "error" in kinds:
        return _paragraphs(cell)
    if value and "string" not in kinds:
        return (grid.percent if "percentage" in kinds else grid.show)(float(value))
    if "date" in kinds:
        return attribute(cell, "date-value").removesuffix("T00:00:00").replace("T", " ")
    if "boolean" in kinds:
        return attribute(cell, "boolean-value").upper()
    if span := DURATION.fullmatch(attribute(cell, "time-value")):
        return span[1] + grid.show(timedelta(hours=int(span[2]), minutes=int(span[3]), seconds=float(span[4])))
    if (formula := attribute(cell, "formula")) and "string" not in kinds and child(cell, "p") is None:
        return grid.uncalculated(formula.partition("=")[2])
    return _paragraphs(cell) or attribute(cell, "string-value")


def _paragraphs(element: Element) -> str:
    return "\n".join("".join(_runs(paragraph)) for paragraph in element.iterchildren("{*}p"))


def _runs(parent: Element) -> Iterator[str]:
    yield parent.text or ""
    for element in parent:
        yield {"s": " ", "tab": "\t", "line-break": "\n"}.get(local_name(element), "") * int(
            attribute(element, "c") or 1
        )
        yield from _runs(element)
        yield element.tail or ""
