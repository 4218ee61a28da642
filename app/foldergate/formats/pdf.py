"""PDF, through PDFium."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import ENCRYPTED, Reply, Unreadable

STAMP_LENGTH = 200  # a scanner's stamp or a page number is no longer than this
BROKEN_WORD = re.compile("(\\w{0,40})\ufffe(\\w{0,40})")  # PDFium's sign for a hyphen at the end of a line
NO_COMMENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def extract(data: bytes) -> Reply:
    transcript = Transcript()
    with closing(_open(data)) as document:
        if b"%%EOF" not in data.rstrip(b"\0")[-2048:]:
            transcript.add("[this PDF is cut short or damaged: some of its content may be missing]")
        document.init_forms()
        topics = _bookmarks(document)
        any_text = False
        for index in range(len(document)):
            transcript.mark(f"page {index + 1}", topic="; ".join(topics.get(index, ())))
            try:
                page = document[index]
            except pdfium.PdfiumError:
                transcript.add("[this page is damaged and cannot be read]")
                continue
            with closing(page):
                text = "\n".join([_text(page), *dict.fromkeys(_annotations(page))]).strip()
                if text:
                    transcript.add(text)
                    any_text = True
                if len(text) < STAMP_LENGTH and _is_mostly_image(page):
                    transcript.add("[this page is scanned or is a picture: any text in the picture is not extracted]")
                elif not text:
                    transcript.add("[no text on this page]")
    if not any_text:
        raise Unreadable("it has no text layer, so it is scanned, blank or damaged. Run OCR on a scan to read it")
    return transcript.reply()


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(ENCRYPTED) from None
        raise Unreadable("it is damaged, truncated or not a PDF") from None


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, list[str]]:
    topics: dict[int, list[str]] = {}
    for bookmark in document.get_toc():
        if destination := bookmark.get_dest():
            topics.setdefault(destination.get_index(), []).append(bookmark.get_title())
    return topics


def _text(page: pdfium.PdfPage) -> str:
    with closing(page.get_textpage()) as layer:
        text: str = layer.get_text_range()

    def mend(word: re.Match[str]) -> str:
        hyphenated = f"{word[1]}-{word[2]}"
        return word[1] + word[2] if word[2].islower() and hyphenated not in text else hyphenated

    if "\ufffe" in text:
        text = BROKEN_WORD.sub(mend, text)
    return text if text.isascii() else text.translate(LIGATURES)


def _annotations(page: pdfium.PdfPage) -> Iterator[str]:
    """Filled-in form fields and comments, which are not part of the page's own text."""
    form = page.formenv
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            if form and (value := _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)):
                caption = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
                yield f"[field {caption or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)}: {value}]"
        elif kind not in NO_COMMENT and (comment := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")):
            yield f"[comment: {comment}]"
        raw.FPDFPage_CloseAnnot(annotation)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace").strip()


def _is_mostly_image(page: pdfium.PdfPage) -> bool:
    bounds = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > page.get_width() * page.get_height() / 2)
