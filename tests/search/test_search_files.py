"""search_files on a tree too small to be indexed."""

import codecs
import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.support import samples
from tests.support.memory import megabytes
from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT
from tests.support.tools import has_ended, wait_for

RULES = """
[[rules]]
who = ["bob"]
deny = ["read"]
paths = ["team/hr/**", "**/*.private"]

[[limits.overrides]]
who = ["hasty"]
call_timeout_seconds = 1

[[limits.overrides]]
who = ["terse"]
max_result_bytes = 2048
"""
SLOW_PATTERN = "a[ab]{4000}c[ab]{4000}d"


@pytest.fixture(scope="module")
def server(shared_site):
    return shared_site.configure(NO_LIMITS + PATIENT + ALLOW_ALL + RULES).serve()


@pytest.fixture
def search(server, request):
    """Writes files into a folder of the test's own, and searches that."""
    folder = re.sub(r"\W", "_", request.node.name)[:80]
    client = server.client()

    def search(pattern, files=None, **arguments):
        server.site.write({f"{folder}/{name}": content for name, content in (files or {}).items()})
        return client.ok("search_files", pattern=pattern, directory=folder, **arguments).replace(f"{folder}/", "")

    search.folder = server.site.root / folder
    return search


def slow_text():
    return format(random.Random(1).getrandbits(8_000_000), "b").translate(str.maketrans("01", "ab"))


def test_hits_come_in_path_order_under_their_symbol(search):
    source = "limit = 1\n\n\nclass Request:\n    def body(self):\n        return limit\n\n\nprint(limit)\n"
    assert search("limit", {"a.txt": "a limit\n", "a/request.py": source, "b.txt": "no\n"}).splitlines() == [
        "4 matches in 2 files",
        "a/request.py",
        "1:limit = 1",
        "@ Request.body 5-6",
        "6:        return limit",
        "@ top level",
        "9:print(limit)",
        "a.txt",
        "1:a limit",
        "[searched 3 files]",
    ]


def test_a_hit_in_a_document_names_its_page_and_has_the_line_that_read_file_gives(server):
    server.site.write(
        {"papers/contract.pdf": samples.make_pdf(["Preamble", "The notice is 45 days."]), "papers/bad.pdf": "x"}
    )
    client = server.client()
    lines = client.ok("search_files", pattern="notice", directory="papers").splitlines()
    assert lines[1:3] == ["papers/contract.pdf", "@ page 2"]
    assert lines[3].replace(":", "\t", 1) in client.ok("read_file", file_path="papers/contract.pdf")
    assert lines[4] == "[searched 1 file; skipped 1 unreadable (read_file tells why for papers/bad.pdf)]"


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF16_LE + "name,city\r\nMüller,un café noir\r\n".encode("utf-16-le"),
        codecs.BOM_UTF16_BE + "name,city\nMüller,un café noir".encode("utf-16-be"),
        "name,city\r\nMüller,un café noir\r\n".encode("cp1252"),
        "name,city\nMüller,un café noir\n".encode("utf-8-sig"),
    ],
    ids=["utf-16le", "utf-16be", "windows-1252", "utf-8 with BOM"],
)
def test_patterns_see_the_decoded_text(search, content):
    assert "\n2:Müller,un café noir\n" in search(r"^\w+,un \bcafé\b noir$", {"people.csv": content})
    assert "\n1:name,city\n" in search("^name")


def test_an_accented_letter_finds_its_decomposed_form_too(search):
    files = {"a.txt": "Müller\nMu\u0308ller\nMuller\n"}
    assert search(r"(?i)\bMÜ+LLER$", files).startswith("2 matches")
    assert search(r"M\xfcller").startswith("1 match")


