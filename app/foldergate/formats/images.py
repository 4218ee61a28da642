"""Images, made upright and small enough for one result."""

import io

from PIL import ExifTags, Image, ImageOps

from foldergate.processes.protocol import Reply, Unreadable

MAX_BYTES = 2**20 * 3 // 4 - 8192  # 1 MiB once it is base64 inside a reply
MAX_SIDE = 2000  # models scale down anything larger, and some refuse it
MAX_PIXELS = 250_000_000
MAX_DECODED_BYTES = 256 * 2**20
STRIP_PIXELS = 4_000_000
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF")
ACCEPTED_BY_MODELS = ("PNG", "JPEG", "WEBP")

Image.MAX_IMAGE_PIXELS = None  # checked below, with a clearer message


def fit(data: bytes, page: str = "1") -> Reply:
    """The picture, or one page of a TIFF. The details are its media type."""
    image = open_page(data, page)
    kind = "JPEG" if image.format == "MPO" else str(image.format)  # phones save JPEGs with a second picture inside
    is_small = len(data) <= MAX_BYTES and max(image.size) <= MAX_SIDE
    if kind in ACCEPTED_BY_MODELS and is_small and image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
        image.load()  # a model's API rejects the whole conversation over one damaged image
        return Reply(f"image/{kind.lower()}", data)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return encode(scaled(image, MAX_SIDE / max(image.size), mode), lossless=kind not in ("JPEG", "WEBP"))


def count_pages(data: bytes) -> Reply:
    """The details are the number of pages. Only a TIFF has more than one: an animation's frames are not pages."""
    return Reply(_pages(Image.open(io.BytesIO(data), formats=FORMATS)))


def page_number(page: str, count: int) -> int:
    if not 1 <= int(page) <= count:
        raise Unreadable(f"it has no page {page}. Its last page is {count}")
    return int(page)


def open_page(data: bytes, page: str) -> Image.Image:
    """The image, not yet decoded."""
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    image.seek(page_number(page, _pages(image)) - 1)
    if image.width * image.height > MAX_PIXELS:
        raise Unreadable(f"at {image.width}x{image.height} it has more than {MAX_PIXELS // 10**6} million pixels")
    return image


def scaled(image: Image.Image, scale: float, mode: str) -> Image.Image:
    """The image, upright, in this mode, and scaled down if the scale is below 1."""
    size = max(1, round(image.width * min(1, scale))), max(1, round(image.height * min(1, scale)))
    image.draft("RGB", size)  # a JPEG decodes at about that size
    # WebP's decoder holds several copies of the pixels.
    pixel_bytes = 16 if image.format == "WEBP" else 1 if image.mode in ("1", "L", "P") else 4
    if image.width * image.height * pixel_bytes > MAX_DECODED_BYTES:
        limit = MAX_DECODED_BYTES // pixel_bytes // 10**6
        raise Unreadable(f"at {image.width}x{image.height} it has more than {limit} million pixels. Save it as JPEG")
    x_dpi, y_dpi = map(float, image.info.get("dpi", (1, 1)))
    image.load()  # this turns a TIFF upright, and so may change its size
    if (image.width > image.height) != (size[0] > size[1]):
        size = size[1], size[0]
    if image.format == "TIFF" and y_dpi and 1.5 < x_dpi / y_dpi < 2.5:  # a fax has half as many rows as it should
        size = max(1, round(size[0] * y_dpi / x_dpi)), size[1]
    result = _reduced(image, max(1, image.height // size[1]), mode).resize(size, Image.Resampling.LANCZOS)
    result.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return ImageOps.exif_transpose(result)


def encode(image: Image.Image, lossless: bool) -> Reply:
    """PNG keeps text sharp, so it is used where it fits."""
    buffer = io.BytesIO()
    kind = "PNG" if lossless else "WEBP" if image.mode == "RGBA" else "JPEG"
    image.save(buffer, kind, quality=85, compress_level=3)
    if buffer.tell() <= MAX_BYTES:
        return Reply(f"image/{kind.lower()}", buffer.getvalue())
    if not lossless:
        side = int(max(image.size) * min(0.9, (MAX_BYTES / buffer.tell()) ** 0.5))
        image.thumbnail((side, side))
    return encode(image, lossless=False)


def _pages(image: Image.Image) -> int:
    return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def _reduced(image: Image.Image, factor: int, mode: str) -> Image.Image:
    """Converts a strip at a time, since a second copy of a large image may not fit in memory."""
    result = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
    rows = factor * max(1, STRIP_PIXELS // (image.width * factor))
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if strip.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
            strip = strip.convert("I").point(lambda value: value / 257)
        if mode == "L" and strip.has_transparency_data:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        result.paste(strip.convert(mode).reduce(factor), (0, top // factor))
    return result
