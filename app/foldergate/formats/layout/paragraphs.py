"""Joins the lines of a column into paragraphs."""

import re
from dataclasses import replace
from itertools import pairwise
from statistics import median

from foldergate.formats.layout.hyphens import ends_in_hyphen, join_lines
from foldergate.formats.layout.model import AMOUNT, LIST_MARKER, Block, Row, Run

SENTENCE_END = re.compile(r"[.!?:。！？؟][\"'”’)]*$")
LEADER = re.compile(r"(\. ?){5}")  # the dots between a title and its page number
NUMBERED = re.compile(r"\^\S+|\d+(\.\d+)+")  # a footnote, or a clause

# In multiples of the font's size.
WIDE_GAP = 1.5
NARROWEST_COLUMN = 11
WIDE_COLUMN = 25
USUAL_SPACING = 1.5
DOUBLE_SPACING = 2.5


def from_rows(rows: list[Row], margin: float) -> list[Block]:
    """`margin` is the column's right edge."""
    lines = [line for row in rows for line in _lines(row)]
    distances = [(below.baseline - above.baseline) / above.size for above, below in pairwise(lines)]
    spacing = median(distances) if len(distances) > 1 else 0
    max_distance = max(USUAL_SPACING, 1.1 * spacing) if spacing < DOUBLE_SPACING else USUAL_SPACING
    groups: list[list[Run]] = []
    for index, line in enumerate(lines):
        if index and distances[index - 1] <= max_distance and _continues(lines, index, margin):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [group[0].table or _paragraph(group) for group in groups]


def continue_in_next_column(blocks: list[Block], column: list[Block]) -> None:
    """Add a column's blocks, and finish a sentence that the column before it left open."""
    if blocks and column:
        last, first = blocks[-1], column[0]
        is_same_text = last.size > 0 and abs(last.size - first.size) < 0.5 and len(last.text) > 40
        if is_same_text and first.text[0].islower() and not SENTENCE_END.search(last.text[-4:]):
            last.text = join_lines([last.text, column.pop(0).text])
    blocks += column


def _lines(row: Row) -> list[Run]:
    """One line for a row's text, with a tab for each wide gap, and one for each table that starts beside it."""
    if len(row) == 1:
        return row
    tables, phrases = [run for run in row if run.table], [run for run in row if not run.table]
    if not phrases:
        return tables
    text = phrases[0].text
    for before, run in pairwise(phrases):
        text += ("\t" if run.left - before.right > WIDE_GAP * run.size else " ") + run.text
    return [replace(phrases[0], text=text, right=phrases[-1].right, bold=all(run.bold for run in phrases)), *tables]


def _paragraph(lines: list[Run]) -> Block:
    first = lines[0]
    text = join_lines(line.text for line in lines)
    return Block(text, first.baseline - first.size, first.size, all(line.bold for line in lines))


def _margin(lines: list[Run], column_margin: float) -> float:
    """Several lines that end together have a margin of their own, as in a quotation or beside a picture."""
    rights = sorted([line.right for line in lines])
    is_shared = len(rights) > 2 and rights[-1] - rights[-3] < 2 * lines[0].size
    is_justified = len(rights) > 1 and rights[-1] - rights[-2] < 0.1 * lines[0].size
    return rights[-1] if is_shared or is_justified else column_margin


def _continues(lines: list[Run], index: int, column_margin: float) -> bool:
    above, line = lines[index - 1], lines[index]
    if above.table or line.table or "\t" in above.text or "\t" in line.text or LEADER.search(above.text):
        return False
    if abs(above.size - line.size) > 0.12 * line.size or line.left > above.right or line.right < above.left:
        return False
    if ends_in_hyphen(above.text) and line.text[0].isalnum():
        return True
    word = line.text.split(" ", 1)[0]
    has_ended = SENTENCE_END.search(above.text[-4:]) is not None
    if LIST_MARKER.fullmatch(word) or (NUMBERED.fullmatch(word) and line.text[len(word) + 1 :][:1].isupper()):
        return False
    width = above.right - above.left
    margin = _margin(lines[max(0, index - 4) : index + 3], column_margin)
    # A line was wrapped if the next word would not have fitted on it. Some scripts can wrap after any letter.
    letters = len(word) if word.isascii() or " " in line.text else 1
    word_width = (line.right - line.left) * (letters + 1) / len(line.text)
    is_full = above.right + word_width + above.size > margin
    if line.text[0].islower() and not has_ended:
        is_long = is_full or width > 0.7 * (margin - above.left) or width > 0.9 * (line.right - line.left)
        return is_long and width > NARROWEST_COLUMN / 2 * above.size
    if above.bold != line.bold or (has_ended and line.left > above.left + 0.8 * line.size):
        return False
    if above.bold and above.size > 13 and not has_ended and width > NARROWEST_COLUMN * above.size:
        return True  # a title, which is often centred
    if not is_full or width < NARROWEST_COLUMN * above.size:
        return False
    # In an address or a receipt, the lines are short and each starts afresh.
    starts = [other.text[:1] for other in lines[max(0, index - 2) : index + 3]]
    if any(start.isalpha() and not start.isupper() for start in starts):
        return True
    return width > WIDE_COLUMN * above.size and not AMOUNT.fullmatch(line.text)
