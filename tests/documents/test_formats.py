import gzip
import io
from datetime import date, datetime, time, timedelta

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from pptx.chart.data import CategoryChartData

from tests.support.samples import (
    make_docx,
    make_image,
    make_notebook,
    make_ods,
    make_pptx,
    make_xls,
    make_xlsx,
    make_zip,
    saved,
)

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(1016)


def run(text):
    return f"<w:r><w:t xml:space='preserve'>{text}</w:t></w:r>"


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("half.docx", lambda: make_docx(["Text"])[:9000], "damaged"),
        ("text.docx", lambda: b"Just text", "not the kind of file"),
        ("other.pptx", lambda: make_zip({"a.txt": "a"}), "no Office document"),
        ("locked.xlsx", lambda: COMPOUND_FILE + "EncryptedPackage\0".encode("utf-16-le"), "encrypted"),
        ("old.docx", lambda: COMPOUND_FILE + "WordDocument\0".encode("utf-16-le"), "Office 97"),
        ("bomb.docx", lambda: make_zip({"word/document.xml": b" " * 2**25}, make_docx([])), "explosively compressed"),
        ("conflict.ipynb", lambda: b'{\n<<<<<<< HEAD\n"cells": []}', "not valid at line 2"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(refusal, name, make, cause):
    message = refusal(name, make())
    assert message.startswith(f"{name} cannot be read: ")
    assert cause in message


def test_a_docx_reads_with_its_tracked_changes_accepted(read, client):
    change = f"<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>{run('45')}</w:ins>"
    moved = f"<w:p><w:moveFrom>{run('Moved')}</w:moveFrom></w:p><w:p><w:moveTo>{run('Moved')}</w:moveTo></w:p>"
    blocks = ["# Terms", "## Notice", f"<w:p>{run('Give ')}{change}{run(' days.')}</w:p>", moved, "# Prices"]
    assert read("terms.docx", make_docx([*blocks, [["Item", "Price"], ["a|b", "1\n2"]]])) == [
        "[this document has tracked changes, shown here as if accepted]",
        "# Terms",
        "## Notice",
        "Give 45 days.",
        "Moved",
        "# Prices",
        "| Item | Price |",
        "| a\\|b | 1 ↵ 2 |",
    ]
    assert client.ok("outline_file", file_path="terms.docx") == "2-5 # Terms\n  3-5 ## Notice\n6-8 # Prices"


def test_a_docx_shows_each_text_box_content_control_note_and_header_once(read):
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    both = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    body = f'<w:p>{run("Claim")}<w:r><w:footnoteReference w:id="7"/>{both}</w:r></w:p>'
    control = f"<w:sdt><w:sdtContent><w:p>{run('Chosen')}</w:p></w:sdtContent></w:sdt>"
    document = docx.Document(io.BytesIO(make_docx([body, control])))
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.sections[0].footer.paragraphs[0].text = "Acme"
    document.add_comment(document.add_paragraph().add_run("Fee"), "Too high", author="bob")
    notes = f'<w:footnotes {WORD}><w:footnote w:id="7"><w:p>{run("Source")}</w:p></w:footnote></w:footnotes>'
    part = docx.opc.part.Part(docx.opc.packuri.PackURI("/word/footnotes.xml"), "application/xml", notes.encode())
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    assert read("parts.docx", saved(document)) == [
        *("Claim[footnote 1]", "Boxed", "Chosen", "Fee[comment 1]"),
        *("--- footnotes ---", "[footnote 1] Source", "--- comments ---", "[comment 1] bob: Too high"),
        *("--- headers ---", "Draft", "--- footers ---", "Acme"),
    ]


def test_a_docx_shows_its_automatic_clause_numbers(read):
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (style, text) in enumerate([("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)")])
    )
    lists = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/>'
    )
    clauses = [
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr></w:pPr>{run("x")}</w:p>'
        for depth in (0, 1, 1, 2, 2, 0, 1)
    ]
    content = make_zip({"word/numbering.xml": f"<w:numbering {WORD}>{lists}</w:num></w:numbering>"}, make_docx(clauses))
    assert read("clauses.docx", content) == ["1. x", "1.1 x", "1.2 x", "(i) x", "(ii) x", "2. x", "2.1 x"]


