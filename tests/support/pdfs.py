"""Builders for PDFs with a layout, and for scans. Each returns the file's bytes."""

import io

import pypdfium2 as pdfium
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate


def placed(*pages):
    """Each page is a list of (x, y, text), with a font and a size if wanted, or of functions that draw on a canvas."""
    canvas = Canvas(None, invariant=True)
    for page in pages:
        for item in page:
            if callable(item):
                item(canvas)
            else:
                x, y, text, *font = item
                canvas.setFont(*(font or ("Helvetica", 11)))
                canvas.drawString(x, y, text)
        canvas.showPage()
    return canvas.getpdfdata()


def lines_at(x, y, lines):
    return [(x, y - 14 * index, line) for index, line in enumerate(lines)]


def flowed(*flowables):
    buffer = io.BytesIO()
    SimpleDocTemplate(buffer, invariant=True).build(list(flowables))
    return buffer.getvalue()


def written(content="", font="", page="", catalog="", objects=()):
    """One page in PDF's own syntax, for what ReportLab cannot make. The extra objects are numbered from 6."""
    bodies = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R"
        f" /Resources << /Font << /F 5 0 R >> >> {page} >>",
        stream(content),
        f"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica {font} >>",
        *objects,
    ]
    data, table = b"%PDF-1.7\n", "0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        table += f"{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n{body}\nendobj\n".encode()
    size = len(bodies) + 1
    end = f"xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(data)}\n%%EOF\n"
    return data + end.encode()


def stream(text):
    return f"<< /Length {len(text.encode())} >>\nstream\n{text}\nendstream"


def with_glyphs(glyphs):
    """One line of glyphs, from left to right. Each stands for the letters given: two of them make a ligature."""
    codes = {glyph: 65 + index for index, glyph in enumerate(dict.fromkeys(glyphs))} | {" ": 32}
    pairs = " ".join(f"<{code:02x}> <{glyph.encode('utf-16-be').hex()}>" for glyph, code in codes.items())
    meanings = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange {len(codes)} beginbfchar {pairs} endbfchar"
    shown = bytes(codes[glyph] for glyph in glyphs).hex()
    return written(
        f"BT /F 12 Tf 60 700 Td <{shown}> Tj ET", "/ToUnicode 6 0 R", objects=[stream(meanings + " endcmap")]
    )


def photographed(data, dpi=200):
    """The first page, as a grey image."""
    document = pdfium.PdfDocument(data)
    image = document[0].render(scale=dpi / 72).to_pil().convert("L")
    document.close()
    return image


def scan_of(image):
    """For `placed`: the image over the whole page."""
    return lambda canvas: canvas.drawImage(ImageReader(image), 0, 0, 595, 842)
