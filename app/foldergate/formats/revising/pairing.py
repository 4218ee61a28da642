"""Which new lines take the place of which old ones."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from foldergate.formats.revising import labels
from foldergate.formats.revising.cells import is_row
from foldergate.formats.revising.lines import Line
from foldergate.formats.sources import ParagraphText

# Old lines and new lines in a step: a change, an addition, a removal, a split, a join.
SHAPES = ((1, 1), (0, 1), (1, 0), (1, 2), (1, 3), (2, 1), (3, 1))
MAX_COMPARED = 10_000  # pairs of lines; past that, they are taken in order
MOSTLY = 0.75


class Step(NamedTuple):
    old: range
    new: range


def steps(old: list[Line], new: list[str], has_headings: bool) -> list[Step]:
    """In order, leaving out the lines that stay. Lines that are added or removed together are one step."""
    found: list[Step] = []
    for kind, a, b, c, d in SequenceMatcher(None, [line.text for line in old], new).get_opcodes():
        for step in () if kind == "equal" else _best(old, new, Step(range(a, b), range(c, d)), has_headings):
            if found and _continues(found[-1], step):
                last = found.pop()
                step = Step(range(last.old.start, step.old.stop), range(last.new.start, step.new.stop))
            found.append(step)
    return found


def _continues(last: Step, step: Step) -> bool:
    is_next = (last.old.stop, last.new.stop) == (step.old.start, step.new.start)
    return is_next and (not (last.old or step.old) or not (last.new or step.new))


def _best(old: list[Line], new: list[str], changed: Step, has_headings: bool) -> Iterator[Step]:
    """The steps that keep the most words in place."""
    if len(changed.old) * len(changed.new) > MAX_COMPARED:
        half = min(len(changed.old), len(changed.new)) // 2 or 1
        yield from _best(old, new, Step(changed.old[:half], changed.new[:half]), has_headings)
        yield from _best(old, new, Step(changed.old[half:], changed.new[half:]), has_headings)
        return
    old_words = {at: _words(old[at].text[len(old[at].label) :]) for at in changed.old}
    new_words = {at: _words(new[at]) for at in changed.new}
    end = changed.old.stop, changed.new.stop
    best: dict[tuple[int, int], tuple[float, Step]] = {end: (0, changed)}
    for a in reversed(range(changed.old.start, changed.old.stop + 1)):
        for c in reversed(range(changed.new.start, changed.new.stop + 1)):
            for step in (Step(range(a, a + olds), range(c, c + news)) for olds, news in SHAPES):
                rest = best.get((step.old.stop, step.new.stop))
                if rest and _can_pair([old[at] for at in step.old], [new[at] for at in step.new], has_headings):
                    score = rest[0] + _score([old_words[at] for at in step.old], [new_words[at] for at in step.new])
                    if (a, c) not in best or score > best[a, c][0]:
                        best[a, c] = score, step
    place = changed.old.start, changed.new.start
    while place != end:
        step = best[place][1]
        yield step
        place = step.old.stop, step.new.stop


def _can_pair(old: list[Line], new: list[str], has_headings: bool) -> bool:
    if not old or not new:
        return True
    first = old[0]
    if first.is_row:
        return len(old) == len(new) == 1 and is_row(new[0])
    if not all(line.strip() for line in new) or (is_row(new[0]) and not is_row(first.text)):
        return False
    # A line that asks for another kind of paragraph makes a new one. Leaving a label out does not ask for that.
    if has_headings and labels.level_of(new[0]) not in (0, labels.level_of(first.text)):
        return False
    if first.label and labels.without(first.label, new[0]) is None and labels.LIST_MARK.match(new[0]):
        return False
    return len(old) == len(new) or all(isinstance(line.block.source, ParagraphText) for line in old)


def _score(old: list[Counter[str]], new: list[Counter[str]]) -> float:
    if not old or not new:
        return 0
    if len(old) == len(new):
        return (old[0] & new[0]).total() + 0.1  # with no word in common, it still keeps its formatting
    (whole,), pieces = (old, new) if len(old) == 1 else (new, old)
    left = whole.copy()
    for piece in pieces:
        if (left & piece).total() < MOSTLY * max(1, piece.total()):
            return -1
        left -= piece
    return whole.total() - left.total() - 0.5


def _words(line: str) -> Counter[str]:
    mark = labels.LIST_MARK.match(line)
    return Counter(re.findall(r"\w+", line[mark.end() if mark else 0 :].lower()))
