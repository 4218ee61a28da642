import base64
import io

import pytest
from PIL import ExifTags, Image

from tests.support.samples import make_image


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


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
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
