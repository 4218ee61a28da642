"""What is particular to one format of workbook, or to the program that wrote it."""

import io
import struct
from datetime import date

import openpyxl
import pytest
import xlsxwriter
import xlwt

from tests.support.samples import make_image, make_ods, make_xls, make_xlsx, make_zip, saved
from tests.support.workbooks import make_xlsb, resaved, wide


def test_an_xlsb_reads_as_libreoffice_reads_it(read, tmp_path):
    def number(value):
        return struct.pack("<d", value)

    rows = {
        0: [(0, 0, 7, bytes(4)), (1, 2, 5, number(1200.5)), (2, 0, 6, wide("cost")), (3, 1, 6, wide("gone"))],
        1: [(0, 0, 6, wide("under")), (1, 3, 2, struct.pack("<i", 45351 << 2 | 2))],
        2: [(0, 0, 2, struct.pack("<i", -125 << 2 | 3)), (1, 0, 2, number(0.5)[4:])],
        300: [(1, 0, 3, b"\x2a"), (3, 0, 6, wide("long " * 50))],
    }
    options = {"merges": [(0, 1, 0, 0)], "hidden_rows": [2], "hidden_columns": [2]}
    content = make_xlsb(rows, ["[$€-407]#,##0.00", "dd/mm/yyyy"], ["Zoë"], **options)
    expected = [
        "--- sheet S ---",
        "A1:A2 (merged): Zoë | B1: €1,200.50 | C1: [hidden: cost] | D1: ~~gone~~",
        "A2: [hidden: under] | B2: 2024-02-29",
        "[hidden row] A3: -1.25 | B3: 0.5",
        f"B301: #N/A | D301: {'long ' * 50}".strip(),
    ]
    assert read("a.xlsb", content) == expected
    assert read("from-xlsb.xlsx", resaved(content, "a.xlsb", "xlsx", tmp_path)) == expected


def test_a_picture_in_an_xlsb_cell_is_no_error(read):
    content = make_xlsb({0: [(0, 0, 3, b"\x0f"), (1, 0, 3, b"\x0f")]}, pictures=[(0, 0)])
    assert read("picture.xlsb", content)[1] == (
        "A1: [image, or another kind of value that only Excel can show] | B1: #VALUE!"
    )


def test_a_check_box_shows_whether_it_is_checked(read):
    def box(row, label, state):
        data = f"<x:Anchor>1, 0, {row}, 0, 2, 9, {row}, 9</x:Anchor>{state}"
        return (
            f'<v:shape id="_x0000_s102{row}" type="#_x0000_t201"><v:textbox><div><font>{label}</font></div></v:textbox>'
            f'<x:ClientData ObjectType="Checkbox">{data}</x:ClientData></v:shape>'
        )

    prefixes = 'xmlns:v="urn:schemas-microsoft-com:vml" xmlns:x="urn:schemas-microsoft-com:office:excel"'
    workbook = openpyxl.Workbook()
    workbook.active["A1"].comment = openpyxl.comments.Comment("Choose", "bob")  # so that the sheet has a VML part
    boxes = f"<xml {prefixes}>{box(1, 'Paid', '<x:Checked>1</x:Checked>')}{box(2, 'Sent', '')}</xml>"
    content = make_zip({"xl/drawings/commentsDrawing1.vml": boxes}, saved(workbook))
    expected = ["[check box over B2:C2: ☑ Paid]", "[check box over B3:C3: ☐ Sent]"]
    assert read("boxes.xlsx", content)[-2:] == expected


def test_a_check_box_in_ods_and_xls_shows_whether_it_is_checked(read, tmp_path):
    prefixes = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in [("draw", "drawing"), ("svg", "svg-compatible")]
    )
    boxes = rows = ""
    for label, state in ("Paid", "checked"), ("Sent", "unchecked"):
        boxes += f'<form:checkbox form:id="{label}" form:label="{label}" form:current-state="{state}"/>'
        control = f'<draw:control {prefixes} draw:control="{label}" svg:width="9mm" svg:height="2mm" svg:y="1mm"/>'
        rows += f"<table:table-row><table:table-cell>{control}</table:table-cell></table:table-row>"
    content = make_ods({"S": f"<office:forms><form:form>{boxes}</form:form></office:forms>{rows}"})
    expected = ["[check box over A1: ☑ Paid]", "[check box over A2: ☐ Sent]"]
    assert read("boxes.ods", content)[-2:] == expected
    assert read("boxes.xls", resaved(content, "a.ods", "xls", tmp_path))[-2:] == expected


