"""Workbooks, Parquet and JSON Lines."""

import io
import struct
from datetime import date

import duckdb
import openpyxl
import pytest
import xlsxwriter

from tests.support.samples import make_pdf, make_xlsx, saved
from tests.support.workbooks import make_xlsb, resaved, wide


def report():
    """At B3 under a title, with merged names and labels, a hidden row, formats, an error and a total."""
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Figures for the board"])
    sheet = book.create_sheet("Q1 sales")
    rows = [
        ["Sales in the first quarter"],
        [],
        ["Region", "Order", None, "Money", None],
        [None, "Zip", "Day", "Amount", "Share"],
        ["North", 501, date(2026, 1, 5), 0.1, 0.125],
        [None, 10115, date(2026, 2, 6), 0.2, 0.5],
        ["South", 20095, date(2026, 3, 7), 1000.7, "#DIV/0!"],
        ["Total", None, None, 1001, None],
    ]
    for row in rows:
        sheet.append([None, *row])
    for area in ("B1:F1", "B3:B4", "C3:D3", "E3:F3", "B5:B6"):
        sheet.merge_cells(area)
    for row in range(5, 9):
        for column, code in zip("CEF", ("00000", "$#,##0", "0%"), strict=True):
            sheet[f"{column}{row}"].number_format = code
    sheet.row_dimensions[6].hidden = True
    return saved(book)


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_report_gives_its_stored_values_and_names_what_was_left_out(ask, kind, tmp_path):
    content = report() if kind == "xlsx" else resaved(report(), "report.xlsx", kind, tmp_path)
    sql = "SELECT Region, sum(Amount), min(Zip), max(Day), sum(Share) FROM t GROUP BY 1 ORDER BY 1"
    answer = ask(content, sql, f"report.{kind}")
    assert answer.rows == [
        ["North", "0.3", "00501", "2026-02-06", "0.625"],
        ["South", "1000.7", "20095", "2026-03-07", ""],
    ]
    for note in ("totals: row 8", "included here: row 6", '"#DIV/0!" in row 7', "merged cells", "12% is 0.12"):
        assert note in answer.notes


def test_xlsb_is_a_table_too(ask):
    rows = {0: [(0, 0, 6, wide("n"))], 1: [(0, 0, 5, struct.pack("<d", 1.5))], 2: [(0, 0, 5, struct.pack("<d", 2))]}
    assert ask(make_xlsb(rows), "SELECT sum(n) FROM t", "a.xlsb").row == ["3.5"]


