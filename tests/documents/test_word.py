"""Word documents read as the page reads."""

import io

import docx
import pytest

from tests.support.samples import make_docx, make_xls, make_xlsx, make_zip, saved
from tests.support.wordml import WORD, make_styled_docx, paragraph, run, style

RAISED, LOWERED = (f'<w:vertAlign w:val="{place}script"/>' for place in ("super", "sub"))


def field(instruction, result=None):
    """The instruction is a string, or a list of strings and fields."""
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    pieces = [instruction] if isinstance(instruction, str) else instruction
    code = "".join(each if each.startswith("<") else f"<w:r><w:instrText>{each}</w:instrText></w:r>" for each in pieces)
    return begin + code + ("" if result is None else separate + result) + end


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def test_a_docx_reads_with_its_tracked_changes_accepted(read, client):
    change = f"<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>{run('45')}</w:ins>"
    moved = f"<w:p><w:moveFrom>{run('Moved')}</w:moveFrom></w:p><w:p><w:moveTo>{run('Moved')}</w:moveTo></w:p>"
    blocks = ["# Terms", "## Notice", f"<w:p>{run('Give ')}{change}{run(' days.')}</w:p>", moved, "# Prices"]
    assert read("terms.docx", make_docx([*blocks, [["Item", "Price"], ["a|b", "1\n2"]]])) == [
        "[this document has tracked changes, shown here as if accepted: see read_file(tracked_changes=true)]",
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


def test_formatting_that_changes_the_meaning_is_kept(read):
    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r>'
    struck = "<w:r><w:rPr><w:strike/></w:rPr><w:t>old</w:t></w:r>"
    half = f'<oMath xmlns="urn:math"><f><num>{run("1")}</num><den>{run("2")}</den></f></oMath>'
    lifted = '<w:r><w:rPr><w:position w:val="8"/></w:rPr><w:t>2</w:t></w:r>'
    contents = run("10") + raised, run("x") + lifted, struck * 2, half, run("cafe\u0301")
    paragraphs = [f"<w:p>{runs}</w:p>" for runs in contents]
    assert read("styled.docx", make_docx(paragraphs)) == ["10^6", "x^2", "~~oldold~~", "(1)/(2)", "caf\u00e9"]


def test_a_drawn_line_is_no_tracked_change(read):
    line = '<w:r><w:drawing><path xmlns="urn:drawing"><moveTo/></path></w:drawing></w:r>'
    assert read("line.docx", make_docx([paragraph(run("Signed") + line)])) == ["Signed"]


def test_tildes_in_a_docx_are_text(read):
    assert read("tildes.docx", make_docx([f"<w:p>{run('a ~~~~ b')}</w:p>"])) == ["a ~~~~ b"]


def test_an_entity_in_a_docx_never_brings_in_another_file(read, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    entity = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{(tmp_path / "outside.txt").as_uri()}">]>'
    xml = f"{entity}<w:document {WORD}><w:body><w:p>{run('inside&x;')}</w:p></w:body></w:document>"
    assert read("entity.docx", make_zip({"word/document.xml": xml}, make_docx([]))) == ["inside"]


def test_hidden_and_struck_text_is_marked_whether_set_by_hand_or_by_a_style(read):
    styles = [
        style("Drafting", "<w:vanish/>", kind="character"),
        style("Void", "<w:strike/>"),
        style("Repealed", base="Void"),
        style("Cut", "<w:strike/>", kind="character"),
    ]
    repealed = '<w:pStyle w:val="Repealed"/>'
    blocks = [
        paragraph(run("Delivery is ") + run("no", "<w:vanish/>") + run("t ", "<w:vanish/>") + run("included.")),
        paragraph(run("900.") + run(" Go to 700.", '<w:rStyle w:val="Drafting"/>')),
        paragraph(run("Shown", '<w:rStyle w:val="Drafting"/><w:vanish w:val="0"/>')),
        paragraph(run("Gone, ") + run("kept", '<w:strike w:val="false"/>'), repealed),
        paragraph(run("Twice is not at all", '<w:rStyle w:val="Cut"/>'), repealed),
        paragraph("<w:r><w:rPr><w:vanish/></w:rPr><w:t>One</w:t><w:br/><w:t>Two</w:t></w:r>"),
    ]
    assert read("hidden.docx", make_styled_docx(blocks, styles)) == [
        *("Delivery is [hidden: not] included.", "900. [hidden: Go to 700.]", "Shown"),
        *("~~Gone,~~ kept", "Twice is not at all", "[hidden: One]", "[hidden: Two]"),
    ]


def test_a_table_style_strikes_its_cells(read):
    table = f'<w:tbl><w:tblPr><w:tblStyle w:val="Void"/></w:tblPr><w:tr><w:tc>{paragraph("9")}</w:tc></w:tr></w:tbl>'
    assert read("void.docx", make_styled_docx([table], [style("Void", "<w:strike/>", kind="table")])) == ["| ~~9~~ |"]


def test_white_text_is_hidden_unless_something_may_be_behind_it(read):
    white, dark = '<w:color w:val="ffffff"/>', '<w:shd w:val="clear" w:fill="000080"/>'
    blocks = [paragraph(run("a", white)), paragraph(run("b", white + dark)), paragraph(run("c", white), dark)]
    assert read("white.docx", make_docx(blocks)) == ["[hidden: a]", "b", "c"]
    stamp = '<w:r><w:pict><shape xmlns="urn:vml"><textpath string="DRAFT"/></shape></w:pict></w:r>'
    assert read("stamped.docx", make_docx([blocks[0], paragraph(stamp)])) == ["a", "[watermark or WordArt: DRAFT]"]


def test_raised_and_lowered_text_never_merges_with_its_neighbours(read):
    cases = {
        run("$500") + run("1", RAISED): "$500^1",
        run("10") + run("-", RAISED) + run("1", RAISED) + run("2", RAISED): "10^-12",
        run("H") + run("2", LOWERED) + run("O"): "H_2O",
        run("2") + run("n+1", RAISED): "2^(n+1)",
        run("5") + run("2", RAISED) + run("7"): "5^(2)7",
        run("Fee") + run("a", '<w:rStyle w:val="Up"/>') + run(" due"): "Fee^a due",
        run("1") + run("st", RAISED) + run(" Acme") + run("®", RAISED): "1st Acme®",
        run("Small print", RAISED): "Small print",
    }
    content = make_styled_docx(map(paragraph, cases), [style("Up", RAISED, kind="character")])
    assert read("raised.docx", content) == list(cases.values())


def test_symbols_are_the_characters_that_the_page_shows(read):
    emoji = '<e:symEx xmlns:e="urn:symex" e:font="Segoe UI Emoji" e:char="1F44D"/>'
    both = f"<mc:Choice>{emoji}</mc:Choice><mc:Fallback><w:t>?</w:t></mc:Fallback>"
    cases = {
        run("50 ") + symbol("Symbol", "F06D") + run("g ") + symbol("Symbol", "00A3"): "50 µg ≤",
        run("50 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"): "50 µg",
        run("\uf0fc", '<w:rFonts w:ascii="Wingdings"/>') + symbol("Wingdings", "F0FE"): "✓☑",
        symbol("Wingdings 2", "F0A3") + symbol("Wingdings 2", "F052"): "☐☑",
        f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>": "👍",
        symbol("Unheard Of", "F041"): "[symbol]",
        field('SYMBOL 179 \\f "Symbol"'): "≥",
    }
    assert read("symbols.docx", make_docx(map(paragraph, cases))) == list(cases.values())


def test_fields_show_their_results_and_links_but_never_their_instructions(read):
    address = "https://example.com/a"
    condition = ["IF ", field("MERGEFIELD Sex", run("F")), ' = "F" "Ms" "Mr"']
    cases = {
        field(f'HYPERLINK "{address}" \\l "top" \\o "A tip"', run("Terms")): f"Terms <{address}#top>",
        field(f"HYPERLINK {address}", run(address)): address,
        field(f"HYPERLINK {address}", run("a")): f"a <{address}>",
        field('HYPERLINK \\l "_Toc1"', run("Scope ") + field("PAGEREF _Toc1", run("3"))): "Scope 3",
        f"<w:fldSimple w:instr='HYPERLINK \"{address}\"'>{run('Simple')}</w:fldSimple>": f"Simple <{address}>",
        run("Dear ") + field(condition, run("Ms")) + run(" Li"): "Dear Ms Li",
        run("Index") + field('XE "entry"'): "Index",
        run("See ") + field("REF clause"): "See [field with no stored value: REF clause]",
        '<w:r><w:fldChar w:fldCharType="begin"/></w:r>' + run("Never closed"): "Never closed",
    }
    assert read("fields.docx", make_docx(map(paragraph, cases))) == list(cases.values())


def test_merged_cells_in_a_table_do_not_read_as_empty(read):
    document = docx.Document()
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "North"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "Both"
    assert read("merged.docx", saved(document)) == ["| North | Both | [merged left] |", "| [merged up] |  |  |"]


COSTS = ["[embedded workbook, sheet Costs]", "A1: $800", "[end of embedded workbook]"]


@pytest.mark.parametrize(
    ("program", "content", "expected"),
    [
        ("Excel.Sheet.12", make_xlsx({"Costs": {"A1": (800, '"$"0')}}), COSTS),
        ("Excel.Sheet.8", make_xls({"Costs": {(0, 0): (800, '"$"0')}}), COSTS),
        ("Excel.Sheet.12", b"PK cut short", ["[embedded workbook not shown in full: it is damaged]"]),
        ("Visio.Drawing.15", b"drawing", ["[embedded object not shown: Visio.Drawing.15]"]),
    ],
    ids=["xlsx", "xls", "damaged", "other"],
)
def test_an_embedded_workbook_is_read_and_another_file_is_named(read, program, content, expected):
    element = f'<o:OLEObject xmlns:o="urn:office" ProgID="{program}" r:id="file"/>'
    document = docx.Document(io.BytesIO(make_docx([paragraph(f"<w:r><w:object>{element}</w:object></w:r>"), "After"])))
    part = docx.opc.part.Part(docx.opc.packuri.PackURI("/word/embeddings/file.bin"), "application/x", content)
    document.part.rels.add_relationship(docx.opc.constants.RELATIONSHIP_TYPE.PACKAGE, part, "file")
    assert read("embedded.docx", saved(document)) == [*expected, "After"]


def test_equations_keep_their_structure(read):
    half = f"<f><num>{run('x')}</num><den>{run('2')}</den></f>"
    row = f"<mr><e>{run('1')}</e><e>{run('2')}</e></mr>"
    brackets = '<dPr xmlns:m="urn:math"><begChr m:val="|"/><endChr m:val="|"/></dPr>'
    cases = {
        f"<sSup><e>{half}</e><sup>{run('3')}</sup></sSup>": "((x)/(2))^(3)",
        f"<d>{brackets}<e>{run('-1')}</e></d>": "|-1|",
        f"<m>{row}{row}</m>": "[1, 2; 1, 2]",
        f"<func><fName>{run('cos')}</fName><e>{half}</e></func>": "cos((x)/(2))",
    }
    blocks = [paragraph(f'<oMath xmlns="urn:math">{equation}</oMath>') for equation in cases]
    assert read("equations.docx", make_docx(blocks)) == list(cases.values())
