"""XLSX, a row at a time.

calamine is not used here: it holds a sheet as a full rectangle, so one far cell exhausts memory, and it reads a
formula with no stored value as an empty cell.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, partial

from foldergate.formats import drawings
from foldergate.formats.package import Element, Part, attribute, child
from foldergate.formats.sheets import grid
from foldergate.formats.transcript import Transcript

# The built-in number formats that change what a number means. 27 to 36 and 50 to 58 are East Asian dates.
BUILT_IN = {
    **dict.fromkeys((9, 10), "0%"),
    **dict.fromkeys((*range(14, 18), 22, *range(27, 37), *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((*range(18, 22), 32, 33, 45, 47), "h:mm:ss"),
    46: "[h]:mm:ss",
}
DECORATION = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general')
ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def read(workbook: Part, transcript: Transcript) -> None:
    cells = Cells(workbook)
    for entry in workbook.root.iterfind("{*}sheets/{*}sheet"):
        if not (link_id := attribute(entry, "id")):  # an old macro module, which has no part
            continue
        sheet = workbook.follow(link_id)
        grid.add_sheet(transcript, entry.get("name", ""), entry.get("state", "visible") != "visible", cells.rows(sheet))
        for comments in sheet.related("comments"):
            for comment in comments.root.iter("{*}comment"):
                transcript.add(f"[comment on {comment.get('ref')}: {' '.join(_string(comment).split())}]")
        for drawing in sheet.related("drawing"):
            transcript.extend(f"[text box: {text}]" for text in drawings.paragraphs(drawing.root))


class Cells:
    def __init__(self, workbook: Part) -> None:
        self._strings = [_string(item) for part in workbook.related("sharedStrings") for item in part.stream("si")]
        properties = child(workbook.root, "workbookPr")
        from_1904 = properties is not None and properties.get("date1904") in ("1", "true")
        # XlsxWriter cannot calculate. It stores 0 for each formula, and asks whatever opens the file to do the work.
        calculation = child(workbook.root, "calcPr")
        self._is_uncalculated = calculation is not None and calculation.get("fullCalcOnLoad") in ("1", "true")
        self._styles: dict[str | None, Callable[[float], str]] = {}
        for styles in workbook.related("styles"):
            custom = styles.root.iterfind("{*}numFmts/{*}numFmt")
            codes = BUILT_IN | {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in custom}
            for index, style in enumerate(styles.root.iterfind("{*}cellXfs/{*}xf")):
                self._styles[str(index)] = _formatter(codes.get(int(style.get("numFmtId", 0)), ""), from_1904)

    def rows(self, sheet: Part) -> Iterator[grid.Row]:
        number = 0
        for row in sheet.stream("row"):
            number = int(row.get("r") or number + 1)  # positions may be left out where they follow on
            column, cells = 0, []
            for cell in row:
                address = cell.get("r")
                column = _column(address.rstrip("0123456789")) if address else column + 1
                if len(cell):
                    cells.append((column, self._text(cell)))
            yield number, cells

    def _text(self, cell: Element) -> str:
        kind, value, formula = cell.get("t"), None, None
        for element in cell:
            tag = str(element.tag)
            if tag.endswith("}v"):
                value = element.text or ""
            elif tag.endswith("}f"):
                formula = element.text or "(filled from another cell)"
            elif tag.endswith("}is"):
                return _string(element)
        if not value or (formula and value == "0" and self._is_uncalculated):
            gave_empty_text = kind == "str" and value == ""
            return grid.uncalculated(formula) if formula and not gave_empty_text else ""
        if kind is None or kind == "n":
            return self._styles.get(cell.get("s"), grid.number)(float(value))
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return grid.show(value in ("1", "true"))
        return value.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ") if kind == "d" else value


def _string(element: Element) -> str:
    for reading in list(element.iter("{*}rPh")):  # a phonetic guide to Japanese text, not part of it
        reading.clear()
    text = "".join([run.text or "" for run in element.iter("{*}t")])
    return ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text) if "_x" in text else text


@cache
def _column(letters: str) -> int:
    return _column(letters[:-1]) * 26 + int(letters[-1], 36) - 9 if letters else 0


def _formatter(code: str, from_1904: bool) -> Callable[[float], str]:
    code = DECORATION.sub("", code.lower()).partition(";")[0]
    if "[" in code:
        return partial(_moment, epoch=None)
    # With a place for a digit, the letters are a unit that was left unquoted, as in 0.00 DKK. But ss.00 is a time.
    if re.search("[ymdhs]", code) and not re.search("[0#]", re.sub(r"s[.,]0+", "", code)):
        epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
        return partial(_moment, epoch=epoch, has_date=bool(re.search("[yd]|mmm", code)))
    if "%" in code:
        return grid.percent
    if re.fullmatch("00+", code):  # postal codes and part numbers
        return lambda value: grid.show(value).zfill(len(code))
    return grid.number


def _moment(days: float, epoch: datetime | None, has_date: bool = False) -> str:
    """A date, a time of day or, with no epoch, a duration."""
    with suppress(OverflowError, ValueError):
        span = timedelta(milliseconds=round(days * 86_400_000))
        if epoch is None:
            return grid.show(span)
        if 0 <= days < 1 and not (has_date and epoch.year == 1904):
            return grid.show((epoch + span).time())
        if days >= 0:
            # Excel counts a 29 February 1900, which puts the days before it one out.
            return grid.show(epoch + span + timedelta(days=epoch.year == 1899 and days < 60))
    return grid.show(days)
