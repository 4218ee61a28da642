import asyncio
import fcntl
import json
import os
import random
import resource
import shutil
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import anyio
import httpx2
import pytest

from foldergate.access.caller import Caller
from foldergate.access.control import Call
from foldergate.access.policy import UNFINISHED_PREFIX, Policy
from foldergate.access.record import CallRecord
from foldergate.catalog.runner import Runner
from foldergate.config.loading import Launch
from foldergate.errors import Refusal, TimedOut
from foldergate.store.database import StoreError
from foldergate.workspace.changes import disk, locks, moving, syscalls
from foldergate.workspace.results import Edit
from foldergate.workspace.text import content_version
from foldergate.workspace.view import View
from foldergate.workspace.workspace import Workspace
from tests.changes.sandbox import WRITABLE, everything_in, version_in
from tests.support.client import request_parts
from tests.support.site import FOLDERGATE
from tests.support.tools import wait_for

BODY = "some text that takes a while to write\n" * 40_000


def strays(folder):
    return [name for name in os.listdir(folder) if name.startswith(UNFINISHED_PREFIX)]


def mount(site, *arguments):
    if subprocess.run(["mount", *arguments], capture_output=True).returncode:
        pytest.skip("this user cannot mount a file system")
    site.cleanup.callback(subprocess.run, ["umount", "--lazy", arguments[-1]], check=True)


def test_kill_9_during_writes_leaves_each_file_whole_and_nothing_locked(site):
    names = [f"file{number}" for number in range(3)]
    site.configure(WRITABLE).write(dict.fromkeys(names, f"count 0\n{BODY}"))
    counts = dict.fromkeys(names, 0)

    def keep_editing(client, name):
        with suppress(httpx2.TransportError):
            while True:
                old, new = f"count {counts[name]}\n", f"count {counts[name] + 1}\n"
                client.ok("edit_file", file_path=name, old_text=old, new_text=new)
                counts[name] += 1

    for _ in range(3):
        server, goal = site.serve("--writable"), max(counts.values()) + 2
        with ThreadPoolExecutor() as threads:
            editors = [threads.submit(keep_editing, server.client(), name) for name in names]
            try:
                wait_for(lambda goal=goal: min(counts.values()) >= goal, 30, "edits to land")
                deadline = time.monotonic() + 30
                while not strays(site.root):  # no pause, so as to catch a write in the act
                    assert time.monotonic() < deadline
            finally:
                server.kill()
        for name, editor in zip(names, editors, strict=True):
            editor.result()
            head, _, body = (site.root / name).read_text().partition("\n")
            assert body == BODY
            assert int(head.split()[1]) - counts[name] in (0, 1)
            counts[name] = int(head.split()[1])

    client = site.serve("--writable").client()
    assert UNFINISHED_PREFIX not in client.ok("list_directory", include_ignored=True)
    for name in names:
        client.ok("restore_file", file_path=name)
        assert (site.root / name).read_text() == f"count {counts[name] - 1}\n{BODY}"
    assert sorted(os.listdir(site.root)) == names
    assert "OK" in site.cli("audit", "verify")


def test_what_a_crash_left_is_never_served_and_blocks_nothing(sandbox):
    for folder in ("empty", "full"):
        sandbox.put(f"{folder}/{UNFINISHED_PREFIX}0123", "half")
    assert "No such file" in sandbox.refused("read_file", file_path=f"full/{UNFINISHED_PREFIX}0123")
    sandbox.ok("move_file", source_path="full", destination_path="moved")
    sandbox.ok("delete_file", file_path="empty")
    assert os.listdir(sandbox.folder) == ["moved"]


def test_the_history_stays_with_a_file_whose_old_content_a_crash_left_beside_it(sandbox):
    sandbox.put("a", "one")
    sandbox.edit("a", "one", "two")
    (sandbox.folder / "a").rename(sandbox.folder / f"{UNFINISHED_PREFIX}0123")
    sandbox.put("a", "three")
    sandbox.ok("restore_file", file_path="a", expected_version=content_version(b"three"))
    assert (sandbox.folder / "a").read_text() == "one"