def test_literal_and_ignore_case(search):
    files = {"a.txt": "f(x[0]) | $1\\\nÉCOLE\n"}
    assert "\n1:" in search("f(x[0]) | $1\\", files, literal=True)
    assert "\n2:ÉCOLE" in search("école", ignore_case=True)
    assert search("école").startswith("0 matches")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("f(x", "unclosed group"), ("(?=a)", "look-around"), (r"(a)\1", "backreferences"), (r"(.*\n)*x", "line break")],
)
def test_a_rejected_pattern_gets_its_reason_even_where_there_are_no_files(server, pattern, cause):
    message = server.client().error("search_files", pattern=pattern, file_glob="*.none")
    assert cause in message
    assert "literal=true" in message


def test_pasted_lines_are_not_sent_to_literal_which_refuses_them_too(server):
    message = server.client().error("search_files", pattern="if a:\n    b()", literal=True)
    assert "one of the lines" in message
    assert "literal" not in message


def test_context_is_shown_once_and_crosses_blocks(search):
    lines = [f"line {number:06} {'x' * 87}" for number in range(1, 22_000)]
    edge = 2**20 // 100
    found = search(f"line 0({edge}|{edge + 2}) ", {"big.txt": "\n".join(lines)}, context_lines=2).splitlines()
    assert found[2:-1] == [
        f"{n}{':' if n in (edge, edge + 2) else '-'}{lines[n - 1]}" for n in range(edge - 2, edge + 5)
    ]


def test_a_hit_in_a_minified_file_shows_its_surroundings_and_column(search):
    filler = "var a=1;" * 140_000
    text = search(r"https://\S+?\.js", {"app.min.js": f'{filler}get("https://example.com/x.js");{filler}'})
    column, shown = re.search(r"^1:\[column (\d+)\] …(.*)…$", text, re.MULTILINE).groups()
    assert '"https://example.com/x.js"' in shown
    assert len(shown) == 200
    assert (search.folder / "app.min.js").read_text()[int(column) - 1 :].startswith(shown)
    assert "[more on this line: read_file(start_column=" in search("var")


def test_the_end_of_a_large_log_takes_one_call_and_little_memory(server, search):
    search.folder.mkdir()
    with (search.folder / "service.log").open("w") as log:
        for number in range(200):
            log.write("INFO request served\n" * 49_999 + f"ERROR number {number}\n")
    before = megabytes(server)
    assert search("ERROR", from_end=True, max_results=3).splitlines()[2:] == [
        *(f"{50_000 * (number + 1)}:ERROR number {number}" for number in (197, 198, 199)),
        "[more earlier matches: search_files(same arguments, offset=3)]",
    ]
    assert megabytes(server) - before < 150
    (search.folder / "service.log").unlink()


@pytest.mark.parametrize("options", [{}, {"from_end": True}, {"files_only": True}, {"context_lines": 1}], ids=str)
def test_pages_cut_by_count_or_size_join_up(server, options):
    server.site.write({f"pages/{n:02}{'_' * 40}.txt": f"hit {n} {'.' * 99}\nmiss\n" * (n % 4) for n in range(60)})

    def results(text):
        return re.findall(r"^pages/.*" if options.get("files_only") else r"^\d+:hit.*", text, re.MULTILINE)

    arguments = {"pattern": "hit", "directory": "pages", **options}
    whole = results(server.client().ok("search_files", **arguments))
    assert len(whole) == (45 if options.get("files_only") else 90)
    for client, most in ((server.client(), 7), (server.client("terse"), 100)):
        pages, offset = [], ["0"]
        while offset:
            text = client.ok("search_files", **arguments, max_results=most, offset=offset[0])
            assert "[cut at" not in text
            pages.insert(0 if options.get("from_end") else len(pages), results(text))
            offset = re.findall(r"offset=(\d+)", text)
        assert len(pages) > 1
        assert [result for page in pages for result in page] == whole


def test_the_footer_counts_what_was_skipped(search):
    files = {".gitignore": "build/\n", "build/a.txt": "hit", "a.txt": "hit", "a.bin": b"hit\0\0\1\2" * 50}
    search("hit", files)
    (search.folder / "link").symlink_to("a.txt")
    os.mkfifo(search.folder / "pipe")
    assert search("hit").endswith("[searched 2 files; skipped 1 binary, 1 ignored, 1 link, 1 special file]")
    assert "build/a.txt" in search("hit", include_ignored=True)


