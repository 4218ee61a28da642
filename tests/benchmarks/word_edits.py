"""A tracked edit of a 200-page contract through a real server, beside python-docx in this process."""

import io
import random
import statistics
import time

import docx

from tests.benchmarks.common import print_table, temporary_site, verdict
from tests.benchmarks.documents import WORDS
from tests.support.samples import make_docx, saved
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.wordml import paragraph, run

PAGES = 200
ROUNDS = 7
FONT = '<w:rFonts w:ascii="Arial" w:hAnsi="Arial"/><w:sz w:val="20"/><w:lang w:val="en-GB"/>'


def contract():
    """A page is a heading and 480 words, in runs as short as Word leaves them after a few drafts."""
    rng = random.Random(1)

    def clause(number):
        runs = (run(" ".join(rng.choices(WORDS, k=12)) + " ", FONT + rng.choice(["", "", "<w:b/>"])) for _ in range(5))
        return paragraph("".join(runs) + run(f"within {number} days.", FONT), '<w:jc w:val="both"/>')

    pages = ([f"# Part {page}", "".join(clause(8 * page + n) for n in range(8))] for page in range(PAGES))
    return make_docx([block for page in pages for block in page])


def open_and_save(content, _):
    saved(docx.Document(io.BytesIO(content)))


def find_and_replace(content, number):
    """It reads all paragraphs, as an edit must to know that the text is there once. It tracks nothing."""
    document = docx.Document(io.BytesIO(content))
    (found,) = [each for each in document.paragraphs if f"within {number} days" in each.text]
    found.runs[-1].text = "at once."
    saved(document)


def main():
    content = contract()
    with temporary_site() as site:
        site.write({"contract.docx": content})
        client = site.configure(ALLOW_ALL + NO_LIMITS).serve("--writable").client()

        def edit(_, number):
            client.ok("edit_file", file_path="contract.docx", old_text=f"within {number} days", new_text="at once")

        edit(content, 1)  # starts the helper process
        times = {work: [] for work in (edit, open_and_save, find_and_replace)}
        for number in range(800, 800 + ROUNDS):
            for work, taken in times.items():
                start = time.perf_counter()
                work(content, number)
                taken.append((time.perf_counter() - start) * 1000)
    ours, plain, finding = map(statistics.median, times.values())
    print_table(
        [f"{PAGES}-page contract, median of {ROUNDS}", "Time", "edit_file twice as fast"],
        [
            ["edit_file, tracked, with history and audit", f"{ours:.0f} ms", ""],
            ["python-docx: open and save", f"{plain:.0f} ms", verdict(2 * ours <= plain)],
            ["python-docx: open, find, replace untracked and save", f"{finding:.0f} ms", verdict(2 * ours <= finding)],
        ],
    )