def test_a_merged_amount_counts_once(ask):
    book = openpyxl.Workbook()
    for row in (["order", "item", "shipping"], [1, "a", 9.5], [None, "b", None], [2, "c", 3]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("C2:C3")
    answer = ask(saved(book), 'SELECT sum(shipping), count("order") FROM t', "a.xlsx")
    assert answer.row == ["12.5", "3"]
    assert "counted once" in answer.notes


def test_formulas_with_no_value_are_never_taken_for_zero(ask, refusal):
    content = make_xlsx({"S": [["item", "some", "all"], ["a", 5, "=B2*2"], ["b", "=B2+1", "=B3*2"]]})
    assert "formulas with no stored value in row 3" in ask(content, 'SELECT sum("some") FROM t', "a.xlsx").notes
    assert "formulas with no stored value in rows 2-3" in refusal(content, 'SELECT sum("all") FROM t', "a.xlsx")


def test_a_stored_number_is_never_ambiguous_but_a_typed_one_can_be(ask, refusal):
    content = make_xlsx({"S": [["stored", "typed"], [1.234, "1.234"], [2.345, "2.345"]]})
    assert "decimal_comma" in refusal(content, "SELECT sum(typed) FROM t", "a.xlsx")
    assert ask(content, "SELECT sum(stored), sum(typed) FROM t", "a.xlsx", decimal_comma=True).row == ["3.579", "3579"]


def test_sheets_go_by_their_names(ask, refusal):
    content = make_xlsx({"Orders": [["id", "n"], [1, 5], [2, 7]], "Price list": [["id", "price"], [1, 2], [2, 3]]})
    answer = ask(content, 'SELECT sum(n * price) FROM orders JOIN "Price list" USING (id)', "a.xlsx")
    assert answer.row == ["31"]
    assert 't is sheet "Orders"; there is also "Price list"' in ask(content, "FROM t", "a.xlsx").notes
    assert ask(content, "SELECT sum(price) FROM t", "a.xlsx", sheet="price list").row == ["5"]
    assert ask(content, "SELECT count(*) FROM t, Orders", "a.xlsx", sheet="Price list", header_row=0).row == ["6"]
    assert 'It has "Orders", "Price list"' in refusal(content, "FROM t", "a.xlsx", sheet="Prices")


@pytest.mark.parametrize("has_inline_texts", [False, True])
def test_rows_that_break_the_pattern_of_a_long_sheet_are_read_like_the_rest(ask, client, has_inline_texts):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": has_inline_texts}) as book:
        sheet, day = book.add_worksheet(), book.add_format({"num_format": "dd/mm/yyyy"})
        sheet.write_row(0, 0, ["item", "day", "amount"])
        for row in range(1, 9001):
            if 5000 <= row < 5003:
                sheet.set_row(row, options={"hidden": True})
            sheet.write(row, 0, "R&D <new>" if row % 1000 == 0 else f"é{row % 5}")
            sheet.write(row, 1, 46023 + row % 30, day)
            if row % 7:
                sheet.write(row, 2, row * 0.1)
    answer = ask(file.getvalue(), "SELECT sum(amount), count(*) FILTER (item = 'R&D <new>'), max(day) FROM t", "a.xlsx")
    assert answer.row == [str(sum(row for row in range(9001) if row % 7) / 10), "9", "2026-01-30"]
    assert "rows 5001-5003" in answer.notes
    text = client.ok("read_file", file_path="a.xlsx", start_line=5004, max_lines=2)
    assert "[hidden row] A5003: é2 | B5003: 2026-01-23 | C5003: 500.2\n5005\tA5004: é3" in text


def test_parquet_keeps_its_own_types(ask, tmp_path):
    duckdb.execute(f"COPY (SELECT '007' code, 1.10 + n amount, [n] list FROM range(3) r(n)) TO '{tmp_path}/a.parquet'")
    answer = ask((tmp_path / "a.parquet").read_bytes(), "SELECT _row, * FROM t WHERE amount > 3", "a.parquet")
    assert answer.row == ["3", "007", "3.10", "[2]"]


def test_json_lines_give_a_column_for_each_key(ask):
    content = '{"id": "007", "cost": {"net": 0.1}}\n\n{"cost": {"net": 0.2}, "tags": ["a", 1.50], "id": "8"}\n{"id": '
    answer = ask(content, 'SELECT min(id), sum("cost.net"), max(tags), max(_row) FROM t', "a.jsonl")
    assert answer.row == ["007", "0.3", '["a",1.50]', "3"]
    assert "not a JSON object: row 4" in answer.notes
    assert ask('[\n{"n": 1},\n{"n": 2}\n]', "SELECT sum(n) FROM t", "a.json").row == ["3"]


def test_an_export_that_only_has_the_name_of_a_workbook_is_read_as_text(ask):
    assert ask("item\tn\na\t1\nb\t2\n", "SELECT sum(n) FROM t", "export.xls").row == ["3"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", b"\x89PNG\r\n\x1a\n" + bytes(100), "neither text nor a workbook"),
        ("a.xlsx", make_xlsx({"S": [[1]]})[:300], "damaged"),
        ("a.parquet", b"PAR1" + bytes(100), "damaged"),
        ("a.xls", "<html><table><tr><td>1", "web page"),
        ("a.pdf", make_pdf(["a,b"]), "read_file"),
    ],
    ids=range(6),
)
def test_what_is_no_table_is_refused_with_the_cause(refusal, name, content, cause):
    assert cause in refusal(content, "FROM t", name)
