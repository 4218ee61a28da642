"""edit_cells: what goes into cells, what stays as it was, and what is refused."""

import re
from datetime import datetime, time

import pytest

from tests.changes.sandbox import version_in
from tests.support.edited_workbooks import (
    SHEET,
    changed_parts,
    made,
    opened,
    orders,
    parts,
    sales,
    totalled,
    with_parts,
    with_rows,
)
from tests.support.workbooks import links

NAME = "book.xlsx"


def edited(sandbox, content, values, **options):
    """The reply, and the first sheet of the result."""
    path = sandbox.put(NAME, content)
    reply = sandbox.ok("edit_cells", file_path=NAME, values=values, **options)
    return reply, opened(path.read_bytes()).worksheets[0]


def blank(sheet, workbook):
    pass


def test_only_plain_numbers_and_iso_dates_get_a_type(sandbox):
    texts = ["007", "=A1", "+49 30", "1e5", "1,5", "15%", "TRUE", "1234567890123456", "2026-02-30", "1/2/2026", "-0"]
    texts += ["1850-01-01", " 5", "'5", "#N/A", "<b>&amp;</b>", '"Heroes"', '5" pipe', "٣", "😀", "09:30"]
    typed = {
        "12": 12,
        "-0.5": -0.5,
        "2026-03-04": datetime(2026, 3, 4),
        "2026-03-04T09:30": datetime(2026, 3, 4, 9, 30),
    }
    reply, sheet = edited(sandbox, made(blank), "\n".join([*texts, *typed]), cell="A1")
    assert [cell.value for cell in sheet["A"]] == [*texts, *typed.values()]
    assert {cell.data_type for cell in sheet["A"][: len(texts)]} == {"s"}
    assert sheet.column_dimensions["A"].width > len("2026-03-04 09:30")
    assert "since formulas is not set: A2" in reply


def test_line_breaks_and_control_characters_read_back(sandbox):
    _, sheet = edited(sandbox, made(blank), '"two\nlines ""here"""\t_x0041_\ta\x01b\r\nnext\r\n', cell="B2")
    assert (sheet["B2"].value, sheet["B2"].alignment.wrap_text, sheet.max_row) == ('two\nlines "here"', True, 3)
    assert "C2: _x0041_ | D2: a" in sandbox.ok("read_file", file_path=NAME)


def test_a_cells_format_and_the_workbooks_calendar_decide_what_is_stored(sandbox):
    def form(sheet, workbook):
        sheet.set_column("A:A", None, workbook.add_format({"num_format": "@"}))
        sheet.write_blank("B1", None, workbook.add_format({"num_format": "hh:mm"}))

    _, sheet = edited(sandbox, made(form, date_1904=True), "123\t09:30\t2026-03-04", cell="A1")
    assert [cell.value for cell in sheet[1]] == ["123", time(9, 30), datetime(2026, 3, 4)]


def test_an_edit_changes_only_its_cells_and_can_be_undone(sandbox):
    before = with_parts(made(orders, sales), lambda found: found.update({"xl/vbaProject.bin": b"macros"}))
    path = sandbox.put("book.xlsm", before)
    reply = sandbox.ok("edit_cells", file_path="book.xlsm", cell="orders!b3", values="Pens")
    assert "Was: B3: Ink" in reply
    assert changed_parts(before, path.read_bytes()) == {SHEET}
    old, new = (re.sub(rb'<c r="B3".*?</c>|\r', b"", parts(each)[SHEET]) for each in (before, path.read_bytes()))
    assert old == new
    assert version_in(reply) == sandbox.version("book.xlsm")
    assert [f"{sandbox.name}/book.xlsm"] in [
        row["paths"] for row in sandbox.site.audit() if row["operation"] == "edit_cells"
    ]
    sandbox.ok("restore_file", file_path="book.xlsm")
    assert path.read_bytes() == before


def test_a_chart_is_kept_and_its_outdated_values_are_not_read(sandbox):
    path = sandbox.put(NAME, before := made(orders))
    assert "series = 4, 6" in sandbox.ok("read_file", file_path=NAME)
    sandbox.ok("edit_cells", file_path=NAME, cell="D3", values="5")
    assert "series = the cells Orders!$D$3:$D$4" in sandbox.ok("read_file", file_path=NAME)
    assert changed_parts(before, path.read_bytes()) == {SHEET, "xl/workbook.xml"}


def test_an_empty_value_clears_a_cell_and_keeps_its_format(sandbox):
    _, sheet = edited(sandbox, made(orders), "", cell="D3")
    assert (sheet["D3"].value, sheet["D3"].number_format) == (None, "$0.00")


