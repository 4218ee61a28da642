"""search_files and find_files as whole HTTP calls, each asked once, beside ripgrep and codesearch as processes.

Token, policy, limits and audit are on. A peer's time is the median of three runs, each stopped at the number of
results that we give; the peers need not sort. Every reply is checked against `rg --sort=path`.
"""

import gc
import http.client
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

import psutil

from tests.benchmarks.common import TOOL_ENV, cached, django, percentile, print_table, run, temporary_site, verdict
from tests.support.client import request_parts
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import SEARCH_PATH, wait_for

LINUX_SEARCHES = [
    ("rare identifier", "tcp_rcv_spurious_retrans"),
    ("rare identifier", "btrfs_qgroup_trace_subtree_after_cow"),
    ("rare identifier", "IORING_SETUP_TASKRUN_FLAG"),
    ("rare identifier", "sched_core_share_pid"),
    ("common identifier", "kmalloc_array"),
    ("common identifier", "EXPORT_SYMBOL_GPL"),
    ("common identifier", "PM_RESUME"),
    ("short word", r"\bzap\b"),
    ("short word", "fjord"),
    ("short word", r"\bqux\b"),
    ("phrase", "should never be reached"),
    ("phrase", "unable to allocate ring"),
    ("regular expression", r"static int \w+_suspend_noirq\("),
    ("regular expression", r"(get|put)_unaligned_[bl]e48"),
    ("regular expression", r"WARN_ON_ONCE\(.*irqs_disabled"),
    ("regular expression", r"^#define\s+PAGE_SHIFT"),
    ("regular expression", r"\bint\s+main\s*\("),
    ("case-insensitive", "(?i)use.after.free.*race"),
    ("case-insensitive", "(?i)thundering herd"),
    ("case-insensitive", "(?i)hibernation_ops"),
    ("absent", "frobnicate_widget_cache"),
    ("absent", "quantum entanglement"),
]
DJANGO_SEARCHES = [
    ("rare identifier", "DATA_UPLOAD_MAX_NUMBER_FILES"),
    ("rare identifier", "resolve_lookup_value"),
    ("common identifier", "get_queryset"),
    ("common identifier", "ImproperlyConfigured"),
    ("short word", r"\bsalt\b"),
    ("short word", "yolo"),
    ("phrase", "is not a valid UUID"),
    ("phrase", "race condition"),
    ("regular expression", r"class \w+Middleware\(MiddlewareMixin"),
    ("regular expression", r"def a?get_or_create"),
    ("case-insensitive", "(?i)clickjacking protection"),
    ("absent", "frobnicate_widget_cache"),
]
SHAPES = [  # no fixed text, but chains of words that the index knows
    r"\b[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-0{2}[0-9a-f]{10}\b",
    r"\d+\.\d+\.\d+\.\d+:\d{4}",
    r"(\w+\s){30}",
]
UNNARROWABLE = [
    r"[a-z]{45}\d",
    r"^\s{120}\w",
    r"[[:upper:]]{40}",
    r"x.{400}y",
    "ÿ",
    r"\b[A-Z]{2}\d{7}\b",
    r"[A-Za-z0-9+/]{40}={1,2}",
    r"\S{150}",
]
GLOBS = ["*.awk", "Kconfig.debug", "*uring*.c", "drivers/net/**/*ptp*.h", "*.{lds,ld}", "no_such_file.*", "*.rst"]
RIPGREP = [
    shutil.which("rg", path=SEARCH_PATH),
    *["--no-config", "--hidden", "--no-require-git", "--no-ignore-parent", "--no-ignore-global", "--line-buffered"],
]
# Secrets would be hidden from us and not from the peers. In their place come as many patterns that match nothing.
SECRETS = f"secrets = {json.dumps([f'{shape}{n}' for n in range(15) for shape in ('.none', '*.none', 'none*_')])}\n"
RULE_SHAPES = ["drivers/team{}/**", "**/*.secret{}", "**/private-{}-*", "fs/*/notes{}.txt", "**/vault{}/**"]
MANY_RULES = "".join(
    f'[[rules]]\nwho = ["ruled"]\ndeny = ["read"]\npaths = ["{RULE_SHAPES[n % 5].format(n)}"]\n' for n in range(500)
)


