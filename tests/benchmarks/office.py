"""A small file of each kind that an office keeps, for the benchmarks that call every tool."""

from email.message import EmailMessage

from tests.support.samples import make_docx, make_pdf, make_xlsx, make_zip


def office_files():
    report, minutes = make_pdf(["Give notice"] * 30), make_docx(["# Lease", "Give notice in writing."])
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "alice@example.com", "The terms"
    mail.set_content("They are attached.")
    mail.add_attachment(minutes, "application", "octet-stream", filename="terms.docx")
    return {
        "report.pdf": report,
        "minutes.docx": minutes,
        "budget.xlsx": make_xlsx({"Costs": [["item", "cost", "doubled"], ["Rent", 900, "=B2*2"], ["Tea", 4, "=B3*2"]]}),
        "sales.csv": "region,amount\n" + "".join(f"area {number % 7},{number}\n" for number in range(1000)),
        "pack.zip": make_zip({"report.pdf": report, "notes/a.txt": "A note\n"}),
        "mail.eml": mail.as_bytes(),
    }
