"""A page's characters, and the runs that they form."""

import ctypes
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from ctypes import c_int, c_void_p
from functools import cache, cached_property
from itertools import compress, pairwise, repeat
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from foldergate.formats.layout import direction, hyphens
from foldergate.formats.layout.model import Box, Run
from foldergate.formats.pdf import calls

UNKNOWN = "\ufffd"
LINE_END_HYPHEN = "\ufffe"  # as PDFium reports it
MEANINGLESS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufdd0\ufffd]")
BOLD = re.compile(rb"bold|black|heavy|demi|-medi|cmbx|sfbx|(?-i:Bd)", re.IGNORECASE)
SIGNS = re.compile(rb"dingbat|wingding|webding", re.IGNORECASE)
LETTER_OR_MARK = re.compile("[!-}\xa1-\xff]")
LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})
# TeX draws an accent and then its letter.
ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c", "¸": "\u0327", "˚": "\u030a"}
ACCENTED = re.compile(f"[{''.join(ACCENTS)}`][A-Za-zı]")

_get_box = calls.by_address(raw.FPDFText_GetLooseCharBox, c_void_p, c_int, c_void_p)
_is_unmapped = calls.by_address(raw.FPDFText_HasUnicodeMapError, c_void_p, c_int)


class Font(NamedTuple):
    is_bold: bool
    is_signs: bool  # it shows a tick or an arrow for a letter's code


class Characters:
    """What is read for every character is read in bulk, since a long document has millions of them."""

    def __init__(self, layer: pdfium.PdfTextPage) -> None:
        self._layer = layer.raw
        self._font_name = ctypes.create_string_buffer(128)
        address = ctypes.cast(layer.raw, c_void_p).value
        text = _text(layer)
        self._letters = list(text)
        self._visible = [index for index, letter in enumerate(text) if letter not in " \r\n\t\xa0"]
        self._is_mixed = direction.has_right_to_left(text)
        unmapped = list(compress(range(len(text)), map(_is_unmapped, repeat(address), range(len(text)))))
        if not _reads_as_english(text, unmapped):
            for index in unmapped:
                self._letters[index] = UNKNOWN
        if unmapped:
            self._visible = [index for index, letter in enumerate(self._letters) if letter not in " \r\n\t\xa0"]
        if self._is_mixed:  # the order is rebuilt from the positions, so the spaces need theirs
            self._visible = [i for i in range(len(text)) if not raw.FPDFText_IsGenerated(self._layer, i)]

        boxes = array("f", bytes(16 * len(self._visible)))
        start = boxes.buffer_info()[0]
        sum(map(_get_box, repeat(address), self._visible, range(start, start + 4 * len(boxes), 16)))
        self._lefts, self._tops, self._rights, self._bottoms = (boxes[side::4].tolist() for side in range(4))
        if "`" in text or not text.isascii():
            self._put_accents_on_letters(text)

    def runs(self, page: Box) -> dict[int, list[Run]]:
        """The runs on the page by their angle in degrees, each in coordinates in which it is level."""
        runs: dict[int, list[Run]] = defaultdict(list)
        layer, visible, letters = self._layer, self._visible, self._letters
        matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
        for order, (start, end) in enumerate(pairwise([*self._breaks(), len(visible)])):
            first, last = visible[start], visible[end - 1]
            left, right, top, bottom = (
                self._lefts[start],
                self._rights[end - 1],
                self._tops[start],
                self._bottoms[start],
            )
            if right < page.left or left > page.right or -bottom < page.top or -top > page.bottom:
                continue
            text = "".join(letters[first : last + 1])
            font = self._font(first)
            if font.is_signs and self._font(last).is_signs:
                text = LETTER_OR_MARK.sub(UNKNOWN, text)
            if not (text.isascii() and text.isprintable()) and not (text := _clean(text)):
                continue
            if not self._is_mixed and last + 1 < len(letters) and letters[last + 1] == " ":
                text += " "
            raw.FPDFText_GetMatrix(layer, first, matrix)
            raw.FPDFText_GetCharOrigin(layer, first, x, y)
            font_size = raw.FPDFText_GetFontSize(layer, first)
            size = abs(font_size) * math.hypot(matrix.c, matrix.d)
            if size < 2:  # a font of drawings has a scale of its own
                size = max(top - bottom, 1)
            angle, baseline = _angle(matrix.a, matrix.b, font_size), -y.value
            if angle:
                turned = turn(calls.box(left, bottom, right, top), angle)
                left, right = turned.left, turned.right
                baseline = turn(Box(x.value, baseline, x.value, baseline), angle).top
            bold = font.is_bold and self._font(last).is_bold
            runs[angle].append(Run(text, left, right, baseline, size, order, bold))
        return runs

    def text_in(self, area: Box) -> str:
        inside = [self._visible[place] for place in self._inside(area)]
        return " ".join(_clean("".join(self._letters[inside[0] : inside[-1] + 1])).split()) if inside else ""

    def strike_out(self, areas: Iterable[Box], rules: Iterable[Box]) -> None:
        """Mark the text in the areas, and text that has a rule through its middle."""
        struck = [self._inside(area) for area in areas]
        for rule in rules:
            y = -(rule.top + rule.bottom) / 2
            if rule.right - rule.left > 3 and round(y) in self._middles:
                places = [
                    place
                    for place in self._inside(Box(rule.left, -y - 4, rule.right, -y + 4))
                    if 0.3 < (y - self._bottoms[place]) / (self._tops[place] - self._bottoms[place] or 1) < 0.62
                ]
                # A chart's line or a table's border goes on beyond the text.
                if sum(self._rights[place] - self._lefts[place] for place in places) > 0.6 * (rule.right - rule.left):
                    struck.append(places)
        self._enclose({place for places in struck for place in places}, "~~", "~~")

    def hide(self, objects: set[int | None]) -> None:
        """Mark the text of the objects with these addresses."""
        owners = (ctypes.cast(raw.FPDFText_GetTextObject(self._layer, index), c_void_p) for index in self._visible)
        self._enclose({place for place, owner in enumerate(owners) if owner.value in objects}, "[hidden: ", "]")

    def _enclose(self, marked: set[int], opening: str, closing: str) -> None:
        for place in marked:
            index = self._visible[place]
            if place - 1 not in marked or self._starts_line(place):
                self._letters[index] = opening + self._letters[index]
            if place + 1 not in marked or self._starts_line(place + 1):
                self._letters[index] += closing

    def _starts_line(self, place: int) -> bool:
        height = self._tops[place] - self._bottoms[place]
        gap = self._lefts[place] - self._rights[place - 1]
        return gap > height or abs(self._bottoms[place] - self._bottoms[place - 1]) > height / 2

    @cached_property
    def _levels(self) -> dict[int, list[int]]:
        """The characters by the height of their middle."""
        levels = defaultdict(list)
        for place, (top, bottom) in enumerate(zip(self._tops, self._bottoms, strict=True)):
            levels[round((top + bottom) / 2)].append(place)
        return levels

    @cached_property
    def _middles(self) -> set[int]:
        """The heights at which a line would run through some text."""
        extents = set(zip(self._tops, self._bottoms, strict=True))
        return {round(bottom + (top - bottom) * share) for top, bottom in extents for share in (0.35, 0.42, 0.5, 0.58)}

    def _inside(self, area: Box) -> list[int]:
        return sorted(
            place
            for level, places in self._levels.items()
            if area.top <= -level <= area.bottom
            for place in places
            if area.left <= (self._lefts[place] + self._rights[place]) / 2 <= area.right
        )

    def _breaks(self) -> Iterable[int]:
        """Where a run starts: after a gap, a step back, or a change of height."""
        if self._is_mixed or not self._visible:
            return range(len(self._visible))
        lefts, tops, rights, bottoms = self._lefts, self._tops, self._rights, self._bottoms
        steps = zip(lefts[1:], tops[1:], bottoms[1:], lefts, rights, tops, bottoms, strict=False)
        return [0] + [
            place
            for place, (left, top, bottom, last_left, last_right, last_top, last_bottom) in enumerate(steps, 1)
            if bottom != last_bottom
            or top != last_top
            or left < last_left
            or (left - last_right > 1 and (left - last_right > 5 or left - last_right > 0.4 * (top - bottom)))
        ]

    def _font(self, index: int) -> Font:
        self._font_name.value = b""
        raw.FPDFText_GetFontInfo(self._layer, index, self._font_name, len(self._font_name), None)
        return _font_named(self._font_name.value)

    def _put_accents_on_letters(self, text: str) -> None:
        for pair in ACCENTED.finditer(text):
            index = pair.start()
            place = self._visible.index(index)
            if self._lefts[place + 1] < (self._lefts[place] + self._rights[place]) / 2:
                self._letters[index] = ""
                self._letters[index + 1] = pair[0][1].replace("ı", "i") + ACCENTS.get(pair[0][0], "\u0300")


