"""Workbooks to edit, and checks of the result, some against LibreOffice, which calculates every formula afresh."""

import io
import math
import subprocess
import warnings
import zipfile
from datetime import date

import openpyxl
import xlsxwriter

from tests.support.tools import program

SHEET = "xl/worksheets/sheet1.xml"
# By default LibreOffice trusts the values that a file from Excel has stored.
ALWAYS_CALCULATE = """<?xml version="1.0"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item></oor:items>"""


def recalculated(files, folder):
    """{name: bytes} as LibreOffice saves them. A file that it cannot open is left out."""
    (folder / "profile" / "user").mkdir(parents=True, exist_ok=True)
    (folder / "profile" / "user" / "registrymodifications.xcu").write_text(ALWAYS_CALCULATE)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved", *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=500)
    saved = {name: (folder / "saved" / name).with_suffix(".xlsx") for name in files}
    return {name: path.read_bytes() for name, path in saved.items() if path.exists()}


def opened(content, **options):
    with warnings.catch_warnings(action="ignore"):  # about what openpyxl would drop if it saved the file
        return openpyxl.load_workbook(io.BytesIO(content), **options)


def stored_values(content):
    """{"Sheet!A1": value} of the cells that have one, with dates as their numbers."""
    workbook = opened(content, data_only=True)
    values = {}
    for sheet in workbook.worksheets:
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value not in (None, "")):
            value = openpyxl.utils.datetime.to_excel(cell.value, workbook.epoch) if cell.is_date else cell.value
            values[f"{sheet.title}!{cell.coordinate}"] = value
    return values


def disagreements(ours, theirs):
    """Of the cells for which we have stored a value."""

    def is_same(one, other):
        if isinstance(one, int | float) and isinstance(other, int | float):
            return math.isclose(one, other, rel_tol=1e-11)
        return one == other

    return {cell: (value, theirs.get(cell)) for cell, value in ours.items() if not is_same(value, theirs.get(cell))}


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed_parts(before, after):
    old, new = parts(before), parts(after)
    return {name for name in old | new if old.get(name) != new.get(name)}


def made(*fillers, **options):
    """A workbook from XlsxWriter, with a sheet named after each function that fills one. Its values count as right."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True} | options) as workbook:
        workbook.calc_on_load = False
        for fill in fillers:
            fill(workbook.add_worksheet(fill.__name__.title()), workbook)
    return buffer.getvalue()


def with_parts(content, change):
    """The workbook after `change(parts)` has altered the dictionary of its parts."""
    changed, buffer = parts(content), io.BytesIO()
    change(changed)
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in changed.items():
            archive.writestr(name, part)
    return buffer.getvalue()


def with_rows(rows):
    """A workbook whose one sheet, Data, has this XML as its rows."""

    def data(sheet, workbook):
        pass

    def insert(found):
        found[SHEET] = found[SHEET].replace(b"<sheetData/>", f"<sheetData>{rows}</sheetData>".encode())

    return with_parts(made(data), insert)


def orders(sheet, workbook):
    money, day = workbook.add_format({"num_format": "$0.00"}), workbook.add_format({"num_format": "d mmm yyyy"})
    sheet.write_row("B2", ["Item", "Day", "Price", "Twice"], workbook.add_format({"bold": True}))
    for row, (item, price) in enumerate([("Ink", 4), ("Pens", 6)], 3):
        sheet.write(f"B{row}", item)
        sheet.write(f"C{row}", date(2026, 1, row), day)
        sheet.write(f"D{row}", price, money)
        sheet.write_formula(f"E{row}", f"=D{row}*2", money, price * 2)
    sheet.data_validation("B3:B4", {"validate": "list", "source": ["Ink", "Pens"]})
    sheet.conditional_format("D3:D4", {"type": "data_bar", "data_bar_2010": True})
    sheet.autofilter("B2:E4")
    sheet.write_blank("B40", None, money)
    chart = workbook.add_chart({"type": "bar"})
    chart.add_series({"values": "=Orders!$D$3:$D$4"})
    sheet.insert_chart("G2", chart)


def sales(sheet, workbook, totals=False):
    money = workbook.add_format({"num_format": "0.00"})
    columns = [
        {"header": "Item", "total_string": "Total"},
        {"header": "Unit price", "format": money},
        {"header": "Gross", "formula": "=[@[Unit price]]*2", "total_function": "sum", "format": money},
    ]
    options = {"name": "Sold", "columns": columns, "data": [["Ink", 4], ["Pens", 6]], "total_row": totals}
    sheet.add_table("A1:C4" if totals else "A1:C3", options)
    for row, gross in ((2, 8), (3, 12)):
        sheet.write_formula(f"C{row}", "=Sold[[#This Row],[Unit price]]*2", money, gross)
    sheet.write_formula("F1", "=SUM(Sold[Gross])", None, 20)


def totalled(sheet, workbook):
    sales(sheet, workbook, totals=True)
    # XlsxWriter leaves out the table's name, without which LibreOffice gives #NAME?.
    sheet.write_formula("C4", "=SUBTOTAL(109,Sold[Gross])", workbook.add_format({"num_format": "0.00"}), 20)
