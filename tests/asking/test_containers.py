"""Attachments, the members of archives, and scans are ranked like any other file."""

import io
from email.message import EmailMessage

import pytest

from tests.support.asking import fetch, paths, search, settled, wait_for_ranked_index
from tests.support.pdfs import photographed, placed, scan_of
from tests.support.samples import make_docx, make_pdf, make_zip
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import program

RULES = """
[[rules]]
who = ["alice", "bob"]
allow = ["read"]
paths = ["**"]

[[rules]]
who = ["bob"]
deny = ["read"]
paths = ["**/hr"]

[[rules]]
who = ["carol"]
allow = ["read"]
paths = ["pack.zip/2026/**"]
"""


def mail(text):
    message = EmailMessage()
    message["From"], message["Subject"] = "ann@example.com", "Your order"
    message.set_content("Please see the attachment.")
    message.add_attachment(make_pdf(["Cover", text]), "application", "pdf", filename="invoice.pdf")
    return message.as_bytes()


@pytest.mark.parametrize("others", [0, 300], ids=["walked", "watched"])
def test_members_are_found_under_each_callers_rules_and_follow_their_container(site, others):
    members = {"2026/a.docx": make_docx(["heron nests"]), "hr/pay.txt": "heron", ".env": "heron", "cut.pdf": "%PDF-1.4"}
    site.write({f"other/{number}.txt": "nothing\n" for number in range(others)})
    site.write({"pack.zip": make_zip(members), "mail.eml": mail("Twelve flanges")}).configure(NO_LIMITS + RULES)
    server = site.serve()
    wait_for_ranked_index(server)
    alice, bob, carol = map(server.client, ("alice", "bob", "carol"))
    assert sorted(paths(search(alice, "heron"))) == ["pack.zip/2026/a.docx", "pack.zip/hr/pay.txt"]
    assert paths(search(bob, "heron")) == ["pack.zip/2026/a.docx"]
    assert search(carol, "heron") == {"results": []}  # she may not read the archive itself
    assert paths(search(alice, "cut")) == ["pack.zip/cut.pdf"]

    [result] = search(alice, "flanges")["results"]
    assert result["title"] == "invoice.pdf, page 2"
    assert "Twelve flanges" in fetch(alice, result["id"])["text"]
    site.write({"mail.eml": mail("Seven gaskets")})
    assert paths(settled(alice, "gaskets")) == ["mail.eml/invoice.pdf"]
    assert paths(search(alice, "flanges")) == []


def test_scans_are_counted_until_ocr_has_read_them_and_then_found(site):
    program("tesseract")
    page = photographed(make_pdf(["The boiler was serviced in March and needs a new valve."]))
    picture = io.BytesIO()
    page.save(picture, "TIFF", compression="tiff_deflate")
    site.write({"scan.pdf": placed([scan_of(page)]), "fax.tif": picture.getvalue()})
    client = site.configure(NO_LIMITS + ALLOW_ALL).serve().client()
    assert "still being read" in search(client, "boiler")["note"]
    answer = settled(client, "When was the boiler serviced?")
    assert sorted(paths(answer)) == ["fax.tif", "scan.pdf"]
    assert all("serviced in March" in result["text"] for result in answer["results"])
