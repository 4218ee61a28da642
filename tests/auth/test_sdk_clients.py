"""Two independent OAuth clients, each given only the URL, against two workers."""

import asyncio
import json
import subprocess
import time
from contextlib import asynccontextmanager, closing

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth, ClientCredentialsAuth
from mcp.client.streamable_http import streamable_http_client

from foldergate.store.tables.identity import access_tokens
from tests.support.oauth import Browser, add_user
from tests.support.site import ALLOW_ALL
from tests.support.tools import free_port, node

SETTINGS = """
[[rules]]
who = ["client:indexer"]
allow = ["read"]
paths = ["**"]

[auth]
access_token_lifetime = "10m"
"""


@pytest.fixture(scope="module")
def server(shared_site):
    add_user(shared_site.write({"a.txt": "hello\n"}).configure(ALLOW_ALL + SETTINGS), "alice")
    return shared_site.serve("--workers", "2")


def steps(server, since):
    """What the trail holds of the flow, without repeats."""
    rows = [row for row in server.site.audit()[since:] if row["outcome"] == "ok"]
    names = [row["details"].get("grant_type", row["operation"]) for row in rows]
    wanted = ("oauth/register", "sign-in", "oauth/consent", "authorization_code", "refresh_token", "read_file")
    return [name for name in names if name in wanted]


def assert_signed_in_once_and_refreshed(found):
    assert found[:4] == ["oauth/register", "sign-in", "oauth/consent", "authorization_code"]
    assert set(found[4:]) == {"read_file", "refresh_token"}
    assert found[-2:] == ["refresh_token", "read_file"]


def outlive(server, token):
    """Let the lifetime pass in the store alone. A real one that is short could end at any step of the flow."""
    with server.site.store().write() as connection:
        connection.execute(access_tokens.update().values(expires_at=access_tokens.c.expires_at - 600))
    time.sleep(1)  # for which a worker may trust its last check
    assert server.client(token=token).post("ping").status_code == 401


@asynccontextmanager
async def connected(url, auth, **options):
    # No connection is kept, so that any worker may get any step.
    limits = httpx2.Limits(max_keepalive_connections=0)
    async with (
        asyncio.timeout(90),
        httpx2.AsyncClient(auth=auth, limits=limits, timeout=30, trust_env=False, **options) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def read(client):
    return (await client.call_tool("read_file", {"file_path": "a.txt"})).content[0].text


def browser_auth(browser, authorize):
    """`authorize` takes the authorization URL to the URL of the callback."""

    def visit(url):
        browser.http.get(authorize(browser.http.get(url).headers["location"]))

    async def open_url(url):
        asyncio.get_running_loop().run_in_executor(None, visit, url)

    return BrowserAuth("Python SDK", open_url=open_url)


def test_the_python_sdk_signs_in_calls_and_refreshes(server, stranger):
    since, sent = len(server.site.audit()), []

    async def note(request):
        sent.append(request.headers.get("authorization", "").removeprefix("Bearer "))

    async def run():
        auth = browser_auth(stranger, lambda url: stranger.authorize(url, "alice"))
        async with connected(server.url, auth, event_hooks={"request": [note]}) as client:
            assert "hello" in await read(client)
            await asyncio.to_thread(outlive, server, sent[-1])
            assert "hello" in await read(client)

    asyncio.run(run())
    assert_signed_in_once_and_refreshed(steps(server, since))


def test_the_typescript_sdk_signs_in_calls_and_refreshes(server, stranger):
    since, pipes = len(server.site.audit()), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*node("oauth-client.mjs"), server.url], text=True, **pipes) as client:

        def tell(line):
            print(line, file=client.stdin, flush=True)
            return json.loads(client.stdout.readline())

        first = tell(stranger.authorize(json.loads(client.stdout.readline())["open"], "alice"))
        outlive(server, first["token"])
        second = tell("again")
    assert "hello" in first["text"] and "hello" in second["text"]
    assert client.returncode == 0
    assert_signed_in_once_and_refreshed(steps(server, since))


def test_the_python_sdk_calls_as_a_service(server):
    added = json.loads(server.site.cli("client", "add", "indexer", "--json"))

    async def run():
        auth = ClientCredentialsAuth(server.url, issuer=server.base_url, scopes=["files:read"], **added)
        async with connected(server.url, auth) as client:
            return await read(client)

    assert "hello" in asyncio.run(run())


def test_the_python_sdk_is_sent_to_an_outside_issuer_and_calls_with_its_token(site, issuer):
    port = free_port()
    settings = "[auth]\noauth_server = false\n" + issuer.token_settings(f"http://127.0.0.1:{port}/mcp")
    server = site.write({"a.txt": "hello\n"}).configure(ALLOW_ALL + settings).serve(port=port)

    async def run(browser):
        auth = browser_auth(browser, lambda url: issuer.sign_in(browser, browser.get(url), "alice").headers["location"])
        async with connected(server.url, auth) as client:
            return await read(client)

    with closing(Browser(issuer.url)) as browser:
        assert "hello" in asyncio.run(run(browser))
    assert site.audit()[-1]["user"] == "corp:alice"
