"""Writes a number as one section of its format asks, except that no digit is rounded away."""

from decimal import Decimal
from fractions import Fraction

from foldergate.formats.numbers.format_codes import Token


def general(value: float) -> str:
    if value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    text = f"{value:.15g}"  # a spreadsheet's own precision, which hides the noise of binary fractions
    return f"{Decimal(text):f}" if "e" in text and 1e-10 < abs(value) < 1 else text


class Digits:
    """A section's places for digits, and the text before, among and after them. It writes no minus sign."""

    def __init__(self, tokens: list[Token]) -> None:
        kinds = [token.kind for token in tokens]
        places = [index for index, kind in enumerate(kinds) if kind in ("digit", "general")]
        start, end = places[0], places[-1] + 1
        if kinds[start - 1 : start] == ["."] and "." not in kinds[start:end]:  # .00, but not Rs.0.00
            start -= 1
        # A fraction's fixed denominator, as in `# ?/16`, is part of the number and no unit.
        if kinds[end : end + 1] == ["/"] and "".join(token.text for token in tokens[end + 1 : end + 2]).isdigit():
            end += 1
        self._is_fraction = kinds[start:end].count("/") == 1
        while self._is_fraction and end < len(tokens) and tokens[end].text.isdigit():
            end += 1
        self._power = 2 if "%" in kinds else 0
        after = end + 1 if kinds[end : end + 1] == ["."] and "." not in kinds[start:end] else end
        while kinds[after : after + 1] == [","]:  # each comma after the digits divides by a thousand
            self._power -= 3
            after += 1
        self._before, self._after = _text(tokens[:start]), _text(tokens[after:])
        self._is_general = "general" in kinds
        self._is_scientific = "exponent" in kinds
        body = tokens[start : kinds.index("exponent") if self._is_scientific else end]
        self._denominator = _text(body).rpartition("/")[2]
        point = next((index for index, token in enumerate(body) if token.kind == "."), len(body))
        whole = [] if self._is_fraction else body[:point]
        while whole and whole[-1].kind == ",":
            whole.pop()
            self._power -= 3
        self._is_grouped = any(token.kind == "," for token in whole)
        self._whole = [token for token in whole if token.kind != ","]
        self._has_text_inside = any(token.kind != "digit" for token in self._whole)
        self._least_whole = len("".join(token.text for token in whole if token.kind == "digit").lstrip("#?"))
        self._least_decimals = len("".join(token.text for token in body[point:] if token.kind == "digit").rstrip("#?"))

    def write(self, value: float) -> str:
        return self._before + self._number(value) + self._after

    def _number(self, value: float) -> str:
        if self._is_general and not self._power:
            return general(value)
        if self._is_fraction and not self._power and (fraction := self._fraction(value)):
            return fraction
        text = general(value)
        if self._is_scientific:
            mantissa, _, exponent = f"{Decimal(text).scaleb(self._power).normalize():E}".partition("E")
            return f"{self._padded(mantissa)}E{int(exponent):+03}"
        if self._power or "e" in text:
            text = f"{Decimal(text).scaleb(self._power).normalize():f}"
        return self._padded(text)

    def _padded(self, text: str) -> str:
        whole, _, decimals = text.partition(".")
        if self._has_text_inside and not self._is_scientific and not self._is_general:
            whole = self._placed(whole)
        elif self._is_grouped:
            whole = f"{int(whole):,}"
        elif not self._is_scientific:
            whole = whole.zfill(self._least_whole)
        decimals = decimals.ljust(self._least_decimals, "0")
        return f"{whole}.{decimals}" if decimals else whole

    def _placed(self, whole: str) -> str:
        """Digits among text, as in 000-00-0000. They fill their places from the right; the first takes all the rest."""
        digits, written = list(whole), []
        for token in reversed(self._whole):
            if token.kind != "digit":
                written.append(token.text)
            elif digits:
                written.append(digits.pop())
            elif token.text == "0":
                written.append("0")
        return ("".join(digits) + "".join(reversed(written))).lstrip()

    def _fraction(self, value: float) -> str:
        """Empty if the value is whole, or if the format's fraction would only come near it."""
        is_fixed = self._denominator.isdecimal() and int(self._denominator) > 0
        largest = int(self._denominator) if is_fixed else 10 ** min(len(self._denominator), 9)
        fraction = Fraction(value).limit_denominator(largest)
        if fraction.denominator == 1 or general(float(fraction)) != general(value):
            return ""
        denominator = largest if is_fixed and largest % fraction.denominator == 0 else fraction.denominator
        whole, numerator = divmod(int(fraction * denominator), denominator)
        return f"{whole} {numerator}/{denominator}" if whole else f"{numerator}/{denominator}"


def _text(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens)
