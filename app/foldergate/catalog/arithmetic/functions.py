"""The operators, functions and constants. Each takes the Reals to work in, then its arguments."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cmp_to_key, reduce
from typing import NamedTuple

from foldergate.catalog.arithmetic.reals import MAX_BITS, MAX_DIGITS, Reals, Undecided, Value, too_large
from foldergate.errors import Refusal

ZERO, HALF, ONE, TWO, TEN = (Fraction(text) for text in ("0", "1/2", "1", "2", "10"))


class Operation(NamedTuple):
    function: Callable[..., Value]
    fewest: int = 1
    most: int | None = 1


def add(r: Reals, *terms: Value) -> Value:
    return reduce(lambda a, b: r.bounded(r.combine(operator.add, a, b)), terms)


def multiply(r: Reals, a: Value, b: Value) -> Value:
    return ZERO if _is(a, 0) or _is(b, 0) else r.combine(operator.mul, a, b)


def remainder(r: Reals, a: Value, b: Value) -> Value:
    return add(r, a, -multiply(r, b, r.floor(r.divide(a, b))))


def sqrt(r: Reals, x: Value) -> Value:
    return r.power(x, HALF)


def round_half_away(r: Reals, x: Value, places: Value = ZERO) -> Value:
    digits = _whole(places, "round", signed=True)
    if abs(digits) > MAX_DIGITS:
        raise Refusal(f"round takes at most {MAX_DIGITS:,} places.")
    return r.floor(add(r, multiply(r, abs(x), TEN**digits), HALF)) * r.sign(x) / TEN**digits


def log(r: Reals, x: Value, base: Value) -> Value:
    if r.compare(base, ONE) == 0:
        raise Refusal("A logarithm cannot have the base 1.")
    result = r.divide(r.ln(x), r.ln(base))
    if isinstance(x, Fraction) and isinstance(base, Fraction) and r.magnitude(result) < 17:
        guess = Fraction(float(r.interval(result).mid)).limit_denominator(100)
        if 0 in r.interval(result) - r.interval(guess) and _is(r.power(base, guess), x):
            return guess
    return result


def sin(r: Reals, x: Value) -> Value:
    return ZERO if _is(x, 0) else r.iv.sin(_angle(r, x))


def cos(r: Reals, x: Value) -> Value:
    return ONE if _is(x, 0) else r.iv.cos(_angle(r, x))


def tan(r: Reals, x: Value) -> Value:
    if r.sign(divisor := cos(r, x)) == 0:
        raise Refusal("tan is not defined at a right angle: it is a division by zero.")
    return r.divide(sin(r, x), divisor)


def atan2(r: Reals, y: Value, x: Value) -> Value:
    across, up = r.sign(x), r.sign(y)
    if up == 0:
        return +r.iv.pi if across < 0 else ZERO
    return r.iv.pi * up / 2 if across == 0 else r.iv.atan2(r.interval(y), r.interval(x))


def sinh(r: Reals, x: Value) -> Value:
    return add(r, r.exp(x), -r.exp(-x)) / 2


def cosh(r: Reals, x: Value) -> Value:
    return add(r, r.exp(x), r.exp(-x)) / 2


def tanh(r: Reals, x: Value) -> Value:
    decay = r.exp(-2 * abs(x))
    return r.divide(1 - decay, 1 + decay) * r.sign(x)


def acosh(r: Reals, x: Value) -> Value:
    if r.compare(x, ONE) < 0:
        raise Refusal("acosh needs a number that is 1 or more.")
    return r.ln(add(r, x, sqrt(r, x * x - 1)))


def atanh(r: Reals, x: Value) -> Value:
    if r.compare(abs(x), ONE) >= 0:
        raise Refusal("atanh needs a number between -1 and 1.")
    return r.ln(r.divide(1 + x, 1 - x)) / 2


def arrangements(r: Reals, n: Value, k: Value) -> Value:
    total, chosen = _whole(n, "factorial or perm"), _whole(k, "perm")
    if chosen <= total and chosen * (total.bit_length() - 3) > MAX_BITS:  # a lower bound on the result's bits
        raise too_large()
    return Fraction(math.perm(total, chosen) if chosen <= total else 0)


def combinations(r: Reals, n: Value, k: Value) -> Value:
    total, chosen = _whole(n, "comb"), _whole(k, "comb")
    chosen = min(chosen, total - chosen)
    if chosen > 0 and chosen * ((total // chosen).bit_length() - 1) > MAX_BITS:
        raise too_large()
    return Fraction(math.comb(total, chosen) if chosen >= 0 else 0)


def lcm(r: Reals, *numbers: Value) -> Value:
    return reduce(lambda a, b: r.bounded(Fraction(math.lcm(int(a), _whole(b, "lcm", signed=True)))), numbers, ONE)


def _is(value: Value, number: Fraction | int) -> bool:
    return isinstance(value, Fraction) and value == number


def _whole(value: Value, name: str, signed: bool = False) -> int:
    if not isinstance(value, Fraction) or value.denominator != 1 or (value < 0 and not signed):
        raise Refusal(f"{name} needs a whole number{'' if signed else ' that is not negative'}.")
    return value.numerator


def _angle(r: Reals, x: Value) -> Value:
    if r.magnitude(x) > r.iv.prec:
        raise Undecided
    return r.interval(x)


def _other_side(r: Reals, x: Value) -> Value:
    """Of a right triangle whose hypotenuse is 1."""
    if r.compare(abs(x), ONE) > 0:
        raise Refusal("asin and acos need a number from -1 to 1.")
    return sqrt(r, 1 - x * x)


CONSTANTS = {
    "pi": Operation(lambda r: +r.iv.pi),
    "e": Operation(lambda r: +r.iv.e),
    "tau": Operation(lambda r: 2 * r.iv.pi),
}
FUNCTIONS = {
    "abs": Operation(lambda r, x: abs(x)),
    "sign": Operation(lambda r, x: Fraction(r.sign(x))),
    "floor": Operation(Reals.floor),
    "ceil": Operation(lambda r, x: -r.floor(-x)),
    "trunc": Operation(lambda r, x: r.floor(abs(x)) * r.sign(x)),
    "round": Operation(round_half_away, 1, 2),
    "min": Operation(lambda r, *values: min(values, key=cmp_to_key(r.compare)), 1, None),
    "max": Operation(lambda r, *values: max(values, key=cmp_to_key(r.compare)), 1, None),
    "sum": Operation(add, 1, None),
    "mean": Operation(lambda r, *values: add(r, *values) / len(values), 1, None),
    "mod": Operation(remainder, 2, 2),
    "pow": Operation(Reals.power, 2, 2),
    "sqrt": Operation(sqrt),
    "cbrt": Operation(lambda r, x: r.power(x, Fraction(1, 3))),
    "hypot": Operation(lambda r, x, y: sqrt(r, add(r, x * x, y * y)), 2, 2),
    "exp": Operation(Reals.exp),
    "ln": Operation(Reals.ln),
    "log": Operation(log, 2, 2),
    "log10": Operation(lambda r, x: log(r, x, TEN)),
    "log2": Operation(lambda r, x: log(r, x, TWO)),
    "sin": Operation(sin),
    "cos": Operation(cos),
    "tan": Operation(tan),
    "asin": Operation(lambda r, x: atan2(r, x, _other_side(r, x))),
    "acos": Operation(lambda r, x: atan2(r, _other_side(r, x), x)),
    "atan": Operation(lambda r, x: atan2(r, x, ONE)),
    "atan2": Operation(atan2, 2, 2),
    "sinh": Operation(sinh),
    "cosh": Operation(cosh),
    "tanh": Operation(tanh),
    "asinh": Operation(lambda r, x: r.ln(add(r, abs(x), sqrt(r, x * x + 1))) * r.sign(x)),
    "acosh": Operation(acosh),
    "atanh": Operation(atanh),
    "radians": Operation(lambda r, x: multiply(r, x, r.iv.pi / 180)),
    "degrees": Operation(lambda r, x: multiply(r, x, 180 / r.iv.pi)),
    "factorial": Operation(lambda r, n: arrangements(r, n, n)),
    "perm": Operation(arrangements, 2, 2),
    "comb": Operation(combinations, 2, 2),
    "gcd": Operation(lambda r, *values: Fraction(math.gcd(*(_whole(x, "gcd", signed=True) for x in values))), 2, None),
    "lcm": Operation(lcm, 2, None),
}
OPERATORS = {
    "+": Operation(add),
    "-": Operation(lambda r, a, b: add(r, a, -b)),
    "*": Operation(multiply),
    "/": Operation(Reals.divide),
    "//": Operation(lambda r, a, b: r.floor(r.divide(a, b))),
    "%": Operation(remainder),
    "^": Operation(Reals.power),
    "negate": Operation(lambda r, x: -x),
    "percent": Operation(lambda r, x: x / 100),
}
OPERATIONS = CONSTANTS | FUNCTIONS | OPERATORS