def debian_package(name, folder):
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        run("apt-get", "download", name, cwd=scratch, stderr=subprocess.DEVNULL)
        run("dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), folder)


def linux():
    def make(folder):
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            debian_package("linux-source-6.1", scratch)
            run("tar", "-xf", f"{scratch}/usr/src/linux-source-6.1.tar.xz", "--strip-components=1", "-C", folder)
        (folder / ".gitignore").unlink()  # Debian's ignores everything

    return cached("linux", make)


def codesearch(root):
    def make(folder):
        debian_package("codesearch", folder)
        run("env", f"CSEARCHINDEX={folder}/index", folder / "usr/bin/cindex", root, stderr=subprocess.DEVNULL)

    folder = cached("codesearch", make)
    return [folder / "usr/bin/csearch", "-n"], {"CSEARCHINDEX": f"{folder}/index"}


class Caller:
    """One kept-alive connection, with as little client as can be."""

    def __init__(self, server, user):
        self.token = server.site.token(user)
        self.connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)
        server.site.cleanup.enter_context(closing(self.connection))
        self.last_used = 0

    def call(self, tool, **arguments):
        """The seconds that the call took, and its text."""
        headers, body = request_parts("tools/call", {"name": tool, "arguments": arguments})
        if time.monotonic() - self.last_used > 3:  # the server may be closing it
            self.connection.close()
            self.connection.connect()
        start = time.perf_counter()
        self.connection.request("POST", "/mcp", body, headers | {"Authorization": f"Bearer {self.token}"})
        result = json.loads(self.connection.getresponse().read())["result"]
        seconds, self.last_used = time.perf_counter() - start, time.monotonic()
        assert not result.get("isError"), result
        return seconds, result["content"][0]["text"]


