"""What a helper process can reach, tried from inside one."""

import os
import socket
import subprocess
import time
from contextlib import closing

import pytest

from foldergate.processes.helper import Job
from foldergate.processes.sandbox import landlock_version
from foldergate.workspace.workspace import Workspace
from tests.support.site import FOLDERGATE

pytestmark = pytest.mark.skipif(not landlock_version(), reason="this system has no Landlock")

PROBE = """
import os, socket, subprocess
from foldergate.processes.protocol import Reply

def attempt(handle, expression):
    try:
        return Reply(str(eval(expression)))
    except PermissionError:
        return Reply("denied")
"""


class Inside:
    """Evaluates expressions in the helpers of a site's workspace."""

    def __init__(self, site):
        self.workspace = Workspace(site.settings(), site.store())
        site.cleanup.enter_context(closing(self.workspace.pool))

    def parser(self, expression):
        return self.attempt(self.workspace.sandboxes.for_parsing(), expression)

    def matcher(self, expression):
        return self.attempt(self.workspace.sandboxes.for_matching(), expression)

    def attempt(self, sandbox, expression):
        deadline = time.monotonic() + 120
        return self.workspace.pool.run(Job("probe:attempt", (expression,), sandbox), "owner", lambda: deadline).details


def read(path):
    return f"open({str(path)!r}, 'rb').read(6).decode()"


@pytest.fixture(params=["apart", "inside the root"])
def inside(request, site, monkeypatch):
    """The state and some of Python's own files lie either apart from the served folder or inside it."""
    home = site.folder if request.param == "apart" else site.root / "deep"
    site.state = home / "state"
    (home / "python").mkdir(parents=True)
    (home / "python/probe.py").write_text(PROBE)
    monkeypatch.setenv("PYTHONPATH", str(home / "python"))
    monkeypatch.setenv("SOME_SECRET", "x")
    site.write({"a.txt": "served", "deep/b.txt": "served"})
    (site.folder / "other.txt").write_text("others")
    inside = Inside(site)
    (site.state / "cache/documents").mkdir(parents=True)
    (site.state / "cache/documents/entry").write_text("cached")
    (site.state / "private").write_text("secret")
    return inside


def test_a_parser_opens_no_served_file_and_no_state(site, inside):
    for path in ("files/a.txt", "files/deep/b.txt", "other.txt", site.state / "private"):
        assert inside.parser(read(site.folder / path)) == "denied", path
    assert inside.parser(read(site.state / "cache/documents/entry")) == "denied"
    assert inside.parser("subprocess.check_output(['echo', 'a program runs'], text=True)") == "a program runs\n"


def test_a_matcher_reads_the_roots_and_the_cache_and_nothing_else(site, inside):
    assert inside.matcher(read(site.root / "a.txt")) == "served"
    assert inside.matcher(read(site.state / "cache/documents/entry")) == "cached"
    assert inside.matcher(read(site.state / "private")) == "denied"
    assert inside.matcher(read(site.folder / "other.txt")) == "denied"
    site.write({"deep/new.txt": "recent"})
    assert inside.matcher(read(site.root / "deep/new.txt")) == "recent"


def test_no_helper_changes_a_file_connects_or_sees_the_servers_secrets(site, inside, monkeypatch):
    monkeypatch.chdir(site.folder)  # the socket's whole path may be too long for an address
    file = str(site.root / "a.txt")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.create_server("socket", family=socket.AF_UNIX):
        attempts = [
            *(f"open({file!r}, 'a')", f"os.unlink({file!r})", f"os.chmod({file!r}, 0o777)"),
            f"open({str(site.state / 'cache/documents/new')!r}, 'w')",
            f"socket.socket().connect({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {tcp.getsockname()})",
            f"os.chdir({str(site.folder)!r}) or socket.socket(socket.AF_UNIX).connect('socket')",
            read(f"/proc/{os.getpid()}/environ"),
        ]
        for helper in (inside.parser, inside.matcher):
            assert [attempt for attempt in attempts if helper(attempt) != "denied"] == []
            assert "SOME_SECRET" not in helper("dict(os.environ)")


def test_a_root_among_pythons_own_files_is_still_closed_to_a_parser(site, monkeypatch):
    (site.folder / "probe.py").write_text(PROBE)
    monkeypatch.setenv("PYTHONPATH", str(site.folder))
    assert Inside(site.write({"a.txt": "served"})).parser(read(site.root / "a.txt")) == "denied"


def test_a_matcher_follows_a_root_whose_link_is_turned_and_loses_the_old_folder(site, monkeypatch):
    site.write({"v1/a.txt": "first", "v2/a.txt": "second", "python/probe.py": PROBE})
    monkeypatch.setenv("PYTHONPATH", str(site.root / "python"))
    link = site.root / "current"
    link.symlink_to("v1")
    inside = Inside(site.configure('[roots.live]\npath = "files/current"\n'))
    assert inside.matcher(read(link / "a.txt")) == "first"
    link.unlink()
    link.symlink_to("v2")
    assert inside.matcher(read(link / "a.txt")) == "second"
    assert inside.matcher(read(site.root / "v1/a.txt")) == "denied"


def test_a_system_without_landlock_is_named_in_the_log_and_by_check(site):
    """Here the kernel is only made to seem without it."""
    (site.folder / "python").mkdir()
    (site.folder / "python/sitecustomize.py").write_text(
        "from foldergate.processes import sandbox\nsandbox.landlock_version = lambda: 0\n"
    )
    env = {"PYTHONPATH": str(site.folder / "python")}
    server = site.write({"a.txt": "served"}).serve(env=env)
    assert server.client().ok("search_files", pattern="served").startswith("1 match")
    assert len(server.events("helper processes are not confined")) == 1
    command = [FOLDERGATE, "check", *site.flags, "--dir", site.root]
    assert "no Landlock" in subprocess.check_output(command, env=os.environ | site.env | env, text=True)
    assert "Landlock" not in site.cli("check")
