"""Parses a number format code, such as `$#,##0.00;($#,##0.00)`, into its sections."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

MAX_CODE = 1024  # Excel allows 255 characters
# The formats that a workbook may use without defining them. 27 to 36 and 50 to 58 are East Asian, 59 to 81 Thai.
BUILT_IN = {
    **dict.fromkeys((1, 59), "0"),
    **dict.fromkeys((2, 60), "0.00"),
    **dict.fromkeys((3, 61), "#,##0"),
    **dict.fromkeys((4, 62), "#,##0.00"),
    **dict.fromkeys((5, 6), "$#,##0;($#,##0)"),
    **dict.fromkeys((7, 8), "$#,##0.00;($#,##0.00)"),
    **dict.fromkeys((9, 67), "0%"),
    **dict.fromkeys((10, 68), "0.00%"),
    11: "0.00E+00",
    **dict.fromkeys((12, 69), "# ?/?"),
    **dict.fromkeys((13, 70), "# ??/??"),
    **dict.fromkeys((14, 15, 16, 22, *range(27, 37), *range(50, 59), *range(71, 75), 77, 81), "yyyy-mm-dd"),
    17: "mmm-yy",
    **dict.fromkeys((*range(18, 22), 32, 33, 45, 47, 75, 76, 78, 80), "h:mm:ss"),
    **dict.fromkeys((37, 38, 41), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43), "#,##0.00;(#,##0.00)"),
    42: "$#,##0;$(#,##0)",
    44: "$#,##0.00;$(#,##0.00)",
    **dict.fromkeys((46, 79), "[h]:mm:ss"),
    48: "##0.0E+0",
}
TOKEN = re.compile(
    r"""
    "(?P<quoted>[^"]*)"? | \\(?P<escaped>.) | (?P<padding>[_*].)
    | \[\$(?P<currency>[^\]]*?)(?:-[0-9a-f]+|-[a-z]+-[a-z0-9-]+)?(?:,\w+)?\]
    | \[(?P<condition>[<>=]{1,2}\s*[-+]?\d*\.?\d+(?:e[-+]?\d+)?)\] | \[(?P<elapsed>h+|m+|s+)\] | (?P<colour>\[[^\]]*\])
    | (?P<general>general|g/標準|g/通用格式|g/표준) | (?P<exponent>e[-+](?=[0#?])) | (?P<clock>am/pm|a/p)
    | (?P<date>y+|m+|d+|h+|s+) | (?P<digit>[0#?]) | (?P<sign>[.,%/@;]) | (?P<other>.)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne,
}  # fmt: skip


class Token(NamedTuple):
    kind: str  # "text", a group of TOKEN, or the sign itself
    text: str


class Condition(NamedTuple):
    comparison: str
    limit: float

    def holds(self, value: float) -> bool:
        return COMPARISONS.get(self.comparison, operator.eq)(value, self.limit)


class Section(NamedTuple):
    tokens: list[Token]
    condition: Condition | None = None

    def has(self, *kinds: str) -> bool:
        return any(token.kind in kinds for token in self.tokens)


def sections(code: str) -> list[Section]:
    found = [Section([])]
    for match in TOKEN.finditer(code[:MAX_CODE]):
        kind = match.lastgroup or ""
        text = match[kind]
        if kind == "sign" and text == ";":
            found.append(Section([]))
        elif kind == "condition":
            limit = text.lstrip("<>=")
            found[-1] = found[-1]._replace(condition=Condition(text.removesuffix(limit), float(limit)))
        elif kind in ("quoted", "escaped", "currency", "other"):
            found[-1].tokens.append(Token("text", text))
        elif kind not in ("padding", "colour"):
            found[-1].tokens.append(Token(text if kind == "sign" else kind, text))
    return found
