"""compare_files."""

import random
import re

import docx
import openpyxl
from reportlab.pdfgen.canvas import Canvas

from tests.changes.sandbox import version_in


def compared(user, old, new, **options):
    """The lines under the header."""
    return user.ok("compare_files", file_path=old, other_path=new, **options).splitlines()[1:]


def test_only_the_differing_words_of_two_drafts_are_shown_under_their_clause(alice):
    filler = "The parties shall act in good faith at all times and in every respect. " * 20
    for name, days, extra in [("a.docx", "thirty (30)", []), ("b.docx", "sixty (60)", ["The court is in Paris."])]:
        document = docx.Document()
        document.add_heading("Payment", 1)
        document.add_paragraph(f"{filler}The buyer pays within {days} days of the invoice. {filler}")
        document.add_heading("Law", 1)
        for text in [*extra, "The law is that of France."]:
            document.add_paragraph(text)
        document.save(alice / name)
    lines = [line.rpartition("\t")[2] for line in compared(alice, "a.docx", "b.docx")]
    assert lines == [
        "## Payment",
        "… . The buyer pays within [-thirty (30-]{+sixty (60+}) days of the invoice …",
        "## Law",
        "{+The court is in Paris.+}",
    ]


def test_a_tracked_edit_differs_by_its_words_alone(alice):
    alice.write("a.docx", "The fee is 100.")
    alice.edit("a.docx", "100", "200")
    assert alice.ok("compare_files", file_path="a.docx").splitlines()[1:] == ["1>2\tThe fee is [-100-]{+200+}."]


def test_a_new_row_does_not_make_the_rows_under_it_differ(alice):
    rows = [[f"Item {number}", number, number * 2] for number in range(50)]
    changed = [*rows[:2], ["New", 0, 0], *rows[2:30], ["Item 30", 30, 61], *rows[31:]]
    for name, content in [("a.xlsx", rows), ("b.xlsx", changed)]:
        book = openpyxl.Workbook()
        for row in content:
            book.active.append(row)
        book.save(alice / name)
    lines = compared(alice, "a.xlsx", "b.xlsx")
    assert lines[::2] == ["## sheet Sheet, A3", "## sheet Sheet, C32"]
    assert lines[1].endswith("{+A3: New | B3: 0 | C3: 0+}")
    assert "Item 30" in lines[3]
    assert lines[3].endswith("C32: [-60-]{+61+}")


def test_text_that_only_flows_onto_other_pages_is_the_same(alice):
    sentences = [f"Sentence number {number} stands here." for number in range(12)]
    for name, per_page in [("a.pdf", 6), ("b.pdf", 4)]:
        canvas = Canvas(str(alice / name))
        for number, sentence in enumerate(sentences):
            text = sentence.replace("here", "there") if (name, number) == ("b.pdf", 9) else sentence
            canvas.drawString(72, 600 - 40 * (number % per_page), text)
            if (number + 1) % per_page == 0:
                canvas.showPage()
        canvas.save()
    place, difference = compared(alice, "a.pdf", "b.pdf")
    assert place == "## page 3"
    assert "9 stands [-here-]{+there+}." in difference


def test_versions_are_compared_with_the_present_one(alice):
    first = version_in(alice.write("a.py", "def f():\n    if x:\n        one()\n    two()\n"))
    assert "no earlier version" in alice.refused("compare_files", file_path="a.py")
    alice.edit("a.py", "one", "three")
    alice.edit("a.py", "    two", "        two")
    assert alice.ok("compare_files", file_path="a.py").splitlines()[1:] == ["## f", "4>4\t[-    -]{+        +}two()"]
    assert "[-one-]{+three+}" in alice.ok("compare_files", file_path="a.py", version=first)


def test_files_without_differing_words_and_without_text(alice):
    for name, content in {"a": "one two\n", "b": "one two\n", "c": "one\r\ntwo", "empty": "", "bin": b"\0\1\2"}.items():
        alice.put(name, content)
    assert "identical" in alice.ok("compare_files", file_path="a", other_path="b")
    assert "the same words" in alice.ok("compare_files", file_path="a", other_path="c")
    assert compared(alice, "empty", "a") == ["1>1\t{+one two+}"]
    assert compared(alice, "a", "empty") == ["1>1\t[-one two-]"]
    assert "binary" in alice.refused("compare_files", file_path="a", other_path="bin")


def test_every_difference_of_a_long_table_is_on_some_page(alice):
    alice.put("a.csv", "".join(f"row{number},old{number}\n" for number in range(1201)))
    alice.put("b.csv", "".join(f"row{number},new{number}\n" for number in range(1201) if number != 7))
    lines = compared(alice, "a.csv", "b.csv")
    while lines[-1].startswith("["):
        lines += compared(alice, "a.csv", "b.csv", offset=int(re.search(r"offset=(\d+)", lines.pop())[1]))
    expected = [f"row{n},[-old{n}-]{{+new{n}+}}" if n != 7 else "[-row7,old7-]" for n in range(1201)]
    assert [line.partition("\t")[2] for line in lines] == expected


def test_the_marked_words_account_for_all_that_differs(alice):
    chance = random.Random(1)
    for _ in range(20):
        texts = [" ".join(chance.choices(["a", "b", "c", "d", "e", "\n"], k=chance.randrange(60))) for _ in range(2)]
        alice.put("old", texts[0])
        alice.put("new", texts[1])
        reply = "\n".join(compared(alice, "old", "new"))
        removed, added = ("".join(re.findall(pattern, reply)) for pattern in (r"\[-(.*?)-\]", r"\{\+(.*?)\+\}"))
        for word in "abcde":
            assert texts[0].count(word) - removed.count(word) == texts[1].count(word) - added.count(word)
