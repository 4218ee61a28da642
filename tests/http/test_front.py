"""The layers in front of the transport: Host, Origin, CORS, bearer tokens and health."""

import re
import time

import pytest

from tests.support.client import ERAS, LEGACY
from tests.support.site import NO_LIMITS

PUBLIC = "https://files.example.com"
METADATA = f"{PUBLIC}/.well-known/oauth-protected-resource/mcp"
OWNER_RULE = '[[rules]]\nwho = ["owner"]\nallow = ["read", "write"]\npaths = ["**"]\n'


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.write({"a.txt": "a\n"})
    shared_site.configure(f'allowed_origins = ["https://app.example.org"]\n{OWNER_RULE}{NO_LIMITS}')
    return shared_site.serve("--public-url", f"{PUBLIC}/", "--writable", "--workers", "2")


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("files.example.com", 200),
        ("FILES.example.com:443", 200),
        ("localhost:8000", 200),
        ("evil.example.com", 421),
        ("files.example.com.evil.net", 421),
        ("files.example.com@evil.net", 421),
    ],
)
def test_only_the_public_host_is_served(server, era, host, status):
    assert server.client(era=era).post("tools/list", headers={"Host": host}).status_code == status


def test_the_host_check_covers_every_route_but_health(server):
    other = {"Host": "10.1.2.3:8000"}
    assert server.http.get("/.well-known/oauth-protected-resource", headers=other).status_code == 421
    assert server.http.get("/", headers=other).status_code == 421
    assert [server.http.get(path, headers=other).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_another_sites_page_is_refused_before_the_token_check(server, shared_site):
    assert server.client(token="").post("tools/list", headers={"Origin": "https://evil.net"}).status_code == 403
    assert ("Origin not allowed", {"message": "https://evil.net"}) in [
        (row["reason"], row["details"]) for row in shared_site.audit("--denied")
    ]
    assert server.client().post("tools/list", headers={"Origin": "null"}).status_code == 403
    assert server.client().post("tools/list", headers={"Origin": PUBLIC}).status_code == 200


def test_an_allowed_origin_can_preflight_and_read_the_challenge(server):
    origin = {"Origin": "https://app.example.org"}
    asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization, mcp-name"}
    preflight = server.http.options("/mcp", headers=origin | asks)
    assert preflight.is_success and "mcp-name" in preflight.headers["Access-Control-Allow-Headers"]
    refused = server.client(token="").post("tools/list", headers=origin)
    assert refused.headers["Access-Control-Allow-Origin"] == origin["Origin"]
    assert "WWW-Authenticate" in refused.headers["Access-Control-Expose-Headers"]


def challenge(response):
    return response.status_code, dict(re.findall(r'(\w+)="([^"]*)"', response.headers["WWW-Authenticate"]))


def test_a_request_without_a_token_is_told_where_to_sign_in(server):
    expected = 401, {"scope": "files:read files:write", "resource_metadata": METADATA}
    assert challenge(server.client(token="").post("tools/list")) == expected
    assert challenge(server.http.get("/mcp")) == expected
    for path in ("/.well-known/oauth-protected-resource", "/.well-known/oauth-protected-resource/mcp"):
        document = server.http.get(path).json()
        assert (document["resource"], document["authorization_servers"]) == (f"{PUBLIC}/mcp", [PUBLIC])


def test_an_unknown_or_expired_token_is_invalid(server, shared_site):
    status, fields = challenge(server.client(token="fg_unknown").post("tools/list"))
    assert (status, fields["error"]) == (401, "invalid_token")
    lasting, short_lived = (server.client(token=shared_site.token("owner", "--expires", t)) for t in ("10m", "1s"))
    time.sleep(1)
    assert [client.post("tools/list").status_code for client in (lasting, short_lived)] == [200, 401]
    assert "expired token" in [row["reason"] for row in shared_site.audit("--denied", "--user", "owner")]


def test_a_token_in_the_query_string_is_neither_accepted_nor_logged(server):
    token = server.client().token
    assert server.http.post(f"/mcp?access_token={token}", json={}).status_code == 401
    assert token not in server.log


@pytest.mark.parametrize("era", ERAS)
def test_a_missing_scope_is_a_403_that_names_all_that_is_needed(server, shared_site, era):
    reader = server.client(era=era, token=shared_site.token("owner", "--scope", "files:read"))
    write = {"name": "write_file", "arguments": {"file_path": "new.txt", "content": "x"}}
    status, fields = challenge(reader.post("tools/call", write))
    assert (status, fields["error"], fields["scope"]) == (403, "insufficient_scope", "files:read files:write")
    assert not (shared_site.root / "new.txt").exists()


def test_tokens_are_stored_hashed_and_a_revocation_reaches_every_worker_within_a_second(server, shared_site):
    clients = server.client_on_each_worker("leaver")
    assert all(client.tools() for client in clients)
    token = clients[0].token
    assert not any(token.encode() in path.read_bytes() for path in shared_site.state.glob("foldergate.db*"))
    (line,) = [line for line in shared_site.cli("token", "list").splitlines() if "leaver" in line]
    shared_site.cli("token", "revoke", line.split()[0])
    time.sleep(1)
    assert [client.post("tools/list").status_code for client in clients] == [401, 401]


def test_a_handshake_on_one_worker_serves_for_a_call_on_another(server):
    first, second = server.client_on_each_worker(era=LEGACY)
    hello = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    response = first.post("initialize", hello)
    assert "list_directory" in response.json()["result"]["instructions"]
    assert "Mcp-Session-Id" not in response.headers
    assert second.ok("read_file", file_path="a.txt").endswith("1\ta")


def test_the_endpoint_answers_with_a_trailing_slash_and_offers_no_stream(server):
    client = server.client()
    assert client.http.get(client.url).status_code == 405
    client.url += "/"
    assert client.tools()
