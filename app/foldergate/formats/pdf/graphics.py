"""What a page draws besides text: the lines of tables, pictures and charts."""

import ctypes
from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import pairwise, repeat
from operator import attrgetter
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from foldergate.formats.drawings import picture
from foldergate.formats.layout.model import Box, Run
from foldergate.formats.pdf import calls

THIN = 2.5  # a shape that is no thicker than this is a line
BAND = 12  # the bounds of a stroke so broad that it is shading; they are twice its width
SMALLEST_ICON = 6
MAX_ICONS = 200  # more of them are the tiles of a picture
SMALLEST_FIGURE = 36  # anything with a shorter side is an icon or an ornament
FIGURE_GAP = 20
MAX_NESTING = 15
INVISIBLE = raw.FPDF_TEXTRENDERMODE_INVISIBLE

_baseline = attrgetter("baseline")

# Some programs make an object of every letter.
_get_from_page = calls.unchecked(raw.FPDFPage_GetObject)
_get_from_form = calls.unchecked(raw.FPDFFormObj_GetObject)
_get_type = calls.unchecked(raw.FPDFPageObj_GetType)
_get_render_mode = calls.unchecked(raw.FPDFTextObj_GetTextRenderMode)


class Graphics:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self.rules: list[Box] = []
        self.pictures: list[Box] = []
        self.invisible_text: set[int | None] = set()  # the objects' addresses
        self._rectangles: list[Box] = []
        self._shapes: list[Box] = []
        self._sides = [ctypes.c_float() for _ in range(4)]
        self._read(page.raw, raw.FPDFPage_CountObjects, _get_from_page, [])

    def figures(self, runs: list[Run]) -> list[Box]:
        """Pictures and drawings, from the top of the page down. Those that are side by side count as one."""
        runs = sorted(runs, key=_baseline)
        shapes = [box for box in self._shapes if not _is_behind_text(box, runs)]
        bars = [box for box in self._rectangles if not _is_behind_text(box, runs)]
        figures = []
        pictures = [box for box in self.pictures if not _is_icon(box)] if self._has_icons() else self.pictures
        for group in _stacked([*pictures, *shapes, *bars]):
            whole = _union(group)
            if min(whole.right - whole.left, whole.bottom - whole.top) < SMALLEST_FIGURE:
                continue
            # Shaded cells that are empty repeat a few sizes. A chart's bars differ in one direction only.
            sizes = {(round(box.right - box.left), round(box.bottom - box.top)) for box in group}
            if not set(group) <= set(bars) or len(sizes) > max(1, len(group) / 2):
                figures.append(whole)
        return figures

    def icons(self) -> list[Run]:
        """Small pictures take a place in the text, since a tick in a table's cell may be one."""
        boxes = filter(_is_icon, self.pictures) if self._has_icons() else []
        return [Run(picture(""), box.left, box.right, box.bottom - 1, SMALLEST_ICON * 2, 0) for box in boxes]

    def _has_icons(self) -> bool:
        return len(self.pictures) <= MAX_ICONS

    def _read(
        self, parent: Any, count: Callable[..., int], get: Callable[..., Any], forms: list[pdfium.PdfMatrix]
    ) -> None:
        for item in map(get, repeat(calls.argument(parent)), range(count(parent))):
            kind = _get_type(item)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                if _get_render_mode(item) == INVISIBLE:
                    self.invisible_text.add(calls.address(item))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._read_path(item, forms)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.pictures.append(self._bounds(item, forms))
            elif kind == raw.FPDF_PAGEOBJ_FORM and len(forms) < MAX_NESTING:
                self._read(item, raw.FPDFFormObj_CountObjects, _get_from_form, [_matrix(item), *forms])

    def _bounds(self, item: Any, forms: list[pdfium.PdfMatrix]) -> Box:
        raw.FPDFPageObj_GetBounds(item, *self._sides)
        return _on_page([side.value for side in self._sides], forms)

    def _read_path(self, path: Any, forms: list[pdfium.PdfMatrix]) -> None:
        bounds = self._bounds(path, forms)
        if _is_thin(bounds):
            self.rules.append(bounds)
            return
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        segments = raw.FPDFPath_CountSegments(path)
        if segments <= 5 and not stroke.value:
            self._rectangles.append(bounds)
            return
        outlines = _square_outlines(path)
        if outlines is None:
            self._shapes.append(bounds)
            return
        if segments == 2 and min(bounds.right - bounds.left, bounds.bottom - bounds.top) > BAND:
            self._rectangles.append(bounds)
            return
        matrices = [_matrix(path), *forms]
        for points in outlines:
            if stroke.value:
                self.rules += filter(_is_thin, (_on_page([*a, *b], matrices) for a, b in pairwise(points) if a != b))
            if fill.value:
                xs, ys = zip(*points, strict=True)
                box = _on_page([min(xs), min(ys), max(xs), max(ys)], matrices)
                (self.rules if _is_thin(box) else self._rectangles).append(box)


def _square_outlines(path: Any) -> list[list[tuple[float, float]]] | None:
    """The corners of each part of a path. None if it has a curve or a slope."""
    outlines: list[list[tuple[float, float]]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
            outlines.append([])
        else:
            last_x, last_y = outlines[-1][-1]
            if kind == raw.FPDF_SEGMENT_BEZIERTO or min(abs(x.value - last_x), abs(y.value - last_y)) > 1:
                return None
        outlines[-1].append((x.value, y.value))
    return outlines


def _matrix(item: Any) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _on_page(sides: list[float], matrices: list[pdfium.PdfMatrix]) -> Box:
    for matrix in matrices:
        sides = matrix.on_rect(*sides)
    return calls.box(*sides)


def _is_thin(box: Box) -> bool:
    return box.right - box.left <= THIN or box.bottom - box.top <= THIN


def _is_icon(box: Box) -> bool:
    return all(SMALLEST_ICON <= side < SMALLEST_FIGURE for side in (box.right - box.left, box.bottom - box.top))


def _is_behind_text(box: Box, runs: list[Run]) -> bool:
    """Whether it is the shading or the frame of some text. The runs are in the order of their baselines."""
    if box.bottom - box.top < 8:
        return False
    width = 0.0
    for run in runs[bisect(runs, box.top, key=_baseline) : bisect(runs, box.bottom, key=_baseline)]:
        if box.left - 2 < run.left and run.right < box.right + 2:
            width += run.right - run.left
            if box.bottom - box.top < 3 * run.size or width * run.size > 0.05 * area(box):
                return True
    return False


def area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


def _stacked(boxes: list[Box]) -> Iterator[list[Box]]:
    group: list[Box] = []
    bottom = float("-inf")
    for box in sorted(boxes, key=lambda box: box.top):
        if group and box.top > bottom + FIGURE_GAP:
            yield group
            group = []
        group.append(box)
        bottom = max(bottom, box.bottom)
    if group:
        yield group


def _union(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))
