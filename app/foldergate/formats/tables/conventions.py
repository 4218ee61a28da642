"""Whether 1.234 is about one or about a thousand, and whether 03/04/2026 is in March or in April."""

import re
from typing import NamedTuple

from foldergate.formats.tables.columns import Tally
from foldergate.formats.tables.model import Options

_PARAMETERS = {"number": "decimal_comma", "date": "day_first"}
_CONVENTIONS = {"number": ("with a decimal point", "with a decimal comma"), "date": ("month first", "day first")}


class Choice(NamedTuple):
    is_other: bool  # than the usual convention: see Reading
    note: str = ""
    refusal: str = ""


def choose(tally: Tally, table: list[Tally], separator: str | None, options: Options) -> Choice:
    """The column's own values decide, then the caller, then the table's other columns, and then custom."""
    if tally.kind not in _PARAMETERS:
        return Choice(False)
    parameter, conventions = _PARAMETERS[tally.kind], _CONVENTIONS[tally.kind]
    given = options.decimal_comma if tally.kind == "number" else options.day_first
    if bool(tally.usual) != bool(tally.other):
        is_other = bool(tally.other)
        overruled = f'was read {conventions[is_other]} in spite of {parameter}, as "{tally.usual or tally.other}" shows'
        return Choice(is_other, overruled if given is not None and given != is_other else "")
    mixed = f'has both "{tally.usual}" and "{tally.other}"' if tally.usual else ""
    if not tally.either:
        return Choice(False, mixed and f"{mixed}, each read in the only way that it can be")
    if given is not None:
        return Choice(given, mixed and f"{mixed}; values that could be either were read {conventions[given]}")
    if not mixed and (assumed := _assumed(tally, table, separator)):
        is_other, reason = assumed
        read = f'has values such as "{tally.either}", read {conventions[is_other]} {reason}'
        return Choice(is_other, f"{read}. Pass {parameter}={str(not is_other).lower()} if that is wrong")
    doubt = f'"{tally.either}" can be read {conventions[1]} or {conventions[0]}'
    return Choice(
        False, refusal=f"is ambiguous: {mixed and f'it {mixed}, and '}{doubt}. Pass {parameter}=true or false"
    )


def _assumed(tally: Tally, table: list[Tally], separator: str | None) -> tuple[bool, str] | None:
    shown = {
        bool(other.other): other.name for other in table if other.kind == tally.kind and (other.usual or other.other)
    }
    if len(shown) == 1:
        [(is_other, name)] = shown.items()
        return is_other, f'like column "{name}"'
    if tally.kind == "date":
        return (True, "as dates with dots are") if re.match(r"\d+\.", tally.either) else None
    if shown:
        return None
    has_comma = "," in tally.either
    # 12.500 beside 750 has neither a fixed number of decimals nor the fewest possible, so its point may mark thousands.
    if separator == "," and (has_comma or not (tally.has_padded and tally.has_unmarked)):
        return False, "as is usual where commas separate the cells"
    if separator != ";" and has_comma and (tally.has_unmarked or tally.units & {"$", "£", "¥"}):
        return False, "so that the comma marks thousands"
    return None
