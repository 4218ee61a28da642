"""A short agreement with most of what an edit of a Word file has to mind."""

import io

import docx

from tests.support.redlines import parts_of
from tests.support.samples import make_docx, make_zip, saved
from tests.support.wordml import WORD, in_list, level, paragraph, run

LINK_KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SHAPES = "http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
DRAWINGS = "http://schemas.openxmlformats.org/drawingml/2006"


def bold(text):
    return run(text, "<w:b/>")


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def text_box(text):
    content = f"<w:txbxContent>{paragraph(text)}</w:txbxContent>"
    size = 'cx="1800000" cy="400000"'
    return (
        f'<w:r><mc:AlternateContent xmlns:wps="{SHAPES}" xmlns:v="urn:schemas-microsoft-com:vml"><mc:Choice '
        f'Requires="wps"><w:drawing><wp:inline xmlns:wp="{DRAWINGS}/wordprocessingDrawing" xmlns:a="{DRAWINGS}/main">'
        f'<wp:extent {size}/><wp:docPr id="1" name="Box"/><a:graphic><a:graphicData uri="{SHAPES}"><wps:wsp>'
        f'<wps:cNvSpPr txBox="1"/><wps:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom '
        f'prst="rect"/></wps:spPr><wps:txbx>{content}</wps:txbx><wps:bodyPr/></wps:wsp></a:graphicData></a:graphic>'
        f"</wp:inline></w:drawing></mc:Choice><mc:Fallback><w:pict><v:rect><v:textbox>{content}</v:textbox></v:rect>"
        "</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )


def _agreement():
    by_bob = 'w:author="Bob" w:date="2026-01-01T00:00:00Z"'
    changed = f'<w:del w:id="1" {by_bob}><w:r><w:delText>word</w:delText></w:r></w:del>'
    changed += f'<w:ins w:id="2" {by_bob}>{run("a written notice")}</w:ins>'
    note = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:footnoteReference w:id="5"/></w:r>'
    link = f'<w:hyperlink r:id="terms">{run("the terms", "<w:i/>")}</w:hyperlink>'
    two = '<w:bookmarkStart w:id="3" w:name="two"/>', '<w:bookmarkEnd w:id="3"/>'
    raised = run("2", '<w:vertAlign w:val="superscript"/>')
    blocks = [
        "Acme Ltd\n1 High Street\nLondon",
        "The parties agree. They mean it.",
        "Nothing else counts.",
        "# Payment",
        paragraph(run("The Buyer pays within th") + run("irty ") + bold("(30)") + run(" days.") + note, in_list(0)),
        paragraph(
            two[0] + run("Either party may end this with ") + changed + run(" to the other.") + two[1], in_list(0)
        ),
        paragraph(
            run("Then clause ") + field("REF two \\r", "2") + run(" applies under") + run(" ") + link, in_list(0)
        ),
        [["Item", "Price", "When"], ["Setup", "$90", "once"], ["Support", "$40", ""]],
        paragraph(run("The cafe\u0301 has 80 m") + raised + run(" and is ") + run("not", "<w:vanish/>") + run(" let.")),
        paragraph(text_box("Boxed note for the reader")),
        "Signed by both.",
    ]
    document = docx.Document(io.BytesIO(make_docx(blocks)))
    section = document.sections[0]
    section.different_first_page_header_footer = True
    for header in section.header, section.first_page_header:
        header.paragraphs[0].text = "Draft of May"
    parts = {name: content.decode() for name, content in parts_of(saved(document)).items() if "thumbnail" not in name}
    links = (
        f'<Relationship Id="terms" Type="{LINK_KINDS}/hyperlink" Target="https://example.com/terms" '
        f'TargetMode="External"/><Relationship Id="notes" Type="{LINK_KINDS}/footnotes" Target="footnotes.xml"/>'
    )
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
    scheme = f'<w:abstractNum w:abstractNumId="0">{level(0, "decimal", "%1.")}</w:abstractNum>'
    separators = "".join(
        f'<w:footnote w:type="{name}" w:id="{number}"><w:p><w:r><w:{name}/></w:r></w:p></w:footnote>'
        for number, name in enumerate(("separator", "continuationSeparator"), -1)
    )
    notes = f'{separators}<w:footnote w:id="5">{paragraph("Working days only.")}</w:footnote>'
    listing, types = "word/_rels/document.xml.rels", "[Content_Types].xml"
    changed_parts = {
        listing: parts[listing].replace("</Rel", f"{links}</Rel"),
        types: parts[types].replace("</Ty", f'<Override PartName="/word/footnotes.xml" ContentType="{kind}"/></Ty'),
        "word/footnotes.xml": f"<w:footnotes {WORD}>{notes}</w:footnotes>",
        "word/numbering.xml": f'<w:numbering {WORD}>{scheme}<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        "</w:numbering>",
    }
    return make_zip(changed_parts, saved(document))


AGREEMENT = _agreement()
