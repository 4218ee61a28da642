"""A long PDF with tables: the whole text beside MarkItDown, one page, a page's image, and ten times the size.

Each figure is the processor time of one job in a process of its own, after a small file has loaded the libraries.
"""

import json
import random
import subprocess
import sys

from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, Table

from tests.benchmarks.common import cached, print_table, python_peer, verdict
from tests.benchmarks.documents import WORDS
from tests.support.pdfs import flowed

MARKITDOWN = "markitdown[pdf]==0.1.10"
PAGES = 160
ROUNDS = 3

MEASURE = """
import json, pathlib, sys, time
{setup}
small, data = (pathlib.Path(name).read_bytes() for name in sys.argv[1:])
job(small)
start = time.process_time()
result = job(data)
seconds = time.process_time() - start
assert {check}
peak = pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(json.dumps([seconds, int(peak) / 1024]))
"""
OURS = "from foldergate.formats import pdf\njob = lambda data: pdf.{}.body"
THEIRS = "import io, markitdown\njob = lambda data, m=markitdown.MarkItDown(): m.convert(io.BytesIO(data)).markdown"


def report(pages):
    """Every page has four paragraphs and a table of 15 rows, which on every other page has a grid."""
    rng, style, parts = random.Random(0), getSampleStyleSheet()["BodyText"], []
    for page in range(pages):
        parts += [Paragraph(" ".join(rng.choices(WORDS, k=90)).capitalize() + ".", style) for _ in range(4)]
        rows = [["Item", "2023", "2024", "2025", "2026"]]
        for _ in range(14):
            amounts = [f"{rng.randrange(10**6):,}" if rng.random() < 0.8 else "" for _ in range(4)]
            rows.append([" ".join(rng.choices(WORDS, k=3)).capitalize(), *amounts])
        lines = [("GRID", (0, 0), (-1, -1), 0.5, "black")] if page % 2 else []
        parts += [Table(rows, [150, 70, 70, 70, 70], style=[("ALIGN", (1, 0), (-1, -1), "RIGHT"), *lines]), PageBreak()]
    return flowed(*parts)


def reports():
    def make(folder):
        for pages in 2, PAGES, 10 * PAGES:
            (folder / f"{pages}.pdf").write_bytes(report(pages))

    return cached("reports", make)


def measure(python, setup, check, pages):
    """The least seconds and MiB of several runs."""
    files = [reports() / f"{count}.pdf" for count in (2, pages)]
    command = [python, "-c", MEASURE.format(setup=setup, check=check), *files]
    return min(json.loads(subprocess.check_output(command)) for _ in range(ROUNDS))


def ours(call, check, pages=PAGES):
    return measure(sys.executable, OURS.format(call), check, pages)


def whole(pages):
    return ours("extract(data)", f"result.count(b'| Item | 2023 | 2024 | 2025 | 2026 |') == {pages}", pages)


def main():
    peer = measure(python_peer("markitdown", MARKITDOWN), THEIRS, f"result.count('2026') >= {PAGES}", PAGES)
    text, longer = whole(PAGES), whole(10 * PAGES)
    first = ours("extract_page(data, '1')", "b'| Item |' in result", 10 * PAGES)
    image = ours("page_image(data, '2')", "result.startswith(b'\\x89PNG')")
    speed, time, memory = peer[0] / text[0], longer[0] / text[0], longer[1] / text[1]
    rows = [
        (f"MarkItDown, {PAGES} pages", peer, "", None),
        (f"The text, {PAGES} pages", text, f"{speed:.0f}x as fast; at least 20x", speed >= 20),
        (f"The text, {10 * PAGES} pages", longer, f"{time:.1f}x the time; linear", max(time, memory) < 12),
        (f"The first of {10 * PAGES} pages", first, "under 1 s", first[0] < 1),
        ("A page as PNG", image, "under 0.3 s", image[0] < 0.3),
    ]
    print_table(
        ["Job", "Processor time", "Peak memory", "Goal"],
        [
            [job, f"{seconds:.3f} s", f"{peak:.0f} MiB", f"{goal}: {verdict(met)}" if goal else ""]
            for job, (seconds, peak), goal, met in rows
        ],
    )
