"""query_table on a large CSV and on large workbooks, beside pandas.

A first query is of a file that the server has not seen, from the request to the answer. For pandas only the read is
timed, in a process that has already imported it. Each figure is the least of some rounds.
"""

import os
import shutil
import subprocess
import time
from datetime import date, timedelta
from decimal import Decimal

import xlsxwriter

from tests.benchmarks.common import cached, print_table, python_peer, temporary_site, verdict
from tests.support.memory import at_once
from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT

PANDAS = "pandas==3.1.2", "openpyxl==3.1.5"
ROUNDS = 3
HEADER = ["id", "day", "region", "item", "units", "amount"]
REGIONS = ["North", "South", "East", "West"]
DAYS = [date(2024, 1, 1) + timedelta(offset) for offset in range(900)]
FIRST = "SELECT sum(total) FROM (SELECT region, sum(amount) AS total FROM t GROUP BY 1)"
FURTHER = "SELECT item, sum(units) FROM t WHERE day >= '2025-01-01' GROUP BY 1 ORDER BY 2 DESC LIMIT 5"
TIMED_READ = """
import sys, time, openpyxl, pandas
start = time.perf_counter()
frame = getattr(pandas, sys.argv[1])(sys.argv[2])
print(time.perf_counter() - start)
assert len(frame) == int(sys.argv[3])
"""


def cents(row):
    return row * 7919 % 1_000_000


def rows(count):
    for row in range(count):
        yield row, DAYS[row * 7 % 900], REGIONS[row % 4], f"Item {row * 31 % 5000}", row * 13 % 50, cents(row) / 100


def write_workbook(path, count):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Sales")
        sheet.set_column(1, 1, 12, book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.set_column(5, 5, 12, book.add_format({"num_format": "$#,##0.00"}))
        for index, values in enumerate([HEADER, *rows(count)]):
            sheet.write_row(index, 0, values)


def make(folder):
    with (folder / "3000000.csv").open("w") as file:
        file.write(",".join(HEADER) + "\n")
        file.writelines("{},{},{},{},{},{:.2f}\n".format(*values) for values in rows(3_000_000))
    for count in 300_000, 1_000_000:
        write_workbook(folder / f"{count}.xlsx", count)


def exact_sum(count):
    return str(Decimal(sum(map(cents, range(count)))).scaleb(-2))


def timed(client, name, sql):
    start = time.perf_counter()
    text = client.ok("query_table", file_path=f"data/{name}", sql=sql)
    return time.perf_counter() - start, text


def compare(site, client, name, reader, first_goal, further_goal):
    path, count = site.root / "data" / name, int(name.partition(".")[0])
    command = [python_peer("pandas", *PANDAS), "-c", TIMED_READ, reader, path, str(count)]
    theirs, firsts, furthers = [], [], []
    for _ in range(ROUNDS):
        theirs.append(float(subprocess.check_output(command)))
        os.utime(path)  # a new version, which the cache does not have
        seconds, text = timed(client, name, FIRST)
        assert text.split("\n")[1] == exact_sum(count), text
        firsts.append(seconds)
        furthers.append(timed(client, name, FURTHER)[0])
    yield [f"{count:,} rows, pandas.{reader}", f"{min(theirs):.2f} s", "", ""]
    for what, seconds, goal in ("first", min(firsts), first_goal), ("further", min(furthers), further_goal):
        ratio = min(theirs) / seconds
        yield [
            f"  query_table, {what} query",
            f"{seconds:.3f} s",
            f"{ratio:.2f}x",
            f"{goal}x: {verdict(ratio >= goal)}",
        ]


def peak(server, what, calls, expected):
    start = time.perf_counter()
    replies, megabytes = at_once(server, [(f"user{number}", *call) for number, call in enumerate(calls)])
    assert all(expected in reply.text for reply in replies), [reply.text[:200] for reply in replies]
    return [
        what,
        f"{time.perf_counter() - start:.1f} s",
        f"{megabytes:.0f} MB",
        f"1100 MB: {verdict(megabytes <= 1100)}",
    ]


def main():
    with temporary_site() as site:
        shutil.copytree(cached("tables", make), site.root / "data")
        # Ignored, so that the search index does not read them at the same time.
        server = site.configure(NO_LIMITS + PATIENT + ALLOW_ALL).write({".gitignore": "data/"}).serve()
        client = server.client()
        workbook = compare(site, client, "300000.xlsx", "read_excel", 4, 20)
        print_table(
            ["Job", "Time", "Speed", "Goal"], [*workbook, *compare(site, client, "3000000.csv", "read_csv", 1, 5)]
        )

        million = {"file_path": "data/1000000.xlsx"}
        query = "query_table", million | {"sql": FIRST}
        last_row = "read_file", million | {"start_line": 1_000_002}
        sort = (
            "query_table",
            {"file_path": "data/3000000.csv", "sql": "SELECT median(amount), count(DISTINCT id) FROM t"},
        )
        print_table(
            ["At once", "Time", "Peak of the whole server", "Goal"],
            [
                peak(server, "A first query of 1,000,000 rows of XLSX", [query], exact_sum(1_000_000)),
                peak(server, "read_file of its last row", [last_row], "A1000001: 999999"),
                peak(server, "Four medians of 3,000,000 rows", [sort] * 4, ",3000000"),
            ],
        )
