"""Two replicas, each with a state folder of its own, on one PostgreSQL database behind Caddy with TLS."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from tests.support.caddy import Caddy
from tests.support.checkers import doctor, smoke
from tests.support.client import Client
from tests.support.oauth import App, Browser, add_user, query_of
from tests.support.site import ALLOW_ALL, NO_LIMITS, Site
from tests.support.tools import wait_for

BUDGET = 6
CONFIGURATION = f"""{ALLOW_ALL}{NO_LIMITS}
[[limits.overrides]]
who = ["hasty"]
requests_per_minute = {BUDGET}
"""


class Cluster:
    def __init__(self, folder, database_url):
        self.site = Site(folder, database_url).configure(CONFIGURATION).write({"notes.md": "# Notes\n"})
        self.caddy = self.site.cleanup.enter_context(closing(Caddy(folder / "caddy")))
        self.database_url, self.replicas = database_url, []

    def start(self):
        """Both replicas find the database empty, since neither can make a table until the other has arrived."""
        with (
            ThreadPoolExecutor() as pool,
            psycopg.connect(self.database_url, autocommit=True) as watcher,
            psycopg.connect(self.database_url) as obstacle,
        ):
            obstacle.execute("CREATE TABLE alembic_version ()")
            starting = []

            def all_are_held_up():
                assert not any(replica.done() and replica.result() for replica in starting)
                return watcher.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount == len(starting)

            for name in ("a", "b"):
                starting.append(pool.submit(self.serve, name))
                wait_for(all_are_held_up, 60, "the replica to reach its migrations")
            obstacle.rollback()
        self.replicas = [replica.result() for replica in starting]
        self.caddy.start([replica.port for replica in self.replicas])
        add_user(self.site, "alice")

    def serve(self, name):
        state = str(self.site.folder / name)
        return self.site.serve("--writable", "--public-url", self.caddy.url, "--state-dir", state)

    def browser(self):
        return self.site.cleanup.enter_context(closing(Browser(self.caddy.url, self.caddy.trust)))

    def client(self, token):
        client = Client(f"{self.caddy.url}/mcp", token, verify=self.caddy.trust)
        return self.site.cleanup.enter_context(closing(client))

    def assert_sound(self, token):
        result = doctor(self.caddy.url, "--token", token, "--ca-file", self.caddy.ca_file)
        assert "0 failed, 0 warned, 0 skipped" in result.stdout, result.output
        result = smoke(self.caddy.url, token, self.caddy.ca_file)
        assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def cluster(postgres, tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), postgres.new_database())
    with closing(cluster.site):
        cluster.start()
        yield cluster


def test_replicas_that_start_together_migrate_once_and_make_no_database_of_their_own(cluster):
    with psycopg.connect(cluster.database_url) as database:
        assert database.execute("SELECT FROM alembic_version").rowcount == 1
    assert cluster.site.cli("audit", "verify").startswith("OK")
    assert not [*cluster.site.folder.rglob("*.db"), *cluster.site.folder.rglob("secret.key")]


def test_a_replica_with_another_key_refuses_to_start(cluster, tmp_path):
    (tmp_path / "key").write_text("k" * 64)
    with pytest.raises(AssertionError, match="not the key that this database was made with"):
        cluster.site.serve(env={"FOLDERGATE_SECRET_KEY_FILE": str(tmp_path / "key")})


def test_a_token_from_a_sign_in_works_on_both_and_is_revoked_on_both(cluster):
    app = App(cluster.browser())
    tokens = app.refresh(app.connect("alice")["refresh_token"]).raise_for_status().json()
    clients = [replica.client(token=tokens["access_token"]) for replica in cluster.replicas]
    assert all("# Notes" in client.ok("read_file", file_path="notes.md") for client in clients)

    app.post("/revoke", token=tokens["refresh_token"]).raise_for_status()
    time.sleep(1)  # the promise itself
    assert [client.post("tools/list").status_code for client in clients] == [401, 401]


def test_a_session_and_its_forms_hold_on_both(cluster):
    browser = cluster.browser()
    assert browser.sign_in("alice").url.path == "/account"
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.http.cookies.items())}
    pages = [replica.http.get("/account", headers=cookie) for replica in cluster.replicas]
    assert [page.status_code for page in pages] == [200, 200]
    # What follows the underscore differs with each showing of a form.
    assert len({page.text.partition('name="csrf"')[2].partition("_")[0] for page in pages} - {""}) == 1


def test_a_limit_is_one_budget_for_both(cluster):
    first, second = (replica.client("hasty") for replica in cluster.replicas)
    began = time.monotonic()
    statuses = [client.post("tools/list").status_code for client in [first] * BUDGET + [second] * BUDGET]
    refilled = (time.monotonic() - began) * BUDGET / 60
    assert BUDGET <= statuses.count(200) <= BUDGET + refilled
    assert statuses.count(200) + statuses.count(429) == len(statuses)


def test_edits_that_race_on_both_are_all_kept(cluster):
    cluster.site.write({"list.txt": "END\n"})
    clients = [replica.client("bob") for replica in cluster.replicas * 2]

    def append(number):
        for line in range(8):
            clients[number].ok("edit_file", file_path="list.txt", old_text="END", new_text=f"{number}.{line}\nEND")

    with ThreadPoolExecutor() as pool:
        list(pool.map(append, range(len(clients))))
    lines = (cluster.site.root / "list.txt").read_text().split()
    assert sorted(lines) == [*(f"{number}.{line}" for number in range(len(clients)) for line in range(8)), "END"]


def test_one_restores_what_the_other_deleted_and_one_trail_holds_both_calls(cluster):
    cluster.site.write({"plan.txt": "first draft\n"})
    first, second = (replica.client("carol") for replica in cluster.replicas)
    first.ok("delete_file", file_path="plan.txt")
    second.ok("restore_file", file_path="plan.txt")

    assert (cluster.site.root / "plan.txt").read_text() == "first draft\n"
    done = [row["operation"] for row in cluster.site.audit("--user", "carol") if row["outcome"] == "ok"]
    assert done == ["delete_file", "restore_file"]
    assert cluster.site.cli("audit", "verify").startswith("OK")


def test_sign_in_doctor_and_smoke_pass_with_a_replica_killed_midway(cluster):
    """Last in the file, as it leaves one replica."""
    app = App(cluster.browser())
    token = app.connect("alice")["access_token"]
    before = [len(replica.events("call")) for replica in cluster.replicas]
    cluster.assert_sound(token)
    assert all(len(replica.events("call")) > calls for replica, calls in zip(cluster.replicas, before, strict=True))
    browser = cluster.browser()
    waiting = App(browser)
    consent_page = browser.sign_in("alice", page=browser.get(waiting.url()))

    client, params = cluster.client(token), {"name": "calculate", "arguments": {"expression": "6 + 7"}}
    answered, is_dead = [], threading.Event()

    def call_until_dead():
        while not is_dead.is_set():
            answered.append(client.post("tools/call", params))

    with ThreadPoolExecutor(1) as pool:
        calls = pool.submit(call_until_dead)
        try:
            wait_for(lambda: len(answered) > 20 or calls.done())
            before = len(answered)
            cluster.replicas[0].kill()
        finally:
            is_dead.set()
    calls.result()
    # A process closes its sockets one by one as it dies, so each call that is under way meanwhile may be lost.
    assert {response.status_code for response in answered[before:]} <= {200, 502}
    later = [client.post("tools/call", params) for _ in range(30)]
    assert {response.status_code for response in answered[:before] + later} == {200}
    answered += later
    recorded = {row["request_id"] for row in cluster.site.audit("--user", "alice")}
    assert {response.headers["x-request-id"] for response in answered if response.is_success} <= recorded

    code = query_of(browser.consent(consent_page))["code"]
    cluster.assert_sound(waiting.exchange(code).raise_for_status().json()["access_token"])
    assert "# Notes" in client.ok("read_file", file_path="notes.md")
    assert cluster.site.cli("audit", "verify").startswith("OK")
