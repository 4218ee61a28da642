"""Ranked search on long documents: how often the page with the evidence is among the ten results.

The folder is a checkout of the repository patronus-ai/financebench. The filings that have questions are served. Of this
set, the ranking was tuned only on the questions whose filing's name starts with a digit or A to C.
"""

import json
import re
import resource
import shutil
import time
from contextlib import closing

import pypdfium2
import tantivy

from tests.benchmarks.common import print_table, run, temporary_site, verdict
from tests.support.asking import search, wait_for_ranked_index
from tests.support.site import ALLOW_ALL, NO_LIMITS


def plain_bm25(folder):
    """A function that gives the ten best (file, page) for a question: tantivy on pages, with English stems."""
    schema = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem")
    index = tantivy.Index(schema.add_text_field("page", stored=True, tokenizer_name="raw").build())
    with index.writer(num_threads=1) as writer:
        for path in sorted(folder.iterdir()):
            with closing(pypdfium2.PdfDocument(path)) as document:
                for number, page in enumerate(document, 1):
                    text = page.get_textpage().get_text_range()
                    writer.add_document(tantivy.Document(text=text, page=json.dumps([path.name, number])))
    index.reload()
    searcher = index.searcher()

    def best(question):
        hits = searcher.search(index.parse_query(" ".join(re.findall(r"\w+", question.lower())), ["text"]), 10).hits
        return [tuple(json.loads(searcher.doc(address)["page"][0])) for _, address in hits]

    return best


def pages_found(client, question):
    results = search(client, question)["results"]
    return [(one["id"].partition("#")[0], int(one["url"].partition("page=")[2] or 0)) for one in results]


def shares(questions, best):
    """Of the questions, those whose evidence page is in the ten, and those whose file comes first."""
    in_ten = first = 0
    for question in questions:
        name, found = f"{question['doc_name']}.pdf", best(question["question"])
        in_ten += any((name, evidence["evidence_page_num"] + 1) in found for evidence in question["evidence"])
        first += bool(found) and found[0][0] == name
    return in_ten / len(questions), first / len(questions)


def recoll_seconds(site):
    """By the clock and of processor time, with Recoll's own defaults."""
    settings = site.folder / "recoll"
    settings.mkdir()
    (settings / "recoll.conf").write_text(f"topdirs = {site.root}\nloglevel = 1\n")
    started, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run("recollindex", "-c", settings)
    return time.monotonic() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(folder):
    questions = list(map(json.loads, (folder / "data/financebench_open_source.jsonl").read_text().splitlines()))
    questions = [question for question in questions if (folder / f"pdfs/{question['doc_name']}.pdf").exists()]
    with temporary_site() as site:
        for name in {question["doc_name"] for question in questions}:
            shutil.copy(folder / f"pdfs/{name}.pdf", site.root)
        started = time.monotonic()
        server = site.configure(NO_LIMITS + ALLOW_ALL).serve()
        files = wait_for_ranked_index(server, 1800)["files"]
        seconds, [worker] = time.monotonic() - started, server.workers()
        processor = sum(sum(process.cpu_times()[:4]) for process in (worker, *worker.children()))
        print(f"{files} filings are searchable after {seconds:.0f} s ({processor:.0f} s of processor time).")
        if shutil.which("recollindex"):
            theirs, their_processor = recoll_seconds(site)
            print(f"Recoll takes {theirs:.0f} s ({their_processor:.0f} s of processor time).")
            print(f"That is {seconds / theirs:.1f} times as long (target 3): {verdict(seconds <= 3 * theirs)}\n")
        else:
            print("Install recollcmd and poppler-utils to compare that with Recoll.\n")
        client, baseline, rows = server.client(), plain_bm25(site.root), []
        for name, is_tuned in (("Used for tuning", True), ("Held out", False)):
            part = [question for question in questions if (question["doc_name"] < "D") == is_tuned]
            ours, plain = shares(part, lambda question: pages_found(client, question)), shares(part, baseline)
            figures = [f"{share:.2f}" for share in (ours[0], plain[0], ours[1], plain[1])]
            rows.append([f"{name} ({len(part)})", *figures, verdict(ours[0] >= 2 * plain[0])])
    print_table(["Questions", "Page in ten", "Plain BM25", "File first", "Plain BM25", "Twice as often"], rows)
