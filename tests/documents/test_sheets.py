"""Workbooks read as their cells are shown, in whichever format they were saved."""

import io
from datetime import date, datetime, time, timedelta

import pytest
import xlsxwriter

from tests.support.samples import make_image, make_xlsx
from tests.support.workbooks import resaved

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
    (-5, '0" Dr";0" Cr"', "-5 [shown as 5 Cr]"),
    (0, ACCOUNTING, "0 [shown as $-]"),
    (1.25, "0 0/0", "1 1/4"),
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
