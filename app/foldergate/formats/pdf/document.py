"""What belongs to a PDF as a whole: bookmarks, attached files and XFA forms."""

import ctypes
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from lxml import etree

from foldergate.formats.pdf import calls
from foldergate.processes.protocol import ENCRYPTED, Unreadable

XFA_DATA = "{http://www.xfa.org/schema/xfa-data/1.0/}data"


@contextmanager
def opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable(ENCRYPTED) from None
        raise Unreadable("it is damaged, truncated or not a PDF") from None
    with closing(document):
        document.init_forms()
        yield document


def bookmarks(document: pdfium.PdfDocument) -> dict[int, list[str]]:
    """The titles by page number."""
    topics: dict[int, list[str]] = {}
    for bookmark in document.get_toc():
        if (destination := bookmark.get_dest()) and (index := destination.get_index()) is not None:
            topics.setdefault(index + 1, []).append(bookmark.get_title())
    return topics


def remarks(document: pdfium.PdfDocument, data: bytes) -> Iterator[str]:
    """What a reader must know before the first page."""
    if b"%%EOF" not in data.rstrip(b"\0")[-2048:]:
        yield "[this PDF is cut short or damaged: some of its content may be missing]"
    for index in range(document.count_attachments()):  # a portfolio is a cover page and attachments
        name = calls.string(raw.FPDFAttachment_GetName, raw.FPDFDoc_GetAttachment(document, index))
        yield f"[this PDF holds the file {name}, whose content is not shown here]"
    if raw.FPDF_GetXFAPacketCount(document) > 0:
        yield "[this is an XFA form, whose pages may be only a placeholder. These values are filled in:]"
        yield from list(_xfa_fields(document)) or ["[none]"]


def _xfa_fields(document: pdfium.PdfDocument) -> Iterator[str]:
    packets = []
    for index in range(raw.FPDF_GetXFAPacketCount(document)):
        size = ctypes.c_ulong()
        raw.FPDF_GetXFAPacketContent(document, index, None, 0, size)
        buffer = ctypes.create_string_buffer(size.value)
        raw.FPDF_GetXFAPacketContent(document, index, buffer, size.value, size)
        packets.append(buffer.raw)
    try:
        form = etree.fromstring(b"".join(packets).strip(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        yield "[the form's data is damaged and cannot be read]"
        return
    for values in form.iter(XFA_DATA):
        yield from _values(values, [])


def _values(parent: etree._Element, path: list[str]) -> Iterator[str]:
    for element in parent.iterchildren(etree.Element):
        name = etree.QName(element)
        is_rich_text = name.namespace == "http://www.w3.org/1999/xhtml"
        own_path = path if is_rich_text else [*path, name.localname]
        if len(element) and not is_rich_text:
            yield from _values(element, own_path)
        elif value := " ".join(" ".join(element.itertext()).split()):
            yield f"[field {'.'.join(own_path[1:] or own_path)}: {value}]"
