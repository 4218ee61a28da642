"""The lines under a header that are data. What is not, such as a footnote or a second table, is named in a note."""

import re
from collections.abc import Iterator, Sequence

from foldergate.formats.tables.grid import Line, cell, filled, has_gap
from foldergate.formats.tables.header import Header, sort_of
from foldergate.formats.tables.values import is_summary_label
from foldergate.formats.tables.words import RowNumbers, excerpt

_REMARK = re.compile(r"(?i)[#*†©`]|\(\d+ rows?\b|(?:sources?|notes?|quelle|generated|exported|printed|end of)\b")
_MOST_HELD = 100


def data_lines(lines: Iterator[Line], header: Header, notes: list[str]) -> Iterator[Line]:
    names = [_trimmed(cells) for _, cells in header.lines]
    width = max((len(filled(cells)) for cells in names), default=len(header.typed))
    first = filled(names[-1])[0] if names else 0
    first_names = {cell(cells, first) for cells in names}
    repeated, comments, lone = RowNumbers(), RowNumbers(), RowNumbers()
    held: list[Line] = []  # lines of one text, which are footnotes if no data follows them
    previous: Line | None = None
    for line in lines:
        number, cells = line
        is_lone = len(cells) - cells.count("") == 1 and width > 1
        follows_gap = previous is not None and number > previous[0] + 1 and has_gap(previous, line)
        if is_lone or follows_gap or held or len(cells) <= first or cells[first] in first_names:
            if _trimmed(cells) in names and (width > 1 or header.typed):
                repeated.add(number)
                continue
            text = "".join(cells)
            if cells[0].startswith("# ") and is_lone:
                comments.add(number)
                continue
            if is_lone and sort_of(text) in ("label", "") and not is_summary_label(text) and len(held) < _MOST_HELD:
                if held or follows_gap or _REMARK.match(text) or (previous and _is_summary(previous[1])):
                    held.append(line)
                    continue
                lone.add(number)
            elif (
                previous and (follows_gap or held) and _is_header(cells, header, bool(held) or _is_summary(previous[1]))
            ):
                last = max((later for later, _ in lines), default=number)
                where = f"rows {(held[0] if held else line)[0]}-{last}"
                notes.append(f"Left out, as another table: {where}. Pass header_row={number} to query that one")
                held.clear()
                break
            for kept in held:
                lone.add(kept[0])
                yield kept
            held.clear()
        previous = line
        yield line
    if held:
        first_text = excerpt("".join(held[0][1]))
        notes.append(f'Left out, below the table: {RowNumbers(number for number, _ in held)} ("{first_text}")')
    if repeated:
        notes.append(f"Left out, as repeats of the header: {repeated}")
    if comments:
        notes.append(f"Left out, as comments: {comments}")
    if lone and header.typed:
        notes.append(f"Included, though only one text is there, which may be a heading or a remark: {lone}")


def _trimmed(cells: Sequence[str]) -> list[str]:
    return list(cells[: max(filled(cells), default=-1) + 1])


def _is_summary(cells: Sequence[str]) -> bool:
    return any(map(is_summary_label, cells))


def _is_header(cells: Sequence[str], header: Header, follows_an_end: bool) -> bool:
    sorts = {index: sort_of(cells[index]) for index in filled(cells)}
    if len(sorts) < 2 or any(sort != "label" for sort in sorts.values()):
        return False
    misplaced = sum(index in header.typed for index in sorts)
    names = {name for _, line in header.lines for name in line if name}
    return misplaced > 1 or (misplaced == 1 and (follows_an_end or not names.isdisjoint(cells)))
