"""Decides what a column holds, and in which convention it is written.

A sample gives the kind and a plain spelling, which DuckDB converts by itself. Every other value is read here.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from foldergate.formats.tables import moments, numbers
from foldergate.formats.tables.values import Reading, is_missing, is_summary_label, looks_stored
from foldergate.formats.tables.words import excerpt, literal

Kind = Literal["empty", "text", "number", "date", "time", "boolean"]

_DATE_WORD = r"(?<![a-z])(?<!to[ _-])(?<!per[ _-])(?<!/)(?:date|day|fecha|timestamp)(?![a-z])"  # not "sales to date"
_DATE_NAME = re.compile(rf"(?i:{_DATE_WORD}|datum\b)|[a-z](?<!To)Date\b")
_CODE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:id|code|zip|phone|tel|fax|version|section|sku|ref|ip)\W*$")
_LOOKS_LIKE_A_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z/-])[\w/-]+")
_ISO_DAY = r"\d{4}-\d\d-\d\d"
_MOST_MISFITS = 0.2
_MOST_EXACT_DECIMALS = 9  # more are the result of a division, and no amount
_FLOAT_DIGITS = 17


class Plain(NamedTuple):
    """How DuckDB converts the values that match the pattern. In `conversion`, {} stands for the text."""

    pattern: str
    type: str
    conversion: str = "{}"


@dataclass
class Tally:
    """What a column's values have shown so far."""

    name: str
    kind: Kind
    has_stored_numbers: bool
    # An example of each: a value that can only be in the usual convention, only in the other, and in either.
    usual: str = ""
    other: str = ""
    either: str = ""
    units: set[str] = field(default_factory=set)
    remarks: set[str] = field(default_factory=set)
    misfits: int = 0
    misfit: str = ""
    has_varied_misfits: bool = False
    code: str = ""  # a value that is no quantity
    has_unmarked: bool = False  # whole numbers with no mark for thousands
    has_padded: bool = False  # such as 12.500
    has_time: bool = False
    is_duration: bool = False
    # Of numbers, under the usual convention and under the other: the most digits before the point and after it.
    whole: list[int] = field(default_factory=lambda: [0, 0])
    decimals: list[int] = field(default_factory=lambda: [0, 0])
    significant: int = 0
    was_float: bool = False  # by its sample, so that its plain values have been converted to that

    def __post_init__(self) -> None:
        readers: dict[Kind, Callable[[str], Reading | None]] = {
            "number": self._read_number,
            "date": moments.read_date_or_count if _DATE_NAME.search(self.name) else moments.read_date,
            "time": moments.read_time,
            "boolean": _read_boolean,
        }
        self._read = readers.get(self.kind, lambda text: None)
        self._is_named_as_code = bool(_CODE_NAME.search(self.name))

    def add(self, text: str, count: int) -> Reading | None:
        reading = self._read(text)
        text = text.strip()
        if reading is None:
            if not is_missing(text) and not is_summary_label(text):
                self.misfits += count
                self.misfit = self.misfit or text
                self.has_varied_misfits = self.has_varied_misfits or text != self.misfit
            return None
        if reading.usual != reading.other:
            if reading.usual and reading.other:
                self.either = self.either or text
                self.has_padded = self.has_padded or text.endswith("0")
            elif reading.usual:
                self.usual = self.usual or text
            else:
                self.other = self.other or text
        if reading.remark:
            self.remarks.add(reading.remark)
        if self.kind == "number":
            self._measure(text, reading)
        elif value := reading.under(False):
            self.has_time = self.has_time or " " in value
            self.is_duration = self.is_duration or not re.match(r"([01]?\d|2[0-3]):", value)
        return reading

    def why_text(self, count: int) -> str:
        """Why a column of this many values cannot be of its kind; empty if it can."""
        if self.code:
            return f'is text, since "{excerpt(self.code)}" would not stay as it is in a number'
        units = self.units - {""}
        # Beside a plain 500, it is unclear whether 5% means 5, and 5m may mean five million.
        if len(units) > 1 or self.units in ({"", "%"}, {"", "m"}):
            mixed = ", ".join(sorted(units)) + ("" if len(units) > 1 else " and plain numbers")
            return f"is text, since it mixes {mixed}"
        are_codes = self.kind == "number" and not any(self.decimals) and not units
        is_code = are_codes and (self._is_named_as_code or _LOOKS_LIKE_A_CODE.fullmatch(self.misfit))
        # One word throughout, such as "free" or "pending", stands for no value.
        is_placeholder = not self.has_varied_misfits and not re.search(r"\d", self.misfit)
        allowed = max((0.5 if is_placeholder else _MOST_MISFITS) * count, 1) if count > 2 else 0
        if self.kind == "boolean" or is_code:
            allowed = 0
        if self.misfits > allowed:
            return f'is text, since it has values such as "{excerpt(self.misfit)}" beside its {self.kind}s'
        return ""

    def type(self, is_other: bool) -> str:
        if self.kind == "number":
            whole, decimals = self.whole[is_other], self.decimals[is_other]
            is_float = decimals > _MOST_EXACT_DECIMALS and self.significant <= _FLOAT_DIGITS
            if is_float or self.was_float or whole + decimals > 38:
                return "DOUBLE"
            if whole + decimals > 18:
                return f"DECIMAL(38,{decimals})"
            return f"DECIMAL(18,{decimals})" if decimals else "BIGINT"
        if self.kind == "date":
            return "TIMESTAMP" if self.has_time else "DATE"
        if self.kind == "time":
            return "INTERVAL" if self.is_duration else "TIME"
        return "BOOLEAN" if self.kind == "boolean" else "VARCHAR"

    def _read_number(self, text: str) -> Reading | None:
        return numbers.read_stored(text) if self.has_stored_numbers and looks_stored(text) else numbers.read(text)

    def _measure(self, text: str, reading: Reading) -> None:
        if numbers.is_code(text) or (self._is_named_as_code and not text.lstrip("-").isdigit()):
            self.code = self.code or text
        for is_other in (False, True):
            whole, _, decimals = (reading.under(is_other) or "").lstrip("-").partition(".")
            self.whole[is_other] = max(self.whole[is_other], len(whole))
            self.decimals[is_other] = max(self.decimals[is_other], len(decimals))
        digits = (whole + decimals).strip("0")
        self.significant = max(self.significant, len(digits))
        self.has_unmarked = self.has_unmarked or (reading.usual == reading.other and not decimals)
        if digits:  # a zero needs no unit
            self.units.add(reading.unit)


