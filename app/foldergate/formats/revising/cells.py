"""The cells in the new text of a table's row."""

import re

from foldergate.formats.drawings import MERGED_LEFT, MERGED_UP
from foldergate.formats.revising import labels
from foldergate.formats.revising.editor import NewParagraph
from foldergate.formats.sources import Cell, ParagraphText, RowText
from foldergate.processes.protocol import Unreadable

BORDER = re.compile(r"(?<!\\)\|")
BREAK = " ↵ "


def is_row(line: str) -> bool:
    return line.startswith("|") and line.rstrip().endswith("|") and len(line.rstrip()) > 1


def texts(row: RowText, line: str) -> list[tuple[Cell, str]]:
    """Each cell of the row, with what the line has at its place."""
    found = [text.removeprefix(" ").removesuffix(" ").replace("\\|", "|") for text in BORDER.split(line)[1:-1]]
    if len(found) != len(row.cells):
        raise Unreadable(
            f"a row of this table has {len(row.cells)} cells, not {len(found)}, and columns cannot be added or "
            "removed. Write | within a cell as \\|"
        )
    pairs = list(zip(row.cells, found, strict=True))
    if any(cell.element is None and text.strip() not in ("", *cell.lines) for cell, text in pairs):
        raise Unreadable(f"text cannot be put where the row has {MERGED_LEFT} or no cell")
    return pairs


def lines(text: str) -> list[str]:
    """The row of a table within the cell stays one line, whatever breaks its own cells have."""
    found: list[str] = []
    for piece in text.split(BREAK):
        if found and found[-1].startswith("| ") and not is_row(found[-1]) and text.count("|") > 1:
            found[-1] += BREAK + piece
        else:
            found.append(piece)
    return found


def paragraphs(model: Cell, text: str) -> list[NewParagraph]:
    """For the cell of a new row."""
    if text.strip() in (MERGED_LEFT, MERGED_UP):
        return [NewParagraph("", None)]
    models = [line for line in model.lines if isinstance(line, ParagraphText)]
    return [_paragraph(models, line) for line in text.split(BREAK)]


def _paragraph(models: list[ParagraphText], line: str) -> NewParagraph:
    for model in sorted(models, key=lambda model: not model.label):
        if (text := labels.without(model.label, line)) is not None:
            return NewParagraph(text.strip(), model)
    return NewParagraph(line.strip(), None)
