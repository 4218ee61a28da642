"""The words that differ between two texts, each with a few around it and the place where it stands.

Lines are matched first, and then the words of the lines that differ. So text that only wraps differently is equal.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from foldergate.formats.differences.alignment import Hunk, hunks
from foldergate.formats.sections import Section, innermost
from foldergate.processes.protocol import Reply

_CONTEXT = 5  # words and signs on each side of a change
_LONGEST_PIECE = 3000
_LONGEST_CONTEXT = 200
_PAIRED_LINES = 1000
_UNSPACED = (
    "\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef"  # scripts without spaces, in which each character counts as a word
)
_LETTERS = rf"[^\s!-/:-@\[-^`{{-~“”{_UNSPACED}]+"
_WORD = rf"{_LETTERS}(?:[.']{_LETTERS}|,\d{{3}}\b)*|\S"
_ADDRESS = r"(?:^|(?<=\| )|(?<=^\[hidden row\] ))(?P<column>[A-Z]{1,3})\d+(?=:| \(merged)"
_WORDS = re.compile(_WORD)
_INDENTED_WORDS = re.compile(rf"^[ \t]+|{_WORD}")
_CELLS = re.compile(rf"{_ADDRESS}:?|{_WORD}")
_ADDRESSES = re.compile(_ADDRESS)
# Lines that a reader adds, and that are not the document's own words.
_MARK = re.compile(r"--- page \d+ ---|\[this document has tracked changes, .*\]")
_HEADING_MARK = re.compile("^#{1,9} ")
_FIRST_CELL = re.compile(r"(\| )?.{1,60}?(?= \|)|[^,;\t]{1,60}(?=[,;\t])")


class _Word(NamedTuple):
    key: str  # what is compared
    line: int
    start: int
    end: int


class _Side:
    """One of the two texts."""

    def __init__(self, text: str, sections: Sequence[Section], *, is_document: bool) -> None:
        self._lines = ["", *(line.removesuffix("\r") for line in text.split("\n"))]
        if is_document:  # a heading's level is formatting, and in a PDF only a guess
            self._lines = [_HEADING_MARK.sub("", line) for line in self._lines]
        self._sections, self._is_document = sections, is_document
        self._is_workbook = is_document and bool(sections) and sections[0].label.startswith("sheet ")
        self._pattern = _CELLS if self._is_workbook else _WORDS if is_document else _INDENTED_WORDS
        self.numbers = [
            number
            for number, line in enumerate(self._lines)
            if line.strip() and not (is_document and _MARK.fullmatch(line))
        ]

    def keys(self) -> list[str]:
        """A cell is known by its column alone, or one new row would change every row under it."""
        lines = [self._lines[number] for number in self.numbers]
        return [_ADDRESSES.sub(r"\g<column>", line) for line in lines] if self._is_workbook else lines

    def words(self, start: int, end: int) -> list[_Word]:
        return [
            _Word(match["column"] if match.lastgroup else match[0], number, *match.span())
            for number in self.numbers[start:end]
            for match in self._pattern.finditer(self._lines[number])
        ]

    def line_at(self, index: int) -> int:
        return self.numbers[min(index, len(self.numbers) - 1)] if self.numbers else 1

    def between(self, first: _Word, last: _Word) -> str:
        """The text from one word to another, on one line."""
        lines = self._lines[first.line : last.line + 1]
        lines[-1] = lines[-1][: last.end]
        lines[0] = lines[0][first.start :]
        text = " ↵ ".join(line for line in lines if line)
        if len(text) <= _LONGEST_PIECE:
            return text
        half = _LONGEST_PIECE // 2
        left_out = f"{len(text) - 2 * half:,} more characters in lines {first.line}-{last.line}"
        return f"{text[:half]} … ({left_out}) … {text[-half:]}"

    def gap(self, words: list[_Word], index: int) -> str:
        """What stands before a word."""
        if not 0 < index < len(words):
            return ""
        before, word = words[index - 1], words[index]
        return " " if before.line != word.line or before.end != word.start else ""

    def place(self, word: _Word) -> str:
        section = innermost(self._sections, word.line)
        labels = [section.label] if section else []
        if self._is_workbook:
            cells = [match[0] for match in _ADDRESSES.finditer(self._lines[word.line]) if match.start() <= word.start]
            labels += cells[-1:]
        return ", ".join(labels)

    def row_label(self, word: _Word) -> str:
        """In a table, as much of the row's first cell as comes before the word."""
        line = self._lines[word.line]
        is_row = self._is_workbook or line.startswith("| ") or not self._is_document
        return _first_cell(line)[: word.start].strip() if is_row else ""


class _Passage(NamedTuple):
    """Changes that stand close together, among the words of lines that differ."""

    lines: Hunk
    old: list[_Word]
    new: list[_Word]
    changes: list[Hunk]


def compare(
    _handle: None,
    texts: Sequence[str],
    sections: Sequence[Sequence[Section]],
    is_document: bool,
    offset: int,
    limit: int,
) -> Reply:
    """The details are the number of differences, and `limit` of them from `offset` on."""
    old, new = (_Side(text, found, is_document=is_document) for text, found in zip(texts, sections, strict=True))
    passages = _passages(old, new)
    passed = sum(1 for _ in islice(passages, offset))
    shown = [_described(old, new, passage) for passage in islice(passages, limit)]
    return Reply([passed + len(shown) + sum(1 for _ in passages), shown])