def first_lines(command, root, count, env=None):
    """The seconds until a process has given `count` lines or has ended, and the lines."""
    options = {"cwd": root, "env": TOOL_ENV | (env or {}), "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    start = time.perf_counter()
    with subprocess.Popen(command, **options) as process:
        lines = list(islice(process.stdout, count))
        seconds = time.perf_counter() - start
        process.kill()
    return seconds, [line.decode(errors="replace").rstrip("\n") for line in lines]


def peer_seconds(command, root, count, env=None):
    return statistics.median(first_lines(command, root, count, env)[0] for _ in range(3))


def goes_on_in_next_line(root, path, number, pattern):
    lines = (root / path).read_text(errors="replace").split("\n")[int(number) - 1 :][:2]
    return path.endswith((".rst", ".txt", ".md")) and re.search(pattern, " ".join(line.strip() for line in lines))


def checked_search(caller, root, pattern):
    """Our seconds, ripgrep's, the number of hits, and the seconds that ripgrep takes to give them in our order."""
    ours, text = caller.call("search_files", pattern=pattern)
    _, *lines, footer = text.split("\n")
    hits, path = [], None
    for line in lines:
        if number := re.match(r"(\d+):", line):
            hits.append([path, number[1]])
        elif not re.match(r"@ |\d+-", line):
            path = line
    in_order, expected = first_lines([*RIPGREP, "-n", "--sort=path", "-e", pattern], root, 101)
    expected = [line.split(":")[:2] for line in expected]
    # In prose, a phrase is also found across the end of a line, where ripgrep does not look.
    wrapped = [hit for hit in hits if hit not in expected and goes_on_in_next_line(root, *hit, pattern)]
    assert [hit for hit in hits if hit not in wrapped] == expected[: 100 - len(wrapped)], pattern
    assert ("more matches" in footer) == (len(expected + wrapped) > 100) and "ran out" not in footer, footer
    return ours, peer_seconds([*RIPGREP, "-n", "-e", pattern], root, 100), len(hits), in_order


def ms(seconds):
    return f"{seconds * 1000:.1f} ms"


def time_searches(caller, root, searches, other_peer=None):
    """For each search its kind, ripgrep's time over ours, and the other peer's over ours."""
    rows, ratios = [], []
    for kind, pattern in searches:
        ours, ripgrep, hits, _ = checked_search(caller, root, pattern)
        other = peer_seconds([*other_peer[0], pattern], root, 100, other_peer[1]) if other_peer else 0
        ratios.append((kind, ripgrep / ours, other / ours))
        rows.append([kind, shown(pattern), hits, ms(ours), ms(ripgrep), f"{ripgrep / ours:.1f}x"])
        rows[-1] += [ms(other)] * bool(other_peer)
    print_table(["Kind", "Pattern", "Hits", "Foldergate", "ripgrep", "Ratio", *["codesearch"] * bool(other_peer)], rows)
    return ratios


def shown(pattern):
    return "`" + pattern.replace("|", "\\|") + "`"


def time_globs(caller, root):
    rows, ratios = [], []
    for glob in GLOBS:
        ours, text = caller.call("find_files", pattern=glob)
        command = [*RIPGREP, "--files", "-g", glob]
        paths = [path for path in text.split("\n")[:-1] if not (root / path).is_symlink()]  # ripgrep leaves links out
        expected = first_lines([*command, "--sort=path"], root, 200)[1]
        assert paths == (expected[: len(paths)] if "more files" in text else expected), glob
        ripgrep = peer_seconds(command, root, 200)
        ratios.append(ripgrep / ours)
        rows.append([shown(glob), len(paths), ms(ours), ms(ripgrep), f"{ripgrep / ours:.1f}x"])
    print_table(["Glob", "Files", "Foldergate", "rg --files -g", "Ratio"], rows)
    return ratios


def timed_read(caller):
    seconds, text = caller.call("read_file", file_path="README")
    assert "Linux kernel" in text
    return seconds


def meanwhile(calls, measure):
    """What `measure` gives, again and again, while those (caller, tool, arguments) all run at once."""
    results = []
    with ThreadPoolExecutor(len(calls)) as threads:
        running = [threads.submit(caller.call, tool, **arguments) for caller, tool, arguments in calls]
        while not all(call.done() for call in running):
            results.append(measure())
            time.sleep(0.005)
    for call in running:
        call.result()
    return results


def time_without_text(caller, reader, root, heading, patterns):
    """The worst ratio to ripgrep, and another caller's p99 during a second run of the same searches."""
    rows, ratios, waits = [], [], []
    for pattern in patterns:
        ours, ripgrep, hits, in_order = checked_search(caller, root, pattern)
        ratios.append(ours / ripgrep)
        rows.append([shown(pattern), hits, ms(ours), ms(ripgrep), f"{ours / ripgrep:.1f}x", ms(in_order)])
        waits += meanwhile([(caller, "search_files", {"pattern": pattern})], lambda: timed_read(reader))
    headings = [heading, "Hits", "Foldergate", "ripgrep", "Times ripgrep's", "rg --sort=path"]
    print_table(headings, rows)
    return max(ratios), percentile(waits, 0.99)


def slowdown(plain, ruled, tool, calls):
    """How much longer the same calls take under 500 rules: medians, summed over the calls."""
    totals = {plain: 0, ruled: 0}
    for arguments in calls:
        runs = [(caller, *caller.call(tool, **arguments)) for _ in range(5) for caller in totals]
        assert len({text for _, _, text in runs}) == 1
        for caller in totals:
            totals[caller] += statistics.median(seconds for who, seconds, _ in runs if who is caller)
    return totals[ruled] / totals[plain] - 1


def start(site):
    """A server with its index built; the seconds to its first answer and to that; its last word on the index."""
    site.configure(SECRETS + NO_LIMITS + ALLOW_ALL + MANY_RULES).token("alice")
    began = time.perf_counter()
    server = site.serve()
    first_answer = time.perf_counter() - began + Caller(server, "alice").call("list_directory")[0]
    ready = wait_for(lambda: [e for e in server.events("search index") if e["state"] == "ready"], 300, "the index")
    return server, first_answer, time.perf_counter() - began, ready[0]


def first_search(caller):
    """A caller's first complete search also asks the policy about every path, for the footer's counts."""
    return caller.call("search_files", pattern="warming_up_the_server")[0]


def read_through(root):
    """Brings the tree into the page cache for everybody alike, and gives its size."""
    first_lines([*RIPGREP, "-uuu", "warming_up_the_cache"], root, 1)
    return sum(os.lstat(f"{folder}/{name}").st_size for folder, _, names in os.walk(root) for name in names)


def at_least(what, ratios, target):
    mean = statistics.geometric_mean(ratios)
    return [what, f"{mean:.1f}x", f"{target}x", verdict(mean >= target)]


def under(what, value, target, form):
    return [what, form.format(value), f"under {form.format(target)}", verdict(value < target)]


def on_linux():
    root = linux()
    other_peer, size = codesearch(root), read_through(root)
    with temporary_site(root) as site:
        server, first_answer, built, index = start(site)
        worker = psutil.Process(server.process.pid)
        build_cpu = sum(sum(process.cpu_times()[:4]) for process in (worker, *worker.children(recursive=True)))
        alice, bob, ruled = (Caller(server, user) for user in ("alice", "bob", "ruled"))
        first, first_ruled = first_search(alice), first_search(ruled)
        ratios = time_searches(alice, root, LINUX_SEARCHES, other_peer)
        glob_ratios = time_globs(alice, root)
        worst, p99 = time_without_text(alice, bob, root, "Pattern that no index narrows", UNNARROWABLE)
        worst_shape, _ = time_without_text(alice, bob, root, "Pattern with only a shape", SHAPES)
        searches = slowdown(alice, ruled, "search_files", [{"pattern": pattern} for _, pattern in LINUX_SEARCHES])
        files = sorted(str(path.relative_to(root)) for path in root.glob("fs/*/Kconfig"))
        reads = slowdown(alice, ruled, "read_file", [{"file_path": path} for path in files])
        helpers = sum(child.memory_info().rss for child in worker.children(recursive=True))
        memory = worker.memory_info().rss
        server.stop()
        reloaded = start(site)[2]
    rare = [row for row in ratios if row[0] == "rare identifier"]
    beside = [f"{statistics.geometric_mean(ratio for _, _, ratio in rows):.1f}x" for rows in (ratios, rare)]
    return [
        at_least("Linux, all searches (geometric mean)", [ratio for _, ratio, _ in ratios], 15),
        at_least("Linux, rare identifiers", [ratio for _, ratio, _ in rare], 30),
        ["The same two against codesearch", "; ".join(beside), "", ""],
        at_least("Linux, find_files", glob_ratios, 5),
        under("No narrowing: worst time over ripgrep's", worst, 3, "{:.1f}x"),
        under("Only a shape: worst time over ripgrep's", worst_shape, 3, "{:.1f}x"),
        under("Another caller's read_file meanwhile, p99", p99 * 1000, 50, "{:.0f} ms"),
        under("500 rules slow searches by", searches, 0.2, "{:.0%}"),
        under("500 rules slow read_file by", reads, 0.2, "{:.0%}"),
        ["A caller's first complete search; with 500 rules", f"{ms(first)}; {ms(first_ruled)}", "", ""],
        under("First answer after start", first_answer, 2, "{:.1f} s"),
        under(f"Index of {index['files']:,} files ready after", built, 60, "{:.0f} s"),
        ["Processor time until then", f"{build_cpu:.0f} s", "", ""],
        ["Ready again after a restart", f"{reloaded:.1f} s", "", ""],
        under(f"Index size, of {size / 1e6:,.0f} MB", index["size"] / size, 0.15, "{:.1%}"),
        under("Worker's memory", memory / 1e6, 500, "{:.0f} MB"),
        ["Its helpers' memory", f"{helpers / 1e6:.0f} MB", "", ""],
    ]


def on_django():
    root = django()
    read_through(root)
    with temporary_site(root) as site:
        alice = Caller(start(site)[0], "alice")
        first_search(alice)
        ratios = time_searches(alice, root, DJANGO_SEARCHES)
    return [at_least("Django, all searches (geometric mean)", [ratio for _, ratio, _ in ratios], 3)]


def main():
    gc.freeze()  # a full collection in this client takes 50 ms, which would count as the server's time
    print(subprocess.check_output([RIPGREP[0], "--version"], text=True).splitlines()[0], end="\n\n")
    for measure in on_linux, on_django:
        print_table(["Measure", "Result", "Target", ""], measure())
