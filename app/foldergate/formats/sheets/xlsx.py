"""XLSX, a row at a time.

calamine is not used here: it gives no number formats, fonts or hidden rows, holds a sheet as a full rectangle, so that
one far cell exhausts memory, and reads a formula with no stored value as an empty cell.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from functools import partial

from foldergate.formats.marks import LOWERED, RAISED
from foldergate.formats.numbers.format_codes import BUILT_IN
from foldergate.formats.numbers.number_formats import number_format
from foldergate.formats.package import Element, Part, attribute, child, is_on, is_set
from foldergate.formats.sheets import blocks, grid, overlays
from foldergate.formats.sheets.cells import (
    Area,
    Block,
    BlockColumn,
    Cell,
    Font,
    NoValue,
    RichText,
    Row,
    Sheet,
    Style,
    Value,
    column_number,
    uncalculated,
)
from foldergate.formats.sheets.layout import Layout
from foldergate.formats.transcript import Transcript

ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
MERGE = re.compile(rb"""mergeCell\s[^<>]*?\bref\s*=\s*["']([^"'<>]*)["']""")
SCRIPTS = {"superscript": RAISED, "subscript": LOWERED}
NO_STYLE = Style()


def read(workbook: Part, transcript: Transcript) -> None:
    grid.write_long(sheets(workbook), transcript)


def sheets(workbook: Part) -> Iterator[Sheet]:
    reader = Reader(workbook)
    # edit_cells leaves this mark. Until Excel has saved the file again, a chart's copy of its cells may be outdated.
    is_edited = workbook.root.find("{*}calcPr[@calcId='0']") is not None
    for entry in workbook.root.iterfind("{*}sheets/{*}sheet"):
        if not (link_id := attribute(entry, "id")):  # an old macro module, which has no part
            continue
        sheet = workbook.follow(link_id)
        is_hidden = entry.get("state", "visible") != "visible"
        yield Sheet(entry.get("name", ""), is_hidden, reader.rows(sheet), _remarks(sheet, is_edited))


class Reader:
    def __init__(self, workbook: Part) -> None:
        self._strings = [text_of_item(item) for part in workbook.related("sharedStrings") for item in part.stream("si")]
        # XlsxWriter cannot calculate. It stores 0 for each formula, and asks whatever opens the file to do the work.
        self._is_uncalculated = is_set(child(workbook.root, "calcPr"), "fullCalcOnLoad")
        self._pictures = overlays.cell_pictures(workbook)
        from_1904 = is_set(child(workbook.root, "workbookPr"), "date1904")
        self._styles = {
            str(index): style
            for part in workbook.related("styles")
            for index, style in enumerate(_styles(part.root, from_1904))
        }

    def rows(self, sheet: Part) -> Iterator[Row | Block]:
        layout = Layout(_merges(sheet))
        number = 0
        with sheet.package.open(sheet.name, again=True) as stream:
            for found in blocks.scan(stream, self._may_repeat):
                if isinstance(found, blocks.Repeats):
                    block = self._block(found)
                    number = block.numbers[-1]
                    yield from layout.apply_to_block(block)
                elif str(found.tag).endswith("row"):
                    number = int(found.get("r") or number + 1)  # positions may be left out where they follow on
                    cells = [
                        Cell(column, self._value(cell, style), style) for column, cell, style in self._cells(found)
                    ]
                    yield layout.apply(Row(number, cells, _is_hidden(found, "ht")))
                elif _is_hidden(found, "width"):
                    layout.hide_columns(int(found.get("min", 0)), int(found.get("max", 0)))

    def _cells(self, row: Element) -> Iterator[tuple[int, Element, Style]]:
        column = 0
        for cell in row:
            address = cell.get("r")
            column = column_number(address.rstrip("0123456789")) if address else column + 1
            if len(cell):
                yield column, cell, self._styles.get(cell.get("s") or "0", NO_STYLE)

    def _may_repeat(self, row: Element) -> bool:
        """Not if a cell's meaning may depend on more than its kind, style and value."""
        has_doubtful_formulas = self._is_uncalculated and row.find("*/{*}f") is not None
        return not has_doubtful_formulas and not any(cell.get("vm") for cell in row)

    def _block(self, repeats: blocks.Repeats) -> Block:
        numbers, *values = repeats.stored
        columns = []
        for (column, cell, style), stored in zip(self._cells(repeats.model), values, strict=True):
            kind = cell.get("t") if child(cell, "is") is None else "inlineStr"
            columns.append(BlockColumn(column, style, kind, stored, partial(self._stored_value, kind, style)))
        return Block(list(map(int, numbers)), columns, _is_hidden(repeats.model, "ht"))

    def _value(self, cell: Element, style: Style) -> Value:
        kind, value, formula = cell.get("t"), None, None
        for element in cell:
            tag = str(element.tag)
            if tag.endswith("}v"):
                value = element.text or ""
            elif tag.endswith("}f"):
                formula = element.text or "(filled from another cell)"
            elif tag.endswith("}is"):
                return text_of_item(element)
        if not value or (formula and value == "0" and self._is_uncalculated):
            gave_empty_text = kind == "str" and value == ""
            return uncalculated(formula) if formula and not gave_empty_text else ""
        if kind == "e" and cell.get("vm") in self._pictures:
            return NoValue(self._pictures[cell.get("vm", "")])
        return self._stored_value(kind, style, value)

    def _stored_value(self, kind: str | None, style: Style, value: str) -> Value:
        if kind is None or kind == "n":
            with suppress(ValueError):  # some programs store text without saying so
                return style.number_format.typed(float(value))
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return value in ("1", "true")
        if kind == "e":
            return NoValue(value)
        if kind == "d":
            with suppress(ValueError):
                return datetime.fromisoformat(value) if "-" in value else time.fromisoformat(value)
        return unescaped_text(value)


