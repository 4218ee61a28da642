"""The helper processes and their cache."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from foldergate.errors import Refusal, TimedOut
from foldergate.processes import pool
from foldergate.workspace.documents import Documents, jobs
from tests.support.samples import make_docx, make_ods, make_pdf
from tests.support.tools import has_ended, pause, wait_for


def helpers(parent):
    found = []
    for process in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.Error):
            if "foldergate.processes" in process.cmdline():
                found.append(process)
    return found


def kill_helpers(parent):
    for helper in helpers(parent):
        helper.kill()
    wait_for(lambda: not helpers(parent))


@pytest.fixture(scope="module")
def server(shared_site):
    return shared_site.serve()


def test_a_version_is_extracted_once_even_if_that_fails_and_across_servers(shared_site, server):
    shared_site.write({"a.pdf": make_pdf(["First"]), "bad.pdf": b"%PDF-1.4 and no more"})
    client = server.client()
    answers = client.ok("read_file", file_path="a.pdf"), client.error("read_file", file_path="bad.pdf")
    second = shared_site.serve()
    client = second.client()
    assert (client.ok("read_file", file_path="a.pdf"), client.error("read_file", file_path="bad.pdf")) == answers
    assert not helpers(second.process.pid)


def test_a_change_is_seen_even_with_the_same_size_and_time(shared_site, server):
    client, path = server.client(), shared_site.root / "n.ipynb"
    for word in "one", "two", "six":
        path.write_text(f'{{"cells": [{{"cell_type": "raw", "source": "{word}"}}]}}')
        os.utime(path, (0, 0))
        assert client.ok("read_file", file_path="n.ipynb").endswith(word)


def test_a_helper_is_reused_and_replaced_when_it_dies(shared_site, server):
    client, seen = server.client(), []
    kill_helpers(server.process.pid)
    for number in range(3):
        shared_site.write({"a.docx": make_docx([f"Draft {number}"])})
        assert client.ok("read_file", file_path="a.docx").endswith(f"Draft {number}")
        seen += helpers(server.process.pid)
        if number == 1:
            kill_helpers(server.process.pid)
    assert seen[0] == seen[1] != seen[2]


@pytest.mark.parametrize(("ending", "result"), [(signal.SIGKILL, "Text"), (signal.SIGPROF, "more than 60 seconds")])
def test_a_helper_that_dies_at_work_harms_no_other_call(shared_site, server, ending, result):
    shared_site.write(dict.fromkeys(["first.pdf", "one.pdf", "other.pdf"], make_pdf(["Text"])))
    kill_helpers(server.process.pid)
    server.client().ok("read_file", file_path="first.pdf")
    [helper] = helpers(server.process.pid)
    pause(helper)
    with ThreadPoolExecutor() as threads:
        try:
            # Whichever call comes first is handed to the paused helper, so the one that ends is the other.
            calls = as_completed(
                [threads.submit(server.client().call, "read_file", file_path=f"{n}.pdf") for n in ("one", "other")]
            )
            assert next(calls).result().text.endswith("Text")
        finally:
            helper.send_signal(ending)
            with suppress(psutil.NoSuchProcess):
                helper.resume()
        assert result in next(calls).result().text


def test_helpers_end_with_their_server_and_import_nothing_from_its_folder(site):
    site.write({"a.pdf": make_pdf(["Text"]), "app/__init__.py": "raise SystemExit", "json.py": "raise SystemExit"})
    server = site.serve(cwd=site.root, env={"SOME_SECRET": "x"})
    assert server.client().ok("read_file", file_path="a.pdf").endswith("Text")
    [helper] = helpers(server.process.pid)
    assert "SOME_SECRET" not in helper.environ()
    server.kill()
    wait_for(lambda: has_ended(helper))


def text_of(documents, path, seconds=60):
    with path.open("rb") as file:
        return documents.text(file.fileno(), path.name, time.monotonic() + seconds).text


def test_extraction_outlives_a_deadline_so_that_the_next_call_succeeds(tmp_path, monkeypatch):
    documents, path = Documents(tmp_path / "cache"), tmp_path / "slow.pdf"
    path.write_bytes(make_pdf(["Text"]))
    run, may_run, now = pool.run, threading.Event(), time.monotonic()
    with monkeypatch.context() as patched:
        # The deadline can pass neither before the extraction has begun nor after it has ended.
        patched.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: now, time=time.time, sleep=time.sleep))
        patched.setattr(pool, "run", lambda *arguments: may_run.wait(60) and run(*arguments))
        with path.open("rb") as file, pytest.raises(TimedOut, match="still being opened"):
            documents.text(file.fileno(), path.name, now + 0.05)
        may_run.set()
    wait_for(lambda: any(len(entry.name) == 64 for entry in tmp_path.glob("cache/*")), 60)
    assert text_of(Documents(tmp_path / "cache"), path, 0).endswith(b"Text\n")


def test_a_file_that_needs_too_much_memory_is_refused(tmp_path):
    cell = f'<table:table-cell table:number-columns-repeated="999"><text:p>{"a" * 2**21}</text:p></table:table-cell>'
    (tmp_path / "wide.ods").write_bytes(make_ods({"S": f"<table:table-row>{cell}</table:table-row>"}))
    with pytest.raises(Refusal, match="MiB of memory"):
        text_of(Documents(tmp_path / "cache"), tmp_path / "wide.ods")


def test_the_cache_stays_within_its_size_and_survives_damage(tmp_path):
    documents = Documents(tmp_path / "cache", max_cache_bytes=50_000)
    for number in range(12):
        path = tmp_path / f"{number}.ipynb"
        path.write_text(f'{{"cells": [{{"cell_type": "raw", "source": "{"x" * 10_000}"}}]}}')
        text = text_of(documents, path)
    entries = list(tmp_path.glob("cache/*"))
    assert 0 < sum(entry.stat().st_size for entry in entries) <= 50_000
    for entry in entries:
        os.truncate(entry, 5000)
    assert text_of(Documents(tmp_path / "cache"), path) == text
