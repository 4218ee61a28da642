"""OpenDocument spreadsheets, a row at a time. Empty and repeated cells are stored as runs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from foldergate.formats.numbers.number_formats import number_format
from foldergate.formats.package import Element, Part, attribute, child, local_name
from foldergate.formats.sheets import grid, overlays
from foldergate.formats.sheets.cells import (
    GENERAL,
    MAX_COLUMNS,
    Area,
    Cell,
    Font,
    NoValue,
    RichText,
    Row,
    Sheet,
    Style,
    Value,
    uncalculated,
)
from foldergate.formats.sheets.ods_styles import Styles
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import Unreadable

DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
CONTENT = ("value", "date-value", "time-value", "boolean-value", "string-value", "formula")
SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
MAX_ROWS = 2**24
MAX_SPACES = 1000


def read(content: Part, transcript: Transcript) -> None:
    grid.write(sheets(content), transcript)


def sheets(content: Part) -> Iterator[Sheet]:
    styles = Styles()
    if "styles.xml" in content.package:
        for common in Part(content.package, "styles.xml").root.iterchildren("{*}styles"):
            styles.add(common)
    is_spreadsheet = False
    elements = content.stream(
        "automatic-styles", "spreadsheet", "table", "forms", "shapes", "table-column", "table-row"
    )
    for element in elements:
        if local_name(element) == "automatic-styles":
            styles.add(element)
        elif local_name(element) == "spreadsheet":
            is_spreadsheet = True
        elif (table := _sheet_of(element)) is not None:
            reader = Reader(styles, table)
            name, is_hidden = attribute(table, "name"), styles.hides_table(attribute(table, "style-name"))
            rows = reader.rows(element, elements)
            yield Sheet(name, is_hidden, rows, reader.remarks)
            for _ in rows:  # those that the caller did not want
                pass
    if not is_spreadsheet:
        raise Unreadable("it is an OpenDocument file, but not a spreadsheet")


class Reader:
    """Reads one sheet."""

    def __init__(self, styles: Styles, table: Element) -> None:
        self._styles = styles
        self._table = table
        self._columns: list[tuple[str, bool]] = []  # the style of its cells, and whether it is hidden
        self._choices: dict[str, tuple[str, bool, bool]] = {}  # check boxes and option buttons, by their ids
        self.remarks: list[str] = []

    def rows(self, element: Element, following: Iterator[Element]) -> Iterator[Row]:
        number = 1
        while element is not self._table:
            name = local_name(element) if _sheet_of(element) is self._table else ""
            own = _attributes(element)
            is_hidden = own.get("visibility", "visible") != "visible"
            if name == "table-column":
                count = min(int(own.get("number-columns-repeated", 1)), MAX_COLUMNS - len(self._columns))
                self._columns += [(own.get("default-cell-style-name", ""), is_hidden)] * count
            elif name == "forms":
                for control in element.iter("{*}checkbox", "{*}radio"):
                    self._choices[attribute(control, "id")] = _choice(control)
            elif name == "shapes":
                self.remarks.extend(line for shape in element for line in self._drawn(shape, None))
            elif name == "table-row":
                height = min(int(own.get("number-rows-repeated", 1)), MAX_ROWS)
                if cells := list(self._cells(element, number, own.get("default-cell-style-name", ""))):
                    yield from (Row(number + offset, cells, is_hidden) for offset in range(height))
                number += height
            element = next(following)

    def _cells(self, row: Element, number: int, row_style: str) -> Iterator[Cell]:
        start = 1
        for cell in row:
            own = _attributes(cell)
            end = start + int(own.get("number-columns-repeated", 1))
            for drawn in cell:
                if not str(drawn.tag).endswith("}p"):
                    self.remarks.extend(self._drawn(drawn, Area(number, start, number, start)))
            if any(map(own.get, CONTENT)) or any(_has_text(each) for each in cell.iterchildren("{*}p")):
                for column in range(start, min(end, MAX_COLUMNS + 1)):
                    if found := self._cell(cell, own, number, column, row_style):
                        yield found
            start = end

    def _cell(self, cell: Element, own: dict[str, str], row: int, column: int, row_style: str) -> Cell | None:
        column_style, is_hidden = self._columns[column - 1] if 0 < column <= len(self._columns) else ("", False)
        style = self._styles.cell(own.get("style-name") or row_style or column_style)
        if style.number_format.is_general:
            style = style._replace(number_format=number_format(_implied_code(own)))
        height, width = int(own.get("number-rows-spanned", 1)), int(own.get("number-columns-spanned", 1))
        merged = Area(row, column, row + height - 1, column + width - 1) if height * width > 1 else None
        is_covered = str(cell.tag).endswith("}covered-table-cell")
        value = self._value(cell, own, style)
        is_text = isinstance(value, str | RichText)
        if is_text and not own.get("string-value"):  # its paragraphs hold the text with the format applied
            style = style._replace(number_format=GENERAL)
        found = Cell(column, value, style, is_hidden or is_covered, merged)
        # Were a blank cell kept, a run of a million rows would cost time and add nothing to the limit on text.
        return None if is_text and not grid.shown(found).strip() else found

    def _value(self, cell: Element, own: dict[str, str], style: Style) -> Value:
        kind = own.get("value-type")  # LibreOffice adds a second, which is "error" where the first is "string"
        if kind == "error":
            return NoValue(grid.shown(Cell(0, self._text(cell, Font()))))
        if own.get("value") and kind != "string":
            return float(own["value"])
        if kind == "date":
            with suppress(ValueError):
                return datetime.fromisoformat(own.get("date-value", ""))
        if kind == "boolean":
            return own.get("boolean-value", "").lower() in ("true", "1")
        if span := DURATION.fullmatch(own.get("time-value", "")):
            days, hours, minutes, seconds = (float(part or 0) for part in span.groups()[1:])
            length = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
            return -length if span[1] else length
        if own.get("string-value"):
            return own["string-value"]
        if child(cell, "p") is not None:
            return self._text(cell, style.font)
        if own.get("formula") and kind != "string":
            return uncalculated(own["formula"].partition("=")[2])
        return ""

    def _text(self, element: Element, font: Font) -> str | RichText:
        runs: list[tuple[str, Font | None]] = []
        for paragraph in element.iterchildren("{*}p"):
            if runs:
                runs.append(("\n", font))
            runs.extend(self._runs(paragraph, font))
        return "".join(text for text, _ in runs) if all(own == font for _, own in runs) else RichText(runs)

    def _runs(self, parent: Element, font: Font) -> Iterator[tuple[str, Font]]:
        yield parent.text or "", font
        for element in parent:
            if space := SPACES.get(local_name(element)):
                yield space * min(int(attribute(element, "c") or 1), MAX_SPACES), font
            else:
                yield from self._runs(element, self._styles.font("text", attribute(element, "style-name"), font))
            yield element.tail or "", font

    def _drawn(self, shape: Element, place: Area | None) -> Iterator[str]:
        name = local_name(shape)
        if name in ("g", "a"):  # a group, or a link around a shape
            yield from (line for inner in shape for line in self._drawn(inner, place))
            return
        holders = dict.fromkeys(next(paragraph.iterancestors()) for paragraph in shape.iter("{*}p"))
        text = "\n".join(grid.shown(Cell(0, self._text(holder, Font()))) for holder in holders).strip()
        if place and (end := Area.parse(attribute(shape, "end-cell-address").rpartition(".")[2])):
            place = place._replace(bottom=end.bottom, right=end.right)
        if name == "annotation":
            yield overlays.comment(str(place), text)
        elif choice := self._choices.get(attribute(shape, "control")):
            yield overlays.choice(place, *choice)
        elif child(shape, "object") is not None:
            yield overlays.overlay("chart" if attribute(shape[0], "notify-on-update-of-ranges") else "object", place)
        elif child(shape, "image") is not None:
            yield overlays.overlay("image", place, shape.findtext("{*}desc") or shape.findtext("{*}title") or text)
        elif ":drawing:" in str(shape.tag):
            yield overlays.overlay("text box" if text else "line" if name == "line" else "shape", place, text)


def _sheet_of(element: Element) -> Element | None:
    """The sheet that this is, or is a part of. None for a table of another kind, such as the data of a link."""
    table = element if str(element.tag).endswith("}table") else next(element.iterancestors("{*}table"), None)
    return table if table is not None and local_name(next(table.iterancestors())) == "spreadsheet" else None


def _choice(control: Element) -> tuple[str, bool, bool]:
    """Its label, whether it is checked, and whether it is an option button."""
    own = _attributes(control)
    is_checked = own.get("current-state") == "checked" or own.get("current-selected") == "true"
    return own.get("label", ""), is_checked, local_name(control) == "radio"


def _attributes(element: Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _has_text(paragraph: Element) -> bool:
    return any(text.strip() for text in paragraph.itertext())


def _implied_code(own: dict[str, str]) -> str:
    """The format of a cell that has a kind of value but no style for it."""
    if own.get("currency"):
        return f'General" {own["currency"]}"'
    return "0%" if own.get("value-type") == "percentage" else "General"
