"""What counts as the same wording in prose: a pattern widened to the ways in which a page sets what a person types.

The index relies on one rule here: widening never changes a match's `letters`, only what lies between them.
"""

import re
import unicodedata
from enum import Enum, auto
from typing import NamedTuple

from foldergate.formats.names import suffix_of
from foldergate.index.syntax import Token, tokens


class Style(Enum):
    EXACT = auto()  # code and logs
    TEXT = auto()  # prose in a text file
    TABLE = auto()  # a line is a row, and a tab or a comma ends a cell
    DOCUMENT = auto()  # a line is a whole paragraph or row
    WRAPPED_DOCUMENT = auto()  # a paragraph may go on in the next line


_TEXT_SUFFIXES = frozenset({".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc", ".org", ".tex", ".mbox"})
_TEXT_NAMES = frozenset({"readme", "license", "licence", "copying", "notice", "changelog", "news"})
_CODE_NAMES = ("cmakelists.txt", "requirements.txt", "constraints.txt", "robots.txt", "log.txt")
_WRAPPED_SUFFIXES = frozenset({".pdf", ".eml", ".msg"})

_SPACES = " \xa0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
_ALIKE = {sign: signs for signs in (_SPACES, _DASHES, "'‘’‚‛′", '"“”„‟«»″') for sign in signs}
_INVISIBLE = "\xad\u200b\u2060\ufeff"  # the soft hyphen, and spaces without width
_LIGATURES = {"ffi": "ﬃ", "ffl": "ﬄ", "ff": "ﬀ", "fi": "ﬁ", "fl": "ﬂ", "st": "ﬅﬆ"}
_SMALL_DIGITS = dict(zip("0123456789", ["₀⁰", "₁¹", "₂²", "₃³", "₄⁴", "₅⁵", "₆⁶", "₇⁷", "₈⁸", "₉⁹"], strict=True))
_WIDE_DIGITS = dict(zip("0123456789", "０１２３４５６７８９", strict=True))
_NEXT_LINE = r"\n[ \t>]*"  # with its indent, or the marks of a quotation
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uff00-\uffef]")

_SIGNS = "".join([*_ALIKE, _INVISIBLE, *_LIGATURES.values(), *_SMALL_DIGITS.values(), *_WIDE_DIGITS.values()])
_TYPOGRAPHY = re.compile("[{}]".format("".join(sign for sign in _SIGNS if not sign.isascii())))
_BROKEN_WORD = re.compile(r"-(?<=[^-\s]-)\n")
_THOUSANDS_COMMA = re.compile(r",(?<=\d,)\d{3}")
_NUMBER = re.compile(r"[0-9]{4,}(\\?\.[0-9]+)?")
_NOT_LETTERS = re.compile(r"[\W_]+")
_NOT_ASCII_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum())


def style_of(path: str, is_document: bool) -> Style:
    name = path.rpartition("/")[2].lower()
    suffix = suffix_of(name)
    if is_document and suffix != ".ipynb":
        return Style.WRAPPED_DOCUMENT if suffix in _WRAPPED_SUFFIXES else Style.DOCUMENT
    if name in _TEXT_NAMES or (suffix in _TEXT_SUFFIXES and not name.endswith(_CODE_NAMES)):
        return Style.TEXT
    return Style.TABLE if suffix in (".csv", ".tsv") else Style.EXACT


def letters(text: str) -> str:
    """Only the letters and digits, without case, accents or ligatures."""
    if text.isascii():
        return text.encode().translate(None, _NOT_ASCII_LETTERS).lower().decode()
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def lines_with_typography(block: str, style: Style) -> str:
    """The lines in which a widened pattern can find something new, even if it has no space between words."""
    if style in (Style.DOCUMENT, Style.WRAPPED_DOCUMENT):
        return block
    if not _has_typography(block):
        return ""
    lines = block.split("\n")
    marked = [_has_typography(f"{line}\n") for line in lines]
    # A word that is broken at the end of one line goes on in the next.
    return "\n".join(line for at, line in enumerate(lines) if marked[at] or marked[at - 1])


def _has_typography(text: str) -> bool:
    if _BROKEN_WORD.search(text) or _THOUSANDS_COMMA.search(text):
        return True
    return not text.isascii() and bool(_TYPOGRAPHY.search(text))


class Widened(NamedTuple):
    pattern: str
    needs_typography: bool  # it finds something new only in `lines_with_typography`


class _Atom(NamedTuple):
    token: Token
    repeat: str = ""

    @property
    def typed(self) -> str:
        """The character, if it is there once and as itself. One that is given by its number is meant exactly."""
        text = self.token.text
        is_plain = len(text) == 1 or (len(text) == 2 and not text[1].isalnum())
        return text[-1] if self.token.kind == "character" and is_plain and not self.repeat else ""

    @property
    def is_blank(self) -> bool:
        return self.token.text == r"\s" or self.token.text.removeprefix("\\") in tuple(_SPACES)


_EDGE = _Atom(Token("anchor", ""))


def widened(pattern: str, style: Style) -> Widened | None:
    """A pattern that matches all that `pattern` does, and more. None for one without a letter or a digit of its own."""
    atoms: list[_Atom] = []
    found = tokens(pattern) or []
    for token in found:
        if token.kind == "repeat" and atoms:
            atoms[-1] = atoms[-1]._replace(repeat=atoms[-1].repeat + token.text)
        else:
            atoms.append(_Atom(token))
    if style is Style.EXACT or not any(atom.typed.isalnum() for atom in atoms):
        return None
    any_case = pattern.startswith("(?i)")
    wide = _Widener(atoms, style, any_case).result()
    if style is Style.TABLE and _NUMBER.fullmatch(pattern.removeprefix("(?i)")):
        # Only within quotes, perhaps after a currency, is a comma part of a number.
        grouped = _Widener(atoms, Style.TEXT, any_case).result().pattern
        return wide._replace(pattern=rf'{wide.pattern}|"[^0-9,"\n]{{0,4}}{grouped}')
    return wide


