"""Downloads and uploads under /files/, with a token or a session."""

import hashlib
import os
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import psutil
import pytest

from tests.support.oauth import Browser
from tests.support.tools import wait_for

MIB = 2**20
SETTINGS = """
[[rules]]
who = ["*"]
allow = ["read"]
paths = ["**"]

[[rules]]
who = ["*"]
allow = ["write", "delete"]
paths = ["team/**"]

[[rules]]
who = ["*"]
deny = ["read"]
paths = ["hr", "team/private.txt"]

[[rules]]
who = ["intern"]
deny_tools = ["read_file", "write_file"]

[limits]
bytes_per_hour = "1GiB"
requests_per_minute = 100_000
body_timeout_seconds = 2

[[limits.overrides]]
who = ["small", "thrifty"]
bytes_per_hour = "1MiB"
max_upload_bytes = "100KiB"
"""


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.write({"hr/pay.txt": "a lot", "team/private.txt": "mine", "notes.txt": "hello\n"})
    return shared_site.configure(SETTINGS).serve("--writable")


@pytest.fixture(scope="module")
def as_user(server):
    def connect(user, *options):
        headers = {"Authorization": f"Bearer {server.site.token(user, *options)}"}
        http = httpx2.Client(base_url=f"{server.base_url}/files/", headers=headers, trust_env=False, timeout=60)
        return server.site.cleanup.enter_context(http)

    return connect


@pytest.fixture(scope="module")
def alice(as_user):
    return as_user("alice")


def rows(server, path):
    return [row for row in server.site.audit() if path in row["paths"]]


@pytest.mark.parametrize("name", ["page.html", "drawing.svg", 'Übersicht "Q1"; 100%.js'])
def test_a_download_is_the_original_bytes_and_never_active_content(server, alice, name):
    content = b"\xef\xbb\xbf<script>alert(1)</script>\r\n\xff"
    server.site.write({name: content})
    address = f"{server.base_url}/files/{name.replace('%', '%25')}?download=1"
    with closing(Browser.signed_in(server, "bob")) as browser:
        for answer in (alice.get(address), browser.get(address)):
            assert answer.content == content
            assert answer.headers["content-type"] == "application/octet-stream"
            assert re.fullmatch(r'attachment; filename="[^";]+"; filename\*=\S+', answer.headers["content-disposition"])
            assert answer.headers["x-content-type-options"] == "nosniff"
            assert "sandbox" in answer.headers["content-security-policy"]
    recorded = [(row["user"], row["operation"], row["bytes_out"]) for row in rows(server, name)]
    assert recorded == [("alice", "download", len(content)), ("bob", "download", len(content))]


def test_a_denied_download_is_answered_like_a_missing_one(server, alice):
    denied = alice.get("hr/pay.txt?download=1")
    (server.site.root / "hr/pay.txt").unlink()
    missing = alice.get("hr/pay.txt?download=1")
    assert (denied.status_code, denied.text) == (404, missing.text)
    assert missing.status_code == alice.get("nothing.txt?download=1").status_code == 404
    assert rows(server, "hr/pay.txt")[0]["outcome"] == "denied"


def test_a_program_without_a_token_or_the_right_is_told_so(server, as_user, alice):
    for answer in (server.http.get("/files/notes.txt?download=1"), server.http.put("/files/team/a", content=b"x")):
        assert answer.status_code == 401 and "www-authenticate" in answer.headers
    read_only = as_user("alice", "--scope", "files:read").put("team/a", content=b"x")
    assert read_only.status_code == 403 and "insufficient_scope" in read_only.headers["www-authenticate"]
    intern = as_user("intern")
    assert intern.get("notes.txt?download=1").status_code == intern.put("team/a", content=b"x").status_code == 403
    for path in ("notes.txt", "team/private.txt", "team/.env", "team/%2e%2e/a"):
        assert alice.put(path, content=b"x").status_code == 403
    assert "?download=1" in alice.get("notes.txt").text
    assert (
        alice.put("team/a", files={"file": b"x"}).status_code == alice.put("team/b/", content=b"x").status_code == 400
    )
    assert sorted(os.listdir(server.site.root / "team")) == ["private.txt"]


