"""Divides a page's characters into runs, and finds each run's baseline, size and angle."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as raw

from foldergate.formats import symbols
from foldergate.formats.layout.model import Box, Run
from foldergate.formats.pdf import calls
from foldergate.formats.pdf.characters import Characters, clean

BOLD = re.compile(r"bold|black|heavy|demi|-medi|cmbx|sfbx|(?-i:Bd)", re.IGNORECASE)
SIGNS = re.compile(r"(dingbats|wingdings|webdings|\bsymbol)[ -]?([23]\b)?", re.IGNORECASE)
LETTER_OR_MARK = re.compile("[!-}\xa1-\xff]")

_get_matrix = calls.unchecked(raw.FPDFText_GetMatrix)
_get_origin = calls.unchecked(raw.FPDFText_GetCharOrigin)
_get_size = calls.unchecked(raw.FPDFText_GetFontSize)
_get_font = calls.unchecked(raw.FPDFText_GetFontInfo)


class Font(NamedTuple):
    is_bold: bool
    signs: str  # the family's name, if it shows a tick or an arrow for a letter's code


def by_angle(characters: Characters, page: Box) -> dict[int, list[Run]]:
    """The runs on the page by their angle in degrees, each in coordinates in which it is level."""
    runs: dict[int, list[Run]] = defaultdict(list)
    layer, letters = characters.layer, characters.letters
    matrix, x, y, name = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double(), ctypes.create_string_buffer(256)
    to_matrix, to_x, to_y, name_size = ctypes.byref(matrix), ctypes.byref(x), ctypes.byref(y), ctypes.c_ulong(len(name))

    def font_at(index: int) -> Font:
        _get_font(layer, index, name, name_size, None)
        return _font(name.value)

    for order, (first, last, left, top, right, bottom) in enumerate(_stretches(characters)):
        if right < page.left or left > page.right or bottom < page.top or top > page.bottom:
            continue
        text = "".join(letters[first : last + 1])
        font = font_at(first)
        if font.signs and font_at(last) == font:
            text = _as_signs(text, font.signs)
        if not (text.isascii() and text.isprintable()):
            text = clean(text)
        if not text:
            continue
        if not characters.is_mixed and letters[last + 1 : last + 2] == [" "]:
            text += " "
        _get_matrix(layer, first, to_matrix)
        _get_origin(layer, first, to_x, to_y)
        font_size = _get_size(layer, first)
        size = abs(font_size) * math.hypot(matrix.c, matrix.d)
        if size < 2:  # a font of drawings has a scale of its own
            size = max(bottom - top, 1)
        angle, baseline = _angle(matrix.a * font_size, matrix.b * font_size), -y.value
        if angle:
            left, _, right, _ = turn(Box(left, top, right, bottom), angle)
            baseline = turn(Box(x.value, baseline, x.value, baseline), angle).top
        runs[angle].append(Run(text, left, right, baseline, size, order, font.is_bold and font_at(last).is_bold))
    return runs


def turn(box: Box, angle: int) -> Box:
    """The box in the coordinates in which text at this angle is level."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    corners = [(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)]
    xs, ys = [x * cos - y * sin for x, y in corners], [x * sin + y * cos for x, y in corners]
    return Box(min(xs), min(ys), max(xs), max(ys))


def _stretches(characters: Characters) -> Iterator[tuple[int, int, float, float, float, float]]:
    """The first and last index and the sides of each run. One ends at a gap, a step back or a change of height."""
    lefts, tops, rights, bottoms = characters.lefts, characters.tops, characters.rights, characters.bottoms
    is_start = np.ones(len(lefts), bool)
    if not characters.is_mixed:
        heights = (bottoms - tops)[1:]
        widest_space = np.minimum(5, 0.4 * heights)
        # A tall letter moves one edge of its box a little. Another font or baseline moves both, or one of them far.
        top_step, bottom_step = abs(tops[1:] - tops[:-1]), abs(bottoms[1:] - bottoms[:-1])
        has_moved = (top_step * bottom_step > 0) | (top_step + bottom_step > 0.15 * heights)
        is_start[1:] = has_moved | (lefts[1:] < lefts[:-1]) | (lefts[1:] - rights[:-1] > widest_space)
    starts = np.flatnonzero(is_start)
    ends = np.append(starts[1:], len(lefts))[: len(starts)] - 1
    firsts, lasts = ([characters.indexes[place] for place in places.tolist()] for places in (starts, ends))
    sides = lefts[starts].tolist(), tops[starts].tolist(), rights[ends].tolist(), bottoms[starts].tolist()
    return zip(firsts, lasts, *sides, strict=True)


def _angle(x: float, y: float) -> int:
    if y == 0 and x > 0:
        return 0
    angle = math.degrees(math.atan2(y, x))
    square = 90 * round(angle / 90)
    return (square if abs(angle - square) < 5 else round(angle)) % 360


@lru_cache
def _font(stored_name: bytes) -> Font:
    name = stored_name.decode("latin-1")
    signs = SIGNS.search(name)
    return Font(BOLD.search(name) is not None, " ".join(filter(None, signs.groups())).lower() if signs else "")


def _as_signs(text: str, family: str) -> str:
    if family == "dingbats":  # each maker's font has other signs
        return LETTER_OR_MARK.sub(symbols.UNKNOWN, text)
    return symbols.decode(text, family, only_private=family == "symbol")  # PDFium knows Symbol's ordinary codes
