"""The text that a caller enters in cells, and which of it is a number or a date."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from foldergate.errors import Refusal
from foldergate.formats.numbers.dates import EPOCH_1900, EPOCH_1904

MAX_ROWS = 1_048_576
MAX_CHARACTERS = 32_767
_EXACT_DIGITS = 15  # Excel changes any further digit to 0
_GENERAL_DIGITS = 11  # a longer whole number is shown as 1.2E+11, unless it has a format
_FIELD = re.compile(r'(?:"((?:[^"]|"")*+)"(?=[\t\n]|\Z)|[^\t\n]*)')
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(?:\.([0-9]+))?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,3})?)?)?")
_TIME = re.compile(r"([0-9]{1,4}):([0-5][0-9])(?::([0-5][0-9]))?")
_FIRST_DAY = datetime(1900, 3, 1)  # programs disagree on how to count the days before it


class Number(NamedTuple):
    value: float
    code: str = ""  # the number format that it needs in order to look as it was entered
    is_date: bool = False


def clipboard(text: str) -> list[list[str]]:
    """Rows of cells. Quotation marks around a cell are text, unless they protect a tab, a line end or each other."""
    text = re.sub(r"\r\n?", "\n", text).removesuffix("\n")
    rows: list[list[str]] = [[]]
    position = 0
    while position <= len(text):
        field = _FIELD.match(text, position)
        assert field
        is_quoted = field[1] is not None and re.search('[\t\n"]', field[1])
        rows[-1].append(field[1].replace('""', '"') if is_quoted else field[0])
        if text.startswith("\n", field.end()):
            rows.append([])
        position = field.end() + 1
    return rows


def check_length(text: str, address: str) -> None:
    if len(text.encode("utf-16-le", "surrogatepass")) > 2 * MAX_CHARACTERS:
        raise Refusal(f"The text for {address} is longer than the {MAX_CHARACTERS:,} characters that a cell holds.")


def number(text: str, from_1904: bool = False) -> Number | None:
    """The plain number or ISO date that the text is, if a cell can hold that without losing any of it."""
    if plain := _NUMBER.fullmatch(text):
        whole, fraction, value = plain[1], plain[2] or "", float(text)
        digits = len((whole + fraction.rstrip("0")).lstrip("0"))
        is_exact = digits <= _EXACT_DIGITS or (bool(fraction) and repr(value) == text)
        if is_exact and text != "-0" and len(fraction) <= 2 * _EXACT_DIGITS:
            return Number(value, "0" if len(whole) > _GENERAL_DIGITS and not fraction else "")
    elif date := _DATE.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            if moment >= (EPOCH_1904 if from_1904 else _FIRST_DAY):
                code = "yyyy-mm-dd" + (" hh:mm" if date[1] else "") + (":ss" if date[2] else "")
                return Number(day_number(moment, from_1904), code, is_date=True)
    return None


def time_of_day(text: str) -> Number | None:
    if not (time := _TIME.fullmatch(text)):
        return None
    return Number(timedelta(hours=int(time[1]), minutes=int(time[2]), seconds=int(time[3] or 0)) / timedelta(days=1))


def day_number(moment: datetime, from_1904: bool) -> float:
    return (moment - (EPOCH_1904 if from_1904 else EPOCH_1900)) / timedelta(days=1)
