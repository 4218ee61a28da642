"""What a line must hold for a pattern to match it, in terms that the index can check."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from foldergate.index.prose import Style, letters, widened
from foldergate.index.syntax import Token, character, in_either_form, tokens

WORD_EDGE = "\n"  # in a Text; no pattern may hold a real line break

_MOST_SPELLINGS = 16
_LONGEST_SPELLING = 256
_IGNORES_CASE = re.compile(r"\(\?[a-zA-Z]*i")
_INSIDE_BREAK = re.compile(f"(?<={WORD_EDGE})(?={WORD_EDGE})")
_LEAST_REPEATS = re.compile(r"\{\s*([0-9]{1,9})\s*(\})?")
_WORD_CLASS = re.compile(
    r"""\\[dw] | \\p(?:[LN]|\{[LN][a-z]?\})
      | \[(?:[0-9]-[0-9]|[a-z]-[a-z]|[A-Z]-[A-Z]|\w|\\[dw]|\[:(?:alnum|alpha|x?digit|lower|upper|word):\])+\]""",
    re.VERBOSE,
)
_SPACE_CLASS = re.compile(r"\\s|\[(?: |\\[st]|\[:(?:blank|space):\])+\]")


@dataclass(frozen=True)
class Text:
    text: str
    any_case: bool


@dataclass(frozen=True)
class Shape:
    """Words and what parts them, as in `a.a.a.a`. A letter stands for any word, and a space for any blank space."""

    text: str


@dataclass(frozen=True)
class Letters:
    """A run of the `letters` of a file that is prose."""

    text: str
    near_typography: bool = False


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Requirement", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Requirement", ...]


Requirement = Text | Shape | Letters | AllOf | AnyOf
NOTHING = AllOf(())
# A signature holds these, which no text's letters can, to say what kind of file it is of.
IS_PROSE, HAS_TYPOGRAPHY = Letters("<this is prose>"), Letters("[with typography]")

_Part = frozenset[str] | Requirement  # every spelling of a piece of the pattern, or failing that what it needs
_EMPTY = frozenset([""])
# These stand for a stretch of any length: in a text, blank space; in a shape, a word and blank space.
_BREAK, _WORD, _SPACE = frozenset([2 * WORD_EDGE]), frozenset("a"), frozenset(" ")


def requirement_of(pattern: str) -> Requirement:
    """Met by a file that matches the pattern as it is, and by prose that matches it widened."""
    exact, wide = _exact_requirement(in_either_form(pattern)), widened(pattern, Style.TEXT)
    if wide is None:
        return exact
    kind = HAS_TYPOGRAPHY if wide.needs_typography else IS_PROSE
    runs = _Letters(iter(tokens(pattern) or []), wide.needs_typography).requirement()
    return AnyOf((exact, AllOf((kind, runs))))


def _exact_requirement(pattern: str) -> Requirement:
    found = tokens(pattern)
    if found is None:
        return NOTHING
    texts = _Texts(iter(found), any(_IGNORES_CASE.match(token.text) for token in found)).requirement()
    # Plain text tells more than its shape does.
    return (
        AllOf((texts, _Shapes(iter(found)).requirement())) if any(token.kind == "class" for token in found) else texts
    )


class _Deriver(ABC):
    """Follows a pattern's structure. What its atoms and repeats come to depends on the kind of need."""

    def __init__(self, found: Iterator[Token], stretches: tuple[frozenset[str], ...]) -> None:
        self._tokens, self._stretches = found, stretches

    def requirement(self) -> Requirement:
        return self._as_requirement(self._alternation())

    @abstractmethod
    def _atom(self, token: Token) -> _Part: ...

    @abstractmethod
    def _make(self, spelling: str) -> Requirement: ...

    def _repeated(self, part: _Part, repeat: str) -> _Part:
        if isinstance(part, frozenset) and part in self._stretches:
            return part if _least(repeat)[0] else part | _EMPTY
        if repeat.startswith("?") and isinstance(part, frozenset):
            return part | _EMPTY
        return self._as_requirement(part) if _least(repeat)[0] else NOTHING

    def _alternation(self) -> _Part:
        """Reads up to the end of the group."""
        branches: list[list[_Part]] = [[]]
        for token in self._tokens:
            if token.kind == "close":
                break
            if token.kind == "or":
                branches.append([])
            elif token.kind == "repeat" and branches[-1]:
                branches[-1][-1] = self._repeated(branches[-1][-1], token.text)
            else:
                branches[-1].append(self._alternation() if token.kind == "open" else self._atom(token))
        parts = [self._sequence(branch) for branch in branches]
        spellings = [part for part in parts if isinstance(part, frozenset)]
        if len(spellings) == len(parts) and sum(map(len, spellings)) <= _MOST_SPELLINGS:
            return frozenset().union(*spellings)
        return AnyOf(tuple(map(self._as_requirement, parts)))

    def _as_requirement(self, part: _Part) -> Requirement:
        return AnyOf(tuple(map(self._make, part))) if isinstance(part, frozenset) else part

    def _sequence(self, parts: list[_Part]) -> _Part:
        required: list[Requirement] = []
        run = _EMPTY
        for part in parts:
            if not isinstance(part, frozenset):
                required += [self._as_requirement(run), part]
                run = _EMPTY
            elif len(run) * len(part) > _MOST_SPELLINGS or max(map(len, run)) > _LONGEST_SPELLING:
                required.append(self._as_requirement(run))
                run = part
            else:
                run = frozenset(start + end for start in run for end in part)
        return AllOf((*required, self._as_requirement(run))) if required else run


