"""The pages in real Chromium."""

import random
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect

from foldergate.access.record import CallRecord
from foldergate.errors import Outcome
from tests.support.issuer import Issuer
from tests.support.oauth import PASSWORD, App, Browser, add_user, query_of
from tests.support.tools import wait_for
from tests.web.looks import check_looks
from tests.web.trail import add_to_trail

SETTINGS = """
admins = ["alice"]

[groups]
eng = ["alice"]

[[rules]]
who = ["*"]
allow = ["read"]
paths = ["docs/**", "README.md"]

[[rules]]
who = ["group:eng"]
allow = ["read", "write", "delete"]
paths = ["code/**"]
"""


@pytest.fixture(scope="module")
def server(shared_site):
    issuer = shared_site.cleanup.enter_context(closing(Issuer()))
    shared_site.write({"README.md": "hello\n", "docs/plan.md": "plan\n", "code/main.py": "pass\n"})
    add_user(shared_site.configure(SETTINGS + issuer.sign_in_settings() + "allow_everyone = true"), "alice")
    return shared_site.serve("--writable")


@pytest.fixture
def http(server):
    with closing(Browser(server.base_url)) as browser:
        yield browser


def test_a_person_signs_in_and_drops_write_by_keyboard_alone(server, page, http, callback):
    def tab_to(locator):
        page.wait_for_load_state()
        for _ in range(10):
            page.keyboard.press("Tab")
            if locator.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"Tab never reaches {locator}")

    app = App(http, redirect_uri=callback, name="<b>Sandbox</b>")
    page.goto(app.url())
    for label, text in [("Name", "alice"), ("Password", PASSWORD)]:
        tab_to(page.get_by_label(label))
        page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading")).to_have_text("Let <b>Sandbox</b> use your files?", timeout=30_000)
    tab_to(page.get_by_role("checkbox", name="Write"))
    page.keyboard.press("Space")
    tab_to(page.get_by_role("button", name="Allow"))
    page.keyboard.press("Enter")
    page.wait_for_url(f"{callback}?*")

    tokens = app.exchange(query_of(page.url)["code"]).json()
    assert tokens["scope"] == "files:read"
    assert "hello" in server.client(token=tokens["access_token"]).ok("read_file", file_path="README.md")

    page.goto(f"{server.base_url}/account")
    page.get_by_role("button", name="Revoke <b>Sandbox</b>").click()
    expect(page.get_by_role("status")).to_contain_text("Revoked", timeout=30_000)
    assert app.refresh(tokens["refresh_token"]).status_code == 400


def test_a_person_signs_in_at_the_provider_and_consents(server, page, http, callback):
    app = App(http, redirect_uri=callback)
    page.goto(app.url())
    page.get_by_role("link", name="Continue with Corp").click()
    page.locator("[name=subject]").fill("alice")
    page.get_by_role("button", name="Go on").click()
    page.get_by_role("button", name="Allow").click()
    page.wait_for_url(f"{callback}?*")
    token = app.exchange(query_of(page.url)["code"]).json()["access_token"]
    assert "corp:alice@example.com" in server.client(token=token).resource("config://app/settings")


def test_the_connector_url_is_copied(server, page):
    page.goto(server.base_url)
    button = page.get_by_role("button", name="Copy the connector URL")
    button.click()
    assert wait_for(lambda: page.evaluate("navigator.clipboard.readText()")) == server.url


def a_days_calls():
    chance, now = random.Random(1), time.time()
    for seconds in sorted((chance.triangular(0, 86_000, 20_000) for _ in range(900)), reverse=True):
        user, size = chance.choice(["alice", "bob", "corp:carol@example.com"]), chance.randrange(30_000)
        record = CallRecord("read_file", user, "cli", paths=["docs/plan.md"], bytes_out=size, time=now - seconds)
        if chance.random() < 0.07:
            record.outcome, record.reason, record.paths = Outcome.DENIED, "no rule allows read", ["hr/pay.xlsx"]
        yield record


def test_every_page_fits_a_phone_and_has_a_dark_look(server, page, http):
    def look_at(name, url):
        if url:
            page.goto(url if "://" in url else server.base_url + url)
        check_looks(page, name)

    add_to_trail(server.site, a_days_calls())
    http.sign_in("alice")
    claude = App(http, redirect_uri="https://claude.ai/api/mcp/auth_callback", name="Claude")
    client = server.client(token=claude.connect()["access_token"])
    client.ok("search_files", pattern="plan")
    client.error("read_file", file_path="hr/" + "a-very-long-name" * 12)
    server.site.token("bob", "--scope", "files:read")

    look_at("home", "/")
    look_at("sign-in", claude.url())
    look_at("problem", claude.url(client_id="gone"))
    look_at("link", server.site.cli("user", "link", "alice", "--port", str(server.port)).strip())
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Allow").wait_for()
    look_at("consent", None)
    look_at("account", "/account")
    look_at("overview", "/console")
    look_at("audit", "/console/audit")
    look_at("clients", "/console/clients")
    look_at("access", "/console/access?user=alice&path=docs/plan.md")
