"""Everyday office jobs, each done through MCP alone and then checked in the replies or on the disk.

The calls are scripted. They use only what the request gives and what earlier replies have shown.
"""

import json
import random
import re
import zipfile
from email.message import EmailMessage

import docx
import openpyxl

from tests.benchmarks.common import print_table, temporary_site, verdict
from tests.benchmarks.documents import prose
from tests.benchmarks.meter import Meter
from tests.changes.sandbox import everything_in
from tests.support.samples import make_docx, make_pdf, make_xls, make_xlsx, make_zip
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import wait_for

MOST_CALLS = 4
INVOICE = make_pdf(["Invoice 2291 from Norsk Papir\nAmount due: 4,180.00 EUR"])
ORDERS = [(number, f"C{number % 40}", number % 97 + 1) for number in range(50_000)]
REGIONS = {f"C{number}": ("North", "South", "West")[number % 3] for number in range(40)}
CLAUSES = range(1, 121)


def contract(days):
    rng = random.Random(2)
    text = {n: f"{prose(rng, 3)} Notice under clause {n} takes {days(n)} days. {prose(rng, 3)}" for n in CLAUSES}
    return make_docx([block for n in CLAUSES for block in (f"## Clause {n}", " ".join(text[n].split()))])


def drive():
    rng = random.Random(1)
    mail = EmailMessage()
    mail["Subject"] = "Your order"
    mail.set_content("Please see the attachment.")
    mail.add_attachment(INVOICE, maintype="application", subtype="pdf", filename="2291.pdf")
    lease = [prose(rng, 45) for _ in range(30)]
    lease[16] += "\nThe tenant may sublet the premises only with written consent."
    return {
        **{f"notes/{number}.docx": make_docx([prose(rng, 30)]) for number in range(8)},
        "legal/lease.pdf": make_pdf(lease),
        "legal/draft 1.docx": contract(lambda clause: 30),
        "legal/draft 2.docx": contract(lambda clause: 30 if clause % 3 else 100 + clause),
        "mail/order.eml": mail.as_bytes(),
        "archive/2009.zip": make_zip({"rates.xls": make_xls({"Rates": {(0, 0): "Mileage allowance", (0, 1): 0.37}})}),
        "sales/orders.csv": "order,customer,amount\n" + "".join(f"{a},{b},{c}\n" for a, b, c in ORDERS),
        "sales/customers.xlsx": make_xlsx({"Customers": [["customer", "region"], *map(list, REGIONS.items())]}),
        "sales/budget.xlsx": make_xlsx({"2027": [["Item", "Cost"], ["Rent", 900], ["Power", 80], ["Sum", "=B2+B3"]]}),
        "sales/prices.md": "Desk: 200\nChair: 90\n",
        "templates/offer.docx": make_docx(["# Offer", "Dear CUSTOMER, we offer ten desks."]),
        "inbox/a.txt": "one\n",
        "inbox/b.txt": "two\n",
    }


def answer_with_source(server, root, colleague):
    """Answer a question, with a link to the page"""
    results = json.loads(server.call("search", query="are we allowed to sublet the office?"))["results"]
    return any("only with written consent" in one["text"] and "page=17" in one["url"] for one in results[:3])


def file_an_attachment(server, root, colleague):
    """Find an invoice in the mail, and file it"""
    best = json.loads(server.call("search", query="Norsk Papir invoice"))["results"][0]
    server.call("copy_file", source_path=best["id"].partition("#")[0], destination_path="invoices/Norsk Papir.pdf")
    return (root / "invoices/Norsk Papir.pdf").read_bytes() == INVOICE


def look_in_an_archive(server, root, colleague):
    """Look up a rate in an XLS inside a ZIP"""
    return "0.37" in server.call("search_files", pattern="mileage", ignore_case=True, directory="archive")


def total_by_region(server, root, colleague):
    """Total 50,000 orders by the region in a workbook"""
    paths = {"file_path": "sales/orders.csv", "join_path": "sales/customers.xlsx"}
    server.call("query_table", **paths)
    reply = server.call(
        "query_table", **paths, sql="SELECT region, sum(amount) FROM t JOIN u USING (customer) GROUP BY 1"
    )
    totals = {region: sum(c for _, b, c in ORDERS if REGIONS[b] == region) for region in REGIONS.values()}
    return all(f"{region},{total}" in reply.splitlines() for region, total in totals.items())


def compare_drafts(server, root, colleague):
    """Say what changed in 120 clauses"""
    reply = server.call("compare_files", file_path="legal/draft 1.docx", other_path="legal/draft 2.docx")
    found = re.findall(r"## Clause (\d+)\n.*\[-30-\]\{\+(\d+)\+\}", reply)
    return found == [(str(clause), str(100 + clause)) for clause in CLAUSES if clause % 3 == 0]


