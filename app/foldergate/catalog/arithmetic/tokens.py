"""Splits an expression into numbers, names and signs, as people type and paste them."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from foldergate.catalog.arithmetic.reals import MAX_DIGITS
from foldergate.errors import Refusal

MAX_LENGTH = 20_000
SIGNS = str.maketrans(
    dict.fromkeys("×✕✖·⋅∙∗", "*")
    | dict.fromkeys("÷∕⁄➗", "/")
    | dict.fromkeys("−–—‐‑➖", "-")
    | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff\ufe0f", "")
    | {"π": " pi ", "τ": " tau ", "➕": "+"}
)
SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")
FRACTION_SIGN = re.compile(r"(?:(?<![\d.])(\d+) ?)?([¼-¾⅐-⅞])")
TYPESET_THOUSANDS = re.compile(r"(?<=\d)[\u2009\u202f\u00a0'’](?=\d{3}(?!\d))")
CURRENCY = re.compile("[$€£¥₹]")
DATE = re.compile(r"(?<![\d.])\d{4}-(?:0\d-\d\d|1[0-2]-0\d)(?![\d.])")
TOKEN = re.compile(
    r"""(?P<based> 0x[0-9a-f]+(?:_[0-9a-f]+)* | 0b[01]+(?:_[01]+)* | 0o[0-7]+(?:_[0-7]+)* )
      | (?P<number> (?:\d+(?:_\d+)*\.?(?:\d+(?:_\d+)*)? | \.\d+) (?:e(?P<exponent>[-+]?\d+))? )
      | x(?![a-z_])
      | (?:math\.)? (?P<name> [^\W\d]\w* )
      | \*\* | // | \S""",
    re.VERBOSE,
)
# Two commas, or a comma and then a point, can only be separators of thousands.
COMMA_THOUSANDS = re.compile(r"(?<![\w.,])[1-9]\d{0,2}(?:(?:,\d{3}){2,}|,\d{3}(?=\.\d))(?![\d,])")
COMMA_GROUP = re.compile(r"(?<![\w.])\d{1,3},(\d{3})(?!\d)")
CALL = re.compile(r"[a-z]\w*\s*\(")


class Token(NamedTuple):
    text: str  # empty at the end
    value: Fraction | None = None
    spaced: bool = False  # whether a space comes before it


def tokenize(expression: str) -> list[Token]:
    text = _plain(expression)
    tokens = []
    for found in TOKEN.finditer(text):
        word, value = found["name"] or found[0], None
        if found["based"]:
            value = Fraction(int(word, 0))
        elif found["number"]:
            if abs(Decimal(found["exponent"] or 0)) > 2 * MAX_DIGITS:
                raise Refusal(f"The exponent of {word[:40]} is too large: numbers have up to {MAX_DIGITS:,} digits.")
            value = Fraction(Decimal(word))
        tokens.append(Token("^" if word == "**" else word, value, text[found.start() - 1].isspace()))
    return [*tokens, Token("")]


def _plain(expression: str) -> str:
    if len(expression) > MAX_LENGTH:
        raise Refusal(f"The expression is too long: the limit is {MAX_LENGTH:,} characters.")
    text = expression
    if not text.isascii():
        # These go first, because normalising would turn 2² into 22 and 1½ into 11/2.
        text = SUPERSCRIPT.sub(lambda power: f"^({power[0]})", text)
        text = FRACTION_SIGN.sub(lambda mixed: f"({mixed[1] or 0}+{mixed[2]})", text)
        if odd := next((char for char in text if unicodedata.decomposition(char)[:4] in ("<sub", "<cir")), None):
            raise Refusal(f"Unexpected {odd!r}. Write plain digits, and log(x, base) for a logarithm.")
    text = unicodedata.normalize("NFKC", TYPESET_THOUSANDS.sub("", text)).translate(SIGNS).lower()
    text = text.strip().removeprefix("=").rstrip("=? \t\r\n")
    if len(set(CURRENCY.findall(text))) > 1:
        raise Refusal("The expression mixes currencies. Convert them to one first.")
    text = CURRENCY.sub(" ", text)
    if date := DATE.search(text):
        raise Refusal(f"{date[0]} is ambiguous: it looks like a date. To subtract, put spaces around the signs.")
    if not CALL.search(text):
        return COMMA_THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    for group in COMMA_GROUP.finditer(text):
        if group[1].startswith("0") or ", " in text:
            raise Refusal(
                f"The comma in {group[0]} is ambiguous. Write a number without separators, "
                "and put a space after a comma between arguments."
            )
    return text
