"""Which heading each line of the body belongs under.

Contracts often give heading styles to the items (a), (b) of a sentence. Unlike a true heading, such an item does not
own the paragraphs that follow it: the next definition belongs to the clause that holds them all.
"""

import re
from typing import NamedTuple

from foldergate.formats.transcript import Transcript
from foldergate.formats.word.blocks import Line

ITEM_NUMBER = re.compile(r"(\(\w{1,6}\)|\w{1,6}\)|[a-z]\.|[ivxl]{2,6}\.)\s+(?=\S)")
SENTENCE_END = re.compile(r"([;,.:]|\b(and|or))\W*$")
OPENING_QUOTES = ('"', "'", "“", "‘", "„", "«")


class Item(NamedTuple):
    level: int
    line: Line
    is_title: bool  # it reads as the title of what follows, as in "(a) Payment"


class Clauses:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._items: list[Item] = []  # those that are open, outermost first
        self._lead_in = ""  # the last paragraph that was no item

    def add(self, line: Line) -> None:
        level = line.paragraph.heading_level if line.paragraph else 0
        if level:
            self._heading(level, line)
            return
        if line.paragraph:
            while self._items and not _continues(self._items[-1], line):
                self._transcript.end_section(self._items.pop().level)
            self._lead_in = line.text
        self._transcript.add(line.text)

    def _heading(self, level: int, line: Line) -> None:
        self._items = [item for item in self._items if item.level < level]
        if number := ITEM_NUMBER.match(line.text):
            words = line.text[number.end() :]
            is_in_sentence = (
                words[0].islower() or SENTENCE_END.search(words[-20:]) or self._lead_in.rstrip()[-1:] == ":"
            )
            self._items.append(Item(level, line, not is_in_sentence))
        else:
            self._items, self._lead_in = [], line.text
        self._transcript.heading(level, line.text)


def _continues(item: Item, line: Line) -> bool:
    """Whether a paragraph that is no heading is part of the item before it."""
    if line.number.text and line.paragraph and item.line.paragraph:
        if line.paragraph.list_id == item.line.paragraph.list_id:
            return line.number.depth > item.line.number.depth
        return _indent(line) >= _indent(item.line)
    if 0 < _indent(item.line) <= _indent(line):
        return True
    return item.is_title and not line.text.lstrip().startswith(OPENING_QUOTES)


def _indent(line: Line) -> int:
    own = line.paragraph.indent if line.paragraph else None
    return (line.number.indent if own is None else own) or 0
