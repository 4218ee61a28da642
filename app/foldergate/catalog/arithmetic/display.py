"""Writes a value after `=` if it is exact, and after `≈` if it is rounded."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal, Inexact
from fractions import Fraction

from mpmath import libmp

from foldergate.catalog.arithmetic.reals import Reals, Undecided, Value

DIGITS = 15
MAX_EXACT_DIGITS = 100  # a longer decimal or fraction says less than its rounded value


def exact(value: Fraction) -> str:
    above, below = Decimal(value.numerator), Decimal(value.denominator)  # str() refuses long integers
    if below == 1:
        return f"= {above}"
    context = _context(MAX_EXACT_DIGITS)
    quotient = context.divide(above, below)
    if not context.flags[Inexact]:
        return f"= {quotient:e}" if quotient.adjusted() < -30 else f"= {quotient:f}"
    near = _near(_context(DIGITS).divide(above, below))
    return f"= {above}/{below} {near}" if above.adjusted() + below.adjusted() < MAX_EXACT_DIGITS else near


def rounded(value: Value, reals: Reals) -> str:
    """Raises Undecided unless everything in the interval rounds to the same digits."""
    if reals.sign(value) == 0:
        return "≈ 0"
    # Shortened first: given thousands of bits, to_str passes Python's limit on the digits of an integer.
    ends = [Decimal(libmp.to_str(libmp.mpf_pos(end, 256), 2 * DIGITS)) for end in reals.interval(value)._mpi_]
    low, high = map(_context(DIGITS).plus, ends)
    if low != high:
        raise Undecided
    return _near(high)


def _near(number: Decimal) -> str:
    number = number.normalize(_context(DIGITS))
    return f"≈ {number:f}" if -7 < number.adjusted() < DIGITS else f"≈ {number:e}"


def _context(digits: int) -> Context:
    return Context(digits, ROUND_HALF_UP, MIN_EMIN, MAX_EMAX, flags=[])
