"""A pattern's tokens, and a form of it that sifts whole blocks.

What is derived from tokens only ever rules text out, and the regex engine alone says what is valid and what matches.
So syntax that is not fully understood here gives no tokens, which rules nothing out.
"""

import re
import unicodedata
from typing import Literal, NamedTuple

MAX_NESTING = 50

TokenType = Literal["open", "flags", "close", "or", "repeat", "boundary", "anchor", "class", "character"]

_TOKEN = re.compile(
    r"""(?P<flags>\(\?[a-zA-Z-]*\))
      | (?P<open>\((?:\?P?<[^>]*>|\?[a-zA-Z-]*:)?)
      | (?P<close>\))
      | (?P<or>\|)
      | (?P<repeat>(?:[*+?]|\{[^}]*\})\??)
      | (?P<boundary>\\b\{(?:start|end)(?:-half)?\}|\\[bB<>])
      | (?P<anchor>[$^]|\\[Az])
      | (?P<class>[.\[]|\\[dDsSwW]|\\[pP](?:\{[^}]*\}|.))
      | (?P<character>\\[xuU]\{[0-9a-fA-F]{1,6}\}|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}
                     |\\[afnrtv]|\\[^0-9A-Za-z]|[^\\{])""",
    re.VERBOSE | re.DOTALL,
)
_IN_CLASS = re.compile(r"\\.|-\[|\[\^?\]?|\]", re.DOTALL)
_FLAGS_THAT_CHANGE_SYNTAX_OR_LINES = re.compile(r"\(\?[a-zA-Z]*(?:[xR]|-[a-zA-Z]*[mu])")
_MAY_TELL_LINE_FROM_BLOCK = re.compile(r"\\[Az]|\?[a-zA-Z]*(?:R|-[a-zA-Z]*m)")
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


class Token(NamedTuple):
    kind: TokenType
    text: str


def escaped(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def in_either_form(pattern: str) -> str:
    """Lets each accented letter also match its decomposed form, which looks the same and which macOS writes."""

    def either(token: Token) -> str:
        decomposed = unicodedata.normalize("NFD", token.text)
        is_letter = len(token.text) == 1 and decomposed != token.text
        return f"(?:{token.text}|{escaped(decomposed)})" if is_letter else token.text

    found = None if pattern.isascii() else tokens(pattern)
    return "".join(map(either, found)) if found else pattern


def tokens(pattern: str) -> list[Token] | None:
    found: list[Token] = []
    position = depth = 0
    while position < len(pattern):
        match = _TOKEN.match(pattern, position)
        if not match or _FLAGS_THAT_CHANGE_SYNTAX_OR_LINES.match(match[0]):
            return None
        end = _class_end(pattern, position) if match[0] == "[" else match.end()
        depth += (match.lastgroup == "open") - (match.lastgroup == "close")
        if end is None or not 0 <= depth <= MAX_NESTING:
            return None
        found.append(Token(match.lastgroup, pattern[position:end]))  # type: ignore[arg-type]
        position = end
    return found


def _class_end(pattern: str, start: int) -> int | None:
    depth = 0
    for mark in _IN_CLASS.finditer(pattern, start):
        if mark[0] == "-[":  # the end of a range, or a nested class
            return None
        depth += mark[0].startswith("[") - (mark[0] == "]")
        if depth == 0:
            return mark.end()
    return None


def character(token: Token) -> str:
    """The character that a token of that kind stands for."""
    if len(token.text) > 2:
        return chr(min(int(token.text[2:].strip("{}"), 16), 0x10FFFF))
    return _CONTROLS.get(token.text[1], token.text[1]) if len(token.text) == 2 else token.text


def sieve(pattern: str, ascii_only: bool) -> str:
    """A pattern that matches a block of lines if `pattern` matches any one of them, and seldom otherwise.

    Unicode word boundaries and the large Unicode classes are what slow the engine down, by a factor of up to 50.
    For ASCII text the classes are narrowed to ASCII; for other text both are loosened.
    """

    def rewritten(token: Token) -> str:
        if token.kind == "anchor":
            return "^" if token.text in ("^", r"\A") else "$"
        if token.kind == "boundary" and not ascii_only:
            return "(?:)"
        if token.kind != "class":
            return token.text
        if token.text == ".":
            return r"[^\n]"
        narrowed = rf"[{token.text}&&[\x00-\x09\x0b-\x7f]]"
        if ascii_only:
            return narrowed
        if re.search(r"\\(?:[wW]|[pP]\{?[LA])", token.text):
            return rf"(?:{narrowed}|(?-i:[^\x00-\x7f]))"
        return rf"[{token.text}--\n]"

    if (found := tokens(pattern)) is None:
        return "" if _MAY_TELL_LINE_FROM_BLOCK.search(pattern) else pattern
    return "".join(map(rewritten, found))
