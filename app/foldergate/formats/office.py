"""Picks the reader for a zip archive by what it holds: Office Open XML, OpenDocument or EPUB."""

from foldergate.formats import opendocument, slides, word
from foldergate.formats.names import is_document
from foldergate.formats.package import MANIFEST, Package, Part, local_name
from foldergate.formats.prose import epub
from foldergate.formats.sheets import ods, xlsb, xlsx
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import ENCRYPTED, Unreadable


def read(data: bytes, suffix: str, transcript: Transcript, tracked_changes: bool) -> None:
    package = Package(data)
    if package.is_encrypted():
        raise Unreadable(ENCRYPTED)
    if "content.xml" in package and (MANIFEST in package or "mimetype" in package):
        _read_opendocument(package, transcript, tracked_changes)
    elif epub.CONTAINER in package:
        epub.read(package, transcript)
    elif main := Part(package, "").related("officeDocument"):
        _read_open_xml(main[0], transcript, tracked_changes)
    elif is_document(suffix):
        raise Unreadable("it is a zip archive with no Office document in it")
    else:
        transcript.add("[this is a ZIP archive: list_directory shows the files in it]")


def _read_opendocument(package: Package, transcript: Transcript, tracked_changes: bool) -> None:
    kind = Part(package, "mimetype").read() if "mimetype" in package else b"spreadsheet"
    if b"spreadsheet" in kind:
        ods.read(Part(package, "content.xml"), transcript)
    else:
        opendocument.read(package, transcript, tracked_changes)


def _read_open_xml(main: Part, transcript: Transcript, tracked_changes: bool) -> None:
    if main.name.endswith(".bin"):
        xlsb.read(main, transcript)
        return
    match local_name(main.root):
        case "document":
            word.read(main, transcript, tracked_changes)
        case "presentation":
            slides.read(main, transcript)
        case "workbook":
            xlsx.read(main, transcript)
        case _:
            raise Unreadable("it is not a file of Word, Excel or PowerPoint")
