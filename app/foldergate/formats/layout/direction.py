"""Right-to-left text. A page places letters from left to right, and a search needs them as they were typed."""

import re
import unicodedata
from bisect import bisect_left

from foldergate.formats.layout.model import Row, Run

LETTERS = "\u0590-\u05ff\u0600-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{LETTERS}]")
LEFT_TO_RIGHT = re.compile(f"[^\\W\\d_{LETTERS}]")
SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]")  # the forms that a letter takes beside others
NUMBER = r"[$€£]?\d+(?:[.,:/٫٬-]\d+)*%?"
WORD = LEFT_TO_RIGHT.pattern
# What keeps its direction inside a line of the other one.
LATIN_STRETCH = re.compile(rf"\d*{WORD}(?:[^{LETTERS}]*{WORD})?\d*(?: {NUMBER})?|{NUMBER}")
RIGHT_TO_LEFT_STRETCH = re.compile(rf"[{LETTERS}](?:(?:(?!{WORD}).)*[{LETTERS}])?")


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and RIGHT_TO_LEFT.search(text) is not None


def is_right_to_left(text: str) -> bool:
    return has_right_to_left(text) and len(RIGHT_TO_LEFT.findall(text)) >= len(LEFT_TO_RIGHT.findall(text))


def as_shown(row: Row) -> Row:
    """Single letters from left to right, each vowel mark to the left of the letter that bears it."""
    centres = sorted(_centre(run) for run in row if not _is_mark(run) and not run.text.isspace())

    def place(run: Run) -> tuple[float, bool]:
        centre = _centre(run)
        if not _is_mark(run):
            return centre, True
        index = bisect_left(centres, centre)
        nearest = min(centres[max(0, index - 1) : index + 1], key=lambda other: abs(other - centre), default=centre)
        return nearest, nearest == centre  # a part of a ligature is in its place already

    # Word puts a space of no width under a vowel mark, in the middle of a word.
    marks = [run for run in row if _is_mark(run)]
    spaces = [run for run in row if marks and run.text.isspace() and run.left == run.right]
    under_marks = {run.order for run in spaces if any(mark.left < run.left < mark.right for mark in marks)}
    return sorted((run for run in row if run.order not in under_marks), key=place) or row


def as_typed(shown: str, on_right_to_left_page: bool) -> str:
    if on_right_to_left_page or is_right_to_left(shown):
        typed = _reverse(shown)
    else:
        typed = RIGHT_TO_LEFT_STRETCH.sub(lambda stretch: _reverse(stretch[0]), shown)
    return SHAPED.sub(lambda form: unicodedata.normalize("NFKC", form[0]), typed)


def _reverse(shown: str) -> str:
    text = LATIN_STRETCH.sub(lambda stretch: stretch[0][::-1], shown)[::-1]
    # Some programs store a bracket by its shape and some by its meaning, so only its place can tell which it is.
    for opening, closing in "()", "[]":
        bracket = f"[{re.escape(opening + closing)}]"
        text = re.sub(rf"(?<!\S){bracket}(?=\w)", opening, text)
        text = re.sub(rf"(?<=\w){bracket}(?!\w)", closing, text)
    return text


def _centre(run: Run) -> float:
    return (run.left + run.right) / 2


def _is_mark(run: Run) -> bool:
    return unicodedata.combining(run.text[0]) > 0
