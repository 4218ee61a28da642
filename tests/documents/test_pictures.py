import base64
import io
import json
import zlib

import pytest
from PIL import ExifTags, Image
from reportlab.platypus import Table

from foldergate.formats import images, ocr, pdf
from foldergate.processes.protocol import Unreadable
from tests.support.pdfs import flowed, lines_at, photographed, placed, scan_of
from tests.support.samples import make_image
from tests.support.tools import unavailable

LETTER = ["Either side may end this agreement, and the notice", "period is ninety days from the day of the letter."]


def saved(kind, first, *others, **options):
    buffer = io.BytesIO()
    first.save(buffer, kind, save_all=bool(others), append_images=others, **options)
    return buffer.getvalue()


def fitted(content, *page):
    return Image.open(io.BytesIO(images.fit(content, *page).body))


@pytest.fixture
def tesseract():
    if not ocr.is_available():
        unavailable("tesseract")


@pytest.fixture
def shown(shared_site, client):
    def shown(name, content):
        shared_site.write({name: content})
        [block] = client.call("read_file", file_path=name).content
        assert block["type"] == "image" and len(block["data"]) < 2**20
        image = Image.open(io.BytesIO(base64.b64decode(block["data"])))
        assert block["mimeType"] == image.get_format_mimetype()
        return image

    return shown


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_a_small_image_is_sent_as_it_is_whatever_its_name(shown, client, kind):
    content = make_image((40, 30), kind)
    assert shown("picture.dat", content).fp.getvalue() == content
    [contents] = client.rpc("resources/read", uri="file:///files/picture.dat")["contents"]
    assert base64.b64decode(contents["blob"]) == content


def test_a_large_photo_is_scaled_down_and_turned_upright(shown):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo = make_image((4000, 3000), "JPEG", quality=95, exif=exif)
    assert len(photo) > 12_000_000
    image = shown("photo.jpg", photo)
    assert image.height > 1000
    assert image.width / image.height == pytest.approx(3 / 4, abs=0.01)


def test_scaling_keeps_transparency_and_deep_greys(shown):
    assert shown("clear.png", make_image((900, 900), "PNG", "RGBA")).mode == "RGBA"
    grey = io.BytesIO()
    Image.new("I;16", (3000, 10), 128 * 257).save(grey, "PNG")
    assert shown("grey.png", grey.getvalue()).getpixel((0, 0)) == (128, 128, 128)


def test_a_damaged_image_says_so(refusal):
    assert refusal("half.png", make_image((50, 50), "PNG")[:4000]).startswith("half.png cannot be read: it is damaged")


@pytest.mark.parametrize("colours", [["red"], ["red", "blue"]])
def test_a_gif_becomes_a_png_of_its_first_frame(shown, colours):
    image = shown("small.gif", saved("GIF", *(Image.new("RGB", (40, 30), colour) for colour in colours)))
    assert (image.format, image.size, image.getpixel((0, 0))) == ("PNG", (40, 30), (255, 0, 0))


def test_each_page_of_a_tiff_becomes_a_png():
    content = saved("TIFF", Image.new("1", (40, 30), 1), Image.new("CMYK", (20, 50), (0, 255, 255, 0)))
    assert images.count_pages(content).details == 2
    first, second = fitted(content), fitted(content, "2")
    assert (first.format, first.size, first.getpixel((0, 0))) == ("PNG", (40, 30), (255, 255, 255))
    assert (second.size, second.getpixel((0, 0))) == ((20, 50), (255, 0, 0))
    with pytest.raises(Unreadable, match="no page 3"):
        images.fit(content, "3")


def test_a_tiff_is_turned_upright_once_and_a_fax_gets_its_proportions():
    image = Image.new("L", (40, 20))
    image.paste(255, (0, 0, 10, 10))
    upright = fitted(saved("TIFF", image, tiffinfo={ExifTags.Base.Orientation: 6}))
    assert (upright.size, upright.getpixel((19, 0))) == ((20, 40), (255, 255, 255))
    assert fitted(saved("TIFF", Image.new("1", (200, 100)), dpi=(200, 100))).size == (100, 100)


def test_a_huge_image_is_scaled_or_refused_within_the_memory_of_a_helper(shown, refusal):
    assert shown("plan.png", saved("PNG", Image.new("1", (12_000, 12_000)))).size == (2000, 2000)
    header = bytearray(saved("PNG", Image.new("RGB", (1, 1))))
    header[16:24] = (12_000).to_bytes(4) * 2
    header[29:33] = zlib.crc32(header[12:29]).to_bytes(4)
    assert "12000x12000 it has more than 67 million pixels" in refusal("vast.png", bytes(header))


@pytest.mark.parametrize("angle", [0, 1.5, 90, 180, 270])
def test_a_scanned_page_is_recognised_and_marked_however_it_lay(tesseract, angle):
    letter = photographed(placed(lines_at(60, 700, LETTER) + lines_at(60, 650, LETTER))).crop((0, 300, 1000, 700))
    scan = saved("PDF", letter.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255), resolution=200)
    note, *lines = pdf.recognise_page(scan, "1").body.decode().splitlines()
    assert "recognised by OCR" in note and "read_file(page=1, as_image=true)" in note
    assert lines == [" ".join(LETTER)] * 2


def test_a_coarse_scan_is_smoothed_before_it_is_recognised(tesseract):
    line = "The tenant pays 1,250.00 euros for heating by 3 May 2026, and 9,000 if late."
    coarse = photographed(placed([(60, 780, line, "Helvetica", 9)]), dpi=72)
    assert line in pdf.recognise_page(placed([scan_of(coarse)]), "1").body.decode().replace("[?]", "")


def test_a_scanned_table_keeps_its_columns(tesseract):
    rows = [["Item", "Paid out", "Paid in"], ["Harbour Ltd", "250.00", ""], ["Meadow Ltd", "", "250.00"]]
    scan = placed([scan_of(photographed(flowed(Table(rows, colWidths=100))))])
    assert pdf.recognise_page(scan, "1").body.decode().splitlines()[1:] == [f"| {' | '.join(row)} |" for row in rows]


def test_a_picture_is_a_document_whose_pages_wait_for_ocr(tesseract):
    content = saved("TIFF", Image.new("L", (99, 99), 255), photographed(placed(lines_at(60, 700, LETTER))))
    assert [section.unread for section in ocr.extract_image(content).details] == [True, True]
    recognised = {page: ocr.recognise_image(content, page).body.decode() for page in ("1", "2")}
    reply = ocr.extract_image(content, json.dumps(recognised))
    assert [section.unread for section in reply.details] == [False, False]
    lines = reply.body.decode().splitlines()
    assert "recognised no text" in lines[1]
    assert lines[-1] == " ".join(LETTER)
