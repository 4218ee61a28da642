"""Calls a second: read_file of 4 KB over 1,000 different files, on 16 connections.

Foldergate runs with token, policy, limits, audit and its log; the peers with none. The servers take turns for
many short rounds, so that a noisy moment cannot favour one. A rate is the median of its rounds, and a ratio the
median of the ratios within each round.
"""

import os
import random
import signal
import socket
import statistics
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tests.benchmarks.common import (
    FILESYSTEM_SERVER,
    TOOL_ENV,
    node_peer,
    print_table,
    python_peer,
    temporary_site,
    verdict,
)
from tests.support.client import ERAS, LEGACY, MODERN
from tests.support.issuer import Issuer
from tests.support.load import load, tool_request
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import free_port, wait_for

FILES = 1000
ROUNDS = 15
SECONDS = 1
WARM_UP_SECONDS = 5
PEERS = Path(__file__).with_name("peers")

ONE, TWO, RULES = "Foldergate, one worker", "Foldergate, two workers", "Foldergate, one worker, 500 rules"
FASTMCP, OFFICIAL, CEILING = "FastMCP", "official server behind mcp-proxy", "the SDK with an empty handler"
OUTSIDE = "Foldergate, one worker, an outside issuer's JWT"

FLOORS = [
    (ONE, FASTMCP, {MODERN: 3.3, LEGACY: 2.5}),
    (TWO, OFFICIAL, {MODERN: 1.7, LEGACY: 1.2}),
    (RULES, ONE, {MODERN: 0.8, LEGACY: 0.8}),
    (OUTSIDE, ONE, {MODERN: 0.9, LEGACY: 0.9}),
]


def make_files(site):
    """Returns each file's path, and the text that only its last line holds."""
    words = ["self", "return", "value", "if", "for", "item", "in", "result", "=", "+", "config", "(", ")", "'name'"]
    chance, files = random.Random(1), {}
    for number in range(FILES):
        text = ""
        while len(text) < 4060:
            text += "    " * chance.randrange(3) + " ".join(chance.choices(words, k=chance.randrange(3, 12))) + "\n"
        path = f"src/package{number % 25}/module{number}.py"
        files[path] = f"end of module {number}."
        site.write({path: f"{text[:4060]}\n# {files[path]}\n"})
    return files


def many_rules():
    """500 rules that all apply to the caller, of the kinds that people write."""
    shapes = ["team{}/**", "src/private{}/**", "**/*.ext{}", "src/*/draft{}-*.md", "**/build{}/**"]
    return "".join(
        f'[[rules]]\nwho = ["*"]\n{"deny" if n % 2 else "allow"} = ["read"]\npaths = ["{shapes[n % 5].format(n)}"]\n'
        for n in range(499)
    )


@contextmanager
def peer(command):
    """Run `command(port)` and yield the port."""
    port = free_port()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command(port))), env=TOOL_ENV, start_new_session=True, **quiet)

    def listening():
        assert process.poll() is None, f"{process.args} exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listening, 60, "a peer to start")
        yield port
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def start_all(stack):
    """Each server's port and its requests in each era, by name."""
    root = (first := stack.enter_context(temporary_site())).root
    files = make_files(first)
    servers = {}

    def add(name, port, token=None, tool="read_file", arguments=lambda path: {"file_path": path}, expected=None):
        servers[name] = (
            port,
            {
                era: [
                    (tool_request(port, token, tool, arguments(path), era), (expected or ending).encode())
                    for path, ending in files.items()
                ]
                for era in ERAS
            },
        )

    for name, rules, workers in [(ONE, "", "1"), (TWO, "", "2"), (RULES, many_rules(), "1")]:
        site = stack.enter_context(temporary_site(root)).configure(rules + ALLOW_ALL + NO_LIMITS)
        add(name, site.serve("--workers", workers).port, site.token("alice"))

    issuer = stack.enter_context(closing(Issuer()))
    site = stack.enter_context(temporary_site(root)).configure(ALLOW_ALL + NO_LIMITS + issuer.token_settings())
    add(OUTSIDE, site.serve().port, issuer.token("alice"))

    python = python_peer("fastmcp", "fastmcp==4.2.*", "uvloop", "httptools")
    port = stack.enter_context(peer(lambda port: [python, PEERS / "fastmcp_server.py", root, port]))
    add(FASTMCP, port)

    programs = node_peer("proxy", FILESYSTEM_SERVER, "mcp-proxy@6.11.8")
    proxy = [programs / "mcp-proxy", "--stateless", "--server", "stream", "--host", "127.0.0.1", "--port"]
    port = stack.enter_context(peer(lambda port: [*proxy, port, "--", programs / "mcp-server-filesystem", root]))
    add(OFFICIAL, port, tool="read_text_file", arguments=lambda path: {"path": str(root / path)})

    port = stack.enter_context(peer(lambda port: [sys.executable, PEERS / "empty_server.py", port]))
    add(CEILING, port, expected="nothing")
    return servers


def calls_a_second(name, port, requests, seconds):
    outcome = load(port, requests, seconds=seconds)
    assert set(outcome.statuses) == {200} and not outcome.dropped, (name, outcome.statuses, outcome.dropped)
    assert not outcome.wrong, (name, outcome.wrong[0])
    return outcome.rate


def main():
    rates = {}
    with ExitStack() as stack:
        servers = start_all(stack)
        for seconds in [WARM_UP_SECONDS] + [SECONDS] * ROUNDS:
            for era in ERAS:
                for name, (port, requests) in servers.items():
                    rates.setdefault((name, era), []).append(calls_a_second(name, port, requests[era], seconds))
    rounds = {key: values[1:] for key, values in rates.items()}
    median = {key: statistics.median(values) for key, values in rounds.items()}

    def figure(key):
        return f"{median[key]:,.0f} ({min(rounds[key]):,.0f}-{max(rounds[key]):,.0f})"

    def ratio(ours, theirs, era, floor):
        value = statistics.median(a / b for a, b in zip(rounds[ours, era], rounds[theirs, era], strict=True))
        return f"{value:.2f}x (floor {floor}x: {verdict(value >= floor)})"

    print_table(["Calls a second", *ERAS], [[name, *(figure((name, era)) for era in ERAS)] for name in servers])
    print_table(
        ["Ratio", *ERAS],
        [[f"{a} / {b}", *(ratio(a, b, era, goals[era]) for era in ERAS)] for a, b, goals in FLOORS],
    )
