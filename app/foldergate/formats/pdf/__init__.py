"""PDF, through PDFium. The public functions are jobs for helper processes, and page numbers count from 1."""

import json
import math
from contextlib import closing

import pypdfium2 as pdfium
from PIL import Image

from foldergate.formats import images, ocr
from foldergate.formats.layout import hyphens, tables
from foldergate.formats.layout.model import Block
from foldergate.formats.pdf import pages
from foldergate.formats.pdf.document import bookmarks, opened, remarks
from foldergate.formats.pdf.headings import Headings
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import Reply, Unreadable

POINTS_PER_INCH = 72
PICTURE_SIDE = 1600  # small print is legible at this size, and models scale down what is larger


def extract(data: bytes, recognised: str = "{}") -> Reply:
    """The whole text. `recognised` is a JSON object of page numbers and what `recognise_page` gave for them."""
    with opened(data) as document:
        return _transcribe(document, data, range(1, len(document) + 1), json.loads(recognised))


def extract_page(data: bytes, page: str, recognised: str = "{}") -> Reply:
    """One page's text, at a cost that hardly depends on the length of the document."""
    with opened(data) as document:
        number = images.page_number(page, len(document))
        return _transcribe(document, data, range(number, number + 1), json.loads(recognised))


def page_image(data: bytes, page: str) -> Reply:
    with opened(data) as document, closing(_load(document, page)) as loaded:
        return images.encode(_render(loaded, PICTURE_SIDE / max(loaded.get_size())), lossless=True)


def recognise_page(data: bytes, page: str) -> Reply:
    """The text that OCR finds on a page, under a line that says so."""
    with opened(data) as document, closing(_load(document, page)) as loaded:
        width, height = loaded.get_size()
        scale = min(ocr.DPI / POINTS_PER_INCH, (ocr.MAX_PIXELS / (width * height)) ** 0.5)
        # PDFium draws a picture that it enlarges more than twice as blocks, which Tesseract misreads.
        drawn = min(scale, 2 * _scan_scale(loaded))
        image = _render(loaded, drawn, grayscale=True)
    if drawn < scale:
        image = image.resize((round(width * scale), round(height * scale)), Image.Resampling.BICUBIC)
    return Reply(None, ocr.read(image, ocr.picture_call(int(page))).encode())


def _scan_scale(page: pdfium.PdfPage) -> float:
    """The pixels to a point of the finest picture that covers most of the page. Infinite if none does."""
    scales = []
    for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        left, bottom, right, top = picture.get_bounds()
        area = (right - left) * (top - bottom)
        if area > math.prod(page.get_size()) / 2:
            scales.append(math.sqrt(math.prod(picture.get_px_size()) / area))
    # One with less than about a pixel to a point is only a background, and the words are drawn over it.
    return max((scale for scale in scales if scale > 0.9), default=math.inf)


def _load(document: pdfium.PdfDocument, page: str) -> pdfium.PdfPage:
    try:
        return document[images.page_number(page, len(document)) - 1]
    except pdfium.PdfiumError:
        raise Unreadable(f"page {page} is damaged") from None


def _render(page: pdfium.PdfPage, scale: float, grayscale: bool = False) -> Image.Image:
    image: Image.Image = page.render(scale=scale, grayscale=grayscale).to_pil()
    return image.convert("L" if grayscale else "RGB")


def _read(document: pdfium.PdfDocument, number: int) -> pages.Page:
    try:
        with closing(document[number - 1]) as page:
            return pages.read(page, number)
    except pdfium.PdfiumError:
        return pages.Page([Block("[this page is damaged and cannot be read]", 0)])


def _read_all(document: pdfium.PdfDocument, numbers: range) -> dict[int, pages.Page]:
    read, earlier = {}, None
    for number in range(max(1, numbers.start - 1), numbers.stop):  # a table may begin on the page before
        read[number] = page = _read(document, number)
        found = [block for block in page.blocks if block.columns]
        if earlier and found:
            tables.keep_columns(earlier, found[0])
        earlier = found[-1] if found else None
    return {number: read[number] for number in numbers}


def _transcribe(document: pdfium.PdfDocument, data: bytes, numbers: range, recognised: dict[str, str]) -> Reply:
    read = _read_all(document, numbers)
    blocks = [block for page in read.values() for block in page.blocks]
    hyphens.decide(blocks)
    headings, topics = Headings(blocks), bookmarks(document)
    transcript = Transcript()
    if 1 in read:
        transcript.extend(remarks(document, data))
    for number, page in read.items():
        transcript.mark(f"page {number}", topic="; ".join(topics.get(number, ())))
        seen_by_ocr = recognised.get(str(number), "").split("\n") if page.unread else []
        for block in page.blocks:
            if block.text in seen_by_ocr:  # a stamp is in the page's picture too
                continue
            if level := headings.level(block):
                line = f"{'#' * level} {block.text}"
                transcript.start_section(level, f"page {number}, {block.text}", line)
                transcript.add(line)
            else:
                transcript.add(block.text)
        if page.unread:
            ocr.add_scan(transcript, number, recognised, page.unread)
        elif not page.blocks:
            transcript.add("[no text on this page]")
    return transcript.reply()
