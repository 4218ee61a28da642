"""How every kind of spreadsheet is written out: a line a row, and each cell under its own address."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache

from foldergate.formats.transcript import Transcript

Row = tuple[int, Iterable[tuple[int, str]]]  # the row's number, and (column, text) for its cells; both count from 1


def add_sheet(transcript: Transcript, name: str, hidden: bool, rows: Iterable[Row]) -> None:
    transcript.mark(f"sheet {name}", "hidden" if hidden else "")
    empty = True
    for row, cells in rows:
        shown = [f"{column_name(column)}{row}: {text}" for column, cell in cells if (text := cell.strip())]
        if shown:
            transcript.add(" ↵ ".join(" | ".join(shown).splitlines()))
            empty = False
    if empty:
        transcript.add("[no cells with content]")


@cache
def column_name(column: int) -> str:
    higher, letter = divmod(column - 1, 26)
    return (column_name(higher) if higher > 0 else "") + chr(ord("A") + letter)


def uncalculated(formula: str) -> str:
    return f"={formula} [formula with no stored value]"


def number(value: float) -> str:
    if value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    text = f"{value:.15g}"  # a spreadsheet's own precision, which hides the noise of binary fractions
    return f"{Decimal(text):f}" if "e" in text and 1e-10 < abs(value) < 1 else text


def show(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            return number(value)
        case datetime():
            return value.date().isoformat() if value.time() == time() else f"{value.date()} {show(value.time())}"
        case time():
            return value.isoformat("milliseconds" if value.microsecond else "seconds")
        case date():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value < timedelta() else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def percent(value: float) -> str:
    return f"{show(value * 100)}%"
