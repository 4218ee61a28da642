"""Dates and times, which a workbook stores as a count of days. They are written in ISO 8601, which has one reading."""

import calendar
import re
from datetime import datetime, time, timedelta

Moment = datetime | time | timedelta
EPOCH_1900, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)


def span_of(days: float) -> timedelta:
    return timedelta(milliseconds=round(days * 86_400_000))


def date_of(days: float, from_1904: bool) -> datetime:
    if from_1904:
        return EPOCH_1904 + span_of(days)
    # Excel counts a 29 February 1900, which puts the days before it one out.
    return EPOCH_1900 + span_of(days + 1 if 0 < days < 60 else days)


def written(moment: Moment) -> str:
    if isinstance(moment, datetime):
        day = moment.date().isoformat()
        return day if moment.time() == time() else f"{day} {written(moment.time())}"
    if isinstance(moment, time):
        return moment.isoformat("milliseconds" if moment.microsecond else "seconds")
    seconds, milliseconds = divmod(round(abs(moment.total_seconds()) * 1000), 1000)
    minutes, seconds = divmod(seconds, 60)
    text = f"{'-' if moment < timedelta() else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return f"{text}.{milliseconds:03}" if milliseconds else text


def part(date: datetime, code: str) -> str:
    """A year, month or day as a code such as yy, mmm or dddd writes it, with English names."""
    if code[0] == "y":
        return str(date.year) if len(code) > 2 else f"{date.year % 100:02}"
    if re.fullmatch("mm?|dd?", code):
        return str(date.month if code[0] == "m" else date.day).zfill(len(code))
    name = calendar.month_name[date.month] if code[0] == "m" else calendar.day_name[date.weekday()]
    return name[: {3: 3, 5: 1}.get(len(code))]
