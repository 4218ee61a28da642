"""Arithmetic that is exact where it can be, and right to every digit shown where it cannot."""

import threading
import time
from contextlib import nullcontext
from fractions import Fraction

from foldergate.catalog.arithmetic.display import exact, rounded
from foldergate.catalog.arithmetic.functions import OPERATIONS, OPERATORS
from foldergate.catalog.arithmetic.parser import Step, parse
from foldergate.catalog.arithmetic.reals import Reals, Undecided, Value
from foldergate.errors import Refusal, TimedOut

MAX_SECONDS = 2
PRECISIONS = (128, 2048, 8192, 40_000)  # in bits

# mpmath's caches are not safe between threads. Plain operators use none, so a simple sum never waits.
_caches = threading.Lock()


def calculate(expression: str) -> str:
    """The expression and its value, such as "1/3 = 1/3 ≈ 0.333333333333333". Raises Refusal with the cause."""
    shown = " ".join(expression.split()).removeprefix("=").rstrip("=? ").lstrip()
    steps = parse(expression)
    deadline = time.monotonic() + MAX_SECONDS
    for precision in PRECISIONS:
        reals = Reals(precision)
        try:
            value = _evaluate(steps, reals, deadline)
            result = exact(value) if isinstance(value, Fraction) and not reals.assumed else rounded(value, reals)
        except Undecided:
            continue
        return f"{shown if len(shown) <= 200 else shown[:200] + '…'} {result}"
    raise Refusal("The result cannot be found reliably: its terms cancel, or differ too much in size.")


def _evaluate(steps: list[Step], reals: Reals, deadline: float) -> Value:
    stack: list[Value] = []
    for step in steps:
        if time.monotonic() > deadline:
            raise TimedOut(f"The expression takes more than {MAX_SECONDS} seconds. Calculate it in parts.")
        if isinstance(step, Fraction):
            stack.append(reals.bounded(step))
        else:
            name, count = step
            split = len(stack) - count
            with nullcontext() if name in OPERATORS and name != "^" else _caches:
                stack[split:] = [reals.bounded(OPERATIONS[name].function(reals, *stack[split:]))]
    return stack[0]