def test_appended_rows_take_the_formats_and_rules_above_them(sandbox):
    reply, sheet = edited(sandbox, made(orders), "Ink\t2026-02-01\t7\nGlue\t2026-02-02\t8")
    assert reply.startswith("Appended B5:D6 of sheet Orders")
    assert [cell.number_format for cell in sheet[6][2:5]] == ["d mmm yyyy", "$0.00", "$0.00"]
    assert str(sheet.data_validations.dataValidation[0].sqref) == "B3:B6"
    assert [str(rule.sqref) for rule in sheet.conditional_formatting] == ["D3:D6"]
    assert b"<xm:sqref>D3:D6<" in parts((sandbox / NAME).read_bytes())[SHEET]
    assert sheet.auto_filter.ref == "B2:E6"
    for remark in ("a chart reads D3:D4", "E5 would be =D5*2", "choices (Ink, Pens): B6"):
        assert remark in reply


def test_the_first_rows_under_a_header_do_not_take_its_look(sandbox):
    def headed(sheet, workbook):
        sheet.write_row("A1", ["Name", "Age"], workbook.add_format({"bold": True}))

    _, sheet = edited(sandbox, made(headed), "Ann\t41")
    assert (sheet["A2"].value, sheet["A2"].font.b) == ("Ann", False)


@pytest.mark.parametrize("place", [{}, {"cell": "A4"}])
def test_rows_under_a_table_extend_it_and_get_its_formulas(sandbox, place):
    reply, sheet = edited(sandbox, made(sales), "Glue\t5\nTape\t1", **place)
    table = sheet.tables["Sold"]
    assert (table.ref, table.autoFilter.ref) == ("A1:C5", "A1:C5")
    assert (sheet["C5"].value, sheet["C5"].number_format) == (sheet["C2"].value, "0.00")
    assert "Sales!F1: 32 | Sales!C4: 10.00 | Sales!C5: 2.00" in reply


def test_a_tables_totals_row_moves_down(sandbox):
    reply, sheet = edited(sandbox, made(totalled), "Glue\t5")
    assert [cell.value for cell in sheet["A"]] == ["Item", "Ink", "Pens", "Glue", "Total"]
    assert (sheet.tables["Sold"].ref, sheet.tables["Sold"].autoFilter.ref) == ("A1:C5", "A1:C4")
    assert "Totalled!C5: 30.00" in reply


def test_a_list_that_ends_in_totals_says_that_they_miss_the_new_rows(sandbox):
    rows = "<row><c><v>1</v></c></row><row><c><v>2</v></c></row><row><c><f>SUM(A1:A2)</f><v>3</v></c></row>"
    assert "Row 3 has totals" in edited(sandbox, with_rows(rows), "4")[0]


def prefixed(xml):
    return re.sub(rb"<(/?)(\w+[ />])", rb"<\1x:\2", xml).replace(b'xmlns="', b'xmlns:x="')


@pytest.mark.parametrize(
    "respell",
    [
        prefixed,
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb'<c (r="\w+")', rb'<c s="0" \1', xml).replace(b'"', b"'"),
        lambda xml: xml.replace(b"<c ", b'\n <!-- <c r="A1"/> --><c ').replace(b"A1*2", b"<![CDATA[A1*2]]>"),
        lambda xml: xml.decode().replace("UTF-8", "UTF-16").encode("utf-16"),
    ],
    ids=["prefixes", "no addresses", "other order and quotes", "comments and CDATA", "UTF-16"],
)
def test_sheets_as_other_programs_write_them(sandbox, respell):
    content = with_rows('<row r="1"><c r="A1"><v>1</v></c><c r="B1"><f>A1*2</f><v>2</v></c></row>')
    content = with_parts(content, lambda found: found.update({SHEET: respell(found[SHEET])}))
    reply, sheet = edited(sandbox, content, "5\né", cell="A1")
    assert list(sheet.values) == [(5, "=A1*2"), ("é", None)]
    assert "Data!B1: 10" in reply


def awkward(sheet, workbook):
    sheet.merge_range("A1:B2", "Title")
    sheet.write_array_formula("D1:D2", "{=F1:F2*2}")


def protected(sheet, workbook):
    sheet.protect()
    sheet.write("B1", 1, workbook.add_format({"locked": False}))


