"""edit_cells: no formula keeps a value that an edit has outdated, and the new ones are those of LibreOffice."""

import random

import pytest

from foldergate.formats.sheet_edits.functions import CALCULATED
from tests.support.edited_workbooks import (
    changed_parts,
    disagreements,
    made,
    opened,
    parts,
    recalculated,
    stored_values,
    with_parts,
    with_rows,
)

NAME = "book.xlsx"
OLD = 987_654  # the stored value of every formula before an edit


def with_formulas(formulas):
    """They fill column A of the sheet Sums. The sheet Data has 1, 2, 3 in A1:A3 and B1:B3."""

    def data(sheet, workbook):
        sheet.write_column("A1", [1, 2, 3])
        sheet.write_column("B1", [1, 2, 3])
        workbook.define_name("Rate", "=Data!$B$2")
        workbook.define_name("Twice", "=Rate*2")
        workbook.define_name("Beside", "=Data!B1")

    def sums(sheet, workbook):
        workbook.define_name("Sums!Local", "=Data!$B$1:$B$3")
        for row, formula in enumerate(formulas):
            sheet.write_formula(row, 0, formula, None, OLD)

    return made(data, sums)


def test_a_dependent_formula_has_its_new_value_or_none_and_the_others_keep_theirs(sandbox):
    expected = {
        "=Data!B2": 10,
        "=A1+1": 11,
        "=SUM(Data!B:B)": 14,
        "=SUM('Data'!2:2)": 12,
        "=Twice": 20,
        "=SUM(Local)": 14,
        "=A1-10": 0,
        '=IF(A1/100+0.2=0.3,"even","odd")': "even",
        "=1/(A1-10)": "#DIV/0!",
        "=_xlfn.XLOOKUP(2,Data!A1:A3,Data!B1:B3)": 10,
        "=VLOOKUP(2.5,Data!A1:B3,2)": 10,
        "{=MAX(IF(Data!A1:A3>1,Data!B1:B3))}": 10,
        '=TEXT(Data!B2,"0.0")': None,
        "=IFERROR(A13,0)": None,
        '=INDIRECT("Data!B"&2)': None,
        "=OFFSET(Data!A1,1,1)": None,
        "=SUM(Data!A1:INDEX(Data!C:C,1))": None,
        '=SUMIF(Data!A1:A3,">0",Data!B1)': None,
        "=SUM(Data:Data!B2)+Macro(1)": None,
        "=SUM(Data!A1:A3*Data!B1:B3)": None,
        "=MATCH(3,Data!B1:B3)": None,
        "=Beside": None,
        "=A23+Data!B2": None,
        "=Data!B2+[1]Other!A1": None,
        "=Data!A2": OLD,
        '=TEXT(Data!B3,"B2")': OLD,
    }
    path = sandbox.put(NAME, with_formulas(expected))
    reply = sandbox.ok("edit_cells", file_path=NAME, cell="B2", values="10")
    values = stored_values(path.read_bytes())
    assert {formula: values.get(f"Sums!A{row}") for row, formula in enumerate(expected, 1)} == expected
    assert "12 formulas, in Sums!A13 | " in reply
    text = sandbox.ok("read_file", file_path=NAME)
    assert "A7: 0\n" in text
    assert "A14: =IFERROR(A13,0) [formula with no stored value]" in text
    assert b'calcId="0"' in parts(path.read_bytes())["xl/workbook.xml"]


def test_formulas_that_never_had_a_value_are_calculated_from_what_they_read(sandbox):
    rows = "<row><c><v>1</v></c><c><f>6*7</f><v/></c><c><f>A1+B1</f></c><c><f>TODAY()</f></c><c><f>A1+D1</f></c></row>"
    path = sandbox.put(NAME, with_rows(rows))
    sandbox.ok("edit_cells", file_path=NAME, cell="A1", values="2")
    assert stored_values(path.read_bytes()) == {"Data!A1": 2, "Data!C1": 44}


def test_every_cell_of_an_outdated_array_loses_its_value(sandbox):
    array = '<c><f t="array" ref="B1:B2">A1:A2*2</f><v>2</v></c>'
    rows = f"<row><c><v>1</v></c>{array}</row><row><c><v>2</v></c><c><v>4</v></c><c><f>B2</f><v>4</v></c></row>"
    path = sandbox.put(NAME, with_rows(rows))
    sandbox.ok("edit_cells", file_path=NAME, cell="A2", values="5")
    assert stored_values(path.read_bytes()) == {"Data!A1": 1, "Data!A2": 5}


