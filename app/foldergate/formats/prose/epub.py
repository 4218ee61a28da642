"""EPUB: the chapters in reading order."""

import posixpath
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from urllib.parse import unquote

from foldergate.formats.package import Package, Part
from foldergate.formats.prose import html
from foldergate.formats.prose.lines import write
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import Unreadable

CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"


def read(package: Package, transcript: Transcript) -> None:
    path = next(Part(package, CONTAINER).root.iter("{*}rootfile")).get("full-path", "")
    book = Part(package, path).root
    for name in ("title", "creator"):
        if values := [each.text for each in book.iterfind(f"{{*}}metadata//{{*}}{name}") if each.text]:
            transcript.add(f"[{name}: {', '.join(values)}]")
    files = {item.get("id"): _beside(path, item.get("href", "")) for item in book.iter("{*}item")}
    encrypted = _encrypted(package)
    stylesheets: dict[str, str] = {}
    for entry in book.iter("{*}itemref"):
        chapter = files.get(entry.get("idref"), "")
        if chapter in encrypted:
            raise Unreadable("it is encrypted with DRM")
        if chapter not in package:
            transcript.add("[a chapter is missing from this book]")
            continue
        root = html.parse(_text(package, chapter), is_xhtml=True)
        links = [_beside(chapter, link.get("href", "")) for link in root.iterfind(".//link[@rel='stylesheet']")]
        stylesheets |= {name: _text(package, name) for name in links if name in package and name not in stylesheets}
        write(html.lines(root, "\n".join(stylesheets.get(name, "") for name in links)), transcript)


def _encrypted(package: Package) -> set[str]:
    """Books without DRM list their fonts here too."""
    if _ENCRYPTION not in package:
        return set()
    return {unquote(each.get("URI", "")) for each in Part(package, _ENCRYPTION).root.iter("{*}CipherReference")}


def _beside(path: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(re.sub("#.*", "", address))))


def _text(package: Package, name: str) -> str:
    data = Part(package, name).read()  # the format allows only these two encodings
    return data.decode("utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig", "replace")
