"""Picks the reader for an Office file by its content, since files are often renamed from one kind to another."""

from foldergate.formats import slides, word
from foldergate.formats.package import Package, Part, local_name
from foldergate.formats.sheets import ods, xls, xlsx
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import ENCRYPTED, Reply, Unreadable

COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")  # Office 97 files, and the wrapper of encrypted newer ones
MISNAMED = "it is damaged, or not the kind of file that its name says"
READERS = {"document": word.read, "presentation": slides.read, "workbook": xlsx.read}


def extract(data: bytes) -> Reply:
    transcript = Transcript()
    if data.startswith(COMPOUND_FILE):
        if _has_stream(data, "EncryptedPackage"):
            raise Unreadable(ENCRYPTED)
        if not _has_stream(data, "Workbook") and not _has_stream(data, "Book"):
            raise Unreadable("it is damaged, or in an Office 97 format. Save it as DOCX, XLSX or PPTX")
        xls.read(data, transcript)
    elif data.startswith(b"PK"):
        _read_package(Package(data), transcript)
    else:
        raise Unreadable(MISNAMED)
    return transcript.reply()


def extract_xls(data: bytes) -> Reply:
    """Many programs export a web page or tab-separated text under this name, since Excel opens those too."""
    if data.startswith((COMPOUND_FILE, b"PK")):
        return extract(data)
    from foldergate.formats.encodings import detect  # slow to import, and seldom needed

    codec = detect(data).codec
    if codec is None:
        raise Unreadable(MISNAMED)
    transcript = Transcript()
    transcript.add("[this file is text, not an Excel workbook]")
    transcript.add(data.decode(codec, "replace").rstrip())
    return transcript.reply()


def _read_package(package: Package, transcript: Transcript) -> None:
    if "META-INF/manifest.xml" in package and "content.xml" in package:
        if Part(package, "META-INF/manifest.xml").root.find(".//{*}encryption-data") is not None:
            raise Unreadable(ENCRYPTED)
        ods.read(Part(package, "content.xml"), transcript)
    elif "encrypted-package" in package:
        raise Unreadable(ENCRYPTED)
    elif main := Part(package, "").related("officeDocument"):
        READERS[local_name(main[0].root)](main[0], transcript)
    else:
        raise Unreadable("it is a zip archive with no Office document in it")


def _has_stream(data: bytes, name: str) -> bool:
    return f"{name}\0".lower().encode("utf-16-le") in data.lower()
