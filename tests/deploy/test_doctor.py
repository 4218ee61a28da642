"""`doctor` and smoke.sh, against a real server behind a proxy that makes one mistake at a time."""

import json
import re
import socket
from contextlib import closing

import pytest

from foldergate.catalog.prompts import PROMPTS
from foldergate.catalog.tool import all_tools
from tests.support.checkers import doctor, smoke
from tests.support.proxy import Answer, Proxy, make_certificate
from tests.support.site import NO_LIMITS

RESOURCE = "/.well-known/oauth-protected-resource"
ISSUER = "/.well-known/oauth-authorization-server"
CONFIGURATION = f"""
[[rules]]
who = ["alice", "hasty"]
allow = ["read", "write", "delete"]
paths = ["**"]
{NO_LIMITS}
anonymous_requests_per_minute = 100_000

[[limits.overrides]]
who = ["hasty"]
requests_per_minute = 1
"""


@pytest.fixture(scope="module")
def deployment(shared_site):
    files = {"a.bin": b"\0\1\2", "docs/Q1 (final) é.md": "# Plan\ntext\n", "empty.txt": ""}
    shared_site.write(files).configure(CONFIGURATION)
    with closing(Proxy()) as proxy:
        proxy.url = f"http://127.0.0.1:{proxy.port}"
        proxy.server = shared_site.serve("--writable", "--public-url", proxy.url)
        proxy.upstream_port, proxy.token = proxy.server.port, shared_site.token("alice")
        yield proxy


@pytest.fixture
def proxy(deployment):
    deployment.reset()
    return deployment


def finding(result, check):
    """The verdict of one check, with its cause and its fix."""
    found = re.search(rf"^\w+ +{re.escape(check)}  .*(\n +Fix: .*)?", result.stdout, re.MULTILINE)
    assert found, result.output
    return found[0]


def assert_fails(result, check, *words):
    text = finding(result, check)
    assert text.startswith("FAIL") and "Fix: " in text and all(word in text for word in words), result.output
    assert result.exit_code == 1


def snapshot(root):
    return {path: (path.stat().st_ctime_ns, path.is_file() and path.read_bytes()) for path in [root, *root.rglob("*")]}


def test_a_sound_deployment_passes_with_every_tool_and_prompt_checked_and_nothing_changed(proxy):
    site = proxy.server.site
    before = snapshot(site.root)
    result = doctor(f"{proxy.url}/mcp", "--token", proxy.token)

    assert "0 failed, 0 warned, 0 skipped" in result.stdout, result.output
    assert result.exit_code == 0
    for check in [*(f"tool {name}" for name in all_tools()), *(f"prompt {name}" for name in PROMPTS)]:
        assert finding(result, check).startswith("ok")
    assert "ran on docs/Q1 (final) é.md" in finding(result, "tool read_file")
    assert finding(result, "config://app/settings").startswith("ok")
    assert smoke(proxy.url, proxy.token).returncode == 0
    assert snapshot(site.root) == before
    assert not [row for row in site.audit() if row["outcome"] == "intent"]
    assert proxy.token not in result.output


def test_an_empty_read_only_tree_passes(site):
    server, token = site.serve(), site.token()
    result = doctor(server.base_url, "--token", token)
    assert "0 failed, 0 warned, 0 skipped" in result.stdout, result.output
    assert "write_file" not in result.stdout
    assert smoke(server.url, token).returncode == 0
    assert not any(site.root.iterdir())

    site.root.rmdir()
    result = doctor(server.base_url, "--token", token)
    assert_fails(result, "readiness", "cannot use its roots", "mounted")
    assert_fails(result, "tool list_directory", "unavailable", "audit list")


def test_a_caller_who_may_see_nothing_passes(proxy):
    result = doctor(proxy.url, "--token", proxy.server.site.token("nobody"))
    assert result.exit_code == 0, result.output


def test_without_a_token_it_says_what_was_left_out(proxy):
    result = doctor(proxy.url)
    assert result.exit_code == 0, result.output
    assert "no --token" in finding(result, "protocol and catalog")


def answering(path, answer):
    return lambda request, forward: answer if request.path.startswith(path) else forward(request)


