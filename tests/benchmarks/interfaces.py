"""What one call takes through each interface, on small and large inputs; start-up; and memory on a huge file."""

import itertools
import json
import os
import shutil
import statistics
import subprocess
import time
from contextlib import closing

import psutil

from tests.benchmarks.common import big_log, django, print_table, temporary_site, verdict
from tests.benchmarks.office import office_files
from tests.support.asking import settled
from tests.support.client import ERAS, MODERN, Client, request_parts
from tests.support.site import ALLOW_ALL, FOLDERGATE, NO_LIMITS
from tests.support.tools import free_port, wait_for

REPEATS = 15
QUERY = "django/db/models/query.py"
QUESTION = "how are passwords hashed"
TOTAL = "SELECT sum(amount) FROM t"
_numbers = itertools.count()


def tool(name, **arguments):
    return "tools/call", {"name": name, "arguments": arguments}


def edit(path):
    """An edit that can be made again and again."""
    return tool("edit_file", file_path=path, old_text="# marker ", new_text="# marker x")


def new_file():
    return tool("write_file", file_path=f"new/{next(_numbers)}.txt", content="hello\n" * 500)


def new_copy():
    return tool("copy_file", source_path=QUERY, destination_path=f"new/{next(_numbers)}.txt")


def new_cell():
    return tool("edit_cells", file_path="budget.xlsx", cell="B2", values=str(next(_numbers)))


def word_edit():
    return tool("edit_file", file_path="minutes.docx", old_text="Give notice", new_text="Give notice now")


# For each: what makes the request, and what the reply must hold.
CALLS = {
    "tools/list": (lambda: ("tools/list", {}), "read_file"),
    "calculate": (lambda: tool("calculate", expression="(144 / 12) + 7 * 8"), "= 68"),
    "calculate, 1000!": (lambda: tool("calculate", expression="1000!"), "402387"),
    "read_file, 1 KB": (lambda: tool("read_file", file_path="django/__init__.py"), "VERSION"),
    "read_file, 500 lines": (lambda: tool("read_file", file_path=QUERY, start_line=900), "get_or_create"),
    "read_file, end of 200 MB": (lambda: tool("read_file", file_path="service.log", start_line=-20), "shutting down"),
    "list_directory": (lambda: tool("list_directory"), "README.rst"),
    "list_directory, depth 3": (lambda: tool("list_directory", dir_path="django", depth=3), "contrib"),
    "find_files": (lambda: tool("find_files", pattern="*middleware*.py"), "middleware.py"),
    "search_files": (lambda: tool("search_files", pattern="SECURE_HSTS_PRELOAD", directory="django"), "security.py"),
    "search_files, 200 MB": (lambda: tool("search_files", pattern="ERROR", directory="service.log"), "timed out"),
    "outline_file, 2,700 lines": (lambda: tool("outline_file", file_path=QUERY), "class QuerySet"),
    "search": (lambda: tool("search", query=QUESTION), "passwords"),
    "fetch": (lambda: tool("fetch", id=f"{QUERY}#L900-960"), "get_or_create"),
    "read_file, a PDF in a ZIP": (lambda: tool("read_file", file_path="pack.zip/report.pdf"), "Give notice"),
    "query_table, 1,000 rows": (lambda: tool("query_table", file_path="sales.csv", sql=TOTAL), "499500"),
    "write_file, 3 KB": (new_file, "version="),
    "edit_file, 1 KB": (lambda: edit("small.txt"), "version="),
    "edit_file, 5 MB": (lambda: edit("large.txt"), "version="),
    "edit_file, Word": (word_edit, "version="),
    "edit_cells": (new_cell, "version="),
    "copy_file, 100 KB": (new_copy, "new/"),
    "create_directory": (lambda: tool("create_directory", dir_path=f"new/{next(_numbers)}"), "new/"),
    "compare_files, the last edit": (lambda: tool("compare_files", file_path="small.txt"), "marker"),
    "list_changes": (lambda: tool("list_changes"), "new/"),
    "undo_changes, dry run": (lambda: tool("undo_changes", since="1h", directory="small.txt", dry_run=True), "small"),
    "project summary": (lambda: ("resources/read", {"uri": "file:///project/summary"}), "Django"),
    "code_review prompt": (
        lambda: ("prompts/get", {"name": "code_review", "arguments": {"file_path": "django/shortcuts.py"}}),
        "def render",
    ),
}
COMMANDS = [
    ["check"],
    ["explain", "alice", "read", QUERY],
    ["token", "create", "alice"],
    ["history", "list"],
    ["audit", "list"],
    ["audit", "verify"],
]


