"""A page's characters and their boxes. They are read in bulk, since a long document has millions of them."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import compress, repeat

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from foldergate.formats.layout import direction, hyphens
from foldergate.formats.layout.model import Box
from foldergate.formats.pdf import calls
from foldergate.formats.symbols import UNKNOWN

LINE_END_HYPHEN = "\ufffe"  # as PDFium reports it
MEANINGLESS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufdd0]")
PLAIN = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
    | {LINE_END_HYPHEN: "-", "\r": "", "\n": " ", "\t": " "}
)
# TeX draws an accent and then its letter.
ACCENTS = dict(zip("`´ˆ˜¨˚ˇ¸", "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", strict=True))
ACCENTED = re.compile(f"[{''.join(ACCENTS)}][A-Za-zı]")

_get_box = calls.unchecked(raw.FPDFText_GetLooseCharBox)
_is_unmapped = calls.unchecked(raw.FPDFText_HasUnicodeMapError)
# A helper does one job at a time, so all pages can share the pointers, which are slow to make.
BATCH = 4096
_boxes = (raw.FS_RECTF * BATCH)()
_box_pointers = [ctypes.byref(box) for box in _boxes]

Places = NDArray[np.intp]


class Characters:
    """`letters` go by PDFium's index. The visible ones also have a place in `indexes` and in the arrays of sides."""

    def __init__(self, layer: pdfium.PdfTextPage) -> None:
        self.layer = calls.argument(layer.raw)
        text = _text(layer)
        self.letters = list(text)
        self.is_mixed = direction.has_right_to_left(text)
        if self.is_mixed:  # the order is rebuilt from the positions, so the spaces need theirs
            visible = np.array([not raw.FPDFText_IsGenerated(layer, index) for index in range(len(text))])
        else:
            codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
            visible = np.logical_and.reduce([codes != ord(blank) for blank in " \r\n\xa0"])

        unmapped = list(compress(range(len(text)), map(_is_unmapped, repeat(self.layer), range(len(text)))))
        for index in _unknown(layer, text, unmapped):
            visible[index], self.letters[index] = True, UNKNOWN
        self.indexes: list[int] = np.flatnonzero(visible).tolist()

        self.lefts, self.tops, self.rights, self.bottoms = _sides(self.layer, self.indexes)
        self._xs, self._ys = (self.lefts + self.rights) / 2, (self.tops + self.bottoms) / 2
        self._layer = layer
        if "`" in text or not text.isascii():
            self._put_accents_on_letters(text)

    def text_in(self, area: Box) -> str:
        inside = [self.indexes[place] for place in self._inside(area)]
        return " ".join(clean("".join(self.letters[inside[0] : inside[-1] + 1])).split()) if inside else ""

    def strike_out(self, areas: Iterable[Box], rules: Iterable[Box]) -> None:
        """Mark the text in the areas, and text that has a rule through its middle."""
        struck = [*map(self._inside, areas), *self._crossed(rules)]
        self._enclose({place for places in struck for place in places.tolist()}, "~~", "~~")

    def hide(self, objects: set[int | None]) -> None:
        """Mark the text of the objects with these addresses."""
        owners = (calls.address(raw.FPDFText_GetTextObject(self._layer, index)) for index in self.indexes)
        self._enclose({place for place, owner in enumerate(owners) if owner in objects}, "[hidden: ", "]")

    def _inside(self, area: Box) -> Places:
        xs, ys = self._xs, self._ys
        return np.flatnonzero((xs >= area.left) & (xs <= area.right) & (ys >= area.top) & (ys <= area.bottom))

    def _crossed(self, rules: Iterable[Box]) -> Iterable[Places]:
        flat = [rule for rule in rules if rule.right - rule.left > 3]
        if not flat:
            return
        heights = self.bottoms - self.tops
        highest, lowest = self.tops + 0.38 * heights, self.tops + 0.7 * heights
        ys = np.array([(rule.top + rule.bottom) / 2 for rule in flat])
        meets_text = np.searchsorted(np.sort(highest), ys) > np.searchsorted(np.sort(lowest), ys)
        for rule, y in compress(zip(flat, ys, strict=True), meets_text):
            places = np.flatnonzero((highest < y) & (y < lowest) & (self._xs > rule.left) & (self._xs < rule.right))
            # A chart's line or a table's border goes on beyond the text.
            is_short = (self.rights[places] - self.lefts[places]).sum() > 0.6 * (rule.right - rule.left)
            if is_short and any(self._is_crossed_letter(self.indexes[place], -y) for place in places):
                yield places

    def _is_crossed_letter(self, index: int, y: float) -> bool:
        """A font's boxes may be far taller than its letters, so this goes by the ink."""
        _, bottom, _, top = self._layer.get_charbox(index)
        return self.letters[index].isalnum() and bool(bottom + 0.2 * (top - bottom) < y < top - 0.15 * (top - bottom))

    def _enclose(self, marked: set[int], opening: str, closing: str) -> None:
        for place in marked:
            index = self.indexes[place]
            if place - 1 not in marked or self._starts_phrase(place):
                self.letters[index] = opening + self.letters[index]
            if place + 1 not in marked or self._starts_phrase(place + 1):
                self.letters[index] += closing

    def _starts_phrase(self, place: int) -> bool:
        height = self.bottoms[place] - self.tops[place]
        gap = self.lefts[place] - self.rights[place - 1]
        return bool(gap > 0.65 * height or abs(self._ys[place] - self._ys[place - 1]) > height / 2)

    def _put_accents_on_letters(self, text: str) -> None:
        for pair in ACCENTED.finditer(text):
            accent, letter = (self._layer.get_charbox(pair.start() + step) for step in (0, 1))
            if letter[0] < (accent[0] + accent[2]) / 2 < letter[2]:
                self.letters[pair.start() : pair.end()] = "", pair[0][1].replace("ı", "i") + ACCENTS[pair[0][0]]


def clean(text: str) -> str:
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return MEANINGLESS.sub(UNKNOWN, text.translate(PLAIN))


def _sides(layer: object, indexes: list[int]) -> NDArray[np.float32]:
    """A row for each side of the characters' boxes, with y growing down the page."""
    sides = np.empty((4, len(indexes)), np.float32)
    for start in range(0, len(indexes), BATCH):
        count = len(list(map(_get_box, repeat(layer), indexes[start : start + BATCH], _box_pointers)))
        sides[:, start : start + count] = np.frombuffer(_boxes, np.float32).reshape(-1, 4)[:count].T
    sides[1::2] *= -1
    return sides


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


def _unknown(layer: pdfium.PdfTextPage, text: str, unmapped: list[int]) -> Iterable[int]:
    """Some fonts state no meaning for their codes, yet follow ASCII. They are told by the English that they spell."""
    fonts: dict[bytes, set[int]] = defaultdict(set)
    name = ctypes.create_string_buffer(256)
    for index in unmapped:
        raw.FPDFText_GetFontInfo(layer, index, name, len(name), None)
        fonts[name.value].add(index)
    for indexes in fonts.values():
        words = {word[0] for word in re.finditer("[A-Za-z]{4,}", text) if word.start() in indexes}
        follows_ascii = sum(map(hyphens.is_english, words)) > max(1, len(words) / 2)
        for index in indexes:
            if not (follows_ascii and (text[index].isascii() or text[index] == LINE_END_HYPHEN)):
                yield index