def test_replacing_the_first_cell_of_a_shared_formula_keeps_the_others(sandbox):
    def with_chain(found):
        link = b'<Relationship Id="c" Type="http://x/calcChain" Target="calcChain.xml"/></Rel'
        found["xl/_rels/workbook.xml.rels"] = found["xl/_rels/workbook.xml.rels"].replace(b"</Rel", link)
        found["xl/calcChain.xml"] = b'<calcChain><c r="B1" i="1"/></calcChain>'

    first, copy = '<f t="shared" ref="B1:B3" si="0">A1+$A$1&amp;"A1"</f>', '<f t="shared" si="0"/>'
    rows = "".join(f'<row><c><v>1</v></c><c t="str">{formula}<v>2A1</v></c></row>' for formula in (first, copy, copy))
    path = sandbox.put(NAME, with_parts(with_rows(rows), with_chain))
    assert "Recalculated: Data!B3: 6A1" in sandbox.ok("edit_cells", file_path=NAME, cell="A3", values="5")
    sandbox.ok("edit_cells", file_path=NAME, cell="B1", values="9")
    assert [cell.value for cell in opened(path.read_bytes()).active["B"]] == [9, '=A2+$A$1&"A1"', '=A3+$A$1&"A1"']
    assert not any(b"calcChain" in part for part in parts(path.read_bytes()).values())


def test_a_typed_formula_is_stored_as_excel_stores_it(sandbox):
    path = sandbox.put(NAME, with_formulas([]))
    values = '=xlookup(2,a1:a3,b1:b3)\t=SUM(A1:A3*B1:B3)\t=TEXTJOIN("<",TRUE,A1:A3)'
    reply = sandbox.ok("edit_cells", file_path=NAME, cell="D1", values=values, formulas=True)
    assert "Recalculated: Data!D1: 2 | Data!E1: 14" in reply
    sheet = opened(path.read_bytes()).active
    assert sheet["D1"].value == "=_xlfn.XLOOKUP(2,A1:A3,B1:B3)"
    assert (sheet["E1"].value.t, sheet["F1"].value) == ("array", '=_xlfn.TEXTJOIN("<",TRUE,A1:A3)')


def test_a_typed_formula_that_gives_a_date_shows_one(sandbox):
    sandbox.put(NAME, with_formulas([]))
    reply = sandbox.ok("edit_cells", file_path=NAME, cell="D1", values="=E1+30\t2026-01-01\t=E1-E1", formulas=True)
    assert "Data!D1: 2026-01-31 | Data!F1: 0" in reply


def test_a_very_long_formula_does_not_stop_an_edit(sandbox):
    path = sandbox.put(NAME, with_formulas(["=" + "+".join(["Data!A1"] * terms) for terms in (50, 200, 1000)]))
    sandbox.ok("edit_cells", file_path=NAME, cell="A1", values="2")
    values = stored_values(path.read_bytes())
    assert values["Sums!A1"] == 100
    assert values.get("Sums!A2", 400) == 400
    assert values.get("Sums!A3", 2000) == 2000


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("=SUM(A1", "not closed"),
        ("=SUM(A1;A2)", "commas between arguments"),
        ("=cmd|'/c calc'!A1", "not a valid formula"),
        ("=IF(A1)", "IF cannot take 1"),
        ("=Other!A1", "no sheet named 'Other'"),
        ("=Ratio*2", "nothing named Ratio"),
        ("=[other.xlsx]Data!A1", "another workbook"),
        ("=WEBSERVICE(A1)", "outside the workbook"),
        ("=UNIQUE(A1:A3)", "several cells"),
        ("=A1:A3*2", "several cells"),
    ],
)
def test_a_formula_that_excel_would_not_take_as_meant_is_refused(sandbox, formula, cause):
    sandbox.put(NAME, with_formulas([]))
    assert cause in sandbox.refused("edit_cells", file_path=NAME, cell="D1", values=formula, formulas=True)


