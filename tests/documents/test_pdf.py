import io
import json

import pytest
from PIL import Image
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, Table

from foldergate.formats import pdf
from foldergate.processes.protocol import Unreadable
from tests.support.pdfs import flowed, lines_at, placed, scan_of, stream, with_glyphs, written
from tests.support.samples import SCAN, make_pdf

SEE = "see read_file(page=1, as_image=true)"
BODY = getSampleStyleSheet()["BodyText"]
GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")
STATEMENT = [
    ["Date", "Item", "Paid out", "Paid in"],
    ["3 May", "Harbour Ltd", "250.00", ""],
    ["4 May", "Meadow Ltd", "", "250.00"],
    ["", "Fee", "1.50", ""],
]
LEFT = ["The tenant pays for heating", "and for all the repairs to", "the kitchen."]
RIGHT = ["The owner pays for water", "and for none of the work in", "the garden."]


@pytest.fixture
def page(read, request):
    """The lines of a one-page PDF, without the page's marker."""
    return lambda content: read(f"{request.function.__name__}.pdf", content)[1:]


def as_rows(table):
    return [f"| {' | '.join(row)} |" for row in table]


def test_a_pdf_has_the_same_line_numbers_in_read_and_outline(read, client):
    assert read("a.PDF", make_pdf(["Café terms\nNo refunds", "", "The notice is 45 days."])) == [
        *("--- page 1 ---", "Café terms", "No refunds"),
        *("--- page 2 ---", "[no text on this page]"),
        *("--- page 3 ---", "The notice is 45 days."),
    ]
    assert client.ok("outline_file", file_path="a.PDF") == "1-3 page 1\n4-5 page 2\n6-7 page 3"
    assert read("a.PDF", make_pdf(["one", "two"]), start_line=-1) == ["two"]


@pytest.mark.parametrize(
    "style",
    [
        pytest.param([], id="no lines"),
        pytest.param([GRID], id="a grid"),
        pytest.param([("ALIGN", (2, 1), (-1, -1), "RIGHT")], id="figures right of their headings"),
        pytest.param([("ALIGN", (0, 0), (-1, -1), "CENTER")], id="centred"),
        pytest.param([("ROWBACKGROUNDS", (0, 0), (-1, -1), ["white", "silver"])], id="shaded"),
        pytest.param(
            [("BOX", *GRID[1:]), ("LINEAFTER", *GRID[1:]), ("LINEBELOW", (0, 0), (-1, 0), 1, "black")],
            id="no lines between entries",
        ),
    ],
)
def test_a_table_keeps_its_columns_and_empty_cells(page, style):
    before, after = "Your account in May, with everything that was paid in or out of it:", "Thank you."
    content = flowed(Paragraph(before, BODY), Table(STATEMENT, colWidths=100, style=style), Paragraph(after, BODY))
    assert page(content) == [before, *as_rows(STATEMENT), after]


def test_a_table_that_is_drawn_column_by_column_reads_row_by_row(page):
    cells = [(60 + 100 * x, 700 - 18 * y, row[x]) for x in range(4) for y, row in enumerate(STATEMENT)]
    assert page(placed(cells)) == as_rows(STATEMENT)


def test_a_table_on_its_side_is_still_a_table(page):
    cells = [(60 + 100 * x, -100 - 18 * y, text) for y, row in enumerate(STATEMENT) for x, text in enumerate(row)]
    assert page(placed([lambda canvas: canvas.rotate(90), *cells])) == as_rows(STATEMENT)


def test_a_column_with_no_entries_keeps_its_place(page):
    table = [STATEMENT[0], STATEMENT[2], STATEMENT[2]]
    assert page(flowed(Table(table, colWidths=100, style=[("ALIGN", (2, 1), (-1, -1), "RIGHT")]))) == as_rows(table)


def test_a_table_keeps_its_columns_on_a_page_where_one_is_empty(read):
    rows = [*STATEMENT, STATEMENT[2], STATEMENT[2]]
    content = flowed(Table(rows[:4], colWidths=100), PageBreak(), Table(rows[4:], colWidths=100))
    assert read("long.pdf", content)[-2:] == as_rows(rows[4:])
    assert pdf.extract_page(content, "2").body.decode().splitlines()[1:] == as_rows(rows[4:])


