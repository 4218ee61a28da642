"""References in formulas, such as 'Q1 sales'!$B2:C9, and how they change when a formula is filled to another cell."""

import re
from typing import NamedTuple

import formualizer

from foldergate.formats.sheet_edits.entries import MAX_ROWS
from foldergate.formats.sheets.cells import MAX_COLUMNS, Area, column_name, column_number

_SHEET = re.compile(r"(?:'((?:[^']|'')+)'|((?:\[[^\]]*\])?[^'!\[]*))!(.+)", re.DOTALL)
_CORNER = re.compile(r"(?:(\$?)([A-Za-z]{1,3}))?(?:(\$?)([0-9]{1,7}))?")


class Line(NamedTuple):
    """A row or a column of a reference."""

    number: int
    is_fixed: bool

    def moved(self, by: int, last: int) -> int:
        return self.number if self.is_fixed else (self.number + by - 1) % last + 1


class Range(NamedTuple):
    rows: tuple[Line, ...]  # none for whole columns, one for a single cell
    columns: tuple[Line, ...]

    @classmethod
    def parse(cls, text: str) -> "Range | None":
        parts = text.split(":")
        corners = [corner for part in parts if (corner := _CORNER.fullmatch(part))]
        rows = tuple(Line(int(corner[4]), bool(corner[3])) for corner in corners if corner[4])
        columns = tuple(Line(column_number(corner[2]), bool(corner[1])) for corner in corners if corner[2])
        if (len(parts), len(rows), len(columns)) not in ((1, 1, 1), (2, 2, 2), (2, 2, 0), (2, 0, 2)):
            return None
        fits = all(0 < row.number <= MAX_ROWS for row in rows) and all(each.number <= MAX_COLUMNS for each in columns)
        return cls(rows, columns) if fits else None  # a name such as YTD2024 lies beyond the last column

    @classmethod
    def fixed(cls, area: Area) -> "Range":
        return cls((Line(area.top, True), Line(area.bottom, True)), (Line(area.left, True), Line(area.right, True)))

    @property
    def is_one_cell(self) -> bool:
        return len(set(self.rows)) == len(set(self.columns)) == 1

    def area(self, down: int = 0, across: int = 0) -> Area:
        top, bottom = _ends(self.rows, down, MAX_ROWS)
        left, right = _ends(self.columns, across, MAX_COLUMNS)
        return Area(top, left, bottom, right)

    def template(self, across: int = 0) -> str:
        """Its text with {} in the place of each row's number."""
        rows = ["${}" if row.is_fixed else "{}" for row in self.rows] or ["", ""]
        columns = [
            ("$" if each.is_fixed else "") + column_name(each.moved(across, MAX_COLUMNS)) for each in self.columns
        ]
        return ":".join(column + row for column, row in zip(columns or ["", ""], rows, strict=True))

    def __str__(self) -> str:
        return self.template().format(*(row.number for row in self.rows))


def _ends(lines: tuple[Line, ...], by: int, last: int) -> tuple[int, int]:
    if not lines:
        return 1, last
    one, other = lines[0].moved(by, last), lines[-1].moved(by, last)
    return (one, other) if one <= other else (other, one)


def split_sheet(reference: str) -> tuple[str, str]:
    """The sheet, which is empty if none is named, and the rest."""
    if found := _SHEET.fullmatch(reference):
        return (found[1] or "").replace("''", "'") or found[2], found[3]
    return "", reference


def address(sheet: str, area: Area) -> str:
    quoted = sheet if re.fullmatch(r"[^\W\d]\w*", sheet) else "'" + sheet.replace("'", "''") + "'"
    return f"{quoted}!{area}"


class Fillable:
    """A formula's text, for the cell that it was written for and for any other. Raises TokenizerError."""

    def __init__(self, text: str) -> None:
        self._pieces: list[str | Range] = []
        self._rows: list[Line] = []
        self._templates: dict[int, str] = {}
        for token in formualizer.tokenize(f"={text}").tokens():
            rest = split_sheet(token.value)[1]
            found = Range.parse(rest) if token.subtype == formualizer.TokenSubType.Range else None
            plain = token.value.removesuffix(rest) if found else token.value
            self._pieces.append(plain.replace("{", "{{").replace("}", "}}"))
            if found:
                self._pieces.append(found)
                self._rows += found.rows

    def moved(self, down: int, across: int) -> str:
        if across not in self._templates:
            texts = (piece if isinstance(piece, str) else piece.template(across) for piece in self._pieces)
            self._templates[across] = "".join(texts)
        return self._templates[across].format(*[row.moved(down, MAX_ROWS) for row in self._rows])
