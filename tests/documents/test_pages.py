"""read_file's pages and pictures, and files whose names mislead."""

import base64
import io
import re

import pytest
from PIL import Image

from tests.search.indexes import found
from tests.support.pdfs import lines_at, placed
from tests.support.samples import make_docx, make_image, make_pdf, make_pptx, make_xlsx
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import wait_for


@pytest.fixture(scope="module")
def client(shared_site):
    return shared_site.configure(ALLOW_ALL + NO_LIMITS).serve("--writable").client()


def report(pages):
    return placed(
        *(lines_at(60, 780, [f"- Item {n} of page {page}" for n in range(40)]) for page in range(1, pages + 1))
    )


def picture(client, **arguments):
    [block] = client.call("read_file", **arguments).content
    return Image.open(io.BytesIO(base64.b64decode(block["data"])))


def test_a_page_has_the_line_numbers_of_the_whole_file(shared_site, client):
    shared_site.write({"three.pdf": make_pdf(["One", "Two", "Three"])})
    header, *lines = client.ok("read_file", file_path="three.pdf", page=2).splitlines()
    assert header.startswith("three.pdf page 2 of 3, lines 3-4 version=")
    assert lines == client.ok("read_file", file_path="three.pdf").splitlines()[3:5] == ["3\t--- page 2 ---", "4\tTwo"]
    assert "Its last page is 3" in client.error("read_file", file_path="three.pdf", page=4)
    assert "lines 3-4" in client.error("read_file", file_path="three.pdf", page=2, start_line=6)


def test_a_page_that_is_cut_names_the_call_for_its_rest(shared_site, client):
    shared_site.write({"cut.pdf": make_pdf(["One", "Two", "Three"])})
    start = client.ok("read_file", file_path="cut.pdf", page=2, max_lines=1)
    assert start.endswith("[the page goes on: read_file(page=2, start_line=4)]")
    assert client.ok("read_file", file_path="cut.pdf", page=2, start_line=4).splitlines()[1:] == ["4\tTwo"]


def test_a_page_of_a_long_pdf_comes_before_the_others_have_been_read(shared_site, client):
    shared_site.write({"long.pdf": report(1200)})

    def page():
        return client.ok("read_file", file_path="long.pdf", page=700)

    first = page()
    assert "\n1\t--- page 700 ---" in first and "count from the start of this page" in first
    wait_for(lambda: "page 700 of 1200" in page(), 120, "the whole file")
    assert re.findall("\t(.*)", page()) == re.findall("\t(.*)", first)


def test_a_slide_is_a_page_but_word_and_text_have_none(shared_site, client):
    slides = make_pptx([("First", "a", ""), ("Second", "b", "")])
    shared_site.write({"deck.pptx": slides, "a.docx": make_docx(["text"]), "a.txt": "--- page 1 ---\n"})
    slide = client.ok("read_file", file_path="deck.pptx", page=2)
    assert slide.startswith("deck.pptx slide 2 of 2") and "Second" in slide and "First" not in slide
    for name in "a.docx", "a.txt":
        assert "has no pages" in client.error("read_file", file_path=name, page=1)
        assert "only PDFs and images" in client.error("read_file", file_path=name, as_image=True)


def test_a_pdf_page_is_shown_as_a_picture(shared_site, client):
    shared_site.write({"dark.pdf": placed([(60, 700, "Light")], [lambda canvas: canvas.rect(0, 0, 600, 850, fill=1)])})
    assert picture(client, file_path="dark.pdf", as_image=True).getpixel((500, 500)) == (255, 255, 255)
    assert picture(client, file_path="dark.pdf", as_image=True, page=2).getpixel((500, 500)) == (0, 0, 0)
    assert "no page 3" in client.error("read_file", file_path="dark.pdf", as_image=True, page=3)


def test_a_tiff_of_several_pages_names_them_and_shows_each(shared_site, client):
    fax = make_image((40, 30), "TIFF", save_all=True, append_images=[Image.new("RGB", (20, 10))])
    shared_site.write({"fax.tif": fax})
    assert "--- page 2 ---" in client.ok("read_file", file_path="fax.tif")
    assert picture(client, file_path="fax.tif", page=2).size == (20, 10)


def test_the_content_decides_what_is_read_searched_and_edited(shared_site, client):
    workbook = make_xlsx({"Costs": [["needle"]]})
    files = {"export.csv": workbook, "download": make_pdf(["needle"]), "README.DOC": "needle\n"}
    shared_site.write({f"lies/{name}": content for name, content in files.items()})
    assert found(client, "needle", directory="lies") == sorted(f"lies/{name}" for name in files)
    assert "A1: needle" in client.ok("read_file", file_path="lies/export.csv")
    assert "page 1" in client.ok("outline_file", file_path="lies/download")
    assert "is a document" in client.error("edit_file", file_path="lies/download", old_text="PDF", new_text="x")
    client.ok("edit_file", file_path="lies/README.DOC", old_text="needle", new_text="thread")
    assert (shared_site.root / "lies/README.DOC").read_text() == "thread\n"


def test_a_lock_file_is_skipped(shared_site, client):
    shared_site.write({"open/~$budget.xlsx": b"\x03Ann" + b" " * 50 + b"\0"})
    assert "lock file" in client.ok("read_file", file_path="open/~$budget.xlsx")
    assert client.ok("search_files", pattern="Ann", directory="open").endswith("[searched 0 files; skipped 1 binary]")


def test_a_search_that_waits_for_documents_says_how_many_remain(site):
    content = report(1200)
    site.configure(ALLOW_ALL + NO_LIMITS + "call_timeout_seconds = 1\n")
    client = site.serve().client()
    site.write({f"{number}.pdf": content for number in range(9)})

    def says_how_many():
        text = client.call("search_files", pattern="needle").text
        assert "simpler pattern" not in text
        return re.search(r"[2-9] documents remain to be read", text)

    wait_for(says_how_many, 20, "the count")
