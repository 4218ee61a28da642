import gzip

import pytest

from tests.support.compound_files import make_compound_file
from tests.support.samples import make_docx, make_image, make_notebook, make_zip

OLD_WORD, LOCKED_WORD = b"\xdc\xa5\x65\0" + bytes(99), b"\xec\xa5\xc1\0" + bytes(7) + b"\1" + bytes(99)
LOCKED_SLIDES = {"PowerPoint Document": b"?", "Current User": bytes(12) + b"\xdf\xc4\xd1\xf3"}


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("half.docx", lambda: make_docx(["Text"])[:9000], "damaged"),
        ("text.docx", lambda: b"Just text", "not the kind of file"),
        ("other.pptx", lambda: make_zip({"a.txt": "a"}), "no Office document"),
        ("locked.xlsx", lambda: make_compound_file({"EncryptedPackage": b"?"}), "encrypted"),
        ("locked.doc", lambda: make_compound_file({"WordDocument": LOCKED_WORD}), "encrypted"),
        ("locked.ppt", lambda: make_compound_file(LOCKED_SLIDES), "encrypted"),
        ("old.doc", lambda: make_compound_file({"WordDocument": OLD_WORD}), "Word 95 or older"),
        ("drawing.doc", lambda: make_compound_file({"VisioDocument": b"?"}), "not a file of Word"),
        ("bomb.docx", lambda: make_zip({"word/document.xml": b" " * 2**25}, make_docx([])), "explosively compressed"),
        ("conflict.ipynb", lambda: b'{\n<<<<<<< HEAD\n"cells": []}', "not valid at line 2"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(refusal, name, make, cause):
    message = refusal(name, make())
    assert message.startswith(f"{name} cannot be read: ")
    assert cause in message


def test_text_that_was_exported_as_xls_is_read_as_text(read):
    assert read("export.xls", "name\tcity\r\nZoë\tKöln\r\n".encode("utf-16"))[1:] == ["name\tcity", "Zoë\tKöln"]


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
    shared_site.write({"a.wasm": b"\0asm\1\0\0\0"})
    assert "binary file (application/wasm, 8 B)" in client.ok("read_file", file_path="a.wasm")


def test_a_tiny_gzip_file_is_not_taken_for_text(shared_site, client):
    shared_site.write({"logs/a.log.gz": gzip.compress(b"hello\n", mtime=1_799_066_407)})
    assert "binary file (application/gzip, 26 B)" in client.ok("read_file", file_path="logs/a.log.gz")
    assert "1 binary" in client.ok("search_files", pattern=".", directory="logs")


def test_a_document_in_another_format_says_how_to_save_it(shared_site, client):
    shared_site.write({"letter.pages": make_zip({"a": "a"})})
    assert "Save it as DOCX" in client.ok("read_file", file_path="letter.pages")
