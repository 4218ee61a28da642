"""Numbers as people write them: 1,234.50 and 1.234,50 €, (12), 12-, 7% and 5 kg."""

import re
import unicodedata
from decimal import Decimal

from foldergate.formats.tables.values import Reading

_CODES = (
    "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|INR|BRL|MXN|ZAR|HKD|SGD|KRW|TRY|RUB|AED|ILS"
)
CURRENCY = rf"(?:US|CA?|AU?|NZ|HK|S|R|MX)?\$|[€£¥₹₩₽₺₪₫₱₦₴฿円元]|{_CODES}|kr\.?|zł|Kč|Ft|Fr\.|Rs\.?|руб\.?"
UNIT = r"%|[kmµμ]?g|[kcm]?m[23]?|m?[lLs]|min|h|hrs?|t|lbs?|oz|ft|mi|pcs|[kM]?Wh?|[kMG]?Hz|[kKMGT]B|V|°[CF]?|km/h|mph"
_SAME_CURRENCY = {"US$": "$", "USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "円": "¥", "INR": "₹", "kr.": "kr"}
_NUMBER = re.compile(
    rf"""
    (?P<before>[-+(]?)\ ?(?P<currency>{CURRENCY})?\ ?(?P<inner>[-+(]?)\ ?
    (?P<digits>[.,]?\d(?:[\d.,'\ ]*\d)?)(?:[.,]-{{1,2}}|\.)?(?P<exponent>[eE][-+]?\d{{1,3}})?
    \ ?(?P<closed>[-)]?)\ ?(?P<unit>{CURRENCY}|{UNIT})?\ ?(?P<after>[-)]?)
    """,
    re.VERBOSE | re.ASCII,
)
_SIGNS = str.maketrans("−–’٫٬٠١٢٣٤٥٦٧٨٩", "--'.,0123456789", "\u200e\u200f\u200b")
_CODE = re.compile(r"0\d+|\+\d[\d ]{7,}|\d{19,}")


def _spelling(point: str, group: str) -> re.Pattern[str]:
    indian = rf"[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    whole = rf"(\d*|[1-9]\d{{0,2}}(?P<mark>[{group}' ])\d{{3}}(?:(?P=mark)\d{{3}})*|{indian})"
    return re.compile(rf"{whole}(?:{point}(?P<decimals>\d+))?")


_WITH_POINT, _WITH_COMMA = _spelling(r"\.", ","), _spelling(",", r"\.")
_NOT_DIGITS = str.maketrans("", "", ".,' ")


def read(text: str) -> Reading | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    if not (match := _NUMBER.fullmatch(text.strip())):
        return None
    before, currency, inner, digits, exponent, closed, unit, after = match.groups("")
    signs = before + inner + closed + after
    # 12E345 is a part number: programs write an exponent with a sign, or after a fraction.
    if signs not in ("", "+", "-", "()") or (exponent[1:].isdigit() and digits.isdigit()):
        return None
    sign = "-" if signs in ("-", "()") else ""
    power = int(exponent[1:] or 0) - (2 if unit == "%" else 0)
    usual, other = (_plain(spelling.fullmatch(digits), sign, power) for spelling in (_WITH_POINT, _WITH_COMMA))
    unit = currency or unit
    return Reading(usual, other, _SAME_CURRENCY.get(unit, unit)) if usual or other else None


def read_stored(text: str) -> Reading | None:
    """A number that a program wrote, which says nothing of how people wrote the others."""
    reading = read(text)
    return Reading(reading.usual, reading.usual) if reading and reading.usual else None


def is_code(text: str) -> bool:
    """Whether it would lose something as a number: a leading zero, a telephone number's plus, or digits."""
    return bool(_CODE.fullmatch(text.strip()))


def _plain(match: re.Match[str] | None, sign: str, power: int) -> str | None:
    if not match:
        return None
    text = sign + (match[1].translate(_NOT_DIGITS) or "0") + (f".{match['decimals']}" if match["decimals"] else "")
    return f"{Decimal(f'{text}e{power}'):f}" if power else text
