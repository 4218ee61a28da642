"""OCR in the background, as reads, searches and the index meet it."""

import io

import pytest

from foldergate.formats import ocr
from tests.search.indexes import FILLER, found, indexed
from tests.support.pdfs import lines_at, photographed, placed, scan_of
from tests.support.samples import make_image, make_zip
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import unavailable, wait_for

PAGE = photographed(placed(lines_at(60, 780, ["The tenant pays for the harbour lights", "and for the water."])))
SCAN = placed([(60, 700, "A typed cover")], [scan_of(PAGE)])


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def test_scans_and_pictures_are_found_once_ocr_has_read_them(site):
    if not ocr.is_available():
        unavailable("tesseract")
    top = PAGE.crop((0, 0, 1200, 400))
    files = {"lease.pdf": SCAN, "pack.zip": make_zip({"shot.png": saved(top, "PNG")})}
    site.configure(ALLOW_ALL + NO_LIMITS).write(FILLER | files | {"blank.bmp.tif": make_image((200, 200), "TIFF")})
    client = indexed(site).client()
    first = client.ok("search_files", pattern="harbour lights")
    assert "OCR is still at work" in first

    wait_for(lambda: "OCR" not in client.ok("search_files", pattern="harbour lights"), 120, "OCR")
    assert found(client, "harbour lights") == ["lease.pdf", "pack.zip/shot.png"]
    assert found(client, "recognised no text") == []
    wait_for(
        lambda: "lease.pdf, page 2" in client.ok("search", query="Who pays for the harbour lights?"), 90, "ranking"
    )
    for arguments in {"file_path": "lease.pdf", "page": 2}, {"file_path": "pack.zip/shot.png", "as_image": False}:
        text = client.ok("read_file", **arguments)
        assert "recognised by OCR" in text and "harbour lights" in text
    assert client.call("read_file", file_path="pack.zip/shot.png").content[0]["type"] == "image"


@pytest.mark.parametrize("filler", [{}, FILLER], ids=["scanned", "indexed"])
def test_without_ocr_a_search_counts_the_pages_that_it_could_not_read(site, filler):
    fax = saved(PAGE.resize((80, 100)), "TIFF", save_all=True, append_images=[PAGE.resize((80, 100))])
    site.configure(ALLOW_ALL + NO_LIMITS + "[helpers]\nocr = false\n").write(filler | {"a.pdf": SCAN, "fax.tif": fax})
    client = (indexed(site) if filler else site.serve()).client()
    page = client.ok("search_files", pattern="harbour")
    assert page.endswith("could not read 3 scanned pages: this server has no OCR]")
    assert "has not been read" in client.ok("read_file", file_path="a.pdf")
