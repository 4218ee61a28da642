"""Joins runs into phrases: a line of a column, or of a table's cell."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import inf

from foldergate.formats.layout import direction
from foldergate.formats.layout.grids import Grid
from foldergate.formats.layout.model import (
    AMOUNT,
    BULLETS,
    CLAUSE_NUMBER,
    LIST_MARKER,
    Row,
    Run,
    by_left,
    is_wordy,
    rows_of,
)

# Gaps, in multiples of the font's size.
SPACE = 0.17
PHRASE_GAP = 0.75
STRETCHED_SPACE = 2.5

CURRENCIES = frozenset("$€£¥")
DASHES = frozenset("-–—")
NEEDS_NO_SIGN = re.compile(r"st|nd|rd|th|er|re|e|[®™©°*†‡′″'’\"”]+|TM")  # raised or not, these mean the same


def from_runs(runs: list[Run], grids: Sequence[Grid], is_mixed: bool, is_right_to_left: bool) -> list[Run]:
    """A page is mixed if it has any right-to-left text, and is right-to-left if that is most of it."""
    _attach_raised_and_lowered(runs)
    rows: list[Row] = []
    for row in rows_of(runs):
        rows.append([])
        middle = row[0].baseline - row[0].size / 3
        walls = [x for grid in grids if grid.ys[0] < middle < grid.ys[-1] for x in grid.walls_at(middle)]
        for group in _groups(direction.as_shown(row) if is_mixed else row, walls):
            phrase = _join(group)
            if is_mixed and direction.has_right_to_left(phrase.text):
                phrase.text = direction.as_typed(phrase.text, is_right_to_left)
            if phrase.text:
                rows[-1].append(phrase)
    if is_right_to_left:
        return [phrase for row in rows for phrase in row]
    return _without_stretched_spaces(rows)


def _without_stretched_spaces(rows: list[Row]) -> list[Run]:
    """In justified text, words that reach exactly as far as a line nearby are one line, however wide their gaps."""
    lines: dict[int, list[Run]] = defaultdict(list)  # by their left edge, from the top down
    for row in rows:
        for phrase in filter(is_wordy, row):
            lines[round(phrase.left)].append(phrase)
    phrases = []
    for row in rows:
        if len(row) < 2 or not any(phrase.text[0].islower() for phrase in row):
            phrases += row
            continue
        start = 0
        while start < len(row):
            end = _end_of_line(row, start, lines.get(round(row[start].left), []))
            phrases.append(_join(row[start:end]) if end > start + 1 else row[start])
            start = end
    return phrases


def _end_of_line(row: Row, start: int, lines: list[Run]) -> int:
    first = row[start]
    if lines and start + 1 < len(row):
        below = bisect_left(lines, first.baseline, key=lambda line: line.baseline)
        near = [
            line
            for line in lines[max(0, below - 2) : below + 3]
            if abs(line.baseline - first.baseline) < 4 * first.size
        ]
        for index in range(start + 1, len(row)):
            word = row[index]
            if word.left - row[index - 1].right > 8 * word.size or AMOUNT.fullmatch(word.text):
                break
            if any(abs(line.right - word.right) < 0.7 for line in near):
                is_prose = any(other.text[0].islower() for other in row[start : index + 1])
                return index + 1 if is_prose else start + 1
    return start + 1


def tidy(row: Row) -> Row:
    """Close the gaps that do not separate cells: after a list's marker, and in a line that is stretched to fit."""
    if len(row) == 1 or any(run.table for run in row):
        return row
    if _is_list_item(row) or _is_justified(row):
        return [_join(row)]
    return row


def _is_list_item(row: Row) -> bool:
    marker, text = row[0], row[-1]
    max_gap = 4 if marker.text.isdigit() else 8
    if len(row) > 2 or text.left - marker.right > max_gap * text.size or AMOUNT.fullmatch(text.text):
        return False
    return bool(LIST_MARKER.fullmatch(marker.text) or CLAUSE_NUMBER.fullmatch(marker.text))


def _is_justified(row: Row) -> bool:
    gaps = [after.left - before.right for before, after in pairwise(row)]
    if len(gaps) < 2 or max(gaps) > STRETCHED_SPACE * row[0].size or max(gaps) - min(gaps) > 0.1 * row[0].size:
        return False
    return sum(run.text[0].islower() for run in row) >= len(row) / 2


