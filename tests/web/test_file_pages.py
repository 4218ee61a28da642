"""The pages of files and folders, as their HTML reads."""

import os
from contextlib import closing
from email.message import EmailMessage

import lxml.html
import pytest

from tests.support.oauth import Browser, add_user, text_of
from tests.support.samples import make_docx, make_image, make_pdf, make_xlsx, make_zip
from tests.support.tools import wait_for

SETTINGS = """
[[rules]]
who = ["*"]
allow = ["read", "write"]
paths = ["**"]

[[rules]]
who = ["*"]
deny = ["read"]
paths = ["hr", "team/private.txt"]

[[rules]]
who = ["intern"]
deny_tools = ["read_file", "list_directory", "search", "restore_file"]

[[limits.overrides]]
who = ["hasty"]
requests_per_minute = 2
"""
MARKDOWN = """---
title: Guide
---
# Guide

<script>alert(1)</script> [run](javascript:alert(1)) [plan](../plan%20b.md#the-end)

![chart](chart.png) ![tracker](https://example.com/pixel.png)

- first
- second

| Name | Days |
|---|--:|
| Ann | 25 |
"""


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.write({"hr/pay.txt": "a lot", "team/private.txt": "mine", "team/guide.md": MARKDOWN})
    add_user(shared_site.configure(SETTINGS), "alice")
    return shared_site.serve("--writable")


@pytest.fixture(scope="module")
def browser(server):
    with closing(Browser.signed_in(server, "alice")) as browser:
        yield browser


@pytest.fixture(scope="module")
def page(browser):
    return lambda address: lxml.html.fromstring(browser.get(address).raise_for_status().text)


def texts(element, path):
    return [found.text_content().strip() for found in element.xpath(path)]


def marked(page):
    return texts(page, "//*[contains(@class, 'marked')]")


def cells(page):
    return [texts(row, "th|td") for row in page.xpath("//main//tr")]


def test_a_citation_survives_sign_in_by_password_or_by_link(server):
    server.site.write({"Q&A 100%/über #1?.txt": "one\ntwo\nthree\n"})
    link = "/files/Q%26A%20100%25/%C3%BCber%20%231%3F.txt?line=2&page=1"
    with closing(Browser(server.base_url)) as one, closing(Browser(server.base_url)) as other:
        by_password = one.sign_in("alice", page=one.get(link))
        assert other.get(link).url.path == "/sign-in"
        by_link = other.use_link(server.site.cli("user", "link", "bob", "--port", str(server.port)).strip())
    for answer in (by_password, by_link):
        assert marked(lxml.html.fromstring(answer.text)) == ["two"]


