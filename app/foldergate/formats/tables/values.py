"""What the text of one cell can mean."""

import re
from typing import NamedTuple

# A workbook or JSON stores numbers as such, always with a point. A text of theirs that could be taken for one is
# handed on behind this mark, as it may have been typed in any style.
TYPED_IN = " "

PERCENTAGES = "has percentages, read as fractions: 12% is 0.12"

_MISSING = re.compile(
    r"(?i)[-–—.?*x…:]*|[$€£]\s*[-–—]|[-–—]\s*[$€£]|n[./]?\s?[adv]\.?|k\.\s?a\.|nan|nat|null|none|nil|\\n|tb[acd]|unknown|missing"
    r"|#[\w/]+[!?]?|err:\d+"
)
_TOTAL = (
    r"(?:(?:grand|sub|sous|overall|net)[- ]?)?total(?:s|e|es|t|i|aux)?|total g[eé]n[eé]ral|sum|summa|suma|soma|somme"
    r"|(?:gesamt|zwischen|end)?summe|gesamt(?:ergebnis|betrag)?|insgesamt|(?:sub|eind)?totaal|i alt|yhteensä|razem"
    r"|celkem|összesen|toplam|итого|всего|σύνολο|合計|合计|総計|总计|總計|小計|小计|합계|총계|소계|المجموع"
)
_AVERAGE = r"(?:average|avg|mean|median|durchschnitt|mittelwert|moyenne|promedio|平均)[\s:.]*"
_STARTS_WITH_TOTAL = rf"(?:{_TOTAL})(?:[\s:：*.(].*)?"
_ENDS_WITH_TOTAL = r".*\s(?:(?:sub-?)?totals?|ergebnis|summe|gesamt)[\s:*]*"
# DuckDB uses these too, so they keep to what RE2 knows.
TOTAL_LABEL = rf"(?i)[\s*]*(?:{_TOTAL})[\s:：*.]*"
AVERAGE_LABEL = rf"(?i){_AVERAGE}"
SUMMARY_LABEL = rf"(?i)[\s*]*(?:{_STARTS_WITH_TOTAL}|{_ENDS_WITH_TOTAL}|{_AVERAGE})"
_STORED = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_SUMMARY = re.compile(SUMMARY_LABEL)


class Reading(NamedTuple):
    """A value in SQL's spelling, under each of two conventions. None where the text cannot be in that convention."""

    usual: str | None  # with a decimal point, or with the month first
    other: str | None  # with a decimal comma, or with the day first
    unit: str = ""
    remark: str = ""  # what was assumed, as a note on the column

    def under(self, is_other: bool) -> str | None:
        """A value that has only one reading keeps it."""
        return (self.other or self.usual) if is_other else (self.usual or self.other)


def is_missing(text: str) -> bool:
    """Whether it is one of the ways to say that there is no value."""
    return bool(_MISSING.fullmatch(text.strip()))


def is_summary_label(text: str) -> bool:
    return bool(_SUMMARY.fullmatch(text))


def as_text(text: str) -> str:
    """For a text cell in a format that also has cells of numbers."""
    text = text.strip().replace("\0", "")
    return TYPED_IN + text if looks_stored(text) else text


def looks_stored(text: str) -> bool:
    """Whether it is a number as programs write them."""
    return bool(_STORED.fullmatch(text))