def _attach_raised_and_lowered(runs: list[Run]) -> None:
    """Move a run to the baseline of the larger text that it touches."""
    levels: dict[float, list[Run]] = defaultdict(list)
    for run in runs:
        levels[round(run.baseline, 1)].append(run)
    baselines = sorted(levels)
    for baseline, above, below in zip(baselines, [-inf, *baselines], [*baselines[1:], inf], strict=False):
        reach = levels[baseline][0].size
        if above < baseline - reach and below > baseline + reach:
            continue
        near = baselines[bisect_left(baselines, baseline - 0.8 * reach) : bisect_right(baselines, baseline + reach)]
        hosts = [host for other in near if abs(other - baseline) > 0.05 * reach for host in levels[other]]
        previous = None
        for run in sorted(levels[baseline], key=by_left):
            if previous and previous.shift and run.left - previous.right < 0.4 * run.size and run.size == previous.size:
                run.shift, run.baseline = previous.shift, previous.baseline
            elif len(run.text) <= 16 and (host := next((host for host in hosts if _bears(host, run)), None)):
                run.shift, run.baseline = (1 if run.baseline < host.baseline else -1), host.baseline
            previous = run


def _bears(host: Run, run: Run) -> bool:
    follows = -0.3 * host.size < run.left - host.right < 0.35 * host.size
    if host.shift or not (follows or -0.3 * host.size < host.left - run.right < 0.6 * host.size):
        return False
    rise = (host.baseline - run.baseline) / host.size
    if run.size < 0.9 * host.size:
        return 0.15 < rise < 0.7 or (follows and -0.55 < rise < -0.05)
    return follows and run.size <= host.size and 0.2 < rise < 0.6 and run.text.strip().isdigit()


def _groups(row: Row, walls: list[float]) -> list[Row]:
    groups = [[row[0]]]
    last = row[0]
    for run in row[1:]:
        if run.text.isspace() and not last.text.isspace():  # it parts two words, but a gap stays as wide as it is
            groups[-1].append(run)
            continue
        if run.text == last.text and run.order != last.order + 1 and abs(run.left - last.left) < 0.1 * run.size:
            continue  # drawn twice, to look bold
        gap = (run.left - last.right) / max(run.size, last.size)
        is_joined = -1.5 < gap < PHRASE_GAP or _belongs_together(groups[-1], run, gap)
        if is_joined and not (walls and any(last.right - 1 <= x <= run.left + 1 for x in walls if x > last.left + 1)):
            groups[-1].append(run)
        else:
            groups.append([run])
        last = run
    return groups


def _belongs_together(group: Row, run: Run, gap: float) -> bool:
    """Accounts set a currency sign at the far side of its column, and lists set a bullet apart from its text."""
    sign = group[0].text.strip()
    if len(sign) != 1 or any(not part.text.isspace() for part in group[1:]):
        return False
    if sign in CURRENCIES:
        return gap < 10 and bool(AMOUNT.fullmatch(run.text.strip()) or run.text.strip() in DASHES)
    return gap < 3 and sign in BULLETS and run.text[0].isalpha()


def _join(group: Row) -> Run:
    first = group[0]
    if len(group) == 1:
        first.text = first.text.strip()
        return first
    pieces: list[tuple[int, str]] = [(first.shift, first.text)]
    for before, run in pairwise(group):
        space = " " if run.left - before.right > SPACE * max(run.size, before.size) else ""
        shift, text = pieces[-1]
        if run.shift == shift:
            pieces[-1] = shift, text + space + run.text
        else:
            pieces.append((run.shift, space + run.text))
    text = ""
    for (shift, piece), (_, following) in pairwise([*pieces, (0, "")]):
        text += _shifted(piece, shift, text, following) if shift else piece
    main = max(group, key=lambda run: (not run.shift, len(run.text)))
    bold = all(run.bold for run in group if not run.shift and not run.text.isspace())
    order = min(run.order for run in group)
    inked = [run for run in group if not run.text.isspace()] or group
    return Run(
        " ".join(text.split()), inked[0].left, max(run.right for run in inked), main.baseline, main.size, order, bold
    )


def _shifted(piece: str, shift: int, before: str, after: str) -> str:
    word = piece.strip()
    if not word or NEEDS_NO_SIGN.fullmatch(word) or word in BULLETS:
        return piece
    if after.startswith(("⁄", "/")) and word.isdigit() and (after[0] == "⁄" or len(after) == 1):
        return f" {word}"  # the top of a fraction
    if shift < 0 and before.endswith(("⁄", "/")):
        return piece
    if not before:
        return f"^{word} "  # the number of a footnote
    runs_on = after[:1].isdigit() and not piece.endswith(" ")
    marked = f"({word})" if " " in word or runs_on else word
    return piece.replace(word, ("^" if shift > 0 else "_") + marked)
