"""Resource-server mode, with a real provider's tokens."""

import asyncio
import base64
import hmac
import itertools
import json
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from foldergate.auth.provider import Provider
from foldergate.auth.tokens import ProviderUnavailable
from foldergate.config.auth import ProviderSettings
from tests.support.issuer import AUDIENCE, JWT_APP, OPAQUE_APP, SECRET, Issuer, new_key
from tests.support.site import ALLOW_ALL
from tests.support.tools import wait_for

RULES = """
[groups]
eng = []
contractors = []

[[rules]]
who = ["*"]
allow = ["read", "write"]
paths = ["a.txt", "internal.txt"]

[[rules]]
who = ["group:eng", "client:corp:jwt-app"]
allow = ["read"]
paths = ["eng.txt"]

[[rules]]
who = ["group:contractors"]
deny = ["read"]
paths = ["internal.txt"]
"""
SENDERS = (f"192.0.2.{number}" for number in itertools.count(1))
INTROSPECTION = f'introspection_client_id = "foldergate"\nintrospection_secret = "{SECRET}"\n'


@pytest.fixture(scope="module")
def server(shared_site, issuer):
    shared_site.write({"a.txt": "hello\n", "eng.txt": "plans\n", "internal.txt": "news\n"})
    settings = RULES + issuer.token_settings() + INTROSPECTION + 'introspection_cache = "1s"'
    return shared_site.configure(settings).serve("--writable")


@pytest.fixture(scope="module")
def genuine(issuer):
    return issuer.token("alice")


def status(server, token):
    return server.client(token=token).post("tools/list").status_code


def readable(server, token):
    return [line.split()[1] for line in server.client(token=token).ok("list_directory").splitlines() if "FILE" in line]


def refusal(server, token):
    """The reason that the operator is given. The trail counts repeats of one, so each call has a sender of its own."""
    sender = next(SENDERS)
    answer = server.client(token=token).post("tools/list", headers={"X-Forwarded-For": sender})
    assert answer.status_code == 401
    assert 'error="invalid_token"' in answer.headers["www-authenticate"]
    return next(row["reason"] for row in server.site.audit("--denied") if row["address"] == sender)


def encoded(value):
    data = value if isinstance(value, bytes) else json.dumps(value).encode()
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


@pytest.mark.parametrize("client", [JWT_APP, OPAQUE_APP])
def test_a_providers_token_reads_as_its_person_with_its_groups(server, issuer, client):
    issuer.describe("erin", groups=["eng", "contractors"])
    token = issuer.token("erin", client=client)
    assert (token.count(".") == 2) == (client == JWT_APP)
    assert readable(server, token) == ["a.txt", "eng.txt"]
    last = server.site.last_success()
    assert (last["user"], last["client"]) == ("corp:erin", f"corp:{client}")
    assert token not in server.log


def test_a_deny_applies_where_the_token_names_no_groups(server, issuer, genuine):
    assert readable(server, genuine) == ["a.txt", "internal.txt"]
    assert readable(server, issuer.altered(genuine, groups=None)) == ["a.txt"]


def test_a_token_with_only_read_cannot_write(server, issuer):
    client = server.client(token=issuer.token("alice", scope="files:read"))
    call = {"name": "edit_file", "arguments": {"file_path": "a.txt", "old_text": "hello", "new_text": "bye"}}
    assert client.post("tools/call", call).status_code == 403
    assert "hello" in client.ok("read_file", file_path="a.txt")


