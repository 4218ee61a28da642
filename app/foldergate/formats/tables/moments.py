"""Dates and times as people write them.

dateutil and DuckDB's sniffer pick one order of day and month without saying that there was a choice. This gives both.
"""

import re
import unicodedata
from datetime import date, datetime, timedelta

from foldergate.formats.numbers.dates import date_of
from foldergate.formats.tables.values import Reading

# English, German, French, Spanish, Italian, Portuguese, Dutch and the Scandinavian languages, without accents.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt marts",
    "april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro desember",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"  # juin or juillet
}
_CLOCK = r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.?m\.?)?"
_TIME_AFTER_DATE = re.compile(rf"(?:t|,? (?:at |um )?){_CLOCK} ?(z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$")
_TIME = re.compile(_CLOCK)
_DURATION = re.compile(r"-?\d{1,6}:[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?")
_WEEKDAY = re.compile(
    r"^(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? |[a-z-]+\.?, (?=\d+\D))"
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年년] ?)(\d\d?)(?:[-/.月월] ?)(\d\d?)[.日일]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_FILLERS = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de|del)\b")
_LAST_SHORT_YEAR = 49  # as in Excel today

_SHORT_YEARS = f"has two-digit years, read as {1901 + _LAST_SHORT_YEAR} to {2000 + _LAST_SHORT_YEAR}"
IN_UTC = "has times with an offset, converted to UTC"
_MONTHS_ONLY = "has months with no day, read as the first of the month"
_SERIALS = "has numbers such as 45292, read as Excel's count of days since 1900"


def read_date(text: str) -> Reading | None:
    text = _simplified(text)
    clock = _TIME_AFTER_DATE.search(text)
    try:
        since_midnight = _since_midnight(*clock.groups("")[:5]) if clock else timedelta()
        if not (reading := _day(_WEEKDAY.sub("", text[: clock.start()] if clock else text))) or not clock:
            return reading
        offset = timedelta(hours=int(clock[8] or 0), minutes=int(clock[9] or 0))
        since_midnight += offset if clock[7] == "-" else -offset
        usual, other = (day and _written(datetime.fromisoformat(day) + since_midnight) for day in reading[:2])
    except (ValueError, OverflowError):
        return None
    return Reading(usual, other, remark=IN_UTC if offset else reading.remark)


def read_date_or_count(text: str) -> Reading | None:
    """For a column whose name says that it holds dates, where 20240131 and 45322 are dates too."""
    text = text.strip()
    if re.fullmatch(r"(19|20)\d{6}", text, re.ASCII):
        return read_date(f"{text[:4]}-{text[4:6]}-{text[6:]}")
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text, re.ASCII):
        day = _written(date_of(float(text.replace(",", ".")), from_1904=False))
        return Reading(day, day, remark=_SERIALS)
    return read_date(text)


def read_time(text: str) -> Reading | None:
    """A time of day, or a length of time such as 37:30."""
    text = _simplified(text)
    if _DURATION.fullmatch(text):
        is_short = text.count(":") == 1
        written = f"{text}:00" if is_short else text
        return Reading(written, written, remark="has times such as 1:30, read as hours and minutes" if is_short else "")
    if not (clock := _TIME.fullmatch(text)):
        return None
    try:
        written = str(_since_midnight(*clock.groups("")))
    except ValueError:
        return None
    return Reading(written, written)


def _simplified(text: str) -> str:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = unicodedata.normalize("NFC", "".join(sign for sign in letters if not unicodedata.combining(sign)))
    return " ".join(text.lower().split())


def _since_midnight(hours: str, minutes: str, seconds: str, fraction: str, half: str) -> timedelta:
    if int(hours) > (12 if half else 23) or int(minutes) > 59 or int(seconds or 0) > 59:
        raise ValueError
    hour = int(hours) % 12 + (12 if half == "p" else 0) if half else int(hours)
    return timedelta(0, hour * 3600 + int(minutes) * 60 + int(seconds or 0), int(fraction[:6].ljust(6, "0")))


def _day(text: str) -> Reading | None:
    if match := _YEAR_FIRST.fullmatch(text):
        year = match[1]
        usual = other = _date(year, int(match[2]), match[3])
    elif match := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = match.groups()
        if mark == "." and len(year) == 2 and len(first + second) < 4:  # 1.2.10 is a version or a paragraph
            return None
        usual, other = _date(year, int(first), second), _date(year, int(second), first)
    else:
        return _day_with_name(text)
    return Reading(usual, other, remark=_SHORT_YEARS if len(year) == 2 else "") if usual or other else None


def _day_with_name(text: str) -> Reading | None:
    if len(text) > 40 or re.search(r"[^a-z0-9 ,./'-]", text):
        return None
    text = _FILLERS.sub(" ", text)
    names, counts = re.findall("[a-z]+", text), re.findall("[0-9]+", text)
    if len(names) != 1 or names[0] not in _MONTHS:
        return None
    remark = ""
    if len(counts) == 1 and len(counts[0]) == 4:
        counts, remark = ["1", counts[0]], _MONTHS_ONLY
    if len(counts) != 2:
        return None
    day, year = counts[::-1] if len(counts[0]) == 4 else counts
    written = _date(year, _MONTHS[names[0]], day) if len(year) in (2, 4) and len(day) <= 2 else None
    return Reading(written, written, remark=_SHORT_YEARS if len(year) == 2 else remark) if written else None


def _date(year: str, month: int, day: str) -> str | None:
    century = 0 if len(year) == 4 else 2000 if int(year) <= _LAST_SHORT_YEAR else 1900
    try:
        return date(century + int(year), month, int(day)).isoformat()
    except ValueError:
        return None


def _written(moment: datetime) -> str:
    return moment.isoformat(" ").removesuffix(" 00:00:00")