def test_a_search_that_goes_on_after_a_path_still_says_what_it_skipped(search):
    files = {".gitignore": "build/\n", "a.txt": "hit", "build/a.txt": "hit", "c.txt": "hit"}
    middle = {"start_after": f"{search.folder.name}/b"}
    assert search("hit", files, **middle).endswith(
        "c.txt\n1:hit\n[searched the files after that path; skipped 1 ignored]"
    )
    assert "a.txt\n1:hit\n[searched the files before" in search("hit", from_end=True, **middle)
    assert "past the last of 1 result" in search("hit", offset=5, **middle)


def test_wide_context_shortens_the_page_rather_than_fetch_lines_by_the_hundred_thousand(search):
    text = search("hit", {"a.txt": "hit\n" * 3000}, context_lines=100, max_results=2000)
    assert text.startswith("100 matches")
    assert text.endswith("offset=100)]")


@pytest.mark.parametrize("context_lines", [0, 9])
def test_a_hit_larger_than_the_size_cap_keeps_the_way_to_the_next_page(server, context_lines):
    server.site.write({"wide.txt": (("漢" * 300 + "hit") * 9 + "\n") * 9})
    text = server.client("terse").ok("search_files", pattern="hit", directory="wide.txt", context_lines=context_lines)
    assert "\n1:[column 224] " in text
    assert text.endswith("does not fit: use read_file]\n[more matches: search_files(same arguments, offset=1)]")


def test_file_glob_may_start_at_the_directory_and_may_exclude(search):
    files = dict.fromkeys(["a.py", "src/b.py", "src/x/c.py", "src/d.js"], "hit")
    assert search("hit", files, file_glob="src/**/*.py", files_only=True).split("\n")[1:-1] == [
        "src/b.py",
        "src/x/c.py",
    ]
    assert search("hit", file_glob="!*.py", files_only=True).split("\n")[1:-1] == ["src/d.js"]


def test_unreadable_files_leave_no_trace_in_hits_or_counts(server):
    bob = server.client("bob")
    server.site.write({"team/a.txt": "salary", "team/.gitignore": "*.log\n*.private"})
    calls = [("search_files", {"pattern": "salary"}), ("find_files", {"pattern": "*"})]
    before = [bob.ok(tool, directory="team", **arguments) for tool, arguments in calls]
    missing = bob.error("search_files", pattern="salary", directory="team/hr")
    hidden = ["hr/pay.txt", "hr/x.log", "hr/bad.pdf", "b.private", ".env", ".git/config"]
    server.site.write({f"team/{name}": "salary" for name in hidden})
    assert [bob.ok(tool, directory="team", **arguments) for tool, arguments in calls] == before
    assert bob.error("search_files", pattern="salary", directory="team/hr") == missing
    assert "team/hr/pay.txt" in server.client().ok("search_files", pattern="salary", directory="team")


def test_an_unavailable_root_is_reported_to_those_with_a_folder_in_it_and_to_nobody_else(site):
    config = '[roots.one]\npath = "files/one"\n[roots.two]\npath = "files/two"\n'
    for user, path in (("alice", "one/**"), ("bob", "two/public/**")):
        config += f'[[rules]]\nwho = ["{user}"]\nallow = ["read"]\npaths = ["{path}"]\n'
    server = site.write({"one/a.txt": "hit", "two/public/a.txt": "hit"}).configure(config).serve()
    (site.root / "two").rename(site.root / "away")
    assert server.client("bob").ok("search_files", pattern="hit").endswith("skipped 1 unreadable folder]")
    assert server.client("alice").ok("search_files", pattern="hit").endswith("[searched 1 file]")


def test_links_are_not_followed_out_of_the_root(server, search):
    outside = server.site.folder / "outside"
    outside.mkdir()
    (outside / "secret.txt").write_text("hit")
    search.folder.mkdir()
    (search.folder / "folder").symlink_to(outside)
    (search.folder / "file").symlink_to(outside / "secret.txt")
    assert search("hit") == "0 matches in 0 files\n[searched 0 files; skipped 2 links]"


