"""Form fields, comments, links and strike-outs, which are not part of a page's own text."""

from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from foldergate.formats.layout.model import Box
from foldergate.formats.pdf import calls
from foldergate.formats.pdf.characters import Characters

CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


def read(page: pdfium.PdfPage, characters: Characters) -> tuple[list[str], list[Box]]:
    """A line for each annotation that says something, and the areas that are struck out."""
    lines: list[str] = []
    struck: list[Box] = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            lines += _field(page.formenv, annotation)
        elif kind == raw.FPDF_ANNOT_LINK:
            lines += _link(page, annotation, characters)
        elif kind != raw.FPDF_ANNOT_POPUP:
            if comment := calls.string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"):
                lines.append(f"[{'inserted' if kind == raw.FPDF_ANNOT_CARET else 'comment'}: {comment}]")
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                struck += _areas(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
    return list(dict.fromkeys(lines)), struck


def _field(form: Any, widget: Any) -> Iterator[str]:
    if not form:
        return
    value = calls.string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    if raw.FPDFAnnot_GetFormFieldType(form, widget) in CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]
        value = "; ".join(calls.string(raw.FPDFAnnot_GetOptionLabel, form, widget, each) for each in chosen) or value
    if value:
        caption = calls.string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
        yield f"[field {caption or calls.string(raw.FPDFAnnot_GetFormFieldName, form, widget)}: {value}]"


def _link(page: pdfium.PdfPage, annotation: Any, characters: Characters) -> Iterator[str]:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    if action and (address := calls.data(raw.FPDFAction_GetURIPath, page.pdf, action).decode(errors="replace")):
        text = " ".join(map(characters.text_in, _areas(annotation))).strip()
        if address.removeprefix("mailto:") not in text:
            yield f'[link "{text}": {address}]' if text else f"[link: {address}]"


def _areas(annotation: Any) -> list[Box]:
    areas = []
    corners, whole = raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, corners)
        xs, ys = (corners.x1, corners.x2, corners.x3, corners.x4), (corners.y1, corners.y2, corners.y3, corners.y4)
        areas.append(calls.box(min(xs), min(ys), max(xs), max(ys)))
    raw.FPDFAnnot_GetRect(annotation, whole)
    return areas or [calls.box(whole.left, whole.bottom, whole.right, whole.top)]
