"""The sheets of a workbook in any format, for a caller that wants its cells and not its text."""

import io
from collections.abc import Iterator

from foldergate.formats.package import Package, Part, local_name
from foldergate.formats.sheets import ods, xlsb, xlsx
from foldergate.formats.sheets.cells import Sheet
from foldergate.processes.protocol import ENCRYPTED, Unreadable

_NO_WORKBOOK = "it is not a workbook"


def sheets(data: bytes) -> Iterator[Sheet]:
    """The bytes are a zip archive or a compound file."""
    if not data.startswith(b"PK"):
        return _in_compound_file(data)
    package = Package(data)
    if package.is_encrypted():
        raise Unreadable(ENCRYPTED)
    if "content.xml" in package:
        return ods.sheets(Part(package, "content.xml"))
    for main in Part(package, "").related("officeDocument"):
        if main.name.endswith(".bin"):
            return xlsb.sheets(main)
        if local_name(main.root) == "workbook":
            return xlsx.sheets(main)
    raise Unreadable(_NO_WORKBOOK)


def _in_compound_file(data: bytes) -> Iterator[Sheet]:
    import olefile  # these two take longer to import than a small XLSX takes to read

    from foldergate.formats.sheets import xls

    with olefile.OleFileIO(io.BytesIO(data)) as file:
        if not file.exists("Workbook") and not file.exists("Book"):
            raise Unreadable(ENCRYPTED if file.exists("EncryptedPackage") else _NO_WORKBOOK)
    return xls.sheets(data)
