"""A table as an XLSX file that is sent while it is being made. Libraries need the whole table before the first byte."""

import itertools
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, cast
from xml.sax.saxutils import escape

Cells = Sequence[str | int | float]

_ROWS_A_SHEET = 1_000_000  # a spreadsheet holds 1,048,576
_ROWS_A_PIECE = 500
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"
MEDIA_TYPE = f"{_TYPES}.sheet"
# What XML cannot hold is written as _xFFFF_, so an underscore that would start such a code needs its own.
_NEEDS_CODE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{1,4}_)")
_SHEET_START = (
    f'<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView></sheetViews>'
    '<sheetFormatPr defaultColWidth="24" defaultRowHeight="15"/><sheetData>'
)


class _Output:
    """A file that cannot seek, so that zipfile never goes back to what was sent."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:
        self._pieces.append(piece)
        return len(piece)

    def flush(self) -> None:
        pass

    def take(self) -> bytes:
        taken, self._pieces = self._pieces, []
        return b"".join(taken)


def workbook(heading: Cells, rows: Iterator[Cells]) -> Iterator[bytes]:
    """Every string is a text cell, which no spreadsheet takes for a formula, a number or a date."""
    output = _Output()
    pieces = iter(lambda: list(itertools.islice(rows, _ROWS_A_PIECE)), [])
    piece, sheets = next(pieces, []), 0
    with zipfile.ZipFile(cast(IO[bytes], output), "w", zipfile.ZIP_DEFLATED) as archive:
        while piece or not sheets:
            sheets += 1
            with archive.open(f"xl/sheet{sheets}.xml", "w") as sheet:
                sheet.write((_SHEET_START + _row(heading)).encode())
                written = 0
                while piece and written < _ROWS_A_SHEET:
                    sheet.write("".join(map(_row, piece)).encode())
                    written += len(piece)
                    yield output.take()
                    piece = next(pieces, [])
                sheet.write(b"</sheetData></worksheet>")
        for name, content in _other_parts(range(1, sheets + 1)).items():
            archive.writestr(name, content)
    yield output.take()


def _row(cells: Cells) -> str:
    return f"<row>{''.join(map(_cell, cells))}</row>"


def _cell(value: str | int | float) -> str:
    if not isinstance(value, str):
        return f"<c><v>{value}</v></c>"
    text = _NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    return f'<c t="inlineStr"><is><t xml:space="preserve">{escape(text)}</t></is></c>' if text else "<c/>"


def _other_parts(numbers: range) -> dict[str, str]:
    def each(template: str) -> str:
        return "".join(template.format(n=number) for number in numbers)

    sheet_types = each(f'<Override PartName="/xl/sheet{{n}}.xml" ContentType="{_TYPES}.worksheet+xml"/>')
    sheets = each('<sheet name="Trail {n}" sheetId="{n}" r:id="r{n}"/>')
    sheet_links = each(f'<Relationship Id="r{{n}}" Type="{_RELATIONS}/worksheet" Target="sheet{{n}}.xml"/>')
    book_link = f'<Relationship Id="r1" Type="{_RELATIONS}/officeDocument" Target="xl/workbook.xml"/>'
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_PACKAGE}/content-types">'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/xl/workbook.xml" ContentType="{MEDIA_TYPE}.main+xml"/>{sheet_types}</Types>'
        ),
        "_rels/.rels": f'<Relationships xmlns="{_PACKAGE}/relationships">{book_link}</Relationships>',
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">'
            f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>"
        ),
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_PACKAGE}/relationships">{sheet_links}</Relationships>',
    }