class _Widener:
    def __init__(self, atoms: list[_Atom], style: Style, any_case: bool) -> None:
        self._atoms, self._any_case = [_EDGE, *atoms, _EDGE], any_case
        self._typed = "".join(atom.typed or "\0" for atom in self._atoms)
        self._is_document = style in (Style.DOCUMENT, Style.WRAPPED_DOCUMENT)
        self._wraps = style in (Style.TEXT, Style.WRAPPED_DOCUMENT)
        self._thousands = "[\xa0\u2009\u202f]?" if style is Style.TABLE else "[,\xa0\u2009\u202f]?"
        self._blank = f"[{_SPACES}]" if style is Style.TABLE else f"[{_SPACES}\\t↵]"
        self._needs_typography = True
        breaks = [f"[{_INVISIBLE}]"]
        if self._wraps:
            breaks.append(f"[-\u2010\xad]{_NEXT_LINE}")
        if self._is_document:  # the PDF reader keeps a hyphen from the end of a line when it is in doubt
            breaks += ["[-\u2010]", "~~"]
        self._in_word = f"(?:{'|'.join(breaks)})?"

    def result(self) -> Widened:
        pieces, at = [], 1
        while at < len(self._atoms) - 1:
            length = self._ligature_length(at)
            piece = self._spellings(self._typed[at : at + length]) if length else self._widened(at)
            pieces += [self._joint(at), piece]
            at += length or 1
        return Widened("".join(pieces), self._needs_typography)

    def _widened(self, at: int) -> str:
        atom = self._atoms[at]
        before, after = self._typed[at - 1], self._typed[at + 1]
        sign = atom.token.text.removeprefix("\\") if atom.token.kind == "character" else ""
        text = _within_a_line(atom.token)
        if sign in _ALIKE:
            text = f"[{_ALIKE[sign]}]"
            self._needs_typography &= sign.isascii()
        if atom.is_blank and self._is_between_words(at):
            return self._gap(text + atom.repeat)
        if atom.typed in tuple(_DASHES) and self._wraps and before.isalnum() and after.isalnum():
            return f"{text}(?:{_NEXT_LINE})?"
        if atom.typed in _WIDE_DIGITS:
            small = _SMALL_DIGITS[text] if before.isalpha() else ""  # CO2 is CO₂, but 106 is not 10⁶
            return f"[{text}{_WIDE_DIGITS[text]}{small}]"
        if atom.token.text == "^" and before.isalnum() and self._is_document:
            return r"\^"  # as in 10^6: no line starts here
        return text + atom.repeat

    def _is_between_words(self, at: int) -> bool:
        """Other blank space is an indent or a counted run, which the pattern means as it says."""
        before, blank, after = self._atoms[at - 1 : at + 2]
        if before.is_blank or after.is_blank or "{" in blank.repeat or before.repeat.startswith(("?", "*", "{0")):
            return False
        return before.token.kind in ("character", "class", "close") and after.token.kind in (
            "character",
            "class",
            "open",
        )

    def _gap(self, as_typed: str) -> str:
        self._needs_typography = False
        wrap = f"|{self._blank}*{_NEXT_LINE}" if self._wraps else ""
        gap = f"(?:{as_typed}|{self._blank}+{wrap})"
        return f"(?:~~)?{gap}(?:~~)?" if self._is_document else gap

    def _joint(self, at: int) -> str:
        """What may stand unseen between this atom and the one before it."""
        before, after = self._typed[at - 1], self._typed[at]
        if self._wraps and _UNSPACED_SCRIPT.match(before) and _UNSPACED_SCRIPT.match(after):
            self._needs_typography = False
            return f"(?:{_NEXT_LINE})?{self._in_word}"
        if before.isalpha() and after.isalpha():
            return self._in_word
        if before.isdecimal() and after.isdecimal():
            digits_left = len(self._typed) - at - len(self._typed[at:].lstrip("0123456789"))
            return self._thousands if digits_left % 3 == 0 else ""
        if not self._is_document:
            return ""
        if before.isalpha() and after.isdecimal():
            return "[_^]?"
        return "(?:~~)?" if before.isalnum() and after in ".,;:)" else ""

    def _ligature_length(self, at: int) -> int:
        ahead = self._typed[at : at + 3]
        return next((len(joined) for joined in _LIGATURES if self._cased(ahead).startswith(joined)), 0)

    def _spellings(self, typed: str) -> str:
        """Two or three letters, apart or in any of their ligatures."""
        if len(typed) == 1:
            return typed
        ways = [typed[0] + self._in_word + self._spellings(typed[1:]), f"[{_LIGATURES[self._cased(typed)]}]"]
        if len(typed) == 3:
            ways.append(_LIGATURES["ff"] + self._in_word + typed[2])
        return f"(?:{'|'.join(ways)})"

    def _cased(self, text: str) -> str:
        return text.lower() if self._any_case and text.isascii() else text


def _within_a_line(token: Token) -> str:
    """A widened pattern is tried on several lines at once, and only its wraps may pass from one to the next."""
    if token.kind == "anchor":
        return "^" if token.text in ("^", r"\A") else "$"
    if token.kind == "class":
        return r"[^\n]" if token.text == "." else rf"[{token.text}--\n]"
    return token.text
