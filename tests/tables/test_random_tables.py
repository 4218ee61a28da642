"""Random tables in random local styles, against exact arithmetic. TABLE_SEEDS=2000 tries more of them."""

import csv
import io
import os
import random
from datetime import date, timedelta
from decimal import Decimal

import openpyxl
import pytest

from tests.support.samples import saved

REGIONS = ["North", "Süd", "East, far", 'The "West"', "Côte; Nord"]
DATES = {"%Y-%m-%d": None, "%d %b %Y": None, "%B %d, %Y": None, "%d.%m.%Y": True, "%d/%m/%y": True, "%m/%d/%Y": False}
MARKS = [("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), ("\u00a0", ",")]
CUT = date(2026, 7, 1)


class Style:
    def __init__(self, rng):
        self.rng = rng
        self.group, self.point = rng.choice(MARKS)
        self.currency = rng.choice(["{}", "{}", "{} €", "CHF {}", "${}" if self.point == "." else "€{}"])
        self.negative = rng.choice(["-{}", "({})", "{}-"])
        self.date = rng.choice(list(DATES))
        self.is_workbook = rng.random() < 0.3
        self.stores_values = self.is_workbook and rng.random() < 0.6

    def amount(self, value):
        if self.stores_values:
            return float(value)
        text = self.currency.format(f"{abs(value):,f}".translate({ord(","): self.group, ord("."): self.point}))
        return self.negative.format(text) if value < 0 else text

    def day(self, value):
        return value if self.stores_values else value.strftime(self.date)

    def lay_out(self, records):
        rng = self.rng
        order = rng.sample(range(4), 4)
        rows = [["region", "code", "day", "amount"]]
        has_subtotals = rng.random() < 0.25
        for region in sorted({record[0] for record in records}):
            own = [record for record in records if record[0] == region]
            rows += [[region, code, self.day(day), self.amount(amount)] for _, code, day, amount in own]
            if has_subtotals:
                rows.append([f"{region} Total", "", "", self.amount(sum(record[3] for record in own))])
            if rng.random() < 0.2:
                rows.append([""] * 4)
        if rng.random() < 0.5:
            label = rng.choice(["Total", "Grand total:", "Summe", ""])
            rows.append([label, "", "", self.amount(sum(record[3] for record in records))])
        above = rng.choice([[], [], [["Sales report"], []], [[], []], [["Account:", "4711"], ["Owner:", "Ann"], []]])
        below = rng.choice([[], [], [[], ["Source: the ledger"]]])
        left = [""] * rng.choice([0, 0, 1])
        return [left + row for row in (*above, *([row[index] for index in order] for row in rows), *below)]

    def save(self, rows):
        if self.is_workbook:
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append([None if value == "" else value for value in row])
            return "random.xlsx", saved(book)
        rng, text = self.rng, io.StringIO()
        if rng.random() < 0.5:  # as a spreadsheet saves it
            rows = [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]
        quoting, end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
        separator = rng.choice(";\t|" if self.point == "," else ",;\t|")
        csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
        return "random.csv", text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("seed", range(int(os.environ.get("TABLE_SEEDS", 80))))
def test_the_answer_is_exact_or_the_refusal_names_what_settles_it(shared_site, client, query, seed):
    rng = random.Random(seed)
    decimals, largest = rng.choice([0, 2, 2, 3]), 10 ** rng.randint(4, 11)
    records = [
        (
            rng.choice(REGIONS),
            f"{rng.randrange(1000):05}",
            date(2026, 1, 1) + timedelta(rng.randrange(365)),
            Decimal(rng.randint(-largest // 4, largest)).scaleb(-decimals),
        )
        for _ in range(rng.choice([2, 3, 5, 12, 40, 700]))
    ]
    style = Style(rng)
    name, content = style.save(style.lay_out(records))
    shared_site.write({name: content})

    sql = f"SELECT region, sum(amount), count(*) FILTER (day < '{CUT}'), min(code) FROM t GROUP BY 1 ORDER BY 1"
    truths = {"day_first": DATES[style.date], "decimal_comma": style.point == ","}
    settled = {}
    while (reply := client.call("query_table", file_path=name, sql=sql, **settled)).is_error:
        named = [parameter for parameter in truths if f"Pass {parameter}=" in reply.text and parameter not in settled]
        assert named, reply.text
        settled[named[0]] = truths[named[0]]

    expected = []
    for region in sorted({record[0] for record in records}):
        _, codes, days, amounts = zip(*(record for record in records if record[0] == region), strict=True)
        expected.append((region, sum(amounts), sum(day < CUT for day in days), min(codes)))
    rows = query(name, sql, **settled).rows
    assert [(region, Decimal(total), int(count), code) for region, total, count, code in rows] == expected
