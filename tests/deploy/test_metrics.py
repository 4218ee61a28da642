import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from foldergate.index.client import FEWEST_FILES
from tests.support.client import LEGACY, TIMEOUT
from tests.support.oauth import Browser
from tests.support.site import ALLOW_ALL, FOLDERGATE
from tests.support.tools import free_port, wait_for

RULES = (
    ALLOW_ALL
    + """
[[rules]]
who = ["*"]
deny = ["read"]
paths = ["hr/**"]

[[limits.overrides]]
who = ["bob"]
requests_per_minute = 2
"""
)


class Scraper:
    def __init__(self):
        self.address = f"127.0.0.1:{free_port()}"
        self.env = {"FOLDERGATE_METRICS_ADDRESS": self.address}

    def samples(self):
        text = httpx2.get(f"http://{self.address}/metrics", timeout=TIMEOUT, trust_env=False, verify=False).text
        return [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    def __call__(self, name, **labels):
        found = [
            s.value for s in self.samples() if s.name == f"foldergate_{name}" and labels.items() <= s.labels.items()
        ]
        assert found, f"no series {name} {labels}"
        return sum(found)


@pytest.fixture(scope="module")
def watched(shared_site):
    shared_site.write({"a.txt": "hello\n", "hr/pay.txt": "secret\n"}).configure(RULES)
    metric = Scraper()
    return shared_site.serve(env=metric.env), metric


def test_calls_are_counted_by_operation_and_outcome_with_their_latency(watched):
    server, metric = watched
    alice = server.client("alice")
    sizes = [
        len(alice.post("tools/call", {"name": "read_file", "arguments": {"file_path": name}}).content)
        for name in ("a.txt", "a.txt", "hr/pay.txt", "missing")
    ]

    counts = {o: metric("calls_total", operation="read_file", outcome=o) for o in ("ok", "denied", "error")}
    assert counts == {"ok": 2, "denied": 1, "error": 1}
    assert metric("call_duration_seconds_bucket", operation="read_file", le="30.0") == 4
    assert 0 < metric("call_duration_seconds_sum", operation="read_file") < 30
    assert metric("body_bytes_total", direction="out") >= sum(sizes)


def test_every_repeated_refusal_is_counted_at_once(watched):
    server, metric = watched
    stranger, bob = server.client(token=""), server.client("bob")
    assert {stranger.post("tools/list").status_code for _ in range(5)} == {401}
    statuses = [bob.post("tools/list").status_code for _ in range(6)]

    assert metric("calls_total", outcome="unauthorized") == 5
    assert metric("limited_total", limit="requests_per_minute") == statuses.count(429) == 4


def test_no_name_that_a_caller_chooses_adds_a_series(watched):
    server, metric = watched
    alice = server.client("alice", LEGACY)
    before = [(s.name, s.labels) for s in metric.samples()]
    for number in range(5):
        alice.post("tools/call", {"name": f"tool{number}"})
        alice.post(f"method/{number}")

    assert [(s.name, s.labels) for s in metric.samples()] == before
    assert metric("calls_total", operation="other") == 10


def test_each_fixed_resource_has_a_series_of_its_own(watched):
    server, metric = watched
    alice = server.client("alice")
    fixed = [r for r in alice.rpc("resources/list")["resources"] if not r["uri"].startswith("file:///files/")]
    for resource in fixed:
        alice.resource(resource["uri"])
    assert [metric("calls_total", operation=resource["name"]) for resource in fixed] == [1, 1, 1]


def test_a_refused_sign_in_is_counted(watched):
    server, metric = watched
    with closing(Browser(server.base_url)) as browser:
        assert browser.sign_in("alice", "a guess").status_code == 403
    assert metric("calls_total", operation="sign-in") == 1
    assert metric("calls_total", operation="sign-in", outcome="ok") == 0


def test_a_tree_too_small_for_an_index_is_shown_as_scanned(watched):
    _, metric = watched
    assert (metric("index_state", state="scanning"), metric("index_state"), metric("index_files")) == (1, 1, 0)


def test_the_public_listener_has_no_metrics(watched):
    server, _ = watched
    assert server.http.get("/metrics").status_code == 404


def test_a_call_that_cannot_be_recorded_is_counted_as_such(watched):
    server, metric = watched
    alice = server.client("alice")
    alice.tools()
    with closing(sqlite3.connect(server.site.state / "foldergate.db", isolation_level=None)) as database:
        database.execute("CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT RAISE(FAIL, 'disk full'); END")
        assert alice.post("tools/list").status_code == 503
        database.execute("DROP TRIGGER full")
    assert metric("not_recorded_total") == 1


def test_totals_span_the_workers_and_outlive_one_that_is_killed(site):
    metric = Scraper()
    site.write({"a.txt": "hello\n"} | {f"{number}.txt": "" for number in range(FEWEST_FILES)})
    server = site.serve("--workers", "2", env=metric.env)

    def read_on_each_worker():
        for client in server.client_on_each_worker():
            client.ok("read_file", file_path="a.txt")
        return metric("calls_total", operation="read_file")

    assert read_on_each_worker() == 2
    server.workers()[0].kill()
    assert metric("calls_total", operation="read_file") == 2
    wait_for(lambda: len(server.events("worker ready")) == 3, 60, "the worker's replacement")
    assert read_on_each_worker() == 4

    if sys.platform == "linux":  # the workers share one index, so its figures are not added up

        def figures_once_ready():
            found = {(s.name.removeprefix("foldergate_"), s.labels.get("state")): s.value for s in metric.samples()}
            return found["index_state", "ready"] and (found["index_files", None], found["index_bytes", None])

        files, size = wait_for(figures_once_ready, 60, "the index")
        assert files == FEWEST_FILES + 1
        assert size > 0


def test_an_address_that_is_taken_stops_the_start_with_the_cause(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        site.configure(f'metrics_address = "127.0.0.1:{taken.getsockname()[1]}"')
        command = [FOLDERGATE, "serve", *site.folders, *site.flags, "--port", "0"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "metrics_address: cannot listen on" in result.stderr
