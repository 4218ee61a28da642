"""Ten minutes of mixed calls on two workers, with changes from inside and outside: no 5xx, and flat memory."""

import random
import shutil
import statistics
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

from tests.benchmarks.common import django, print_table, temporary_site, verdict
from tests.benchmarks.office import office_files
from tests.support.asking import wait_for_ranked_index
from tests.support.client import ERAS
from tests.support.load import load, tool_request
from tests.support.oauth import Browser, add_user
from tests.support.site import ALLOW_ALL, NO_LIMITS

MINUTES = 10
WARM_UP_MINUTES = 3
FLAT = 1.05
USERS = ["alice", "bob", "carol", "dave"]
WORDS = ["QuerySet", "def clean", r"import \w+error", "timezone", "csrf_token", "no such text", r"\d{4}-\d\d"]
QUESTIONS = ["how are passwords hashed", "notice period type:pdf", '"lazy translation" in:docs', "cache keys -redis"]
FINE, FAILED, ANSWERED = b'"isError":false', b'"isError":true', b'"result"'


def mixed_calls(site, chance):
    """Each call's tool, its arguments, and what its reply must hold."""
    sources = [str(path.relative_to(site.root)) for path in sorted(site.root.glob("django/**/*.py"))]
    for number in range(400):
        path, note = chance.choice(sources), f"notes/{number % 20}.txt"
        for _ in range(8):
            yield "read_file", {"file_path": chance.choice(sources)}, b"version="
        yield "list_directory", {"dir_path": path.rpartition("/")[0], "depth": 2}, b"[FILE]"
        yield "search_files", {"pattern": chance.choice(WORDS), "max_results": 20}, FINE
        yield "find_files", {"pattern": path.rpartition("/")[2]}, b".py"
        yield "outline_file", {"file_path": path}, FINE
        yield "calculate", {"expression": f"sqrt({number}) + 1/3"}, FINE
        yield "read_file", {"file_path": chance.choice(["report.pdf", "minutes.docx"])}, b"notice"
        yield "read_file", {"file_path": chance.choice([".env", f"{path}x", "../up"])}, FAILED
        yield "edit_file", {"file_path": note, "old_text": "tally:", "new_text": "tally:|"}, b"version="
        yield "restore_file", {"file_path": note}, ANSWERED
        yield "search", {"query": chance.choice(QUESTIONS)}, b"/files/"
        yield "fetch", {"id": path}, b"total_lines"
        yield "read_file", {"file_path": chance.choice(["pack.zip/report.pdf", "mail.eml/terms.docx"])}, b"notice"
        if number % 4 == 0:
            yield from rarer_calls(number // 4 % 20, path)


def rarer_calls(number, source):
    """They run in any order and at once, so a copy may find its name taken, and an undo nothing left to undo."""
    note, book, copy = f"notes/{number}.txt", f"books/{number}.xlsx", f"copies/{number}.py"
    letter = f"letters/{number}.docx"
    yield "query_table", {"file_path": "sales.csv", "sql": "SELECT sum(amount) FROM t"}, b"499500"
    yield "query_table", {"file_path": book}, ANSWERED
    yield "edit_cells", {"file_path": book, "cell": "B2", "values": str(len(source))}, ANSWERED
    yield "edit_file", {"file_path": letter, "old_text": "Give notice", "new_text": "Give notice now"}, ANSWERED
    yield "restore_file", {"file_path": letter}, ANSWERED
    yield "copy_file", {"source_path": source, "destination_path": copy}, ANSWERED
    yield "delete_file", {"file_path": copy}, ANSWERED
    yield "create_directory", {"dir_path": f"made/{number}"}, ANSWERED
    yield "delete_file", {"file_path": f"made/{number}"}, ANSWERED
    yield "compare_files", {"file_path": letter, "other_path": "minutes.docx"}, FINE
    yield "list_changes", {"since": "1m", "directory": note}, FINE
    yield "undo_changes", {"since": "1m", "directory": note}, ANSWERED
    yield "list_directory", {"dir_path": "pack.zip"}, b"report.pdf"


def page_requests(server):
    """Pages and downloads in a person's session, with what each reply must hold."""
    add_user(server.site, "erin")
    browser = Browser.signed_in(server, "erin")
    cookies = "; ".join(f"{name}={value}" for name, value in browser.http.cookies.items())
    browser.close()
    pages = {
        "django/db/": b"models",
        "django/shortcuts.py?line=20": b"render",
        "report.pdf?page=7": b"notice",
        "sales.csv": b"amount",
        "pack.zip/report.pdf": b"notice",
        "report.pdf?download=1": b"%PDF",
        "pack.zip/report.pdf?download=1": b"%PDF",
    }
    head = f"Host: 127.0.0.1:{server.port}\r\nCookie: {cookies}\r\nAccept: text/html\r\n\r\n"
    return [(f"GET /files/{page} HTTP/1.1\r\n{head}".encode(), expected) for page, expected in pages.items()]


def print_outcomes(site):
    """From the audit trail, which shows whether a tool did its work or only ever refused."""
    rows = [row for row in site.audit() if row["outcome"] != "intent"]
    calls, done = (
        Counter(row["operation"] for row in rows),
        Counter(row["operation"] for row in rows if row["outcome"] == "ok"),
    )
    print_table(
        ["Recorded as", "Calls", "Succeeded"], [[name, count, done[name]] for name, count in calls.most_common()]
    )
    failures = Counter((row["operation"], row["reason"]) for row in rows if row["outcome"] != "ok")
    print_table(["Recorded as", "Did not succeed", "Calls"], [[*key, count] for key, count in failures.most_common()])
    crashes = sum(count for (_, reason), count in failures.items() if str(reason).startswith("crash"))
    print(f"Internal errors: {crashes} (none: {verdict(not crashes)})")


def megabytes(server, workers):
    """The workers' memory, that of all the server's processes, and their number. Shared pages count once."""
    top, sizes = psutil.Process(server.process.pid), {}
    for process in [top, *top.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            sizes[process] = process.memory_full_info().pss / 1e6
    return sum(sizes[worker] for worker in workers), sum(sizes.values()), len(sizes)


def main():
    chance, statuses, rows = random.Random(1), Counter(), []
    wrong, dropped = [], 0
    with temporary_site() as site:
        shutil.copytree(django(), site.root, dirs_exist_ok=True)
        site.write({f"notes/{number}.txt": "tally:\n" for number in range(20)} | {".env": "KEY=1\n"})
        office = office_files()
        site.write(office | {f"books/{number}.xlsx": office["budget.xlsx"] for number in range(20)})
        site.write({f"letters/{number}.docx": office["minutes.docx"] for number in range(20)})
        server = site.configure(ALLOW_ALL + NO_LIMITS).serve("--writable", "--workers", "2")
        workers = server.workers()
        wait_for_ranked_index(server, 300)
        tokens = [site.token(user) for user in USERS]
        requests = [
            (tool_request(server.port, chance.choice(tokens), tool, arguments, chance.choice(ERAS)), expected)
            for tool, arguments, expected in mixed_calls(site, chance)
        ]
        requests += [(tool_request(server.port, f"wrong{n}", "calculate", {}), b"") for n in range(20)]
        requests += page_requests(server) * 30
        for minute in range(1, MINUTES + 1):
            site.write({f"outside/{minute}/{number}.txt": f"QuerySet {number}\n" for number in range(100)})
            chance.shuffle(requests)
            # Helper processes come and go, so a minute's figure is the mean of its samples.
            with ThreadPoolExecutor(1) as thread:
                running, samples = thread.submit(load, server.port, requests, seconds=60), []
                while not wait([running], timeout=5).done:
                    samples.append(megabytes(server, workers))
            outcome = running.result()
            wrong += outcome.wrong
            dropped += outcome.dropped
            statuses += outcome.statuses
            rows.append(
                [
                    minute,
                    outcome.statuses.total(),
                    *(round(statistics.mean(column)) for column in zip(*samples, strict=True)),
                ]
            )
        print_outcomes(site)
        verified = site.cli("audit", "verify").partition(" The")[0]
    print_table(["Minute", "Calls", "Workers, MB", "With helpers, MB", "Processes"], rows)
    growth = rows[-1][3] / rows[WARM_UP_MINUTES - 1][3]
    print(f"Statuses: {dict(statuses)} (no 5xx: {verdict(max(statuses) < 500)}). Audit trail {verified}")
    print(f"Memory at the end is {growth:.3f} of that at minute {WARM_UP_MINUTES} (flat: {verdict(growth <= FLAT)}).")
    assert not wrong and not dropped, (len(wrong), Counter(wrong).most_common(5), dropped)