def test_a_session_uploads_only_with_the_pages_own_token(server):
    with closing(Browser.signed_in(server, "bob")) as browser:
        token = re.search(r'data-csrf="(\w+)"', browser.get("/files/team").text)[1]
        assert "data-csrf" not in browser.get("/files/").text
        for headers in ({}, {"X-CSRF-Token": "0"}, {"X-CSRF-Token": token, "Origin": "https://claude.ai"}):
            assert browser.http.put("/files/team/form.txt", content=b"x", headers=headers).status_code == 403
        assert not (server.site.root / "team/form.txt").exists()
        sent = browser.http.put("/files/team/form.txt", content=b"x" * 200_000, headers={"X-CSRF-Token": token})
    assert sent.status_code == 201
    assert (server.site.root / "team/form.txt").stat().st_size == 200_000


def test_an_upload_replaces_only_work_that_its_sender_knows_and_keeps_the_history(server, as_user, alice):
    bob, path = as_user("bob"), "team/new/logo.bin"
    created = alice.put(path, content=b"\0one")
    assert (created.status_code, created.json()["url"]) == (201, f"{server.base_url}/files/{path}")
    assert alice.put(path, content=b"\0two", headers={"If-None-Match": "*"}).status_code == 412
    assert alice.put(path, content=b"\0two").json()["outcome"] == "replaced"
    seen = alice.get(f"{path}?download=1").headers["etag"]

    unasked = bob.put(path, content=b"\0bob")
    assert unasked.status_code == 412 and "by alice" in unasked.text and "If-Match" in unasked.text
    assert bob.put(path, content=b"\0bob", headers={"If-Match": seen}).status_code == 200
    assert bob.put(path, content=b"\0bob", headers={"If-Match": seen}).json()["outcome"] == "unchanged"
    assert alice.put(path, content=b"\0old copy", headers={"If-Match": seen}).status_code == 412
    assert bob.put(path, content=b"\0a copy without her work").status_code == 412
    assert (server.site.root / path).read_bytes() == b"\0bob"

    server.client("bob").ok("restore_file", file_path=path)
    assert (server.site.root / path).read_bytes() == b"\0two"
    assert [(row["outcome"], row["bytes_in"]) for row in rows(server, path)[:2]] == [("intent", 4), ("ok", 4)]


def test_of_two_uploads_that_name_one_version_only_one_wins(server, as_user, alice):
    server.site.write({"team/race.txt": "start"})
    condition = {"If-Match": alice.head("team/race.txt?download=1").headers["etag"]}
    senders = {b"alice": alice, b"bob": as_user("bob")}
    with ThreadPoolExecutor(2) as threads:
        sent = {
            text: threads.submit(http.put, "team/race.txt", content=text, headers=condition)
            for text, http in senders.items()
        }
    by_status = {answer.result().status_code: text for text, answer in sent.items()}
    assert by_status.keys() == {200, 412}
    assert (server.site.root / "team/race.txt").read_bytes() == by_status[200]


def test_a_file_that_office_has_open_is_not_replaced(server, alice):
    version = alice.put("team/open.docx", content=b"one").json()["version"]
    server.site.write({"team/~$open.docx": b"\x03Bob"})
    answer = alice.put("team/open.docx", content=b"two", headers={"If-Match": version})
    assert answer.status_code == 409 and "Bob" in answer.text


