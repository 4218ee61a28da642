"""Turns an expression into steps for a stack machine. What could be read in two ways is refused."""

from fractions import Fraction

from foldergate.catalog.arithmetic.functions import CONSTANTS, FUNCTIONS, OPERATIONS
from foldergate.catalog.arithmetic.tokens import Token, tokenize
from foldergate.errors import Refusal

MAX_DEPTH = 100
BRACKETS = {"(": ")", "[": "]", "{": "}"}
ROOTS = {"√": "sqrt", "∛": "cbrt"}
PRODUCTS = {"*": "*", "x": "*", "of": "*", "/": "/", "//": "//", "%": "%", "mod": "%"}

Step = Fraction | tuple[str, int]  # a number to push, or an operation and how many values it takes
PERCENT: Step = ("percent", 1)


def parse(expression: str) -> list[Step]:
    parser = Parser(tokenize(expression))
    if not parser.next.text:
        raise Refusal("The expression is empty.")
    parser.sum()
    parser.expect("")
    return parser.steps


class Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.steps: list[Step] = []
        self._tokens = tokens
        self._position = 0
        self._depth = 0

    @property
    def next(self) -> Token:
        return self._peek(0)

    def sum(self) -> None:
        start = len(self.steps)
        self._product()
        # 1 + 5% and 10% + 5% mean the same to everyone; 200 + 5% is 210 to some and 200.05 to others.
        takes_percent = self.steps[-1] == PERCENT or self.steps[start:] == [1]
        while self.next.text in ("+", "-"):
            sign = self._take().text
            self._product()
            if self.steps[-1] == PERCENT and not takes_percent:
                raise Refusal(
                    f"'a {sign} b%' is ambiguous. Write a * (1 {sign} b%) to change a by b percent, or a {sign} b/100."
                )
            takes_percent = takes_percent and self.steps[-1] == PERCENT
            self.steps.append((sign, 2))

    def expect(self, closer: str) -> None:
        token, previous = self.next, self._peek(-1)
        if token.text == closer:
            self._take()
        elif not token.text:
            raise Refusal(f"A bracket is not closed: {closer!r} is missing.")
        elif token.text == ",":
            raise Refusal("A comma in a number is ambiguous. Write 1200 for a thousand and two hundred, or 1.2.")
        elif token.value is not None:
            raise Refusal(
                f"An operator is missing between {previous.text[:40]} and {token.text[:40]}. "
                "Write a number without spaces, with at most one decimal point."
            )
        else:
            raise self._unexpected(token)

    def _product(self) -> None:
        self._signed()
        while self.next.text in PRODUCTS or self._is_factor(self.next):
            sign = self._take().text if self.next.text in PRODUCTS else "*"
            if sign == "x" and self.next.text in ("+", "-") and (self._peek(1).spaced or not self.next.spaced):
                raise self._unexpected(self._peek(-1))  # 2x + 3 is algebra, not 2 * +3
            self._signed()
            self.steps.append((PRODUCTS[sign], 2))
            if PRODUCTS[sign] != "*":
                self._refuse_juxtaposition("a division")

    def _signed(self) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Refusal(f"The expression is nested too deeply: the limit is {MAX_DEPTH} levels.")
        if self.next.text in ("+", "-"):
            sign = self._take().text
            self._signed()
            if sign == "-":
                self.steps.insert(len(self.steps) - (self.steps[-1] == PERCENT), ("negate", 1))
        elif self.next.text in ROOTS:
            root = ROOTS[self._take().text]
            self._signed()
            self.steps.append((root, 1))
            if self.next.text not in ROOTS:
                self._refuse_juxtaposition("a root sign")
        else:
            self._operand()
            self._suffixes()
            if self.next.text == "^":
                self._take()
                self._signed()
                self.steps.append(("^", 2))
                if self.next.text in CONSTANTS and self._peek(-1).value is not None:
                    self._refuse_juxtaposition("a power")
        self._depth -= 1

    def _operand(self) -> None:
        token = self._take()
        if token.value is not None:
            self.steps.append(token.value)
        elif token.text in BRACKETS:
            self.sum()
            self.expect(BRACKETS[token.text])
        elif token.text in CONSTANTS:
            self.steps.append((token.text, 0))
        elif token.text in FUNCTIONS:
            self._call(token.text)
        elif not token.text:
            raise Refusal(f"The expression is incomplete: a number is missing after {self._peek(-2).text!r}.")
        else:
            raise self._unexpected(token)

    def _call(self, name: str) -> None:
        if self._take().text != "(":
            raise Refusal(f"{name} needs brackets: {name}(x).")
        count = 0
        while self.next.text != ")" and (not count or self.next.text == ","):
            self._position += bool(count)
            self.sum()
            count += 1
        self.expect(")")
        _, fewest, most = OPERATIONS[name]
        if name == "log" and count == 1:
            raise Refusal("log(x) is ambiguous. Write ln(x), log10(x), log2(x) or log(x, base).")
        if not fewest <= count <= (most or count):
            wanted = f"{fewest}" if fewest == most else f"{fewest} or {most or 'more'}"
            raise Refusal(f"{name} takes {wanted} argument(s), not {count}. A comma separates arguments.")
        self.steps.append((name, count))

    def _suffixes(self) -> None:
        if self.next.text == "!":
            self._take()
            if self.next.text == "!":
                raise Refusal("'!!' is ambiguous. Write (n!)! for the factorial of a factorial.")
            self.steps.append(("factorial", 1))
        elif self.next.text in ("°", "deg"):
            self._take()
            self.steps.append(("radians", 1))
        elif self.next.text == "%" and self._is_percent():
            self._take()
            self.steps.append(PERCENT)

    def _is_percent(self) -> bool:
        """Whether the next sign, a %, means percent rather than remainder."""
        sign, after, beyond = self._peek(0), self._peek(1), self._peek(2)
        if after.text in ("+", "-"):
            if sign.spaced and not beyond.spaced:  # 7 % -3
                return False
            if after.spaced and beyond.spaced:  # 7% - 3
                return True
        elif not (after.text in BRACKETS and after.spaced and not sign.spaced):  # 7% (3)
            return after.value is None and not self._is_factor(after)
        raise Refusal("This % is ambiguous. Write (a%) for a percentage, or mod(a, b) for a remainder.")

    def _refuse_juxtaposition(self, after: str) -> None:
        if self._is_factor(self.next) and self.next.text not in PRODUCTS:
            raise Refusal(f"A product without * after {after} is ambiguous. Add brackets and *, as in (6/2)*(1+2).")

    @staticmethod
    def _is_factor(token: Token) -> bool:
        """Whether this may follow another factor with no sign between them."""
        return any(token.text in words for words in (BRACKETS, ROOTS, CONSTANTS, FUNCTIONS))

    @staticmethod
    def _unexpected(token: Token) -> Refusal:
        if token.text.isidentifier() and token.text not in ("of", "mod"):
            return Refusal(
                f"Unknown name {token.text[:40]!r}: there are no variables or units. "
                f"Constants: {', '.join(CONSTANTS)}. Functions: {', '.join(FUNCTIONS)}."
            )
        if token.text == "x":
            return Refusal("Unknown name 'x': there are no variables. Between two numbers, x multiplies.")
        return Refusal(f"Unexpected {token.text!r}. Use numbers, + - * / // % ^ !, matching brackets and functions.")

    def _peek(self, ahead: int) -> Token:
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)]

    def _take(self) -> Token:
        self._position += 1
        return self._peek(-1)
