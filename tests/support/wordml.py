"""Pieces of WordprocessingML, for what python-docx cannot write."""

from tests.support.samples import make_docx, make_zip

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t xml:space='preserve'>{text}</w:t></w:r>"


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def style(name, run_properties="", properties="", kind="paragraph", base=""):
    head = f'<w:style w:type="{kind}" w:styleId="{name}"><w:name w:val="{name}"/><w:basedOn w:val="{base}"/>'
    return f"{head}<w:pPr>{properties}</w:pPr><w:rPr>{run_properties}</w:rPr></w:style>"


def level(depth, numerals, template, more=""):
    settings = f'<w:start w:val="1"/><w:numFmt w:val="{numerals}"/>{more}<w:lvlText w:val="{template}"/>'
    return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'


def in_list(depth):
    return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>'


def make_styled_docx(blocks, styles=(), levels=()):
    """A document with only these styles, and with these levels as its list 1."""
    scheme = f'<w:abstractNum w:abstractNumId="0">{"".join(levels)}</w:abstractNum>'
    entry = '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    parts = {
        "word/styles.xml": f"<w:styles {WORD}>{''.join(styles)}</w:styles>",
        "word/numbering.xml": f"<w:numbering {WORD}>{scheme}{entry}</w:numbering>",
    }
    return make_zip(parts, make_docx(blocks))
