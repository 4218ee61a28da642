"""What the fuzz starts from: a few texts for each language, and files from the tests' own makers."""

import tempfile
from pathlib import Path

from tests.benchmarks.office import office_files
from tests.support.compound_files import make_compound_file, outlook_message
from tests.support.contracts import AGREEMENT
from tests.support.edited_workbooks import made, orders, totalled
from tests.support.samples import make_notebook, make_pptx, make_xls, make_zip
from tests.support.workbooks import resaved

TEXTS = {
    "paths": ["src/a.py", r"src\a.py", "/./src/../.env", r"odd\x0aname", "link/a.py", "C:\\x", "cafe\u0301.txt"],
    "uris": ["file:///files/src/a.py", "file:///files/%2e%2e/%ff", "file://project/listing", "file:///files/.env"],
    "expressions": ["(144 / 12) + 2^10", "15% of 80", "log(8, 2) × −3!", "sin(30°) // 1e-3", "round(1/3, 2) % pi"],
    "patterns": [r"\bfoo\w+|(?i:ba[rz]){1,2}$", r"[[:alpha:]&&[^a-f]]\p{Greek}?\x{e9}", r"^(?P<n>a|b)*?\.\s"],
    "globs": ["**/*.{py,js}", "!src/[a-c]?*/", r"/a/**/b\*[[:digit:]]", "build/\n!*.keep\n# note"],
    "questions": [
        '"late fee" -draft in:"Board papers"',
        "-type:pdf,word after:2026-12 before:2027",
        "FY2026 租赁 aB_c",
    ],
    # The text to replace, and after the bar what replaces it.
    "word_edits": ["thirty (30)|sixty (60)", "mean it.\nNothing|mean it. Little", "$90|$95", "Signed|# End\n\nSigned"],
    # The cell, and after the bar the values.
    "cell_edits": ["B2|12\t2026-03-04\n5%\t'007", "|Tea\t3\t$4.50", 'Totalled!H1|=IF(B2>1,SUM(B2:C4),"no")&A$1'],
    "new_documents": [
        "# Title\n\n1. **a** [b](https://example.com)\n   - `c`\n\n|a|b|\n|-|-|\n|1|2|\n\n> d",
        "a,b\n1,=2",
    ],
    "tables": [
        'Sales\n\nday;price;note\n31.01.2026;1.234,50 €;"a;b"\n01.02.2026;(3,00) €;\nTotal;1.231,50 €;\n',
        "id,at,share\n007,2026-01-31T10:00Z,5%\n8,03/04/2026 1:00 PM,1e3\n",
        '[{"a": 1, "b": {"c": [2, null]}}, {"a": "x"}]',
    ],
}


def documents():
    office = office_files()
    workbook, slides = made(orders, totalled), make_pptx([("Plan", "Ship it", "Say why")])
    conversions = [(AGREEMENT, "a.docx", ("doc", "rtf", "odt", "epub", "html")), (workbook, "a.xlsx", ("ods",))]
    conversions.append((slides, "a.pptx", ("ppt",)))
    with tempfile.TemporaryDirectory() as folder:
        converted = [resaved(data, name, kind, Path(folder)) for data, name, kinds in conversions for kind in kinds]
    old_workbook = make_xls({"Costs": {(0, 0): "Rent", (0, 1): (900.5, "#,##0.00")}})
    notebook = make_notebook([("markdown", "# Title"), ("code", "print(1)", "1\n")])
    return [AGREEMENT, workbook, slides, old_workbook, notebook, office["report.pdf"], office["mail.eml"], *converted]


def containers():
    office = office_files()
    subject, text, file_name, file_data = 0x0037, 0x1000, 0x3707, 0x3701
    message = outlook_message({subject: "Terms", text: "Attached"}, [], [{file_name: "a.txt", file_data: b"a"}])
    nested = make_zip({"a/mail.eml": office["mail.eml"], "a/more.zip": make_zip({"b.txt": "b"}), "../c.txt": "c"})
    return [office["mail.eml"], make_compound_file(message), nested]


def all_seeds():
    texts = {name: [text.encode() for text in each] for name, each in TEXTS.items()}
    return texts | {"documents": documents(), "containers": containers()}