class Stdio:
    def __init__(self, site):
        command, pipe = [FOLDERGATE, "stdio", *site.folders, *site.flags, "--writable"], subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=os.environ | site.env
        )

    def rpc(self, method, **params):
        self._process.stdin.write(request_parts(method, params, MODERN)[1] + b"\n")
        self._process.stdin.flush()
        return json.loads(self._process.stdout.readline())["result"]

    def close(self):
        self._process.communicate(timeout=30)


def median_ms(work, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def time_call(client, make, expected):
    def call():
        method, params = make()
        result = client.rpc(method, **params)
        assert not result.get("isError") and expected in str(result), str(result)[:300]

    return f"{median_ms(call, REPEATS):.1f}"


def time_command(site, words):
    folders = [word for folder in site.folders for word in ("--dir", folder)]
    command = [FOLDERGATE, *words, *site.flags, *folders]
    milliseconds = median_ms(lambda: subprocess.run(command, check=True, capture_output=True), 3)
    return [f"foldergate {' '.join(words[:2])}", f"{milliseconds:.0f}"]


def seconds_to_first_answer(site):
    port, token, started = free_port(), site.token("alice"), time.perf_counter()
    command = [FOLDERGATE, "serve", *site.folders, *site.flags, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: psutil.Process(process.pid).net_connections(), 30, "the server to listen")
            with closing(Client(f"http://127.0.0.1:{port}/mcp", token)) as client:
                client.ok("read_file", file_path="README.rst")
            return time.perf_counter() - started
        finally:
            process.terminate()


def extra_megabytes_for_the_log(server):
    """How far reading its start, middle and end raises the worker's peak memory."""
    client, worker = server.client("alice"), server.workers()[0]
    client.ok("read_file", file_path="README.rst")
    before = worker.memory_info().rss
    with open(f"/proc/{worker.pid}/clear_refs", "w") as control:
        control.write("5")  # resets the peak
    for line in (1, -20, 1_500_000):
        assert "INFO" in client.ok("read_file", file_path="service.log", start_line=line)
    with open(f"/proc/{worker.pid}/status") as status:
        peak = next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
    return (peak - before) / 1e6


def main():
    with temporary_site() as site:
        shutil.copytree(django(), site.root, dirs_exist_ok=True)
        shutil.copy(big_log(), site.root)
        filler = "".join(f"line {number} of some ordinary text\n" for number in range(150_000))
        site.write({"small.txt": filler[:1000] + "\n# marker \n", "large.txt": filler + "# marker \n"})
        site.write(office_files()).configure(ALLOW_ALL + NO_LIMITS)
        start = seconds_to_first_answer(site)
        server = site.serve("--writable")
        extra = extra_megabytes_for_the_log(server)
        server.wait_for_index()
        with closing(Stdio(site)) as stdio:
            clients = [*(server.client("alice", era) for era in ERAS), stdio]
            for client in clients:
                settled(client, QUESTION)
            rows = [[name, *(time_call(client, *call) for client in clients)] for name, call in CALLS.items()]
        print_table([f"Milliseconds, median of {REPEATS}", *ERAS, "stdio"], rows)
        print_table(["Command", "Milliseconds"], [time_command(site, words) for words in COMMANDS])
    print_table(
        ["Measure", "Figure", "Target", ""],
        [
            ["From start to the first answer", f"{start:.2f} s", "2 s", verdict(start < 2)],
            ["Memory added by reading a 200 MB log", f"{extra:.1f} MB", "30 MB", verdict(extra < 30)],
        ],
    )