def test_a_full_disk_leaves_the_old_content_and_no_stray(site):
    mount(site, "-t", "tmpfs", "-o", "size=2m", "tmpfs", site.root)
    client = site.configure(WRITABLE).write({"a": f"one\n{BODY}"}).serve("--writable").client()

    assert "a was not changed: No space" in client.error("edit_file", file_path="a", old_text="one", new_text="two")
    assert "No space" in client.error("write_file", file_path="new/b", content=BODY)
    assert everything_in(site.root) == {"a": f"one\n{BODY}".encode()}
    assert [(row["outcome"], bool(row["version_after"])) for row in site.audit("--path", "a")] == [
        ("intent", True),
        ("error", False),
    ]
    client.ok("delete_file", file_path="a")
    client.ok("write_file", file_path="new/b", content=BODY)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_when_the_disk_takes_no_more_neither_a_write_nor_its_history_is_half_made(site):
    noise = random.Random(1).randbytes(3 * 2**20)
    server = site.configure(WRITABLE).write({"a": "one", "noise": noise}).serve("--writable")
    client, [worker] = server.client(), server.workers()
    version = version_in(client.ok("read_file", file_path="a"))

    worker.rlimit(resource.RLIMIT_FSIZE, (2**20, resource.RLIM_INFINITY))
    assert "too large" in client.error("write_file", file_path="a", content=BODY, expected_version=version)
    response = client.post("tools/call", {"name": "delete_file", "arguments": {"file_path": "noise"}})
    assert response.status_code == 503 or response.json()["result"]["isError"]
    assert everything_in(site.root) == {"a": b"one", "noise": noise}

    worker.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    client.ok("delete_file", file_path="noise")
    client.ok("restore_file", file_path="noise")
    assert (site.root / "noise").read_bytes() == noise


@contextmanager
def audit_failing(site, outcome):
    with closing(sqlite3.connect(site.state / "foldergate.db", isolation_level=None)) as database:
        condition = f"new.outcome = '{outcome}'"
        database.execute(
            f"CREATE TRIGGER f BEFORE INSERT ON audit WHEN {condition} BEGIN SELECT raise(FAIL, 'no'); END"
        )
        try:
            yield
        finally:
            database.execute("DROP TRIGGER f")


def test_a_change_whose_intent_cannot_be_recorded_is_not_made(sandbox):
    sandbox.put("a", "one")
    with audit_failing(sandbox.site, "intent"):
        sandbox.refused("edit_file", file_path="a", old_text="one", new_text="two")
        sandbox.refused("write_file", file_path="new/b", content="one")
        sandbox.refused("move_file", source_path="a", destination_path="new/b")
        sandbox.refused("delete_file", file_path="a")
    assert "no earlier version" in sandbox.refused("restore_file", file_path="a")


def test_a_change_whose_outcome_cannot_be_recorded_is_answered_and_can_be_traced_and_undone(sandbox):
    file = sandbox.put("a", "one")
    with audit_failing(sandbox.site, "ok"):
        sandbox.edit("a", "one", "two")
    [intent] = sandbox.site.audit("--path", f"{sandbox.name}/a")
    assert (intent["outcome"], intent["version_after"]) == ("intent", sandbox.version("a"))
    with audit_failing(sandbox.site, "ok"):
        sandbox.ok("restore_file", file_path="a")
        sandbox.ok("write_file", file_path="new/b", content="one")
        sandbox.ok("move_file", source_path="new", destination_path="moved")
        sandbox.ok("delete_file", file_path="moved/b")
        dry_run = {"file_path": f"{sandbox.name}/a", "old_text": "one", "new_text": "two", "dry_run": True}
        assert sandbox.client.post("tools/call", {"name": "edit_file", "arguments": dry_run}).status_code == 503
    assert everything_in(sandbox.folder) == {file.name: b"one", "moved": None}


