"""Workbooks read as their cells are shown, in whichever format they were saved."""

import io
import struct
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
import xlwt

from tests.support.samples import make_image, make_ods, make_xls, make_xlsx, make_zip, saved
from tests.support.workbooks import make_xlsb, resaved, wide

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
SHOWN = [
    (1200, '"$"#,##0.00', "$1,200.00"),
    (1200, "[$€-407]#,##0.00", "€1,200.00"),
    (1200, "[$¥-411]#,##0", "¥1,200"),
    (-1200, "#,##0.00\\ [$CHF]", "-1,200.00 CHF"),
    (1.005, '"$"0.00', "$1.005"),
    (12.5, '0" kg"', "12.5 kg"),
    (17, '"INV-"0000', "INV-0017"),
    (21340001, "00000-0000", "02134-0001"),
    (5551234567, "[<=9999999]###-####;\\(###\\)\\ ###-####", "(555) 123-4567"),
    (1234567, "[<=9999999]###-####;\\(###\\)\\ ###-####", "123-4567"),
    (0.07525, "0.0%", "7.525%"),
    (5, '0"%"', "5%"),
    (1234.5, ACCOUNTING, "$1,234.50"),
    (-1234.5, ACCOUNTING, "$(1,234.50)"),
    (0, '#,##0;-#,##0;"-"', "0 [shown as -]"),
    (-5, "0;[Red]0", "-5"),
    (-5, '0" Dr";0" Cr"', "5 Cr"),
    (-5, "+0;-0", "-5"),
    (1234567, '#,##0,"K"', "1,234.567K"),
    (2500000, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "2.5M"),
    (-2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "-2500"),
    (123456, "0.00E+00", "1.23456E+05"),
    (1.5, "# ?/?", "1 1/2"),
    (0.375, "# ??/16", "6/16"),
    (0.123, "# ?/?", "0.123"),
    (1, '"Yes";"Yes";"No"', "1 [shown as Yes]"),
    (42, ";;;", "[hidden: 42]"),
    ("secret", ";;;", "[hidden: secret]"),
    ("Ann", '"Dear "@', "Dear Ann"),
    (1, "h:mm", "24:00:00"),
    (0.5, "h:mm AM/PM", "12:00:00"),
    (1.25, "[h]:mm", "30:00:00"),
    (45351, "dd/mm/yy", "2024-02-29"),
    (45351.5, "dd/mm/yy", "2024-02-29 12:00:00"),
    (45351, "mmm-yy", "2024-02-29 [shown as Feb-24]"),
    (45351, "dddd", "2024-02-29 [shown as Thursday]"),
]


@pytest.fixture(scope="module")
def workbook():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        style = book.add_format
        sheet = book.add_worksheet("Formats")
        for row, (value, code, _) in enumerate(SHOWN):
            sheet.write(row, 0, value, style({"num_format": code}))
        sheet = book.add_worksheet("Layout")
        sheet.merge_range("A1:A3", "North", style())
        sheet.merge_range("B1:C1", "Wide", style())
        sheet.write_row("B2", ["Birch", 5, "cost", "end"])
        sheet.write("B3", "Cedar")
        sheet.write("A4", "Old")
        sheet.write("A5", "South")
        sheet.set_row(3, options={"hidden": True})
        sheet.set_column("D:D", options={"hidden": True})
        sheet = book.add_worksheet("Fonts")
        struck = style({"font_strikeout": True})
        sheet.write_row("A1", ["Cancelled", 500], struck)
        sheet.write_rich_string("A2", "Pay ", struck, "30", " 45")
        sheet.write_rich_string("A3", "$500", style({"font_script": 1}), "1", " CO", style({"font_script": 2}), "2")
        sheet.write("A4", "ü", style({"font_name": "Wingdings"}))
        sheet = book.add_worksheet("Drawn")
        sheet.write("B2", 900)
        sheet.write_comment("B2", "Too low")
        sheet.insert_textbox("B2", "VOID", {"width": 100, "height": 30})
        sheet.insert_image("B5", "a.png", {"image_data": io.BytesIO(make_image((10, 10), "PNG")), "description": ""})
    return content.getvalue()


@pytest.fixture(scope="module", params=["xlsx", "xls", "ods"])
def sheets(request, workbook, tmp_path_factory, shared_site, client):
    """The lines of each sheet of the workbook, saved in each format."""
    kind = request.param
    content = workbook if kind == "xlsx" else resaved(workbook, "a.xlsx", kind, tmp_path_factory.mktemp(kind))
    shared_site.write({f"shown.{kind}": content})
    found = {}
    for row in client.ok("read_file", file_path=f"shown.{kind}").split("\n")[1:]:
        line = row.split("\t", 1)[1]
        if line.startswith("--- sheet "):
            lines = found[line.split()[2]] = []
        else:
            lines.append(line)
    return found


def test_a_number_keeps_its_currency_unit_sign_and_zeros_and_loses_no_digit(sheets):
    assert sheets["Formats"] == [f"A{row}: {shown}" for row, (_, _, shown) in enumerate(SHOWN, 1)]


def test_merged_cells_show_their_reach_and_hidden_rows_and_columns_are_marked(sheets):
    assert sheets["Layout"] == [
        "A1:A3 (merged): North | B1:C1 (merged): Wide",
        "B2: Birch | C2: 5 | D2: [hidden: cost] | E2: end",
        "B3: Cedar",
        "[hidden row] A4: Old",
        "A5: South",
    ]


def test_struck_raised_lowered_and_symbol_text_in_cells_keeps_its_meaning(sheets):
    assert sheets["Fonts"] == ["A1: ~~Cancelled~~ | B1: ~~500~~", "A2: Pay ~~30~~ 45", "A3: $500^1 CO_2", "A4: ✓"]


def test_what_is_drawn_on_a_sheet_says_which_cells_it_covers(sheets):
    expected = ["B2: 900", "[comment on B2: Too low]", "[image over B5]", "[text box over B2:C3: VOID]"]
    assert sorted(sheets["Drawn"]) == expected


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


def test_a_sheet_shows_true_positions_and_values_as_people_mean_them(read, client):
    cells = {
        "C3": "Rent\nand bills",
        "E3": 800,
        "F3": 0.1 + 0.2,
        "G3": True,
        "H3": "#N/A",
        "C4": (0.075, "0.0%"),
        "D4": (501, "00000"),
        "E4": (1234.5, '#,##0.00 "USD"'),
        "F4": 0.00001,
        "C5": date(2024, 2, 29),
        "D5": datetime(2024, 1, 2, 9, 30),
        "E5": time(17, 5),
        "F5": timedelta(hours=30),
        "E6": "=E3*2",
        "XFD1048576": "far",
    }
    assert read("budget.xlsx", make_xlsx({"Budget": cells, "Blank": []})) == [
        "--- sheet Budget ---",
        "C3: Rent ↵ and bills | E3: 800 | F3: 0.3 | G3: TRUE | H3: #N/A",
        "C4: 7.5% | D4: 00501 | E4: 1,234.50 USD | F4: 0.00001",
        "C5: 2024-02-29 | D5: 2024-01-02 09:30:00 | E5: 17:05:00 | F5: 30:00:00",
        "E6: =E3*2 [formula with no stored value]",
        "XFD1048576: far",
        "--- sheet Blank ---",
        "[no cells with content]",
    ]
    assert client.ok("outline_file", file_path="budget.xlsx") == "1-6 sheet Budget\n7-8 sheet Blank"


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
