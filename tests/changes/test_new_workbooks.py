"""write_file makes an XLSX from CSV."""

from datetime import datetime

import pytest

from tests.support.edited_workbooks import opened

NAME = "new.xlsx"


def written(sandbox, content):
    sandbox.ok("write_file", file_path=NAME, content=content)
    return opened((sandbox / NAME).read_bytes()).active


def test_cells_are_typed_under_a_header_in_columns_that_fit(sandbox):
    long = "word " * 40
    sheet = written(sandbox, f'Code,Day,Price,Note\n007,2026-03-04,12.50,"a, ""b""\nc"\n=A1,,3.25,{long}\n')
    assert list(sheet.values)[1:] == [("007", datetime(2026, 3, 4), 12.5, 'a, "b"\nc'), ("=A1", None, 3.25, long)]
    assert (sheet["A3"].data_type, sheet["A3"].quotePrefix, sheet["C2"].number_format) == ("s", True, "0.00")
    assert (sheet["A1"].font.b, sheet["A2"].font.b, sheet.freeze_panes) == (True, False, "A2")
    assert sheet.auto_filter.ref == "A1:D3"
    assert [sheet.column_dimensions[column].width for column in "BD"] == [12, 60]
    assert sheet["D3"].alignment.wrap_text
    assert [sheet.row_dimensions[row].height for row in (1, 2, 3)] == [None, 30, 60]
    assert [cell.alignment.horizontal for cell in sheet[1]] == [None, "right", "right", None]
    sandbox.ok("edit_cells", file_path=NAME, values="008\t2026-03-05\t4")
    assert "A4: 008 | B4: 2026-03-05 | C4: 4.00" in sandbox.ok("read_file", file_path=NAME)


@pytest.mark.parametrize("content", ['a;b\r\n"1,5";2\r\n', "a\tb\n1,5\t2", '\ufeffa,b\n"1,5",2'])
def test_the_header_shows_the_separator(sandbox, content):
    assert list(written(sandbox, content).values) == [("a", "b"), ("1,5", 2)]


def test_no_content_makes_an_empty_workbook(sandbox):
    assert list(written(sandbox, "").values) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [('a,b\n"open,1\n2,3', "row 2 has a stray"), ("a\n" + "x" * 40_000, "A2 is longer"), ("," * 20_000, "16,384 col")],
    ids=["quotes", "text", "columns"],
)
def test_what_a_workbook_cannot_hold_is_refused(sandbox, content, cause):
    assert cause in sandbox.refused("write_file", file_path=NAME, content=content)
