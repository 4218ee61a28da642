"""Text in pictures, recognised by the Tesseract program where it is installed.

Importing this loads no library, so the server can ask `is_available()`. The rest runs in helper processes.
"""

import io
import json
import shutil
import subprocess
from functools import cache
from typing import TYPE_CHECKING

from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import Reply, Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_SECONDS = 60
# The server and its confined helpers must find the same program.
SEARCH_PATH = "/usr/local/bin:/usr/bin:/opt/homebrew/bin"
DPI = 300
MAX_PIXELS = 12_000_000
SMALL_PIXELS = 2_000_000  # a screenshot's letters are too small for Tesseract unless they are enlarged
MAX_LANGUAGES = 4  # each one adds to the time and the memory


def is_available() -> bool:
    return _program() is not None


def recognise_image(data: bytes, page: str = "1") -> Reply:
    """The text of a picture, or of one page of a TIFF, under a line that says that it was recognised."""
    from foldergate.formats import images

    image = images.open_page(data, page)
    image = images.scaled(image, (MAX_PIXELS / (image.width * image.height)) ** 0.5, "L")
    if image.width * image.height < SMALL_PIXELS:
        image = image.resize((2 * image.width, 2 * image.height))
    return Reply(None, read(image, picture_call(int(page))).encode())


def extract_image(data: bytes, recognised: str = "{}") -> Reply:
    """A picture as a document. `recognised` is a JSON object of page numbers and what `recognise_image` gave."""
    from foldergate.formats import images

    transcript, texts = Transcript(), json.loads(recognised)
    for number in range(1, images.count_pages(data).details + 1):
        transcript.mark(f"page {number}")
        add_scan(transcript, number, texts, "this page is a picture")
    return transcript.reply()


def add_scan(transcript: Transcript, number: int, recognised: dict[str, str], reason: str) -> None:
    """Add what was recognised on a page, or else say why the page is unread."""
    if str(number) in recognised:
        transcript.add(recognised[str(number)].rstrip("\n"))
    else:
        transcript.add(f"[{reason}, and has not been read: see {picture_call(number)}]")
        transcript.unread_pages.append(number)


def picture_call(number: int) -> str:
    return f"read_file(page={number}, as_image=true)"


def read(image: "Image", see: str) -> str:
    """The lines of a grey image. `see` is the call that shows it."""
    from foldergate.formats import hocr

    words = hocr.Words(_recognise(image))
    for angle in 90, 270, 180:
        if words.seem_upright():
            break
        words = max(words, hocr.Words(_recognise(image.rotate(angle, expand=True))), key=hocr.Words.count_certain)
    lines = words.lines()
    if not lines:
        return f"[OCR recognised no text here: see {see}]\n"
    note = f"[text recognised by OCR, which may hold mistakes; {hocr.DOUBT} follows a doubtful word: see {see}]"
    return "\n".join([note, *lines, ""])


def _recognise(image: "Image") -> bytes:
    pixels = io.BytesIO()
    image.save(pixels, "PPM")  # Tesseract never meets the file's own bytes
    options = "--dpi", str(DPI), "-l", _languages(), "--psm", "3", "-c", "tessedit_create_hocr=1"
    return _run("stdin", "stdout", *options, stdin=pixels.getvalue()).stdout


def _run(*arguments: str, stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    program = _program()
    if program is None:
        raise ImportError("tesseract is not installed")  # a fault of the installation, not of the file
    try:
        return subprocess.run(
            [program, *arguments],
            input=stdin,
            capture_output=True,
            check=True,
            env={"OMP_THREAD_LIMIT": "1"},
            timeout=_MOST_SECONDS,
        )
    except subprocess.CalledProcessError as error:  # as when it lacks memory, so the pool tries again with more
        raise Unreadable("OCR failed on it") from error
    except subprocess.TimeoutExpired:
        raise Unreadable(f"OCR of one page takes more than {_MOST_SECONDS} seconds") from None


@cache
def _program() -> str | None:
    return shutil.which("tesseract", path=SEARCH_PATH)


@cache
def _languages() -> str:
    installed = [name for name in _run("--list-langs").stdout.decode().splitlines()[1:] if name != "osd"]
    return "+".join(sorted(installed, key=lambda name: name != "eng")[:MAX_LANGUAGES])
