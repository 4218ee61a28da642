"""The job that makes a workbook from CSV: one sheet, with a header that stays in view and has filters."""

import csv
import io
import re
import unicodedata
from typing import NamedTuple

from foldergate.errors import Refusal
from foldergate.formats.repacking import pack
from foldergate.formats.sheet_edits import entries, markup, new_parts
from foldergate.formats.sheet_edits.markup import Tag
from foldergate.formats.sheet_edits.new_parts import Look
from foldergate.formats.sheets.cells import MAX_COLUMNS, Area, column_name
from foldergate.processes.protocol import Reply

MAX_CELLS = 2_000_000
_NARROWEST, _WIDEST = 9, 60  # in characters; longer text wraps
_LINE_POINTS, _HIGHEST = 15, 409
_ROWS_LOOKED_AT = 100
_FILTER_BUTTON = 3
_DECIMAL = re.compile(r"-?[0-9]+(?:\.([0-9]+))?")
_CONVERTED_WHEN_EDITED = re.compile(r"[-+=@'0-9]")


class Column(NamedTuple):
    width: int
    code: str  # for its numbers
    is_numeric: bool


def from_csv(data: bytes) -> Reply:
    """`data` is UTF-8. The details are remarks for the caller."""
    rows = _records(data.decode().removeprefix("\ufeff"))
    width = max(map(len, rows), default=0)
    if len(rows) > entries.MAX_ROWS or width > MAX_COLUMNS or len(rows) * width > MAX_CELLS:
        limits = f"{entries.MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        raise Refusal(f"content has {len(rows):,} rows of {width:,} cells. A new workbook can have {limits}.")
    columns = [_column([row[index] if index < len(row) else "" for row in rows]) for index in range(width)]
    looks = {Look(): 0}
    written = []
    for number, row in enumerate(rows, 1):
        texts = row + [""] * (width - len(row)) if number == 1 else row
        cells = (_cell(number, index, text, columns[index - 1], looks) for index, text in enumerate(texts, 1))
        written.append(f'<row r="{number}"{_height(row)}>{"".join(cells)}</row>'.encode())
    area = Area(1, 1, len(rows), width) if width else None
    parts = new_parts.parts(written, area, [column.width for column in columns], list(looks))
    remarks = [f"Sheet1 has the cells {area}"] if area else []
    if any(text.startswith("=") for row in rows for text in row):
        remarks.append("cells that start with = are text: edit_cells with formulas=true enters formulas")
    return Reply(remarks, pack(parts))


def _records(text: str) -> list[list[str]]:
    header = re.sub('"[^"]*"', "", text[: 2**16]).partition("\n")[0]
    separator = next((sign for sign in "\t,;" if sign in header), ",")
    if separator == "\t":
        return entries.clipboard(text)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a cell that is too long is named later
    reader = csv.reader(io.StringIO(text.rstrip("\r\n"), newline=""), delimiter=separator, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error:
        advice = 'Put a cell in quotation marks if it holds one, and double that one: "5"" pipe"'
        raise Refusal(f"content is not valid CSV: row {len(rows) + 1} has a stray quotation mark. {advice}.") from None
    return rows


def _column(texts: list[str]) -> Column:
    width = max(_length(texts[0]) + _FILTER_BUTTON, *map(_length, texts)) + 2
    fractions = [found[1] or "" for text in texts[1:] if (found := _DECIMAL.fullmatch(text))]
    places = {len(fraction) for fraction in fractions if fraction}
    # 12.50 would otherwise show as 12.5.
    is_padded = any(fraction.endswith("0") for fraction in fractions)
    code = "0." + "0" * max(places) if is_padded and len(places) == 1 else ""
    first = [text for text in texts[1:_ROWS_LOOKED_AT] if text]
    return Column(min(max(width, _NARROWEST), _WIDEST), code, bool(first) and all(map(entries.number, first)))


def _length(text: str) -> int:
    if text.isascii() and "\n" not in text:
        return len(text)
    lines = text[: entries.MAX_CHARACTERS].split("\n")
    return max(sum(2 if unicodedata.east_asian_width(sign) in "WF" else 1 for sign in line) for line in lines)


def _height(texts: list[str]) -> str:
    """LibreOffice does not make room for wrapped text by itself when it opens the file."""
    wrapped = [text for text in texts if "\n" in text or len(text) > _WIDEST // 2]
    lines = [sum(_length(line) // _WIDEST + 1 for line in text.split("\n")) for text in wrapped]
    return f' ht="{min(max(lines) * _LINE_POINTS, _HIGHEST)}"' if max(lines, default=1) > 1 else ""


def _cell(row: int, index: int, text: str, column: Column, looks: dict[Look, int]) -> str:
    address, is_header = f"{column_name(index)}{row}", row == 1
    if not text and not is_header:
        return ""
    if number := entries.number(text):
        look = Look(number.code or ("" if is_header else column.code), is_header)
        kind, content = "", f"<v>{markup.number(number.value)}</v>"
    else:
        entries.check_length(text, address)
        wraps = "\n" in text or (column.width == _WIDEST and _length(text) > _WIDEST - 2)
        look = Look("", is_header, wraps, stays_text=bool(_CONVERTED_WHEN_EDITED.match(text)))
        kind, content = (' t="inlineStr"', Tag({}, markup.text_element(text)).written("is")) if text else ("", "")
    if is_header and column.is_numeric:
        look = look._replace(is_over_numbers=True)
    return f'<c r="{address}" s="{looks.setdefault(look, len(looks))}"{kind}>{content}</c>'
