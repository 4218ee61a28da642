"""Runs of XLSX rows that differ only in their values, read with one pattern and without the XML parser.

Nearly all rows of a large sheet are such, and making an element for each of their cells takes four times as long.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import IO, NamedTuple

from lxml import etree

from foldergate.formats.package import Element

_PIECE_BYTES = 2**19
_MOST_SHAPES = 200
_LONGEST_SHAPE = 20_000
_SEEN_BEFORE_COMPILED = 20  # compiling a pattern costs about as much as parsing this many rows
_ROW_END = b"</row>"
# What differs from row to row: its number in each address, a value, a formula, and a text that is stored in its cell.
_VARYING = re.compile(rb'(?<= r=")([A-Z]*)\d+(?=")|(<v>|<f>|<is><t>|<is><t xml:space="preserve">)[^<]+')
_ADDRESS, _CONTENT = b"\1", b"\2"  # XML cannot hold these


class Repeats(NamedTuple):
    """Rows like `model`. The first column of `stored` is their numbers, and then comes each value that a cell has."""

    model: Element
    stored: list[list[str]]


def scan(stream: IO[bytes], may_repeat: Callable[[Element], bool]) -> Iterator[Element | Repeats]:
    """A sheet's `col` and `row` elements. Whatever a pattern does not match exactly is left to the parser."""
    parser = etree.XMLPullParser(tag=["{*}col", "{*}row"], resolve_entities=False, remove_comments=True)
    shapes: dict[bytes, tuple[re.Pattern[bytes], Element]] = {}
    seen: Counter[bytes] = Counter()
    rest, is_between_rows = b"", False
    while piece := stream.read(_PIECE_BYTES):
        data, position = rest + piece, 0
        while (end := data.find(_ROW_END, position) + len(_ROW_END)) >= len(_ROW_END):
            row = data[position:end]
            shape = _VARYING.sub(_blanked, row) if is_between_rows and len(row) < _LONGEST_SHAPE else b""
            if shape in shapes:
                pattern, model = shapes[shape]
                found = []
                while match := pattern.match(data, position):
                    found.append(match.groups())
                    position = match.end()
                if found:
                    columns = (b"\0".join(column).decode().split("\0") for column in zip(*found, strict=True))
                    yield Repeats(model, list(columns))
                    continue
            parser.feed(row)
            position = end
            elements = [element for _, element in parser.read_events()]
            is_between_rows = bool(elements) and not re.search(rb"<[!?](?!xml )", row)
            if len(elements) == 1 and shape and len(shapes) < _MOST_SHAPES and len(seen) < 10 * _MOST_SHAPES:
                seen[shape] += 1
                if seen[shape] == _SEEN_BEFORE_COMPILED and _is_simple(shape, elements[0]) and may_repeat(elements[0]):
                    shapes[shape] = _pattern(shape), deepcopy(elements[0])
            yield from _used_once(elements)
        rest = data[position:]
        if len(rest) > _PIECE_BYTES:  # its rows have a prefix, say
            parser.feed(rest)
            rest, is_between_rows = b"", False
            yield from _used_once([element for _, element in parser.read_events()])
    parser.feed(rest)
    parser.close()
    yield from _used_once([element for _, element in parser.read_events()])


def _used_once(elements: list[Element]) -> Iterator[Element]:
    for element in elements:
        yield element
        element.clear()
        if (previous := element.getprevious()) is not None and previous.tag == element.tag:
            next(element.iterancestors()).remove(previous)


def _blanked(match: re.Match[bytes]) -> bytes:
    return match[2] + _CONTENT if match[2] else match[1] + _ADDRESS


def _is_simple(shape: bytes, row: Element) -> bool:
    """Whether the row has a number, and each cell that holds anything holds exactly one value."""
    cells = [cell for cell in shape.split(b"<c ")[1:] if re.search(rb"<(?:v|f|is)\b", cell)]
    counts = [cell.count(_CONTENT) - cell.count(b"<f>" + _CONTENT) for cell in cells]
    is_numbered = shape.lstrip().startswith(b'<row r="' + _ADDRESS)
    return is_numbered and counts == [1] * sum(1 for cell in row if len(cell)) and b"<r>" not in shape


def _pattern(shape: bytes) -> re.Pattern[bytes]:
    source = re.escape(shape).replace(_ADDRESS, rb"(\d+)", 1).replace(_ADDRESS, rb"\d+")
    # A text with an entity or a carriage return needs the parser.
    return re.compile(source.replace(b"<f>" + _CONTENT, b"<f>[^<]+").replace(_CONTENT, rb"([^<&\r\x00]+)"))