def _styles(root: Element, from_1904: bool) -> Iterator[Style]:
    custom = root.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILT_IN | {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in custom}
    fonts = dict(enumerate(map(_font, root.iterfind("{*}fonts//{*}font"))))
    for style in root.iterfind("{*}cellXfs//{*}xf"):
        if not str(next(style.iterancestors()).tag).endswith("}Fallback"):  # a second copy, for older programs
            code = codes.get(int(style.get("numFmtId", 0)), "")
            yield Style(number_format(code, from_1904), fonts.get(int(style.get("fontId", 0)), Font()))


def _font(properties: Element) -> Font:
    values = {str(each.tag).rpartition("}")[2]: each.get("val", "") for each in properties}
    name = values.get("name") or values.get("rFont", "")
    return Font.of(name, is_on(child(properties, "strike")), SCRIPTS.get(values.get("vertAlign", ""), ""))


def text_of_item(item: Element) -> str | RichText:
    """Leaves out rPh, a phonetic guide to Japanese text that is not part of it."""
    runs: list[tuple[str, Font | None]] = []
    for element in item:
        tag = str(element.tag)
        if tag.endswith("}t"):
            runs.append((unescaped_text(element.text or ""), None))
        elif tag.endswith("}r"):
            properties = child(element, "rPr")
            runs.append(
                (unescaped_text(element.findtext("{*}t", "")), None if properties is None else _font(properties))
            )
    return runs[0][0] if len(runs) == 1 and runs[0][1] is None else RichText(runs)


def unescaped_text(text: str) -> str:
    if "_x" not in text:
        return text
    units = ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")  # an emoji is two escapes


def _is_hidden(element: Element, size: str) -> bool:
    return is_set(element, "hidden") or element.get(size) in ("0", "0.0")


def _merges(sheet: Part) -> Iterator[Area]:
    """They are listed after the cells. Searching the bytes for them costs a small part of what parsing twice would."""
    rest = b""
    with sheet.package.open(sheet.name) as stream:
        while piece := stream.read(2**20):
            whole, _, rest = (rest + piece.replace(b"\0", b"")).rpartition(b">")  # without NULs, UTF-16 is ASCII too
            rest = rest[-1024:]
            yield from filter(None, (Area.parse(reference.decode()) for reference in MERGE.findall(whole)))


def _remarks(sheet: Part, is_edited: bool) -> Iterator[str]:
    for comments in sheet.related("comments"):
        for comment in comments.root.iter("{*}comment"):
            for text in comment.iterchildren("{*}text"):
                yield overlays.comment(comment.get("ref", ""), grid.shown(Cell(0, text_of_item(text))))
    yield from overlays.drawn_on(sheet, is_edited)