def redline_a_clause(server, root, colleague):
    """Change a clause as a tracked change, with a comment"""
    path = "legal/draft 1.docx"
    old = re.search(r"clause 7 takes \d+ days", server.call("search_files", pattern="clause 7 takes", directory=path))[
        0
    ]
    server.call("edit_file", file_path=path, old_text=old, new_text="clause 7 takes 45 days", comment="As agreed")
    with zipfile.ZipFile(root / path) as package:
        body, comments = package.read("word/document.xml").decode(), package.read("word/comments.xml").decode()
    return bool(re.search(r"<w:del .*?>30<.*?<w:ins .*?>45<", body)) and "As agreed" in comments


def fill_in_a_template(server, root, colleague):
    """Make an offer from a template"""
    path = "offers/Berg.docx"
    server.call("copy_file", source_path="templates/offer.docx", destination_path=path)
    placeholder = re.search(r"Dear (\w+)", server.call("read_file", file_path=path))[1]
    server.call("edit_file", file_path=path, old_text=placeholder, new_text="Ms Berg", track_changes=False)
    return docx.Document(root / path).paragraphs[1].text == "Dear Ms Berg, we offer ten desks."


def update_a_budget(server, root, colleague):
    """Change a cost, and give the new total"""
    row = re.search(r"A(\d+): Power", server.call("read_file", file_path="sales/budget.xlsx"))[1]
    reply = server.call("edit_cells", file_path="sales/budget.xlsx", cell=f"B{row}", values="125")
    return (
        "1025" in reply
        and openpyxl.load_workbook(root / "sales/budget.xlsx", data_only=True).active["B4"].value == 1025
    )


def export_and_report(server, root, colleague):
    """Make a workbook and a Word report of the best customers"""
    sql = "SELECT customer, sum(amount) AS total FROM t GROUP BY 1 ORDER BY 2 DESC LIMIT 5"
    server.call("query_table", file_path="sales/orders.csv")
    rows = server.call("query_table", file_path="sales/orders.csv", sql=sql).splitlines()[:6]
    server.call("write_file", file_path="reports/best.xlsx", content="\n".join(rows))
    table = [row.replace(",", " | ") for row in (rows[0], "---,---", *rows[1:])]
    server.call("write_file", file_path="reports/best.docx", content="\n".join(["# Best customers", "", *table]))
    best = max(sum(c for _, b, c in ORDERS if b == customer) for customer in REGIONS)
    in_report = docx.Document(root / "reports/best.docx").tables[0].cell(1, 1).text
    return openpyxl.load_workbook(root / "reports/best.xlsx").active["B2"].value == best == int(in_report)


def see_what_a_colleague_did(server, root, colleague):
    """Say what a colleague changed today"""
    colleague.ok("edit_file", file_path="sales/prices.md", old_text="90", new_text="95")
    changes = server.call("list_changes", user="bob", since="1d")
    path, version = re.search(r"edited (\S+) .*\(was (\w+)\)", changes).groups()
    return "Chair: [-90-]{+95+}" in server.call("compare_files", file_path=path, version=version)


def undo_a_tidy_up(server, root, colleague):
    """Undo a tidy-up, but not a colleague's later edit"""
    before, own = everything_in(root / "inbox"), server.client
    own.ok("move_file", source_path="inbox/a.txt", destination_path="inbox/sorted/a.txt")
    own.ok("delete_file", file_path="inbox/b.txt")
    own.ok("write_file", file_path="inbox/index.md", content="a.txt")
    colleague.ok("edit_file", file_path="inbox/sorted/a.txt", old_text="one", new_text="uno")
    server.call("undo_changes", since="1h", directory="inbox", dry_run=True)
    server.call("undo_changes", since="1h", directory="inbox")
    return everything_in(root / "inbox") == before | {"a.txt": b"uno\n"}


JOBS = [
    answer_with_source,
    file_an_attachment,
    look_in_an_archive,
    total_by_region,
    compare_drafts,
    redline_a_clause,
    fill_in_a_template,
    update_a_budget,
    export_and_report,
    see_what_a_colleague_did,
    undo_a_tidy_up,
]


def main():
    rows = []
    with temporary_site() as site:
        server = site.configure(ALLOW_ALL + NO_LIMITS).write(drive()).serve("--writable")
        client = server.client("alice")
        wait_for(lambda: "still being read" not in client.ok("search", query="lease"), 120, "the drive to be read")
        for job in JOBS:
            meter = Meter(client)
            is_right = job(meter, site.root, server.client("bob"))
            rows.append([job.__doc__, meter.calls, f"{meter.bytes:,}", verdict(is_right and meter.calls <= MOST_CALLS)])
    print_table(["Office job", "Calls", "Bytes", f"Right, in at most {MOST_CALLS} calls"], rows)
    failed = [row[0] for row in rows if row[-1] != verdict(True)]
    assert not failed, f"These office jobs failed: {failed}"
