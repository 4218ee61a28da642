"""Random edits of workbooks with tables, charts and rules, which LibreOffice then opens and calculates."""

import random

from tests.support.edited_workbooks import (
    SHEET,
    changed_parts,
    disagreements,
    made,
    orders,
    recalculated,
    sales,
    stored_values,
    totalled,
)


def test_only_the_needed_parts_change_and_libreoffice_finds_the_stored_values(sandbox, tmp_path):
    rng, results = random.Random(1), {}
    inputs = {orders: ["D3", "D4"], sales: ["B2", "B3"], totalled: ["B2", "B3"]}
    for fill, cells in inputs.items():
        before = made(fill)
        path = sandbox.put("book.xlsx", before)
        for number in range(4):
            price = str(rng.randint(1, 9999) / 100)
            edit = {"values": price, "cell": rng.choice(cells)} if number % 2 else {"values": f"007\t{price}"}
            assert "not calculated" not in sandbox.ok("edit_cells", file_path="book.xlsx", **edit)
            results[f"{fill.__name__}{number}.xlsx"] = path.read_bytes()
        assert changed_parts(before, path.read_bytes()) <= {SHEET, "xl/workbook.xml", "xl/tables/table1.xml"}
    theirs = recalculated(results, tmp_path)
    for name, content in results.items():
        ours, calculated = stored_values(content), stored_values(theirs[name])
        assert ours.keys() == calculated.keys()
        assert disagreements(ours, calculated) == {}