def _passages(old: _Side, new: _Side) -> Iterator[_Passage]:
    for lines in _differing_lines(old, new):
        before, after = old.words(lines.old_start, lines.old_end), new.words(lines.new_start, lines.new_end)
        changes: list[Hunk] = []
        for change in hunks([word.key for word in before], [word.key for word in after], join_within=1):
            if changes and not _are_close(before, changes[-1], change):
                yield _Passage(lines, before, after, changes)
                changes = []
            changes.append(change)
        if changes:
            yield _Passage(lines, before, after, changes)


def _differing_lines(old: _Side, new: _Side) -> Iterator[Hunk]:
    old_keys, new_keys = old.keys(), new.keys()
    for hunk in hunks(old_keys, new_keys):
        if min(hunk.old_end - hunk.old_start, hunk.new_end - hunk.new_start) > _PAIRED_LINES:
            yield from _paired_rows(old_keys, new_keys, hunk)
        else:
            yield hunk


def _paired_rows(old: list[str], new: list[str], hunk: Hunk) -> Iterator[Hunk]:
    """A long table with one column changed differs in every row. Taking its rows in pairs keeps the time linear."""
    old_at, old_end, new_at, new_end = hunk
    first, second = (
        [_first_cell(line) or line for line in rows] for rows in (old[old_at:old_end], new[new_at:new_end])
    )
    unpaired = hunks(first, second)
    if sum(one.old_end - one.old_start for one in unpaired) > len(first) // 2:  # the first cells do not tell
        if len(first) != len(second):
            yield hunk
            return
        unpaired = []
    for one in [*unpaired, Hunk(len(first), len(first), len(second), len(second))]:
        while old_at < hunk.old_start + one.old_start:
            yield Hunk(old_at, old_at + 1, new_at, new_at + 1)
            old_at, new_at = old_at + 1, new_at + 1
        yield Hunk(old_at, hunk.old_start + one.old_end, new_at, hunk.new_start + one.new_end)
        old_at, new_at = hunk.old_start + one.old_end, hunk.new_start + one.new_end


def _first_cell(line: str) -> str:
    match = _FIRST_CELL.match(line)
    return match[0] if match else ""


def _are_close(words: list[_Word], first: Hunk, second: Hunk) -> bool:
    between = words[max(0, first.old_end - 1) : second.old_start + 1]
    return second.old_start - first.old_end <= 2 * _CONTEXT and between[0].line == between[-1].line


def _described(old: _Side, new: _Side, passage: _Passage) -> tuple[str, int, int, list[tuple[str, str]]]:
    """The place, the line in each text, and the pieces: each is the same, removed or added."""
    lines, before, after, changes = passage
    first, last = changes[0], changes[-1]
    old_line = before[first.old_start].line if first.old_start < len(before) else old.line_at(lines.old_end)
    new_line = after[first.new_start].line if first.new_start < len(after) else new.line_at(lines.new_end)
    if first.new_start < first.new_end:
        side, words, start = new, after, first.new_start
    else:
        side, words, start = old, before, first.old_start
    pieces = [("same", _lead(side, words, start))]
    for change, following in zip(changes, [*changes[1:], None], strict=True):
        if change.old_start < change.old_end:
            pieces.append(("removed", old.between(before[change.old_start], before[change.old_end - 1])))
        if change.new_start < change.new_end:
            pieces.append(("added", new.between(after[change.new_start], after[change.new_end - 1])))
        if following:
            same = old.between(before[change.old_end], before[following.old_start - 1])
            opening = old.gap(before, change.old_end) or new.gap(after, change.new_end)
            closing = old.gap(before, following.old_start) or new.gap(after, following.new_start)
            pieces.append(("same", opening + same + closing))
    if last.new_start < last.new_end:
        pieces.append(("same", _trail(new, after, last.new_end)))
    else:
        pieces.append(("same", _trail(old, before, last.old_end)))
    return side.place(words[start]), old_line, new_line, [piece for piece in pieces if piece[1]]


def _lead(side: _Side, words: list[_Word], index: int) -> str:
    """The words before this one in its line."""
    line = words[index].line
    near = [word for word in words[max(0, index - _CONTEXT - 1) : index] if word.line == line]
    if not near:
        return ""
    text = side.between(near[-_CONTEXT:][0], near[-1])[-_LONGEST_CONTEXT:] + side.gap(words, index)
    return f"{side.row_label(near[1])} … {text}".lstrip() if len(near) > _CONTEXT else text


def _trail(side: _Side, words: list[_Word], index: int) -> str:
    """The words from this one on, in the line of the word before it."""
    near = [word for word in words[index : index + _CONTEXT + 1] if word.line == words[index - 1].line]
    if not near:
        return ""
    text = side.gap(words, index) + side.between(near[0], near[:_CONTEXT][-1])[:_LONGEST_CONTEXT]
    return f"{text} …" if len(near) > _CONTEXT else text
