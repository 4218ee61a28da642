import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.support.samples import SCAN, make_pdf


def test_a_pdf_has_the_same_line_numbers_in_read_and_outline(read, client):
    lines = read(
        "a.PDF", make_pdf(["Café terms\nnon-\nrefundable and non-refundable", "", "The no-\ntice is 45 days."])
    )
    assert lines == [
        "--- page 1 ---",
        "Café terms",
        "non-refundable and non-refundable",
        "--- page 2 ---",
        "[no text on this page]",
        "--- page 3 ---",
        "The notice is 45 days.",
    ]
    assert client.ok("outline_file", file_path="a.PDF") == "1-3 page 1\n4-5 page 2\n6-7 page 3"
    assert read("a.PDF", make_pdf(["one", "two"]), start_line=-1) == ["two"]


def test_a_partly_scanned_pdf_says_which_pages(read):
    assert "scanned" in read("part.pdf", make_pdf(["Cover letter", SCAN]))[3]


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


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("scan.pdf", lambda: make_pdf([SCAN, SCAN]), "scanned"),
        ("locked.pdf", lambda: make_pdf(["Secret"], password="x"), "encrypted"),
        ("half.pdf", lambda: make_pdf(["Text"] * 20)[:3000], "truncated"),
        ("empty.pdf", lambda: b"", "empty"),
    ],
)
def test_a_pdf_that_cannot_be_read_says_why(refusal, name, make, cause):
    message = refusal(name, make())
    assert message.startswith(f"{name} cannot be read: ")
    assert cause in message
