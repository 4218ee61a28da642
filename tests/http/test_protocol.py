"""What real clients send, and what the specification asks for in return."""

import http.client
import json
import re
import subprocess
from contextlib import closing

import pytest

from tests.support.client import ERAS, LEGACY, TIMEOUT, RpcError, request_parts
from tests.support.raw import RawRequest
from tests.support.site import ALLOW_ALL
from tests.support.tools import program

HEADERS, READ = request_parts("tools/call", {"name": "read_file", "arguments": {"file_path": "a b.txt"}}, LEGACY)
H2C = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA")


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.write({"a b.txt": "a space\n", "a%20b.txt": "a percent sign\n", "100%.txt": "all\n"})
    return shared_site.serve("--writable")


def test_curl_is_served_when_it_offers_http2(server):
    headers = HEADERS | {"Authorization": f"Bearer {server.client().token}"}
    options = [f"-H{name}: {value}" for name, value in headers.items()]
    command = [program("curl"), "-sS", "--noproxy", "*", "--http2", *options, "-d", READ, server.url, server.url]
    assert subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT).stdout.count("a space") == 2


def test_an_offer_of_http2_keeps_a_chunked_body_that_comes_later(server):
    with RawRequest(server, server.client().token, *H2C, "Transfer-Encoding: chunked") as request:
        request.send(b"%x\r\n%s\r\n0\r\n\r\n" % (len(READ), READ))
        status, body = request.response()
    assert status == 200 and "a space" in body


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
@pytest.mark.parametrize(
    ("path", "signed_in", "status"), [("/mcp", True, 413), ("/mcp", False, 401), ("/token", False, 413)]
)
def test_a_client_that_sends_all_of_a_refused_body_gets_the_refusal(server, connection, path, signed_in, status):
    headers = HEADERS | {"Connection": connection}
    if signed_in:
        headers["Authorization"] = f"Bearer {server.client().token}"
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=TIMEOUT)) as client:
        client.request("POST", path, b" " * 20_000_000, headers)
        with client.getresponse() as response:
            assert response.status == status and json.load(response)["error_description"]


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
@pytest.mark.parametrize("name", ["localhost", "127.0.0.1"])
def test_challenges_lead_to_metadata_that_names_the_url_as_it_was_spelt(server, name, path):
    host = {"Host": f"{name}:{server.port}"}
    for token, status in [("", 401), (server.site.token("owner", "--scope", "files:read"), 403)]:
        client = server.client(token=token)
        client.url = server.base_url + path
        response = client.post("tools/call", {"name": "write_file"}, host)
        assert response.status_code == status
        pointer = re.search(r'resource_metadata="http://([^/]*)([^"]*)"', response.headers["WWW-Authenticate"])
        assert pointer[1] == host["Host"]
        assert server.http.get(pointer[2], headers=host).json()["resource"] == f"http://{host['Host']}{path}"


def test_the_write_scope_includes_reading(server):
    client = server.client(token=server.site.token("owner", "--scope", "files:write"))
    assert "a space" in client.ok("read_file", file_path="a b.txt")


def test_each_completion_of_a_uri_names_its_own_file(server):
    client, template = server.client(), {"type": "ref/resource", "uri": "file:///files/{+path}"}

    def contents(typed):
        found = client.rpc("completion/complete", ref=template, argument={"name": "path", "value": typed})
        uris = [f"file:///files/{value}".replace(" ", "%20") for value in found["completion"]["values"]]
        return set(map(client.resource, uris))

    assert contents("") == {"a space\n", "a percent sign\n", "all\n"}
    assert contents("a%2520") == {"a percent sign\n"}
    assert client.complete("a%") == ["a%20b.txt"]  # a prompt takes a path, not a URI


def test_a_resource_that_fails_on_the_server_is_an_internal_error(site):
    server = site.configure(f"{ALLOW_ALL}[limits]\ncall_timeout_seconds = 0.000001\n").serve()
    for era in ERAS:
        for uri, code in [("file:///files/", -32603), ("file:///elsewhere", -32602)]:
            with pytest.raises(RpcError) as error:
                server.client(era=era).resource(uri)
            assert error.value.code == code
