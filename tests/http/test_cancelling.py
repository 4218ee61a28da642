"""A call whose client hangs up or cancels it stops, and frees its place under the limit on concurrent calls."""

import fcntl
import json
import os
import random
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.client import ERAS, MODERN, request_parts
from tests.support.load import tool_request
from tests.support.site import ALLOW_ALL, FOLDERGATE, PATIENT
from tests.support.tools import wait_for

LIMITS = f"""
[limits]
requests_per_minute = 1_000_000
concurrent_calls = 16
{PATIENT}
[[limits.overrides]]
who = ["writer"]
concurrent_calls = 1
"""
WRITE = {"file_path": "late.txt", "content": "too late\n"}


@pytest.fixture(scope="module")
def server(shared_site):
    noise = "".join(random.Random(1).choices("ab", k=2_000_000))
    shared_site.write({f"noise/{number}.txt": f"c{noise}\n" for number in range(16)}).configure(ALLOW_ALL + LIMITS)
    return shared_site.serve("--writable")


def outcomes(site, user):
    return [row["outcome"] for row in site.audit("--user", user)]


def fill_every_place_and_hang_up(server, user, era, places, tool, arguments):
    """One request too many is sent, since its refusal shows that the others were admitted."""
    request = tool_request(server.port, server.site.token(user), tool, arguments, era)
    with ExitStack() as connections:
        for _ in range(places + 1):
            connections.enter_context(socket.create_connection(("127.0.0.1", server.port))).sendall(request)
        wait_for(lambda: "limited" in outcomes(server.site, user), what="the places to fill")
        server.client().ok("list_directory")  # gives them time to start
    wait_for(lambda: outcomes(server.site, user).count("cancelled") == places, what="the calls to be cancelled")


@contextmanager
def changes_locked(site):
    """Hold every lock that earlier changes have used, as another worker would."""
    with ExitStack() as held:
        for path in (site.state / "locks").iterdir():
            fcntl.flock(held.enter_context(path.open()), fcntl.LOCK_EX)
        yield


@pytest.mark.parametrize("era", ERAS)
def test_slow_searches_end_when_their_clients_hang_up(server, era):
    user = f"searcher-{era}"
    fill_every_place_and_hang_up(server, user, era, 16, "search_files", {"pattern": "a[ab]{999}c"})
    assert server.client(user, era).tools()


def test_a_write_that_waits_for_a_lock_does_not_land_once_its_client_has_gone(server):
    site, client = server.site, server.client("writer")
    server.client().ok("write_file", **WRITE)
    (site.root / "late.txt").unlink()
    with changes_locked(site):
        fill_every_place_and_hang_up(server, "writer", MODERN, 1, "write_file", WRITE)
    assert "late.txt" not in client.ok("list_directory")


def test_a_write_that_is_cancelled_over_stdio_does_not_land_and_is_not_answered(site):
    command = [FOLDERGATE, "stdio", *site.configure(ALLOW_ALL + LIMITS).folders, *site.flags, "--writable"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | site.env, bufsize=0, **pipes) as process:

        def send(number, tool, arguments):
            message = json.loads(request_parts("tools/call", {"name": tool, "arguments": arguments})[1])
            process.stdin.write(json.dumps(message | {"id": number}).encode() + b"\n")

        send(1, "write_file", WRITE)
        process.stdout.readline()
        (site.root / "late.txt").unlink()
        with changes_locked(site):
            send(2, "write_file", WRITE)
            send(3, "list_directory", {})
            assert json.loads(process.stdout.readline())["id"] == 3
            cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 2}}
            process.stdin.write(json.dumps(cancel).encode() + b"\n")
            wait_for(lambda: outcomes(site, "owner") == ["intent", "ok", "ok", "cancelled"])
        assert process.communicate(timeout=60)[0] == b""
    assert not (site.root / "late.txt").exists()
