"""Search sees the same lines as read_file and outline_file."""

import re

import pytest

from tests.support.samples import SCAN, make_docx, make_notebook, make_pdf, make_pptx, make_xls, make_xlsx

NEEDLE = "Müller pays"
FILES = {
    "a.pdf": (lambda: make_pdf(["Cover", f"Terms\n{NEEDLE}"]), "page 2"),
    "a.docx": (lambda: make_docx(["# Terms", "## Price", [["Who", NEEDLE]]]), "Price"),
    "a.xlsx": (lambda: make_xlsx({"First": [[1]], "Budget": {"C9": NEEDLE}}), "sheet Budget"),
    "a.xls": (lambda: make_xls({"Budget": {(8, 2): NEEDLE}}), "sheet Budget"),
    "a.pptx": (lambda: make_pptx([("One", "", ""), ("Two", "", NEEDLE)]), "slide 2"),
    "a.ipynb": (lambda: make_notebook([("markdown", "Title"), ("code", "run()", NEEDLE)]), "cell 2"),
    "a.py": (lambda: f"class A:\r\n    def b(self):\r\n        return '{NEEDLE}'\r\n".encode("utf-8-sig"), "A.b 2-3"),
    "mac.md": (lambda: f"# One\r# Two\r{NEEDLE}\r", "Two 2-3"),
    "a.md": (lambda: f"# Title\n\n{NEEDLE}\n".encode("utf-16"), "Title 1-3"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_hit_names_its_place_and_its_line_can_be_read(shared_site, client, name):
    make, place = FILES[name]
    shared_site.write({f"found/{name}": make()})
    result = client.ok("search_files", pattern=NEEDLE, directory="found")
    hit = re.search(rf"^found/{re.escape(name)}\n@ {re.escape(place)}\n(\d+):(.*)$", result, re.MULTILINE)
    assert hit, result
    window = client.ok("read_file", file_path=f"found/{name}", start_line=hit[1], max_lines=1)
    assert window.split("\n")[1] == f"{hit[1]}\t{hit[2]}"


def test_a_search_says_that_it_could_not_read_some_documents(shared_site, client):
    shared_site.write({"shut/scan.pdf": make_pdf([SCAN]), "shut/locked.pdf": make_pdf([NEEDLE], password="x")})
    assert "1 unreadable" in client.ok("search_files", pattern=NEEDLE, directory="shut")
