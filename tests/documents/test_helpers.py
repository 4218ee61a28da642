"""The helper processes and their cache. Here a notebook's reader notes each of its runs, and obeys the text."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.memory import long_notebook
from tests.support.samples import make_ods, make_pdf
from tests.support.site import ALLOW_ALL, FOLDERGATE, NO_LIMITS, PATIENT, Server
from tests.support.tools import program, wait_for

# Python runs this as it starts, before a helper is confined, so the file that it opens stays writable.
STAND_IN = """
import os, signal, sys, time

if "foldergate.processes" in sys.orig_argv:
    from foldergate.formats import notebook

    runs, extract = open(os.path.dirname(__file__) + "/runs", "ab", 0), notebook.extract

    def obey(data, *arguments):
        runs.write(b"x")
        while b"wait" in data and not os.path.exists(os.path.dirname(__file__) + "/go"):
            time.sleep(0.02)
        for name in ("SIGKILL", "SIGPROF", "SIGSEGV"):
            if name.encode() in data:
                signal.raise_signal(signal.Signals[name])
        if b"hungry" in data:
            bytearray(700 * 2**20)
        return extract(data, *arguments)

    notebook.extract = obey
"""
HASTY = '[[limits.overrides]]\nwho = ["hasty"]\ncall_timeout_seconds = 1\n'


def notebook(text):
    return json.dumps({"cells": [{"cell_type": "raw", "source": text}]})


@pytest.fixture
def site(site):
    (site.folder / "python").mkdir()
    (site.folder / "python/sitecustomize.py").write_text(STAND_IN)
    (site.folder / "python/runs").touch()
    site.env["PYTHONPATH"] = str(site.folder / "python")
    return site.configure(NO_LIMITS + PATIENT + ALLOW_ALL + HASTY)


def runs(site):
    return (site.folder / "python/runs").stat().st_size


def let_go(site):
    (site.folder / "python/go").touch()


def cache_size(site):
    return sum(entry.stat().st_size for entry in site.state.glob("cache/documents/*"))


def test_a_version_is_extracted_once_even_if_that_fails_and_across_servers(site):
    site.write({"a.ipynb": notebook("First"), "bad.ipynb": "{"})
    seen = []
    for client in (site.serve().client(), site.serve().client()):
        answers = client.ok("read_file", file_path="a.ipynb"), client.error("read_file", file_path="bad.ipynb")
        seen.append((answers, runs(site)))
    assert seen[0] == seen[1]
    for word in "one", "two", "six":  # a change is seen even with the same size and time
        os.utime(site.write({"a.ipynb": notebook(word)}).root / "a.ipynb", (0, 0))
        assert client.ok("read_file", file_path="a.ipynb").endswith(word)


def test_a_slow_document_is_extracted_once_for_all_workers_reads_and_searches_and_outlives_a_deadline(site):
    server = site.write({"slow.ipynb": notebook("wait for it")}).serve("--workers", "2")
    readers, searchers, hasty = (server.client_on_each_worker(user) for user in ("alice", "bob", "hasty"))
    wait_for(lambda: "still being opened" in hasty[0].error("read_file", file_path="slow.ipynb") and runs(site))
    with ThreadPoolExecutor() as threads:
        calls = [threads.submit(client.ok, "read_file", file_path="slow.ipynb") for client in readers]
        calls += [threads.submit(client.ok, "search_files", pattern="for it") for client in searchers]
        hasty[1].error("read_file", file_path="slow.ipynb")
        let_go(site)
        assert all("wait for it" in call.result() for call in calls)
    assert runs(site) == 1


def test_one_user_cannot_take_every_helper(site):
    server = site.write({f"{n}.ipynb": notebook("wait") for n in range(6)} | {"a.pdf": make_pdf(["Text"])}).serve()
    with ThreadPoolExecutor(6) as threads:
        calls = [threads.submit(server.client("alice").ok, "read_file", file_path=f"{n}.ipynb") for n in range(6)]
        wait_for(lambda: runs(site) >= 2)
        assert server.client("bob").ok("read_file", file_path="a.pdf").endswith("Text")
        assert runs(site) == 2
        let_go(site)
        assert all(call.result().endswith("wait") for call in calls)


def test_all_workers_together_keep_to_the_number_of_processes(site):
    server = site.write({f"{n}.ipynb": notebook("wait") for n in range(8)}).serve("--workers", "2")
    clients = [client for number in range(4) for client in server.client_on_each_worker(f"user{number}")]
    with ThreadPoolExecutor(8) as threads:
        calls = [threads.submit(one.ok, "read_file", file_path=f"{n}.ipynb") for n, one in enumerate(clients)]
        wait_for(lambda: runs(site) >= 4, 90)
        assert "ran out of time" in server.client("hasty").error("search_files", pattern="x")
        assert runs(site) == 4
        let_go(site)
        assert all(call.result().endswith("wait") for call in calls)


def test_a_helper_that_dies_is_explained_and_harms_no_other_call(site):
    causes = {"SIGKILL": "stopped. Try again", "SIGPROF": "more than 60 seconds", "SIGSEGV": "it is damaged, or"}
    client = site.write({f"{name}.ipynb": notebook(name) for name in (*causes, "sound")}).serve().client()
    for name, cause in causes.items():
        assert cause in client.error("read_file", file_path=f"{name}.ipynb")
    assert client.ok("read_file", file_path="sound.ipynb").endswith("sound")
    before = runs(site)
    client.error("read_file", file_path="SIGKILL.ipynb")
    assert runs(site) > before, "being killed is no fault of the file's, and must not be remembered"
    assert "searched 1 file; skipped 3 unreadable" in client.ok("search_files", pattern="sound")


def test_helpers_import_nothing_from_the_servers_folder(site):
    site.write(
        {"a.pdf": make_pdf(["Text"]), "foldergate/__init__.py": "raise SystemExit", "json.py": "raise SystemExit"}
    )
    client = site.serve(cwd=site.root).client()
    assert client.ok("read_file", file_path="a.pdf").endswith("Text")
    assert client.ok("search_files", pattern="SystemExit").startswith("2 matches")


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can change a running process's limits")
def test_a_failure_for_want_of_memory_is_tried_again_once_there_is_more(site):
    cell = f'<table:table-cell table:number-columns-repeated="999"><text:p>{"a" * 2**21}</text:p></table:table-cell>'
    site.write(
        {"a.ipynb": notebook("hungry"), "wide.ods": make_ods({"S": f"<table:table-row>{cell}</table:table-row>"})}
    )
    client = site.serve().client()
    for name in ("a.ipynb", "wide.ods"):
        assert "needs more than 528 MiB of memory" in client.error("read_file", file_path=name)
    server = site.serve(env={"FOLDERGATE_HELPERS__MEMORY": "2GiB"})
    (worker,) = server.workers()
    worker.rlimit(psutil.RLIMIT_DATA, (600 * 2**20, psutil.RLIM_INFINITY))
    assert "of memory" in server.client().error("read_file", file_path="a.ipynb")
    worker.rlimit(psutil.RLIMIT_DATA, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    assert server.client().ok("read_file", file_path="a.ipynb").endswith("hungry")


def test_a_budget_too_small_for_the_processes_is_refused(site):
    result = site.configure('[helpers]\nprocesses = 8\nmemory = "500MiB"\n').run("check")
    assert result.exit_code and "8 helper processes need more than 896MiB" in result.stderr


def test_a_cache_that_is_a_little_too_small_still_saves_most_work_and_survives_damage(site):
    site.write({f"{number}.ipynb": long_notebook(50_000) for number in range(100)})
    client = site.serve(env={"FOLDERGATE_HELPERS__CACHE_BYTES": "5MB"}).client()
    for _ in range(2):
        assert client.ok("search_files", pattern="y").endswith("[searched 100 files]")
    assert 100 < runs(site) < 175
    assert 0 < cache_size(site) <= 5_000_000
    for entry in site.state.glob("cache/documents/*"):
        os.truncate(entry, 5000)
    assert client.ok("search_files", pattern="x$", files_only=True).startswith("100 files")
    shutil.rmtree(site.state / "cache")
    assert client.ok("search_files", pattern="x$", files_only=True).startswith("100 files")


@pytest.mark.skipif(not psutil.LINUX, reason="the small disk is a mount in a namespace")
def test_on_a_small_disk_the_cache_leaves_room_for_the_rest(site):
    site.write(
        {f"{number}.ipynb": long_notebook(10**6) for number in range(20)} | {"z.ipynb": long_notebook(15 * 10**6)}
    )
    token = site.token()
    site.state.rename(site.folder / "prepared")
    site.state.mkdir()
    script = 'mount -t tmpfs -o size=12m,mode=700 none state && cp -a prepared/. state && exec "$@"'
    apart = [program("unshare"), "--user", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*apart, "true"], cwd=site.folder).returncode:
        pytest.skip("this system does not let a user have namespaces")
    command = [*apart, FOLDERGATE, "serve", *site.folders, *site.flags, "--port", "0"]
    server = Server(site, command, site.folder / "apart", {}, site.folder)
    site.cleanup.callback(server.kill)
    client = server.wait_until_ready().client(token=token)
    assert client.ok("search_files", pattern="x$", files_only=True).startswith("21 files")
    assert "\n9000\txxx" in client.ok("read_file", file_path="z.ipynb", start_line=9000, max_lines=1)
    assert shutil.disk_usage(f"/proc/{server.process.pid}/root{site.state}").free > 4 * 2**20
