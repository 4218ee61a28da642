"""Workbooks in the formats that no Python library writes."""

import struct
import subprocess

from tests.support.samples import make_zip
from tests.support.tools import program

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def resaved(content, name, kind, folder):
    """The file as LibreOffice saves it in another format."""
    return resaved_all({name: content}, kind, folder)[name]


def resaved_all(files, kind, folder):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", kind, "--outdir", "saved", *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
    return {name: (folder / "saved" / name).with_suffix(f".{kind}").read_bytes() for name in files}


def links(*targets):
    """A list of relationships, given the kind and target of each. Their ids count from r1."""
    entries = "".join(
        f'<Relationship Id="r{number}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets, 1)
    )
    return (
        f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{entries}</Relationships>'
    )


def record(kind, data=b""):
    def number(value):
        return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)

    return number(kind) + number(len(data)) + data


def wide(text):
    data = text.encode("utf-16-le")
    return struct.pack("<I", len(data) // 2) + data


def make_xlsb(rows, codes=(), strings=(), merges=(), hidden_rows=(), hidden_columns=(), pictures=()):
    """A sheet S, with places counted from 0. A cell is (column, style, kind of record, its bytes).

    Style 0 is plain and 1 is struck; from 2 on, each has one of the number formats in `codes`.
    """
    sheet = record(129) + record(390)
    sheet += b"".join(record(60, struct.pack("<IIIIH", at, at, 2560, 0, 1)) for at in hidden_columns)
    sheet += record(391) + record(145)
    for number, cells in rows.items():
        sheet += record(0, struct.pack("<IIHHBI", number, 0, 300, 0x1000 if number in hidden_rows else 0, 0, 0))
        for column, style, kind, data in cells:
            if (number, column) in pictures:
                sheet += record(50, struct.pack("<I", 1))
            sheet += record(kind, struct.pack("<II", column, style) + data)
    sheet += record(146) + _list(177, [record(176, struct.pack("<IIII", *area)) for area in merges]) + record(130)
    formats = [record(44, struct.pack("<H", 164 + index) + wide(code)) for index, code in enumerate(codes)]
    fonts = [record(43, struct.pack("<HHH15x", 220, flags, 400) + wide("Arial")) for flags in (0, 8)]
    pairs = [(0, 0), (0, 1), *((164 + index, 0) for index in range(len(codes)))]
    cell_styles = [record(47, struct.pack("<HHH8xH", 0, code, font, 3)) for code, font in pairs]
    named_styles = [record(47, struct.pack("<H14x", 0xFFFF))]
    styles = _list(615, formats) + _list(611, fonts) + _list(626, named_styles) + _list(617, cell_styles)
    entry = record(156, struct.pack("<II", 0, 1) + wide("r1") + wide("S"))
    items = b"".join(record(19, b"\0" + wide(text)) for text in strings)
    main = "application/vnd.ms-excel.sheet.binary.macroEnabled.main"
    return make_zip(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            f'<Default Extension="bin" ContentType="{main}"/></Types>',
            "_rels/.rels": links(("officeDocument", "xl/workbook.bin")),
            "xl/workbook.bin": record(131) + record(143) + entry + record(144) + record(132),
            "xl/_rels/workbook.bin.rels": links(
                ("worksheet", "sheet1.bin"), ("styles", "styles.bin"), ("sharedStrings", "strings.bin")
            ),
            "xl/sheet1.bin": sheet,
            "xl/styles.bin": record(278) + styles + record(279),
            "xl/strings.bin": record(159, struct.pack("<II", len(strings), len(strings))) + items + record(160),
        }
    )


def _list(begin, records):
    return record(begin, struct.pack("<I", len(records))) + b"".join(records) + record(begin + 1)
