"""The pages of files and folders in real Chromium."""

import os

import pytest
from playwright.sync_api import expect

from tests.support.oauth import PASSWORD, add_user
from tests.support.site import ALLOW_ALL
from tests.support.tools import wait_for
from tests.web.looks import check_looks
from tests.web.office import NOTICE, office_files

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(shared_site):
    add_user(shared_site.write(office_files()).configure(ALLOW_ALL), "alice")
    return shared_site.serve("--writable")


@pytest.fixture
def visit(server, page):
    page.goto(server.site.cli("user", "link", "alice", "--port", str(server.port)).strip())
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/account")
    return lambda address: page.goto(f"{server.base_url}/files/{address}")


def test_a_citation_leads_through_sign_in_to_its_line(server, page):
    page.goto(f"{server.base_url}/files/team/Minutes/2026-01.txt?line=212")
    page.get_by_label("Name").fill("alice")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator(".marked")).to_have_text("Item 212 was agreed.")
    expect(page.locator(".marked")).to_be_in_viewport()


def test_a_person_uploads_is_asked_before_replacing_and_downloads(server, page, visit):
    def choose(*files):
        chosen = [{"name": name, "mimeType": "text/html", "buffer": content} for name, content in files]
        page.locator("#upload").set_input_files(chosen)

    folder, large = server.site.write({"inbox/plan.txt": "theirs"}).root / "inbox", os.urandom(3_000_000)
    visit("inbox")
    page.evaluate("""new MutationObserver(changes => window.progress ||= changes.some(one => one.target.value > 0))
        .observe(document.querySelector("#uploads"), {subtree: true, attributeFilter: ["value"]})""")
    choose(("Q&A #1.html", large), ("plan.txt", b"mine"))
    expect(page.locator(".asking")).to_contain_text("inbox/plan.txt exists, and was last changed by another program")
    assert page.evaluate("window.progress")
    check_looks(page, "upload")

    (folder / "plan.txt").write_text("theirs, newer")
    page.get_by_role("button", name="Replace").click()
    expect(page.locator(".failed")).to_contain_text("has changed since")
    assert (folder / "plan.txt").read_text() == "theirs, newer"
    choose(("plan.txt", b"mine"))
    page.get_by_role("button", name="Replace").click()
    expect(page.locator("#uploads li").last).to_contain_text("Replaced")
    assert (folder / "plan.txt").read_text() == "mine"

    with page.expect_download() as started:
        page.get_by_role("link", name="Download Q&A #1.html").click()
    assert (started.value.suggested_filename, started.value.path().read_bytes()) == ("Q&A #1.html", large)


def test_each_kind_of_page_fits_a_phone_and_has_a_dark_look(page, visit):
    for name, address in {
        "folder": "team",
        "pdf": "contracts/Office lease.pdf?line=13&page=2",
        "word": "contracts/Cleaning.docx?line=2",
        "sheet": "team/Budget 2026.xlsx?line=5",
        "markdown": "team/Handbook.md?line=8",
        "image": "team/Floor plan.png",
        "text": "team/Minutes/2026-01.txt?line=893",
        "missing": "nothing",
    }.items():
        visit(address)
        check_looks(page, name)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)"), name


def test_a_question_leads_to_its_passage_beside_the_printed_page(page, visit):
    visit("")
    page.get_by_role("searchbox").fill("How much notice ends the lease?")
    page.keyboard.press("Enter")
    page.wait_for_url("**?q=*")
    result = page.get_by_role("link", name="Office lease.pdf, page 2").first
    wait_for(lambda: page.reload() and result.count() and not page.get_by_role("status").count())
    check_looks(page, "search")
    result.click()
    expect(page.locator(".marked")).to_be_in_viewport()
    expect(page.get_by_text(NOTICE)).to_be_visible()
    expect(page.get_by_role("img", name="Page 2")).to_be_visible()


def test_a_person_sees_what_changed_and_restores_it_after_a_warning(server, page, visit):
    path = "contracts/Terms.md"
    server.client("alice").ok("write_file", file_path=path, content="# Payment\n\nInvoices are due in 30 days.\n")
    server.client("bob").ok("edit_file", file_path=path, old_text="30 days", new_text="45 working days")
    visit(path)
    page.get_by_role("link", name="Versions").click()
    expect(page.locator("del")).to_have_text("30")
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("alert")).to_contain_text("changes by bob")
    check_looks(page, "versions")
    page.get_by_role("button", name="Restore anyway").dblclick()
    expect(page.get_by_role("status")).to_contain_text("restored")
    expect(page.locator(".versions li")).to_have_count(3)
    assert "30 days" in (server.site.root / path).read_text()