def test_formatting_that_changes_the_meaning_is_kept(read):
    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r>'
    struck = "<w:r><w:rPr><w:strike/></w:rPr><w:t>old</w:t></w:r>"
    half = f'<f xmlns="urn:math"><num>{run("1")}</num><den>{run("2")}</den></f>'
    lifted = '<w:r><w:rPr><w:position w:val="8"/></w:rPr><w:t>2</w:t></w:r>'
    contents = run("10") + raised, run("x") + lifted, struck * 2, half, run("cafe\u0301")
    paragraphs = [f"<w:p>{runs}</w:p>" for runs in contents]
    assert read("styled.docx", make_docx(paragraphs)) == ["10^6", "x^2", "~~oldold~~", "(1)/(2)", "caf\u00e9"]


def test_tildes_in_a_docx_are_text(read):
    assert read("tildes.docx", make_docx([f"<w:p>{run('a ~~~~ b')}</w:p>"])) == ["a ~~~~ b"]


def test_an_entity_in_a_docx_never_brings_in_another_file(read, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    entity = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{(tmp_path / "outside.txt").as_uri()}">]>'
    xml = f"{entity}<w:document {WORD}><w:body><w:p>{run('inside&x;')}</w:p></w:body></w:document>"
    assert read("entity.docx", make_zip({"word/document.xml": xml}, make_docx([]))) == ["inside"]


def test_a_sheet_shows_true_positions_and_values_as_people_mean_them(read, client):
    cells = {
        "C3": "Rent\nand bills",
        "E3": 800,
        "F3": 0.1 + 0.2,
        "G3": True,
        "H3": "#N/A",
        "C4": (0.075, "0.0%"),
        "D4": (501, "00000"),
        "E4": (1234.5, '#,##0.00 "USD"'),
        "F4": 0.00001,
        "C5": date(2024, 2, 29),
        "D5": datetime(2024, 1, 2, 9, 30),
        "E5": time(17, 5),
        "F5": timedelta(hours=30),
        "E6": "=E3*2",
        "XFD1048576": "far",
    }
    assert read("budget.xlsx", make_xlsx({"Budget": cells, "Blank": []})) == [
        "--- sheet Budget ---",
        "C3: Rent ↵ and bills | E3: 800 | F3: 0.3 | G3: TRUE | H3: #N/A",
        "C4: 7.5% | D4: 00501 | E4: 1234.5 | F4: 0.00001",
        "C5: 2024-02-29 | D5: 2024-01-02 09:30:00 | E5: 17:05:00 | F5: 30:00:00",
        "E6: =E3*2 [formula with no stored value]",
        "XFD1048576: far",
        "--- sheet Blank ---",
        "[no cells with content]",
    ]
    assert client.ok("outline_file", file_path="budget.xlsx") == "1-6 sheet Budget\n7-8 sheet Blank"


def test_a_formula_shows_its_stored_value(read):
    cells = '<c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v></v></c><c t="inlineStr"><is><t>in</t></is></c>'
    sheet = (
        f'<worksheet xmlns="urn:any"><dimension ref="A1"/><sheetData><row/><row>{cells}</row></sheetData></worksheet>'
    )
    assert read("f.xlsx", make_zip({"xl/worksheets/sheet1.xml": sheet}, make_xlsx({"S": []})))[1:] == ["A2: 2 | C2: in"]


def test_a_generated_sheet_shows_no_placeholder_as_a_result_and_no_amount_as_a_date(read):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1234.5, workbook.add_format({"num_format": "#,##0.00 DKK"}))
        sheet.write("A2", 0.001, workbook.add_format({"num_format": "mm:ss.00"}))
        sheet.write_formula("A3", "=A1*2")
        sheet.write_formula("A4", "=A1*2", value=2469)
        sheet.write("A5", 0)
    assert read("made.xlsx", saved.getvalue())[1:] == [
        "A1: 1234.5",
        "A2: 00:01:26.400",
        "A3: =A1*2 [formula with no stored value]",
        "A4: 2469",
        "A5: 0",
    ]


def test_hidden_sheets_comments_and_the_1904_calendar_are_shown(read):
    workbook = openpyxl.Workbook()
    workbook.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    sheet = workbook.create_sheet("Old")
    sheet.sheet_state, sheet["A1"] = "hidden", date(2020, 5, 17)
    sheet["A1"].comment = openpyxl.comments.Comment("Estimate", "bob")
    expected = ["--- sheet Old (hidden) ---", "A1: 2020-05-17", "[comment on A1: Estimate]"]
    assert read("mac.xlsx", saved(workbook))[2:] == expected


