import decimal
import math
import operator
import random
from decimal import Decimal
from fractions import Fraction

import pytest

from foldergate.catalog import arithmetic
from foldergate.catalog.arithmetic import calculate
from foldergate.errors import Refusal


@pytest.fixture(autouse=True)
def ample_time(monkeypatch):
    """The limit is on the clock, so a stall of the machine would change an answer. test_calculate.py covers it."""
    monkeypatch.setattr(arithmetic, "MAX_SECONDS", 60)


def answer(expression):
    text = calculate(expression)
    return text[min(at for sign in (" = ", " ≈ ") if (at := text.find(sign)) >= 0) + 1 :]


@pytest.mark.parametrize(
    ("expression", "expected"),
    {
        "0.1+0.2": "0.3", "2^10": "1024", "2^3*2": "16", "-2^2": "-4", "2^3^2": "512", "2**-2": "0.25",
        "007 + 1": "8", "1e3 * 2": "2000", "6 × 7": "42", "8 ÷ 2 − 1": "3", "6x7": "42", "-7 // 2": "-4",
        "10 % 3": "1", "7 % -3": "-2", "10 mod 3": "1", "15% of 80": "12", "200 * (1 + 5%)": "210", "50% - 10%": "0.4",
        "2(3+4)": "14", "(1+1)(2+2)": "8", "[1+2]*3": "9", "5!": "120", "-3!": "-6", "√16": "4", "2√9": "6",
        "1_000": "1000", "1\u202f000": "1000", "1,200,000 / 4": "300000", "$1,234.50 * 2": "2469", "2+2=": "4",
        "=SUM(1, 2)": "3", "0xFF + 0b11": "258", "3²": "9", "2⁻¹": "0.5", "1½": "1.5", "１＋２": "3",
        "1/3": "1/3 ≈ 0.333333333333333", "1e-400": "1e-400", "9007199254740993 + 0": "9007199254740993",
        "1^(10^100)": "1", "(-1)^(10^100+1)": "-1", "10^9999 / 10^9998": "10", "3000!/2999!": "3000",
        "sqrt(0.25)": "0.5", "27^(2/3)": "9", "cbrt(-8)": "-2", "sqrt(10^600) / 10^300": "1", "hypot(3, 4)": "5",
        "log(8, 2)": "3", "log10(0.001)": "-3", "log(8, 4)": "1.5", "ln(1)": "0", "cos(0)": "1", "math.sqrt(16)": "4",
        "round(2.5)": "3", "round(-2.675, 2)": "-2.68", "round(1250, -2)": "1300", "floor(pi)": "3", "ceil(-0.5)": "0",
        "trunc(-1.9)": "-1", "max(1,200)": "200", "min(e, 2)": "2", "mean(1, 2)": "1.5", "comb(52, 5)": "2598960",
        "perm(5, 2)": "20", "gcd(12, 18)": "6", "lcm(4, 6)": "12",
    }.items(),
)  # fmt: skip
def test_exact_results_are_marked_with_an_equals_sign(expression, expected):
    assert answer(expression) == f"= {expected}"