def _read_boolean(text: str) -> Reading | None:
    value = {"true": "true", "false": "false", "wahr": "true", "falsch": "false"}.get(text.strip().lower())
    return Reading(value, value) if value else None


def from_sample(name: str, sample: list[str], has_stored_numbers: bool) -> Tally:
    """The column as the first kind that fits. If none does, a remark says why the nearest did not."""
    counts = Counter(sample)
    text = Tally(name, "text" if counts else "empty", has_stored_numbers)
    kinds: tuple[Kind, ...] = ("date", "number", "time", "boolean")
    for kind in kinds:
        tally = Tally(name, kind, has_stored_numbers)
        fitting = 0
        for value, count in counts.items():
            fitting += count if tally.add(value, count) else 0
            if tally.misfits > 20 + 2 * fitting:
                break
        reason = tally.why_text(fitting + tally.misfits)
        if fitting and not reason:
            return tally
        if fitting > tally.misfits / 2 and not tally.code:
            text.remarks = {reason}
    if not text.remarks and all(map(is_missing, counts)):
        text.kind = "empty"  # later values may show what it holds
    return text


def plain_spelling(tally: Tally, sample: list[str]) -> Plain | None:
    """It matches only values that cannot change what the sample has shown."""
    is_other = bool(tally.other) and not tally.usual
    is_settled = bool(tally.usual) != bool(tally.other)
    sql_type = tally.type(is_other)
    if tally.kind == "number":
        return _plain_number(tally, sample, sql_type, is_other, is_settled)
    if tally.kind != "date":
        return None
    local = re.fullmatch(r"\d\d?([-/.])\d\d?\1\d{4}( \d\d?:\d\d(:\d\d)?)?", sample[0], re.ASCII)
    if local and is_settled and bool(local[2]) == tally.has_time:
        mark = local[1]
        clock = (" %H:%M:%S" if local[3] else " %H:%M") if local[2] else ""
        code = mark.join(("%d", "%m", "%Y") if is_other else ("%m", "%d", "%Y")) + clock
        return Plain(rf"\d\d?\{mark}\d\d?\{mark}\d{{4}}.*", sql_type, f"try_strptime({{}}, {literal(code)})")
    clock = r"[T ](?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,9})?"
    if moments.IN_UTC in tally.remarks and tally.has_time:
        return Plain(rf"{_ISO_DAY}{clock}(?:Z|[-+]\d\d:\d\d)", "TIMESTAMP", "try_cast({} AS TIMESTAMPTZ)")
    return Plain(rf"{_ISO_DAY}(?:{clock}Z?)?" if tally.has_time else _ISO_DAY, sql_type)


def _plain_number(tally: Tally, sample: list[str], sql_type: str, is_other: bool, is_settled: bool) -> Plain | None:
    unit = max(tally.units, default="")
    if unit not in ("", "$", "€", "£"):
        return None
    is_styled = is_settled and not tally.has_stored_numbers
    point, group = (",", r"\.") if is_styled and is_other else (r"\.", ",")
    decimals = tally.decimals[is_other] if is_styled or tally.has_stored_numbers else 0
    if sql_type == "DOUBLE":
        whole, fraction = 15, rf"(?:{point}\d{{1,20}})?" if decimals else ""
    else:
        whole = min(18, (38 if "38" in sql_type[:10] else 18) - tally.decimals[is_other])
        fraction = rf"(?:{point}\d{{1,{decimals}}})?" if decimals else ""
    digits = rf"0|[1-9]\d{{0,{whole - 1}}}"
    if not is_styled or whole < 12 or not (unit or any(re.search(group, value) for value in sample)):
        return Plain(f"-?(?:{digits}){fraction}", sql_type, "replace({}, ',', '.')" if point == "," else "{}")
    sign = f"(?: ?[{unit}] ?)?" if unit else ""
    pattern = rf"-?{sign}(?:{digits}|[1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,3}}){fraction}{sign}"
    return Plain(pattern, sql_type, f"replace(regexp_replace({{}}, '[^0-9{point}-]', '', 'g'), ',', '.')")