def editing(path, **fields):
    def fault(request, forward):
        return forward(request).with_fields(**fields) if request.path.startswith(path) else forward(request)

    return fault


def setting(name, value):
    """Sets a request header; None drops it."""

    def fault(request, forward):
        request.headers = {key: text for key, text in (request.headers | {name: value}).items() if text is not None}
        return forward(request)

    return fault


def on_call(text, answer):
    return lambda request, forward: answer if text.encode() in request.body else forward(request)


def without_challenge(request, forward):
    answer = forward(request)
    answer.headers.pop("www-authenticate", None)
    return answer


def rpc(**message):
    return Answer(200, json.dumps({"jsonrpc": "2.0", "id": 1, **message}).encode())


MOVED = Answer(307, headers={"location": "/elsewhere?secret"})
UNAVAILABLE = Answer(503, b'{"error": "temporarily_unavailable"}')
BROKEN = rpc(error={"code": -32603, "message": "It broke"})
FAULTS = {
    "server down": (answering("/", Answer(502)), "challenge", "proxy cannot reach", "host and port"),
    "path not routed": (answering("/mcp", Answer(404)), "challenge", "HTTP 404", "pass every path"),
    "redirect": (answering("/mcp", MOVED), "challenge", "redirects to /elsewhere.", "final URL"),
    "slash redirect": (answering("/mcp/", MOVED), "redirects", "/mcp/ redirects"),
    "wrong Host": (setting("host", "backend:8000"), "challenge", "Host header", "public_url"),
    "challenge dropped": (without_challenge, "challenge", "WWW-Authenticate"),
    "open to all": (answering("/mcp", rpc(result={"tools": []})), "challenge", "no token was answered"),
    "database down": (answering("/mcp", UNAVAILABLE), "challenge", "cannot use its database"),
    "dot files denied": (answering("/.well-known", Answer(403)), "resource metadata", "403", "/.well-known/"),
    "catch-all page": (answering(RESOURCE, Answer(200, b"<html>")), "resource metadata", "JSON document"),
    "other resource": (editing(RESOURCE, resource="https://old.example/mcp"), "resource metadata", "public_url"),
    "no issuer": (editing(RESOURCE, authorization_servers=[]), "resource metadata", "no authorization server"),
    "issuer not routed": (answering((ISSUER, "/.well-known/openid"), Answer(404)), "sign-in metadata", "HTTP 404"),
    "issuer differs": (editing(ISSUER, issuer="https://old.example/"), "sign-in metadata", "to the character"),
    "plain endpoint": (editing(ISSUER, token_endpoint="http://old.example/t"), "sign-in metadata", "not an HTTPS"),
    "no PKCE": (editing(ISSUER, code_challenge_methods_supported=["plain"]), "sign-in metadata", "S256"),
    "Origin dropped": (setting("origin", None), "foreign Origin", "pass the Origin header"),
    "token dropped": (setting("authorization", None), "protocol 2025-11-25", "pass the Authorization header"),
    "version dropped": (setting("mcp-protocol-version", None), "protocol 2026-07-28", "headers did not arrive"),
    "method dropped": (setting("mcp-method", None), "protocol 2026-07-28", "starts with Mcp-"),
    "name dropped": (setting("mcp-name", None), "protocol 2026-07-28", "starts with Mcp-"),
    "firewall": (on_call("file:///files/", Answer(403, b"Blocked")), "file:///files/", "HTTP 403", "firewall"),
    "tool broken": (on_call('"calculate"', BROKEN), "tool calculate", "It broke", "audit list"),
    "tool lax": (on_call('"delete_file"', rpc(result={"content": []})), "tool delete_file", "was accepted"),
    "prompt broken": (on_call('"code_review"', BROKEN), "prompt code_review", "It broke"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_mistake_is_named_with_its_fix(proxy, name):
    proxy.fault, check, *words = FAULTS[name]
    assert_fails(doctor(proxy.url, "--token", proxy.token), check, *words)


@pytest.mark.parametrize("name", ["server down", "challenge dropped", "other resource", "token dropped", "tool broken"])
def test_the_smoke_test_fails_too(proxy, name):
    proxy.fault = FAULTS[name][0]
    result = smoke(proxy.url, proxy.token)
    assert result.returncode == 1
    assert "FAIL" in result.stdout


@pytest.mark.parametrize(
    ("fault", "check", "verdict", "words"),
    [
        (setting("host", "127.0.0.1"), "foreign Host", "warn", "DNS rebinding"),
        (
            editing(ISSUER, registration_endpoint=None, client_id_metadata_document_supported=False),
            "sign-in metadata",
            "warn",
            "cannot register",
        ),
        (answering("/readyz", Answer(404)), "readiness", "skip", "not passed on"),
    ],
)
def test_what_clients_can_live_with_is_reported_and_does_not_fail(proxy, fault, check, verdict, words):
    proxy.fault = fault
    result = doctor(proxy.url)
    assert finding(result, check).startswith(verdict)
    assert words in finding(result, check)
    assert result.exit_code == 0


def test_a_tool_that_would_run_on_an_empty_call_is_not_called(proxy):
    proxy.fault = lambda request, forward: (
        rpc(result={"tools": [{"name": "empty_bin\x1b[2J", "inputSchema": {"type": "object"}}]})
        if b"tools/list" in request.body and "authorization" in request.headers
        else forward(request)
    )
    result = doctor(proxy.url, "--token", proxy.token)
    assert finding(result, r"tool empty_bin\x1b[2J").startswith("skip")
    assert not any(b"empty_bin" in request.body for request in proxy.requests)


def test_a_url_other_than_the_public_one_is_named(proxy):
    assert_fails(doctor(proxy.server.url), "challenge", f"calls itself {proxy.url},", "public_url")


def test_faults_of_the_token_are_named(proxy):
    site = proxy.server.site
    assert_fails(doctor(proxy.url, "--token", "stale"), "protocol 2025-11-25", "refused", "token create")
    assert_fails(doctor(proxy.url, "--token", site.token("hasty")), "protocol 2025-11-25", "over a limit")


def test_the_token_goes_nowhere_that_does_not_answer_as_foldergate(proxy):
    proxy.fault = answering("/mcp", MOVED)
    doctor(proxy.url, "--token", proxy.token)
    assert [request.path for request in proxy.requests] == ["/healthz", "/mcp"]
    assert not any("authorization" in request.headers for request in proxy.requests)


def test_plain_http_to_another_machine_is_refused_before_any_lookup(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it tried to connect"))
    assert_fails(doctor("http://files.invalid"), "connection", "not HTTPS", "TLS proxy")


def test_a_closed_port_and_a_silent_one_are_told_apart():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        assert_fails(doctor(url), "connection", "Cannot reach", "refused")
        listener.listen()
        assert_fails(doctor(url, "--timeout", 0.2), "connection", "did not answer in time")


def test_https_to_a_plain_port_is_named(proxy):
    assert_fails(doctor(f"https://127.0.0.1:{proxy.server.port}"), "connection", "handshake failed", "plain HTTP")


@pytest.mark.parametrize(
    ("options", "host", "trusted", "fix"),
    [
        ({}, "localhost", False, "--ca-file"),
        ({"days_left": -1}, "localhost", True, "Renew"),
        ({"name": "other.example"}, "localhost", True, "names this host"),
        ({}, "127.0.0.1", True, "names this address"),
    ],
)
def test_each_fault_of_a_certificate_is_named(tmp_path, options, host, trusted, fix):
    certificate = make_certificate(tmp_path / "certificate.pem", **options)
    with closing(Proxy(certificate)) as proxy:
        result = doctor(f"https://{host}:{proxy.port}", *["--ca-file", certificate] * trusted)
    assert_fails(result, "connection", "certificate is not accepted", fix)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["{url}/sse"], "always /mcp"),
        (["{url}/mcp?token=x"], "Give the connector URL"),
        (["http://127.0.0.1:port"], "not a URL"),
        (["{url}", "--token", "Bearer abc"], "the token alone"),
        (["{url}", "--ca-file", __file__], "no certificate"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(proxy, arguments, message):
    result = doctor(*(argument.format(url=proxy.url) for argument in arguments))
    assert result.exit_code == 1
    assert message in result.stderr
    assert not proxy.requests
