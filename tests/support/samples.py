"""Builders for sample documents and images. Each returns the file's bytes."""

import io
import json
import random
import zipfile

import docx
import openpyxl
import pptx
import xlwt
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

SCAN = object()  # stands for a page that is only a picture


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def make_pdf(pages, password=None):
    """`pages` holds each page's text, or SCAN."""
    canvas = Canvas(None, encrypt=password, invariant=True)
    for page in pages:
        if page is SCAN:
            canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 0, 0, 595, 842)
        else:
            text = canvas.beginText(50, 800)
            text.textLines(page)
            canvas.drawText(text)
        canvas.showPage()
    return canvas.getpdfdata()


def make_docx(blocks):
    """A block is a paragraph, a heading ("## Title"), a table (a list of rows) or WordprocessingML ("<w:p>...")."""
    document = docx.Document()
    for block in blocks:
        if isinstance(block, list):
            table = document.add_table(len(block), len(block[0]))
            for row, values in zip(table.rows, block, strict=True):
                for cell, value in zip(row.cells, values, strict=True):
                    cell.text = value
        elif block.startswith("<w:"):
            prefixes = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
            body = docx.oxml.parse_xml(f"<w:body {docx.oxml.ns.nsdecls('w', 'r')} {prefixes}>{block}</w:body>")
            for element in list(body):
                document.element.body.sectPr.addprevious(element)
        elif block.startswith("#"):
            marks, title = block.split(" ", 1)
            document.add_heading(title, len(marks))
        else:
            document.add_paragraph(block)
    return saved(document)


def make_xlsx(sheets):
    """`sheets` maps a name to a list of rows, or to {"B2": value}, where a value may be (value, number format)."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, content in sheets.items():
        sheet = workbook.create_sheet(name)
        if isinstance(content, list):
            for row in content:
                sheet.append(row)
            continue
        for address, value in content.items():
            if isinstance(value, tuple):
                value, sheet[address].number_format = value
            sheet[address] = value
    return saved(workbook)


def make_xls(sheets):
    """`sheets` maps a name to {(row, column): value}, counted from 0; a value may be (value, number format)."""
    workbook = xlwt.Workbook()
    for name, cells in sheets.items():
        sheet = workbook.add_sheet(name)
        for (row, column), cell in cells.items():
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    return saved(workbook)


def make_ods(sheets):
    """`sheets` maps a name to the XML of its rows."""
    prefixes = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "form")
    )
    tables = "".join(f'<table:table table:name="{name}">{rows}</table:table>' for name, rows in sheets.items())
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    entries = f'<m:file-entry m:full-path="/" m:media-type="{kind}"/>'
    entries += '<m:file-entry m:full-path="content.xml" m:media-type="text/xml"/>'
    manifest = f'<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">{entries}</m:manifest>'
    return make_zip(
        {
            "mimetype": kind,
            "META-INF/manifest.xml": manifest,
            "content.xml": f"<office:document-content {prefixes}>{body}</office:document-content>",
        }
    )


def make_pptx(slides):
    """`slides` holds (title, body, notes) for each slide."""
    presentation = pptx.Presentation()
    for title, body, notes in slides:
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = body
        if notes:
            slide.notes_slide.notes_text_frame.text = notes
    return saved(presentation)


def make_notebook(cells):
    """`cells` holds (type, source, *outputs), where an output is printed text or a notebook's own output object."""

    def cell(kind, source, *outputs):
        made = {"cell_type": kind, "metadata": {}, "source": source.splitlines(keepends=True)}
        stream = {"output_type": "stream", "name": "stdout"}
        outputs = [stream | {"text": [output]} if isinstance(output, str) else output for output in outputs]
        return made | {"execution_count": 1, "outputs": outputs} if kind == "code" else made

    notebook = {"cells": [cell(*each) for each in cells], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, indent=1).encode()


def make_image(size, kind, mode="RGB", **options):
    """Noise, which does not compress."""
    buffer = io.BytesIO()
    pixels = random.Random(0).randbytes(size[0] * size[1] * len(mode))
    Image.frombytes(mode, size, pixels).save(buffer, kind, **options)
    return buffer.getvalue()


def make_zip(members, base=None):
    """A zip of these members, added to or replacing those of `base`."""
    if base:
        with zipfile.ZipFile(io.BytesIO(base)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()} | members
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # dated 1980, not now
    return buffer.getvalue()
