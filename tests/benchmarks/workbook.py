"""An edit of a 100,000-row workbook through a real server, beside opening and saving it with openpyxl."""

import io
import random
from datetime import date, timedelta

import openpyxl
import psutil
import xlsxwriter

from tests.benchmarks.common import print_table, temporary_site, verdict
from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT

ROWS = 100_000


def orders(rows, with_formulas):
    """Six columns, the last of which is a formula in every row or none, and a sheet with their total."""
    rng, buffer, total = random.Random(0), io.BytesIO(), 0
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        workbook.calc_on_load = False  # the stored values are right, as in a file that Excel saved
        sheet = workbook.add_worksheet("Orders")
        sheet.write_row(0, 0, ["Order", "Date", "Customer", "Units", "Price", "Amount"])
        for row in range(1, rows + 1):
            units, price = rng.randint(1, 20), rng.randint(100, 9999) / 100
            day = date(2026, 1, 1) + timedelta(row % 365)
            sheet.write_row(row, 0, [row, day, f"Customer {rng.randint(1, 5000)}", units, price, units * price])
            if with_formulas:
                sheet.write_formula(row, 5, f"=D{row + 1}*E{row + 1}", None, units * price)
            total += units * price
        workbook.add_worksheet("Summary").write_formula("A1", "=SUM(Orders!F:F)", None, total)
    return buffer.getvalue()


def processor_time():
    """Of this process, the server and its helpers. By the clock, a busy machine would count against the helpers."""
    return sum(sum(each.cpu_times()[:4]) for each in [psutil.Process(), *psutil.Process().children(recursive=True)])


def seconds(work):
    start = processor_time()
    work()
    return processor_time() - start


def with_openpyxl(content):
    workbook = openpyxl.load_workbook(io.BytesIO(content))
    workbook["Orders"]["F50000"] = 7
    workbook.save(io.BytesIO())


def compare(site, client, label, content):
    def edit(**arguments):
        reply = client.ok("edit_cells", file_path="orders.xlsx", **arguments)
        assert "Summary!A1: " in reply, reply

    site.write({"orders.xlsx": content})
    theirs = seconds(lambda: with_openpyxl(content))
    one_cell = seconds(lambda: edit(cell="F50000", values="7"))
    new_row = seconds(lambda: edit(values="100001\t2027-01-04\tCustomer 1\t2\t3.5\t7"))
    ratio = theirs / max(one_cell, new_row)
    return [label, f"{one_cell:.2f} s", f"{new_row:.2f} s", f"{theirs:.2f} s", f"{ratio:.1f}", verdict(ratio >= 2)]


def main():
    with temporary_site() as site:
        site.configure(ALLOW_ALL + NO_LIMITS + PATIENT).write({"warm.xlsx": orders(1, with_formulas=True)})
        client = site.serve("--writable").client()
        client.ok("edit_cells", file_path="warm.xlsx", cell="D2", values="1")  # starts the helper process
        kinds = {"Values": False, "A formula in every row": True}
        rows = [compare(site, client, label, orders(ROWS, with_formulas)) for label, with_formulas in kinds.items()]
    print_table([f"{ROWS:,} rows of 6 cells", "Set a cell", "Append a row", "openpyxl", "Ratio", "At least 2"], rows)
