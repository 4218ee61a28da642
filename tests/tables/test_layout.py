"""Which rows and columns of a file are its table."""

import pytest

ROWS = "North,2026-01-05,10.25\nNorth,2026-02-06,20.50\nSüd,2026-03-07,31.00\nSüd,2026-04-08,8.25\n"
HEADER = "region,day,amount\n"
CLEAN = HEADER + ROWS
NORTH, SOUTH = ROWS[: ROWS.index("Süd")], ROWS[ROWS.index("Süd") :]
SQL = "SELECT region, sum(amount), count(*) FILTER (day > '2026-01-31') FROM t GROUP BY 1 ORDER BY 1"
EXPECTED = [["North", "30.75", "1"], ["Süd", "39.25", "2"]]

# How it was saved, and what a note must say.
SAVED = {
    "clean": (CLEAN, ""),
    "semicolons and decimal commas": (CLEAN.replace(",", ";").replace(".", ","), ""),
    "tabs in UTF-16": (CLEAN.replace(",", "\t").encode("utf-16"), ""),
    "bars": (CLEAN.replace(",", " | "), ""),
    "a byte order mark and CRLF": (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), ""),
    "CR": (CLEAN.replace("\n", "\r"), ""),
    "Windows-1252": (f"Umsätze für März\n{CLEAN}".encode("cp1252"), "encoding was guessed"),
    "a separator line": ("sep=;\n" + CLEAN.replace(",", ";"), ""),
    "empty rows": (HEADER + NORTH + "\n,,\n" + SOUTH + ",,\n", ""),
    "from B3": (",,,\n,,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()), ""),
    "a title": ("Sales, first half\n\n" + CLEAN, 'above the table: row 1 ("Sales first half")'),
    "details above": ("Account:,4711\nPeriod:,2026\n" + CLEAN, "above the table: rows 1-2"),
    "two header rows": ("Where,Sale,\n" + CLEAN, "above the table: row 1"),
    "units": (HEADER + ",,EUR\n" + ROWS, "as units: row 2"),
    "a repeated header": (HEADER + NORTH + HEADER + SOUTH, "repeats of the header: row 4"),
    "a footnote": (CLEAN + "\nPrepared by finance\n", "below the table: row 7"),
    "a total": (CLEAN + "Total,,70.00\n", 'as totals: row 6 ("Total")'),
    "a total in the column of dates": (CLEAN + ",Summe:,70.00\n", "as totals: row 6"),
    "a total on top": (HEADER + "Total,,70.00\n" + ROWS, "as totals: row 2"),
    "a total with no label": (CLEAN + ",,70.00\n", "as totals: row 6"),
    "a total that is out of date": (CLEAN + "Total,,65.00\n", "do not add up to the file's own total in row 6"),
    "a total and an average": (CLEAN + "Total,,70.00\nAverage,,17.50\n", "as totals: rows 6-7"),
    "subtotals": (f"{HEADER}{NORTH}North Total,,30.75\n{SOUTH}Süd Total,,39.25\nGrand Total,,70\n", "rows 4, 7-8"),
    "subtotals with no labels": (f"{HEADER}{NORTH},,30.75\n{SOUTH},,39.25\n", "as totals: rows 4, 7"),
    "a second table": (CLEAN + "\nowner,since,budget\nAnn,2020-01-01,900\n", "Pass header_row=7"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_gives_the_answer_of_a_clean_one(ask, way):
    content, note = SAVED[way]
    answer = ask(content, SQL)
    assert answer.rows == EXPECTED
    assert note in answer.notes if note else not answer.notes


def test_a_company_called_total_is_no_total(ask):
    answer = ask("company,sales\nShell,400\nTotal,250\nBP,310\nTotal Wine,12\n", "SELECT sum(sales) FROM t")
    assert answer.row == ["972"]
    assert "Included, but may be totals: rows 3, 5" in answer.notes


def test_a_last_row_that_adds_up_by_chance_stays(ask):
    assert ask("name,n\na,1\nb,2\nc,3\nd,6\n", "SELECT sum(n) FROM t").row == ["12"]


@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_total_under_a_name_of_its_own_is_found_by_its_sum(ask, place):
    rows = ["London,1204\n", "Kent,977\n", "Devon,3051\n", "Essex,12\n"]
    rows.insert(place, "England,5244\n")
    answer = ask("area,visits\n" + "".join(rows), "SELECT sum(visits) FROM t")
    assert answer.row == ["5244"]
    assert f"as totals: row {place + 2}" in answer.notes


def test_a_rounded_total_under_a_name_of_its_own_is_pointed_out(ask):
    answer = ask("area,visits\nEngland,5245\nLondon,1204\nKent,977\nDevon,3063\n", "SELECT sum(visits) FROM t")
    assert "may be totals: row 2" in answer.notes


def test_a_great_many_rows_with_no_text_are_ordinary_rows(ask):
    answer = ask("remark,a,b\nfirst,1,1\n" + ",1,2\n" * 300_000, "SELECT sum(a) FROM t")
    assert answer.row == ["300001"]


def test_totals_can_be_queried_apart(ask):
    assert ask(SAVED["a total"][0], "SELECT _row, amount FROM t_totals").row == ["6", "70.00"]


def test_header_row_picks_the_table(ask, refusal):
    content = SAVED["a second table"][0]
    assert ask(content, "FROM t", header_row=7).row == ["Ann", "2020-01-01", "900"]
    assert "row is empty" in refusal(content, "FROM t", header_row=6)
    assert ask("a,b\nc,d\n", "SELECT A FROM t", header_row=0).rows == [["a"], ["c"]]


def test_a_table_with_no_header_keeps_its_first_row(ask):
    answer = ask(ROWS, "SELECT sum(C) FROM t")
    assert answer.row == ["70.00"]
    assert "No header" in answer.notes


def test_years_can_be_column_names(ask):
    assert ask("region,2025,2026\na,5,6\nb,7,9\n", 'SELECT sum("2026") FROM t').row == ["15"]


def test_blank_and_repeated_names_are_made_distinct(ask):
    assert ask("id,,Amount,amount,_row\n1,x,2,3,4\n", "FROM t").header == ["id", "B", "Amount", "amount_2", "_row_2"]
    grouped = ",Plan,,Actual,\nitem,units,cost,units,cost\nbolt,1,2,3,4\nnut,5,6,7,9\n"
    assert ask(grouped, "FROM t").header == ["item", "Plan units", "Plan cost", "Actual units", "Actual cost"]


def test_one_column_of_decimal_commas_is_one_column(ask):
    assert ask("amount\n1,5\n2,25\n3\n", "SELECT sum(amount) FROM t").row == ["6.75"]


def test_row_is_the_line_that_read_file_shows(ask):
    content = 'name,note\na,"two\nlines"\n\nb,"say ""hi"""\n'
    assert ask(content, "SELECT _row, note FROM t").rows == [["2", "two\nlines"], ["5", 'say "hi"']]


def test_a_row_with_too_many_cells_is_named(ask):
    answer = ask("name,amount\n" + "Ann,1\n" * 9 + "Lee, Bob,2\n", "SELECT count(*) FROM t")
    assert answer.row == ["10"]
    assert "wrong columns in 1 row" in answer.notes


@pytest.mark.parametrize("end", ["", '"d",4\ne,5\n'])
def test_a_quote_that_would_swallow_rows_is_refused(refusal, end):
    assert "line 2 is not closed" in refusal('name,n\n"a,1\nb,2\nc,3\n' + end, "SELECT sum(n) FROM t")


LARGE = "".join(f"{n},2026-01-{n % 28 + 1:02},Item {n % 7},{n}.25\n" for n in range(60_000))
LARGE_SUM = sum(range(60_000)) + 15_000


@pytest.mark.parametrize(
    ("between", "count"),
    [
        *(("", 0), ("\n", 0), (",,,\n", 0), ("id,day,item,amount\n", 0), (f",,Total,{LARGE_SUM}\n", 0)),
        *(("7,2026-01-01\n", 1), ('7,2026-01-01,"a\nb",\n', 1), ("7,1 Jan 2026, x ,n/a\n", 1)),
    ],
)
def test_a_large_file_is_read_like_a_small_one(ask, between, count):
    content = f"Export\nid,day,item,amount\n{LARGE}{between}8,2026-02-01,last,(0.50)\n"
    answer = ask(content, "SELECT count(*), sum(amount), max(_row), last(item) FROM t")
    assert answer.row == [str(60_001 + count), f"{LARGE_SUM - 0.5:.2f}", str(content.count("\n")), "last"]
