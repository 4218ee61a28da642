"""Real numbers: a Fraction while a value is exact, and otherwise an interval that is sure to hold it."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

from mpmath import libmp
from mpmath.ctx_iv import MPIntervalContext

from foldergate.errors import Refusal

MAX_DIGITS = 10_000
MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))
MIN_EXPONENT = -(10**9)  # of two: tiny values cost nothing to hold, but their exponents must stay small numbers

Interval: TypeAlias = Any  # mpmath has no type annotations
Value: TypeAlias = Fraction | Interval


class Undecided(Exception):
    """The intervals are too wide to answer a question. More precision may settle it."""


def too_large() -> Refusal:
    return Refusal(f"The result is too large: the limit is {MAX_DIGITS:,} digits, at every step.")


@cache
def _context(precision: int) -> Any:
    context = MPIntervalContext()
    context.prec = precision
    return context


class Reals:
    """The operations that everything else is built from, at one precision."""

    def __init__(self, precision: int) -> None:
        self.iv = _context(precision)
        self.assumed = False  # whether a value was taken for zero because nothing could tell it from zero
        self._scale = 0  # the most bits that any value so far has had before or after its point

    @property
    def exhaustive(self) -> bool:
        """Whether the precision is so far beyond the numbers involved that what is still too close to call is equal."""
        return bool(self.iv.prec >= 1024 + 4 * self._scale)

    def bounded(self, value: Value) -> Value:
        if isinstance(value, Fraction):
            above, below = value.numerator.bit_length(), value.denominator.bit_length()
            self._scale = max(self._scale, above, below)
            if max(above, below) <= MAX_BITS:
                return value
            value = self.interval(value)
        if 0 not in value:
            if (size := self.magnitude(value)) > MAX_BITS:
                raise too_large()
            self._scale = max(self._scale, abs(size))
        elif self.magnitude(value) > MAX_BITS:
            raise Undecided
        return value

    def interval(self, value: Value) -> Interval:
        return self.iv.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value

    def magnitude(self, value: Value) -> int:
        """A power of two that the value's size is below."""
        return int(max(self.iv.mag(abs(self.interval(value)).b), MIN_EXPONENT))

    def combine(self, operation: Callable[[Any, Any], Any], a: Value, b: Value) -> Value:
        if isinstance(a, Fraction) and isinstance(b, Fraction):
            return operation(a, b)
        return operation(self.interval(a), self.interval(b))

    def sign(self, value: Value) -> int:
        if isinstance(value, Fraction):
            return (value > 0) - (value < 0)
        if 0 not in value:
            return 1 if value.a > 0 else -1
        if not self.exhaustive or self.magnitude(value) > -self.iv.prec // 2:
            raise Undecided
        self.assumed = True
        return 0

    def compare(self, a: Value, b: Value) -> int:
        return self.sign(self.combine(operator.sub, a, b))

    def floor(self, value: Value) -> Fraction:
        if isinstance(value, Fraction):
            return Fraction(math.floor(value))
        if self.magnitude(value) > self.iv.prec:
            raise Undecided
        low, high = (Fraction(int(libmp.to_int(end, libmp.round_floor))) for end in value._mpi_)
        return high if low == high or self.compare(value, high) == 0 else low

    def divide(self, a: Value, b: Value) -> Value:
        if self.sign(b) == 0:
            raise Refusal("Division by zero.")
        return self.combine(operator.truediv, a, b)

    def exp(self, value: Value) -> Value:
        if isinstance(value, Fraction) and value == 0:
            return Fraction(1)
        value = self.interval(value)
        if value.a > MAX_BITS:
            raise too_large()
        if value.b < MIN_EXPONENT:
            raise Refusal("The result is too small to calculate, though it is not zero.")
        if value.delta > 1:
            raise Undecided
        return self.iv.exp(value)

    def ln(self, value: Value) -> Value:
        if self.sign(value) <= 0:
            raise Refusal("A logarithm needs a number above zero.")
        return Fraction(0) if isinstance(value, Fraction) and value == 1 else self.iv.ln(self.interval(value))

    def power(self, base: Value, exponent: Value) -> Value:
        if isinstance(exponent, Fraction) and exponent == 0:
            return Fraction(1)
        sign = self.sign(base)
        if sign == 0:
            direction = self.sign(exponent)
            if direction < 0:
                raise Refusal("Division by zero: zero has no negative power.")
            return Fraction(direction == 0)
        if sign < 0:
            if not isinstance(exponent, Fraction) or exponent.denominator % 2 == 0:
                raise Refusal("The result is not a real number: a negative number has no even root.")
            return self.power(-base, exponent) * (-1 if exponent.numerator % 2 else 1)
        if isinstance(base, Fraction) and base == 1:
            return base
        if isinstance(base, Fraction) and isinstance(exponent, Fraction):
            above, below = (_whole_root(part, exponent.denominator) for part in base.as_integer_ratio())
            if above and below and (max(above, below).bit_length() - 1) * abs(exponent.numerator) <= MAX_BITS:
                return Fraction(above, below) ** exponent.numerator
        return self.exp(self.ln(base) * self.interval(exponent))


def _whole_root(number: int, degree: int) -> int | None:
    if number == 1 or degree == 1:
        return number
    if degree >= number.bit_length():
        return None
    near = libmp.mpf_nthroot(libmp.from_int(number), degree, number.bit_length() // degree + 32)
    root = int(libmp.to_int(near, libmp.round_nearest))
    return root if root**degree == number else None