def test_years_head_the_figures_on_their_right_and_a_long_label_keeps_its_figures(page):
    rows = [["", "2025", "2026"], ["Sales", "43", "44"], ["Other income,\nnet of tax", "1", "2"]]
    style = [("ALIGN", (1, 0), (-1, 0), "CENTER"), ("ALIGN", (1, 1), (-1, -1), "RIGHT")]
    lines = ["|  | 2025 | 2026 |", "| Sales | 43 | 44 |", "| Other income, net of tax | 1 | 2 |"]
    assert page(flowed(Table(rows, colWidths=120, style=style))) == lines


def test_a_heading_of_two_lines_stays_over_its_figures(page):
    heading = [(300, 714, "Owned square footage"), (200, 714, "Leased"), (60, 700, "Segment"), (345, 700, "(1)")]
    cells = [(200, 700, "area"), (60, 682, "Europe"), (200, 682, "74"), (390, 682, "958")]
    assert page(placed(heading + cells))[1:] == ["| Segment | area | (1) |", "| Europe | 74 | 958 |"]


def test_a_cell_with_a_small_picture_is_not_empty(page):
    def tick(canvas):
        canvas.drawInlineImage(Image.new("L", (9, 9)), 300, 681, 10, 10)

    cells = [(60, 700, "Plan"), (200, 700, "Basic"), (300, 700, "Full"), (60, 682, "Support"), tick]
    assert page(placed(cells)) == ["| Plan | Basic | Full |", "| Support |  | [image] |"]


@pytest.mark.parametrize("style", [[GRID], []])
def test_wrapped_cells_stay_in_their_row(page, style):
    table = [[" ".join(LEFT), " ".join(RIGHT)], [" ".join(RIGHT), " ".join(LEFT)], [" ".join(LEFT), " ".join(LEFT)]]
    cells = [[Paragraph(text, BODY) for text in row] for row in table]
    assert page(flowed(Table(cells, colWidths=170, style=style))) == as_rows(table)