def test_a_picture_in_a_cell_is_no_error_and_a_chart_shows_its_dates(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet("S")
        picture = {"image_data": io.BytesIO(make_image((9, 9), "PNG")), "description": "Logo"}
        sheet.embed_image("A1", "a.png", picture)
        sheet.write_formula("B1", "=1+A1", value="#VALUE!")
        sheet.write("A2", date(2024, 2, 29), book.add_format({"num_format": "d/m/yy"}))
        sheet.write("B2", 7)
        chart = book.add_chart({"type": "line"})
        chart.add_series({"name": "Sales", "categories": "=S!A2:A2", "values": "=S!B2:B2"})
        chart.set_x_axis({"date_axis": True})
        chart.set_y_axis({"name": "Tonnes"})
        sheet.insert_chart("D1", chart)
    assert read("pictures.xlsx", content.getvalue())[1:] == [
        *("A1: [image: Logo] | B1: #VALUE!", "A2: 2024-02-29 | B2: 7"),
        *("[chart over D1:K15]", "[axis: Tonnes]", "Sales = 2024-02-29: 7"),
    ]


def test_an_xls_formula_with_no_value_is_not_blank_unless_it_gave_empty_text(read, tmp_path):
    content = make_xls({"S": {(0, 0): 4, (0, 1): xlwt.Formula("A1*A1"), (0, 2): xlwt.Formula('IF(A1>0;"";"x")')}})
    assert read("made.xls", content)[1].startswith("A1: 4 | B1: =A1*A1 [formula with no stored value] | C1: =IF(")
    calculated = resaved(make_xlsx({"S": [[4, "=A1*A1", '=IF(A1>0,"","x")']]}), "a.xlsx", "xls", tmp_path)
    assert read("calculated.xls", calculated)[1:] == ["A1: 4 | B1: 16"]


def test_an_xls_with_a_password_is_encrypted_not_damaged(refusal):
    # The record that announces the encryption takes the place of the workbook's second, which has the same size.
    content = make_xls({"S": {(0, 0): 1}}).replace(bytes.fromhex("e1000200b004"), bytes.fromhex("2f0002000100"))
    assert "it is encrypted" in refusal("locked.xls", content)


def test_an_xls_that_miscounts_its_strings_is_read(read):
    content = make_xls({"S": {(0, 0): "a", (0, 1): "b"}})
    counts = struct.pack("<II", 2, 2) + b"\1\0\0a"
    assert counts in content
    assert read("count.xls", content.replace(counts, struct.pack("<II", 2, 9) + b"\1\0\0a"))[1:] == ["A1: a | B1: b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_value_under_a_merged_cell_is_hidden_however_the_xml_is_written(read, encoding):
    rows = "<x:row><x:c><x:v>1</x:v></x:c><x:c><x:v>2</x:v></x:c></x:row>" * 3
    merges = "<x:mergeCells><x:mergeCell ref='B2:B3'/><x:mergeCell\nref = 'A1:B1' /></x:mergeCells>"
    sheet = f"<x:worksheet xmlns:x='urn:any'><x:sheetData>{rows}</x:sheetData>{merges}</x:worksheet>"
    assert read("under.xlsx", make_zip({"xl/worksheets/sheet1.xml": sheet.encode(encoding)}, make_xlsx({"S": []})))[
        1:
    ] == [
        "A1:B1 (merged): 1 | B1: [hidden: 2]",
        "A2: 1 | B2:B3 (merged): 2",
        "A3: 1 | B3: [hidden: 2]",
    ]


def test_an_ods_amount_with_no_style_keeps_its_currency(read):
    cell = '<table:table-cell office:value-type="currency" office:currency="EUR" office:value="12.5"/>'
    assert read("bare.ods", make_ods({"S": f"<table:table-row>{cell}</table:table-row>"}))[1:] == ["A1: 12.5 EUR"]


def test_a_formula_shows_its_stored_value(read):
    cells = '<c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v></v></c><c t="inlineStr"><is><t>in</t></is></c>'
    sheet = (
        f'<worksheet xmlns="urn:any"><dimension ref="A1"/><sheetData><row/><row>{cells}</row></sheetData></worksheet>'
    )
    assert read("f.xlsx", make_zip({"xl/worksheets/sheet1.xml": sheet}, make_xlsx({"S": []})))[1:] == ["A2: 2 | C2: in"]


def test_a_generated_sheet_shows_no_placeholder_as_a_result_and_no_amount_as_a_date(read):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1234.5, workbook.add_format({"num_format": "#,##0.00 DKK"}))
        sheet.write("A2", 0.001, workbook.add_format({"num_format": "mm:ss.00"}))
        sheet.write_formula("A3", "=A1*2")
        sheet.write_formula("A4", "=A1*2", value=2469)
        sheet.write("A5", 0)
    assert read("made.xlsx", saved.getvalue())[1:] == [
        "A1: 1,234.50 DKK",
        "A2: 00:01:26.400",
        "A3: =A1*2 [formula with no stored value]",
        "A4: 2469",
        "A5: 0",
    ]


def test_hidden_sheets_comments_and_the_1904_calendar_are_shown(read):
    workbook = openpyxl.Workbook()
    workbook.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    sheet = workbook.create_sheet("Old")
    sheet.sheet_state, sheet["A1"] = "hidden", date(2020, 5, 17)
    sheet["A1"].comment = openpyxl.comments.Comment("Estimate", "bob")
    expected = ["--- sheet Old (hidden) ---", "A1: 2020-05-17", "[comment on A1: Estimate]"]
    assert read("mac.xlsx", saved(workbook))[2:] == expected


def test_xls_and_ods_read_like_xlsx(read):
    expected = ["--- sheet S ---", "B3: 800 | C3: 2024-02-29"]
    assert read("a.xls", make_xls({"S": {(2, 1): 800, (2, 2): (date(2024, 2, 29), "yyyy-mm-dd")}})) == expected
    assert read("renamed.xls", make_xlsx({"S": {"B3": 800, "C3": date(2024, 2, 29)}})) == expected
    gap = '<table:table-row table:number-rows-repeated="{}"><table:table-cell/></table:table-row>'
    rows = (
        f"{gap.format(2)}<table:table-row><table:table-cell/>"
        '<table:table-cell office:value-type="float" office:value="800"><text:p>$800.00</text:p></table:table-cell>'
        '<table:table-cell office:value-type="date" office:date-value="2024-02-29"/></table:table-row>'
        f'{gap.format(1_000_000)}<table:table-row><table:table-cell table:number-columns-repeated="16383"/>'
        '<table:table-cell table:formula="of:=1+1"/></table:table-row>'
    )
    assert read("a.ods", make_ods({"S": rows})) == [*expected, "XFD1000004: =1+1 [formula with no stored value]"]
