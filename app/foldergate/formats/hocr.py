"""Tesseract's report of words and their positions, in the hOCR format, as paragraphs and tables."""

from statistics import median
from typing import NamedTuple

from lxml import etree

from foldergate.formats.layout import arrange, direction, hyphens
from foldergate.formats.layout.model import Run, rows_of

DOUBT = "[?]"
CERTAIN = 60  # Tesseract's confidence, out of 100
POINTS_PER_PIXEL = 72 / 300


class Word(NamedTuple):
    run: Run
    confidence: float
    is_level: bool


class Words:
    def __init__(self, report: bytes) -> None:
        self._words: list[Word] = []
        lines = [line for line in etree.fromstring(report).iter("{*}span") if line.get("class") != "ocrx_word"]
        slopes = [_properties(line)["baseline"][0] for line in lines if "baseline" in _properties(line)]
        skew = median(slopes) if slopes else 0
        for line in lines:
            self._add_line(line, skew)

    def count_certain(self) -> int:
        return sum(word.is_level and word.confidence >= CERTAIN for word in self._words)

    def seem_upright(self) -> bool:
        return self.count_certain() >= 0.6 * len(self._words)

    def lines(self) -> list[str]:
        if not any(word.confidence >= CERTAIN for word in self._words):
            return []
        runs = [word.run for word in self._words if word.is_level]
        # Tesseract often takes a table's columns one after another, so its order would mislead the layout.
        for order, run in enumerate(run for row in rows_of(runs) for run in row):
            run.order = order
        blocks = arrange(runs)
        hyphens.decide(blocks)
        on_their_side = "".join(word.run.text for word in self._words if not word.is_level).strip()
        return [block.text for block in blocks] + ([on_their_side] if on_their_side else [])

    def _add_line(self, line: etree._Element, skew: float) -> None:
        properties = _properties(line)
        line_left, _, _, line_bottom = properties["bbox"]
        slope, offset = properties.get("baseline", (0, 0))
        size = max(1, properties["x_size"][0] * POINTS_PER_PIXEL)
        words = []
        for element in line:
            text, own = "".join(element.itertext()).strip(), _properties(element)
            left, top, right, bottom = own["bbox"]
            is_level = "textangle" not in properties and (len(text) < 4 or right - left > bottom - top)
            confidence = own["x_wconf"][0]
            if text.strip("|_"):  # these are the lines of a table
                y = line_bottom + offset + slope * (left - line_left)
                left, right, y = (
                    each * POINTS_PER_PIXEL for each in (left + skew * y, right + skew * y, y - skew * left)
                )
                if direction.has_right_to_left(text):
                    text = text[::-1]  # the layout takes letters as the page shows them
                text += " " if confidence >= CERTAIN else f"{DOUBT} "
                words.append(Word(Run(text, left, right, y, size, 0), confidence, is_level))
        if words:
            baseline = median(word.run.baseline for word in words)
            for word in words:
                word.run.baseline = baseline
        self._words += words


def _properties(element: etree._Element) -> dict[str, list[float]]:
    """A title such as "bbox 0 0 9 9; x_wconf 96"."""
    entries = (entry.split() for entry in element.get("title", "").split(";"))
    return {name: [float(value) for value in values] for name, *values in entries}