def test_the_audit_trail_names_the_files_whose_lines_were_shown(server):
    server.site.write({"audited/a.txt": "hit", "audited/b.txt": "miss"})
    server.client("carol").ok("search_files", pattern="hit", directory="audited")
    (row,) = server.site.audit("--user", "carol")
    assert "audited/a.txt" in row["paths"]
    assert "audited/b.txt" not in row["paths"]


def test_a_backtracking_pattern_is_simply_answered(search):
    assert search("(a+)+$", {"a.txt": ("a" * 5000 + "b\n") * 400}).startswith("0 matches")


def test_a_slow_pattern_ends_at_the_deadline(server):
    server.site.write({"slow.txt": slow_text()})
    assert "ran out of time" in server.client("hasty").error("search_files", pattern=SLOW_PATTERN, directory="slow.txt")
    wait_for(lambda: not matching(server), 10, "its helper to stop")
    (server.site.root / "slow.txt").unlink()


def test_a_search_that_runs_out_of_time_gives_what_it_has_and_the_way_to_the_rest(server):
    quick = [f"late/a{number}.txt" for number in range(8)]
    server.site.write(dict.fromkeys([*quick, "late/z.txt"], "found") | {"late/m.txt": slow_text()})
    client, arguments = server.client("hasty"), {"pattern": f"found|{SLOW_PATTERN}", "directory": "late"}
    # On a busy machine not even the first files may be done in time.
    text = wait_for(lambda: not (reply := client.call("search_files", **arguments)).is_error and reply.text, 120)
    (last,) = re.findall(r'out of time; for the rest: search_files\(same arguments, start_after="(.*)", off', text)
    rest = server.client().ok("search_files", pattern="found", directory="late", start_after=last)
    assert re.findall(r"^late/\w+\.txt$", f"{text}\n{rest}", re.MULTILINE) == [*quick, "late/z.txt"]


def test_a_line_too_long_for_any_helper_costs_only_its_own_file(search):
    files = {"a.txt": "needle", "b.txt": "😀" + "x" * 120_000_000 + " needle", "c.txt": "needle"}
    text = search("ne+dle", files)
    assert text.startswith("2 matches in 2 files") and "1 unreadable (read_file tells why for b.txt)" in text
    (search.folder / "b.txt").unlink()


@pytest.fixture
def slow_server(site):
    return site.configure(ALLOW_ALL + NO_LIMITS + PATIENT).write({"slow.txt": slow_text(), "a.txt": "hit"}).serve()


def matching(server):
    """The processes that are in the middle of the slow file."""
    found, path = [], str(server.site.root / "slow.txt")
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process for file in process.open_files() if file.path == path]
    return found


def test_a_helper_that_dies_in_a_search_fails_no_call_unless_the_next_one_dies_too(slow_server):
    alice, bob = slow_server.client("alice"), slow_server.client("bob")
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(alice.error, "search_files", pattern=SLOW_PATTERN)
        for _ in range(2):
            helper = wait_for(lambda: [one for one in matching(slow_server) if one not in slow_server.workers()], 60)[0]
            assert not slow.done()
            helper.kill()
            wait_for(lambda helper=helper: has_ended(helper))
            assert "\n1:hit\n" in bob.ok("search_files", pattern="hit", directory="a.txt")
        assert "stopped. Try again" in slow.result()


def test_slow_searches_leave_room_for_another_user_and_end_with_the_server(slow_server):
    bob = slow_server.client("bob")
    with ThreadPoolExecutor(16) as threads:
        clients = [slow_server.client("alice") for _ in range(16)]
        slow = [threads.submit(client.call, "search_files", pattern=SLOW_PATTERN) for client in clients]
        wait_for(lambda: len(matching(slow_server)) >= 2, 60)
        assert "\n1:hit\n" in bob.ok("search_files", pattern="hit", directory="a.txt")
        assert not any(call.done() for call in slow)
        slow_server.process.kill()
    if psutil.LINUX:
        wait_for(lambda: not matching(slow_server), 15)