def test_over_stdio_too_a_change_is_answered_when_its_outcome_cannot_be_recorded(site):
    site.write({"a": "one"}).store()
    calls = [("read_file", {}), ("edit_file", {"old_text": "one", "new_text": "two"})]
    lines = []
    for name, arguments in calls:
        _, body = request_parts("tools/call", {"name": name, "arguments": {"file_path": "a", **arguments}})
        lines.append(json.dumps(json.loads(body) | {"id": name}) + "\n")
    with audit_failing(site, "ok"):
        command = [FOLDERGATE, "stdio", *site.folders, *site.flags, "--writable"]
        output = subprocess.run(command, input="".join(lines), capture_output=True, text=True, timeout=120).stdout
    replies = {reply["id"]: reply for reply in map(json.loads, output.splitlines())}
    assert "not answered" in replies["read_file"]["error"]["message"]
    assert replies["edit_file"]["result"]["content"][0]["text"].startswith("Edited a")


def test_on_a_state_disk_that_is_nearly_full_each_reply_says_whether_the_file_changed(site):
    site.state.mkdir()
    mount(site, "-t", "tmpfs", "-o", "size=8m", "tmpfs", site.state)
    server = site.configure(WRITABLE).write({"a": "0"}).serve("--writable")
    client, file, outcomes = server.client(), site.root / "a", set()
    client.ok("read_file", file_path="a")
    for free in range(0, 160 * 1024, 8 * 1024):
        (site.state / "filler").unlink(missing_ok=True)
        (site.state / "filler").write_bytes(bytes(shutil.disk_usage(site.state).free - free))
        before = file.read_text()
        arguments = {"file_path": "a", "old_text": before, "new_text": f"{before}+"}
        response = client.post("tools/call", {"name": "edit_file", "arguments": arguments})
        has_changed = file.read_text() != before
        assert ("Edited a" in response.text) == has_changed, response.text
        outcomes.add(has_changed)
    assert outcomes == {True, False}


# The rest must act at one exact step of a change, which no client can. They call the workspace in this process.


def workspace_and_access(site):
    settings = Launch(None, (site.write({"a": "one"}).root,), True, {"state_dir": site.state}).settings()
    return Workspace(settings, site.store()), Policy(settings).access(Caller("owner"))


@pytest.fixture
def view(site):
    """Makes the view of one call."""
    workspace, access = workspace_and_access(site)
    return lambda: View(workspace, access, CallRecord("test", "owner"))


def edit_a(view):
    return view.edit("a", Edit("one", "two"))


def just_before(monkeypatch, module, name, interference):
    real = getattr(module, name)

    def interfered(*arguments, **options):
        monkeypatch.setattr(module, name, real)
        interference()
        return real(*arguments, **options)

    monkeypatch.setattr(module, name, interfered)


@pytest.mark.parametrize(
    ("module", "step", "change"),
    [(disk, "flush", edit_a), (disk, "exchange", edit_a), (os, "rename", lambda view: view.delete("a"))],
)
def test_what_another_program_saves_in_the_middle_of_a_change_survives(site, view, monkeypatch, module, step, change):
    just_before(monkeypatch, module, step, lambda: site.write({"a": "ONE"}))
    with pytest.raises(Refusal, match="Another program changed a"):
        change(view())
    assert everything_in(site.root) == {"a": b"ONE"}


@pytest.mark.parametrize("has_flags", [True, False])
@pytest.mark.parametrize(
    ("module", "change"), [(disk, lambda view: view.write("b", "x")), (moving, lambda view: view.move("a", "b"))]
)
def test_what_another_program_makes_at_the_destination_survives(site, view, monkeypatch, module, change, has_flags):
    if not has_flags:
        monkeypatch.setattr(syscalls, "rename_with_flag", None)
    just_before(monkeypatch, module, "rename_to_new", lambda: site.write({"b": "theirs"}))
    with pytest.raises(Refusal, match="another program has just made"):
        change(view())
    assert everything_in(site.root) == {"a": b"one", "b": b"theirs"}


def test_every_change_works_on_a_file_system_whose_rename_takes_no_flags(site, view, monkeypatch):
    monkeypatch.setattr(syscalls, "rename_with_flag", None)
    edit_a(view())
    view().write("x/b", "new", "")
    view().move("a", "x/a")
    view().move("x", "y")
    view().delete("y/b")
    view().restore("y/b", "")
    assert everything_in(site.root) == {"y": None, "y/a": b"two", "y/b": b"new"}