@pytest.mark.parametrize("place", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_short_cell_stays_with_the_tall_one_beside_it(page, place):
    table = [["Tenant", " ".join(LEFT), "800"], ["Owner", " ".join(RIGHT), ""], ["Agent", " ".join(LEFT), "20"]]
    cells = [[name, Paragraph(text, BODY), fee] for name, text, fee in table]
    assert page(flowed(Table(cells, [80, 130, 80], style=[("VALIGN", (0, 0), (-1, -1), place)]))) == as_rows(table)


def test_the_wide_spaces_of_justified_text_make_no_table(page):
    text = "The tenant pays for all of it, notwithstanding telecommunications infrastructure responsibilities " * 3
    justified = BODY.clone("justified", alignment=TA_JUSTIFY, rightIndent=290)
    assert page(flowed(Paragraph(text, justified))) == [text.strip()]


def test_the_lines_of_a_receipt_stay_apart(page):
    lines = ["Wireless headphones, black", "Member discount $-50.00", "$299.99", "Portable hard disk, 2 TB"]
    assert page(placed(lines_at(60, 700, lines))) == lines


def test_a_merged_cell_shows_how_far_it_reaches(page):
    spans = [GRID, ("SPAN", (1, 0), (2, 0)), ("SPAN", (0, 1), (0, 2))]
    table = [["Town", "Price", ""], ["Leeds", "1", "2"], ["", "3", "4"]]
    assert page(flowed(Table(table, colWidths=80, style=spans))) == [
        "| Town | Price | [merged left] |",
        "| Leeds | 1 | 2 |",
        "| [merged up] | 3 | 4 |",
    ]


def test_a_currency_sign_stays_with_its_amount(page):
    first = [(60, 700, "Sales"), (300, 700, "$"), (340, 700, "1,200"), (380, 700, "$"), (420, 700, "1,100")]
    assert page(placed([*first, (60, 686, "Costs"), (343, 686, "(900)"), (423, 686, "(800)")])) == [
        "| Sales | $ 1,200 | $ 1,100 |",
        "| Costs | (900) | (800) |",
    ]


@pytest.mark.parametrize("by_row", [False, True])
def test_columns_read_one_after_the_other(page, by_row):
    lines = lines_at(60, 700, LEFT) + lines_at(330, 700, RIGHT)
    if by_row:
        lines.sort(key=lambda line: -line[1])
    title, footer = "Who pays for what in the flat, in the house and in the garden around it", "Signed in Leeds"
    content = placed([(60, 730, title), *lines, (60, 40, footer)])
    assert page(content) == [title, " ".join(LEFT), " ".join(RIGHT), footer]


def test_a_sidebar_is_not_mixed_into_the_text_beside_it(page):
    text = [*LEFT[:2], *LEFT[1:]]
    content = placed(lines_at(60, 700, ["Highlights", "Low rent", "Garden"]) + lines_at(200, 700, text))
    assert page(content) == ["Highlights", "Low rent", "Garden", " ".join(text)]


def test_a_paragraph_is_one_line_and_a_list_is_not(page):
    text = "Either side may end this agreement. The notice period is ninety days, says Ms Brown of Leeds. " * 4
    items = [Paragraph("Return the keys", BODY, bulletText="(a)"), Paragraph("Pay", BODY, bulletText="(b)")]
    content = flowed(Paragraph(text, BODY), Paragraph(text, BODY), *items)
    assert page(content) == [text.strip(), text.strip(), "(a) Return the keys", "(b) Pay"]


@pytest.mark.parametrize(
    ("end", "start", "right"),
    [
        ("main-", "tenance", "maintenance"),
        ("third-", "party", "third-party"),
        ("re-", "sign", "re-sign"),
        ("AB-", "1234", "AB-1234"),
        ("10-", "15", "10-15"),
        ("sales@net-", "work.example", "sales@net-work.example"),
        ("Miet-", "vertrag or Mietvertrag", "Mietvertrag or Mietvertrag"),
        ("short-", "and long-term", "short- and long-term"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_goes_only_if_it_breaks_a_word(page, end, start, right):
    assert page(placed(lines_at(60, 700, [f"It says {end}", f"{start} here."]))) == [f"It says {right} here."]


def test_raised_and_lowered_numbers_are_marked(page):
    text = "Pay $500<super>1</super> on the 2<super>nd</super> for 10<super>-6</super>, or 101<sub>2</sub>."
    assert page(flowed(Paragraph(text, BODY), Paragraph("<super>1</super> Before tax.", BODY))) == [
        "Pay $500^1 on the 2nd for 10^-6, or 101_2.",
        "^1 Before tax.",
    ]


@pytest.mark.parametrize(
    ("glyphs", "right"),
    [
        ([*"םולש", " ", *"1,250", " ", *"ריחמ"], "מחיר 1,250 שלום"),
        (["م", "لا", "س", " ", *"ABC Ltd", " ", *"ةكرش"], "شركة ABC Ltd سلام"),
        ([*"(םולש)", " ", *"ריחמ"], "מחיר (שלום)"),
        ([*"The word is ", *"םולש", " ", *"ריחמ", *" here"], "The word is מחיר שלום here"),
    ],
)
def test_right_to_left_text_is_in_the_order_typed(page, glyphs, right):
    assert page(with_glyphs(glyphs)) == [right]


def test_a_glyph_with_no_meaning_leaves_a_marker(page):
    font = "/Encoding << /BaseEncoding /WinAnsiEncoding /Differences [65 /g17] >>"
    line, note = page(written("BT /F 12 Tf 60 700 Td (Result: A250) Tj ET", font))
    assert line == "Result: \ufffd250"
    assert SEE in note


def test_a_page_whose_glyphs_have_no_meaning_is_left_to_ocr(page):
    font = "/Encoding << /Differences [65 /g1 /g2 /g3] >>"
    [note] = page(written(f"BT /F 12 Tf 60 700 Td ({'ABC CAB ' * 8}) Tj ET", font))
    assert "fonts do not say which letters" in note and SEE in note


def test_signs_from_a_symbol_font_are_not_letters(page):
    assert page(placed([(60, 700, "Paid"), (86, 700, "✔", "ZapfDingbats", 11)])) == ["Paid ✔"]


def test_a_chart_and_a_picture_leave_a_marker_in_their_place(page):
    def bars(canvas):
        for index, height in enumerate((40, 90, 60)):
            canvas.rect(60 + 40 * index, 580, 30, height, stroke=0, fill=1)

    def picture(canvas):
        canvas.drawInlineImage(Image.new("L", (9, 9)), 60, 400, 100, 100)

    content = placed([(60, 700, "Sales"), bars, (60, 540, "Our shop"), picture, (60, 360, "Visit us")])
    assert page(content) == ["Sales", f"[figure: {SEE}]", "Our shop", f"[figure: {SEE}]", "Visit us"]


def test_text_that_the_page_does_not_show_is_marked(page):
    content = written("BT /F 12 Tf 60 700 Td (Delivery is ) Tj 3 Tr (not ) Tj 0 Tr (included.) Tj ET")
    assert page(content) == ["Delivery is [hidden: not] included."]


def test_headings_are_in_the_outline_without_bookmarks(read, client):
    body = "The rent is due on the first day of each month."
    content = placed(
        [(60, 760, "Lease", "Helvetica", 20), (60, 720, "1. Rent", "Helvetica-Bold", 11), (60, 700, body)],
        [(60, 720, "2. Notice", "Helvetica-Bold", 11), (60, 700, body)],
    )
    assert read("headed.pdf", content)[1:4] == ["# Lease", "## 1. Rent", body]
    outline = "1-4 page 1\n  2-4 # Lease\n    3-4 ## 1. Rent\n5-7 page 2\n  6-7 ## 2. Notice"
    assert client.ok("outline_file", file_path="headed.pdf") == outline


def test_a_pdf_shows_its_form_fields_comments_and_bookmarks(read, client):
    canvas = Canvas(None)
    canvas.acroForm.textfield(name="Tenant", value="Alice")
    for value in "Monthly", "Yearly":
        canvas.acroForm.radio(name="Paid", value=value, selected=value == "Yearly")
    canvas.textAnnotation("Check this")
    canvas.bookmarkPage("top")
    canvas.addOutlineEntry("Parties", "top")
    canvas.showPage()
    assert read("form.pdf", canvas.getpdfdata())[1:] == [
        "[field Tenant: Alice]",
        "[field Paid: Yearly]",
        "[comment: Check this]",
    ]
    assert client.ok("outline_file", file_path="form.pdf") == "1-4 page 1: Parties"


def test_a_list_shows_every_choice_and_a_drop_down_shows_its_label(page):
    widget = "<< /Type /Annot /Subtype /Widget /Rect [60 600 160 650] /FT /Ch {} >>"
    fields = [
        widget.format("/T (Days) /Ff 2097152 /Opt [(Mon) (Tue) (Wed)] /V [(Mon) (Wed)]"),
        widget.format("/T (Country) /Ff 131072 /Opt [[(01) (France)] [(02) (Spain)]] /V (02)"),
    ]
    content = written(page="/Annots [6 0 R 7 0 R]", catalog="/AcroForm << /Fields [6 0 R 7 0 R] >>", objects=fields)
    assert page(content) == ["[field Days: Mon; Wed]", "[field Country: Spain]"]


def test_an_xfa_form_shows_its_values(read):
    form = (
        '<xdp xmlns:xfa="http://www.xfa.org/schema/xfa-data/1.0/"><xfa:datasets><xfa:data>'
        "<form><Tenant><Name>Zoë</Name><Phone/></Tenant><Rent>800</Rent></form></xfa:data></xfa:datasets></xdp>"
    )
    catalog = "/NeedsRendering true /AcroForm << /Fields [] /XFA 6 0 R >>"
    lines = read(
        "xfa.pdf", written("BT /F 9 Tf 60 700 Td (Please wait) Tj ET", catalog=catalog, objects=[stream(form)])
    )
    assert "XFA form" in lines[0]
    assert lines[1:3] == ["[field Tenant.Name: Zoë]", "[field Rent: 800]"]


def test_a_portfolio_names_its_files(read):
    catalog = "/Collection << >> /Names << /EmbeddedFiles << /Names [(a) 6 0 R] >> >>"
    objects = ["<< /Type /Filespec /F (lease.txt) /EF << /F 7 0 R >> >>", stream("Rent")]
    assert "holds the file lease.txt" in read("portfolio.pdf", written(catalog=catalog, objects=objects))[0]


@pytest.mark.parametrize(
    ("drawing", "annotations"),
    [("89 703.5 m 103 703.5 l S", ""), ("", "/Annots [<< /Subtype /StrikeOut /Rect [89 697 103 711] >>]")],
)
def test_struck_text_is_marked_and_underlined_text_is_not(page, drawing, annotations):
    content = f"BT /F 12 Tf 60 700 Td (Give 30 45 days) Tj ET 106 698.5 m 120 698.5 l S {drawing}"
    assert page(written(content, page=annotations)) == ["Give ~~30~~ 45 days"]


def test_a_link_shows_its_address(page):
    def link(canvas):
        canvas.linkURL("https://example.com/terms", (82, 697, 130, 711))

    assert page(placed([(60, 700, "See our terms today"), link])) == [
        "See our terms today",
        '[link "our terms": https://example.com/terms]',
    ]


def test_scanned_pages_are_marked_and_counted_even_with_a_stamp(read):
    content = placed([(60, 700, "Cover letter")], [scan_of(Image.new("L", (60, 80), 200)), (30, 20, "Envelope 7F3A")])
    assert read("part.pdf", content)[3:] == [
        "Envelope 7F3A",
        "[this page is scanned or is a picture, and has not been read: see read_file(page=2, as_image=true)]",
    ]
    assert [section.unread for section in pdf.extract(content).details] == [False, True]


def test_recognised_pages_take_their_place():
    reply = pdf.extract(make_pdf([SCAN, "Typed", SCAN]), json.dumps({"1": "Recognised\n"}))
    assert reply.body.decode().split("\n")[:4] == ["--- page 1 ---", "Recognised", "--- page 2 ---", "Typed"]
    assert [section.unread for section in reply.details] == [False, False, True]


def test_text_that_a_scanner_recognised_says_so(page):
    def unseen(canvas):
        canvas.drawString(60, 700, "Invoice 17", mode=3)

    note, line = page(placed([scan_of(Image.new("L", (60, 80), 200)), unseen]))
    assert "recognised by the scanner" in note
    assert line == "Invoice 17"


def test_one_page_can_be_read_or_shown_alone():
    content = placed([(60, 700, "First")], [(60, 700, "Second"), lambda canvas: canvas.rect(0, 0, 99, 99, fill=1)])
    assert pdf.extract_page(content, "2").body.startswith(b"--- page 2 ---\nSecond\n")
    for number, corner in ("1", (255, 255, 255)), ("2", (0, 0, 0)):
        reply = pdf.page_image(content, number)
        image = Image.open(io.BytesIO(reply.body))
        assert (reply.details, image.format, image.height) == ("image/png", "PNG", 1600)
        assert image.getpixel((50, 1550)) == corner
    for job in pdf.extract_page, pdf.page_image:
        with pytest.raises(Unreadable, match=r"no page 3\. Its last page is 2"):
            job(content, "3")


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("locked.pdf", lambda: make_pdf(["Secret"], password="x"), "encrypted"),
        ("half.pdf", lambda: make_pdf(["Text"] * 20)[:3000], "truncated"),
        ("empty.pdf", lambda: b"", "empty"),
    ],
)
def test_a_pdf_that_cannot_be_read_says_why(refusal, name, make, cause):
    message = refusal(name, make())
    assert message.startswith(f"{name} cannot be read: ")
    assert cause in message