def test_a_service_gets_only_what_names_it_and_can_be_disabled(server, issuer):
    form = {"grant_type": "client_credentials", "scope": "files:read", "resource": AUDIENCE}
    token = issuer.post("/token", JWT_APP, **form).json()["access_token"]
    assert readable(server, token) == ["eng.txt"]
    server.site.cli("user", "disable", "client:corp:jwt-app")
    wait_for(lambda: status(server, token) == 401)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"aud": "https://other.example/mcp"}, "wrong audience"),
        ({"aud": AUDIENCE[:-1]}, "wrong audience"),
        ({"aud": None}, "wrong audience"),
        ({"iss": "https://other.example"}, "wrong issuer"),
        ({"iss": None}, "wrong issuer"),
        ({"exp": 1_000_000_000}, "expired token"),
        ({"exp": None}, "no expiry"),
        ({"exp": "99999999999"}, "no expiry"),
        ({"nbf": 99_999_999_999}, "token not valid yet"),
        ({"typ": "ID"}, "not an access token"),
        ({"token_use": "id"}, "not an access token"),
        ({"header": {"typ": "logout+jwt"}}, "not an access token"),
        ({"cnf": {"jkt": "x"}}, "token bound to a key"),
        ({"sub": "a\nb"}, "no subject"),
        ({"sub": None, "username": "alice"}, "no subject"),
        ({"header": {"alg": "RS512"}}, "algorithm not allowed"),
    ],
)
def test_a_token_that_the_issuer_signed_for_something_else_is_refused(server, issuer, genuine, changes, reason):
    assert status(server, issuer.altered(genuine)) == 200
    assert refusal(server, issuer.altered(genuine, **changes)) == reason


@pytest.mark.parametrize("client", [JWT_APP, OPAQUE_APP])
def test_a_real_token_for_another_resource_is_refused(server, issuer, client):
    token = issuer.token("alice", client=client, resource="urn:another:service")
    assert refusal(server, token) == "wrong audience"


def test_an_id_token_is_no_access_token_even_with_our_audience(server, issuer):
    id_token = issuer.tokens("alice", scope="openid files:read")["id_token"]
    assert refusal(server, id_token) == "wrong audience"
    assert refusal(server, issuer.altered(id_token, aud=AUDIENCE)).startswith("not an access token")


def test_a_token_that_the_issuer_did_not_sign_is_refused(server, issuer, genuine):
    _, payload, _ = genuine.split(".")
    assert refusal(server, f"{encoded({'alg': 'none'})}.{payload}.") == "algorithm not allowed"
    signed = f"{encoded({'alg': 'HS256', 'kid': issuer.key.kid})}.{payload}"
    by_the_public_key = hmac.digest(issuer.key.as_pem(private=False), signed.encode(), "sha256")
    assert refusal(server, f"{signed}.{encoded(by_the_public_key)}") == "algorithm not allowed"
    own = new_key()
    bringing_its_key = issuer.altered(genuine, {"jwk": own.as_dict(private=False)}, own)
    assert refusal(server, bringing_its_key) == "bad signature or unknown key"


@pytest.mark.parametrize("header", [[], "x", {"alg": ["RS256"]}, {"alg": "RS256", "crit": 5}, {}])
def test_a_malformed_token_is_refused(server, genuine, header):
    assert refusal(server, ".".join([encoded(header), *genuine.split(".")[1:]]))


@pytest.mark.parametrize(
    ("header", "changes"),
    [
        ({"typ": "JWT"}, {"aud": [AUDIENCE, "account"], "typ": "Bearer", "client_id": None, "azp": JWT_APP}),
        ({"typ": "application/at+jwt", "x5t": "a", "vendor": "b"}, {"client_id": None, "cid": JWT_APP}),
        ({}, {"scope": ["openid", "files:read"]}),
    ],
)
def test_the_shapes_that_vendors_use_are_accepted(server, issuer, genuine, header, changes):
    assert "a.txt" in readable(server, issuer.altered(genuine, header, **changes))
    assert server.site.last_success()["client"] == "corp:jwt-app"


def test_a_token_that_was_accepted_stops_when_it_expires(server, issuer, genuine):
    token = issuer.altered(genuine, exp=(ends := time.time() + 0.5))  # sooner than a worker would check it again
    assert status(server, token) == 200 or time.time() >= ends
    wait_for(lambda: time.time() > ends)
    assert status(server, token) == 401


