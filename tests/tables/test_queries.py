"""The tool as a model meets it: descriptions, errors, long results, globs and joins."""

import os

import pytest

from tests.support.samples import make_xlsx, make_zip

PRICES = "Item,Unit Price,Order\nbolt,0.25,1\nnut,0.10,2\n"


def test_without_sql_it_describes_the_sheets_briefly(shared_site, client):
    rows = [[f"name {row}", row * 1.5, "03/04/2026"] for row in range(200)]
    shared_site.write({"a.xlsx": make_xlsx({"Sales": [["Customer", "Net amount", "Due"], *rows], "Old": [["x"], [1]]})})
    assert client.ok("query_table", file_path="a.xlsx").split("\n") == [
        't (a.xlsx, sheet "Sales"): 200 rows',
        "  Customer VARCHAR: name 0 | name 1 | name 2",
        '  "Net amount" DECIMAL: 0.0 | 1.5 | 3.0',
        "  Due DATE",
        '["Due" is ambiguous: "03/04/2026" can be read day first or month first. Pass day_first=true or false]',
        'sheet "Old": 1 row; x BIGINT',
    ]


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("SELECT unit_price FROM t", 'The nearest column is "Unit Price"'),
        ("SELECT t.itme FROM t", 'The nearest column is "Item"'),
        ("SELECT sum(Unit Price) FROM t", 'in double quotes: "Unit Price"'),
        ("SELECT Order FROM t", 'in double quotes: "Order"'),
        ("SELECT sum('Unit Price') FROM t", 'in double quotes: "Unit Price"'),
        ("SELECT * FROM prices", 'The tables are "t"'),
        ("SELECT sum(Item) FROM t", 'These columns are text: "Item"'),
    ],
)
def test_an_error_says_what_to_write(refusal, sql, advice):
    assert advice in refusal(PRICES, sql)


def test_a_name_in_single_quotes_does_not_pass_for_a_column(ask):
    assert 'The column is "Item"' in ask(PRICES, "SELECT count(*) FROM t WHERE 'Item' = 'nut'").notes


def test_a_long_result_is_cut_with_its_total_and_keeps_its_notes(ask):
    content = "Report\n\nid,text\n" + "".join(f"{row},{'x' * 50}\n" for row in range(5000))
    first = ask(content, "FROM t ORDER BY id")
    shown = len(first.rows)
    assert f"[{shown} of 5,000 rows" in first.notes and f"OFFSET {shown}" in first.notes
    assert "above the table" in first.notes
    assert ask(content, f"FROM t ORDER BY id OFFSET {shown}").rows[0][0] == str(shown)


def test_source_columns_are_left_out_of_a_star(ask):
    assert ask(PRICES, "SELECT * FROM t WHERE _row = 3").row == ["nut", "0.10", "2"]
    assert ask("a\nx\nx\n", "SELECT count(*) FROM (SELECT DISTINCT * FROM t WHERE _row > 0)").row == ["1"]
    assert ask(PRICES, "SELECT _file, p.* FROM t p LIMIT 1").row == ["table.csv", "bolt", "0.25", "1"]


def test_a_glob_stacks_files_in_different_styles(shared_site, query, client):
    shared_site.write(
        {
            "months/1.csv": "item,amount\na,1.50\nb,2\nTotal,3.50\n",
            "months/2.csv": "Amount;Item\n0,125;c\n",
            "months/3.xlsx": make_xlsx({"S": [["item", "amount"], ["d", 10]]}),
            "months/4.csv": "item,amount\n",
            "months/~$3.xlsx": "a lock",
            "months/notes.md": "x",
        }
    )
    answer = query("months/*", "SELECT sum(amount), count(DISTINCT _file) FROM t")
    assert answer.row == ["13.625", "3"]
    for note in ("stacks 4 files", "months/1.csv: Left out, as totals: row 4", 'not tables: "months/notes.md"'):
        assert note in answer.notes
    shared_site.write({"months/5.csv": "item,price\ne,1\n"})
    assert "months/5.csv has not" in client.error("query_table", file_path="months/*.csv", sql="FROM t")


def test_a_name_with_brackets_is_a_name(ask):
    assert ask(PRICES, "SELECT count(*) FROM t", "prices [final].csv").row == ["2"]


def test_a_second_file_is_table_u(shared_site, ask):
    shared_site.write({"stock.xlsx": make_xlsx({"S": [["Item", "n"], ["bolt", 4], ["nut", 10]]})})
    answer = ask(PRICES, 'SELECT sum(n * "Unit Price") FROM t JOIN u USING (Item)', join_path="stock.xlsx")
    assert answer.row == ["2.00"]


def test_a_change_that_keeps_the_size_and_the_time_is_seen(shared_site, ask, query):
    assert ask("n\n1\n", "FROM t").row == ["1"]
    path = shared_site.root / "table.csv"
    before = path.stat()
    path.write_text("n\n2\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert query("table.csv", "FROM t").row == ["2"]


def test_a_query_that_outgrows_a_small_helper_gets_the_large_one(ask):
    assert ask(PRICES, "SELECT count(DISTINCT md5(n::VARCHAR)) FROM range(1500000) r(n)").row == ["1500000"]


def test_tables_in_an_archive_are_queried_like_any_other(shared_site, query):
    members = {"2026/a.csv": "n\n1\n", "2026/b.xlsx": make_xlsx({"S": [["n"], [2]]})}
    shared_site.write({"pack.zip": make_zip(members)})
    assert query("pack.zip/2026/a.csv", "SELECT t.n + u.n FROM t, u", join_path="pack.zip/2026/b.xlsx").row == ["3"]
    assert query("pack.zip/2026/*", "SELECT sum(n) FROM t").row == ["3"]


@pytest.mark.parametrize("name", ["long.csv", "long.xlsx"])
def test_reading_or_outlining_a_large_table_points_here(shared_site, client, name):
    rows = [[number] for number in range(600)]
    content = make_xlsx({"S": rows}) if name.endswith("xlsx") else "1\n" * 600
    shared_site.write({name: content, "short.csv": PRICES})
    for tool in "read_file", "outline_file":
        assert f'query_table(file_path="{name}")' in client.ok(tool, file_path=name)
    assert "query_table" not in client.ok("read_file", file_path="short.csv")
