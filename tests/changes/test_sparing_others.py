"""A change costs other programs and other users nothing: no row, no owner, no permission."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.changes.sandbox import WRITABLE, everything_in
from tests.changes.test_faults import mount
from tests.support.site import FOLDERGATE, Server
from tests.support.tools import PROJECT, program, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="leases, ACLs and seccomp are Linux's")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's files")

# As systemd's RestrictSUIDSGID does, this makes fchmod fail for a mode that has the set-group-ID bit.
RESTRICT_SGID = """
import ctypes, errno, os, stat, struct, sys
seccomp = ctypes.CDLL("libseccomp.so.2")
ALLOW, FAIL, MASKED_EQUAL = 0x7FFF0000, 0x50000 | errno.EPERM, 7
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
has_bit = struct.pack("IIQQ", 1, MASKED_EQUAL, stat.S_ISGID, stat.S_ISGID)
assert seccomp.seccomp_rule_add_array(rules, FAIL, seccomp.seccomp_syscall_resolve_name(b"fchmod"), 1, has_bit) == 0
assert seccomp.seccomp_load(rules) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


def serve_under(site, *wrapper):
    site.configure(WRITABLE)
    command = [*wrapper, FOLDERGATE, "serve", *site.folders, *site.flags, "--port", "0", "--writable"]
    server = Server(site, command, site.folder / "wrapped", {}, site.folder)
    site.cleanup.callback(server.kill)
    return server.wait_until_ready()


def unprivileged(site):
    """Without capabilities, user 0 is as any other: it cannot give a file away, or pass over its permissions."""
    return serve_under(site, program("setpriv"), "--bounding-set=-all", "--inh-caps=-all").client()


def give_away(file):
    os.chown(file, 1234, 5678)
    file.chmod(0o600)
    subprocess.run([program("setfacl"), "-m", "u:0:rw", file], check=True)


def test_a_file_that_is_open_for_writing_is_refused_until_it_is_closed(sandbox):
    file = sandbox.put("a", "one\n")
    sandbox.edit("a", "one", "head")
    with file.open("a", buffering=1) as job:
        job.write("row\n")
        for tool, arguments in [
            ("edit_file", {"old_text": "head", "new_text": "header"}),
            ("write_file", {"content": "x", "expected_version": sandbox.version("a")}),
            ("restore_file", {}),
            ("delete_file", {}),
        ]:
            assert "open for writing" in sandbox.refused(tool, file_path="a", **arguments)
        job.write("row\n")
    with file.open():
        sandbox.edit("a", "head", "header")
    assert file.read_text() == "header\nrow\nrow\n"


def test_a_file_that_is_open_for_writing_is_not_moved_to_another_disk(site):
    (site.write({"a": "one"}).root / "other").mkdir()
    mount(site, "-t", "tmpfs", "tmpfs", site.root / "other")
    client = site.configure(WRITABLE).serve("--writable").client()
    with (site.root / "a").open("a"):
        assert "open for writing" in client.error("move_file", source_path="a", destination_path="other/a")
    assert everything_in(site.root) == {"a": b"one", "other": None}


@needs_root
def test_an_unprivileged_server_keeps_the_owner_and_loses_no_row_of_a_job_that_it_cannot_see(site):
    site.write({"theirs": "head\n", "group": "one", "closed/a": "one", "mounted": "", "source": "one"})
    theirs = site.root / "theirs"
    give_away(theirs)
    os.chown(site.root / "group", 0, 5678)
    os.chown(site.root / "closed", 1234, 5678)
    mount(site, "--bind", site.root / "source", site.root / "mounted")
    client = unprivileged(site)

    with theirs.open("a", buffering=1) as job:
        for old, new in [("head", "a longer head"), ("a longer head", "h")]:
            client.ok("edit_file", file_path="theirs", old_text=old, new_text=new)
            job.write("row\n")
    assert (theirs.read_text(), theirs.stat().st_uid, theirs.stat().st_gid) == ("h\nrow\nrow\n", 1234, 5678)
    for name in ("group", "closed/a", "mounted"):
        client.ok("edit_file", file_path=name, old_text="one", new_text="three")
        assert (site.root / name).read_text() == "three"
    assert (site.root / "group").stat().st_gid == 5678

    client.ok("delete_file", file_path="theirs")
    client.ok("restore_file", file_path="theirs")
    acl = subprocess.run([program("getfacl"), "-n", theirs], capture_output=True, text=True).stdout.splitlines()
    assert {"user:1234:rw-", "group::---", "other::---"} <= set(acl)
    assert list((site.state / "unfinished").iterdir()) == []


@pytest.mark.parametrize("since", ["nothing", "appended", "saved"])
def test_a_write_in_place_that_kill_9_cut_short_is_undone_at_the_next_start(site, since):
    old = "one\n" + "line\n" * 1000
    file = site.write({"a": old}).root / "a"
    os.link(file, site.folder / "other name")
    # strace holds the server just before it cuts the file to its new length.
    hold = ["-f", "--seccomp-bpf", "-o", os.devnull, "-P", str(file), "-e", "trace=ftruncate"]
    server = serve_under(site, program("strace"), *hold, "-e", "inject=ftruncate:delay_enter=100s")
    with ThreadPoolExecutor() as threads:
        edit = threads.submit(server.client().call, "edit_file", file_path="a", old_text="one", new_text="1")
        try:
            wait_for(lambda: file.read_text() != old, what="the write to begin")
        finally:
            server.kill()
    assert isinstance(edit.exception(), httpx2.TransportError)
    assert file.read_text() not in (old, old.replace("one", "1"))

    expected = {"nothing": old, "appended": f"{old}row\n", "saved": old.replace("one", "own")}[since]
    if since == "appended":
        with file.open("a") as job:
            job.write("row\n")
    elif since == "saved":
        file.write_text(expected)
    site.serve()
    assert file.read_text() == expected
    assert list((site.state / "unfinished").iterdir()) == []


def test_a_full_disk_leaves_a_file_that_is_written_in_place_as_it_was(site):
    mount(site, "-t", "tmpfs", "-o", "size=64k", "tmpfs", site.root)
    client = site.configure(WRITABLE).write({"a": "one\n"}).serve("--writable").client()
    os.link(site.root / "a", site.root / "b")
    assert "not changed: No space" in client.error("edit_file", file_path="a", old_text="one", new_text="x" * 100_000)
    assert everything_in(site.root) == {"a": b"one\n", "b": b"one\n"}


def test_a_folder_in_a_setgid_share_is_restored_under_systemds_restriction(site):
    site.root.chmod(0o2775)
    (site.root / "team").mkdir()
    (site.root / "team").chmod(0o2770)
    client = serve_under(site, sys.executable, "-c", RESTRICT_SGID).client()
    client.ok("delete_file", file_path="team")
    client.ok("restore_file", file_path="team")
    assert stat.S_IMODE((site.root / "team").stat().st_mode) == 0o2770


def test_the_systemd_unit_outlives_a_helper_that_runs_out_of_memory():
    assert "OOMPolicy=continue" in (PROJECT / "deploy" / "foldergate.service").read_text().splitlines()
