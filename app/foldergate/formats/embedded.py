"""Files inside a document or a slide. A workbook's cells are shown; any other kind is named."""

from collections.abc import Iterator

from foldergate.formats.package import Package, Part
from foldergate.formats.sheets import grid, ods, xlsb, xlsx
from foldergate.formats.sheets.cells import Sheet
from foldergate.processes.protocol import ENCRYPTED, Unreadable


def lines(program: str, link_id: str, part: Part) -> Iterator[str]:
    """`program` names the kind of file, as in Excel.Sheet.12."""
    file = part.linked(link_id)
    if file is None or not program.startswith(("Excel.", "opendocument.Calc", "LibreOffice.Calc")):
        yield f"[{'embedded' if file else 'linked'} object not shown: {program or 'unknown kind'}]"
        return
    try:
        for sheet in _sheets(file):
            yield f"[embedded workbook, sheet {sheet.name}{' (hidden)' if sheet.hidden else ''}]"
            yield from grid.lines(sheet)
        yield "[end of embedded workbook]"
    except MemoryError:
        raise
    except Unreadable as refusal:
        if str(refusal) != ENCRYPTED:
            raise
        yield "[embedded workbook not shown: it is encrypted]"
    except Exception:  # the parsers fail in many ways, and the document around the workbook is still worth reading
        yield "[embedded workbook not shown in full: it is damaged]"


def _sheets(file: Part) -> Iterator[Sheet]:
    data = file.read()
    if not data.startswith(b"PK"):
        from foldergate.formats.sheets import xls  # xlrd is slow to import, and seldom needed

        return xls.sheets(data)
    package = Package(data, file.package)
    if "content.xml" in package:
        return ods.sheets(Part(package, "content.xml"))
    [workbook] = Part(package, "").related("officeDocument")
    return xlsb.sheets(workbook) if workbook.name.endswith(".bin") else xlsx.sheets(workbook)
