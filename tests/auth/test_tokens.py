"""The life of a grant: its code, its refreshes and its end. On both stores, with two workers."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from sqlalchemy import select

from foldergate.auth.cleanup import forget_expired
from foldergate.auth.clients import remove_client
from foldergate.auth.tokens import hashed
from foldergate.store.tables.identity import access_tokens, grants
from foldergate.store.tables.oauth import clients, codes, refresh_tokens
from tests.support.oauth import App, Browser, text_of
from tests.support.site import ALLOW_ALL, Site
from tests.support.tools import wait_for

SETTINGS = """
[[rules]]
who = ["client:indexer"]
allow = ["read"]
paths = ["public/**"]

[auth]
registrations_per_minute = 1000
"""
DAY = 86_400


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with closing(Site(tmp_path_factory.mktemp("site"), url)) as site:
        site.write({"a.txt": "hello\n", "public/b.txt": "news\n"}).configure(ALLOW_ALL + SETTINGS)
        yield site.serve("--workers", "2")


@pytest.fixture(scope="module")
def alice(server):
    return server.site.cleanup.enter_context(closing(Browser.signed_in(server, "alice")))


@pytest.fixture
def app(alice):
    return App(alice)


def works(server, tokens):
    return server.client(token=tokens["access_token"]).post("tools/list").status_code == 200


def error(answer):
    return answer.status_code, answer.json()["error"]


def move_back(server, column, seconds, where):
    with server.site.store().write() as connection:
        assert connection.execute(column.table.update().where(where).values({column: column - seconds})).rowcount


def test_a_replayed_code_is_refused_and_ends_its_grant(server, app):
    code = app.code()
    tokens = app.exchange(code).json()
    assert error(app.exchange(code, code_verifier="x" * 43)) == (400, "invalid_grant")
    assert works(server, tokens)
    assert error(app.exchange(code)) == (400, "invalid_grant")
    wait_for(lambda: not works(server, tokens))
    assert error(app.refresh(tokens["refresh_token"])) == (400, "invalid_grant")


def test_one_code_sent_five_times_at_once_gives_tokens_once(app):
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(app.exchange, [app.code()] * 5))
    assert sorted(answer.status_code for answer in answers) == [200, 400, 400, 400, 400]


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": "é" * 43}, "invalid_request"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "http://127.0.0.1:10/callback"}, "invalid_grant"),
        ({"redirect_uri": None}, "invalid_grant"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ],
)
def test_a_wrong_verifier_redirect_or_audience_is_refused_without_spending_the_code(app, changes, code):
    granted = app.code()
    assert error(app.exchange(granted, **changes)) == (400, code)
    assert app.exchange(granted).status_code == 200


def test_another_client_cannot_use_a_code_or_a_token(server, alice, app):
    other, code = App(alice), app.code()
    assert error(other.exchange(code, code_verifier=app.verifier)) == (400, "invalid_grant")
    tokens = app.exchange(code).json()
    assert error(other.refresh(tokens["refresh_token"])) == (400, "invalid_grant")
    other.post("/revoke", token=tokens["refresh_token"])
    assert app.refresh(tokens["refresh_token"]).status_code == 200


def test_an_expired_code_access_token_or_refresh_token_is_refused(server, app):
    code, tokens = app.code(), app.connect()
    move_back(server, codes.c.expires_at, 121, codes.c.hash == hashed(code))
    assert "expired" in app.exchange(code).json()["error_description"]
    move_back(server, access_tokens.c.expires_at, 3601, access_tokens.c.hash == hashed(tokens["access_token"]))
    assert not works(server, tokens)
    tokens = app.refresh(tokens["refresh_token"]).json()
    assert works(server, tokens)
    move_back(server, refresh_tokens.c.expires_at, 30 * DAY, refresh_tokens.c.hash == hashed(tokens["refresh_token"]))
    assert error(app.refresh(tokens["refresh_token"])) == (400, "invalid_grant")


def test_a_grant_ends_after_a_year_however_often_it_is_refreshed(server, app):
    tokens = app.connect()
    move_back(server, grants.c.created_at, 365 * DAY, grants.c.client_id == app.id)
    assert error(app.refresh(tokens["refresh_token"])) == (400, "invalid_grant")


def test_five_refreshes_with_one_token_at_once_sign_nobody_out(server, app):
    first = app.connect()
    with ThreadPoolExecutor(5) as pool:
        sessions = [answer.raise_for_status().json() for answer in pool.map(app.refresh, [first["refresh_token"]] * 5)]
    assert all(works(server, tokens) for tokens in [first, *sessions])
    move_back(server, refresh_tokens.c.used_at, 3600, refresh_tokens.c.hash == hashed(first["refresh_token"]))
    assert [app.refresh(tokens["refresh_token"]).status_code for tokens in sessions] == [200] * 5


def test_a_refresh_token_used_again_after_the_window_ends_the_grant(server, app):
    old = app.connect()["refresh_token"]
    new = app.refresh(old).json()
    assert new["refresh_token"] != old
    move_back(server, refresh_tokens.c.used_at, 61, refresh_tokens.c.hash == hashed(old))
    assert error(app.refresh(old)) == (400, "invalid_grant")
    assert error(app.refresh(new["refresh_token"])) == (400, "invalid_grant")
    assert not works(server, new)
    assert any(row["reason"].endswith("a refresh token was used again") for row in server.site.audit())


def test_a_refresh_needs_no_resource_and_cannot_widen_the_grant(server, app):
    tokens = app.connect(write=False)
    assert error(app.refresh(tokens["refresh_token"], resource="https://other.example")) == (400, "invalid_target")
    assert app.refresh(tokens["refresh_token"], scope="files:read files:write").json()["scope"] == "files:read"


def test_only_an_access_token_in_the_header_counts(server, app):
    tokens = app.connect()
    token = tokens["access_token"]
    assert server.http.post(f"/mcp?access_token={token}", json={}).status_code == 401
    assert server.http.post("/mcp", data={"access_token": token}).status_code == 401
    assert app.browser.http.post("/mcp", json={}).status_code == 401  # a session's cookie
    assert not works(server, {"access_token": tokens["refresh_token"]})
    assert error(app.refresh(token)) == (400, "invalid_grant")
    assert token not in server.log


def test_a_client_can_give_back_one_access_token_or_the_whole_grant(server, app):
    first = app.connect()
    second = app.refresh(first["refresh_token"]).json()
    assert app.post("/revoke", token=first["access_token"]).status_code == 200
    assert (works(server, first), works(server, second)) == (False, True)
    assert app.post("/revoke", token=second["refresh_token"]).status_code == 200
    wait_for(lambda: not works(server, second))
    assert app.post("/revoke", token="unknown").status_code == 200


@pytest.mark.parametrize("how", ["user disable", "user remove", "token revoke", "client remove", "account page"])
def test_every_worker_refuses_a_token_one_second_after_it_is_withdrawn(server, how):
    name = how.replace(" ", "-")
    with closing(Browser.signed_in(server, name)) as browser:
        app = App(browser)
        tokens, account = app.connect(), browser.get("/account")
        grant = re.search(r'name="grant" value="(\w+)"', account.text)[1]
        connections = server.client_on_each_worker()

        def statuses():
            headers = {"Authorization": f"Bearer {tokens['access_token']}"}
            return [connection.post("tools/list", headers=headers).status_code for connection in connections]

        assert statuses() == [200, 200]
        if how == "account page":
            assert "Revoked" in text_of(browser.submit(account, "/account/revoke", grant=grant))
        else:
            server.site.cli(*how.split(), {"user": name, "token": grant, "client": app.id}[how.split()[0]])
        time.sleep(1)  # the promise itself: a slow machine can only make the wait longer
        assert statuses() == [401, 401]
        assert app.refresh(tokens["refresh_token"]).status_code in (400, 401)
        assert (browser.get("/account").url.path == "/sign-in") == how.startswith("user")


def test_a_service_gets_what_names_it_and_nothing_meant_for_everyone(server, alice):
    secret = json.loads(server.site.cli("client", "add", "indexer", "--scope", "files:read", "--json"))["client_secret"]
    service = App(alice, "indexer", secret)
    assert error(service.post("/token", grant_type="client_credentials", client_secret="x")) == (401, "invalid_client")
    tokens = service.post("/token", grant_type="client_credentials", scope="files:write").json()
    assert (tokens["scope"], "refresh_token" in tokens) == ("files:read", False)
    client = server.client(token=tokens["access_token"])
    assert "news" in client.ok("read_file", file_path="public/b.txt")
    client.error("read_file", file_path="a.txt")
    assert alice.get(service.url()).status_code == 400
    listed = server.site.cli("client", "list")
    assert re.search(r"indexer +service", listed) and secret not in listed

    server.site.cli("user", "disable", "client:indexer")
    assert error(service.post("/token", grant_type="client_credentials")) == (401, "invalid_client")


def test_removing_a_service_ends_its_command_line_tokens_too(server):
    server.site.cli("client", "add", "nightly")
    tokens = {"access_token": server.site.token("client:nightly")}
    assert works(server, tokens)
    assert "client remove nightly" in server.site.run("user", "remove", "client:nightly").stderr
    server.site.cli("client", "remove", "nightly")
    wait_for(lambda: not works(server, tokens))


def test_a_token_request_that_is_under_way_while_its_service_is_removed_gets_nothing(server, alice):
    service = App(alice, "hasty", json.loads(server.site.cli("client", "add", "hasty", "--json"))["client_secret"])
    with ThreadPoolExecutor(1) as pool, server.site.store().write() as connection:
        remove_client(connection, "hasty")
        request = pool.submit(service.post, "/token", grant_type="client_credentials")
        wait([request], 0.5)  # time to prove its secret, and then to wait for this transaction
        connection.commit()
    assert error(request.result()) == (401, "invalid_client")


def test_a_client_that_nobody_used_expires_and_is_told_to_register_again(server, alice):
    unused, used, fresh = App(alice), App(alice), App(alice)
    tokens = used.connect()
    move_back(server, clients.c.described_at, 2 * DAY, clients.c.id.in_([unused.id, used.id]))
    store = server.site.store()
    forget_expired(store)
    with store.read() as connection:
        assert {unused.id, used.id, fresh.id} - set(connection.scalars(select(clients.c.id))) == {unused.id}
    assert error(unused.refresh("x")) == (401, "invalid_client")
    assert used.refresh(tokens["refresh_token"]).status_code == 200


@pytest.mark.parametrize(
    "options",
    [
        {"json": {"grant_type": "refresh_token"}},
        {"data": {"grant_type": "password", "username": "alice", "password": "x"}},
        {"data": {"grant_type": 'é"\\'}},
        {"data": {"grant_type": ["refresh_token", "client_credentials"]}},
        {"data": {"grant_type": "refresh_token", "client_id": "a\0"}},
        {"data": {"grant_type": "client_credentials"}, "headers": {"Authorization": "Basic /w=="}},
        {"data": {"grant_type": "client_credentials"}, "headers": {"Authorization": b"Basic \xe9"}},
        {"data": {"grant_type": "client_credentials"}, "auth": ("%00%ff", "%ed%a0%80")},
        {"files": {"grant_type": b"x"}},
    ],
)
def test_a_malformed_token_request_gets_an_oauth_error(alice, options):
    for path in ("/token", "/revoke"):
        answer = alice.http.post(path, **options)
        assert answer.status_code in (400, 401)
        assert answer.json()["error_description"]
