"""The XML of a new workbook."""

from typing import NamedTuple

from foldergate.formats.sheets.cells import Area, column_name

_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FIRST_CUSTOM_ID = 164
_PORTRAIT_WIDTH = 90  # characters


class Look(NamedTuple):
    code: str = ""
    is_header: bool = False
    wraps: bool = False
    stays_text: bool = False  # even when somebody edits the cell, as if it had been typed after an apostrophe
    is_over_numbers: bool = False


def parts(rows: list[bytes], area: Area | None, widths: list[int], looks: list[Look]) -> dict[str, bytes]:
    texts = {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Default Extension="xml" ContentType="application/xml"/>'
            f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
            f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>'
            f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>'
        ),
        "_rels/.rels": _links(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": _workbook(area),
        "xl/_rels/workbook.xml.rels": _links(worksheet="worksheets/sheet1.xml", styles="styles.xml"),
        "xl/styles.xml": _styles(looks),
    }
    before, after = _around_rows(area, widths)
    sheet = b"".join([(_DECLARATION + before).encode(), *rows, after.encode()])
    return {name: (_DECLARATION + text).encode() for name, text in texts.items()} | {"xl/worksheets/sheet1.xml": sheet}


def _links(**targets: str) -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_LINKS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _workbook(area: Area | None) -> str:
    names = ""
    if area:
        names = (
            '<definedNames><definedName name="_xlnm._FilterDatabase" localSheetId="0" hidden="1">'
            f"Sheet1!$A$1:${column_name(area.right)}${area.bottom}</definedName>"
            '<definedName name="_xlnm.Print_Titles" localSheetId="0">Sheet1!$1:$1</definedName></definedNames>'
        )
    return (
        f'<workbook {_MAIN} xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews>'
        f'<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets>{names}</workbook>'
    )


def _around_rows(area: Area | None, widths: list[int]) -> tuple[str, str]:
    if not area:
        return f"<worksheet {_MAIN}><sheetData>", "</sheetData></worksheet>"
    columns = "".join(
        f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
        for number, width in enumerate(widths, 1)
    )
    orientation = "portrait" if sum(widths) <= _PORTRAIT_WIDTH else "landscape"
    return (
        f'<worksheet {_MAIN}><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><dimension ref="{area}"/>'
        '<sheetViews><sheetView tabSelected="1" workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f'<sheetFormatPr defaultRowHeight="15"/><cols>{columns}</cols><sheetData>',
        f'</sheetData><autoFilter ref="{area}"/><pageSetup orientation="{orientation}" fitToHeight="0"/></worksheet>',
    )


def _styles(looks: list[Look]) -> str:
    codes = dict.fromkeys(look.code for look in looks if look.code)
    numbers = {code: number for number, code in enumerate(codes, _FIRST_CUSTOM_ID)}
    formats = "".join(f'<numFmt numFmtId="{number}" formatCode="{code}"/>' for code, number in numbers.items())
    font = '<sz val="11"/><name val="Calibri"/><family val="2"/>'
    cells = "".join(_cell_format(look, numbers.get(look.code, 0)) for look in looks)
    return (
        f'<styleSheet {_MAIN}><numFmts count="{len(numbers)}">{formats}</numFmts>'
        f'<fonts count="2"><font>{font}</font><font><b/>{font}</font></fonts>'
        '<fills count="3"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill>'  # Excel reserves the first two
        '<fill><patternFill patternType="solid"><fgColor rgb="FFDDE6F0"/></patternFill></fill></fills>'
        '<borders count="2"><border><left/><right/><top/><bottom/><diagonal/></border>'
        '<border><left/><right/><top/><bottom style="thin"><color rgb="FF6B7F99"/></bottom><diagonal/></border>'
        '</borders><cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
        f'<cellXfs count="{len(looks)}">{cells}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    )


def _cell_format(look: Look, number: int) -> str:
    if look.is_header:
        drawn = 'fontId="1" fillId="2" borderId="1" applyFont="1" applyFill="1" applyBorder="1"'
    else:
        drawn = 'fontId="0" fillId="0" borderId="0"'
    aligned = ' horizontal="right" indent="2"' if look.is_over_numbers else ""  # clear of the filter's button
    return (
        f'<xf numFmtId="{number}" {drawn} xfId="0" quotePrefix="{look.stays_text:d}" applyNumberFormat="1" '
        f'applyAlignment="1"><alignment{aligned} vertical="top" wrapText="{look.wraps:d}"/></xf>'
    )
