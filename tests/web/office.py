"""A small office's files, for looking at."""

from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, Spacer, Table

from tests.support.pdfs import flowed
from tests.support.samples import make_docx, make_image, make_xlsx

NOTICE = "Either party may end this lease after the first year by giving three months' written notice."
HANDBOOK = """# Staff handbook

This page answers the questions that come up most. The [lease](../contracts/Office%20lease.pdf) has the rest.

## Leave

- Everybody has **25 days** a year, beside public holidays.
- Up to five unused days carry over, and lapse on 31 March.

| Years of service | Extra days |
|---|--:|
| 2 | 1 |
| 5 | 3 |

> Ask at least two weeks ahead.

```
leave request --from 2026-08-03 --days 10
```
"""


def _lease():
    styles = getSampleStyleSheet()
    styles["BodyText"].fontSize, styles["BodyText"].leading = 12, 17

    def clause(title, *texts):
        return [Paragraph(title, styles["Heading2"]), *(Paragraph(text, styles["BodyText"]) for text in texts)]

    rents = [["Period", "Rent a month", "Service charge"], ["Year 1", "4,200.00", "380.00"]]
    rents += [["Year 2", "4,326.00", "390.00"], ["Year 3", "4,456.00", "400.00"]]
    return flowed(
        Paragraph("Office lease", styles["Title"]),
        *clause("1. Premises", "The landlord lets the second floor to the tenant, for use as an office."),
        PageBreak(),
        *clause("2. Rent", "The rent is due on the first working day of each month, together with the service charge."),
        Spacer(0, 14),
        Table(rents, 130, style=[("GRID", (0, 0), (-1, -1), 0.5, "grey"), ("FONTSIZE", (0, 0), (-1, -1), 11)]),
        *clause("3. Ending the lease", NOTICE, "The tenant returns the premises clean, empty and with all keys."),
        *clause("4. Deposit", "The deposit is two months' rent. It is repaid within 30 days of the end of the lease."),
        PageBreak(),
        *clause("5. Repairs", "The landlord keeps the roof, the walls and the heating in good order."),
    )


def office_files():
    costs = [["Item", "Supplier", "Due", "Amount"]]
    costs += [[f"Order {number}", "Paper and ink", f"2026-03-{number:02}", 37.5 * number] for number in range(1, 13)]
    return {
        "contracts/Office lease.pdf": _lease(),
        "contracts/Cleaning.docx": make_docx(["# Cleaning", "Twice a week.", [["Item", "Fee"], ["Windows", "$90"]]]),
        "team/Handbook.md": HANDBOOK,
        "team/Budget 2026.xlsx": make_xlsx({"Costs": costs, "Notes": [["None yet"]]}),
        "team/Floor plan.png": make_image((500, 260), "PNG"),
        "team/Minutes/2026-01.txt": "".join(f"Item {number} was agreed.\n" for number in range(1, 900)),
        f"team/{'A long name ' * 9}.bin": b"\0\1",
    }