# In a call, n is a number, p a small positive one, t a text, d a date, m any cell, b a test and c a criterion.
# N and T are columns of numbers and of texts, and X is all the data.
CALLS = {
    "TRUE FALSE NA PI ROW COLUMN": "",
    "ABS SIGN EXP INT TRUNC": "n",
    "SQRT LN LOG10": "p",
    "NOT": "b",
    "ISBLANK ISNUMBER ISTEXT ISERROR ISNA LEN UPPER LOWER TRIM": "m",
    "YEAR MONTH DAY WEEKDAY": "d",
    "LEFT RIGHT": "mp",
    "ROWS COLUMNS COUNTBLANK": "X",
    "CONCATENATE IFERROR IFNA": "mm",
    "SUM AVERAGE MIN MAX COUNT COUNTA PRODUCT MEDIAN STDEV STDEV.S STDEV.P": "Nm",
    "SUMPRODUCT": "NN",
    "AND OR": "bb",
    "POWER MOD ROUND ROUNDUP ROUNDDOWN": "np",
    "EDATE EOMONTH": "dp",
    "DAYS": "dd",
    "FIND SEARCH": "lt",
    "IF": "bmm",
    "CHOOSE": "pmmm",
    "IFS": "bmbm",
    "SUBTOTAL NPV": "pN",
    "COUNTIF": "Tc",
    "LARGE SMALL INDEX": "Np",
    "SUMIF AVERAGEIF": "TcN",
    "MATCH": "mT0",
    "RANK": "1N",
    "COUNTIFS": "TcNc",
    "SUMIFS AVERAGEIFS MAXIFS MINIFS": "NTc",
    "DATE": "ypp",
    "MID": "mpp",
    "SUBSTITUTE": "tll",
    "VLOOKUP HLOOKUP": "nXp0",
    "PMT PV FV": "ppn",
}
NUMBERS, TEXTS = ["3", "-2.5", "0", "0.1", "4.35", "", "12", "1.005"], ["apple", "Pear ", "", "APPLE", "x  y", "kiwi"]


def random_argument(rng, kind):
    row = rng.randint(2, 9)
    choices = {
        "n": [f"A{row}", f"A{row}*10"],
        "t": [f"B{row}"],
        "d": [f"C{row}"],
        "m": [f"A{row}", f"B{row}"],
        "b": [f"A{row}>1", f'B{row}="apple"', f'A{row}=""'],
        "c": ['">1"', '"apple"', '"a*"', '"<>kiwi"', '"<="&A1'],
        "p": ["1", "2", "3"],
        "l": ['"a"', '"P"'],
        "y": ["2024"],
        "0": ["0", "FALSE"],
        "1": ["A1"],
        "N": ["A1:A9"],
        "T": ["B1:B9"],
        "X": ["A1:C9"],
    }
    return rng.choice(choices[kind])


def test_after_random_edits_libreoffice_calculates_the_values_that_are_stored(sandbox, tmp_path):
    rng, results = random.Random(1), {}
    shapes = {name: shape for names, shape in CALLS.items() for name in names.split()}
    assert CALCULATED.keys() - shapes.keys() == {"XLOOKUP"}  # which older versions of LibreOffice lack
    calls = [(name, [random_argument(rng, kind) for kind in shape]) for name, shape in shapes.items() for _ in "abc"]
    formulas = [f"={name}({','.join(arguments)})" for name, arguments in calls]

    def random_rows(count):
        rows = ([rng.choice(NUMBERS), rng.choice(TEXTS), f"2024-0{rng.randint(1, 9)}-28"] for _ in range(count))
        return "\n".join(map("\t".join, rows))

    sandbox.ok("write_file", file_path=NAME, content=f"7\tfig\t2024-01-31\n{random_rows(8)}")
    sandbox.ok("edit_cells", file_path=NAME, cell="E1", values="\n".join(formulas), formulas=True)
    for number in range(6):
        before = (sandbox / NAME).read_bytes()
        sandbox.ok("edit_cells", file_path=NAME, cell=f"A{rng.randint(2, 7)}", values=random_rows(rng.randint(1, 3)))
        results[f"{number}.xlsx"] = (sandbox / NAME).read_bytes()
        assert changed_parts(before, results[f"{number}.xlsx"]) <= {"xl/worksheets/sheet1.xml"}
    theirs = recalculated(results, tmp_path)
    for name, content in results.items():
        ours = stored_values(content)
        wrong = disagreements(ours, stored_values(theirs[name]))
        assert {formulas[int(cell.partition("!E")[2]) - 1]: values for cell, values in wrong.items()} == {}
        assert sum("!E" in cell for cell in ours) > 0.8 * len(formulas)