class _Texts(_Deriver):
    def __init__(self, found: Iterator[Token], any_case: bool) -> None:
        super().__init__(found, (_BREAK,))
        self._any_case = any_case

    def _make(self, spelling: str) -> Requirement:
        texts = [Text(text, self._any_case) for text in _INSIDE_BREAK.split(spelling)]
        return AllOf(tuple(texts)) if texts[1:] else texts[0]

    def _atom(self, token: Token) -> _Part:
        if token.kind == "character":
            members = character(token)
        elif token.kind != "class":
            return frozenset(WORD_EDGE) if token.kind in ("boundary", "anchor") and token.text != r"\B" else _EMPTY
        elif re.fullmatch(r"\[[\w ]{1,4}\]", token.text):
            members = token.text[1:-1]
        else:
            return _BREAK if _SPACE_CLASS.fullmatch(token.text) else NOTHING
        return NOTHING if self._any_case and any(map(_case_may_be_unknown, members)) else frozenset(members)


class _Letters(_Deriver):
    def __init__(self, found: Iterator[Token], near_typography: bool) -> None:
        super().__init__(found, (_EMPTY,))
        self._near_typography = near_typography

    def _make(self, spelling: str) -> Requirement:
        return Letters(spelling, self._near_typography)

    def _atom(self, token: Token) -> _Part:
        if token.kind == "character":
            return NOTHING if _case_may_be_unknown(character(token)) else frozenset([letters(character(token))])
        return NOTHING if token.kind == "class" and not _SPACE_CLASS.fullmatch(token.text) else _EMPTY


class _Shapes(_Deriver):
    """Dates, addresses and the like have a shape but no text of their own."""

    def __init__(self, found: Iterator[Token]) -> None:
        super().__init__(found, (_WORD, _SPACE))

    def _make(self, spelling: str) -> Requirement:
        return Shape(spelling) if spelling.count("a") >= 3 else NOTHING  # the index knows no shorter chains

    def _atom(self, token: Token) -> _Part:
        if token.kind == "character":
            return _WORD if (letter := character(token)).isalnum() else frozenset(letter)
        if token.kind != "class":
            return _EMPTY
        return _WORD if _WORD_CLASS.fullmatch(token.text) else _SPACE if _SPACE_CLASS.fullmatch(token.text) else NOTHING

    def _repeated(self, part: _Part, repeat: str) -> _Part:
        least, is_exact = _least(repeat)
        if least and isinstance(part, frozenset) and len(part) == 1 and part not in self._stretches:
            (spelling,) = part
            count = min(least, 1 + _LONGEST_SPELLING // (1 + len(spelling)))
            return frozenset([spelling * count]) if is_exact and count == least else self._make(spelling * count)
        return super()._repeated(part, repeat)


def _least(repeat: str) -> tuple[int, bool]:
    """How often a repeat takes its piece at least, and whether it is known never to take it more often."""
    counted = _LEAST_REPEATS.match(repeat)
    return (int(counted[1]), bool(counted[2])) if counted else (int(repeat.startswith("+")), False)


def _case_may_be_unknown(letter: str) -> bool:
    """The engine may know a later Unicode than Python does, in which even an old Latin letter has gained a capital."""
    return not letter.isascii() and (
        unicodedata.category(letter) == "Cn" or "\u0180" <= letter <= "\u02af" or "\ua720" <= letter <= "\uab6f"
    )
