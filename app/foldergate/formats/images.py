"""Images, made upright and small enough for one result."""

import io

from PIL import ExifTags, Image, ImageOps

from foldergate.processes.protocol import Reply, Unreadable

MAX_BYTES = 2**20 * 3 // 4 - 8192  # 1 MiB once it is base64 inside a reply
MAX_SIDE = 2000  # models scale down anything larger, and some refuse it
MAX_PIXELS = 250_000_000
FORMATS = ("PNG", "JPEG", "GIF", "WEBP")

Image.MAX_IMAGE_PIXELS = None  # checked below, with a clearer message


def fit(data: bytes) -> Reply:
    image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise Unreadable(f"at {width}x{height} it has more than {MAX_PIXELS // 10**6} million pixels")
    kind = "JPEG" if image.format == "MPO" else str(image.format)  # phones save JPEGs with a second picture inside
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if len(data) <= MAX_BYTES and max(image.size) <= MAX_SIDE and orientation == 1:
        image.load()  # a model's API rejects the whole conversation over one damaged image
        return Reply(f"image/{kind.lower()}", data)

    scale = min(1, MAX_SIDE / max(image.size))
    image.draft("RGB", (int(image.width * scale) or 1, int(image.height * scale) or 1))  # JPEG decodes at that size
    if image.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        image = image.point(lambda value: value / 257)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    image = ImageOps.exif_transpose(image)
    kind, data = _encode(image, lossless=kind in ("PNG", "GIF"))
    while len(data) > MAX_BYTES:
        side = int(max(image.size) * min(0.9, (MAX_BYTES / len(data)) ** 0.5))
        image.thumbnail((side, side))
        kind, data = _encode(image, lossless=False)
    return Reply(f"image/{kind.lower()}", data)


def _encode(image: Image.Image, lossless: bool) -> tuple[str, bytes]:
    """PNG keeps a screenshot's text sharp, so it is used where it fits."""
    lossy = "WEBP" if image.mode == "RGBA" else "JPEG"
    for kind in ("PNG", lossy) if lossless else (lossy,):
        buffer = io.BytesIO()
        image.save(buffer, kind, quality=85)
        if buffer.tell() <= MAX_BYTES:
            break
    return kind, buffer.getvalue()
