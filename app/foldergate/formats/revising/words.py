"""The words in which two versions of a line differ."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from foldergate.formats.revising.lines import Character
from foldergate.processes.protocol import Unreadable

UNSPACED = "\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff"  # scripts that put no spaces between words
MARKER = r"\[(?:footnote|endnote|comment) \d+\]|\[hidden: |\[symbol\]"
FORMATTING = r" <[^<>\s]+>|~~"
WORD = re.compile(rf"{MARKER}|{FORMATTING}|\d+(?:[.,]\d+)+|(?:[^\W_{UNSPACED}][\u0300-\u036f]*)+|.", re.DOTALL)
MAX_COMPARED = 4_000_000  # pairs of words; past that, a quicker and rougher comparison is made
NEW_PARAGRAPH, NEW_LINE = "\n", "\v"


class Change(NamedTuple):
    """`text` takes the place of `characters[start:end]`."""

    characters: list[Character]
    start: int
    end: int
    text: str = ""

    @property
    def removed(self) -> list[Character]:
        return [each for each in self.characters[self.start : self.end] if each.node is not None]

    @property
    def removes_marks(self) -> bool:
        return len(self.removed) < self.end - self.start

    @property
    def is_before_address(self) -> bool:
        """Whether the address of a link follows it, and stays."""
        return self.at(self.end).node is None and self.at(self.end).text + self.at(self.end + 1).text == " <"

    def at(self, index: int) -> Character:
        return self.characters[index] if 0 <= index < len(self.characters) else Character("")

    def nearest(self, step: int) -> Character | None:
        """The closest stored character before (-1) or after (1) the change."""
        indexes = range(self.start - 1, -1, -1) if step < 0 else range(self.end, len(self.characters))
        return next((self.characters[at] for at in indexes if self.characters[at].node is not None), None)


def changes(characters: list[Character], new: str) -> list[Change]:
    old_words = WORD.findall("".join(character.text for character in characters))
    offsets = [0, *accumulate(map(len, old_words))]
    found = []
    for old, words in _differences(old_words, WORD.findall(new)):
        nodes = {characters[offsets[at]].node for at in old}
        if len(old) == len(words) and len(nodes) > 1 and None not in nodes and _is_aligned(old_words, old, words):
            # Word for word, so that each keeps the formatting of its place.
            pairs = ((at, word) for at, word in zip(old, words, strict=True) if word != old_words[at])
            found += [Change(characters, offsets[at], offsets[at + 1], word) for at, word in pairs]
        else:
            found.append(Change(characters, offsets[old.start], offsets[old.stop], "".join(words)))
    for change in found:
        _check(change)
    return found


def _is_aligned(old_words: list[str], old: range, words: list[str]) -> bool:
    return all(old_words[at] == word or (old_words[at] + word).isalnum() for at, word in zip(old, words, strict=True))


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[range, list[str]]]:
    head = shared_length(old, new)
    tail = shared_length(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    is_long = len(old) * len(new) > MAX_COMPARED
    if is_long and len(old) == len(new):
        yield from ((range(head + at, head + at + 1), [word]) for at, word in enumerate(new) if word != old[at])
        return
    # A space that two sentences happen to share is no reason to cut a change in two.
    for kind, a, b, c, d in SequenceMatcher(lambda word: word == " ", old, new, autojunk=is_long).get_opcodes():
        if kind != "equal":
            yield range(head + a, head + b), new[c:d]


def shared_length(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(old), len(new)))


def _check(change: Change) -> None:
    for edge in change.start, change.end:
        before, after = change.at(edge - 1), change.at(edge)
        is_one = before.node is not None and before.node is after.node and before.start == after.start
        is_in_mark = before.node is None and after.node is None and (before.text + after.text).isalnum()
        if is_one or (is_in_mark and before.text and after.text):
            raise Unreadable(f'the change cuts into "{_around(change, edge)}", which is a marker and not typed text')
    if change.removes_marks and not change.removed:
        raise Unreadable(
            f'"{_around(change, change.start)}" shows formatting or the address of a link, and only text can be '
            "changed. It goes when its text is removed"
        )


def _around(change: Change, index: int) -> str:
    return "".join(change.at(at).text for at in range(index - 12, index + 24)).strip()
