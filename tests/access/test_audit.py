"""Every call is in the trail, and the trail shows when it has been tampered with."""

import time

import pytest
from sqlalchemy import text

from foldergate.access import audit
from foldergate.access.record import CallRecord
from tests.support.client import ERAS, LEGACY, RpcError, request_parts
from tests.support.load import load, tool_request
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import wait_for

DAY = 86_400


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.write({"src/a.py": "private_contents = 1\n", "b.txt": "b\n", ".env": "x"})
    return shared_site.configure(ALLOW_ALL).serve()


@pytest.mark.parametrize("era", ERAS)
def test_a_call_has_one_row_and_one_log_record_with_its_request_id(server, shared_site, era):
    client = server.client("alice", era)
    response = client.post("tools/call", {"name": "read_file", "arguments": {"file_path": "./src/a.py"}})
    request_id = response.headers["X-Request-Id"]
    (row,) = [row for row in shared_site.audit() if row["request_id"] == request_id]
    expected = {
        "user": "alice",
        "client": "cli",
        "operation": "read_file",
        "paths": ["src/a.py"],
        "outcome": "ok",
        "bytes_in": len(response.request.content),
        "bytes_out": len(response.content),
    }
    assert row.items() >= expected.items() and row["duration_ms"] > 0
    (record,) = wait_for(lambda: [event for event in server.events("call") if event["request_id"] == request_id])
    assert record.items() >= expected.items()
    assert client.token not in server.log and "private_contents" not in server.log


def test_calls_that_are_recorded_together_each_get_a_whole_log_record(site):
    name = "é" * 100 + ".txt"
    server = site.write({name: "text\n"}).configure(ALLOW_ALL + NO_LIMITS).serve("--workers", "2")
    request = tool_request(server.port, site.token("alice"), "read_file", {"file_path": name})
    outcome = load(server.port, [(request, b"text")], seconds=60, connections=64, count=1000)
    assert outcome.statuses == {200: 1000}
    assert sorted(event["request_id"] for event in server.events("call")) == sorted(set(outcome.answered))


def test_a_transaction_that_fails_midway_leaves_no_row_and_no_lock(site):
    store = site.store()

    def append(store, then=lambda: None):
        with store.write_quickly() as connection:
            audit.append(store, connection, [CallRecord("read_file").row()])
            then()

    append(store)
    with pytest.raises(ZeroDivisionError):
        append(store, then=lambda: 1 / 0)
    append(site.store())
    append(store)
    assert audit.verify(store)[0] == 3


@pytest.mark.parametrize(("proxies", "address"), [('["127.0.0.0/8"]', "192.0.2.7"), ('["10.0.0.1"]', "127.0.0.1")])
def test_only_a_trusted_proxy_can_name_the_address(site, proxies, address):
    client = site.configure(f"trusted_proxies = {proxies}\n{ALLOW_ALL}").serve().client("alice")
    client.post("tools/list", headers={"X-Forwarded-For": "198.51.100.1, 192.0.2.7"})
    client.post("tools/list")
    assert [row["address"] for row in site.audit("--user", "alice") if row["operation"] == "tools/list"] == [
        address,
        "127.0.0.1",
    ]


def test_calls_that_never_reach_a_tool_are_recorded_too(server, shared_site):
    client = server.client("bob", LEGACY)
    client.rpc("ping")
    for method, params in [("no/such", {}), ("tools/call", {}), ("tools/call", {"name": "nothing"})]:
        with pytest.raises(RpcError):
            client.rpc(method, **params)
    client.http.post(client.url, content="{", headers={"Content-Type": "application/json"})
    assert [(row["operation"], row["outcome"], row["reason"]) for row in shared_site.audit("--user", "bob")] == [
        ("ping", "ok", ""),
        ("no/such", "error", "protocol error -32601"),
        ("tools/call", "error", "protocol error -32602"),
        ("nothing", "error", "unknown tool"),
        ("http", "error", "protocol error -32700"),
    ]


def test_the_body_decides_where_an_old_clients_headers_disagree_with_it(server, shared_site):
    lying = {"Mcp-Method": "tools/list", "Mcp-Name": "calculate"}
    call = {"name": "read_file", "arguments": {"file_path": ".env"}}
    assert server.client("carol", LEGACY).post("tools/call", call, lying).json()["result"]["isError"]
    (row,) = shared_site.audit("--user", "carol")
    assert (row["operation"], row["outcome"]) == ("read_file", "denied")


def test_filters_narrow_the_list(server, shared_site):
    dave = server.client("dave")
    for path in ["src/a.py", "b.txt", ".env"]:
        dave.call("read_file", file_path=path)

    def paths(*filters):
        return [row["paths"][0] for row in shared_site.audit("--user", "dave", *filters)]

    assert paths("--since", "2h") == ["src/a.py", "b.txt", ".env"]
    assert paths("--path", "*.py") == paths("--path", "src/**") == ["src/a.py"]
    assert paths("--denied") == [".env"]
    assert "not a duration" in shared_site.run("audit", "list", "--since", "soon").stderr


def test_a_callers_text_cannot_forge_a_line(server, shared_site):
    server.client("erin").error("read_file", file_path="x\n2020-01-01 root \x1b[2J ok")
    (line,) = shared_site.cli("audit", "list", "--user", "erin").splitlines()
    assert "x\\x0a2020-01-01 root \\x1b[2J ok" in line


