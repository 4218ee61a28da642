"""Turns the difference between old and new lines into changes of words, paragraphs and rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from foldergate.formats.drawings import MERGED_LEFT, MERGED_UP
from foldergate.formats.package import Element, Part
from foldergate.formats.revising import labels, pairing, words
from foldergate.formats.revising.editor import Editor, NewParagraph, ancestor
from foldergate.formats.revising.lines import Block, Character, Line, lines_of
from foldergate.formats.revising.words import NEW_LINE, NEW_PARAGRAPH, Change
from foldergate.formats.sources import Cell, FigureText, ParagraphText, RowText
from foldergate.formats.transcript import cleaned
from foldergate.processes.protocol import Unreadable

CELL_BORDER = re.compile(r"(?<!\\)\|")
CELL_BREAK = " ↵ "
MODEL_DISTANCE = 20  # blocks; plain text that is further away may well be a cover page
FLOWS = ("tc", "txbxContent", "txBody", "footnote", "endnote", "body", "hdr", "ftr")


class Revision:
    """Of one sequence of blocks: the document's, or a cell's."""

    def __init__(self, editor: Editor, blocks: Sequence[Block]) -> None:
        self._editor = editor
        self._blocks = blocks

    def rewrite(self, indexes: range, new: list[str]) -> None:
        """Makes these blocks read as the new lines."""
        numbered = [(index, line) for index in indexes for line in lines_of(self._blocks[index])]
        old = [line for _, line in numbered]
        for step in reversed(pairing.steps(old, new)):
            olds, news = [old[at] for at in step.old], [new[at] for at in step.new]
            if olds and news:
                for each in _with_copies(olds):
                    self._change(each, news)
            elif olds:
                for _, lines in groupby(reversed(olds), lambda line: id(line.block.source)):
                    for each in _with_copies(list(lines)[::-1]):
                        self._remove(each)
            elif news := [line for line in news if line.strip()]:  # empty paragraphs are not shown, so none is meant
                at = step.old.start
                following = old[at:] or [line for block in self._blocks[indexes.stop :][:1] for line in lines_of(block)]
                self._add(news, old[at - 1] if at else None, following[0] if following else None, numbered[at - 1][0])

    def _change(self, old: list[Line], new: list[str]) -> None:
        first = old[0]
        if isinstance(first.block.source, RowText):
            self._change_row(first.block.source, new[0])
            return
        paragraph = first.paragraph
        separator = NEW_LINE if first.break_after else NEW_PARAGRAPH
        text = separator.join(labels.text_for(first.label, first.block.level, line) for line in new)
        characters = list(first.characters)
        ends = {}  # of the paragraphs that are joined, by where they are in `characters`
        for before, line in pairwise(old):
            if line.break_before is None:
                ends[len(characters)] = before.paragraph, line.paragraph
            characters += [line.break_before] if line.break_before else []
            characters += line.characters
        changes = words.changes(characters, text)
        if not characters and (edge := first.break_before or first.break_after):
            at = 1 if first.break_before else 0
            changes = [Change([edge], at, at, text)]
        for change in reversed(changes):
            self._editor.check_new(change.text)
            self._editor.replace(paragraph, change)
        for one, other in reversed(ends.values()):
            self._editor.join(one, other)

    def _remove(self, lines: list[Line]) -> None:
        """They are neighbours in one block."""
        source = lines[0].block.source
        if isinstance(source, RowText):
            self._editor.remove_row(source)
            return
        paragraph = lines[0].paragraph
        characters: list[Character] = []
        for line in lines:
            if lines[-1].break_after:
                characters += filter(None, [*line.characters, line.break_after])
            else:
                characters += filter(None, [line.break_before, *line.characters])
        self._editor.replace(paragraph, Change(characters, 0, len(characters)))
        if not lines[0].break_before and not lines[-1].break_after:
            self._editor.remove_paragraph(paragraph)

    def _add(self, new: list[str], before: Line | None, following: Line | None, index: int) -> None:
        self._editor.check_new("\n".join(new))
        if before and before.break_after:
            for line in before, *before.copies:
                characters = [*filter(None, [line.break_after])]
                self._editor.replace(line.paragraph, Change(characters, 0, 0, NEW_LINE + NEW_LINE.join(new)))
            return
        groups = [(are_rows, list(lines)) for are_rows, lines in groupby(new, pairing.is_row)]
        for position, (are_rows, lines) in enumerate(groups):
            if not are_rows:
                self._add_paragraphs(lines, before, following, index)
            elif before and before.is_row and position == 0:
                self._add_rows(lines, before, following, after=True)
            elif following and following.is_row and position == len(groups) - 1:
                self._add_rows(lines, following, None, after=False)
            else:
                raise Unreadable("a row can be added only next to a row of a table that is there")

    def _add_paragraphs(self, new: list[str], before: Line | None, following: Line | None, index: int) -> None:
        for line, after in (before, True), (following, False):
            if line and (place := _place(line, after)):
                paragraphs = [self._paragraph(text, index, place[1]) for text in new]
                for part, beside in filter(None, (_place(each, after) for each in (line, *line.copies))):
                    self._editor.add_paragraphs(part, beside, paragraphs, after=after)
                return
        raise Unreadable("a paragraph can be added only next to a paragraph, or before or after a whole table")

    def _paragraph(self, line: str, index: int, beside: Element) -> NewParagraph:
        """A new paragraph is formatted like the nearest one with the same kind of label."""
        level = labels.level_of(line)
        flow = ancestor(beside, *FLOWS)
        plain = None
        for distance, block in self._outwards(index):
            model = block.source
            if (
                block.level == level
                and isinstance(model, ParagraphText)
                and ancestor(model.elements[-1], *FLOWS) is flow
            ):
                if block.label.strip("# ") and (text := labels.without(block.label, line)) is not None:
                    return NewParagraph(text, model)
                if plain is None and (level or (not block.label and distance <= MODEL_DISTANCE)):
                    plain = model
                if plain and block.label.startswith(" ") and (text := labels.without(block.label, line)) is not None:
                    return NewParagraph(text, model)  # an indented line of a slide
        return NewParagraph(line[level + 1 :] if level else line, plain, level)

    def _outwards(self, index: int) -> Iterator[tuple[int, Block]]:
        for distance in range(len(self._blocks)):
            for at in index - distance, index + distance + 1:
                if 0 <= at < len(self._blocks):
                    yield distance, self._blocks[at]

    def _add_rows(self, new: list[str], beside: Line, following: Line | None, *, after: bool) -> None:
        for line in beside, *beside.copies:
            row = model = line.block.source
            assert isinstance(row, RowText) and isinstance(model, RowText)
            below = following.block.source if following else None
            if isinstance(below, RowText) and _rows(row)[:2] == [row.element, below.element]:
                model = below  # the first row is often a header
            for text in reversed(new) if after else new:
                cells = [_paragraphs(each) for cell, each in _cells(model, text) if cell.element is not None]
                self._editor.add_row(row, model, cells, after=after)

    def _change_row(self, row: RowText, new: str) -> None:
        for cell, text in reversed(_cells(row, new)):
            lines = cell.lines
            if not lines and text.strip():
                empty = [] if cell.element is None else cell.element.findall(".//{*}p")
                if not empty:
                    raise Unreadable("the row has no cell at that place")
                lines = [ParagraphText().of(row.part, empty[:1], [])]
            blocks = [Block(cleaned(line), line) for line in lines]
            if blocks and text != CELL_BREAK.join(block.text for block in blocks).replace("\n", CELL_BREAK):
                Revision(self._editor, blocks).rewrite(range(len(blocks)), _cell_lines(text))


def _with_copies(lines: list[Line]) -> Iterator[list[Line]]:
    if len({len(line.copies) for line in lines}) > 1:
        raise Unreadable("these lines are in different headers or footers. Change one line at a time")
    return map(list, zip(*([line, *line.copies] for line in lines), strict=True))


def _place(line: Line, after: bool) -> tuple[Part, Element] | None:
    """What a new paragraph is put beside, so that it is the line after or before this one."""
    source, edge = line.block.source, -1 if after else 0
    if isinstance(source, ParagraphText):
        return source.part, source.elements[edge]
    if isinstance(source, FigureText):
        return source.part, source.anchor
    if isinstance(source, RowText) and _rows(source)[edge] is source.element:
        return source.part, next(source.element.iterancestors("{*}tbl"))
    return None


def _rows(row: RowText) -> list[Element]:
    table = next(row.element.iterancestors("{*}tbl"))
    rows = (each for each in table.iter("{*}tr") if ancestor(each, "tbl") is table)
    return [each for each in rows if each is row.element or each.find("{*}trPr/{*}del") is None]


def _cells(row: RowText, line: str) -> list[tuple[Cell, str]]:
    texts = [text.removeprefix(" ").removesuffix(" ").replace("\\|", "|") for text in CELL_BORDER.split(line)[1:-1]]
    if len(texts) != len(row.cells):
        raise Unreadable(
            f"a row of this table has {len(row.cells)} cells, not {len(texts)}, and columns cannot be added or "
            "removed. Write | within a cell as \\|"
        )
    pairs = list(zip(row.cells, texts, strict=True))
    if any(cell.element is None and text.strip() not in ("", *cell.lines) for cell, text in pairs):
        raise Unreadable(f"text cannot be put where the row has {MERGED_LEFT} or no cell")
    return pairs


def _paragraphs(cell: str) -> list[str]:
    return [""] if cell.strip() in (MERGED_LEFT, MERGED_UP) else [text.strip() for text in cell.split(CELL_BREAK)]


def _cell_lines(text: str) -> list[str]:
    """The row of a table within the cell stays one line, whatever breaks its own cells have."""
    lines: list[str] = []
    for piece in text.split(CELL_BREAK):
        if lines and lines[-1].startswith("| ") and not pairing.is_row(lines[-1]) and text.count("|") > 1:
            lines[-1] += CELL_BREAK + piece
        else:
            lines.append(piece)
    return lines
