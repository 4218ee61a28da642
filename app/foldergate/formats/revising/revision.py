"""Turns the difference between old and new lines into changes of words, paragraphs and rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile

from foldergate.formats import slides
from foldergate.formats.package import Element, Part
from foldergate.formats.revising import cells, labels, pairing, words
from foldergate.formats.revising.editor import Editor, NewParagraph, ancestor
from foldergate.formats.revising.lines import Block, Character, Line, lines_of
from foldergate.formats.revising.words import NEW_LINE, NEW_PARAGRAPH, Change
from foldergate.formats.sources import FigureText, ParagraphText, RowText
from foldergate.formats.transcript import cleaned
from foldergate.processes.protocol import Unreadable

MODEL_DISTANCE = 20  # blocks; plain text that is further away may well be a cover page
FLOWS = ("tc", "txbxContent", "txBody", "footnote", "endnote", "body", "hdr", "ftr")


class Revision:
    """Of one sequence of blocks: the document's, or a cell's."""

    def __init__(self, editor: Editor, blocks: Sequence[Block], *, has_headings: bool = False) -> None:
        """Without headings, a # at the start of a line is text."""
        self._has_headings = has_headings
        self._editor = editor
        self._blocks = blocks

    def rewrite(self, indexes: range, new: list[str]) -> None:
        """Makes these blocks read as the new lines."""
        numbered = [(index, line) for index in indexes for line in lines_of(self._blocks[index])]
        old = [line for _, line in numbered]
        if any(line.is_row for line in old) and any(text.startswith("| ") and not cells.is_row(text) for text in new):
            raise Unreadable(f'a row is one line, with | at both ends. Write "{cells.BREAK}" for a new line in a cell')
        for step in reversed(pairing.steps(old, new, self._has_headings)):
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
            breaks = _unseen_breaks(one, other)
            self._editor.replace(one, Change(breaks, 0, len(breaks)))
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
        groups = [(are_rows, list(lines)) for are_rows, lines in groupby(new, cells.is_row)]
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
        sides = [(before, True), (following, False)]
        for line, after in reversed(sides) if before and _is_slide_title(before) else sides:
            if line and (place := _place(line, after)):
                # A new list must not go on from the numbers of one elsewhere, so its own are typed.
                typed = labels.new_list(new, [each.label for each in (before, following) if each])
                paragraphs = [self._paragraph(text, index, place[1], may_join=text not in typed) for text in new]
                for part, beside in filter(None, (_place(each, after) for each in (line, *line.copies))):
                    self._editor.add_paragraphs(part, beside, paragraphs, after=after)
                return
        raise Unreadable("a paragraph can be added only next to a paragraph, or before or after a whole table")

    def _paragraph(self, line: str, index: int, beside: Element, *, may_join: bool) -> NewParagraph:
        """A new paragraph is formatted like the nearest one with the same kind of label."""
        level = labels.level_of(line) if self._has_headings else 0
        flow = ancestor(beside, *FLOWS)
        plain = None
        for distance, block in self._outwards(index):
            model = block.source
            if (
                block.level == level
                and isinstance(model, ParagraphText)
                and ancestor(model.elements[-1], *FLOWS) is flow
            ):
                is_labelled = block.label not in ("", f"{'#' * level} ")
                if may_join and is_labelled and (text := labels.without(block.label, line)) is not None:
                    return NewParagraph(text, model)
                if plain is None and (level or (not block.label and distance <= MODEL_DISTANCE)):
                    plain = model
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
                own = [(cell, each) for cell, each in cells.texts(model, text) if cell.element is not None]
                self._editor.add_row(row, model, [cells.paragraphs(cell, each) for cell, each in own], after=after)

    def _change_row(self, row: RowText, new: str) -> None:
        for cell, text in reversed(cells.texts(row, new)):
            lines = cell.lines
            if not lines and text.strip():
                empty = [] if cell.element is None else cell.element.findall(".//{*}p")
                if not empty:
                    raise Unreadable("the row has no cell at that place")
                lines = [ParagraphText().of(row.part, empty[:1], [])]
            blocks = [Block(cleaned(line), line) for line in lines]
            if blocks and text != cells.BREAK.join(block.text for block in blocks).replace("\n", cells.BREAK):
                Revision(self._editor, blocks).rewrite(range(len(blocks)), cells.lines(text))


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


def _is_slide_title(line: Line) -> bool:
    source = line.block.source
    shape = ancestor(source.elements[0], "sp") if isinstance(source, ParagraphText) else None
    return shape is not None and slides.is_title(shape)


def _rows(row: RowText) -> list[Element]:
    table = next(row.element.iterancestors("{*}tbl"))
    rows = (each for each in table.iter("{*}tr") if ancestor(each, "tbl") is table)
    return [each for each in rows if each is row.element or each.find("{*}trPr/{*}del") is None]


def _unseen_breaks(first: ParagraphText, second: ParagraphText) -> list[Character]:
    """Line breaks at the end of one paragraph and the start of the next are not shown, but would be between them."""
    ends = (takewhile(lambda span: not span.text.strip("\n"), spans) for spans in (first.spans[::-1], second.spans))
    return [Character("\n", span.node) for spans in ends for span in spans if span.text]
