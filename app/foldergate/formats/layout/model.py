"""What the steps of the layout share. Lengths are in points, and y grows down the page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

BULLETS = "•◦▪▫■□●○‣⁃∙·►▶➢➤✓✔☐☑☒❖◆\ufffd"  # the last is a sign with no known meaning
LIST_MARKER = re.compile(rf"[{BULLETS}*–-]|\(?(\d{{1,3}}|[A-Za-z]|[ivx]{{2,4}})[.)]|\[\d+\]")
CLAUSE_NUMBER = re.compile(r"\d{0,2}(\.\d{1,2})*")
AMOUNT = re.compile(r"[-–−+(]?[$€£¥]? ?[-–−(]?\d[\d.,' ]*[%)]*")

WRAPPED_LINE = 1.45  # the most distance between the lines of a cell, in multiples of the font's size

by_left = attrgetter("left")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


@dataclass(slots=True)
class Run:
    """Text on one baseline with no wide gap in it."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    order: int  # its place in the order of drawing, which mostly is the order in which the author wrote
    bold: bool = False
    shift: int = 0  # 1 if it is raised above its line, -1 if it is lowered
    depth: float = 0  # from its baseline to that of its last line, if it is a wrapped cell
    table: "Block | None" = None  # a finished table, for which this run holds the place


@dataclass(slots=True)
class Block:
    """A paragraph, or a table with a line for each row."""

    text: str
    top: float
    size: float = 0  # 0 for anything but a paragraph
    bold: bool = False
    columns: Sequence[tuple[float, float]] = ()  # their left and right edges, in a table without rules


Row = list[Run]  # from left to right


def rows_of(runs: Iterable[Run]) -> list[Row]:
    rows: list[Row] = []
    limit = float("-inf")
    for run in sorted(runs, key=attrgetter("baseline")):
        if run.baseline > limit:
            rows.append([])
            limit = run.baseline + min(0.3 * run.size, 4)
        rows[-1].append(run)
    for row in rows:
        row.sort(key=by_left)
    return rows


def is_wordy(run: Run) -> bool:
    """Whether it could be a line of prose, rather than a label or a figure."""
    return run.right - run.left > 8 * run.size and (run.text.count(" ") >= 3 or not run.text.isascii())