def test_transfers_stay_within_the_size_limit_and_the_byte_budget(server, as_user):
    small, thrifty = as_user("small"), as_user("thrifty")
    for content in (b"x" * 110_000, iter([b"x" * 10_000] * 11)):
        answer = small.put("team/large.bin", content=content)
        assert answer.status_code == 413 and "max_upload_bytes" in answer.text
    assert not (server.site.root / "team/large.bin").exists()

    server.site.write({"half.bin": bytes(600_000), "double.bin": bytes(2 * MIB)})
    never = thrifty.get("double.bin?download=1")
    assert never.status_code == 429 and "retry-after" not in never.headers
    with ThreadPoolExecutor(4) as threads:
        answers = sorted(threads.map(thrifty.get, ["half.bin?download=1"] * 4), key=lambda one: one.status_code)
    assert [answer.status_code for answer in answers] == [200, 429, 429, 429]
    assert "bytes_per_hour" in answers[1].text and int(answers[1].headers["retry-after"]) > 1


@pytest.mark.parametrize(("hangs_up", "outcome"), [(True, "cancelled"), (False, "limited")])
def test_an_upload_that_does_not_arrive_whole_leaves_nothing(server, alice, hangs_up, outcome):
    path = f"team/{outcome}/half.txt"
    head = f"PUT /files/{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {alice.headers['authorization']}\r\n"
    with socket.create_connection(("127.0.0.1", server.port), 30) as connection:
        connection.sendall(f"{head}Content-Length: 10\r\n\r\nhalf".encode())
        if not hangs_up:
            assert connection.recv(100).startswith(b"HTTP/1.1 408")
    assert wait_for(lambda: rows(server, path))[0]["outcome"] == outcome
    assert not (server.site.root / path).parent.exists()


def test_an_upload_is_refused_if_its_sender_is_disabled_while_it_arrives(server, as_user):
    leaver = as_user("leaver")

    def body():
        yield bytes(32 * MIB)  # more than the sockets hold, so the server has begun to read it
        server.site.cli("user", "disable", "leaver")
        deadline = time.monotonic() + 30
        while leaver.head("notes.txt?download=1").status_code == 200 and time.monotonic() < deadline:
            yield b"more"

    assert leaver.put("team/late.bin", content=body()).status_code == 403
    assert not (server.site.root / "team/late.bin").exists()


def test_a_large_file_goes_up_and_down_in_little_memory(server, alice):
    block, worker, done = os.urandom(MIB), psutil.Process(server.workers()[0].pid), threading.Event()
    sizes = [worker.memory_info().rss]

    def watch():
        while not done.wait(0.01):
            sizes.append(worker.memory_info().rss)

    received = hashlib.sha256()
    with ThreadPoolExecutor(1) as threads:
        threads.submit(watch)
        try:
            assert alice.put("team/film.bin", content=iter([block] * 100)).status_code == 201
            with alice.stream("GET", "team/film.bin?download=1") as answer:
                assert rows(server, "team/film.bin")[-1]["bytes_out"] == 100 * MIB
                for piece in answer.iter_bytes():
                    received.update(piece)
        finally:
            done.set()
    assert received.digest() == hashlib.sha256(block * 100).digest()
    assert max(sizes) - sizes[0] < 40 * MIB
    assert "another name" in alice.put("team/film.bin", content=b"the history could not keep the old one").text


@pytest.mark.parametrize(("size", "mode"), [(60 * MIB, "wb"), (16 * MIB, "r+b")], ids=["cut short", "rewritten"])
def test_a_download_breaks_if_the_file_changes_in_place_meanwhile(server, alice, size, mode):
    server.site.write({"changes.bin": bytes(size)})
    # With a small buffer the server cannot have sent the end yet.
    transport = httpx2.HTTPTransport(socket_options=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)])
    with (
        httpx2.Client(base_url=alice.base_url, headers=alice.headers, transport=transport, trust_env=False) as slow,
        slow.stream("GET", "changes.bin?download=1") as answer,
    ):
        with (server.site.root / "changes.bin").open(mode) as file:
            file.write(b"x" * 16 * MIB)
        with pytest.raises(httpx2.RemoteProtocolError):
            answer.read()
