"""What every reader of workbooks gives: sheets of rows of typed values, with how each is shown. Places count from 1."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from foldergate.formats import symbols
from foldergate.formats.marks import PLAIN, Look, Span
from foldergate.formats.numbers.dates import Moment
from foldergate.formats.numbers.number_formats import NumberFormat, number_format

GENERAL = number_format("General")
MAX_COLUMNS = 16_384
ADDRESS = re.compile(r"\$?([A-Za-z]{1,3})\$?(\d+)")


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def parse(cls, reference: str) -> "Area | None":
        corners = [(int(row), column_number(letters)) for letters, row in ADDRESS.findall(reference)]
        return cls(*corners[0], *corners[-1]) if corners else None

    def __str__(self) -> str:
        first, last = f"{column_name(self.left)}{self.top}", f"{column_name(self.right)}{self.bottom}"
        return first if first == last else f"{first}:{last}"


class Font(NamedTuple):
    name: str = ""
    look: Look = PLAIN

    def span(self, text: str) -> Span:
        return Span(symbols.decode(text, self.name), self.look)

    @classmethod
    def of(cls, name: str, struck: bool, script: str) -> "Font":
        """Fonts that change no meaning all come out equal to `Font()`."""
        return cls(name if symbols.is_symbol_font(name) else "", Look(script, struck))


class Style(NamedTuple):
    number_format: NumberFormat = GENERAL
    font: Font = Font()


class RichText(NamedTuple):
    """Text in several fonts. A run with no font has the cell's."""

    runs: list[tuple[str, Font | None]]


class NoValue(NamedTuple):
    """What stands in a cell in the place of a value: an error, a picture, a formula that was never calculated."""

    text: str


Value = float | bool | str | Moment | RichText | NoValue


class Cell(NamedTuple):
    column: int
    value: Value
    style: Style = Style()
    hidden: bool = False  # it is in a hidden column, or under a merged cell
    merged: Area | None = None


class Row(NamedTuple):
    number: int
    cells: list[Cell]
    hidden: bool = False


class BlockColumn(NamedTuple):
    column: int
    style: Style
    kind: str | None  # the cells' attribute `t`
    stored: list[str]  # what each cell holds in the file
    value: Callable[[str], Value]
    hidden: bool = False

    @property
    def holds_numbers(self) -> bool:
        return self.kind in (None, "n")


class Block(NamedTuple):
    """Rows that differ only in their values, given column by column. None of their cells is merged."""

    numbers: list[int]
    columns: list[BlockColumn]
    hidden: bool

    def rows(self) -> Iterator[Row]:
        for index, number in enumerate(self.numbers):
            cells = [
                Cell(each.column, each.value(each.stored[index]), each.style, each.hidden) for each in self.columns
            ]
            yield Row(number, cells, self.hidden)


class Sheet(NamedTuple):
    """Read its rows, then its remarks, and only then ask for the next sheet: a reader may be streaming the file."""

    name: str
    hidden: bool
    rows: Iterator[Row | Block]
    remarks: Iterable[str] = ()  # lines for its comments and for what is drawn on top of it


def uncalculated(formula: str) -> NoValue:
    return NoValue(f"={formula} [formula with no stored value]" if formula else "[formula with no stored value]")


def rich_text(text: str, changes: Iterable[tuple[int, Font]]) -> str | RichText:
    """From the binary formats, which give the offset in UTF-16 units at which each font takes over."""
    starts: list[tuple[int, Font | None]] = [(0, None), *changes]
    if len(starts) == 1:
        return text
    data = text.encode("utf-16-le", "surrogatepass")
    starts.sort(key=lambda start: start[0])
    ends = [*(offset for offset, _ in starts[1:]), len(data)]
    pieces = ((data[2 * start : 2 * end], font) for (start, font), end in zip(starts, ends, strict=True))
    return RichText([(piece.decode("utf-16-le", "replace"), font) for piece, font in pieces])


@cache
def column_name(column: int) -> str:
    higher, letter = divmod(column - 1, 26)
    return (column_name(higher) if higher > 0 else "") + chr(ord("A") + letter)


@cache
def column_number(letters: str) -> int:
    return column_number(letters[:-1]) * 26 + int(letters[-1], 36) - 9 if letters else 0