def test_a_deadline_stops_a_change_before_its_intent_and_never_after(site, view, monkeypatch):
    late = view()
    just_before(monkeypatch, os, "pread", lambda: late.stop_at(0))
    with pytest.raises(TimedOut):
        edit_a(late)
    assert ((site.root / "a").read_text(), site.audit()) == ("one", [])

    late = view()
    just_before(monkeypatch, disk, "replace", lambda: late.stop_at(0))
    edit_a(late)
    assert (site.root / "a").read_text() == "two"


def test_a_change_that_waits_gives_up_at_its_deadline_and_others_go_on(site, view, monkeypatch):
    def while_a_is_being_changed():
        view().write("b", "x")
        hurried = view()
        # The clock starts only as the wait does, since any earlier step that is late gives another message.
        just_before(monkeypatch, locks, "turn", lambda: hurried.stop_at(time.monotonic() + 0.2))
        with pytest.raises(TimedOut, match="busy"):
            edit_a(hurried)

    just_before(monkeypatch, disk, "replace", while_a_is_being_changed)
    view().edit("a", Edit("one", "first"))
    assert everything_in(site.root) == {"a": b"first", "b": b"x"}


def test_an_old_stray_is_swept_and_a_fresh_one_of_another_file_is_not(site, view, monkeypatch):
    site.write({f"{UNFINISHED_PREFIX}0123": "half"})
    edit_a(view())
    assert len(strays(site.root)) == 1
    monkeypatch.setattr(disk, "_ABANDONED_SECONDS", -1)
    view().write("b", "x", "")
    assert strays(site.root) == []


@pytest.mark.parametrize("failure", [StoreError(), OSError(5, "Input/output error"), KeyError()])
def test_whatever_fails_after_a_change_the_reply_says_that_it_was_made(site, failure):
    def edit_and_fail(view):
        edit_a(view)
        raise failure

    workspace, access = workspace_and_access(site)
    call = Call(access, CallRecord("test", "owner"), None, anyio.sleep_forever)
    with pytest.raises(Refusal, match="The change was made"):
        asyncio.run(Runner(workspace).run(call, edit_and_fail, changes=True))


def test_a_folder_that_cannot_be_given_its_permissions_is_not_left_behind(site, view, monkeypatch):
    def fail(*_):
        raise OSError(5, "Input/output error")

    (site.root / "folder").mkdir(0o750)
    view().delete("folder")
    monkeypatch.setattr(os, "fchmod", fail)
    with pytest.raises(Refusal, match="not changed"):
        view().restore("folder", "")
    assert everything_in(site.root) == {"a": b"one"}


def test_a_write_in_place_that_can_be_neither_finished_nor_undone_says_so_and_is_kept(site, view, monkeypatch):
    def write_one_byte_and_fail(handle, content, offset):
        os.write(handle, b"t")
        raise OSError(5, "Input/output error")

    os.link(site.root / "a", site.folder / "other name")
    with monkeypatch.context() as failing, pytest.raises(Refusal, match="half written"):
        failing.setattr(os, "pwrite", write_one_byte_and_fail)
        edit_a(view())
    assert (site.root / "a").read_text() != "one"
    assert content_version(b"one") in site.cli("history", "list")


def test_where_the_system_has_a_full_flush_as_macos_does_it_is_used(view, monkeypatch):
    flushed = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda handle, *call: flushed.append((os.fstat(handle).st_mode, *call)))
    view().write("b", "x", "")
    assert {stat.S_IFMT(mode) for mode, command, *_ in flushed if command == 51} == {stat.S_IFREG, stat.S_IFDIR}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has leases")
def test_a_program_that_opens_a_file_while_the_server_asks_about_it_does_not_end_the_server(site, view, monkeypatch):
    real, opened = fcntl.fcntl, []

    def open_during_lease(handle, *call):
        if call == (fcntl.F_SETLEASE, fcntl.F_UNLCK):
            with pytest.raises(BlockingIOError):
                os.open(site.root / "a", os.O_WRONLY | os.O_NONBLOCK)
            opened.append(handle)
            monkeypatch.setattr(fcntl, "fcntl", real)
        return real(handle, *call)

    monkeypatch.setattr(fcntl, "fcntl", open_during_lease)
    edit_a(view())
    assert opened and (site.root / "a").read_text() == "two"