def quoting(sheet, workbook):
    sheet.write_formula("A1", "=Totalled!C4")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"cell": "B2"}, "hidden under the merged cell A1:B2"),
        ({"cell": "D2"}, "array formula fills D1:D2"),
        ({"cell": "A1", "sheet": "Protected"}, "protected, and A1 is locked"),
        ({"sheet": "Protected"}, "protected, and B2 is locked"),
        ({"cell": "B1", "sheet": "Totalled"}, "names a column of the table Sold"),
        ({"cell": "A4", "sheet": "Totalled"}, "is the totals row"),
        ({"sheet": "Totalled"}, "Quoting!A1 refers to C4 by address"),
        ({"sheet": "Other"}, "Its sheets: 'Awkward', 'Protected'"),
        ({"cell": "7B"}, "not an address"),
        ({"cell": "H1:H3"}, "not the shape of H1:H3"),
        ({"cell": "XFD1", "values": "a\tb"}, "past the last row or column"),
        ({"cell": "H1", "values": "x" * 32_768}, "32,767 characters"),
        ({"values": ""}, "nothing to append"),
        ({"cell": "H1", "expected_version": "0" * 12}, "has changed since"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_done_safely_is_refused_with_the_cause(sandbox, arguments, cause):
    sandbox.put(NAME, made(awkward, protected, totalled, quoting))
    assert cause in sandbox.refused("edit_cells", **{"file_path": NAME, "values": "x"} | arguments)


def test_what_excel_allows_in_such_sheets_is_allowed(sandbox):
    _, sheet = edited(sandbox, made(awkward, protected), "New\t\t\t1\n\t\t\t2", cell="A1")
    assert (sheet["A1"].value, sheet["D1"].value, sheet["D2"].value) == ("New", 1, 2)
    assert "Was: B1: 1" in sandbox.ok("edit_cells", file_path=NAME, sheet="Protected", cell="B1", values="2")


def test_a_pivot_table_is_not_written_to_and_is_named_when_its_source_changes(sandbox):
    def with_pivot(found):
        main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
        source = '<cacheSource><worksheetSource sheet="Orders" ref="B2:E4"/></cacheSource>'
        found["xl/worksheets/_rels/sheet2.xml.rels"] = links(("pivotTable", "../pivot.xml"))
        found["xl/pivot.xml"] = (
            f'<pivotTableDefinition {main} name="Spend"><location ref="A1:B3"/></pivotTableDefinition>'
        )
        found["xl/_rels/pivot.xml.rels"] = links(("pivotCacheDefinition", "cache.xml"))
        found["xl/cache.xml"] = f"<pivotCacheDefinition {main}>{source}</pivotCacheDefinition>"

    sandbox.put(NAME, with_parts(made(orders, blank), with_pivot))
    assert "is a pivot table" in sandbox.refused("edit_cells", file_path=NAME, sheet="Blank", cell="B2", values="1")
    assert "refreshes them in Excel: Spend" in sandbox.ok("edit_cells", file_path=NAME, cell="D3", values="1")
    assert "Spend" not in sandbox.ok("edit_cells", file_path=NAME, cell="A9", values="1")


def test_edit_file_points_to_edit_cells(sandbox):
    sandbox.put(NAME, made(orders))
    assert "edit_cells" in sandbox.refused("edit_file", file_path=NAME, old_text="Ink", new_text="Glue")


def with_password(found):
    sharing = b'<fileSharing reservationPassword="CBEB"/><workbookPr'
    found["xl/workbook.xml"] = found["xl/workbook.xml"].replace(b"<workbookPr", sharing)


def with_signature(found):
    link = b'<Relationship Id="s" Type="http://x/digital-signature/origin" Target="_xmlsignatures/origin.sigs"/></Rel'
    found["_rels/.rels"] = found["_rels/.rels"].replace(b"</Rel", link)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n", "use edit_file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "encrypted, or in the old XLS format"),
        (made(blank)[:900], "damaged"),
        (with_parts(made(blank), with_password), "password"),
        (with_parts(made(blank), with_signature), "signed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_cannot_be_edited_are_refused_with_the_cause(sandbox, content, cause):
    sandbox.put(NAME, content)
    assert cause in sandbox.refused("edit_cells", file_path=NAME, values="1")


def test_a_workbook_that_excel_has_open_is_refused_naming_who_has_it(sandbox):
    sandbox.put(NAME, made(blank))
    owner = (b"\x03Ann".ljust(55) + b"\x03\x00" + "Ann".encode("utf-16-le")).ljust(165)
    sandbox.put(f"~${NAME}", owner)
    assert "Ann" in sandbox.refused("edit_cells", file_path=NAME, values="1")
