"""calculate: exact arithmetic."""

import re
from decimal import Decimal
from typing import Literal

from pydantic import Field

from foldergate.catalog import arithmetic
from foldergate.catalog.tool import Arguments, tool
from foldergate.errors import Refusal
from foldergate.workspace.view import View

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
# With no power, factorial or function, a short expression cannot take long.
_QUICK = re.compile(r"(?:[0-9 .+\-/()%]|\*(?!\*)){1,100}")


class Calculate(Arguments):
    expression: str = Field(default="", description="Such as (144 / 12) + 2^10, 15% of 80 or sqrt(2)")
    operation: Literal["add", "subtract", "multiply", "divide"] | None = Field(
        default=None, description="With a and b, instead of expression"
    )
    a: Decimal | None = Field(default=None, description="First number")
    b: Decimal | None = Field(default=None, description="Second number")


@tool("Calculate", needs=(), quick=True)
def calculate(view: View, arguments: Calculate) -> str:
    """Do arithmetic, exactly on integers, decimals and fractions: = marks an exact result and ≈ a rounded one.
    Has + - * / // % ^ !, pi, e, and functions such as sqrt, abs, round, min, max, ln, log10, log(x, base) and sin
    (in radians, or write 30°)."""
    expression, parts = arguments.expression.strip(), (arguments.operation, arguments.a, arguments.b)
    if arguments.operation and not expression and None not in parts:
        expression = f"{arguments.a} {_SIGNS[arguments.operation]} {arguments.b}"
    elif not expression or parts != (None, None, None):
        raise Refusal("Give either expression, or all of operation, a and b.", "invalid arguments")
    if not _QUICK.fullmatch(expression):
        view.expect_slow_work()
    return arithmetic.calculate(expression)
