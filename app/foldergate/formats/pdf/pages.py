"""One page: its blocks in reading order, with a marker for everything that text cannot give."""

from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium

from foldergate.formats.layout import arrange
from foldergate.formats.layout.model import Block, Box, Run
from foldergate.formats.ocr import picture_call
from foldergate.formats.pdf import annotations, calls, runs
from foldergate.formats.pdf.characters import Characters
from foldergate.formats.pdf.graphics import Graphics, area
from foldergate.formats.symbols import UNKNOWN

STAMP_LENGTH = 400  # a scanner's stamp, or a court's header and footer, is no longer than this


class Page(NamedTuple):
    blocks: list[Block]
    unread: str = ""  # why the page needs OCR, if it does


def read(page: pdfium.PdfPage, number: int) -> Page:
    graphics = Graphics(page)
    bounds = calls.page_box(page)
    is_picture = sum(map(area, graphics.pictures)) > area(bounds) / 2
    with closing(page.get_textpage()) as layer:
        characters = Characters(layer)
        remarks, struck = annotations.read(page, characters)
        characters.strike_out(struck, graphics.rules)
        # A scanner lays the text that it has recognised over the picture, unseen.
        if graphics.invisible_text and not is_picture:
            characters.hide(graphics.invisible_text)
        by_angle = runs.by_angle(characters, bounds)

    angles = sorted(by_angle, key=lambda angle: -_length(by_angle[angle]))
    figures = graphics.figures(by_angle.get(0, []))
    if 0 in by_angle:
        by_angle[0] += graphics.icons()
    blocks: list[Block] = []
    for angle in angles:
        found = arrange(by_angle[angle], _turned(graphics.rules, angle) if angle % 90 == 0 else [])
        if angle != angles[0]:  # a watermark, or a note in the margin, is no heading
            found = [Block(block.text, float("inf")) for block in found]
        blocks += found

    text = "".join(block.text for block in blocks)
    see = picture_call(number)
    unread = ""
    if text.count(UNKNOWN) > max(20, len(text) / 3):
        blocks, unread = [], "this page's fonts do not say which letters they show"
    elif is_picture and graphics.invisible_text and text:
        blocks.insert(0, Block(f"[this page is a scan, and its text was recognised by the scanner: see {see}]", 0))
    elif (is_picture and len(text) < STAMP_LENGTH) or (not text and (figures or graphics.pictures)):
        unread = "this page is scanned or is a picture"
    else:
        for figure in _turned(figures, angles[0] if angles else 0):
            place = next((index for index, block in enumerate(blocks) if block.top >= figure.top), len(blocks))
            blocks.insert(place, Block(f"[figure: see {see}]", figure.top))
    if UNKNOWN in text and blocks:
        remarks.insert(0, f"[{UNKNOWN} stands for a sign that the PDF does not name, such as a minus: see {see}]")
    blocks += [Block(remark, 0) for remark in remarks]
    return Page(blocks, unread)


def _length(level: list[Run]) -> int:
    return sum(len(run.text) for run in level)


def _turned(boxes: Iterable[Box], angle: int) -> list[Box]:
    return [runs.turn(box, angle) for box in boxes] if angle else list(boxes)