def trail_of(site, ages):
    """A store whose trail has a row for each of `ages`, in days."""
    store = site.store()
    add_rows(store, ages)
    return store


def add_rows(store, ages):
    rows = [CallRecord("read_file", "alice", paths=["a"], time=time.time() - age * DAY).row() for age in ages]
    with store.write() as connection:
        audit.append(store, connection, rows)


def tamper(store, statements):
    with store.write() as connection:
        for statement in statements.split(";"):
            connection.execute(text(statement))


MOVE_END = "UPDATE audit_ends SET row_id = 3, link = (SELECT mac FROM audit WHERE id = 3) WHERE name = 'end'"


@pytest.mark.both_stores
@pytest.mark.parametrize(
    ("statements", "finding"),
    [
        ("UPDATE audit SET user_name = 'bob' WHERE id = 3", "row 3 was changed"),
        ("UPDATE audit SET details = '{}' WHERE id = 3", "row 3 was changed"),
        ("DELETE FROM audit WHERE id = 3", "row 3 was removed"),
        ("DELETE FROM audit WHERE id = 1", "row 1 was removed"),
        ("DELETE FROM audit WHERE id = 5", "after row 4 were removed"),
        (f"DELETE FROM audit WHERE id > 3; {MOVE_END}", "after row 3 were removed"),
        ("DELETE FROM audit WHERE id = 1; UPDATE audit_ends SET row_id = 1 WHERE name = 'start'", "start of the trail"),
        ("DELETE FROM audit; DELETE FROM audit_ends", "where the trail starts"),
    ],
)
def test_verify_finds_a_changed_or_removed_row(site, statements, finding):
    store = trail_of(site, [0] * 5)
    assert site.cli("audit", "verify").startswith("OK: 5 rows")
    tamper(store, statements)
    result = site.run("audit", "verify")
    assert result.exit_code == 1 and finding in result.stderr


@pytest.mark.both_stores
def test_details_are_shown_and_cannot_be_taken_off_a_row(site):
    site.token("alice")
    (row,) = site.audit()
    assert (row["reason"], set(row["details"]), row["details"]["user"]) == ("", {"grant", "user"}, "alice")
    assert "user=alice" in site.cli("audit", "list")
    tamper(site.store(), "UPDATE audit SET details = ''")
    assert "row 1 was changed" in site.run("audit", "verify").stderr


def test_later_calls_do_not_heal_a_trail_that_was_cut(site):
    store = trail_of(site, [0] * 5)
    tamper(store, f"DELETE FROM audit WHERE id > 3; {MOVE_END}")
    add_rows(store, [0])
    assert "row 4 was changed, or rows just before it were removed" in site.run("audit", "verify").stderr


def test_verify_fails_with_another_key_and_a_lost_key_is_not_replaced(site):
    trail_of(site, [0])
    (site.state / "secret.key").write_text("0" * 64)
    assert "not the key" in site.run("audit", "verify").stderr
    (site.state / "secret.key").unlink()
    assert "Cannot read the secret key" in site.run("audit", "verify").stderr


@pytest.mark.both_stores
def test_old_rows_are_pruned_and_the_rest_still_verify(site):
    trail_of(site.configure("audit_retention_days = 30\n" + ALLOW_ALL), [50, 40, 10, 0])
    server = site.serve()
    wait_for(lambda: server.events("audit trail pruned"))
    assert [row["id"] for row in site.audit()] == [3, 4]
    assert site.cli("audit", "verify").startswith("OK: 2 rows")


def test_backdating_a_row_does_not_get_it_pruned(site):
    store = trail_of(site, [50, 1, 0])
    tamper(store, "UPDATE audit SET time = 0 WHERE id = 2")
    with pytest.raises(audit.Broken, match="row 2 was changed"):
        audit.prune(store, time.time() - 30 * DAY)
    assert len(site.audit()) == 3


def test_verify_does_not_pass_a_trail_whose_database_is_gone(site):
    assert site.cli("audit", "verify").startswith("Nothing to verify") and not site.state.exists()
    site.token()
    for path in site.state.glob("foldergate.db*"):
        path.unlink()
    assert "is gone" in site.run("audit", "verify").stderr


def test_odd_filters_get_an_answer(site):
    assert site.audit("--user", "\udcff") == []
    assert "over 1000 alternatives" in site.run("audit", "list", "--path", "{1..2000}").stderr


def test_a_call_that_never_runs_is_recorded_with_its_aim(site):
    site.configure(ALLOW_ALL + '[[rules]]\nwho = ["*"]\ndeny_tools = ["code_review"]')
    client = site.serve().client(era=LEGACY)
    client.error("read_file", file_path="one", offset=3)
    client.post("prompts/get", {"name": "code_review", "arguments": {"file_path": "two"}})
    headers, body = request_parts("tools/call", {"name": "read_file"}, LEGACY)
    client.http.post(client.url, headers=headers, content=body.replace(b'"id": 1, ', b""))
    assert [(row["paths"], row["outcome"]) for row in site.audit()[-3:]] == [
        (["one"], "error"),
        (["two"], "denied"),
        ([], "error"),
    ]