def test_xls_and_ods_read_like_xlsx(read):
    expected = ["--- sheet S ---", "B3: 800 | C3: 2024-02-29"]
    assert read("a.xls", make_xls({"S": {(2, 1): 800, (2, 2): (date(2024, 2, 29), "yyyy-mm-dd")}})) == expected
    assert read("renamed.xls", make_xlsx({"S": {"B3": 800, "C3": date(2024, 2, 29)}})) == expected
    gap = '<table:table-row table:number-rows-repeated="{}"><table:table-cell/></table:table-row>'
    rows = (
        f"{gap.format(2)}<table:table-row><table:table-cell/>"
        '<table:table-cell office:value-type="float" office:value="800"><text:p>$800.00</text:p></table:table-cell>'
        '<table:table-cell office:value-type="date" office:date-value="2024-02-29"/></table:table-row>'
        f'{gap.format(1_000_000)}<table:table-row><table:table-cell table:number-columns-repeated="16383"/>'
        '<table:table-cell table:formula="of:=1+1"/></table:table-row>'
    )
    assert read("a.ods", make_ods({"S": rows})) == [*expected, "XFD1000004: =1+1 [formula with no stored value]"]


def test_text_that_was_exported_as_xls_is_read_as_text(read):
    assert read("export.xls", "name\tcity\r\nZoë\tKöln\r\n".encode("utf-16"))[1:] == ["name\tcity", "Zoë\tKöln"]


def test_slides_come_in_the_order_shown_with_groups_tables_charts_and_notes(read, client):
    deck = pptx.Presentation(io.BytesIO(make_pptx([("Later", "Body", ""), ("Plan", "One\nTwo", "Say it slowly")])))
    shapes = deck.slides[1].shapes
    shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    shapes.add_table(1, 2, 0, 0, 9, 9).table.cell(0, 1).text = "Cell"
    sales = CategoryChartData()
    sales.categories = ["Q1", "Q2"]
    sales.add_series("Sales", [3, 4])
    shapes.add_chart(pptx.enum.chart.XL_CHART_TYPE.LINE, 0, 0, 9, 9, sales)
    order = deck.element.sldIdLst
    order.append(order[0])
    assert read("deck.pptx", saved(deck)) == [
        *("--- slide 1 ---", "Plan", "One", "Two", "Grouped", "|  | Cell |", "[chart]", "Sales = Q1: 3, Q2: 4"),
        *("[notes]", "Say it slowly", "--- slide 2 ---", "Later", "Body"),
    ]
    assert client.ok("outline_file", file_path="deck.pptx") == "1-10 slide 1: Plan\n11-13 slide 2: Later"


def test_a_notebook_shows_sources_and_outputs_but_no_image_data(read, client):
    plot = {"output_type": "display_data", "data": {"image/png": "AAAA" * 999, "text/plain": ["<Figure>"]}}
    error = {
        "output_type": "error",
        "ename": "KeyError",
        "evalue": "'a'",
        "traceback": ["\x1b[31mKeyError\x1b[0m: 'a'"],
    }
    assert read("n.ipynb", make_notebook([("markdown", "# Fit"), ("code", "fit()\n", "10%\r100%\n", plot, error)])) == [
        *("--- cell 1 (markdown) ---", "# Fit", "--- cell 2 (code) ---", "fit()"),
        *("[output]", "100%", "<Figure>", "[image/png not shown]", "KeyError: 'a'"),
    ]
    assert client.ok("outline_file", file_path="n.ipynb") == "1-2 cell 1 (markdown): # Fit\n3-9 cell 2 (code): fit()"


def test_the_resource_and_the_prompt_give_a_documents_text(shared_site, client):
    shared_site.write({"memo.docx": make_zip({"padding": make_image((300, 300), "PNG")}, make_docx(["Hello"]))})
    assert client.resource("file:///files/memo.docx") == "Hello\n"
    assert "\n1\tHello\n" in client.prompt("code_review", file_path="memo.docx")


def test_an_svg_is_text_and_other_binaries_give_their_type_and_size(shared_site, client, read):
    svg = '<svg xmlns="http://www.w3.org/2000/svg"/>'
    assert read("logo.svg", svg) == [svg]
    shared_site.write({"a.zip": make_zip({"a": "a"})})
    assert "binary file (application/zip, 103 B)" in client.ok("read_file", file_path="a.zip")


def test_a_tiny_gzip_file_is_not_taken_for_text(shared_site, client):
    shared_site.write({"logs/a.log.gz": gzip.compress(b"hello\n", mtime=1_799_066_407)})
    assert "binary file (application/gzip, 26 B)" in client.ok("read_file", file_path="logs/a.log.gz")
    assert "1 binary" in client.ok("search_files", pattern=".", directory="logs")


def test_a_document_in_another_format_says_how_to_save_it(shared_site, client):
    shared_site.write({"letter.odt": make_zip({"a": "a"})})
    assert "Save it as DOCX" in client.ok("read_file", file_path="letter.odt")