def test_an_opaque_token_stops_once_the_provider_has_revoked_it(server, issuer):
    token = issuer.token("alice", client=OPAQUE_APP)
    assert status(server, token) == 200
    issuer.post("/token/revocation", OPAQUE_APP, token=token)
    wait_for(lambda: status(server, token) == 401)


def test_made_up_tokens_do_not_flood_the_provider_and_ours_never_reach_it(server, issuer):
    before, sender = issuer.times_asked("/token/introspection"), {"X-Forwarded-For": "198.51.100.1"}
    assert [status(server, server.site.token("bob")), status(server, "fg_unknown")] == [200, 401]
    assert issuer.times_asked("/token/introspection") == before
    client = server.client(token="")
    answers = [client.post("ping", headers=sender | {"Authorization": f"Bearer guess{n}"}) for n in range(130)]
    assert {answer.status_code for answer in answers} == {401, 429}
    assert issuer.times_asked("/token/introspection") - before <= 120  # 60 a minute, and a minute may have turned


def test_disabling_a_person_stops_their_providers_token(server, issuer):
    token = issuer.token("dave")
    assert status(server, token) == 200
    server.site.cli("user", "disable", "corp:dave")
    wait_for(lambda: status(server, token) == 401)


@pytest.mark.both_stores
def test_claim_names_are_settings(site, issuer, genuine):
    names = 'name_claim = "upn"\nscope_claim = "scp"\nscope_prefix = "api/"\ngroups_claim = "realm_access.roles"\n'
    provider = issuer.token_settings() + names + 'required_claims = { tid = "ours" }'
    server = site.write({"eng.txt": "plans\n"}).configure(RULES + "[auth]\noauth_server = false" + provider).serve()
    claims = {"upn": "Al@corp", "scp": ["api/files:read"], "realm_access": {"roles": ["eng"]}, "tid": "ours"}
    assert readable(server, issuer.altered(genuine, **claims)) == ["eng.txt"]
    assert site.audit()[-1]["user"] == "corp:al@corp"
    assert status(server, issuer.altered(genuine, **claims | {"tid": "theirs"})) == 401

    resource = server.http.get("/.well-known/oauth-protected-resource/mcp").json()
    assert resource["authorization_servers"] == [issuer.url]
    assert resource["scopes_supported"] == ["api/files:read", "api/files:write"]
    assert 'scope="api/files:read api/files:write"' in server.http.post("/mcp").headers["www-authenticate"]
    assert server.http.post("/token").status_code == 404


def test_old_keys_serve_through_an_outage_for_six_hours_and_no_longer(monkeypatch):
    def let_pass(hours):
        later = time.monotonic() + hours * 3600
        monkeypatch.setattr("foldergate.auth.provider.time", SimpleNamespace(monotonic=lambda: later))

    async def run(issuer, token):
        provider = Provider("corp", ProviderSettings(issuer=issuer.url, audience=AUDIENCE, allow_everyone=True))
        await provider.decode(token)
        issuer.stop()
        let_pass(5)
        await provider.decode(token)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})  # the renewal, which fails
        assert (await provider.decode(token)).claims["sub"] == "alice"
        let_pass(6.1)
        with pytest.raises(ProviderUnavailable):
            await provider.decode(token)

    with closing(Issuer()) as issuer:
        asyncio.run(run(issuer, issuer.token("alice")))


def test_keys_are_cached_outlive_an_outage_and_follow_a_rotation(site):
    issuer = site.cleanup.enter_context(closing(Issuer()))
    server = site.configure(ALLOW_ALL + issuer.token_settings()).serve()
    first, second, third = (issuer.token(name) for name in ("alice", "bob", "carol"))
    assert status(server, first) == status(server, second) == 200
    assert issuer.times_asked("/jwks") == 1

    issuer.stop()
    assert status(server, third) == 200
    next_key = new_key()
    early = issuer.altered(first, {"kid": next_key.kid}, next_key)
    assert status(server, early) == 503  # a 401 would send the person off to sign in again

    issuer.key = next_key
    issuer.start()
    assert status(server, early) == 200
    wait_for(lambda: status(server, first) == 401)
