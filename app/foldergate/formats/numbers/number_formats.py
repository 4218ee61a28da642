"""A cell's value as its number format shows it: with its currency, unit, sign and zeros.

The libraries for this round as Excel does and write dates in the order of one country, so that 1.005 reads as 1.01 and
03/04/24 as either of two days. Here a value keeps every digit, and a date is ISO 8601.
"""

import math
import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import lru_cache

from foldergate.formats import marks
from foldergate.formats.numbers import dates
from foldergate.formats.numbers.digits import Digits, general
from foldergate.formats.numbers.format_codes import Condition, Section, Token, sections

MINUS_SIGNS = "-−–(<▲△▼▽↓"
LONGEST_TIME = 10_000  # days; a larger value under a format such as h:mm is a date whose day is not shown


class Pattern:
    """One section of a format: the one for negative numbers, say."""

    def __init__(self, section: Section) -> None:
        self.condition = section.condition
        self._tokens = section.tokens
        codes = [token.text.lower() for token in section.tokens if token.kind == "date"]
        shape = "".join("x" if kind == "text" and text not in ":.," else text for kind, text in section.tokens).lower()
        # With a place for a digit, the letters are a unit that was left unquoted, as in 0.00 DKK. But ss.00 is a time.
        has_digits = section.has("general") or bool(re.search("[0#?]", re.sub(r"(ss|(?<!x)s)[.,]0+", "", shape)))
        self.is_duration = section.has("elapsed")
        self.is_moment = self.is_duration or (bool(codes) and not has_digits)
        has_time = any(code[0] in "hs" for code in codes)
        self.has_date = any(code[0] in "yd" or code.startswith("mmm") for code in codes) or not has_time
        self._omits_day = not has_time and "d" not in codes and "dd" not in codes
        self.digits = Digits(section.tokens) if has_digits and not self.is_moment else None
        self.text = "".join(token.text for token in section.tokens if token.kind == "text").strip()
        # Accounting formats write zero as a dash, followed by places that stay blank.
        self._has_dash_for_zero = not re.search("0|general", shape) and any(dash in self.text for dash in "-–—")

    def write_date(self, date: datetime) -> str:
        if not self._omits_day:
            return dates.written(date)
        parts = (dates.part(date, text.lower()) if kind == "date" else text for kind, text in self._tokens)
        return _shown_as(dates.written(date), "".join(parts))

    def write_number(self, value: float) -> str:
        """Without a minus sign, unless the pattern has one of its own."""
        if value == 0 and self._has_dash_for_zero:
            return _shown_as("0", self.text)
        if self.digits:
            return self.digits.write(abs(value)).strip()
        if self.is_moment:
            return general(value)  # too large or small for a date
        return _shown_as(general(value), "".join(token.text for token in self._tokens))


class NumberFormat:
    def __init__(self, code: str, from_1904: bool) -> None:
        self._from_1904 = from_1904
        parts = sections(code or "General")
        self._for_text = next((part.tokens for part in parts if part.has("@")), parts[3].tokens if parts[3:] else None)
        for_numbers = [part for part in parts[:3] if not part.has("@")] or sections("General")
        self._patterns = [Pattern(part) for part in for_numbers]
        self._has_conditions = any(pattern.condition for pattern in self._patterns)
        self.is_general = parts == [Section([Token("general", "General")])]
        self.has_moments = any(pattern.is_moment for pattern in self._patterns)

    def typed(self, value: float) -> float | dates.Moment:
        """The number as a date, time or duration, if the format says that it is one."""
        if not self.has_moments or not (pattern := self._pattern(value)).is_moment:
            return value
        with suppress(OverflowError, ValueError):
            span = dates.span_of(value)
            if pattern.is_duration or (not pattern.has_date and not 0 <= span.days < 1 and value < LONGEST_TIME):
                return span
            if span.days == 0 and not (pattern.has_date and self._from_1904):
                return (dates.EPOCH_1900 + span).time()
            if value >= 0:
                return dates.date_of(value, self._from_1904)
        return value

    def show(self, value: float | dates.Moment) -> str:
        if isinstance(value, datetime):
            first = self._patterns[0]
            return first.write_date(value) if first.is_moment else dates.written(value)
        if isinstance(value, time | timedelta):
            return dates.written(value)
        if self.is_general or not math.isfinite(value):
            return general(value)
        return self._negative(value) if value < 0 else self._pattern(value).write_number(value)

    def show_text(self, text: str) -> str:
        if self._for_text is None or not text:
            return text
        shown = "".join(text if token.kind == "@" else token.text for token in self._for_text)
        return shown if any(token.kind == "@" for token in self._for_text) else _shown_as(text, shown)

    def _pattern(self, value: float) -> Pattern:
        patterns = self._patterns
        if self._has_conditions:
            usual = [Condition(">", 0), Condition("<", 0)] if len(patterns) == 3 else [Condition(">=", 0)]
            for pattern, default in zip(patterns[:-1], usual, strict=False):
                if (pattern.condition or default).holds(value):
                    return pattern
            last = patterns[-1]
            return last if last.condition is None or last.condition.holds(value) else ANY_NUMBER
        if value < 0 and len(patterns) > 1:
            return patterns[1]
        return patterns[2] if value == 0 and len(patterns) > 2 else patterns[0]

    def _negative(self, value: float) -> str:
        pattern, positive = self._pattern(value), self._pattern(1).text
        shown = pattern.write_number(value)
        if not pattern.digits or any(pattern.text.count(sign) > positive.count(sign) for sign in MINUS_SIGNS):
            return shown
        if pattern.text == positive:  # at most a colour tells it from a positive number
            return f"-{shown}"
        return _shown_as(general(value), shown)  # as in 5 Cr, whose sign only the author knows


ANY_NUMBER = Pattern(sections("General")[0])


@lru_cache(maxsize=1024)
def number_format(code: str, from_1904: bool = False) -> NumberFormat:
    return NumberFormat(code, from_1904)


def _shown_as(value: str, shown: str) -> str:
    """For a format that shows something else than the value, or nothing."""
    shown = " ".join(shown.split())
    if shown == value:
        return value
    return f"{value} [shown as {shown}]" if shown else marks.hidden(value)
