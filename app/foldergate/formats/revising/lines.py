"""A document's lines as they were shown, with the place in the file of each character."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from foldergate.formats.marks import Span
from foldergate.formats.package import Element
from foldergate.formats.sources import ParagraphText, RowText, Sourced
from foldergate.formats.transcript import Transcript, cleaned
from foldergate.processes.protocol import Unreadable

HIDDEN = "[hidden: "
# What the readers put around formatted text and between cells.
MARKS = re.compile(r"[~^_()\]|↵\\]+")


class Character(NamedTuple):
    text: str
    node: Element | None = None  # None for what is shown and not stored, such as ~~ or a link's address
    start: int = 0
    end: int = 0  # in the node's text; 0 where the node as a whole stands for it, as a tab or a footnote's mark does


class Block(NamedTuple):
    """A paragraph, a table row or a marker. Line breaks make a paragraph several lines."""

    text: str
    source: str
    level: int = 0  # of a heading

    @property
    def label(self) -> str:
        """The heading signs and the automatic number that it starts with."""
        label = self.source.label if isinstance(self.source, ParagraphText) else ""
        if self.level:
            label = " ".join(["#" * self.level, *label.split(), ""])
        return label if f"{self.text} ".startswith(label) else ""


@dataclass
class Line:
    text: str
    block: Block
    label: str = ""
    characters: list[Character] = field(default_factory=list)  # those after the label
    break_before: Character | None = None  # within its paragraph
    break_after: Character | None = None
    copies: list["Line"] = field(default_factory=list)

    @property
    def is_row(self) -> bool:
        return isinstance(self.block.source, RowText)

    @property
    def paragraph(self) -> ParagraphText:
        if not isinstance(self.block.source, ParagraphText):
            raise Unreadable(
                f'"{self.text[:60]}" is not text that is typed there: it stands for a marker, a comment, a merged '
                "cell, a picture, a chart or the like"
            )
        return self.block.source


class Blocks(Transcript):
    """A transcript that keeps where its lines came from."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []

    def add(self, text: str) -> None:
        super().add(text)
        self.blocks.append(Block(cleaned(text), text))

    def heading(self, level: int, text: str) -> None:
        super().heading(level, text)
        self.blocks[-1] = self.blocks[-1]._replace(source=text, level=level)

    def text(self) -> str:
        return "".join(f"{block.text}\n" for block in self.blocks)


def lines_of(block: Block) -> list[Line]:
    lines = _own_lines(block)
    for copy in block.source.copies if isinstance(block.source, Sourced) else ():
        for line, other in zip(lines, _own_lines(block._replace(source=copy)), strict=True):
            line.copies.append(other)
    return lines


def characters_of(block: Block) -> list[Character]:
    """One for each character of the block's text."""
    return _follow(_stored(block.source), block.text, block.level) or list(map(Character, block.text))


def _own_lines(block: Block) -> list[Line]:
    characters = _follow(_stored(block.source), block.text, block.level) if _is_paragraph(block) else None
    if characters is None:
        source = block.text if _is_paragraph(block) else block.source
        return [Line(text, block._replace(source=source)) for text in block.text.split("\n")]
    texts = iter(block.text.split("\n"))
    lines = [Line(next(texts), block, block.label)]
    for character in characters[len(block.label) :]:
        if character.text == "\n":
            lines[-1].break_after = character
            lines.append(Line(next(texts), block, break_before=character))
        else:
            lines[-1].characters.append(character)
    return lines


def _is_paragraph(block: Block) -> bool:
    return isinstance(block.source, ParagraphText)


def _stored(source: str) -> list[Character]:
    if isinstance(source, RowText):
        return [each for cell in source.cells for line in cell.lines for each in _stored(line)]
    if isinstance(source, ParagraphText):
        return [*map(Character, cleaned(source.label)), *(each for span in source.spans for each in _of_span(span))]
    return list(map(Character, cleaned(source)))


def _of_span(span: Span) -> Iterator[Character]:
    text, node = span.text, span.node
    if node is None or len(node.text or "") != len(text) or len(node):
        yield from (Character(each, node) for each in cleaned(text))
        return
    start = 0
    for end in range(1, len(text) + 1):
        # A letter and the accents after it are shown as one character.
        following = text[end : end + 1]
        if following.isascii() or not _joins(text[start:end], following):
            yield from (Character(each, node, start, end) for each in cleaned(text[start:end]))
            start = end


def _joins(letter: str, following: str) -> bool:
    together = unicodedata.normalize("NFC", letter + following)
    return together != unicodedata.normalize("NFC", letter) + following


def _follow(stored: list[Character], shown: str, level: int) -> list[Character] | None:
    """Finds the stored characters in the shown text, which may have marks added and white space left out."""
    text = "".join(character.text for character in stored)
    found = list(map(Character, shown[: level + 1] if level else ""))
    for index, character in enumerate(stored):
        is_space = character.text.isspace()
        while len(found) < len(shown):
            at = len(found)
            if shown.startswith(HIDDEN, at) and not text.startswith(HIDDEN, index):
                if is_space:  # spaces stay outside a mark
                    break
                found += map(Character, HIDDEN)
            elif shown[at] == character.text or (level and is_space and shown[at] == " "):
                found.append(character._replace(text=shown[at]))
                break
            elif is_space and not _is_mark_before_space(shown, at):
                break
            elif MARKS.match(shown, at, at + 1) or shown[at] == " ":
                found.append(Character(shown[at]))
            else:
                return None
    return found + list(map(Character, shown[len(found) :]))


def _is_mark_before_space(shown: str, at: int) -> bool:
    marks = MARKS.match(shown, at, at + 8)
    return marks is not None and shown[marks.end() : marks.end() + 1].isspace()
