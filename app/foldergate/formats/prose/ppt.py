"""PowerPoint 97 to 2003, through the slides that ppt2pptx makes of it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TypeAlias

import olefile
from ppt2pptx.ppt import BasicShape, Slide, TableCell, TextBox, extract_presentation

from foldergate.formats import symbols
from foldergate.formats.drawings import link
from foldergate.formats.marks import LOWERED, RAISED, Look, Span, marked
from foldergate.formats.prose.lines import Cell, Line, table
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import ENCRYPTED, Unreadable

MAIN_STREAM = "PowerPoint Document"
_POWERPOINT_97, _IS_ENCRYPTED = b"\xf6\x0f", b"\xdf\xc4\xd1\xf3"  # in the stream that points to the latest save
# In [MS-PPT], a StyleTextProp9Atom in which one of the first paragraphs has fBulletHasAutoNumber set.
_AUTOMATIC_NUMBER = re.compile(rb"\0\0\xac\x0f..\0\0.{0,400}?\0\0(\x80[\x02\x03]..|\0[\x02\x03])\x01\0", re.DOTALL)
_SLACK = 2  # in 576ths of an inch, by which the edges of neighbouring cells may differ

_Box: TypeAlias = TextBox | BasicShape | TableCell


def read(file: olefile.OleFileIO, transcript: Transcript) -> None:
    latest = file.openstream("Current User").read() if file.exists("Current User") else b""
    if latest[12:16] == _IS_ENCRYPTED:
        raise Unreadable(ENCRYPTED)
    if latest[2:4] != _POWERPOINT_97:
        raise Unreadable("it is damaged, or in the format of PowerPoint 95 or older. Save it as PPTX")
    pictures = file.openstream("Pictures").read() if file.exists("Pictures") else None
    records = file.openstream(MAIN_STREAM).read()
    presentation = extract_presentation(records, pictures, latest)
    if _AUTOMATIC_NUMBER.search(records):
        transcript.add("[the numbers of numbered lists are not shown: save this file as PPTX for them]")
    for number, slide in enumerate(presentation.slides, 1):
        topic = next((_text(box) for box in slide.text_boxes if box.is_placeholder), "")
        transcript.mark(f"slide {number}", "hidden" if slide.hidden else "", topic.partition("\n")[0])
        transcript.extend(list(_lines(slide)) or ["[no text on this slide]"])
        if slide.notes:
            transcript.extend(["[notes]", *slide.notes])
        transcript.extend(f"[comment: {comment.text}]" for comment in slide.comments)


def _lines(slide: Slide) -> Iterator[str]:
    # The file keeps a table as loose rectangles. The library puts only the simplest ones together again.
    loose = [box for box in slide.text_boxes if not box.is_placeholder]
    grids = _grids([*loose, *(shape for shape in slide.shapes if not shape.from_master)])
    shown: set[int] = set()
    for box in slide.text_boxes:
        grid = grids.get(id(box))
        if grid is None and (text := _text(box)):
            yield text
        elif grid is not None and id(grid) not in shown:
            shown.add(id(grid))
            yield from _table(grid)
    for each in slide.tables:
        yield from _table(each.cells)
    for picture in slide.pictures:
        program = picture.embedded_object_prog_id
        yield f"[embedded object not shown: {program}]" if program else "[image]"


def _text(box: _Box) -> str:
    if isinstance(box, BasicShape):
        return ""
    spans = []
    for target, group in groupby(box.runs, lambda run: run.hyperlink):
        runs = list(group)
        for run in runs:
            script = "" if not run.baseline else RAISED if run.baseline > 0 else LOWERED
            spans.append(Span(symbols.decode(run.text.replace("\r", "\n"), run.typeface or ""), Look(script)))
        spans.append(Span(link("".join(run.text for run in runs), target or "")))
    text = marked(spans) if spans else box.text
    return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())


def _grids(boxes: list[_Box]) -> dict[int, list[_Box]]:
    """For the id of each box that is a cell, the cells of its table: boxes that share corners and fill a rectangle."""
    boxes = [box for box in boxes if box.width > _SLACK and box.height > _SLACK]
    columns, rows = _edges(boxes)
    by_corner: dict[tuple[int, int], list[_Box]] = defaultdict(list)
    corners = {}
    for box in boxes:
        xs, ys = (box.left, box.left + box.width), (box.top, box.top + box.height)
        corners[id(box)] = [(columns[x], rows[y]) for x in xs for y in ys]
        for corner in corners[id(box)]:
            by_corner[corner].append(box)
    grids: dict[int, list[_Box]] = {}
    for box in boxes:
        group = [box] if id(box) in corners else []
        own = corners.pop(id(box), [])
        while own:
            for other in by_corner.pop(own.pop(), []):
                if id(other) in corners:
                    group.append(other)
                    own += corners.pop(id(other))
        if _is_table(group):
            grids |= dict.fromkeys(map(id, group), group)
    return grids


def _is_table(boxes: list[_Box]) -> bool:
    columns, rows = _edges(boxes)
    places = {(columns[box.left], rows[box.top]) for box in boxes}
    return len(places) == len(boxes) and len({x for x, _ in places}) > 1 and len({y for _, y in places}) > 1


def _edges(boxes: Sequence[_Box]) -> tuple[dict[int, int], dict[int, int]]:
    """For each position of an edge, the number of its column or row."""

    def numbered(positions: set[int]) -> dict[int, int]:
        numbers: dict[int, int] = {}
        previous = None
        for position in sorted(positions):
            numbers[position] = (
                0 if previous is None else numbers[previous] + (1 if position - previous > _SLACK else 0)
            )
            previous = position
        return numbers

    xs = {x for box in boxes for x in (box.left, box.left + box.width)}
    return numbered(xs), numbered({y for box in boxes for y in (box.top, box.top + box.height)})


def _table(boxes: Sequence[_Box]) -> Iterator[str]:
    columns, rows = _edges(boxes)
    cells: dict[tuple[int, int], Cell] = {}
    covered: set[tuple[int, int]] = set()
    for box in boxes:
        across = range(columns[box.left], columns[box.left + box.width])
        down = range(rows[box.top], rows[box.top + box.height])
        text = _text(box)
        cells[down.start, across.start] = Cell([Line(text)] if text else [], len(across), len(down))
        covered |= {(y, x) for y in down for x in across}
    places = ([(y, x) for x in range(max(columns.values()))] for y in range(max(rows.values())))
    grid = ([cells.get(place, Cell([])) for place in row if place in cells or place not in covered] for row in places)
    return (line.text for line in table(grid))
