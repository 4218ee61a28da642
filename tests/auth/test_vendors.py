"""The settings that docs/sign-in.md gives for each vendor, against a real provider that sends that vendor's claims."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.issuer import SECRET
from tests.support.oauth import App, Browser, text_of

DOCS = Path(__file__).parents[2] / "docs" / "sign-in.md"
CONNECTOR = "https://files.example.com/mcp"
ROLES = "https://example.com/roles"
OKTA_TOKEN = {"aud": CONNECTOR, "cid": "sandbox", "scope": None, "scp": ["files:read"], "groups": ["eng"]}
RULES = """
[groups]
eng = {members}
contractors = []

[[rules]]
who = ["group:eng"]
allow = ["read"]
paths = ["**"]

[[rules]]
who = ["*"]
allow = ["read"]
paths = ["open.txt"]

[[rules]]
who = ["group:contractors"]
deny = ["read"]
paths = ["open.txt"]
"""


def serve_as_documented(site, issuer, heading, members=(), more=""):
    """Only what names the provider is replaced."""
    block = re.search(rf"^### {heading}\n.*?```toml\n(.*?)```", DOCS.read_text(), re.DOTALL | re.MULTILINE)[1]
    block = re.sub("issuer = .*", f'issuer = "{issuer.url}"', block.replace("providers.company", "providers.corp"))
    block = re.sub("client_id = .*", 'client_id = "foldergate"', block)
    site.write({"a.txt": "hello\n", "open.txt": "notice\n"}).configure(
        RULES.format(members=list(members)) + block + more
    )
    return site.serve(env={"FOLDERGATE_AUTH__PROVIDERS__CORP__CLIENT_SECRET": SECRET})


@pytest.mark.parametrize(
    ("vendor", "claims", "members"),
    [
        ("Keycloak", {"groups": ["eng"]}, []),
        ("Auth0", {"groups": None, ROLES: ["eng"]}, []),
        (
            "Okta",
            {"groups": ["Everyone", "eng"], "email_verified": False, "preferred_username": "Vera@example.com"},
            [],
        ),
        (
            "Microsoft Entra ID",
            {"groups": None, "email_verified": None, "preferred_username": "Vera@example.com", "roles": ["eng"]},
            [],
        ),
        ("Google Workspace", {"groups": None, "hd": "example.com"}, ["corp:vera@example.com"]),
    ],
)
def test_a_person_signs_in_and_gets_what_their_group_does(site, issuer, vendor, claims, members):
    server = serve_as_documented(site, issuer, vendor, members)
    issuer.describe("vera", **claims)
    with closing(Browser(server.base_url, also=[issuer.url])) as browser:
        issuer.sign_in(browser, browser.get("/sign-in/with/corp"), "vera")
        token = App(browser).connect()["access_token"]
    assert "hello" in server.client(token=token).ok("read_file", file_path="a.txt")
    assert site.audit()[-1]["user"] == "corp:vera@example.com"


@pytest.mark.parametrize(
    ("vendor", "claims"),
    [
        ("Keycloak", {"aud": [CONNECTOR, "account"], "typ": "Bearer", "azp": "sandbox", "groups": ["eng"]}),
        ("Auth0", {"aud": [CONNECTOR, "https://tenant.example/userinfo"], "azp": "sandbox", ROLES: ["eng"]}),
        ("Okta", OKTA_TOKEN | {"sub": "Alice", "uid": "00u1"}),
    ],
)
def test_an_access_token_gets_what_its_group_does(site, issuer, vendor, claims):
    server = serve_as_documented(site, issuer, f"{vendor} tokens")
    token = issuer.altered(issuer.token("alice"), {"typ": "JWT"}, **{"client_id": None, "groups": None} | claims)
    assert "hello" in server.client(token=token).ok("read_file", file_path="a.txt")
    assert [site.audit()[-1][key] for key in ("user", "client")] == ["corp:alice", "corp:sandbox"]


def test_an_okta_sign_in_and_access_token_are_one_person_even_after_a_new_login(site, issuer):
    server = serve_as_documented(site, issuer, "Okta tokens", more='client_id = "foldergate"')
    issuer.describe("00u2", email_verified=False, preferred_username="olga@example.com", groups=["eng"])
    with closing(Browser(server.base_url, also=[issuer.url])) as browser:
        assert issuer.sign_in(browser, browser.get("/sign-in/with/corp"), "00u2").url.path == "/account"

    def token(**claims):
        return issuer.altered(issuer.token("alice"), {"typ": "JWT"}, client_id=None, **OKTA_TOKEN, **claims)

    for login in ("olga@example.com", "olga.new@example.com"):
        assert "hello" in server.client(token=token(sub=login, uid="00u2")).ok("read_file", file_path="a.txt")
        assert site.last_success()["user"] == "corp:olga@example.com"
    assert server.client(token=token(sub="olga@example.com", uid="00u3")).post("tools/list").status_code == 401


@pytest.mark.parametrize("vendor", ["Keycloak", "Auth0"])
def test_a_missing_groups_claim_means_no_groups_only_where_the_recipe_says_so(site, issuer, vendor):
    server = serve_as_documented(site, issuer, vendor)
    issuer.describe("nils", groups=None)
    with closing(Browser(server.base_url, also=[issuer.url])) as browser:
        account = issuer.sign_in(browser, browser.get("/sign-in/with/corp"), "nils")
        client = server.client(token=App(browser).connect()["access_token"])
    are_unknown = vendor != "Keycloak"
    assert client.call("read_file", file_path="open.txt").is_error == are_unknown
    assert ("did not say which groups" in text_of(account)) == are_unknown


def test_the_documented_redirect_hosts_let_each_hosted_assistant_in(site):
    hosts = re.search(r"`(redirect_hosts = .*?)`", DOCS.with_name("clients.md").read_text())[1]
    with closing(Browser.signed_in(site.configure(f"[auth]\n{hosts}").serve(), "alice")) as browser:
        for uri in (
            "https://claude.ai/api/mcp/auth_callback",
            "https://claude.com/api/mcp/auth_callback",
            "https://chatgpt.com/connector_platform_oauth_redirect",
            "http://localhost:7777/oauth/callback",  # Gemini CLI
        ):
            assert App(browser, redirect_uri=uri).connect()["access_token"]