def turn(box: Box, angle: int) -> Box:
    """The box in the coordinates in which text at this angle is level."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    corners = [(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)]
    xs, ys = [x * cos - y * sin for x, y in corners], [x * sin + y * cos for x, y in corners]
    return Box(min(xs), min(ys), max(xs), max(ys))


def _angle(x: float, y: float, font_size: float) -> int:
    if y == 0 and x * font_size > 0:
        return 0
    angle = math.degrees(math.atan2(y * font_size, x * font_size))
    square = 90 * round(angle / 90)
    return (square if abs(angle - square) < 5 else round(angle)) % 360


def _text(layer: pdfium.PdfTextPage) -> str:
    """One character for each of PDFium's indexes."""
    count = layer.count_chars()
    text: str = layer.get_text_range()
    if len(text) != count:  # it has left out control characters, or joined surrogates
        codes = (raw.FPDFText_GetUnicode(layer.raw, index) for index in range(count))
        text = "".join(
            LINE_END_HYPHEN if code == 2 and raw.FPDFText_IsHyphen(layer.raw, index) else chr(min(code, 0x10FFFF))
            for index, code in enumerate(codes)
        )
    return text


def _clean(text: str) -> str:
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    text = text.replace("\r\n", " ").replace(LINE_END_HYPHEN, "-").translate(LIGATURES)
    return MEANINGLESS.sub(UNKNOWN, text).replace("\t", " ").replace("\n", " ").replace("\r", " ")


def _reads_as_english(text: str, unmapped: list[int]) -> bool:
    """Old fonts state no meaning for their codes, yet many of them follow ASCII."""
    if len(unmapped) < 20:
        return False
    codes = set(unmapped)
    words = [word[0] for word in re.finditer("[A-Za-z]{4,}", text) if word.start() in codes]
    return len(words) > len(unmapped) / 20 and sum(map(hyphens.is_english, words)) > len(words) / 2


@cache
def _font_named(name: bytes) -> Font:
    return Font(BOLD.search(name) is not None, SIGNS.search(name) is not None)
