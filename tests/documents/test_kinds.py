"""A file's content decides what it is, where its name lies."""

from email.message import EmailMessage

import pytest

from foldergate.formats.names import HEAD_BYTES, Kind, kind_of, suffix_of
from foldergate.formats.reading import extract
from tests.support.compound_files import make_compound_file, outlook_message
from tests.support.samples import make_docx, make_image, make_ods, make_pdf, make_xls, make_xlsx, make_zip

SHEETS = {"Owed": [["Alder", 410]]}
ROW = "<table:table-row><table:table-cell><text:p>Alder 410</text:p></table:table-cell></table:table-row>"
PAGE = "<html><body><table><tr><td>Konto<td>M&uuml;ller &amp; Sohn<td>410</table></body></html>"
LOCK = b"\x08A. Clerk".ljust(55) + "\x08A. Clerk".ljust(55).encode("utf-16-le")


def web_archive():
    """As wikis export a page "for Word"."""
    message = EmailMessage()
    message["Subject"] = "Export"
    message.set_content("<p>Alder owes 410.</p>", subtype="html", cte="base64")
    return message.as_bytes()


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.csv", lambda: make_xlsx(SHEETS)),
        ("a.csv", lambda: make_xls({"Owed": {(0, 0): "Alder", (0, 1): 410}})),
        ("a.txt", lambda: make_ods({"Owed": ROW})),
        ("a.xls", lambda: make_xlsx(SHEETS)),
        ("a.xltm", lambda: make_xlsx(SHEETS)),
        ("a.xls", lambda: b"Account\tAmount\r\nAlder\t410\r\n"),
        ("a.xls", lambda: b"From: 1 January\r\nAlder: 410\r\n"),
        ("a.doc", lambda: make_docx(["Alder owes 410."])),
        ("a.dotm", lambda: make_docx(["Alder owes 410."])),
        ("a.zip", lambda: make_docx(["Alder owes 410."])),
        ("a.pdf", lambda: make_docx(["Alder owes 410."])),
        ("~$copy.docx", lambda: make_docx(["Alder owes 410."])),
        ("a.doc", lambda: rb"{\rtf1 Alder owes 410.\par}"),
        ("a.doc", web_archive),
        ("scan", lambda: make_pdf(["Alder owes 410."])),
    ],
)
def test_a_document_is_read_whatever_its_name(name, make):
    data = make()
    assert kind_of(f"docs/{name}", data[:HEAD_BYTES]) is Kind.DOCUMENT
    text = extract(data, suffix_of(name)).body.decode()
    assert "Alder" in text and "410" in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_web_page_named_xls_is_read_as_its_table(read, encoding):
    assert read("export.xls", PAGE.encode(encoding))[1:] == ["| Konto | Müller & Sohn | 410 |"]


@pytest.mark.parametrize(
    ("name", "make", "kind"),
    [
        ("~$budget.xlsx", lambda: LOCK, Kind.LOCK_FILE),
        ("~$notes.txt", lambda: LOCK, Kind.LOCK_FILE),
        (".~lock.budget.ods#", lambda: b",clerk,sandbox,01.01.2026 09:00,file:///home;", Kind.LOCK_FILE),
        ("~$5 ideas.txt", lambda: b"Tea", Kind.PLAIN),
        ("._budget.xlsx", lambda: b"\0\x05\x16\x07\0\x02\0\0Mac OS X", Kind.PLAIN),
        ("index.html", PAGE.encode, Kind.PLAIN),
        ("README.DOC", lambda: b"Run SETUP.\r\n", Kind.PLAIN),
        ("graph.dot", lambda: b"digraph { a -> b }", Kind.PLAIN),
        ("Point.msg", lambda: b"float64 x\n", Kind.PLAIN),
        ("tool.jar", lambda: make_zip({"A.class": "?"}), Kind.PLAIN),
        ("pack.zip", lambda: make_zip({"word/list.txt": "a"}), Kind.CONTAINER),
        ("pack.bak", lambda: make_zip({"a.docx": make_docx(["a"])}), Kind.CONTAINER),
        ("mail.eml", lambda: b"From: a@example.com\n\nHello", Kind.CONTAINER),
        ("mail.msg", lambda: make_compound_file(outlook_message({})), Kind.CONTAINER),
        ("photo.pdf", lambda: make_image((9, 9), "JPEG"), Kind.PICTURE),
        ("fax.tif", lambda: make_image((9, 9), "TIFF"), Kind.PICTURE),
    ],
)
def test_a_files_kind_is_told_from_its_name_and_first_bytes(name, make, kind):
    assert kind_of(f"docs/{name}", make()[:HEAD_BYTES]) is kind
