"""The settings that docs/sign-in.md gives for each vendor, against a real provider that sends that vendor's claims."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.issuer import SECRET
from tests.support.oauth import App, Browser

DOCS = Path(__file__).parents[2] / "docs" / "sign-in.md"
CONNECTOR = "https://files.example.com/mcp"
ROLES = "https://example.com/roles"
RULES = """
[groups]
eng = {members}

[[rules]]
who = ["group:eng"]
allow = ["read"]
paths = ["**"]
"""


def serve_as_documented(site, issuer, heading, members=()):
    """Only what names the provider is replaced."""
    block = re.search(rf"^### {heading}\n.*?```toml\n(.*?)```", DOCS.read_text(), re.DOTALL | re.MULTILINE)[1]
    block = re.sub("issuer = .*", f'issuer = "{issuer.url}"', block.replace("providers.company", "providers.corp"))
    block = re.sub("client_id = .*", 'client_id = "foldergate"', block)
    site.write({"a.txt": "hello\n"}).configure(RULES.format(members=list(members)) + block)
    return site.serve(env={"FOLDERGATE_AUTH__PROVIDERS__CORP__CLIENT_SECRET": SECRET})


@pytest.mark.parametrize(
    ("vendor", "claims", "members"),
    [
        ("Keycloak", {"groups": ["eng"]}, []),
        ("Auth0", {"groups": None, ROLES: ["eng"]}, []),
        ("Okta", {"groups": ["Everyone", "eng"]}, []),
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
        ("Okta", {"aud": CONNECTOR, "cid": "sandbox", "scope": None, "scp": ["files:read"], "groups": ["eng"]}),
    ],
)
def test_an_access_token_gets_what_its_group_does(site, issuer, vendor, claims):
    server = serve_as_documented(site, issuer, f"{vendor} tokens")
    token = issuer.altered(issuer.token("alice"), {"typ": "JWT"}, **{"client_id": None, "groups": None} | claims)
    assert "hello" in server.client(token=token).ok("read_file", file_path="a.txt")
    assert [site.audit()[-1][key] for key in ("user", "client")] == ["corp:alice", "corp:sandbox"]