@pytest.mark.parametrize(
    ("expression", "expected"),
    {
        "√2": "1.4142135623731", "2π": "6.28318530717959", "sin(30°)": "0.5", "sin(pi)": "0", "floor(sqrt(2)^2)": "2",
        "cos(1e22)": "0.523214785395139", "exp(1e-500) - 1": "1e-500", "(1 + 1/10^50)^(10^50)": "2.71828182845905",
        "1.0001^100000": "22015.4560485522", "exp(-100000)": "3.56294956530937e-43430",
        "sqrt(10^40 + 1) - 10^20": "5e-21", "acos(-1)": "3.14159265358979",
        "(1 + 10^-3000 * pi - 1) * 10^-3000": "3.14159265358979e-6000",
    }.items(),
)  # fmt: skip
def test_rounded_results_are_right_where_floats_are_not(expression, expected):
    assert answer(expression) == f"≈ {expected}"


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        *[(text, "too large") for text in ("9**9**9**9", "100000!", "exp(1e9)", "1e999999999", "comb(10^9, 10^8)")],
        *[(text, "ivision by zero") for text in ("1/0", "5 % 0", "0^-1", "1/sin(pi)", "tan(pi/2)")],
        *[(text, "ambiguous") for text in ("1,200 * 3", "1,5 + 2", "6/2(1+2)", "1/2pi", "100 + 10%", "10%-3", "5!!")],
        *[(text, "ambiguous") for text in ("log(100)", "max(1,200, 5)", "2024-01-15", "√2π")],
        *[(text, "Unknown name") for text in ('__import__("os")', "2x + 3", "5 km", "nan")],
        pytest.param("(" * 10_000 + "1" + ")" * 10_000, "too long", id="long"),
        pytest.param("(" * 200 + "1" + ")" * 200, "nested too deeply", id="brackets"),
        pytest.param("-" * 5000 + "1", "nested too deeply", id="signs"),
        ("2 +", "missing after '+'"),
        ("1 000", "operator is missing"),
        ("(1", "not closed"),
        (" = ", "empty"),
        ("$5 + €5", "currencies"),
        ("log₂(8)", "plain digits"),
        ("sqrt(-1)", "not a real number"),
        ("ln(0)", "above zero"),
        ("asin(2)", "from -1 to 1"),
        ("2.5!", "whole number"),
        ("sqrt(1, 2)", "takes 1 argument"),
        ("0.5^(10^100)", "too small"),
        ("1 + exp(-50000) - 1", "reliably"),
    ],
)
def test_a_refusal_names_its_cause(expression, cause):
    with pytest.raises(Refusal) as refusal:
        calculate(expression)
    assert cause in str(refusal.value)


def test_operators_agree_with_pythons_own_parser_on_fractions():
    rng = random.Random(1)

    def make(depth):
        """The same expression for the calculator and for Python."""
        if depth == 0:
            number = f"{rng.randint(0, 999)}.{rng.randint(0, 99)}"
            return number, f"Fraction('{number}')"
        (a, x), (b, y), power = make(depth - 1), make(rng.randrange(depth)), rng.randint(-3, 3)
        sign = rng.choice(["+", "-", "*", "/", "%"])
        return rng.choice(
            [
                (f"{a} {sign} {b}", f"{x} {sign} {y}"),
                (f"({a} {sign} {b})", f"({x} {sign} {y})"),
                (f"({a} // {b})", f"Fraction({x} // {y})"),
                (f"-({a})^{power}", f"-({x})**{power}"),
            ]
        )

    for _ in range(600):
        ours, pythons = make(rng.randint(1, 4))
        try:
            expected = eval(pythons)
        except ZeroDivisionError:
            with pytest.raises(Refusal, match="by zero"):
                calculate(ours)
            continue
        sign, value, *_ = answer(ours).split()
        assert abs(Fraction(value) - expected) <= (0 if sign == "=" else abs(expected) * Fraction(5, 10**15)), ours


def test_rounded_digits_agree_with_the_decimal_module_at_any_scale():
    rng, fifteen = random.Random(2), decimal.Context(15, decimal.ROUND_HALF_UP)
    with decimal.localcontext(prec=120):
        for _ in range(150):
            x = Decimal(rng.randint(2, 10**12)).scaleb(rng.randint(-900, 900))
            y = Decimal(rng.randint(-9999, 9999)) / 1000
            for expression, expected in {
                f"sqrt({x})": x.sqrt(),
                f"ln({x})": x.ln(),
                f"log10({x})": x.log10(),
                f"{x}^{y}": operator.pow(x, y),
                f"exp({y} * 1000)": (y * 1000).exp(),
            }.items():
                assert fifteen.plus(Decimal(answer(expression).split()[-1])) == fifteen.plus(expected), expression


@pytest.mark.parametrize(
    "name", ["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "atanh"]
)
def test_circular_and_hyperbolic_functions_agree_with_the_c_library(name):
    for x in (step / 16 for step in range(-15, 16)):
        assert float(answer(f"{name}({x})").split()[-1]) == pytest.approx(getattr(math, name)(x), rel=1e-14)


def test_any_jumble_of_signs_gives_an_answer_or_a_refusal():
    rng = random.Random(3)
    words = (
        "0 1 2.5 9 1e9 pi e + - * / // % ^ ! ( ) ) , √ ² ½ ° x of sin( log( round( max( atan2( tanh( floor( acosh( _ ."
    )
    outcomes = set()
    for _ in range(20_000):
        try:
            outcomes.add(answer(rng.choice(["", " "]).join(rng.choices(words.split(), k=rng.randint(1, 6))))[0])
        except Refusal:
            outcomes.add("refused")
    assert outcomes == {"=", "≈", "refused"}