def test_the_instructions_tell_how_to_form_a_link(server):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    headers = {"Authorization": f"Bearer {server.site.token('alice')}", "Accept": "application/json, text/event-stream"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    instructions = server.http.post("/mcp", json=request, headers=headers).json()["result"]["instructions"]
    assert f"{server.base_url}/files/" in instructions and "?line=" in instructions


def test_what_is_denied_looks_missing_and_is_not_listed(server, browser):
    answers = [browser.get(f"/files/{path}") for path in ("nothing", "hr", "hr/pay.txt", "team/private.txt?picture=1")]
    assert {(answer.status_code, answer.text) for answer in answers} == {(404, answers[0].text)}
    assert "hr" not in text_of(browser.get("/files/")).split()
    assert "private" not in browser.get("/files/team/").text
    recorded = [(row["paths"], row["outcome"]) for row in server.site.audit() if row["operation"] == "files"]
    assert (["hr/pay.txt"], "denied") in recorded and recorded[-1] == (["team", "team/guide.md"], "ok")


def test_pages_count_against_the_persons_limits_and_follow_their_tools(server):
    with closing(Browser.signed_in(server, "hasty")) as hasty, closing(Browser.signed_in(server, "intern")) as intern:
        server.client("hasty").ok("list_directory")
        assert [hasty.get("/files/").status_code for _ in range(2)] == [200, 429]
        assert hasty.get("/account").status_code == 200
        for address in ("team", "?q=days", "team/guide.md", "team/guide.md?download=1", "team/guide.md?picture=1"):
            assert intern.get(f"/files/{address}").status_code == 403


def test_every_name_in_a_folder_leads_to_its_file(server, page):
    names = ["<b>.txt", "a\\b.txt", "a%20b.txt", "line\nbreak.txt", os.fsdecode(b"caf\xe9.txt"), "日本語.txt"]
    server.site.write({f"odd/{name}": f"file {number}" for number, name in enumerate(names)})
    os.utime(server.site.root / "odd/<b>.txt", (0, 86_400))
    listing = page("/files/odd")
    assert ["<b>.txt", "1970-01-02 00:00", "6 B", ""] in cells(listing)
    found = [texts(page(link), "//*[@id='L1']") for link in listing.xpath("//a[contains(@class, 'entry')]/@href")]
    assert sorted(found) == [[f"file {number}"] for number in range(len(names))]


def follow(page, address, path):
    """What `path` finds on each page, to the last."""
    while address:
        shown = page(address)
        yield from texts(shown, path)
        address = "".join(shown.xpath("//a[@rel='next']/@href"))


def test_paging_loses_no_entry_and_no_character(server, page):
    lines = [f"line{number}" for number in range(1, 700)]
    lines[400:402] = ["x" * 70_000, "y" * 32_768]
    server.site.write({"long.txt": "\n".join(lines), **{f"many/{number:03}": "" for number in range(520)}})
    assert "".join(follow(page, "/files/long.txt", "//*[@data-line]")) == "".join(lines)
    assert list(follow(page, "/files/many", "//a[contains(@class, 'entry')]")) == [f"{n:03}" for n in range(520)]
    assert marked(page("/files/long.txt?line=404-405")) == ["line404", "line405"]
    for query in ("line=9999", "start=9999", "line=x&page=-1&column=9", "line=" + "9" * 5000):
        assert texts(page(f"/files/long.txt?{query}"), "//*[@id='L1']") == ["line1"]
    assert "may have changed" in page("/files/long.txt?line=9999").text_content()


def test_markdown_is_formatted_and_can_do_nothing(page):
    shown = page("/files/team/guide.md?line=11")
    (body,) = shown.find_class("markdown")
    assert (texts(body, "h1"), marked(shown)) == (["Guide"], ["second"])
    assert cells(shown) == [["Name", "Days"], ["Ann", "25"]]
    assert "<script>alert(1)</script>" in body.text_content() and not body.xpath(".//script|.//*[@style]")
    assert body.xpath(".//@href") == ["/files/plan%20b.md#heading-the-end", "https://example.com/pixel.png"]
    assert body.xpath(".//@src") == ["/files/team/chart.png?picture=1"]
    assert marked(page("/files/team/guide.md?line=11&plain=1")) == ["- second"]


def test_markdown_that_would_swell_is_shown_as_lines(server, browser):
    server.site.write({"swells.md": f"[a]: https://example.com/{'a' * 20_000}\n\n" + "[a] " * 2000})
    assert len(browser.get("/files/swells.md").raise_for_status().text) < 100_000


def test_sheets_and_csv_files_are_tables(server, page):
    sheets = {"Notes": [["none"]], "Costs": {"A1": "Item", "C1": "Price", "A3": "Tea | A1: <b>", "C3": 4}}
    server.site.write({"costs.xlsx": make_xlsx(sheets), "costs.csv": 'Item;Price\n"Tea;\ngreen";4\nMilk\n'})
    second = page("/files/costs.xlsx?line=5")
    assert cells(second) == [["", "A", "C"], ["1", "Item", "Price"], ["3", "Tea | A1: <b>", "4"]]
    assert marked(second) == ["3Tea | A1: <b>4"]
    assert cells(page(second.xpath("//nav[@aria-label='Sheets']/a/@href")[0])) == [["", "A"], ["1", "none"]]
    assert cells(page("/files/costs.csv")) == [["", "Item", "Price"], ["2", "Tea;\ngreen", "4"], ["4", "Milk", ""]]


def test_documents_show_their_headings_tables_and_pages(server, page):
    contract = make_docx(["# page 2", "Give <i>30</i> days.", [["Item", "Fee"], ["Setup", "$90"]]])
    server.site.write({"contract.docx": contract, "lease.pdf": make_pdf(["The rent", "The deposit", "The end"])})
    word = page("/files/contract.docx?line=2")
    assert (texts(word, "//h2"), marked(word)) == (["page 2"], ["Give <i>30</i> days."])
    assert cells(word) == [["Item", "Fee"], ["Setup", "$90"]]
    assert marked(page("/files/lease.pdf?line=4&page=2")) == ["The deposit"]
    assert texts(page("/files/lease.pdf?page=3"), "//p[@id]") == ["page 3", "The end"]


def test_images_are_shown_and_other_files_can_still_be_downloaded(server, browser, page):
    files = {"broken.pdf": b"%PDF-1.7 no more", "program.bin": b"\0\1\2", "empty.csv": b"", "broken.png": b"\x89PNG\0"}
    server.site.write({"photo.jpg": make_image((40, 30), "JPEG"), "drawing.svg": "<svg onload='x()'/>", **files})
    picture = browser.get(page("/files/photo.jpg").xpath("//main//img/@src")[0])
    assert picture.headers["content-type"] == "image/jpeg" and picture.content.startswith(b"\xff\xd8")
    assert browser.get("/files/drawing.svg?picture=1").status_code == 400
    for name, content in files.items():
        shown = page(f"/files/{name}")
        assert shown.find_class("empty")
        assert browser.get(shown.xpath("//a[text()='Download']/@href")[0]).content == content


def test_a_page_of_a_pdf_comes_with_its_own_picture(server, browser, page):
    server.site.write({"two.pdf": make_pdf(["The rent", "The deposit"])})
    addresses = [page(f"/files/two.pdf?{query}").xpath("//main//img/@src")[0] for query in ("", "line=4", "page=2")]
    first, cited, second = (browser.get(address).raise_for_status() for address in addresses)
    assert first.headers["content-type"] == "image/png"
    assert first.content != cited.content == second.content


def test_what_an_archive_or_a_mail_holds_has_pages_too(server, browser, page):
    mail = EmailMessage()
    mail["Subject"] = "The invoice"
    mail.set_content("It is attached.")
    mail.add_attachment(invoice := make_pdf(["Pay 90"]), "application", "pdf", filename="invoice.pdf")
    server.site.write({"mail.eml": bytes(mail), "pack.zip": make_zip({"2026/a.txt": "one\ntwo", ".env": "KEY=1"})})
    entries = "//a[contains(@class, 'entry')]/@href"
    assert page("/files/pack.zip").xpath(entries) == ["/files/pack.zip/2026"]
    assert not page("/files/pack.zip/2026").xpath("//input[@type='file']")
    assert marked(page("/files/pack.zip/2026/a.txt?line=2")) == ["two"]
    hidden, missing = (browser.get(f"/files/pack.zip/{name}?download=1") for name in (".env", "nothing"))
    assert (hidden.status_code, hidden.text) == (404, missing.text)

    shown = page("/files/mail.eml")
    assert "It is attached." in shown.text_content()
    assert browser.get(shown.xpath(entries)[0] + "?download=1").content == invoice


def test_the_search_box_finds_what_may_be_read_in_its_folder(server, page):
    answer = "Visitors park behind the <b>canteen</b>."
    server.site.write(
        {"the site/a.txt": f"Hello\n{answer}\n", "b.txt": "Visitors sign in.", "hr/c.txt": "Visitors park"}
    )

    def found(address):
        results = page(address)
        return "still being read" not in results.text_content() and results.xpath("//ol//a/@href")

    (link,) = wait_for(lambda: found("/files/the site?q=where do visitors park"))
    assert marked(page(link)) == [answer]
    assert answer in page("/files/the site?q=visitors").text_content()
    assert wait_for(lambda: found("/files/?q=where do visitors park")) == [link, "/files/b.txt?line=1"]
    assert server.site.last_success()["paths"] == [".", "the site/a.txt", "b.txt"]
